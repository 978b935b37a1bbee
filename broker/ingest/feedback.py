"""From a file to its feedback, with an account of how it was read and what was left out."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from broker.errors import BrokerError
from broker.ingest import vocabulary
from broker.ingest.fields import FieldReader
from broker.ingest.formats import read_table
from broker.ingest.mapping import Choices, ColumnMapping, choose_mapping
from broker.ingest.tables import Row, Skip, Table, Unit, UnreadableError, name_choices
from broker.ingest.threads import customer_messages, is_staff_role
from broker.ingest.vocabulary import plain
from broker.ingest.wording import is_non_answer, join_parts, restore_spelled_out, tidy
from broker.product.items import Item
from broker.product.origins import File


@dataclass(frozen=True, slots=True)
class Record:
    """An item as its file gives it. Its id is the file's own, or empty."""

    item: Item
    place: int
    digest: str


@dataclass(frozen=True, slots=True)
class Reading:
    name: str
    file: File
    format: str
    unit: Unit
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
    if mapping.is_our_export and not table.format.startswith("JSON"):
        table.rows = [
            Row(r.place, {k: restore_spelled_out(v) for k, v in r.cells.items()}) for r in table.rows
        ]
    reader = FieldReader(table, mapping)
    used = {*mapping.text.names, *(column.name for column in mapping.fields.values())}
    used.update(vocabulary.EXPORTED_VERDICTS if mapping.is_our_export else ())
    records = list(_records(table, mapping, reader, used, choices, path.stem))
    if not records:
        reason = Counter(skip.reason for skip in table.skipped).most_common(1)[0][0]
        raise UnreadableError(
            f"has no feedback in {name_choices(mapping.text.names)} ({reason}); "
            "name the right column with --map text=COLUMN."
        )

    fields = {"text", *mapping.fields, *mapping.cleared} - {"id", "rating_scale"}
    fields.update(["rating_scale"] if "rating" in fields else [])
    if reader.date_order_unknown:
        # An earlier import may have been told the order, and its dates stay.
        fields.remove("date")
    filled = {name for row in table.rows for name in row.cells}
    return Reading(
        name=_spelled(path.name),
        file=File(_spelled(path.resolve()), frozenset(map(plain, table.columns))),
        format=table.format,
        unit=table.unit,
        records=records,
        mapping=_describe(mapping, reader.remarks),
        fields=frozenset(fields),
        extra_columns=[name for name in table.columns if name in filled and name not in used],
        skipped=sorted(table.skipped, key=lambda skip: skip.place),
        warnings=table.warnings + mapping.warnings + reader.warnings,
    )


def _records(
    table: Table, mapping: ColumnMapping, reader: FieldReader, used: set[str], choices: Choices, stem: str
) -> Iterator[Record]:
    """The rows' items. A row that gives none is added to the table's skipped rows."""
    days, sources, revenues = reader.days(choices.date_order), reader.sources(), reader.revenues()
    ratings = reader.ratings(sources, stem)
    ids, customers, names, segments, statuses = map(
        reader.cells, ("id", "customer_id", "customer_name", "customer_segment", "customer_status")
    )
    telltales = {
        column: reason
        for column in table.columns
        for start, reason in vocabulary.NOT_FEEDBACK.items()
        if "." in column and plain(column.partition(".")[0]) == start
    }
    for index, row in enumerate(table.rows):
        reason = next((reason for column, reason in telltales.items() if column in row.cells), None)
        by_staff = any(is_staff_role(row.cells.get(column, "")) for column in mapping.roles)
        texts = [] if reason else _texts(row, mapping, by_staff=by_staff)
        if not texts:
            table.skipped.append(
                Skip(row.place, reason or ("written by the company" if by_staff else "no text"))
            )
        unread = reader.unread.get(index, ())
        extra = {name: cell for name, cell in row.cells.items() if name not in used or name in unread}
        own_id, rating, status = _whole(ids[index]), ratings[index], statuses[index]
        for suffix, question, text in texts:
            item = Item(
                id=own_id + suffix if own_id else "",
                text=text,
                date=days[index],
                rating=rating.value if rating else None,
                rating_scale=rating.scale if rating else None,
                source=sources[index],
                customer_id=_whole(customers[index]) if "customer_id" in mapping.fields else names[index],
                customer_name=names[index],
                customer_segment=segments[index],
                customer_status=status and status.lower(),
                revenue=revenues[index],
                extra=extra | {"question": table.labels.get(question, question)} if question else extra,
            )
            yield Record(item, row.place, _digest(row))


def _texts(row: Row, mapping: ColumnMapping, *, by_staff: bool) -> list[tuple[str, str | None, str]]:
    """For each item of the row: what sets its id apart, the question that it answers, and its text."""
    columns, cells = mapping.text, row.cells
    if mapping.is_our_export:
        return [("", None, cells["text"])] if "text" in cells else []
    parts = []
    if not by_staff:
        parts.append(tidy(cells.get(columns.title or "", "")))
        parts.append(next(filter(None, (tidy(cells.get(name, "")) for name in columns.bodies)), ""))
    for name in columns.threads:
        parts.extend(map(tidy, customer_messages(cells[name], cells) if name in cells else ()))
    texts: list[tuple[str, str | None, str]] = [("", None, join_parts(parts))]
    for number, name in enumerate(() if by_staff else columns.answers, 1):
        answer = tidy(cells.get(name, ""))
        if not is_non_answer(answer):
            texts.append((f"-q{number}" if len(columns.names) > 1 else "", name, answer))
    return [found for found in texts if found[2]]


def _describe(mapping: ColumnMapping, remarks: dict[str, str]) -> dict[str, str]:
    text = mapping.text
    main = " + ".join(filter(None, [text.title, " or ".join(text.bodies), *text.threads]))
    items = list(filter(None, [main, *text.answers]))
    described = {"text": "; ".join(items) + (" (each an item of its own)" if len(items) > 1 else "")}
    for name in vocabulary.FIELDS:
        remark = remarks.get(name)
        if name in mapping.fields:
            described[name] = mapping.fields[name].name + (f" ({remark})" if remark else "")
        elif remark:
            described[name] = f"({remark})"
    return described


def _whole(cell: str | None) -> str | None:
    """An id without the ".0" that it gains in a tool that takes it for a number."""
    return cell and re.sub(r"^(\d+)\.0$", r"\1", cell)


def _digest(row: Row) -> str:
    cells = "\x00".join(sorted(f"{plain(name)}\x00{cell}" for name, cell in row.cells.items()))
    return hashlib.sha256(unicodedata.normalize("NFC", cells).encode()).hexdigest()[:20]


def _spelled(path: Path | str) -> str:
    """A path as text that can be stored, whatever the locale and the file system made of it."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
