"""A terminal's screen as a picture."""

from html import escape
from itertools import groupby

CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 14
PAPER, INK = "#16181d", "#d7dae0"
COLOURS = {"red": "#ef7a85", "green": "#8ccf7e", "brown": "#e5c76b", "cyan": "#6cbfd6", "magenta": "#c792ea"}


def svg_of(screen):
    """Each word is placed on the grid by itself, so that columns hold in any font."""
    shapes = []
    has_sparks = any("▁" in line for line in screen.display)  # a full block is a part of those, or of a bar
    for row in range(screen.lines):
        cells = [(column, screen.buffer[row][column]) for column in range(screen.columns)]
        for (colour, bold, reverse), run in groupby(
            cells, lambda cell: (cell[1].fg, cell[1].bold, cell[1].reverse)
        ):
            shapes += _run(row, list(run), COLOURS.get(colour, INK), bold, reverse, has_sparks)
    width, height = screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" font-size="14" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">\n'
        f'<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def _run(row, cells, colour, bold, reverse, has_sparks):
    top = MARGIN + row * CELL_HEIGHT

    def box(column, columns, inset, height, fill):
        left, width = MARGIN + column * CELL_WIDTH, columns * CELL_WIDTH
        return f'<rect x="{left:.1f}" y="{top + inset}" width="{width:.1f}" height="{height}" fill="{fill}"/>'

    if reverse:
        yield box(cells[0][0], len(cells), 0, CELL_HEIGHT, colour)
    for kind, group in groupby(cells, lambda cell: _kind(cell[1].data, has_sparks)):
        group = list(group)
        column, word = group[0][0], "".join(cell.data for _, cell in group)
        if kind == "bar":
            yield box(column, sum((ord("▐") - ord(block)) / 8 for block in word), 3, CELL_HEIGHT - 6, colour)
        elif kind == "spark":
            for step, block in enumerate(word):
                height = 2 * (ord(block) - ord("▀"))
                yield box(column + step, 0.9, CELL_HEIGHT - 1 - height, height, PAPER if reverse else colour)
        elif kind == "─":
            yield box(column, len(word), CELL_HEIGHT // 2, 1, "#555b66")
        elif kind == "│":
            yield box(column + 0.45, 0.12, 0, CELL_HEIGHT, "#555b66")
        elif kind == "word":
            weight = ' font-weight="bold"' * bold
            left, width = MARGIN + column * CELL_WIDTH, len(group) * CELL_WIDTH
            place = f'x="{left:.1f}" y="{top + 14}" textLength="{width:.1f}"'
            yield f'<text {place} fill="{PAPER if reverse else colour}"{weight}>{escape(word)}</text>'


def _kind(character, has_sparks):
    if "▁" <= character <= "▏":
        return "spark" if has_sparks else "bar"
    return character if character in (" ", "─", "│") else "word"
