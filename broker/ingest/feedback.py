"""From a file to its feedback, with an account of how it was read and what was left out."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from broker.errors import BrokerError
from broker.ingest.fields import FieldReader
from broker.ingest.formats import read_table
from broker.ingest.mapping import Choices, ColumnMapping, choose_mapping
from broker.ingest.records import Record, read_records
from broker.ingest.tables import Row, Skip, Unit, UnreadableError, name_choices
from broker.ingest.vocabulary import FIELDS, plain
from broker.ingest.wording import restore_spelled_out
from broker.product.origins import File


@dataclass(frozen=True, slots=True)
class Reading:
    name: str
    file: File
    format: str
    unit: Unit
    is_our_export: bool
    records: list[Record]
    # For each field that was found, its columns and how they were read.
    mapping: dict[str, str]
    # The fields of `Item` on which the file has a say. An update leaves the others as they are.
    fields: frozenset[str]
    extra_columns: list[str]
    skipped: list[Skip]
    warnings: list[str]


def read_feedback(path: Path, choices: Choices) -> Reading:
    try:
        return _read(path, choices)
    except UnreadableError as error:
        raise BrokerError(f"{_spelled(path)} {error}") from None


def _read(path: Path, choices: Choices) -> Reading:
    table = read_table(path)
    mapping = choose_mapping(table, choices)
    if mapping.is_our_export and table.format.startswith(("CSV", "TSV")):
        table.rows = list(map(_restored, table.rows))
    reader = FieldReader(table, mapping, choices.date_order, path.stem)
    results = list(read_records(table, mapping, reader))
    records = [result for result in results if isinstance(result, Record)]
    skipped = table.skipped + [result for result in results if isinstance(result, Skip)]
    if not records:
        reason = Counter(skip.reason for skip in skipped).most_common(1)[0][0]
        raise UnreadableError(
            f"has no feedback in {name_choices(mapping.text.names)} ({reason}); "
            "name the right column with --map text=COLUMN."
        )

    fields = {"text", *mapping.fields, *mapping.cleared} - {"id", "rating_scale"}
    if "rating" in fields:
        fields.add("rating_scale")
    if reader.date_order_unknown:
        # An earlier import may have been told the order, and its dates stay.
        fields.remove("date")
    unused = {name for row in table.rows for name in row.cells} - mapping.used_columns
    return Reading(
        name=_spelled(path.name),
        file=File(_spelled(path.resolve()), frozenset(map(plain, table.columns))),
        format=table.format,
        unit=table.unit,
        is_our_export=mapping.is_our_export,
        records=records,
        mapping=_describe(mapping, reader.remarks),
        fields=frozenset(fields),
        extra_columns=[name for name in table.columns if name in unused],
        skipped=sorted(skipped, key=lambda skip: skip.place),
        warnings=table.warnings + mapping.warnings + _rival_bodies(mapping, records) + reader.warnings,
    )


def _restored(row: Row) -> Row:
    return Row(row.place, {name: restore_spelled_out(cell) for name, cell in row.cells.items()})


def _rival_bodies(mapping: ColumnMapping, records: Sequence[Record]) -> list[str]:
    """A second column of text beside the first may be the customer's or the PM's; only they can say."""
    rivals = [
        name
        for name in mapping.text.bodies[1:]
        if any(record.item.extra.get(name, "") not in record.item.text for record in records)
    ]
    remedy = "to read several columns, give --map text=COLUMN for each"
    return [f"Left {name_choices(rivals)} out where the row has other text; {remedy}."] if rivals else []


def _describe(mapping: ColumnMapping, remarks: dict[str, str]) -> dict[str, str]:
    text = mapping.text
    main = " + ".join(filter(None, [text.title, " or ".join(text.bodies), *text.threads]))
    items = list(filter(None, [main, *text.answers]))
    described = {"text": "; ".join(items) + (" (each an item of its own)" if len(items) > 1 else "")}
    for name in FIELDS:
        remark = remarks.get(name)
        if name in mapping.fields:
            described[name] = mapping.fields[name].name + (f" ({remark})" if remark else "")
        elif remark:
            described[name] = f"({remark})"
    return described


def _spelled(path: Path | str) -> str:
    """A path as text that can be stored, whatever the locale and the file system made of it."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
