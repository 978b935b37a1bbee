"""JSON with comments and trailing commas, read with the place of every value."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(
    r'"(?:[^"\\]|\\.)*+"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null'
)


@dataclass
class Node:
    value: Any
    start: int
    end: int
    # By key or index. Of two members with one key the later counts, as it does for the clients.
    children: dict[str | int, "Node"] = field(default_factory=dict)
    # Where its key begins, for a member of an object; otherwise its own start.
    label_start: int = 0


def parse(text: str) -> Node | None:
    """The document, or None where there are only blanks and comments. Raises `json.JSONDecodeError`."""
    start = skip_gap(text, 0)
    if start == len(text):
        return None
    root = _node(text, start)
    if (rest := skip_gap(text, root.end)) < len(text):
        raise json.JSONDecodeError("expected the end of the file", text, rest)
    return root


def skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _node(text: str, start: int) -> Node:
    if text.startswith(("{", "["), start):
        return _container(text, start)
    scalar = _SCALAR.match(text, start)
    if not scalar:
        raise json.JSONDecodeError("expected a value", text, start)
    try:
        return Node(json.loads(scalar[0]), start, scalar.end())
    except ValueError:
        raise json.JSONDecodeError("a bad escape or an open quote", text, start) from None


def _container(text: str, start: int) -> Node:
    is_object = text[start] == "{"
    closer = "}" if is_object else "]"
    children: dict[str | int, Node] = {}
    position = skip_gap(text, start + 1)
    while not text.startswith(closer, position):
        key, value_start = _key(text, position) if is_object else (len(children), position)
        child = children[key] = _node(text, value_start)
        child.label_start = position
        position = skip_gap(text, child.end)
        if text.startswith(",", position):
            position = skip_gap(text, position + 1)
        elif not text.startswith(closer, position):
            raise json.JSONDecodeError(f"expected a comma or {closer}", text, position)
    values = {key: child.value for key, child in children.items()}
    return Node(values if is_object else list(values.values()), start, position + 1, children)


def _key(text: str, start: int) -> tuple[str, int]:
    if not text.startswith('"', start):
        raise json.JSONDecodeError("expected a key in double quotes", text, start)
    key = _node(text, start)
    colon = skip_gap(text, key.end)
    if not text.startswith(":", colon):
        raise json.JSONDecodeError("expected a colon", text, colon)
    return key.value, skip_gap(text, colon + 1)
