"""Themes as stored, and their members."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from broker.product.passages import Tone


@dataclass(frozen=True, slots=True)
class StoredTheme:
    number: int
    label: str
    label_item: str
    kind: Literal["problem", "strength"]
    keywords: tuple[str, ...]

    @property
    def id(self) -> str:
        return f"theme-{self.number:02d}"


@dataclass(frozen=True, slots=True)
class SizedTheme:
    theme: StoredTheme
    size: int


@dataclass(frozen=True, slots=True)
class MemberPassage:
    """The passage by which an item is in a theme."""

    item_id: str
    text: str
    tone: Tone
    centrality: float
    source: str | None
    customer_segment: str | None
    customer_id: str | None
    severity: str


_SIZED = "SELECT *, (SELECT count(*) FROM memberships WHERE theme = themes.number) AS size FROM themes"


def all_themes(db: sqlite3.Connection) -> list[SizedTheme]:
    """Every theme, the largest first."""
    return [_sized_theme(row) for row in db.execute(f"{_SIZED} ORDER BY size DESC, number")]


def find_theme(db: sqlite3.Connection, theme_id: str) -> SizedTheme | None:
    row = db.execute(f"{_SIZED} WHERE id = ?", (theme_id,)).fetchone()
    return _sized_theme(row) if row else None


def count_themes(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM themes").fetchone()[0])


def count_unsorted(db: sqlite3.Connection) -> int:
    query = "SELECT (SELECT count(*) FROM items) - (SELECT count(DISTINCT item) FROM memberships)"
    return int(db.execute(query).fetchone()[0])


def count_set_aside(db: sqlite3.Connection) -> int:
    """The number of items that hold nothing but empty praise and filler."""
    query = (
        "SELECT (SELECT count(*) FROM items) - "
        "(SELECT count(*) FROM (SELECT 1 FROM passages GROUP BY item HAVING count(digest) > 0))"
    )
    return int(db.execute(query).fetchone()[0])


def member_passages(db: sqlite3.Connection, theme: int) -> list[MemberPassage]:
    """One passage for each member, the most central first."""
    rows = db.execute(
        "SELECT i.id, p.text, p.tone, m.centrality, i.source, i.customer_segment, i.customer_id, v.severity "
        "FROM memberships m JOIN passages p USING (item, position) JOIN items i ON i.number = m.item "
        "JOIN verdicts v ON v.item = m.item WHERE m.theme = ? ORDER BY m.centrality DESC, i.id",
        (theme,),
    )
    return [MemberPassage(*row) for row in rows]


def write_themes(db: sqlite3.Connection, themes: Iterable[StoredTheme]) -> None:
    db.executemany(
        "INSERT INTO themes (number, id, label, label_item, kind, keywords) VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (number) DO UPDATE SET label = excluded.label, label_item = excluded.label_item, "
        "kind = excluded.kind, keywords = excluded.keywords",
        ((t.number, t.id, t.label, t.label_item, t.kind, json.dumps(t.keywords)) for t in themes),
    )


def delete_empty_themes(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM themes WHERE NOT EXISTS (SELECT 1 FROM memberships WHERE theme = themes.number)")


def _sized_theme(row: sqlite3.Row) -> SizedTheme:
    keywords = tuple(json.loads(row["keywords"]))
    theme = StoredTheme(row["number"], row["label"], row["label_item"], row["kind"], keywords)
    return SizedTheme(theme, row["size"])
