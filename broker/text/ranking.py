"""Search ranking: likeness in meaning, fused with BM25."""

import sqlite3
import threading
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from broker.product.vectors import Theming, passage_vectors
from broker.text.embedding import load_embedder
from broker.text.vectors import Indices, Matrix, unpack

# Meaning finds paraphrases and BM25 exact terms; this share does well on both kinds of query.
MEANING_SHARE = 0.8
# An item with none of the query's words must be this alike. Queries on other subjects stay below it.
MIN_LIKENESS = 0.35


@dataclass(frozen=True, slots=True)
class _Index:
    stamp: str
    vectors: Matrix
    items: Indices
    # Where each item's rows begin in `vectors`.
    starts: Indices


_index: _Index | None = None
_indexing = threading.Lock()


def fused_scores(
    db: sqlite3.Connection, theming: Theming, query: str, keyword_shares: Mapping[int, float]
) -> dict[int, float]:
    """Scores from 0 to 1 by item number. `keyword_shares` is BM25, as a share of the best match's."""
    embedder = load_embedder(theming.embedder)
    if not keyword_shares and not embedder.recognises(query):
        return {}
    wanted = embedder.embed([query])[0]
    index = _current_index(db, theming.stamp)
    scores = {item: (1 - MEANING_SHARE) * share for item, share in keyword_shares.items()}
    if len(index.items):
        likeness = np.maximum.reduceat(index.vectors @ wanted, index.starts).clip(0, 1)
        found = (likeness >= MIN_LIKENESS) | np.isin(index.items, list(keyword_shares))
        for item, alike in zip(index.items[found].tolist(), likeness[found].tolist(), strict=True):
            scores[item] = scores.get(item, 0.0) + MEANING_SHARE * alike
    return scores


def _current_index(db: sqlite3.Connection, stamp: str) -> _Index:
    global _index
    with _indexing:
        if _index is None or _index.stamp != stamp:
            _index = None  # let the old rows go before the new ones are read
            rows = list(passage_vectors(db))
            items, starts = np.unique(np.array([item for item, _ in rows], np.intp), return_index=True)
            vectors = unpack([vector for _, vector in rows]) if rows else np.empty((0, 0), np.float32)
            _index = _Index(stamp, vectors, items, starts)
        return _index
