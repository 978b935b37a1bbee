"""Changes to one server's table in a TOML file that leave the rest as it is."""

import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table


def with_entry(text: str, servers_key: str, name: str, entry: dict[str, Any]) -> str | None:
    """The text with that table equal to `entry`, or None where no edit leaves the rest intact."""
    expected = tomllib.loads(text)
    expected.setdefault(servers_key, {})[name] = entry
    crlf = "\r\n" in text and text.count("\n") == text.count("\r\n")
    plain = text.replace("\r\n", "\n") if crlf else text
    # tomlkit writes some layouts back wrongly, so a second parser judges each attempt.
    for attempt in (_appended, _edited):
        try:
            result = attempt(plain, servers_key, name, entry)
            if result and tomllib.loads(result) == expected:
                return result.replace("\n", "\r\n") if crlf else result
        except (TOMLKitError, ValueError):
            continue
    return None


def _appended(text: str, servers_key: str, name: str, entry: dict[str, Any]) -> str:
    """Valid unless the table exists or the servers are an inline table."""
    table = tomlkit.table()
    _merge(table, entry)
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return f"{text}{gap}[{servers_key}.{name}]\n{table.as_string()}"


def _edited(text: str, servers_key: str, name: str, entry: dict[str, Any]) -> str | None:
    document = tomlkit.parse(text)
    if document.as_string() != text:
        return None
    _merge(document, {servers_key: {name: entry}})
    return document.as_string()


def _merge(table: Any, wanted: dict[str, Any]) -> None:
    for key, value in wanted.items():
        present = table.get(key)
        if isinstance(value, dict) and isinstance(present, dict):
            _merge(present, value)
        elif isinstance(value, dict):
            inline = tomlkit.inline_table()
            _merge(inline, value)
            _set(table, key, inline)
        elif isinstance(value, list) and isinstance(present, list) and len(value) >= len(present):
            # Element by element, which keeps the comments between them.
            for index, element in enumerate(value):
                if index == len(present):
                    present.append(element)
                elif present[index] != element:
                    present[index] = element
        elif present != value:
            _set(table, key, value)


def _set(table: Any, key: str, value: Any) -> None:
    # tomlkit would add the key below a table's closing comments, which are about the next table.
    body = table.value.body if isinstance(table, Table) else []
    closing = []
    while body and body[-1][0] is None:
        closing.append(body.pop())
    table[key] = value
    body.extend(reversed(closing))
