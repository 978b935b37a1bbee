"""Empty praise, courtesies and pleas: passages that name nothing to build or to protect."""

from collections import Counter
from collections.abc import Collection

from broker.product.passages import Passage, Tone
from broker.text.commonplace import Commonplace
from broker.text.cues import cue_pattern
from broker.text.words import fold, subject_stems, words

# A group with this share of praise, and fewer complaints, must show that it has a subject.
WARM_SHARE = 0.25
# A subject is a word in this share of a group. "Sync" passes; "best thing ever" in all its forms does not.
SUBJECT_SHARE = 0.35

_FORMULA = cue_pattern(
    r"""
    (?:keep up|keep it up)(?: the \w+ work)?|(?:good|kind|best|warm) (?:morning|afternoon|evening|wishes)
    (?:can'?t|cannot|couldn'?t) (?:live|imagine \w+) without|(?:of )?all the time|of all time|must[- ]have
    (?:every|all|each) (?:single )?day|(?:for|in) (?:\w+ )?years|hands down|in the world|on the market
    (?:ever|i've|i have) (?:ever )?(?:seen|found|tried|made|had|downloaded)|my life|all i need
    look(?:ing)? (?:into (?:this|it)|forward to (?:hearing|your \w+))|as soon as possible|sent from my \w+
    (?:sort|figure) (?:it|this) out|any (?:ideas|updates?|advice|suggestions)|quick question
    does (?:exactly |just )?(?:what|everything|all) (?:i|it|you) \w+(?: it)?
    """
)
_GREETING = cue_pattern(r"^(?:hi|hello|hey|dear|thanks|thank you|cheers|regards),? \w+\W*$")
_FAULT = cue_pattern(r"(?:not|\w+n'?t|stopped|never|no longer) (?:\w+ )?work\w*|\w+n'?t (?:use|get in)")
# A question this long asks something, though it be all small words: "what can you help me with".
_QUESTION = cue_pattern(r"^(?:what|what's|how|who|where|when|which|do you|are you)")
_QUESTION_WORDS = 4


def is_empty_praise(group: Collection[Passage], commonplace: Commonplace) -> bool:
    """Whether a group of passages has only its warmth in common, and no subject."""
    tones = Counter(passage.tone for passage in group)
    if tones["praise"] <= tones["complaint"] or tones["praise"] < WARM_SHARE * len(group):
        return False
    return not has_subject(group, commonplace)


def has_subject(group: Collection[Passage], commonplace: Commonplace | None = None) -> bool:
    """Whether many of the passages share a word. A commonplace one counts if most of its uses are here."""
    uses = commonplace.uses if commonplace else {}
    counts = Counter(stem for passage in group for stem in subject_stems(passage.text))
    own = (count for stem, count in counts.items() if 2 * count > uses.get(stem, 0))
    return max(own, default=0) >= max(2, SUBJECT_SHARE * len(group))


def is_filler(text: str, tone: Tone, commonplace: Commonplace) -> bool:
    folded = fold(text)
    subjects = subject_stems(_FORMULA.sub(" ", folded))
    if tone == "praise":
        return subjects <= commonplace.uses.keys()
    if subjects:
        return bool(_GREETING.search(folded))
    asks = _QUESTION.search(folded) and len(words(folded)) >= _QUESTION_WORDS
    return not (asks or _FAULT.search(folded))
