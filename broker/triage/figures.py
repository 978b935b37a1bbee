"""A theme's figures: who raised it, how often, and how severely."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import get_args

from broker.product import tallies
from broker.product.items import count_items
from broker.product.themes import SizedTheme
from broker.triage.census import Census
from broker.triage.ratings import as_stars, rating_share
from broker.triage.records import DateRange, Frequency, SegmentCount, Severity


def who_raised(census: Census, theme: int) -> list[SegmentCount]:
    counts = Counter(voice.segment or tallies.UNKNOWN for voice in census.voices_in(theme))
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [SegmentCount(customer_segment=segment, count=count) for segment, count in ranked]


def frequency_of(db: sqlite3.Connection, sized: SizedTheme) -> Frequency:
    number = sized.theme.number
    return Frequency(
        count=sized.size,
        percent_of_dataset=round(100 * sized.size / count_items(db), 1),
        by_source=tallies.count_by(db, "source", number),
        date_range=date_range(db, number),
        average_rating=average_rating(tallies.ratings(db, number)),
    )


def average_rating(ratings: Iterable[tuple[float | None, int | None]]) -> float | None:
    """From 1 to 5, of ratings and their scales."""
    shares = (rating_share(rating, scale) for rating, scale in ratings)
    stars = [as_stars(share) for share in shares if share is not None]
    return round(fmean(stars), 1) if stars else None


def date_range(db: sqlite3.Connection, theme: int | None = None) -> DateRange:
    earliest, latest = tallies.date_span(db, theme)
    return DateRange(earliest=earliest, latest=latest)


def severity_counts(counts: Mapping[str, int]) -> dict[Severity, int]:
    """All four severities, the gravest first."""
    return {severity: counts.get(severity, 0) for severity in get_args(Severity)}
