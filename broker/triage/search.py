"""Searching the items by keyword and by meaning."""

import datetime
import heapq
import re
import sqlite3
from contextlib import suppress
from functools import partial
from typing import Literal

from broker.errors import BrokerError
from broker.product import tallies
from broker.product.items import count_items
from broker.product.vectors import find_theming
from broker.product.word_index import ItemFilter, filtered_ids, keyword_scores
from broker.text.keyword_query import keyword_matches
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
    ranks = ((-round(scores[number], 4), item_id) for number, item_id in ids.items())
    page = heapq.nsmallest(offset + limit, ranks)[offset:]
    hits = [SearchHit(**dict(item_view(db, item_id)), score=-score) for score, item_id in page]
    return SearchResults(results=hits, total=len(ids))


def _scores(db: sqlite3.Connection, query: str) -> dict[int, float]:
    matches = keyword_matches(query, count_items(db), partial(keyword_scores, db))
    theming = find_theming(db)
    if theming and _LATIN_WORD.search(query):
        # These bring numpy and the models.
        from broker.text.embedding import load_embedder
        from broker.text.ranking import fused_scores
        from broker.triage.search_index import current_index

        # A search never waits for a download; the next import fetches the model.
        with suppress(ModelUnavailableError):
            embedder = load_embedder(theming.embedder)
            return fused_scores(current_index(db, theming.stamp), embedder, query, matches)
    return matches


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
