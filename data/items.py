"""Deals the corpus's remarks out to customers and dates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from typing import TypeVar

from data.corpus import Corpus, Customer, Remark

T = TypeVar("T")

# Kept low: a formula that many tickets share would cluster as a theme of its own.
GREETING_SHARE = 0.25
SIGN_OFF_SHARE = 0.12
OFFICE_HOURS_SOURCES = ("support_ticket", "sales_call")
SATURDAY = 5


@dataclass(frozen=True)
class Item:
    day: date
    customer: Customer
    remark: Remark
    text: str


def deal_items(corpus: Corpus, count: int, seed: int) -> list[Item]:
    """Return `count` items, oldest first. No remark is used again until all have been used."""
    random = Random(seed)
    remarks = _shuffled_forever(corpus.remarks, random)
    items = [_item(next(remarks), corpus, random) for _ in range(count)]
    return sorted(items, key=lambda item: item.day)


def _item(remark: Remark, corpus: Corpus, random: Random) -> Item:
    text = remark.text
    if remark.source == "support_ticket":
        if random.random() < GREETING_SHARE:
            text = f"{_pick(corpus.greetings, random)}\n\n{text}"
        if random.random() < SIGN_OFF_SHARE:
            text = f"{text}\n\n{_pick(corpus.sign_offs, random)}"
    return Item(_day(remark, random), _pick(remark.speakers, random), remark, text)


def _day(remark: Remark, random: Random) -> date:
    offsets = range((remark.last_day - remark.first_day).days + 1)
    day = remark.first_day + timedelta(_pick(offsets, random))
    if remark.source in OFFICE_HOURS_SOURCES and day.weekday() >= SATURDAY:
        weekdays = [n for n in offsets if (remark.first_day.weekday() + n) % 7 < SATURDAY]
        return remark.first_day + timedelta(_pick(weekdays or offsets, random))
    return day


# Python promises a stable sequence for random() alone, not for choice() or shuffle().
def _pick(options: Sequence[T], random: Random) -> T:
    return options[int(random.random() * len(options))]


def _shuffled_forever(options: Sequence[T], random: Random) -> Iterator[T]:
    while True:
        yield from sorted(options, key=lambda _: random.random())
