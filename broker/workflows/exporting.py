"""What can be exported, each as rows of JSON's values under named columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields

from pydantic_core import to_jsonable_python

from broker.database import snapshot
from broker.inbox.documents import Approved, approved_document, approved_drafts
from broker.inbox.gap_records import GapReport
from broker.inbox.history import decided_requests
from broker.inbox.store import INBOX
from broker.product.database import PRODUCT
from broker.triage.items import item_views, require_items
from broker.triage.records import ItemView, Theme
from broker.triage.themes import list_themes
from broker.workflows.gap_issues import issue_markdown, issue_text
from broker.workflows.gaps import get_gaps, list_gaps
from broker.workflows.tickets import decision_ticket, draft_ticket, gap_ticket, item_ticket, theme_ticket
from mcp_shim.home import Home

_DECISION_COLUMNS = ("decided_at", "decided_by", "decided_via", "status", "feedback", "edited")
_REQUEST_COLUMNS = ("id", "kind", "title", "question", "agent", "project", "created_at")
_DOCUMENT_COLUMNS = ("body", "final_text")


@dataclass(frozen=True, slots=True)
class Export:
    # What one row is.
    noun: str
    columns: Sequence[str]
    rows: Sequence[Mapping[str, object]]
    # A row as one of Jira's.
    ticket: Callable[[Mapping[str, object]], Mapping[str, object]]
    # Columns that hold whole documents, which no table for reading has room for.
    documents: Sequence[str] = ()
    # What `--format md` gives in place of a table.
    markdown: str | None = None
    # What tickets are made from, where one stands for several rows.
    ticket_rows: Sequence[Mapping[str, object]] | None = None

    def tickets(self) -> list[Mapping[str, object]]:
        return list(map(self.ticket, self.rows if self.ticket_rows is None else self.ticket_rows))


def export_items(home: Home) -> Export:
    with PRODUCT.open(home) as db, snapshot(db):
        require_items(db)
        rows = [view.model_dump(mode="json") for view in item_views(db)]
    return Export("item", list(ItemView.model_fields), rows, item_ticket)


def export_themes(home: Home) -> Export:
    with PRODUCT.open(home) as db, snapshot(db):
        rows = [theme.model_dump(mode="json") for theme in list_themes(db).themes]
    return Export("theme", list(Theme.model_fields), rows, theme_ticket)


def export_drafts(home: Home, request_ids: Sequence[str] = ()) -> Export:
    with INBOX.open(home) as db:
        drafts = [approved_document(db, one) for one in request_ids] or approved_drafts(db)
    rows = [to_jsonable_python(draft) for draft in drafts]
    markdown = "\n\n---\n\n".join(draft.text for draft in drafts)
    return Export(
        "draft", [column.name for column in fields(Approved)], rows, draft_ticket, markdown=markdown
    )


def export_history(home: Home) -> Export:
    with INBOX.open(home) as db:
        requests = [request.model_dump(mode="json") for request in decided_requests(db, newest_first=False)]
    rows = [request | request["decision"] for request in requests]
    columns = [*_DECISION_COLUMNS, *_REQUEST_COLUMNS, *_DOCUMENT_COLUMNS]
    return Export("decision", columns, rows, decision_ticket, _DOCUMENT_COLUMNS)


def export_gaps(home: Home, gap_ids: Sequence[str] = ()) -> Export:
    """A row is one report. A Markdown issue or a ticket is one gap."""
    gaps = get_gaps(home, gap_ids) if gap_ids else list_gaps(home).gaps
    rows = [
        report.model_dump(mode="json") | {"gap_id": gap.gap_id, "note": gap.note}
        for gap in gaps
        for report in gap.reports
    ]
    return Export(
        "gap report",
        ["gap_id", *GapReport.model_fields, "note"],
        rows,
        gap_ticket,
        markdown="\n---\n\n".join(map(issue_markdown, gaps)),
        ticket_rows=[
            {"title": gap.title, "text": issue_text(gap), "blocked": "blocked" in gap.by_resolution}
            for gap in gaps
        ],
    )


EXPORTS: dict[str, Callable[[Home], Export]] = {
    "items": export_items,
    "themes": export_themes,
    "drafts": export_drafts,
    "history": export_history,
    "gaps": export_gaps,
}
# Those of which `--id` picks some.
PICKED_EXPORTS: dict[str, Callable[[Home, Sequence[str]], Export]] = {
    "drafts": export_drafts,
    "gaps": export_gaps,
}
