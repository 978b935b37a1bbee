"""How well the themes agree with the labels of public data, and how well search ranks it.

    python tests/benchmarks/themes.py DATA_FOLDER [--embedder accurate|fast] [--read FILE.jsonl]

docs/themes.md names the files that the folder holds. The product is given the texts alone.
"""

import argparse
import csv
import json
import os
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy.stats import entropy, hypergeom

from broker.database import transaction
from broker.product.database import PRODUCT
from broker.product.items import Item, write_items
from broker.progress import Progress
from broker.triage.items import item_views
from broker.triage.search import search_items
from broker.triage.themes import list_themes
from broker.workflows.theming import apply_themes, plan_themes
from mcp_shim.home import Home

RANKS = 10


def adjusted_mutual_information(truth, found):
    """AMI (Vinh et al. 2010), normalised by the arithmetic mean of the two entropies."""
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (truth, found))
    total, row_sizes, column_sizes = len(rows), np.bincount(rows), np.bincount(columns)
    entropies = entropy(row_sizes) + entropy(column_sizes)
    mutual = entropies - entropy(np.unique(rows * len(column_sizes) + columns, return_counts=True)[1])
    expected = 0.0
    for a, times_a in zip(*np.unique(row_sizes, return_counts=True), strict=True):
        for b, times_b in zip(*np.unique(column_sizes, return_counts=True), strict=True):
            shared = np.arange(1, min(a, b) + 1)
            information = shared / total * np.log(total * shared / (a * b))
            expected += times_a * times_b * information @ hypergeom.pmf(shared, total, a, b)
    return (mutual - expected) / (entropies / 2 - expected)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return [{"text": row["text"], "label": row["category"]} for row in csv.DictReader(file)]
        return [json.loads(line) for line in file]


@contextmanager
def store_of(texts, embedder):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FEEDBACK_BROKER_HOME"] = folder
        with PRODUCT.open(Home()) as db:
            items = [Item(str(number), text) for number, text in enumerate(texts)]
            plan = plan_themes(db, items, [], embedder=embedder, progress=Progress())
            with transaction(db):
                write_items(db, items)
                apply_themes(db, plan)
            yield db


def report_themes(path, embedder):
    rows = read_rows(path)
    started = time.perf_counter()
    with store_of([row["text"] for row in rows], embedder) as db:
        seconds = time.perf_counter() - started
        # Each unsorted item counts as a cluster of its own.
        found = [view.theme_id or view.id for view in item_views(db)]
        score = adjusted_mutual_information([row["label"] for row in rows], found)
        listed = list_themes(db)
    print(
        f"{path.name}: AMI {score:.3f}, {listed.total} themes, "
        f"{listed.unsorted / len(rows):.1%} of {len(rows)} items unsorted, {seconds:.1f} s"
    )


def report_search(path, embedder):
    """nDCG@10 over the reviews that were judged for each query."""
    rows = read_rows(path)
    texts = sorted({row["text"] for row in rows})
    judged = defaultdict(dict)
    for row in rows:
        judged[row["query"]][row["text"]] = row["relevant"]
    discounts, scores = 1 / np.log2(np.arange(RANKS) + 2), []
    with store_of(texts, embedder) as db:
        for query, relevant in judged.items():
            hits = search_items(db, query, limit=len(texts), offset=0).results
            gains = [relevant[hit.text] for hit in hits if hit.text in relevant][:RANKS]
            if ideal := discounts[: sum(relevant.values())].sum():
                scores.append(discounts[: len(gains)] @ gains / ideal)
    print(f"{path.name}: nDCG@{RANKS} {np.mean(scores):.3f} over {len(scores)} queries")


def print_themes(path, embedder):
    with store_of([row["text"] for row in read_rows(path)], embedder) as db:
        for theme in list_themes(db, limit=15).themes:
            print(f"{theme.size:5} {theme.kind:8} {theme.label}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embedder", choices=["accurate", "fast"], default="accurate")
    parser.add_argument("--read", metavar="FILE", help="only print the largest themes of this file")
    options = parser.parse_args()
    if options.read:
        print_themes(options.folder / options.read, options.embedder)
        return
    for name in ("banking77_test.csv", "clinc150_test.jsonl", "reviews_with_issue.jsonl"):
        report_themes(options.folder / name, options.embedder)
    report_search(options.folder / "review_search.jsonl", options.embedder)


if __name__ == "__main__":
    main()
