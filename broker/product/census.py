"""Whole-store scans, for the figures that need every item's day and customer."""

import hashlib
import json
import sqlite3
from functools import cache
from typing import NamedTuple


class Signature(NamedTuple):
    """What an item says of who wrote it."""

    customer_id: str | None
    name: str | None
    segment: str | None
    status: str | None
    revenue: float | None
    extra: str | None  # the other columns as JSON, where they may hold an address or a domain


class ItemFacts(NamedTuple):
    number: int
    id: str
    source: str | None
    rating: float | None
    rating_scale: int | None
    severity: str


def state_of(db: sqlite3.Connection) -> tuple[object, ...]:
    """Differs whenever the items, the accounts or the members of a theme do."""
    # Corrections and rebuilds move items under one stamp, so the memberships are summed to a checksum.
    stamp, accounts, *members = db.execute(
        "SELECT (SELECT stamp FROM theming), "
        "(SELECT json_group_array(json_array(customer_id, domain, other_domains, name, segment, status, "
        "arr)) FROM accounts), "
        "count(*), total((item * 7919 + theme * 104729 + rank) % 65521 * (item % 251 + theme)), "
        "(SELECT count(*) FROM items) FROM memberships"
    ).fetchone()
    return stamp, hashlib.blake2b(accounts.encode()).digest(), *members


def signed_items(db: sqlite3.Connection) -> tuple[list[int], list[str | None], list[Signature]]:
    """The items' numbers, dates and signatures, in one order."""
    clues = "iif(extra LIKE '%mail%' OR extra LIKE '%domain%' OR extra LIKE '%website%', extra, NULL)"
    said = ["customer_id", "customer_name", "customer_segment", "customer_status", "revenue", clues]
    # Whole columns come twice as fast as rows do.
    columns = ", ".join(f"json_group_array({column})" for column in ["number", "date", *said])
    numbers, dates, *rest = map(json.loads, db.execute(f"SELECT {columns} FROM items").fetchone())
    return numbers, dates, list(map(cache(Signature), *rest))


def members_by_theme(db: sqlite3.Connection) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """Item numbers by theme number: all members, and those whose main theme it is."""
    rows = db.execute(
        "SELECT theme, json_group_array(item), json_group_array(item) FILTER (WHERE rank = 0) "
        "FROM memberships GROUP BY theme"
    ).fetchall()
    return {row[0]: json.loads(row[1]) for row in rows}, {row[0]: json.loads(row[2]) for row in rows}


def item_facts(db: sqlite3.Connection) -> list[ItemFacts]:
    query = (
        "SELECT number, id, source, rating, rating_scale, severity FROM items JOIN verdicts ON item = number"
    )
    return list(map(ItemFacts._make, db.execute(query)))


def texts_of(db: sqlite3.Connection, numbers: list[int]) -> dict[int, str]:
    query = "SELECT number, text FROM items WHERE number IN (SELECT value FROM json_each(?))"
    return dict(db.execute(query, (str(numbers),)))


def sources_between(db: sqlite3.Connection, first: str, last: str) -> dict[str | None, int]:
    query = "SELECT source, count(*) FROM items WHERE date BETWEEN ? AND ? GROUP BY source"
    return dict(db.execute(query, (first, last)))


def critical_items(db: sqlite3.Connection) -> list[tuple[int, str]]:
    """The number and id of each, the worst first, and among equals the newest."""
    rows = db.execute(
        "SELECT number, id FROM verdicts JOIN items ON number = item WHERE severity = 'critical' "
        "ORDER BY points DESC, date DESC, id"
    )
    return [(number, item_id) for number, item_id in rows]


def ids_of(db: sqlite3.Connection, numbers: list[int]) -> list[str]:
    query = "SELECT id FROM items WHERE number IN (SELECT value FROM json_each(?))"
    return [item_id for (item_id,) in db.execute(query, (str(numbers),))]
