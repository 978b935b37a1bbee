"""The items behind the words that are shown apart from them: passages, labels and keywords."""

import sqlite3
from collections.abc import Iterator


def passages_of(db: sqlite3.Connection, item_id: str) -> list[str]:
    query = "SELECT p.text FROM passages p JOIN items i ON i.number = p.item WHERE id = ? ORDER BY position"
    return [text for (text,) in db.execute(query, (item_id,))]


def labels_with_texts(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Each label that grouping chose, and the text of the item that it is from."""
    query = "SELECT label, text FROM themes JOIN items i ON i.id = label_item"
    return [(label, text) for label, text in db.execute(query)]


def member_texts(db: sqlite3.Connection, theme_id: str, holding: str, limit: int) -> Iterator[str]:
    """The whole texts of members that hold a word, the most central first, read only as far as needed."""
    rows = db.execute(
        "SELECT text FROM memberships JOIN items ON number = item "
        "WHERE theme = (SELECT number FROM themes WHERE id = ?) AND text LIKE ? "
        "ORDER BY centrality DESC LIMIT ?",
        (theme_id, f"%{holding}%", limit),
    )
    return (text for (text,) in rows)


def is_stored_id(db: sqlite3.Connection, value: str) -> bool:
    """Whether an item or its customer has this id."""
    query = "SELECT EXISTS (SELECT 1 FROM items WHERE id = ?1) OR ?1 IN (SELECT customer_id FROM items)"
    return bool(db.execute(query, (value,)).fetchone()[0])


def private_names(db: sqlite3.Connection) -> Iterator[str]:
    """The stored ids and names that may be an address or a phone number, whose mask a tool can be given."""
    columns = [
        ("items", name) for name in ("id", "customer_id", "customer_name", "source", "customer_segment")
    ]
    for table, column in [*columns, ("accounts", "customer_id"), ("accounts", "name")]:
        query = f"SELECT DISTINCT {column} FROM {table} WHERE {column} GLOB '*@*' OR {column} GLOB '[0-9+(]*'"
        yield from (value for (value,) in db.execute(query))
