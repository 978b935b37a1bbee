"""The command that writes the sample feedback, or the rest of the sample product: python -m data.generate."""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from data.corpus import RATING_SCALES, load_corpus
from data.items import Item, deal_items
from data.planning import product_files

SAMPLE_SEED = 1
# The whole file is built in memory; a million items take about 1 GiB.
MAX_COUNT = 1_000_000


class OneSentenceParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Cannot generate the sample: {message}.\n")


def as_json_lines(items: Iterable[Item], *, with_topics: bool) -> bytes:
    lines = []
    for number, item in enumerate(items, start=1):
        row: dict[str, object] = {
            "id": f"FB-{number:04}",
            "date": item.day.isoformat(),
            "source": item.remark.source,
            "text": item.text,
            "rating": item.remark.rating,
            "rating_scale": RATING_SCALES[item.remark.source],
            "customer_id": item.customer.id,
            "customer_name": item.customer.name,
            "customer_segment": item.customer.segment,
            "customer_status": item.customer.status,
            "arr": item.customer.arr,
            "synthetic": True,
        }
        if with_topics:
            row["topics"] = item.remark.topics
        lines.append(f"{json.dumps(row, ensure_ascii=False)}\n".encode())
    return b"".join(lines)


def _parser() -> OneSentenceParser:
    parser = OneSentenceParser(
        prog="python -m data.generate", description="Write synthetic customer feedback as JSON Lines."
    )
    parser.add_argument("--count", type=int, metavar="N", help="how many items (default: each remark once)")
    parser.add_argument(
        "--seed", type=int, default=SAMPLE_SEED, metavar="S", help="decides dates, customers and order"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--with-topics", action="store_true", help="add each item's true topics")
    parser.add_argument(
        "--product", type=Path, metavar="FOLDER", help="write the planning files and documents there instead"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.count is not None and not 1 <= options.count <= MAX_COUNT:
        parser.error(f"--count must be between 1 and {MAX_COUNT:,}")
    if options.seed < 0:  # Random ignores the sign, so -1 would repeat 1.
        parser.error("--seed must be 0 or more")
    if options.product:
        if options.count or options.output or options.with_topics:
            parser.error("--product takes no other option than --seed")
        for name, text in product_files(options.seed).items():
            _write(parser, options.product / name, text.encode(), with_folder=True)
        return

    corpus = load_corpus()
    items = deal_items(corpus, options.count or len(corpus.remarks), options.seed)
    content = as_json_lines(items, with_topics=options.with_topics)
    if options.output is None:
        sys.stdout.buffer.write(content)
    else:
        _write(parser, options.output, content)


def _write(parser: OneSentenceParser, path: Path, content: bytes, *, with_folder: bool = False) -> None:
    try:
        if with_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        parser.error(f"{path} cannot be written ({error.strerror})")


if __name__ == "__main__":
    main()
