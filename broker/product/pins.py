"""Pins: what a correction says of one item."""

import hashlib
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# The PM named the item; a created theme gathered one passage of it; or it followed a moved item.
How = Literal["named", "gathered", "followed"]


@dataclass(frozen=True, slots=True)
class Pin:
    item_id: str
    how: How
    # Marks, and not the words: what is taken out of the store leaves no text behind.
    item_mark: str
    passage_mark: str | None = None
    centrality: float = 0.0


@dataclass(frozen=True, slots=True)
class StandingPin:
    pin: Pin
    step: int
    theme: int | None
    severity: str | None


def mark_of(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def add_pins(db: sqlite3.Connection, step: int, pins: Iterable[Pin], severity: str | None = None) -> None:
    db.executemany(
        "INSERT INTO pins (step, item_id, how, item_mark, passage_mark, centrality, severity) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((step, p.item_id, p.how, p.item_mark, p.passage_mark, p.centrality, severity) for p in pins),
    )


def repin(db: sqlite3.Connection, item_id: str, old_text: str, new_text: str) -> None:
    """Let pins follow a passage that is now cut differently."""
    query = "UPDATE pins SET passage_mark = ? WHERE item_id = ? AND passage_mark = ?"
    db.execute(query, (mark_of(new_text), item_id, mark_of(old_text)))


def standing_pins(db: sqlite3.Connection) -> list[StandingPin]:
    """The pins of corrections that are not undone, on items that are stored, the oldest first."""
    rows = db.execute(
        "SELECT p.*, json_extract(s.themes, '$[0]') AS theme, iif(p.item_left, i.text, NULL) AS new_text "
        "FROM pins p JOIN steps s ON s.number = p.step JOIN corrections c ON c.number = s.correction "
        "JOIN items i ON i.id = p.item_id WHERE c.undone_at IS NULL ORDER BY p.number"
    )
    return [
        StandingPin(
            Pin(row["item_id"], row["how"], row["item_mark"], row["passage_mark"], row["centrality"]),
            row["step"],
            row["theme"],
            row["severity"],
        )
        for row in rows
        # An id that was freed may have gone to another file's item.
        if row["new_text"] is None or mark_of(row["new_text"]) == row["item_mark"]
    ]
