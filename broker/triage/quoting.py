"""Whether a quote is faithful to a text.

Quotation marks, dashes and spacing may differ, as may the first letter's case and the closing stop. Words may
be left out where an ellipsis says so. A cut may not fall inside a word, nor part words from their negation.
"""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

from broker.triage.citations import unescaped

# As much of an item as fits beside a quote.
EXCERPT_LENGTH = 280
# How far a negation reaches into a quote that starts in mid-clause: "I don't think [the editor is good]".
NEGATION_REACH_WORDS = 4

_PLAIN = str.maketrans(dict.fromkeys('"“”„‟«»″‘’‚‛′´', "'") | dict.fromkeys("‐‑‒–—−", "-") | {"…": "..."})
ELLIPSIS = re.compile(r"[\[(] ?(?:\.\.\.|…) ?[\])]|\.{3,}|…|\. \. \.")
_EMPHASIS = re.compile(r"(?<!\\)(\*{1,3}|`)(?=\S)(.+?)(?<=[^\s\\])\1")
_EDGE = " .,;:。、"
_NEGATION = re.compile(
    r"\b(?:not|no|never|nor|neither|none|nothing|nobody|without|hardly|barely|scarcely|rarely|cannot|\w+n't"
    r"|(?:do|does|did|is|are|was|were|has|have|wo|ca|could|would|should)nt)\b|[不没沒無无未别]|ない|ません|않|못",
    re.IGNORECASE,
)
_NEGATED_AFTER = re.compile(r" (?:not|never|no longer)\b|ない|ません|지 않", re.IGNORECASE)
_CLAUSE_END = re.compile(
    r"[.,;:!?。，、！？()]| - |\b(?:and|but|because|so|when|since|until|why)\b", re.IGNORECASE
)


def is_faithful(quote: str, text: str) -> bool:
    source = _plain(text)
    for reading in dict.fromkeys([quote, unescaped(quote), unescaped(_EMPHASIS.sub(r"\2", quote))]):
        # The customer may have written the dots themselves.
        for fragments in ([_plain(reading)], ELLIPSIS.split(_plain(reading))):
            said = [trimmed for fragment in fragments if (trimmed := fragment.strip(_EDGE))]
            if said and _follow_one_another(said, source):
                return True
    return False


def nearest_words(quote: str, text: str) -> str:
    """The stretch of the text that the quote most resembles, word for word."""
    text = " ".join(text.split())
    if len(text) <= EXCERPT_LENGTH:
        return text
    sought = quote[:EXCERPT_LENGTH].lower()
    match = SequenceMatcher(None, text.lower(), sought, autojunk=False).find_longest_match()
    start = match.a - match.b - (EXCERPT_LENGTH - len(sought)) // 2
    start = max(0, min(start, len(text) - EXCERPT_LENGTH))
    end = start + EXCERPT_LENGTH
    # Widened to whole words, where the script has any.
    start = text.rfind(" ", max(0, start - 20), start + 1) + 1 or start
    end = max(end, text.find(" ", end, end + 20))
    return "… " * (start > 0) + text[start:end] + " …" * (end < len(text))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).split())


def _follow_one_another(fragments: list[str], source: str) -> bool:
    position = 0
    for fragment in fragments:
        fair = (
            at for at in _places(fragment, source, position) if _is_fair_cut(source, position, at, fragment)
        )
        at = next(fair, None)
        if at is None:
            return False
        position = at + len(fragment)
    return not _NEGATED_AFTER.match(source, position)


def _places(fragment: str, source: str, start: int) -> Iterator[int]:
    pattern = re.compile(f"(?=(?i:{re.escape(fragment[0])}){re.escape(fragment[1:])})")
    return (found.start() for found in pattern.finditer(source, start))


def _is_fair_cut(source: str, quoted_up_to: int, start: int, fragment: str) -> bool:
    if _splits_word(source, start) or _splits_word(source, start + len(fragment)):
        return False
    left_out = source[max(quoted_up_to, start - 400) : start]
    if quoted_up_to and _NEGATED_AFTER.match(source, quoted_up_to, start):
        return False
    clause = _CLAUSE_END.split(left_out)[-1]
    if not quoted_up_to:
        clause = " ".join(clause.split()[-NEGATION_REACH_WORDS:])[-30:]
    return not _NEGATION.search(clause)


def _splits_word(source: str, at: int) -> bool:
    before, after = source[max(0, at - 2) : at], source[at : at + 2]
    if not before or not after or max(before[-1], after[0]) >= "\u2e80":  # scripts that join their words
        return False
    # "can" is not in "can't", nor "1" in "1,500", nor "working" in "non-working".
    return bool(re.search(r"\w\|\w|\w\|'t|\d\|[.,]\d|\d[.,]\|\d|\w[-']\|\w", f"{before}|{after}"))
