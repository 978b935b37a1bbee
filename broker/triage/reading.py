"""Reading items into passages."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from broker.product.items import Item
from broker.product.passages import Passage
from broker.text.commonplace import Commonplace
from broker.text.passages import split_passages, wording_digest
from broker.text.tone import tone_of
from broker.triage.ratings import TOP_RATING, rating_share
from broker.triage.severity_cues import is_pressing

_RESERVATION = re.compile(r"\?|\b(?:but|however|though|although|except|until)\b", re.IGNORECASE)


class PassageReader:
    def __init__(self, stored: Iterable[Passage], commonplace: Commonplace) -> None:
        self._commonplace = commonplace
        self._stored: dict[str, list[Passage]] = defaultdict(list)
        for passage in stored:
            self._stored[passage.item_id].append(passage)

    def read(self, item: Item) -> list[Passage]:
        """The passages of a new or reworded item. One that it had before keeps its theme."""
        themes = {passage.digest: passage.theme for passage in self._stored.get(item.id, [])}
        passages = []
        for position, stretch in enumerate(split_passages(item.text, self._commonplace)):
            text = item.text[stretch.start : stretch.end]
            digest = wording_digest(text)
            theme = themes.get(digest)
            set_aside = stretch.filler and theme is None
            passages.append(
                Passage(item.id, position, text, stretch.tone, None if set_aside else digest, theme)
            )
        return _in_context(item, passages)

    def reread(self, item: Item) -> list[Passage]:
        """The passages of a stored item whose text is as it was, though its rating may not be."""
        passages = [replace(passage, tone=tone_of(passage.text)) for passage in self._stored.get(item.id, [])]
        return _in_context(item, passages)


def _in_context(item: Item, passages: list[Passage]) -> list[Passage]:
    """In a glowing review with no reservation, even "They answer in minutes" is praise."""
    tones = {passage.tone for passage in passages}
    share = rating_share(item.rating, item.rating_scale)
    warm = "praise" in tones and not is_pressing(item.source)
    glowing = warm if share is None else share >= TOP_RATING
    if not glowing or "complaint" in tones or _RESERVATION.search(item.text):
        return passages
    return [replace(passage, tone="praise") for passage in passages]
