"""The log of corrections, and what became of each approved change."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Action = Literal["rename", "merge", "move", "create", "mute", "unmute", "severity", "link", "unlink"]


@dataclass(frozen=True, slots=True)
class Author:
    """Who made a correction. One that an agent proposed has its request and the agent's reason too."""

    name: str
    request_id: str | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class StoredCorrection:
    number: int
    made_at: datetime
    author: Author
    undone: bool


@dataclass(frozen=True, slots=True)
class StoredStep:
    number: int
    correction: int
    action: Action
    themes: tuple[int, ...]
    label: str | None
    description: str | None
    backlog_id: str | None
    summary: str
    undone: bool


def add_correction(db: sqlite3.Connection, author: Author, at: datetime) -> int:
    query = "INSERT INTO corrections (made_at, made_by, request_id, reason) VALUES (?, ?, ?, ?)"
    return db.execute(query, (at.isoformat(), author.name, author.request_id, author.reason)).lastrowid or 0


def add_step(
    db: sqlite3.Connection,
    correction: int,
    action: Action,
    themes: Sequence[int],
    *,
    label: str | None,
    description: str | None,
    backlog_id: str | None,
    summary: str,
) -> int:
    added = db.execute(
        "INSERT INTO steps (correction, action, themes, label, description, backlog_id, summary) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (correction, action, json.dumps(themes), label, description, backlog_id, summary),
    )
    return added.lastrowid or 0


def mark_undone(db: sqlite3.Connection, correction: int, at: datetime) -> None:
    db.execute("UPDATE corrections SET undone_at = ? WHERE number = ?", (at.isoformat(), correction))


def all_corrections(db: sqlite3.Connection) -> list[StoredCorrection]:
    """The oldest first."""
    return [
        StoredCorrection(
            row["number"],
            datetime.fromisoformat(row["made_at"]),
            Author(row["made_by"], row["request_id"], row["reason"]),
            row["undone_at"] is not None,
        )
        for row in db.execute("SELECT * FROM corrections ORDER BY number")
    ]


def all_steps(db: sqlite3.Connection) -> list[StoredStep]:
    """The oldest first, undone or not."""
    rows = db.execute(
        "SELECT s.number, correction, action, themes, label, description, backlog_id, summary, undone_at "
        "FROM steps s JOIN corrections c ON c.number = s.correction ORDER BY s.number"
    )
    return [
        StoredStep(
            number, correction, action, tuple(json.loads(themes)), label, text, linked, summary, bool(undone)
        )
        for number, correction, action, themes, label, text, linked, summary, undone in rows
    ]


def standing_steps(db: sqlite3.Connection) -> list[StoredStep]:
    return [step for step in all_steps(db) if not step.undone]


def log_version(db: sqlite3.Connection) -> tuple[int, int]:
    """Another after every correction and every undo."""
    made, undone = db.execute("SELECT count(*), count(undone_at) FROM corrections").fetchone()
    return made, undone


def store_identity(db: sqlite3.Connection) -> str:
    return str(db.execute("SELECT token FROM identity").fetchone()[0])


def record_outcome(db: sqlite3.Connection, request_id: str, outcome: str) -> None:
    db.execute("INSERT INTO change_outcomes (request_id, outcome) VALUES (?, ?)", (request_id, outcome))


def find_outcomes(db: sqlite3.Connection, request_ids: Iterable[str]) -> dict[str, str]:
    """For each of the requests that has an outcome: that, as JSON."""
    query = "SELECT * FROM change_outcomes WHERE request_id IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, (json.dumps(list(request_ids)),)))


def unapplied_changes(db: sqlite3.Connection) -> dict[str, str]:
    """By request id, why an approved change was not made."""
    query = "SELECT request_id, json_extract(outcome, '$.problem') AS problem FROM change_outcomes"
    return dict(db.execute(f"{query} WHERE problem IS NOT NULL"))
