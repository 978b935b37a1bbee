"""The Themes view: one line a theme, to sort, open and correct."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from prompt_toolkit.layout import UIContent, Window
from prompt_toolkit.mouse_events import MouseEvent, MouseEventType
from rich.text import Text

from broker.terminal.cleaning import one_line
from broker.terminal.fragments import Line, fit, fragment_lines
from broker.terminal.panes import ScrollingPane, content_of
from broker.terminal.views.base import View
from broker.terminal.views.items import ThemeItemsView
from broker.triage.board import WEEKS, ThemeRow, theme_board
from broker.triage.items import store_summary

if TYPE_CHECKING:
    from broker.terminal.screen import Screen

_ORDERS: dict[str, Callable[[ThemeRow], tuple[float, ...]]] = {
    "size": lambda row: (row.theme.size,),
    "severity": lambda row: (row.by_severity["critical"], row.by_severity["high"]),
    "revenue": lambda row: (row.revenue or 0,),
    "the last week": lambda row: tuple(reversed(row.weekly)),
}
# What the columns other than the label take.
_FIGURES_WIDTH = 50
# A full bar stands for this many items at least, so that one or two do not look like a surge.
_LEAST_FULL_BAR = 8


class ThemesView(View[ThemeRow]):
    name = "Themes"
    enter_hint = "Enter opens the theme"
    hints: tuple[str, ...] = ("s sort", "r rename", "m merge", "x mute", "n new", "u undo")

    def __init__(self, screen: "Screen") -> None:
        super().__init__(screen)
        self.pane = _Board(self)
        self.body = Window(self.pane)
        self._order = "size"
        self._unsorted = ""

    def caption(self) -> str:
        return self._unsorted and f"{len(self.entries):,} themes, by {self._order} · {self._unsorted}"

    def sort_next(self) -> None:
        names = list(_ORDERS)
        self._order = names[(names.index(self._order) + 1) % len(names)]
        self._arrange(self.entries.entries())
        self.entries.select(0)

    def choose(self) -> None:
        if row := self.entries.selected:
            self.screen.descend(ThemeItemsView(self.screen, row.theme.theme_id))

    async def load(self) -> None:
        rows, store = await self.read(lambda db: (theme_board(db), store_summary(db)))
        share = store.unsorted / max(1, store.item_count)
        self._unsorted = f"{store.unsorted:,} of {store.item_count:,} items unsorted ({share:.0%})"
        self._arrange(rows)

    def advice(self) -> Text:
        return Text("\nNo items are alike enough to form a theme yet. Import more, or press n to make one.")

    def _arrange(self, rows: Sequence[ThemeRow]) -> None:
        order = _ORDERS[self._order]
        ranked = sorted(rows, key=lambda row: (not row.muted, *order(row), row.theme.size), reverse=True)
        self.show(ranked, lambda row: row.theme.theme_id)


class ThemePicker(ThemesView):
    """Asks which theme something is to go into."""

    hints = ("s sort",)

    def __init__(self, screen: "Screen", hint: str, on_pick: Callable[[ThemeRow], None]) -> None:
        super().__init__(screen)
        self.enter_hint = hint
        self._on_pick = on_pick

    def choose(self) -> None:
        if row := self.entries.selected:
            self.screen.back_out()
            self._on_pick(row)


class _Board(ScrollingPane):
    def __init__(self, view: ThemesView) -> None:
        super().__init__()
        self._view = view

    def scroll(self, lines: int) -> None:
        self._view.step(lines)

    def mouse_handler(self, mouse_event: MouseEvent) -> None:
        super().mouse_handler(mouse_event)
        if mouse_event.event_type == MouseEventType.MOUSE_UP and mouse_event.position.y:
            self._view.entries.select(self.above + mouse_event.position.y - 1)

    def create_content(self, width: int, height: int) -> UIContent:
        rows = self._view.entries
        if not rows.selected:
            self.above = self.below = 0
            return content_of(
                [[("", " "), *line] for line in fragment_lines(self._view.when_empty(), width - 1)]
            )
        # A cut label is spelled out under the table.
        label = fragment_lines(Text(one_line(f"> {rows.selected.theme.label}"), "bold"), width)[:2]
        self._height = room = max(1, height - 3)
        self.above = max(0, min(max(self.above, rows.place - room + 1), rows.place, len(rows) - room))
        self.below = max(0, len(rows) - room - self.above)
        room_for_label = max(8, width - _FIGURES_WIDTH)
        heading = (
            f"  {'Theme':<9} {fit('What customers say', room_for_label)} {'Items':>6} "
            f"{f'{WEEKS} weeks':<{WEEKS}} {'Worst':<9} {'Revenue':>7}"
        )
        places = range(self.above, self.above + min(room, len(rows)))
        lines = [_line(rows[place], place == rows.place, room_for_label) for place in places]
        return content_of([[("bold", heading)], *lines, *[[]] * (room - len(lines) + 2 - len(label)), *label])


def _line(row: ThemeRow, is_selected: bool, label_width: int) -> Line:
    theme = row.theme
    label = "Muted: " * row.muted + "Strength: " * (theme.kind == "strength") + one_line(theme.label)
    worst, count = next(((name, count) for name, count in row.by_severity.items() if count), ("", 0))
    cells = [
        ("fg:ansicyan", f"{'>' if is_selected else ' '} {theme.theme_id:<9} "),
        ("fg:ansigreen" * (theme.kind == "strength"), f"{fit(label, label_width)} "),
        ("", f"{theme.size:>6,} {sparkline(row.weekly):<{WEEKS}} "),
        ("fg:ansired" * (worst in ("critical", "high")), fit(f"{count:,} {_SHORT.get(worst, worst)}", 9)),
        ("", f" {_amount(row.revenue):>7}"),
    ]
    return [("reverse" if is_selected else "dim" if row.muted else style, text) for style, text in cells]


_SHORT = {"critical": "crit", "medium": "med"}


def sparkline(counts: Sequence[int]) -> str:
    """Scaled to its own busiest week. A week with no items is a dot."""
    most = max([*counts, _LEAST_FULL_BAR])
    return "".join("·▁▂▃▄▅▆▇█"[-(-8 * count // most)] for count in counts)


def _amount(revenue: float | None) -> str:
    if revenue is None:
        return ""
    unit, letter = next(
        (pair for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if revenue >= pair[0]), (1, "")
    )
    return f"{revenue / unit:.{int(unit > 1 and revenue / unit < 100)}f}{letter}"
