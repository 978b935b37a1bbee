"""Conversations kept in a cell, and which of their messages are the customer's."""

import json
import re
from collections.abc import Mapping

from broker.ingest.dates import is_date
from broker.ingest.nested import flatten
from broker.ingest.vocabulary import AUTHOR_ROLES, NAMES, STAFF_ROLES, is_company_voice, plain

_SIGNED = re.compile(r"([^;\n]{6,40});([^;\n]{0,130});(.*)", re.DOTALL)
_MENTION = re.compile(r"\[~[^\]\s]+\] ?")
_MAINTAINERS = {"owner", "member", "collaborator"}


def is_thread(cell: str) -> bool:
    """Whether the cell is a list of messages, or one comment written as `date;author;text`."""
    signed = _SIGNED.fullmatch(cell)
    return cell.startswith('[{"') or (signed is not None and is_date(signed[1]))


def customer_messages(cell: str, row: Mapping[str, str]) -> list[str]:
    facts = _by_plain_name(row)
    if signed := None if cell.startswith('[{"') else _SIGNED.fullmatch(cell):
        staff = {facts.get("assignee id"), facts.get("assignee")}
        staff -= {facts.get("reporter id"), facts.get("reporter")}
        return [] if signed[2] in staff else [_MENTION.sub("", signed[3])]
    try:
        parts = json.loads(cell)
    except (ValueError, RecursionError):
        return [cell]
    if not isinstance(parts, list):
        return [cell]
    messages = [_by_plain_name(flatten(part)) for part in parts if isinstance(part, dict)]
    return [_body(message) for message in messages if not _is_the_companys(message, facts)]


def is_staff_role(role: str) -> bool:
    return plain(role) in STAFF_ROLES


def _is_the_companys(message: Mapping[str, str], row: Mapping[str, str]) -> bool:
    if any(is_staff_role(message.get(name, "")) for name in (*AUTHOR_ROLES, "role", "user type")):
        return True
    if message.get("public") == "false" or "true" in (message.get("private"), message.get("internal")):
        return True
    if plain(message.get("author association", "")) in _MAINTAINERS:
        return True
    author, requester = message.get("author id"), row.get("requester id")
    return bool(author and requester and author != requester)


def _body(message: Mapping[str, str]) -> str:
    named = (message[name] for name in NAMES["text"] if name in message)
    nested = (cell for name, cell in message.items() if name.endswith(" text") and not is_company_voice(name))
    return next(named, "") or next(nested, "")


def _by_plain_name(cells: Mapping[str, str]) -> dict[str, str]:
    return {plain(name): cell for name, cell in cells.items() if cell}
