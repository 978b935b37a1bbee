"""Import files and bring the themes up to date, all or nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from broker.database import snapshot, transaction
from broker.ingest.changes import Changes, FileChanges
from broker.ingest.feedback import Reading, read_feedback
from broker.ingest.mapping import Choices
from broker.locks import create_home, file_lock
from broker.product.database import PRODUCT
from broker.product.items import all_items, count_items, write_items
from broker.product.origins import all_origins, write_origins
from broker.progress import Progress
from broker.settings import EmbedderChoice
from broker.workflows.theming import ThemeOutcome, apply_themes, plan_themes
from mcp_shim.home import Home


@dataclass(frozen=True, slots=True)
class ImportOutcome:
    files: list[FileChanges]
    themes: ThemeOutcome
    # In the whole store, afterwards.
    item_count: int


def preview_import(
    home: Home, paths: Sequence[Path], choices: Choices, progress: Progress
) -> list[FileChanges]:
    """What an import would change. Nothing is stored."""
    readings = _read(paths, choices, progress)
    changes = Changes([], [])
    if os.path.exists(home.product_db):
        with PRODUCT.open(home) as db, snapshot(db):
            changes = Changes(all_items(db), all_origins(db))
    return [changes.take(reading) for reading in readings]


def import_files(
    home: Home,
    paths: Sequence[Path],
    choices: Choices,
    *,
    embedder: EmbedderChoice,
    progress: Progress,
    on_wait: Callable[[], None],
) -> ImportOutcome:
    """`on_wait` is called where another import must finish first."""
    # Every file is read before the home is touched, so that a bad one changes nothing.
    readings = _read(paths, choices, progress)
    with _import_lock(home, progress, on_wait), PRODUCT.open(home) as db:
        progress.begin("Comparing")
        with snapshot(db):
            changes = Changes(all_items(db), all_origins(db))
        files = [changes.take(reading) for reading in readings]
        written = changes.items
        plan = plan_themes(db, written, (), embedder=embedder, progress=progress)
        progress.begin("Saving")
        with transaction(db):
            write_items(db, written)
            write_origins(db, changes.origins)
            return ImportOutcome(files, apply_themes(db, plan), count_items(db))


def _read(paths: Sequence[Path], choices: Choices, progress: Progress) -> list[Reading]:
    progress.begin("Reading", len(paths) if len(paths) > 1 else None)
    readings = []
    for path in paths:
        readings.append(read_feedback(path, choices))
        progress.advance(1)
    return readings


@contextmanager
def _import_lock(home: Home, progress: Progress, on_wait: Callable[[], None]) -> Iterator[None]:
    create_home(home)
    with file_lock(home.import_lock, wait=False) as held:
        if held:
            yield
            return
    progress.begin("Waiting")
    on_wait()
    with file_lock(home.import_lock, wait=True):
        yield
