"""What `import` says: how each file was read, what was left out, and what the store now holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from broker.ingest.changes import FileChanges
from broker.ingest.feedback import Reading
from broker.ingest.tables import name_places
from broker.terminal.cleaning import one_line
from broker.workflows.importing import ImportOutcome

# Enough of the sample's text to see that it is the right column.
_SAMPLE_CHARACTERS = 160
_LISTED_EXTRA_COLUMNS = 12


def summary(files: Sequence[FileChanges], outcome: ImportOutcome | None) -> dict[str, object]:
    warnings = [
        f"{file.reading.name}: {warning}"
        for file in files
        for warning in (*file.warnings, *_skips(file.reading))
    ]
    return {**_counts(files), "warnings": warnings + list(outcome.themes.warnings if outcome else ())}


def file_lines(file: FileChanges) -> Iterator[str]:
    reading, sample = file.reading, file.sample
    yield one_line(f"{reading.name} ({reading.format})")
    yield "  Columns"
    for field, columns in reading.mapping.items():
        yield _entry(field, columns)
    if extra := reading.extra_columns:
        unlisted = len(extra) - _LISTED_EXTRA_COLUMNS
        more = f" and {unlisted} more" if unlisted > 0 else ""
        yield _entry("also kept", ", ".join(extra[:_LISTED_EXTRA_COLUMNS]) + more)

    yield f"  Sample, from {reading.unit} {reading.records[0].place}"
    yield _entry("id", sample.id)
    yield _entry("text", sample.text[:_SAMPLE_CHARACTERS] + ("…" if sample.text[_SAMPLE_CHARACTERS:] else ""))
    shown = {
        "date": sample.date,
        "rating": None if sample.rating is None else f"{sample.rating:g} of {sample.rating_scale}",
        "source": sample.source,
        "customer_id": None if sample.customer_id == sample.customer_name else sample.customer_id,
        "customer_name": sample.customer_name,
        "customer_segment": sample.customer_segment,
        "customer_status": sample.customer_status,
        "revenue": None if sample.revenue is None else f"{sample.revenue:,.2f}".removesuffix(".00"),
    }
    yield from (_entry(field, str(value)) for field, value in shown.items() if value is not None)
    yield from _cautions(file)


def short_file_lines(file: FileChanges) -> Iterator[str]:
    yield one_line(f"Read {file.reading.name}, taking the feedback from: {file.reading.mapping['text']}")
    yield from _cautions(file)


def closing_lines(files: Sequence[FileChanges], outcome: ImportOutcome | None) -> Iterator[str]:
    """With no outcome, it was a dry run."""
    counts = ", ".join(f"{count:,} {name}" for name, count in _counts(files).items())
    if outcome is None:
        yield f"Dry run, so nothing was stored. It would be: {counts}."
        return
    yield f"Imported: {counts}."
    themes = outcome.themes
    yield from (one_line(f"Warning: {warning}") for warning in themes.warnings)
    yield (
        f"{_counted(outcome.item_count, 'item')} in all, in {_counted(themes.theme_count, 'theme')}; "
        f"{themes.unsorted:,} ({themes.unsorted / outcome.item_count:.0%}) unsorted."
    )


def _counts(files: Sequence[FileChanges]) -> dict[str, int]:
    return {
        "added": sum(file.added for file in files),
        "updated": sum(file.updated for file in files),
        "unchanged": sum(file.unchanged for file in files),
        "skipped": sum(len(file.reading.skipped) for file in files),
    }


def _cautions(file: FileChanges) -> Iterator[str]:
    yield from (f"  {skip}" for skip in _skips(file.reading))
    yield from (f"  Warning: {one_line(warning)}" for warning in file.warnings)


def _skips(reading: Reading) -> Iterator[str]:
    places = defaultdict(list)
    for skip in reading.skipped:
        places[skip.reason].append(skip.place)
    for reason, found in places.items():
        yield f"Skipped {_counted(len(found), 'row')} ({reason}): {name_places(reading.unit, found)}."


def _entry(name: str, value: str) -> str:
    return f"    {name:<17} {one_line(value)}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
