"""From a table to the rows of one kind, with an account of how it was read and what was left out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from broker.ingest.folders import absolute, spelled
from broker.ingest.guessing import feedback_columns, lacking, match_columns
from broker.ingest.kinds import Kind
from broker.ingest.mapping import Choices
from broker.ingest.tables import Ending, Skip, Table, Unit, UnreadableError, name_choices, name_places
from broker.ingest.values import ValueReader
from broker.ingest.vocabulary import plain
from broker.product.account_rows import ACCOUNTS
from broker.product.plans import DEPENDENCIES, ROSTER, SPRINTS, DependencyType
from broker.product.tables import stored

# An id that is made from a title has to be typed.
_SLUG_CHARACTERS = 60

# A record's fields as their columns hold them.
Values = dict[str, Any]


@dataclass(frozen=True, slots=True)
class KeyedRow:
    place: int
    key: str
    # Only the fields on which the file has a say.
    values: Values


@dataclass(frozen=True, slots=True)
class TableReading:
    kind: Kind
    name: str
    # Absolute.
    path: str
    sheet: str
    format: str
    rows: list[KeyedRow]
    unit: Unit = "line"
    ending: Ending = "sealed"
    mapping: dict[str, str] = field(default_factory=dict)
    unread_columns: list[str] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # One document, whose id comes from the file's name.
    is_whole_file: bool = False
    # A `sample_` file beside the real one: what it supplied before is withdrawn.
    gives_way: bool = False


def read_rows(path: Path, table: Table, kind: Kind, choices: Choices) -> TableReading:
    match = match_columns(kind, table, choices.columns)
    if table.rows and (group := lacking(kind, match)):
        raise UnreadableError(
            f"has no column for {' or '.join(group)}, which {kind.name} needs; "
            f"give --map {group[0]}=COLUMN with one of {name_choices(table.columns)}."
        )
    reader = ValueReader(table, kind, choices.date_order)
    found = [one for one in kind.fields if one.name in match.columns]
    columns = {one.name: reader.values(one, match.columns[one.name]) for one in found}
    rows, skipped, warnings = _keyed(table, kind, columns, reader.doubtful)
    if skipped and not rows:
        where = name_places(table.unit, [skip.place for skip in skipped], at_most=5)
        raise UnreadableError(f"has no usable row ({where}: {skipped[0].reason}); correct it, or use --map.")
    if not rows:
        warnings.append("It has no rows.")
    if choices.kind is None and kind.table is ACCOUNTS and (texts := feedback_columns(table, match)):
        warnings.append(f"Left {name_choices(texts)} out; if that is feedback, give --as feedback.")
    remarks = {name: f" ({remark})" for name, remark in reader.remarks.items() if remark}
    return TableReading(
        kind,
        name=spelled(path.name) + (f', sheet "{table.sheet}"' if table.sheet else ""),
        path=spelled(absolute(path)),
        sheet=table.sheet,
        format=table.format,
        rows=rows,
        unit=table.unit,
        ending=table.ending,
        mapping={
            name: " or ".join(match.columns[name]) + remarks.get(name, "")
            for name in columns
            if match.columns[name]
        },
        unread_columns=[name for name in table.columns if name not in match.used],
        skipped=skipped,
        warnings=table.warnings + reader.warnings + warnings,
    )


def slug(words: str) -> str:
    return re.sub(" ", "-", plain(words))[:_SLUG_CHARACTERS].strip("-")


def key_of(kind: Kind, values: Values) -> str:
    if kind.table is ACCOUNTS:
        return json.dumps([values.get("customer_id") or values["domain"]])
    return json.dumps([values[name] for name in kind.table.key])


def _keyed(
    table: Table, kind: Kind, columns: dict[str, Any], doubtful: set[str]
) -> tuple[list[KeyedRow], list[Skip], list[str]]:
    found: list[tuple[int, Values]] = []
    skipped, odd_types = list(table.skipped), Counter[str]()
    for index, row in enumerate(table.rows):
        # An earlier import may have been told the order of a doubtful date, which then stays.
        given = {n: one[index] for n, one in columns.items() if one[index] is not None or n not in doubtful}
        absent = [group for group in kind.needs if all(given.get(name) in (None, ()) for name in group)]
        if absent:
            skipped.append(Skip(row.place, f"no {' or '.join(absent[0])}"))
        else:
            found += [(row.place, values) for values in _completed(kind, given, odd_types)]

    rows: dict[str, KeyedRow] = {}
    own_keys, repeats, renamed = {key_of(kind, values) for _, values in found}, Counter[str](), []
    for place, values in found:
        key = first = key_of(kind, values)
        if key in rows and (rows[key].values == values or not kind.numbers_repeats):
            how = "repeats" if rows[key].values == values else "contradicts"
            skipped.append(Skip(place, f"{how} an earlier row"))
            continue
        id_field = kind.table.key[0]
        while key in rows or (key != first and key in own_keys):
            repeats[first] += 1
            values = values | {id_field: f"{rows[first].values[id_field]}-{repeats[first] + 1}"}
            key = key_of(kind, values)
        if key != first:
            renamed.append(values[id_field])
        rows[key] = KeyedRow(place, key, values)

    warnings = []
    if renamed:
        warnings.append(f"Several rows share an id; the later ones are {name_choices(renamed, at_most=5)}.")
    if odd_types:
        warnings.append(
            f"Took the type {name_choices(list(odd_types))} as blocks; the others are soft and external."
        )
    return list(rows.values()), sorted(skipped, key=lambda skip: skip.place), warnings


def _completed(kind: Kind, given: dict[str, Any], odd_types: Counter[str]) -> Iterator[Values]:
    """The row with its key filled in. A dependency on several targets is several rows."""
    values = {name: stored(value) for name, value in given.items()}
    if kind.table is DEPENDENCIES:
        usual = "external" if given.get("external_team") else "blocks"
        if (word := given.get("type") or usual) not in get_args(DependencyType):
            odd_types[word] += 1
            word = "blocks"
        for target in given.get("target_id") or [given["external_team"]]:
            yield values | {"target_id": target, "type": word}
        return
    if kind.table is ROSTER:
        values["engineer_id"] = given.get("engineer_id") or given["name"]
    elif kind.table is SPRINTS:
        names = ("sprint_id", "sprint_number", "start_date")
        values["sprint_id"] = next(str(values[name]) for name in names if values.get(name) is not None)
    elif kind.table.key == ("id",) and not given.get("id"):
        words = given.get("title") or given["hypothesis"]
        values["id"] = slug(words) or words
    yield values
