"""Reading new and reworded items into passages."""

from collections.abc import Iterable

from broker.product.items import Item
from broker.product.passages import Passage
from broker.text.filler import commonplace_stems
from broker.text.passages import split_passages, wording_digest

# The commonest words of a store are plain from this many of its texts.
MAX_SAMPLED = 5000


class PassageReader:
    def __init__(self, store_texts: Iterable[str], stored: Iterable[Passage]) -> None:
        texts = sorted(set(store_texts))
        self._commonplace = commonplace_stems(texts[:: 1 + len(texts) // MAX_SAMPLED])
        self._themes = {(p.item_id, p.digest): p.theme for p in stored if p.theme is not None}

    def passages_of(self, item: Item) -> list[Passage]:
        """The item's passages. One that it had before keeps its theme."""
        passages = []
        for position, stretch in enumerate(split_passages(item.text, self._commonplace)):
            text = item.text[stretch.start : stretch.end]
            digest = None if stretch.filler else wording_digest(text)
            theme = self._themes.get((item.id, digest))
            passages.append(Passage(item.id, position, text, stretch.tone, digest, theme))
        return passages
