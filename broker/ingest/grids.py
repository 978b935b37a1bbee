"""JSON that holds a table by rows of cells or by columns, as spreadsheet services and pandas write it."""

from typing import Any

from broker.ingest.headers import column_names
from broker.ingest.kinds import is_heading
from broker.ingest.vocabulary import names_text, plain

_ROW_KEYS = ("values", "data", "rows")


def grid_records(value: Any) -> list[dict[str, Any]] | None:
    """A record for each row, or None where the value is no such table."""
    if isinstance(value, list):
        return _from_rows(value[0], value[1:]) if value else None
    if not isinstance(value, dict):
        return None
    parts = {plain(key): part for key, part in value.items()}
    rows = next((parts[key] for key in _ROW_KEYS if isinstance(parts.get(key), list)), None)
    if rows is None:
        return _from_columns(value)
    return _from_rows(parts["columns"], rows) if "columns" in parts else grid_records(rows)


def _from_rows(header: Any, rows: list[Any]) -> list[dict[str, Any]] | None:
    if not (rows and all(isinstance(row, list) for row in (header, *rows))):
        return None
    if not (header and all(isinstance(name, str) for name in header)):
        return None
    names = column_names(header + [""] * (max(map(len, rows)) - len(header)))
    return [dict(zip(names, row, strict=False)) for row in rows]


def _from_columns(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    columns = {}
    for name, cells in value.items():
        if isinstance(cells, list):
            cells = {str(row): cell for row, cell in enumerate(cells)}
        if not (isinstance(cells, dict) and all(map(str.isdecimal, cells))):
            return None
        columns[name] = cells
    # One list alone is a list of texts, whose lines can be told.
    if len(columns) < 2 and all(isinstance(cells, list) for cells in value.values()):
        return None
    rows = next(iter(columns.values())).keys()
    is_even = all(cells.keys() == rows for cells in columns.values())
    is_flat = not any(isinstance(cell, dict) for cells in columns.values() for cell in cells.values())
    if not (is_even and is_flat and any(names_text(name) or is_heading(name) for name in columns)):
        return None
    return [{name: cells[row] for name, cells in columns.items()} for row in rows]
