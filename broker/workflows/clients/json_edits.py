"""Changes to JSON with comments that move no other character."""

import json
import re
from dataclasses import dataclass
from typing import Any

from broker.workflows.clients.json_tree import Node, parse, skip_gap

_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\r\n]*|/\*.*?\*/)*+(?=[\r\n])", re.DOTALL)
_INDENT = re.compile(r"[ \t]*")
# The document and its table of servers. A new member goes first there, where it needs no comma on a line
# that may hold another server's secret.
_SHARED_DEPTH = 2


@dataclass(frozen=True)
class _Style:
    newline: str
    step: str
    one_line: bool = False

    def block(self, value: Any, indent: str) -> str:
        if not isinstance(value, dict) or not value:
            return _inline(value)
        inner = indent + self.step
        members = (f"{self.newline}{inner}{_label(key)}{self.block(value[key], inner)}" for key in value)
        return "{" + ",".join(members) + self.newline + indent + "}"


def merged(text: str, wanted: dict[str, Any]) -> str:
    """The text with every value of `wanted` in it. Objects are merged, so nothing else is removed."""
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    root = parse(text)
    if root is None:
        gap = newline if text and not text.endswith(("\n", "\r")) else ""
        return text + gap + _Style(newline, "  ").block(wanted, "") + newline
    first = next(iter(root.children.values()), None)
    step = _indent(text, first.label_start) if first else ""
    style = _Style(
        newline, step or "  ", bool(first) and not re.search("[\r\n]", text[root.start : root.end])
    )
    # One change at a time, as each moves the places of the rest.
    while root and (changed := _next_change(text, root, wanted, style, depth=0)):
        text, root = changed, parse(changed)
    return text


def _next_change(text: str, node: Node, wanted: Any, style: _Style, depth: int) -> str | None:
    members: dict[Any, Any]
    if isinstance(wanted, dict) and isinstance(node.value, dict):
        members = wanted
    elif isinstance(wanted, list) and isinstance(node.value, list) and len(wanted) >= len(node.value):
        members = dict(enumerate(wanted))
    elif node.value == wanted:
        return None
    else:
        value = _inline(wanted) if style.one_line else style.block(wanted, _indent(text, node.start))
        return text[: node.start] + value + text[node.end :]
    for key, member in members.items():
        if key not in node.children:
            if not node.children:
                return _fill(text, node, key, member, style)
            add = _prepend if depth < _SHARED_DEPTH and isinstance(key, str) else _append
            return add(text, node, key, member, style)
        if changed := _next_change(text, node.children[key], member, style, depth + 1):
            return changed
    return None


def _fill(text: str, node: Node, key: str | int, value: Any, style: _Style) -> str:
    outer = _indent(text, node.start)
    line = _line(key, value, outer + style.step, style)
    if rest := _REST_OF_LINE.match(text, node.start + 1):
        return _insert(text, rest.end(), line)
    if style.one_line or isinstance(key, int):
        return _insert(text, node.start + 1, _label(key) + _inline(value))
    return _insert(text, node.start + 1, line + style.newline + outer)


def _prepend(text: str, node: Node, key: str | int, value: Any, style: _Style) -> str:
    if rest := _REST_OF_LINE.match(text, node.start + 1):
        indent = _indent(text, skip_gap(text, node.start + 1))
        return _insert(text, rest.end(), _line(key, value, indent, style) + ",")
    return _insert(text, node.start + 1, f"{_label(key)}{_inline(value)}, ")


def _append(text: str, node: Node, key: str | int, value: Any, style: _Style) -> str:
    last = max(node.children.values(), key=lambda child: child.end)
    following = skip_gap(text, last.end)
    trailing_comma = text[following] == ","
    anchor = following + 1 if trailing_comma else last.end
    if rest := _REST_OF_LINE.match(text, anchor):
        position, member = rest.end(), _line(key, value, _indent(text, last.label_start), style)
    else:
        position, member = anchor, f" {_label(key)}{_inline(value)}"
    if trailing_comma:
        return _insert(text, position, member + ",")
    return _insert(_insert(text, position, member), last.end, ",")


def _line(key: str | int, value: Any, indent: str, style: _Style) -> str:
    return style.newline + indent + _label(key) + style.block(value, indent)


def _label(key: str | int) -> str:
    return f"{_inline(key)}: " if isinstance(key, str) else ""


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _indent(text: str, position: int) -> str:
    line_start = max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1
    return found[0] if (found := _INDENT.match(text, line_start)) else ""


def _insert(text: str, position: int, addition: str) -> str:
    return text[:position] + addition + text[position:]
