"""Where things go on the full screen, and the lines that frame them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition
from prompt_toolkit.layout import (
    ConditionalContainer,
    Container,
    DynamicContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    VSplit,
    Window,
)
from rich.text import Text

from broker.terminal.cleaning import one_line
from broker.terminal.fragments import Line, fit, fragment_lines
from broker.terminal.panes import LateLine
from broker.terminal.views import View

if TYPE_CHECKING:
    from broker.terminal.screen import Screen

# Under this many columns the list would leave too little for the request, and is hidden.
_MIN_WIDTH_FOR_LIST = 60
_MAX_MESSAGE_LINES = 3


def screen_layout(screen: "Screen") -> Layout:
    def columns() -> int:
        return screen.app.output.get_size().columns

    def shown_if(window: Container, condition: Callable[[], object]) -> Container:
        return ConditionalContainer(window, Condition(lambda: bool(condition())))

    def line(text: Callable[[], Line]) -> Window:
        return Window(FormattedTextControl(text), height=1)

    def message(text: Callable[[], Text]) -> Container:
        def wrapped() -> Line:
            lines = fragment_lines(text(), columns())[:_MAX_MESSAGE_LINES]
            return [fragment for one in lines for fragment in (("", "\n"), *one)][1:]

        return shown_if(Window(FormattedTextControl(wrapped), dont_extend_height=True), text)

    def panes(view: View) -> Container:
        entries = VSplit(
            [
                Window(view.list_pane, width=lambda: min(44, columns() * 3 // 10)),
                Window(width=1, char="│", style="dim"),
            ]
        )
        beside = shown_if(entries, lambda: len(view.entries) and columns() >= _MIN_WIDTH_FOR_LIST)
        return VSplit([beside, Window(width=1), Window(view.entry_pane)])

    bodies = {view: panes(view) for view in screen.views}
    keys_body = VSplit([Window(width=1), Window(screen.keys_pane)])
    root = HSplit(
        [
            line(lambda: _tabs(screen)),
            message(lambda: Text(screen.guide, "bold magenta")),
            Window(height=1, char="─", style="dim"),
            DynamicContainer(lambda: keys_body if screen.shows_keys else bodies[screen.view]),
            # Not a FormattedTextControl: that is drawn when sizes are worked out, before the pane above it.
            Window(LateLine(lambda width: _rule(screen, width)), height=1),
            message(lambda: _notice(screen, columns())),
            shown_if(screen.reply_window, lambda: screen.is_at_desk),
            shown_if(screen.search_window, lambda: _shows_search(screen)),
            screen.no_input,
            line(lambda: _enter_hint(screen)),
            line(lambda: [("dim", _other_keys(screen, columns()))]),
        ]
    )
    return Layout(root, focused_element=screen.reply_window)


def _tabs(screen: "Screen") -> Line:
    counts = {screen.inbox: f" ({screen.desk.pending_count:,} waiting)", screen.history: ""}
    counts[screen.activity] = f" ({screen.activity.unseen} new)" if screen.activity.unseen else ""
    tabs: Line = [("bold", " Feedback Broker  ")]
    for view in screen.views:
        label = view.name + counts[view]
        tabs.append(("reverse bold", f"[{label}]") if view is screen.view else ("", f" {label} "))
        tabs.append(("", " "))
    return tabs


def _rule(screen: "Screen", width: int) -> Line:
    pane = screen.scrolling
    notes = ["verbatim: Ctrl-V"] if screen.view.entry_pane.as_written and not screen.shows_keys else []
    if pane.above:
        notes.append(f"↑ {pane.above:,} above: PgUp")
    if pane.below:
        notes.append(f"↓ {pane.below:,} more line{'s' * (pane.below > 1)}: PgDn")
    note = f" {' · '.join(notes)} " if notes else ""
    return [("dim", "─" * (width - len(note) - 2)), ("bold", note), ("dim", "──")]


def _notice(screen: "Screen", width: int) -> Text:
    desk = screen.desk
    if screen.link.trouble or (desk.notice and desk.notice_is_error):
        return Text(one_line(screen.link.trouble or desk.notice), "bold red")
    return Text(fit(one_line(desk.notice), width).rstrip(), "cyan")


def _shows_search(screen: "Screen") -> bool:
    has_search = screen.is_searching or bool(screen.history.query.text)
    return screen.view is screen.history and has_search and not screen.shows_keys


def _enter_hint(screen: "Screen") -> Line:
    if screen.is_at_desk:
        return screen.enter_hint()
    if screen.shows_keys:
        return [("bold", "Enter or Esc closes the keys")]
    if screen.is_searching:
        return [("bold", "Enter finishes the search · Esc clears it")]
    return [("dim", "Enter does nothing here")]


def _other_keys(screen: "Screen", width: int) -> str:
    desk = screen.desk
    if screen.shows_keys:
        keys = ["Ctrl-C leave"]
    elif not screen.is_at_desk:
        keys = ["? keys", "↑↓ move", "/ search history", "Tab next view", "Esc back", "Ctrl-C leave"]
    elif desk.request is None or desk.request.decision:
        keys = ["? keys", "Tab next view", "Ctrl-C leave"]
    else:
        keys = ["F1 keys" if desk.reply.text else "? keys", "Ctrl-R reject"]
        keys += ["Alt-Enter new line"] if desk.reply.text else ["↑↓ other requests"] * (len(desk.queue) > 1)
        keys += ["Ctrl-X dismiss"] * (not desk.request.waiting)
        keys += [
            "Tab next view",
            "Ctrl-C leave",
            "Ctrl-G editor",
            "Ctrl-T approve with note",
            "Ctrl-V verbatim",
        ]
    while len(" · ".join(keys)) > width:
        keys.pop()
    return " · ".join(keys)
