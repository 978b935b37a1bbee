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
_ELLIPSIS = re.compile(r"[\[(] ?(?:\.\.\.|…) ?[\])]|\.{3,}|…|\. \. \.")
_EMPHASIS = re.compile(r"(?<!\\)(\*{1,3}|`|\b_{1,2})(?=\S)(.+?)(?<=[^\s\\])\1")
_EDGE = " .,;:。、"
_NEGATION = re.compile(
    r"\b(?:not|no|never|nor|neither|none|nothing|nobody|without|hardly|barely|scarcely|rarely|cannot|\w+n't"
    r"|(?:do|does|did|is|are|was|were|has|have|wo|ca|could|would|should)nt)\b|[不没沒無无未别]|ない|ません|않|못",
    re.IGNORECASE,
)
_NEGATED_AFTER = re.compile(r" (?:not|NOT|never|NEVER|no longer)\b|ない|ません|지 않")
_SENTENCE_END = re.compile(r"[.!?。！？]")
_CLAUSE_END = re.compile(r"[.;:!?。，、！？()]| - |\b(?:and|but|because|so|when|since|until|why)\b", re.I)
# Words that begin so are a clause of their own, in a review that has no punctuation.
_SUBJECT = re.compile(r"(?:i|it|we|you|they|my|our|your|the|this|that|there|please)\b", re.I)
_EDITORIAL = re.compile(r" ?\[sic\]|\[([A-Za-z])\](?=\w)")


def is_faithful(quote: str, text: str) -> bool:
    source = _plain(text)
    for reading in dict.fromkeys([quote, unescaped(quote), _without_markup(quote)]):
        # The customer may have written the dots themselves.
        for fragments in ([_plain(reading)], _ELLIPSIS.split(_plain(reading))):
            said = [trimmed for fragment in fragments if (trimmed := fragment.strip(_EDGE))]
            if said and _follow_one_another(said, source):
                return True
    return False


def may_mislead(quote: str, text: str) -> bool:
    """Whether a faithful quote leaves out what could change its sense in ways that no rule sees."""
    words = _plain(_without_markup(quote)).strip(_EDGE)
    if _ELLIPSIS.search(words):
        return words not in _plain(text)
    before, found, _ = _plain(text).lower().partition(words.lower())
    return bool(found and _NEGATION.search(_SENTENCE_END.split(before)[-1]))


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


def _without_markup(quote: str) -> str:
    return _EDITORIAL.sub(r"\1", unescaped(_EMPHASIS.sub(r"\2", quote)))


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
    return not _is_negated_after(source, position, len(source))


def _is_negated_after(source: str, end: int, before: int) -> bool:
    return source[end - 1] not in "!?" and bool(_NEGATED_AFTER.match(source, end, before))


def _places(fragment: str, source: str, start: int) -> Iterator[int]:
    pattern = re.compile(f"(?=(?i:{re.escape(fragment[0])}){re.escape(fragment[1:])})")
    return (found.start() for found in pattern.finditer(source, start))


def _is_fair_cut(source: str, quoted_up_to: int, start: int, fragment: str) -> bool:
    if _splits_word(source, start) or _splits_word(source, start + len(fragment)):
        return False
    left_out = source[max(quoted_up_to, start - 400) : start]
    if quoted_up_to and _is_negated_after(source, quoted_up_to, start):
        return False
    if _CLAUSE_END.match(fragment):
        return True
    *earlier, clause = _CLAUSE_END.split(left_out)[-1].split(",")
    if not quoted_up_to:
        reach = NEGATION_REACH_WORDS * (1 if _SUBJECT.match(fragment) else 3)
        clause = " ".join(clause.split()[-reach:])[-15 * reach :]
    # A negation that a comma follows has yet to meet its verb: "I do not, at all, like it".
    last_words = (word for piece in earlier[-2:] for word in piece.split()[-1:] if word.lower() != "no")
    is_dangling = any(map(_NEGATION.fullmatch, last_words)) and not _SUBJECT.match(clause.strip() or fragment)
    return not (is_dangling or _NEGATION.search(clause))


def _splits_word(source: str, at: int) -> bool:
    before, after = source[max(0, at - 2) : at], source[at : at + 2]
    if not before or not after or max(before[-1], after[0]) >= "\u2e80":  # scripts that join their words
        return False
    # "can" is not in "can't", nor "1" in "1,500", nor "working" in "non-working".
    return bool(re.search(r"\w\|\w|\w\|'t|\d\|[.,]\d|\d[.,]\|\d|\w[-']\|\w", f"{before}|{after}"))
