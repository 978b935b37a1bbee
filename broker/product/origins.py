"""Where items came from, so that a later import knows them again."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class File:
    """A file, or one sheet of a workbook, with the columns that it had."""

    path: str
    sheet: str
    columns: frozenset[str]

    @property
    def part(self) -> tuple[str, str]:
        return (self.path, self.sheet)


@dataclass(frozen=True, slots=True)
class Origin:
    """One row of one file, and the item that it became."""

    file: File
    item_id: str
    own_id: str | None
    digest: str
    place: int


def all_origins(db: sqlite3.Connection) -> list[Origin]:
    """In the order in which the items were first imported."""
    files = {
        row["number"]: File(row["path"], row["sheet"], frozenset(json.loads(row["columns"])))
        for row in db.execute("SELECT * FROM files")
    }
    rows = db.execute(
        "SELECT origins.* FROM origins JOIN items ON items.id = item_id ORDER BY items.number, file"
    )
    return [
        Origin(files[row["file"]], row["item_id"], row["own_id"], row["digest"], row["place"]) for row in rows
    ]


def write_origins(db: sqlite3.Connection, origins: Iterable[Origin]) -> None:
    """Add the origins, or update those whose file and item are stored. The items must be stored."""
    numbers: dict[File, int] = {}
    for origin in origins:
        if origin.file not in numbers:
            numbers[origin.file] = _file_number(db, origin.file)
        db.execute(
            "INSERT OR REPLACE INTO origins (file, item_id, own_id, digest, place) VALUES (?, ?, ?, ?, ?)",
            (numbers[origin.file], origin.item_id, origin.own_id, origin.digest, origin.place),
        )


def delete_origins(db: sqlite3.Connection, origins: Iterable[Origin]) -> None:
    """A file is forgotten with its last origin."""
    numbers: dict[File, int] = {}
    for origin in origins:
        if origin.file not in numbers:
            numbers[origin.file] = _file_number(db, origin.file)
        db.execute(
            "DELETE FROM origins WHERE file = ? AND item_id = ?", (numbers[origin.file], origin.item_id)
        )
    db.execute("DELETE FROM files WHERE NOT EXISTS (SELECT * FROM origins WHERE file = number)")


def _file_number(db: sqlite3.Connection, file: File) -> int:
    key = (file.path, file.sheet, json.dumps(sorted(file.columns)))
    db.execute("INSERT OR IGNORE INTO files (path, sheet, columns) VALUES (?, ?, ?)", key)
    query = "SELECT number FROM files WHERE path = ? AND sheet = ? AND columns = ?"
    return int(db.execute(query, key).fetchone()[0])
