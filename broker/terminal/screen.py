"""The full-screen inbox: which view is showing, and what its keys do there."""

from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, FormattedTextControl, Window
from rich.console import Group, RenderableType
from rich.text import Text

from broker import protocol
from broker.errors import BrokerError
from broker.settings import Settings
from broker.terminal import keys
from broker.terminal.layout import screen_layout
from broker.terminal.panes import ScrollingPane, TextPane
from broker.terminal.session import Inert, Session
from broker.terminal.views import ActivityView, HistoryView, InboxView, View
from mcp_shim.home import Home

_HOW_TO_FILL = """
[bold]Nothing is waiting for you.[/]

When an agent asks a question or has a draft, it appears here.

To get started, in another terminal:

  [cyan]feedback-broker import FILE[/]      brings in your feedback
  [cyan]feedback-broker install CLIENT[/]   connects your agent

Then tell the agent: "Triage this week's feedback with feedback-broker."
"""
_ALL_DONE = (
    "\n[bold]Nothing is waiting for you.[/]\n\nThe next request appears here as soon as an agent makes it."
)


class Screen(Session):
    def __init__(self, home: Home, settings: Settings, *, restarts_broker: bool = True) -> None:
        super().__init__(home, settings, via="inbox", restarts_broker=restarts_broker)
        self.guide = ""  # a line of instructions above the views, for the demo
        self.inbox = InboxView(self.desk, self._advice)
        self.activity = ActivityView()
        self.history = HistoryView(home, self._load_history)
        self.views: list[View] = [self.inbox, self.activity, self.history]
        self.view: View = self.inbox
        self.is_searching: bool = False
        self.shows_keys = False
        self.keys_pane = TextPane(self._keys_text)
        self.search_window = Window(
            BufferControl(self.history.query, input_processors=[Inert()]),
            height=1,
            get_line_prefix=lambda *_: [("bold fg:ansicyan", "Search > ")],
        )
        # Holds the focus where nothing is being typed, so that letters land nowhere.
        self.no_input = Window(FormattedTextControl("", focusable=True, show_cursor=False), height=0)
        self._has_had_requests = False

        bindings = KeyBindings()
        keys.bind(bindings, self, keys.DESK_KEYS, lambda: self.is_at_desk)
        keys.bind(bindings, self, keys.BROWSING_KEYS, lambda: not self.is_at_desk and not self.shows_keys)
        keys.bind(bindings, self, keys.HELP_KEYS, lambda: self.shows_keys)
        keys.bind(bindings, self, [*keys.SCREEN_KEYS, *keys.COMMON_KEYS])
        self.build_app(screen_layout(self), bindings, full_screen=True)

    @property
    def is_at_desk(self) -> bool:
        return self.view is self.inbox and not self.shows_keys

    @property
    def scrolling(self) -> ScrollingPane:
        return self.keys_pane if self.shows_keys else self.view.entry_pane

    def request_is_drawn(self) -> bool:
        drawn, self.inbox.entry_pane.drawn = self.inbox.entry_pane.drawn, None
        return drawn is not None and drawn is self.desk.request

    async def apply(self, update: protocol.Update, whole: bool) -> None:
        self._has_had_requests |= bool(update.requests)
        self.activity.add(update.activity, whole=whole)
        if self.view is self.activity:
            self.activity.unseen = 0
        await super().apply(update, whole)

    def show_keys(self) -> None:
        self.shows_keys = not self.shows_keys
        self.keys_pane.above = 0
        self._refocus()

    def toggle_as_written(self) -> None:
        self.view.entry_pane.as_written = not self.view.entry_pane.as_written

    def switch_view(self, step: int) -> None:
        self._open(self.views[(self.views.index(self.view) + step) % len(self.views)])

    def start_search(self) -> None:
        self._open(self.history, searching=True)

    def finish_search(self) -> None:
        self.is_searching = False
        self._refocus()

    def back_out(self) -> None:
        if self.view is self.history and (self.is_searching or self.history.query.text):
            self.history.query.text = ""
            self.finish_search()
        else:
            self._open(self.inbox)

    def _open(self, view: View, *, searching: bool = False) -> None:
        self.view, self.shows_keys, self.is_searching = view, False, searching
        if view is self.history:
            self._load_history()
        elif view is self.activity and self.activity.unseen:
            self.activity.unseen = 0
            self.activity.entries.select(0)
        self._refocus()

    def _refocus(self) -> None:
        if self.is_at_desk:
            self.app.layout.focus(self.reply_window)
        else:
            self.desk.guard.drawn(None)
            self.app.layout.focus(
                self.search_window if self.is_searching and not self.shows_keys else self.no_input
            )

    def _load_history(self) -> None:
        async def load() -> None:
            try:
                await self.history.load()
            except BrokerError as error:
                self.desk.tell(str(error), is_error=True)
            self.redraw()

        self.app.create_background_task(load())

    def _advice(self) -> str:
        if not self.is_loaded:
            return ""
        return _ALL_DONE if self._has_had_requests or self.guide else _HOW_TO_FILL

    def _keys_text(self) -> RenderableType:
        own = keys.DESK_KEYS if self.view is self.inbox else keys.BROWSING_KEYS
        title = Text(f"Keys in the {self.view.name} view", "bold")
        return Group(title, keys.key_table([*own, *keys.SCREEN_KEYS, *keys.COMMON_KEYS]))
