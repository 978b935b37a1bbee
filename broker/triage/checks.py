"""Checking a draft's quotes against the stored items."""

import re
import sqlite3
from collections.abc import Iterator

from broker.errors import BrokerError
from broker.product.items import find_item
from broker.protocol import QuoteCheck
from broker.triage.citations import Citation, find_citations
from broker.triage.quoting import ELLIPSIS, is_faithful, nearest_words

# Some sixty pages. Nobody reads more with the care that signing it needs.
MAX_DRAFT_LENGTH = 200_000
MAX_QUOTES = 500


def check_quotes(db: sqlite3.Connection, markdown: str) -> list[QuoteCheck]:
    if len(markdown) > MAX_DRAFT_LENGTH:
        raise BrokerError(f"The draft is over the limit of {MAX_DRAFT_LENGTH:,} characters; shorten it.")
    citations = find_citations(markdown)
    if sum(len(citation.item_ids) or 1 for citation in citations) > MAX_QUOTES:
        raise BrokerError(f"The draft has more than {MAX_QUOTES} quotes, which is the limit; split it.")
    return [check for citation in citations for check in _checks(db, citation)]


def _checks(db: sqlite3.Connection, citation: Citation) -> Iterator[QuoteCheck]:
    words, line = citation.words, citation.line
    if not citation.item_ids:
        yield QuoteCheck(feedback_id=None, quote=words, verdict="uncited", line=line)
    for item_id in _listed_ids(db, citation):
        item = find_item(db, item_id)
        if item is None:
            yield QuoteCheck(feedback_id=item_id, quote=words, verdict="unknown_item", line=line)
            continue
        faithful = is_faithful(words, item.text)
        # What an ellipsis leaves out can change the sense in ways that no rule sees.
        shows_item = not faithful or ELLIPSIS.search(words.strip(" .…"))
        yield QuoteCheck(
            feedback_id=item_id,
            quote=words,
            verdict="verified" if faithful else "misquoted",
            true_words=nearest_words(words, item.text) if shows_item else None,
            line=line,
        )


def _listed_ids(db: sqlite3.Connection, citation: Citation) -> Iterator[str]:
    """`[a, b]` cites two items, unless one item has that very id."""
    for listed in citation.item_ids:
        parts = re.split(r"[,;] ?", listed)
        is_list = not find_item(db, listed) and any(find_item(db, part) for part in parts)
        yield from parts if is_list else [listed]
