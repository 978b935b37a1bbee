"""A client's config, in JSON or TOML, and the broker's entry in it."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from broker.errors import BrokerError
from broker.workflows.clients import files, json_edits, json_tree
from broker.workflows.clients.catalog import SERVER_NAME, Client

Entry = dict[str, Any]


@dataclass(frozen=True)
class Config:
    client: Client
    path: Path
    text: str = ""
    byte_order_mark: str = ""
    entry: Entry | None = None

    def text_with(self, entry: Entry) -> str:
        if not _is_toml(self.path):
            return json_edits.merged(self.text, {self.client.servers_key: {SERVER_NAME: entry}})
        from broker.workflows.clients import toml_edits  # tomlkit is slow to load

        text = toml_edits.with_entry(self.text, self.client.servers_key, SERVER_NAME, entry)
        if text is None:
            raise BrokerError(
                f"{self.path} is laid out so that an edit would disturb the rest; "
                "add --print and paste the entry yourself."
            )
        return text

    def save(self, text: str) -> Path | None:
        """Returns the backup's path."""
        mark = self.byte_order_mark
        return files.replace(self.path, (mark + self.text).encode(), (mark + text).encode())


def read_config(client: Client, path: Path) -> Config:
    try:
        content = files.read(path).decode()
    except UnicodeDecodeError:
        raise BrokerError(f"{path} is not UTF-8 text; save it as UTF-8 and try again.") from None
    text = content.removeprefix("\ufeff")
    document = _parse(path, text)
    if not isinstance(document, dict):
        raise BrokerError(f"{path} does not hold a JSON object; mend it or move it aside, and try again.")
    servers = _table(path, document, client.servers_key) or {}
    entry = _table(path, servers, SERVER_NAME)
    if entry:
        launch = launch_settings(entry)
        _table(path, launch, "env")
        arguments = launch.get("args")
        if arguments is not None and not isinstance(arguments, list):
            raise BrokerError(f'In {path}, "args" of {SERVER_NAME} is not a list; mend it and try again.')
    return Config(client, path, text, content[: len(content) - len(text)], entry)


def launch_settings(entry: Entry) -> Entry:
    """The part that holds the command: Cline's own commands nest it under `transport`."""
    transport = entry.get("transport")
    return transport if isinstance(transport, dict) else entry


def _is_toml(path: Path) -> bool:
    return path.suffix == ".toml"


def _parse(path: Path, text: str) -> object:
    try:
        if _is_toml(path):
            return tomllib.loads(text)
        root = json_tree.parse(text)
        return root.value if root else {}
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at line {error.lineno}, column {error.colno}"
    except ValueError as error:
        cause = str(error).replace("(at ", "at ").removesuffix(")")
    except RecursionError:
        cause = "nested too deeply"
    language = "TOML" if _is_toml(path) else "JSON"
    raise BrokerError(f"{path} is not valid {language} ({cause}); mend it or move it aside, and try again.")


def _table(path: Path, parent: dict[str, Any], key: str) -> dict[str, Any] | None:
    value = parent.get(key)
    if value is None or isinstance(value, dict):
        return value
    raise BrokerError(f'In {path}, "{key}" does not hold keys and values; mend it and try again.')
