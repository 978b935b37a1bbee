"""What can be exported, each as rows of JSON's values under named columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields

from pydantic_core import to_jsonable_python

from broker.database import snapshot
from broker.inbox.documents import Approved, approved_document, approved_drafts
from broker.inbox.history import decided_requests
from broker.inbox.store import INBOX
from broker.product.database import PRODUCT
from broker.triage.items import item_views, require_items
from broker.triage.records import ItemView, Theme
from broker.triage.themes import list_themes
from broker.workflows.tickets import decision_ticket, draft_ticket, item_ticket, theme_ticket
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


EXPORTS: dict[str, Callable[[Home], Export]] = {
    "items": export_items,
    "themes": export_themes,
    "drafts": export_drafts,
    "history": export_history,
}
