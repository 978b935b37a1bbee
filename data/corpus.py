"""Reads the TOML files under writing/: who the customers are and what they say."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

WRITING = Path(__file__).parent / "writing"
FIRST_DAY = date(2026, 6, 1)
LAST_DAY = date(2026, 11, 29)
RATING_SCALES = {"support_ticket": None, "app_review": 5, "nps_survey": 10, "sales_call": None}
USUAL_SEGMENTS = {"smb": 5, "mid_market": 3, "enterprise": 1}


@dataclass(frozen=True)
class Customer:
    id: str
    name: str
    segment: str
    status: str
    arr: int


@dataclass(frozen=True)
class Remark:
    """One piece of writing, with who could have said it and when."""

    text: str
    source: str
    rating: int | None
    topics: tuple[str, ...]
    first_day: date
    last_day: date
    # A customer is listed once for each share of its segment, so an even pick is a weighted one.
    speakers: tuple[Customer, ...]


@dataclass(frozen=True)
class Corpus:
    remarks: tuple[Remark, ...]
    greetings: tuple[str, ...]
    sign_offs: tuple[str, ...]


def load_corpus() -> Corpus:
    customers = load_customers()
    groups = [group for path in sorted(WRITING.glob("topics/*.toml")) for group in _read(path)["group"]]
    courtesies = _read(WRITING / "courtesies.toml")
    return Corpus(
        remarks=tuple(remark for group in groups for remark in _remarks(group, customers)),
        greetings=tuple(courtesies["greetings"]),
        sign_offs=tuple(courtesies["sign_offs"]),
    )


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def load_customers() -> dict[str, Customer]:
    customers: dict[str, Customer] = {}
    for status, segments in _read(WRITING / "customers.toml").items():
        for segment, revenues in segments.items():
            for name, arr in revenues.items():
                customers[name] = Customer(f"CUS-{len(customers) + 1:03}", name, segment, status, arr)
    return customers


def _speakers(group: dict[str, Any], customers: dict[str, Customer]) -> tuple[Customer, ...]:
    if "customer" in group:
        return (customers[group["customer"]],)
    shares = group.get("segments", USUAL_SEGMENTS)
    # Churned and trial customers speak only where named, so that none writes after leaving.
    return tuple(
        customer
        for customer in customers.values()
        if customer.status == "active"
        for _ in range(shares.get(customer.segment, 0))
    )


def _remarks(group: dict[str, Any], customers: dict[str, Customer]) -> Iterator[Remark]:
    speakers = _speakers(group, customers)
    first_day, last_day = group.get("period", (FIRST_DAY, LAST_DAY))
    for source, scale in RATING_SCALES.items():
        for entry in group.get(source, ()):
            rating, text = entry if scale else (None, entry)
            yield Remark(text, source, rating, tuple(group["topics"]), first_day, last_day, speakers)
