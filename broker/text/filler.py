"""Empty praise, courtesies and pleas: passages that name nothing to build or to protect."""

from collections import Counter
from collections.abc import Collection

from broker.product.passages import Tone
from broker.text.cues import cue_pattern
from broker.text.words import fold, subject_stems, words

# A word in this share of all items names the product or its field ("music"), not a part of it.
COMMONPLACE_SHARE = 0.08
# Below this many items, a word's share says more about one theme than about the product.
COMMONPLACE_MIN_ITEMS = 200

_FORMULA = cue_pattern(
    r"""
    (?:keep up|keep it up)(?: the \w+ work)?|(?:good|kind|best|warm) (?:morning|afternoon|evening|wishes)
    (?:can'?t|cannot|couldn'?t) (?:live|imagine \w+) without|(?:of )?all the time|of all time|must[- ]have
    (?:every|all|each) (?:single )?day|(?:for|in) (?:\w+ )?years|hands down|in the world|on the market
    (?:ever|i've|i have) (?:ever )?(?:seen|found|tried|made|had|downloaded)|my life|all i need
    look(?:ing)? (?:into (?:this|it)|forward to (?:hearing|your \w+))|as soon as possible|sent from my \w+
    (?:sort|figure) (?:it|this) out|any (?:ideas|updates?|advice|suggestions)|quick question
    """
)
_GREETING = cue_pattern(r"^(?:hi|hello|hey|dear|thanks|thank you|cheers|regards),? \w+\W*$")
_FAULT = cue_pattern(r"(?:not|n't|nt|stopped|never|no longer) (?:\w+ )?work\w*|\w+n'?t (?:use|get in)")
# A question this long asks something, though it be all small words: "what can you help me with".
_QUESTION = cue_pattern(r"^(?:what|what's|how|who|where|when|which|do you|are you)")
_QUESTION_WORDS = 4


def commonplace_stems(texts: Collection[str]) -> frozenset[str]:
    if len(texts) < COMMONPLACE_MIN_ITEMS:
        return frozenset()
    counts = Counter(stem for text in texts for stem in subject_stems(text))
    return frozenset(stem for stem, count in counts.items() if count >= COMMONPLACE_SHARE * len(texts))


def is_filler(text: str, tone: Tone, commonplace: frozenset[str]) -> bool:
    folded = fold(text)
    subjects = subject_stems(_FORMULA.sub(" ", folded))
    if tone == "praise":
        return subjects <= commonplace
    if subjects:
        return bool(_GREETING.search(folded))
    asks = _QUESTION.search(folded) and len(words(folded)) >= _QUESTION_WORDS
    return not (asks or _FAULT.search(folded))
