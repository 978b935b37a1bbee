"""A theme's figures: who raised it, how often, and how severely."""

import sqlite3
from collections.abc import Mapping
from statistics import fmean
from typing import get_args

from broker.product import tallies
from broker.product.items import count_items
from broker.product.themes import SizedTheme
from broker.triage.ratings import as_stars, rating_share
from broker.triage.records import DateRange, Frequency, SegmentCount, Severity


def who_raised(db: sqlite3.Connection, theme: int) -> list[SegmentCount]:
    counts = tallies.count_by(db, "customer_segment", theme)
    return [SegmentCount(customer_segment=segment, count=count) for segment, count in counts.items()]


def frequency_of(db: sqlite3.Connection, sized: SizedTheme) -> Frequency:
    number = sized.theme.number
    shares = (rating_share(rating, scale) for rating, scale in tallies.ratings(db, number))
    stars = [as_stars(share) for share in shares if share is not None]
    return Frequency(
        count=sized.size,
        percent_of_dataset=round(100 * sized.size / count_items(db), 1),
        by_source=tallies.count_by(db, "source", number),
        date_range=date_range(db, number),
        average_rating=round(fmean(stars), 1) if stars else None,
    )


def date_range(db: sqlite3.Connection, theme: int | None = None) -> DateRange:
    earliest, latest = tallies.date_span(db, theme)
    return DateRange(earliest=earliest, latest=latest)


def severity_counts(counts: Mapping[str, int]) -> dict[Severity, int]:
    """All four severities, the gravest first."""
    return {severity: counts.get(severity, 0) for severity in get_args(Severity)}
