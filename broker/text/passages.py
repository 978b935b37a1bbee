"""Cutting an item's text into passages: verbatim stretches that each make one point."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from broker.product.passages import Tone
from broker.text.filler import is_filler
from broker.text.tone import tone_of
from broker.text.words import fold, subject_stems

# About three lines of a terminal: the most that still reads as one quote.
MAX_PASSAGE_CHARACTERS = 240
# A sentence with no more subject words than this ("How long does it take?") leans on its neighbour.
LEANING_WORDS = 2

_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<![.!?…])[.!?…]+[\"”’)]*(?:\s+|(?=[A-Z][a-z ]))"
    r"|[。！？]+\s*|(?<!\.)\.{3,}(?=\w)"
    r"|\n\s*\n|\n(?![ \t]*[a-z])"  # a lone break before a small letter is only a wrapped line
)
_CONTRAST = re.compile(r"[,;]? \b(?:but|however|although|though|except)\b,? ", re.IGNORECASE)
_PAUSE = re.compile(r"[,;:，、] ?| (?=and |but |so |because )")
_LEAD_IN = re.compile(r"\s*(?:[-*•>]+ +|\d{1,2}[.)] +)?")
_NEW_POINT = re.compile(
    r"(?:and |oh,? and )?(?:also|another|second(?:ly)?|separately|plus|unrelated|besides|lastly|one more"
    r"|on top of|in addition|additionally|by the way|btw|p\.?s)\b",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(r"\b(?:it|this|that|they|them|these|those)\b|^(?:so|and|then|now)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Stretch:
    start: int
    end: int
    tone: Tone
    filler: bool


def split_passages(text: str, commonplace: frozenset[str] = frozenset()) -> list[Stretch]:
    """The passages in order. `commonplace` holds the stems that say nothing in this store's praise."""
    passages: list[Stretch] = []
    for start, end in _sentences(text):
        tone = tone_of(text[start:end])
        sentence = Stretch(start, end, tone, is_filler(text[start:end], tone, commonplace))
        if passages and _continues(text, passages[-1], sentence):
            last = passages.pop()
            sentence = Stretch(last.start, end, tone if last.tone == "neutral" else last.tone, filler=False)
        passages.append(sentence)
    return passages


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in _sentences(text)]


def wording_digest(text: str) -> bytes:
    """The same for passages that differ only in case and spacing, which the models do not see."""
    return hashlib.blake2b(fold(text).encode(errors="replace"), digest_size=16).digest()


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    cuts = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
    for sentence in pairwise(cuts):
        for side in _sides(text, *sentence):
            for start, end in _short_pieces(text, *side):
                piece = _LEAD_IN.sub("", text[start:end], count=1)
                if any(character.isalpha() for character in piece):
                    yield end - len(piece), end - len(piece) + len(piece.rstrip())


def _sides(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Part the praise from the complaint in "Love the app but search is gone"."""
    turn = _CONTRAST.search(text, start, end)
    if turn and tone_of(text[start : turn.start()]) == "praise":
        return [(start, turn.start()), (turn.end(), end)]
    return [(start, end)]


def _short_pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut a run-on sentence at its pauses, or failing those between words."""
    while end - start > MAX_PASSAGE_CHARACTERS:
        earliest, latest = start + MAX_PASSAGE_CHARACTERS // 3, start + MAX_PASSAGE_CHARACTERS
        pauses = [found.end() for found in _PAUSE.finditer(text, earliest, latest)]
        cut = pauses[-1] if pauses else text.rfind(" ", earliest, latest) + 1 or latest
        yield start, cut
        start = cut
    yield start, end


def _continues(text: str, passage: Stretch, sentence: Stretch) -> bool:
    if passage.filler or sentence.filler or sentence.end - passage.start > MAX_PASSAGE_CHARACTERS:
        return False
    before, after = text[passage.start : passage.end], text[sentence.start : sentence.end]
    if (passage.tone == "praise") != (sentence.tone == "praise") or _NEW_POINT.match(after):
        return False
    if text[passage.end : sentence.start].strip(" "):  # a new line, a bullet or a "but"
        return False
    earlier, later = subject_stems(before), subject_stems(after)
    return bool(earlier & later or len(later) <= LEANING_WORDS or _REFERS_BACK.search(after))
