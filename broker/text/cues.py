"""Finding telling phrases in a text, and whether their writer denies them."""

import re
from dataclasses import dataclass

# A denial reaches over at most three words, and never over punctuation or into a new clause.
_DENIED_BEFORE = re.compile(
    r"\b(?:not|no|never|without|zero|hardly|rarely|cannot|\w+n't|(?:do|does|did|is|was|has|have|wo|ca)nt"
    r"|used to|fixed|fixing|solved|stopped)"
    r"(?: (?!(?:and|but|because|so|when|since|why|how|it|i|we|just|only|stop|help|wait|believe)\b)[\w']+){0,3} $"
)
_DENIED_AFTER = re.compile(
    r"(?: \w+){0,2} (?:(?:is|are|was|were|has been|have been|seems?|got) (?:now |finally |all )?"
    r"(?:fixed|solved|resolved)|(?:has|have) stopped)\b|[- ]free\b"
)
# The longest stretch that `_DENIED_BEFORE` can match, with room to spare.
_REACH = 60


@dataclass(frozen=True, slots=True)
class Cue:
    phrase: str
    denied: bool


def cue_pattern(alternatives: str) -> re.Pattern[str]:
    """A pattern for whole phrases in folded text, from alternatives set apart by line breaks or bars."""
    lines = (line.strip() for line in alternatives.strip().splitlines())
    return re.compile(rf"\b(?:{'|'.join(lines)})\b")


def find_cues(pattern: re.Pattern[str], folded: str) -> list[Cue]:
    return [Cue(found[0], _is_denied(folded, found)) for found in pattern.finditer(folded)]


def _is_denied(folded: str, found: re.Match[str]) -> bool:
    before = _DENIED_BEFORE.search(folded, max(0, found.start() - _REACH), found.start())
    return bool(before or _DENIED_AFTER.match(folded, found.end()))
