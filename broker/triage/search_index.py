"""The stored passages' vectors, kept in memory between searches for as long as the store is unchanged."""

import sqlite3
import threading

import numpy as np

from broker.product.vectors import passage_vectors
from broker.text.ranking import PassageIndex
from broker.text.vectors import BLOCK, snapped, unpack

_cached: dict[str, PassageIndex] = {}
_reading = threading.Lock()


def current_index(db: sqlite3.Connection, stamp: str) -> PassageIndex:
    with _reading:
        if stamp not in _cached:
            _cached.clear()  # let the old rows go before the new ones are read
            _cached[stamp] = _read(db)
        return _cached[stamp]


def _read(db: sqlite3.Connection) -> PassageIndex:
    rows = passage_vectors(db)
    items: list[int] = []
    blocks = []
    while block := rows.fetchmany(BLOCK):
        items += [item for item, _ in block]
        blocks.append(snapped(unpack([vector for _, vector in block])))
    vectors = np.vstack(blocks) if blocks else np.empty((0, 0), np.float32)
    return PassageIndex.of(vectors, np.array(items, np.intp))
