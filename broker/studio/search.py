"""Searching the product documents by keyword and by meaning."""

import re
import sqlite3
from contextlib import suppress
from functools import partial

from broker.errors import BrokerError
from broker.product import document_index
from broker.product.document_index import FoundPassage
from broker.product.documents import DOCUMENTS
from broker.studio.records import PassageHit, PassageResults
from broker.text.keyword_query import keyword_matches
from broker.text.model_files import ModelUnavailableError
from broker.text.redaction import private_spans, with_masks


def search_documents(
    db: sqlite3.Connection, query: str, *, limit: int, offset: int, masked: bool
) -> PassageResults:
    if not DOCUMENTS.count(db):
        raise BrokerError(
            "No product documents are stored; ask the user to run `feedback-broker import PATH --as docs` "
            "on Markdown or text files."
        )
    if not query.strip():
        raise BrokerError("The query is blank; give a few words to search for.")
    passages = document_index.in_reading_order(db)
    scores = {number: round(score, 4) for number, score in _scores(db, query, len(passages)).items()}
    found = [number for number in passages if number in scores]
    page = sorted(found, key=lambda number: -scores[number])[offset : offset + limit]
    hits = [_hit(document_index.found_passage(db, number), scores[number], masked) for number in page]
    return PassageResults(query=query, results=hits, total=len(found))


def _scores(db: sqlite3.Connection, query: str, count: int) -> dict[int, float]:
    matches = keyword_matches(query, count, partial(document_index.keyword_scores, db))
    embedder = document_index.documents_embedder(db)
    # The models know only English, and a search never waits for a download.
    if embedder and re.search("[A-Za-z]{2}", query):
        from broker.studio.meaning import with_meaning  # brings numpy and the models

        with suppress(ModelUnavailableError):
            return with_meaning(db, embedder, query, matches)
    return matches


def _hit(passage: FoundPassage, score: float, masked: bool) -> PassageHit:
    document = passage.document
    # Found in the whole document, since a passage can begin in the middle of a key.
    spans = private_spans(document.text) if masked else []
    return PassageHit(
        id=document.id,
        title=document.title,
        kind=document.kind,
        section=passage.section,
        line=document.text.count("\n", 0, passage.start) + 1,
        text=with_masks(document.text, spans, passage.start, passage.start + len(passage.text)),
        score=score,
    )
