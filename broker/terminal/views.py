"""The views of the full screen. Each is a list beside its selected entry."""

from collections.abc import Callable

import anyio
import anyio.to_thread
from prompt_toolkit.buffer import Buffer
from rich.text import Text

from broker.inbox.feed import ACTIVITY_KEPT
from broker.inbox.history import decided_requests
from broker.inbox.store import INBOX
from broker.protocol import Activity, Request
from broker.terminal.desk import Desk
from broker.terminal.panes import Entry, EntryPane, ListPane
from broker.terminal.selection import Selection
from mcp_shim.home import Home

# A search narrows the list, and `feedback-broker history` has the rest.
HISTORY_SHOWN = 500


class View:
    name: str

    def __init__(self, entries: Selection[Entry], select: Callable[[int], None]) -> None:
        self.entries = entries
        self.list_pane = ListPane(entries, select)
        self.entry_pane = EntryPane(entries, self.when_empty)
        self._select = select

    def step(self, step: int) -> None:
        self._select(self.entries.place + step)

    def when_empty(self) -> Text:
        raise NotImplementedError


class InboxView(View):
    name = "Inbox"

    def __init__(self, desk: Desk, advice: Callable[[], str]) -> None:
        super().__init__(desk.queue, desk.select)
        self._advice = advice

    def when_empty(self) -> Text:
        return Text.from_markup(self._advice())


class ActivityView(View):
    name = "Activity"

    def __init__(self) -> None:
        self._feed: Selection[Activity] = Selection()
        super().__init__(self._feed, self._feed.select)
        self.unseen = 0

    def add(self, activity: list[Activity], *, whole: bool) -> None:
        if whole:
            self._feed.clear()
            self.unseen = 0
        self._feed.put((-entry.number, entry) for entry in activity)
        self.unseen = min(self.unseen + len(activity), ACTIVITY_KEPT)
        while len(self._feed) > ACTIVITY_KEPT:
            self._feed.remove(-self._feed[-1].number)

    def when_empty(self) -> Text:
        return Text.from_markup(
            "\n[bold]No activity yet.[/]\n\nWhen an agent searches your feedback or looks into a theme, "
            "it need not wait for you. What it was told appears here."
        )


class HistoryView(View):
    name = "History"

    def __init__(self, home: Home, on_query: Callable[[], None]) -> None:
        self._found: Selection[Request] = Selection()
        super().__init__(self._found, self._found.select)
        self.query = Buffer(multiline=False, on_text_changed=lambda _: on_query())
        self._home = home
        self._searching = anyio.Lock()
        self._searches = 0

    async def load(self) -> None:
        self._searches += 1
        this_search = self._searches
        async with self._searching:
            if this_search == self._searches:  # else a later key has changed the query already
                found = await anyio.to_thread.run_sync(self._search, self.query.text, abandon_on_cancel=True)
                self._found.clear()
                self._found.put(enumerate(found))

    def when_empty(self) -> Text:
        if self.query.text:
            return Text("\nNo decided request holds all of those words. Esc clears the search.")
        return Text.from_markup("\n[bold]No history yet.[/]\n\nEach request that you decide is kept here.")

    def _search(self, query: str) -> list[Request]:
        with INBOX.open(self._home) as db:
            return list(decided_requests(db, query, limit=HISTORY_SHOWN))
