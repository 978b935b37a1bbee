"""From a grid of cells to a table, accounting for every row that does not fit it."""

from collections.abc import Sequence

from broker.ingest.headers import column_names, continues_header, find_header
from broker.ingest.tables import Row, Skip, Table, UnreadableError, name_places

# A row's line number and its cells, at least one of which holds something.
Line = tuple[int, list[str]]

# Enough rows to show a sheet's shape.
SAMPLE_ROWS = 200
_TOTALS = {"total", "totals", "total:", "grand total"}


def table_from_sheet(lines: Sequence[Line], format_name: str, *, titled: bool = False) -> Table:
    """`titled` says that the first row is known to be a title."""
    if not lines:
        raise UnreadableError("is empty; export it again.")
    table = Table(format_name, "line", [], [])
    first = 1 if titled else 0
    index = find_header([cells for _, cells in lines[first:SAMPLE_ROWS]])
    if index is None:
        header, start = [""] * max(len(cells) for _, cells in lines), first
        table.warnings.append("No row names the columns, so the first row was read as feedback.")
    else:
        index += first
        header, start = lines[index][1], index + 1
        if index:
            above = name_places("line", [place for place, _ in lines[:index]])
            table.warnings.append(f"Took line {lines[index][0]} as the header, and passed over {above}.")
    table.columns = column_names(header)

    while start < len(lines) and continues_header(header, lines[start][1]):
        for column, label in zip(table.columns, lines[start][1], strict=False):
            if label and not label.startswith('{"'):
                table.labels.setdefault(column, label)
        start += 1

    short = []
    for place, cells in lines[start:]:
        if any(cells[len(header) :]):
            table.skipped.append(Skip(place, "more cells than the header has; a separator may need quotes"))
        elif cells == header and len(header) > 1:
            table.skipped.append(Skip(place, "repeats the header"))
        elif place == lines[-1][0] and cells[0].lower() in _TOTALS:
            table.skipped.append(Skip(place, "a row of totals"))
        else:
            filled = {column: cell for column, cell in zip(table.columns, cells, strict=False) if cell}
            table.rows.append(Row(place, filled))
            if any(header[len(cells) :]):
                short.append(place)
    # Some tools leave the last columns off every row; only the odd one out suggests damage.
    if 0 < len(short) < len(table.rows):
        where = name_places("line", short, at_most=5)
        table.warnings.append(f"Fewer cells than the header has on {where}; the rest were taken as empty.")
    return table
