"""The two halves of every view: a list, and the selected entry beside it. Each draws only what shows."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import anyio.to_thread
from prompt_toolkit.application import get_app
from prompt_toolkit.layout import UIContent, UIControl
from prompt_toolkit.mouse_events import MouseEvent, MouseEventType
from rich.console import RenderableType

from broker.protocol import Activity, Request
from broker.terminal import documents
from broker.terminal.cleaning import one_line
from broker.terminal.fragments import Line, fit, fragment_lines
from broker.terminal.selection import Selection

Entry = Request | Activity

# More than this takes over a frame to render, so it is done in a thread.
_QUICK_LENGTH = 1500
_CACHED_BODIES = 32
_WHEEL_LINES = 3
_ROW_HEIGHT = 2


def _content(lines: list[Line]) -> UIContent:
    return UIContent(lambda number: lines[number], len(lines), show_cursor=False)


class ListPane(UIControl):
    def __init__(self, entries: Selection[Entry], select: Callable[[int], None]) -> None:
        self._entries = entries
        self._select = select
        self._top = 0

    def create_content(self, width: int, height: int) -> UIContent:
        rows, selected = max(1, height // _ROW_HEIGHT), self._entries.place
        self._top = max(0, min(max(self._top, selected - rows + 1), selected, len(self._entries) - rows))
        places = range(self._top, min(self._top + rows, len(self._entries)))
        return _content(
            [line for place in places for line in _row(self._entries[place], place == selected, width)]
        )

    def mouse_handler(self, mouse_event: MouseEvent) -> None:
        place = self._top + mouse_event.position.y // _ROW_HEIGHT
        if mouse_event.event_type == MouseEventType.MOUSE_UP and place < len(self._entries):
            self._select(place)


def _row(entry: Entry, is_selected: bool, width: int) -> list[Line]:
    if isinstance(entry, Activity):
        state = "failed" if entry.failed else ""
    else:
        state = entry.decision.status if entry.decision else "" if entry.waiting else "not waiting"
    about = " · ".join(filter(None, [documents.when(entry.created_at), state, one_line(entry.agent)]))
    style, mark = ("reverse", "> ") if is_selected else ("", "  ")
    return [
        [(f"{style} bold", mark + fit(one_line(entry.title[:400]), width - 2))],
        [(style or "dim", "  " + fit(about, width - 2))],
    ]


@dataclass(frozen=True)
class _Page:
    body: list[Line]
    closing: list[Line]


class ScrollingPane(UIControl):
    """Lines that scroll. `above` and `below` count those out of sight."""

    def __init__(self) -> None:
        self.above = 0
        self.below = 0
        self._height = 1

    def scroll(self, lines: int) -> None:
        self.above = max(0, self.above + lines)

    def turn_page(self, pages: int) -> None:
        self.scroll(pages * max(1, self._height - 1))

    def mouse_handler(self, mouse_event: MouseEvent) -> None:
        turns = {MouseEventType.SCROLL_DOWN: 1, MouseEventType.SCROLL_UP: -1}
        self.scroll(_WHEEL_LINES * turns.get(mouse_event.event_type, 0))

    def _in_sight(self, lines: list[Line], height: int) -> list[Line]:
        self._height = height
        self.above = max(0, min(self.above, len(lines) - height))
        self.below = max(0, len(lines) - height - self.above)
        return lines[self.above : self.above + height]


class TextPane(ScrollingPane):
    def __init__(self, text: Callable[[], RenderableType]) -> None:
        super().__init__()
        self._text = text

    def create_content(self, width: int, height: int) -> UIContent:
        return _content(self._in_sight(fragment_lines(self._text(), width), height))


class EntryPane(ScrollingPane):
    """The selected entry. Its heading stays in sight, and so does its question where there is room."""

    def __init__(self, entries: Selection[Entry], when_empty: Callable[[], RenderableType]) -> None:
        super().__init__()
        self.as_written = False
        self.drawn: Entry | None = None  # set only where the entry's own text reached the screen
        self._entries = entries
        self._when_empty = when_empty
        self._identity: Hashable = None
        self._pages: OrderedDict[Hashable, _Page] = OrderedDict()
        self._rendering = False

    def create_content(self, width: int, height: int) -> UIContent:
        entry = self._entries.selected
        self.drawn = None
        if entry is None:
            return _content(self._in_sight(fragment_lines(self._when_empty(), width), height))
        if (entry.number, entry.created_at) != self._identity:
            self._identity, self.above = (entry.number, entry.created_at), 0
        place = f"{self._entries.place + 1:,} of {len(self._entries):,}"
        heading = [*fragment_lines(documents.heading(entry, place), width), []]
        room = height - len(heading)
        page = self._page(entry, width)
        if page is None or room < 1:
            self.below = 0
            return _content([*heading, [("dim", "Drawing…")]])
        self.drawn = entry
        if len(page.closing) <= room // 2:
            body = self._in_sight(page.body, room - len(page.closing))
            # The closing starts with a blank line, which can say that the body goes on.
            gap: list[Line] = [[("dim", "…" * bool(self.below))]] if page.closing else []
            return _content(heading + body + gap + page.closing[1:])
        return _content(heading + self._in_sight(page.body + page.closing, room))

    def _page(self, entry: Entry, width: int) -> _Page | None:
        as_written = self.as_written
        key = (self._identity, isinstance(entry, Request) and entry.decision, width, as_written)

        def render() -> _Page:
            body = fragment_lines(documents.body(entry, as_written=as_written), width)
            return _Page(body, fragment_lines(documents.closing(entry), width))

        async def render_aside() -> None:
            try:
                self._pages[key] = await anyio.to_thread.run_sync(render, abandon_on_cancel=True)
            finally:
                self._rendering = False
                get_app().invalidate()

        if key not in self._pages:
            if len(entry.body) + len(entry.question or "") + sum(map(len, entry.options)) <= _QUICK_LENGTH:
                self._pages[key] = render()
            elif not self._rendering:
                self._rendering = True
                get_app().create_background_task(render_aside())
        while len(self._pages) > _CACHED_BODIES:
            self._pages.popitem(last=False)
        return self._pages.get(key)


class LateLine(UIControl):
    """One line, worked out only when its turn comes to be drawn."""

    def __init__(self, line: Callable[[int], Line]) -> None:
        self._line = line

    def create_content(self, width: int, height: int) -> UIContent:
        return _content([self._line(width)])
