"""A document passage's likeness to a query, weighed against BM25 as an item's is."""

import sqlite3
from collections.abc import Mapping
from itertools import islice

from broker.product.document_index import sentence_vectors
from broker.product.vectors import EmbedderName
from broker.text.embedding import load_embedder
from broker.text.ranking import MIN_LIKENESS, keyword_share
from broker.text.vectors import unpack

# Vectors read at once: about 10 MB of the accurate embedder's. The broker keeps none between searches.
BATCH = 4096


def with_meaning(
    db: sqlite3.Connection, name: EmbedderName, query: str, keyword_shares: Mapping[int, float]
) -> dict[int, float]:
    """Scores from 0 to 1 by passage number. A passage is as alike as its nearest sentence."""
    embedder = load_embedder(name)
    if not keyword_shares and not embedder.recognises(query):
        return {}
    wanted = embedder.embed([query])[0]
    likeness = dict.fromkeys(keyword_shares, 0.0)
    rows = sentence_vectors(db)
    while batch := list(islice(rows, BATCH)):
        numbers, vectors = zip(*batch, strict=True)
        for number, alike in zip(numbers, (unpack(vectors) @ wanted).clip(0, 1).tolist(), strict=True):
            if alike >= likeness.get(number, MIN_LIKENESS):
                likeness[number] = alike
    share = keyword_share(query)
    return {
        number: (1 - share) * alike + share * keyword_shares.get(number, 0.0)
        for number, alike in likeness.items()
    }
