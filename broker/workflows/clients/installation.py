"""Put the shim into a client's config, or say what to paste there."""

from dataclasses import dataclass
from pathlib import Path

from broker.errors import BrokerError
from broker.workflows.clients.catalog import SERVER_NAME, Client
from broker.workflows.clients.configs import Config, Entry, read_config
from broker.workflows.clients.diffs import diff
from broker.workflows.clients.entries import is_remote, is_switched_off, wanted_entry
from broker.workflows.clients.locations import config_path, wsl_distribution
from mcp_shim.home import Home

_WINDOWS_DESKTOP_CONFIG = r"%APPDATA%\Claude\claude_desktop_config.json"
_EDITORS = ("cursor", "cline", "vscode")


@dataclass(frozen=True)
class Installation:
    path: Path
    diff: str  # empty where nothing had to change
    backup: Path | None
    next_steps: list[str]


@dataclass(frozen=True)
class Snippet:
    path: str
    text: str


def install(client: Client, home: Home) -> Installation:
    if _windows_side(client):
        raise BrokerError(
            f"{client.title} runs on Windows, whose files are not edited from WSL; "
            "add --print for an entry to paste there."
        )
    config = read_config(client, config_path(client))
    if config.entry and is_remote(config.entry):
        raise BrokerError(
            f"In {config.path}, {SERVER_NAME} already names a broker reached over HTTP; "
            "rename or remove that entry to use this machine's."
        )
    entry = wanted_entry(client, home, config.entry)
    steps = _next_steps(client, entry)
    if entry == config.entry:
        return Installation(config.path, "", None, steps)
    text = _text_with(config, entry)
    return Installation(config.path, diff(config.text, text, str(config.path)), config.save(text), steps)


def snippet(client: Client, home: Home) -> Snippet:
    config = Config(client, config_path(client))
    entry = wanted_entry(client, home)
    if distribution := _windows_side(client):
        return Snippet(_WINDOWS_DESKTOP_CONFIG, _text_with(config, _through_wsl(entry, distribution)))
    return Snippet(str(config.path), _text_with(config, entry))


def _text_with(config: Config, entry: Entry) -> str:
    text = config.text_with(entry)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BrokerError(
            "The path of the home or of the shim is not UTF-8, so no config can name it; rename that folder."
        ) from None
    return text


def _windows_side(client: Client) -> str | None:
    """The WSL distribution that this runs in, for a client that lives outside it."""
    return wsl_distribution() if client.name == "claude-desktop" else None


def _through_wsl(entry: Entry, distribution: str) -> Entry:
    # Variables set on the Windows side do not cross into WSL, so `env` sets them there.
    variables = [f"{name}={value}" for name, value in entry.get("env", {}).items()]
    inside = ["env", *variables, entry["command"], *entry["args"]]
    return {"command": "wsl.exe", "args": ["--distribution", distribution, "--exec", *inside]}


def _next_steps(client: Client, entry: Entry) -> list[str]:
    steps = [
        "The file applies to this folder only, and names paths on this machine: think before you commit it."
        if client.per_project
        else f"The file applies wherever you use {client.title}."
    ]
    if wsl_distribution() and client.name in _EDITORS:
        steps.append(f"Under WSL the entry works only where {client.title} itself runs inside WSL.")
    if is_switched_off(entry):
        steps.append(f"The entry is switched off: switch {SERVER_NAME} on in {client.title}.")
    return [*steps, f"{client.restart}; then run `feedback-broker` to see what its agent asks."]
