"""The documents' vectors, put through the ranking that feedback has."""

import sqlite3
from collections.abc import Mapping

import numpy as np

from broker.product.document_index import sentence_vectors
from broker.product.vectors import EmbedderName
from broker.text.embedding import load_embedder
from broker.text.ranking import PassageIndex, fused_scores
from broker.text.vectors import snapped, unpack


def with_meaning(
    db: sqlite3.Connection, name: EmbedderName, query: str, matches: Mapping[int, float]
) -> dict[int, float]:
    """Scores from 0 to 1 by passage number. A passage is as alike as its nearest sentence."""
    embedder = load_embedder(name)
    # Documents are few beside items, so their vectors are read for each search and not kept.
    passages, vectors = zip(*sentence_vectors(db), strict=True)
    index = PassageIndex.of(snapped(unpack(vectors)), np.array(passages, np.intp))
    return fused_scores(index, embedder, query, matches)
