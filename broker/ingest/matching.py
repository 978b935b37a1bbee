"""Which stored item, if any, a record is a later copy of.

An id proves nothing alone, as every system has a ticket 1. A wrong match overwrites someone's words and a
missed one only counts them twice, so every rule asks for evidence. No item is matched twice, which is why
equal rows within a file all count.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from broker.ingest.feedback import Reading
from broker.product.items import Item
from broker.product.origins import File, Origin

# Two texts that share this much of their words are one text, edited: one word changed in six is 5/7.
EDITED_TEXT_SHARE = 0.7
# Two people write "Good app" on one day; they do not write the same sentence of this many words.
DISTINCTIVE_WORDS = 5
# Looking for edits compares each vanished row with each new one. Past this many pairs it is no edit by hand.
MAX_EDIT_PAIRS = 40_000

Key = Callable[[Item, str | None, str], Hashable]


def match_records(reading: Reading, items: Mapping[str, Item], origins: Sequence[Origin]) -> dict[int, str]:
    """For the index of each record that is known, the id of its item."""
    records = reading.records
    matches: dict[int, str] = {}
    taken: set[str] = set()

    def claim(index: int, item_id: str) -> None:
        matches[index] = item_id
        taken.add(item_id)

    def pair(candidates: Iterable[Origin], key: Key) -> None:
        waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
        for origin in candidates:
            if origin.item_id not in taken and (
                found := key(items[origin.item_id], origin.own_id, origin.digest)
            ):
                waiting[found].append(origin.item_id)
        for index, record in enumerate(records if waiting else ()):
            queue = waiting.get(key(record.item, record.item.id or None, record.digest))
            while queue and index not in matches:
                if (item_id := queue.popleft()) not in taken:
                    claim(index, item_id)

    kin = {file for file in {origin.file for origin in origins} if _same_layout(file, reading.file)}
    here = [origin for origin in origins if origin.file in kin and origin.file.path == reading.file.path]
    for candidates in (here, origins):
        pair(candidates, lambda item, _, digest: (digest, item.text))
    # The same row under another --map.
    pair(here, lambda _, __, digest: digest)

    same_system = _of_same_system(reading, items, origins, kin)
    pair(same_system, lambda item, own_id, _: own_id and (own_id, item.text))
    pair(same_system, lambda _, own_id, __: own_id)
    # Our own export, which gives the ids that we made.
    for index, record in enumerate(records):
        stored = items.get(record.item.id)
        if stored and index not in matches and stored.id not in taken and _same_words(stored, record.item):
            claim(index, stored.id)

    pair(here, lambda item, own_id, _: not own_id and _content(item))
    pair(
        (origin for origin in origins if origin.file in kin),
        lambda item, own_id, _: not own_id and _is_distinctive(item) and _content(item),
    )

    # A file that is mostly as it was has been edited, and a row that is nearly a vanished one is that row.
    vanished = [items[o.item_id] for o in here if not o.own_id and o.item_id not in taken]
    new = [index for index, record in enumerate(records) if not record.item.id and index not in matches]
    if 2 * len(vanished) <= len(here) and len(vanished) * len(new) <= MAX_EDIT_PAIRS:
        for index in new:
            item = records[index].item
            earlier = (
                old for old in vanished if old.id not in taken and _content(old)[1:] == _content(item)[1:]
            )
            if edited := next((old for old in earlier if _similar(old.text, item.text)), None):
                claim(index, edited.id)
    return matches


def _of_same_system(
    reading: Reading, items: Mapping[str, Item], origins: Sequence[Origin], kin: set[File]
) -> list[Origin]:
    """The origins in files whose ids mean what this file's do, judged by the rows that share an id."""
    by_id = {record.item.id: record.item for record in reading.records}
    shared: defaultdict[File, list[Origin]] = defaultdict(list)
    for origin in origins:
        if origin.own_id in by_id:
            shared[origin.file].append(origin)

    def agrees(origin: Origin) -> bool:
        old, new = items[origin.item_id], by_id[origin.own_id or ""]
        if origin.file in kin and origin.file.path == reading.file.path:
            return not _dates_differ(old, new) or _similar(old.text, new.text)
        if _dates_differ(old, new) or (old.source and new.source and old.source != new.source):
            return False
        same_author = bool(old.date and old.customer_id) and _content(old)[1:] == _content(new)[1:]
        return _similar(old.text, new.text) or (origin.file in kin and same_author)

    return [
        origin for group in shared.values() if 2 * sum(map(agrees, group)) >= len(group) for origin in group
    ]


def _same_layout(one: File, other: File) -> bool:
    """Exports of one system gain and lose columns, but keep most."""
    return 2 * len(one.columns & other.columns) > min(len(one.columns), len(other.columns))


def _content(item: Item) -> tuple[object, ...]:
    return (item.text, item.date, item.customer_id)


def _is_distinctive(item: Item) -> bool:
    return bool(item.date and item.customer_id) or len(item.text.split()) >= DISTINCTIVE_WORDS


def _same_words(old: Item, new: Item) -> bool:
    return old.text == new.text and not _dates_differ(old, new)


def _dates_differ(old: Item, new: Item) -> bool:
    # Exports in two time zones can disagree by a day.
    return old.date is not None and new.date is not None and abs((old.date - new.date).days) > 1


def _similar(one: str, other: str) -> bool:
    """Whether one text is the other, lightly edited or with more added."""
    if one.startswith(other) or other.startswith(one):
        return True
    first, second = (set(re.findall(r"\w+", text.lower())) for text in (one, other))
    return bool(first) and len(first & second) >= EDITED_TEXT_SHARE * len(first | second)
