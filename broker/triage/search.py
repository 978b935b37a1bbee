"""Searching the items by keyword and by meaning."""

import datetime
import re
import sqlite3
from contextlib import suppress
from typing import Literal

from broker.errors import BrokerError
from broker.product import tallies
from broker.product.vectors import find_theming
from broker.product.word_index import ItemFilter, filtered_ids, keyword_scores
from broker.text.keyword_query import match_expressions
from broker.text.model_files import ModelUnavailableError
from broker.triage.items import item_view, require_items
from broker.triage.records import SearchHit, SearchResults

# An error names this many values at most, to stay one readable sentence.
NAMED_CHOICES = 20

# The models know English. To them all text in another script is alike, and so are all numbers.
_LATIN_WORD = re.compile(r"[A-Za-z]{2}")


def search_items(
    db: sqlite3.Connection,
    query: str,
    *,
    limit: int,
    offset: int,
    source: str | None = None,
    customer_segment: str | None = None,
    since: datetime.date | None = None,
    until: datetime.date | None = None,
) -> SearchResults:
    require_items(db)
    if not query.strip():
        raise BrokerError("The query is blank; give a few words to search for.")
    if since and until and since > until:
        raise BrokerError(f"`since` ({since}) is after `until` ({until}); swap them, or leave one out.")
    wanted = ItemFilter(
        _known(db, "source", source), _known(db, "customer_segment", customer_segment), since, until
    )
    scores = _scores(db, query)
    ids = filtered_ids(db, list(scores), wanted)
    ranked = sorted((-round(scores[number], 4), item_id) for number, item_id in ids.items())
    page = ranked[offset : offset + limit]
    hits = [SearchHit(**dict(item_view(db, item_id)), score=-score) for score, item_id in page]
    return SearchResults(results=hits, total=len(ranked))


def _scores(db: sqlite3.Connection, query: str) -> dict[int, float]:
    matches = (keyword_scores(db, expression) for expression in match_expressions(query))
    bm25 = next((found for found in matches if found), {})
    best = max(bm25.values(), default=1.0)
    shares = {item: score / best for item, score in bm25.items()}
    theming = find_theming(db)
    if theming and _LATIN_WORD.search(query):
        from broker.text.ranking import fused_scores  # brings numpy and the models

        # A search never waits for a download; the next import fetches the model.
        with suppress(ModelUnavailableError):
            return fused_scores(db, theming, query, shares)
    return shares


def _known(
    db: sqlite3.Connection, column: Literal["source", "customer_segment"], value: str | None
) -> str | None:
    """The filter's value as the store spells it."""
    if value is None:
        return None
    values = list(tallies.count_by(db, column))
    for stored in values:
        if stored.casefold() == value.strip().casefold():
            return stored
    choices = ", ".join(map(repr, values[:NAMED_CHOICES]))
    more = f" and {len(values) - NAMED_CHOICES} rarer ones" if len(values) > NAMED_CHOICES else ""
    raise BrokerError(f"No item has the {column} {value!r}; choose from {choices}{more}.")
