"""The words that a whole store shares: the product's name and its field. They tell no theme from another."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from broker.text.sentences import sentences_of
from broker.text.words import stem, subject_stems

# A word in this share of all sentences is commonplace: "music" and "song" in reviews of a music app.
COMMONPLACE_SHARE = 0.05
# Below this many texts, a word's share says more about one theme than about the product.
MIN_TEXTS = 200
# A store's commonest words are plain from this many of its texts.
MAX_SAMPLED = 5000
# A name has its capital in mid-sentence in at least this share of the texts. Other words seldom do.
NAMED_SHARE = 0.03

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")


@dataclass(frozen=True, slots=True)
class Commonplace:
    # For each commonplace stem, about how many of the store's sentences have it.
    uses: Mapping[str, int] = field(default_factory=dict)
    product_name: str | None = None

    def without_name(self, text: str) -> str:
        """The text as it is embedded. Left in, the name gathers unrelated passages into one theme."""
        if self.product_name is None:
            return text
        return re.sub(rf"\b{self.product_name}\b", "app", text, flags=re.IGNORECASE)


def find_commonplace(texts: Iterable[str]) -> Commonplace:
    distinct = sorted(set(texts))
    if len(distinct) < MIN_TEXTS:
        return Commonplace()
    step = 1 + len(distinct) // MAX_SAMPLED
    sample = distinct[::step]
    sentences = [sentence for text in sample for sentence in sentences_of(text)]
    counts = Counter(root for sentence in sentences for root in subject_stems(sentence))
    uses = {root: step * n for root, n in counts.items() if n >= COMMONPLACE_SHARE * len(sentences)}
    names = Counter(
        name for text in sample for name in set(_NAME.findall(text)) if stem(name.lower()) in uses
    )
    count, name = max(((n, name) for name, n in names.items()), default=(0, None))
    return Commonplace(uses, name if count >= NAMED_SHARE * len(sample) else None)
