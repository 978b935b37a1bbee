"""Counts over time."""

import datetime
import sqlite3


def items_by_period(
    db: sqlite3.Connection, last_day: datetime.date, *, days: int, periods: int
) -> dict[int, list[int]]:
    """By theme number, its items in each of the periods that end on `last_day`, oldest first."""
    rows = db.execute(
        "SELECT theme, CAST(julianday(:last) - julianday(date) AS INTEGER) / :days AS ago, count(*) "
        "FROM memberships m JOIN items i ON i.number = m.item WHERE date <= :last AND ago < :periods "
        "GROUP BY theme, ago",
        {"last": last_day.isoformat(), "days": days, "periods": periods},
    )
    counts: dict[int, list[int]] = {}
    for theme, ago, count in rows:
        counts.setdefault(theme, [0] * periods)[-1 - ago] = count
    return counts
