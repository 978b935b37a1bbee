"""Counts over the whole store, or over the members of one theme."""

import datetime
import sqlite3
from collections import Counter, defaultdict
from typing import Literal

Column = Literal["source", "customer_segment", "severity", "kind"]
# Stands for a source or segment that the file did not give.
UNKNOWN = "unknown"

_ITEMS = "items i JOIN verdicts v ON v.item = i.number"


def count_by(db: sqlite3.Connection, column: Column, theme: int | None = None) -> dict[str, int]:
    """How many items have each value, the commonest first."""
    return dict(
        db.execute(
            f"SELECT coalesce({column}, :unknown) AS value, count(*) AS n FROM {_ITEMS} {_within(theme)} "
            "GROUP BY value ORDER BY n DESC, value",
            {"unknown": UNKNOWN, "theme": theme},
        )
    )


def date_span(
    db: sqlite3.Connection, theme: int | None = None
) -> tuple[datetime.date | None, datetime.date | None]:
    query = f"SELECT min(date), max(date) FROM items i {_within(theme)}"
    earliest, latest = db.execute(query, {"theme": theme}).fetchone()
    if earliest is None:
        return None, None
    return datetime.date.fromisoformat(earliest), datetime.date.fromisoformat(latest)


def ratings(db: sqlite3.Connection, theme: int) -> list[tuple[float, int | None]]:
    """The rating and its scale, for each member that has a rating."""
    query = f"SELECT rating, rating_scale FROM items i {_within(theme)} AND rating IS NOT NULL"
    return [(rating, scale) for rating, scale in db.execute(query, {"theme": theme})]


def severity_by_source(db: sqlite3.Connection) -> dict[str, Counter[str]]:
    query = f"SELECT coalesce(source, ?), severity, count(*) FROM {_ITEMS} GROUP BY 1, 2"
    return _nested(db.execute(query, (UNKNOWN,)))


def severity_by_theme(db: sqlite3.Connection) -> dict[str, Counter[str]]:
    query = (
        "SELECT t.id, severity, count(*) FROM memberships m JOIN verdicts USING (item) "
        "JOIN themes t ON t.number = m.theme GROUP BY 1, 2"
    )
    return _nested(db.execute(query))


def _within(theme: int | None) -> str:
    return "" if theme is None else "WHERE i.number IN (SELECT item FROM memberships WHERE theme = :theme)"


def _nested(rows: sqlite3.Cursor) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for group, severity, count in rows:
        counts[group][severity] = count
    return dict(counts)
