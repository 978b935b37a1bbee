"""A theme's items week by week, beside all of the feedback."""

import datetime
import sqlite3
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Week:
    last_day: datetime.date
    items: int
    all_items: int


def theme_weeks(db: sqlite3.Connection, theme_id: str, most: int) -> list[Week]:
    """The latest weeks, oldest first. They end on the newest item's day, so the last is a whole week."""
    rows = db.execute(
        "SELECT date, count(m.item), count(*) FROM items i LEFT JOIN memberships m ON m.item = i.number "
        "AND m.theme = (SELECT number FROM themes WHERE id = ?) WHERE date IS NOT NULL GROUP BY date",
        (theme_id,),
    )
    days = {datetime.date.fromisoformat(date): (items, total) for date, items, total in rows}
    if not days:
        return []
    newest = max(days)
    counts = [[0, 0] for _ in range(min(most, (newest - min(days)).days // 7 + 1))]
    for day, (items, total) in days.items():
        if (ago := (newest - day).days // 7) < len(counts):
            counts[ago][0] += items
            counts[ago][1] += total
    return [Week(newest - datetime.timedelta(weeks=ago), *week) for ago, week in enumerate(counts)][::-1]
