"""What is exported, as tickets for Jira's CSV importer."""

from collections.abc import Mapping
from typing import Any

Row = Mapping[str, Any]

TICKET_COLUMNS = ("Summary", "Issue Type", "Priority", "Labels", "Description")
# Jira takes one line of up to 255 characters. This leaves room for what the CSV writer escapes.
_SUMMARY_CHARACTERS = 120
_PRIORITIES = {"critical": "Highest", "high": "High", "medium": "Medium", "low": "Low"}
_ITEM_FACTS = ("id", "date", "source", "customer_id", "customer_segment", "theme_id")
_DECISION_FACTS = ("id", "status", "decided_by", "decided_at", "feedback")


def item_ticket(row: Row) -> Row:
    return _ticket(row["text"], [row["text"], _facts(row, _ITEM_FACTS)], row["severity"])


def theme_ticket(row: Row) -> Row:
    facts = _facts({**row, "keywords": ", ".join(row["keywords"])}, ("theme_id", "kind", "size", "keywords"))
    return _ticket(row["label"], [row["label"], facts])


def draft_ticket(row: Row) -> Row:
    return _ticket(row["title"], [row["text"]])


def decision_ticket(row: Row) -> Row:
    # After an edit, nothing that the PM cut may leave, and the title may hold some.
    text = row["final_text"] or row["body"]
    return _ticket(text if row["edited"] else row["title"], [text, _facts(row, _DECISION_FACTS)])


def gap_ticket(row: Row) -> Row:
    severity = "high" if row["blocked"] else "medium"
    return _ticket(row["title"], [row["text"]], severity, label="gap-report")


def _ticket(
    title: str, paragraphs: list[str], severity: str = "medium", label: str = "customer-feedback"
) -> Row:
    summary = " ".join(title.split())
    if len(summary) > _SUMMARY_CHARACTERS:
        summary = summary[:_SUMMARY_CHARACTERS] + "…"
    # Every kind of Jira project has tasks.
    cells = (summary, "Task", _PRIORITIES[severity], label, "\n\n".join(paragraphs))
    return dict(zip(TICKET_COLUMNS, cells, strict=True))


def _facts(row: Row, names: tuple[str, ...]) -> str:
    return "\n".join(f"{name}: {row[name]}" for name in names if row[name])
