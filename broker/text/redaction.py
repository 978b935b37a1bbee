"""Masks e-mail addresses, phone, card and bank numbers, and secrets in text."""

import base64
import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from broker.product.excerpts import private_names
from broker.text.credentials import credentials
from broker.text.private_numbers import private_numbers

MASK = re.compile(r"\[(?:(?:email|phone)(?:-[a-z2-7]{8})?|card|iban|secret)\]")
# Five bytes give 100,000 addresses about one chance in 200 that any two share a mask.
_TAG_BYTES = 5

# Scripts that are written without spaces are left out, or a mask would swallow the sentence around it.
_LETTER = r"A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f"
_NAME = rf"{_LETTER}0-9_"
_AT = r"(?:\\?[@＠]|%40|&#0?64;|&#x40;| ?[\[(](?i:at)[\])] ?)"
# After ".com", a capital begins the next sentence.
_DOT = r"(?:\\?\.(?!(?<=\.com\.)[A-Z][a-z]{2})| ?[\[(](?i:dot)[\])] ?)"
_HAS_AT = re.compile(_AT)
_EMAIL = re.compile(
    rf"(?<![{_NAME}])(?!git@[\w.-]+:\w)[{_NAME}](?:[{_NAME}.+-]|\\_|'(?=\w)|%2[Bb]){{0,128}}{_AT}"
    rf"(?:(?:[{_LETTER}0-9-]{{1,63}}{_DOT}){{1,8}}"
    rf"(?!(?:png|jpe?g|gif|svg|webp)\b)[{_LETTER}]{{2,24}}"  # logo@2x.png is a file
    rf"|[{_LETTER}0-9.-]{{0,63}}?(?=…|\.\.\.)"  # an address that was cut short
    r"|(?i:gmail|hotmail|yahoo|outlook|icloud)(?:,com)?\b)"  # or mistyped
)
# With spaces, "at" is also a word and @ a mention, so these need a "dot" or words that announce an address.
_SPACED_EMAIL = re.compile(
    r"(?:\b(?:e-?mail(?: address)?(?: is|:)|(?:mail|reach|contact|write to) (?:me|us) (?:at|on)) "
    r"|(?<![\w.+-])(?=[\w.+-]{1,64} (?:at [\w-]+ dot (?:com|org|net|edu|co|io)\b|@ (?:g|hot)mail\b)))"
    r"(?P<address>(?!(?:not|still|hosted|now|also)\b)[\w.+-]{1,64}(?: @ ?|@ | at )[\w-]{1,63}"
    r"(?:(?:\.| dot )[a-z]{2,24}){1,3})\b",
    re.IGNORECASE,
)
_HAS_SPACED_AT = re.compile(r"@| at [\w-]+(?:\.\w| dot )", re.IGNORECASE)


class Span(NamedTuple):
    start: int
    end: int
    mask: str


def redact(text: str) -> str:
    """The text with a mask in place of each private part. Masking it again changes nothing."""
    return with_masks(text, private_spans(text))


def unmasked(db: sqlite3.Connection, argument: str) -> str:
    """The stored id or name that an agent knows only by its mask; anything else comes back as it is."""
    if "[email-" not in argument and "[phone-" not in argument:
        return argument
    return next((name for name in private_names(db) if redact(name) == argument), argument)


def private_spans(text: str, spare: Callable[[str], bool] | None = None) -> list[Span]:
    """What to mask, in order and without overlap. `spare` knows the numbers that are only ids."""
    numbers = (Span(start, end, f"[{kind}]") for start, end, kind in private_numbers(text))
    found = [
        *_addresses(text),
        *(Span(start, end, "[secret]") for start, end in credentials(text)),
        *(span for span in numbers if not (spare and spare(text[span.start : span.end]))),
    ]
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
        elif span.end > spans[-1].end:
            spans[-1] = spans[-1]._replace(end=span.end)
    if spans == [Span(0, len(text), "[phone]")]:
        # A number that is a whole value is someone's id, as in an export of chats.
        return [Span(0, len(text), _own_mask("phone", text))]
    return spans


def with_masks(text: str, spans: Sequence[Span], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, masked. A span that either edge cuts through still becomes its whole mask."""
    end = len(text) if end is None else end
    pieces, done = [], start
    for span in spans:
        if span.end > start and span.start < end:
            pieces += [text[done : span.start], span.mask]
            done = span.end
    return "".join([*pieces, text[done:end]])


def cut_short(masked: str, length: int) -> str:
    """The start of a text that is masked already, with no half of a mask at its end."""
    split = (
        found.start()
        for found in MASK.finditer(masked[: length + 20])
        if found.start() < length < found.end()
    )
    return masked[: next(split, length)]


def _addresses(text: str) -> Iterator[Span]:
    # An address is often a customer's id, so each gets a mask of its own.
    if _HAS_AT.search(text):
        yield from (Span(*match.span(), _own_mask("email", match[0])) for match in _EMAIL.finditer(text))
    if _HAS_SPACED_AT.search(text):
        for match in _SPACED_EMAIL.finditer(text):
            yield Span(*match.span("address"), _own_mask("email", match["address"]))


def _own_mask(kind: str, private: str) -> str:
    digest = hashlib.sha256(private.replace("\\", "").lower().encode()).digest()
    return f"[{kind}-{base64.b32encode(digest[:_TAG_BYTES]).decode().lower()}]"
