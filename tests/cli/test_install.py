import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

SHIM = str(Path(sys.executable).with_name("feedback-shim"))
APPLICATIONS = "Library/Application Support" if sys.platform == "darwin" else ".config"
DAYS_24 = 24 * 24 * 3600
EXPECTED = {
    "claude-code": ("project/.mcp.json", {"type": "stdio", "args": [], "timeout": DAYS_24 * 1000}),
    "claude-desktop": (f"{APPLICATIONS}/Claude/claude_desktop_config.json", {"args": ["--max-wait", "50"]}),
    "cursor": (".cursor/mcp.json", {"args": ["--max-wait", "20"]}),
    "codex": (".codex/config.toml", {"args": [], "tool_timeout_sec": DAYS_24}),
    "gemini": (".gemini/settings.json", {"args": [], "timeout": DAYS_24 * 1000}),
    "cline": (
        ".cline/data/settings/cline_mcp_settings.json",
        {"args": ["--max-wait", "3500"], "timeout": 3600},
    ),
    "vscode": ("project/.vscode/mcp.json", {"type": "stdio", "args": []}),
}


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch, home):
    """The user's home folder, with the default broker home and the working folder in it."""
    for name in list(os.environ):
        if name.startswith(("CODEX_", "XDG_", "GEMINI_", "CLINE_", "WSL_")):
            monkeypatch.delenv(name)
    folder = tmp_path / "user"
    (folder / "project").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("FEEDBACK_BROKER_HOME")
    monkeypatch.chdir(folder / "project")
    return folder


@pytest.fixture
def config(user):
    def write(client, content):
        path = user / EXPECTED[client][0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def holding(entry):
    return json.dumps({"mcpServers": {"feedback-broker": entry}}, indent=2)


def entry_in(path):
    return json.loads(path.read_text())["mcpServers"]["feedback-broker"]


@pytest.mark.parametrize("client", EXPECTED)
def test_a_missing_file_is_created_with_a_command_that_starts(cli, user, client):
    place, settings = EXPECTED[client]
    said = cli("install", client).stdout

    key = {"codex": "mcp_servers", "vscode": "servers"}.get(client, "mcpServers")
    written = (tomllib if client == "codex" else json).loads((user / place).read_text())
    assert written == {key: {"feedback-broker": {"command": SHIM, **settings}}}
    assert [path for path in user.rglob("*") if path.is_file()] == [user / place]
    assert ("this folder only" in said) == place.startswith("project")
    assert said.splitlines()[-1].startswith(("Restart", "Quit"))
    started = subprocess.run([SHIM, *settings["args"], "--version"], capture_output=True, env={}, check=True)
    assert started.stdout.startswith(b"feedback-shim")


def test_the_rest_of_the_file_stays_byte_for_byte(cli, config):
    head = '\ufeff// mine\r\n{\r\n\t"servers": { // all of them\r\n'
    tail = '\t\t/* work */\r\n\t\t"jira": {"env": {"KEY": "SECRET"},},\r\n\t},\r\n}'
    path = config("vscode", head + tail)
    path.chmod(0o664)

    said = cli("install", "vscode").stdout

    lines = ['"feedback-broker": {', '\t"type": "stdio",', f'\t"command": "{SHIM}",', '\t"args": []', "},"]
    assert path.read_bytes().decode() == head + "".join(f"\t\t{line}\r\n" for line in lines) + tail
    assert path.stat().st_mode & 0o777 == 0o664
    assert path.with_name("mcp.json.bak").read_bytes().decode() == head + tail
    assert "@@ -3,0 +4,5 @@\n" + "".join(f"+\t\t{line}\n" for line in lines) in said
    assert "SECRET" not in said


@pytest.mark.parametrize(("client", "content"), [("gemini", ""), ("codex", "# mine\nmodel = 'x'")])
def test_a_second_run_changes_nothing(cli, config, client, content):
    path = config(client, content)
    assert json.loads(cli("install", client, "--json").stdout)["changed"]
    state = {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in path.parent.iterdir()}

    assert "nothing changed" in cli("install", client).stdout
    assert {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in path.parent.iterdir()} == state
    assert path.read_text().startswith(content)


def test_a_symlink_stays_and_an_earlier_backup_is_kept(cli, config, user):
    path = config("cursor", "{}")
    path.rename(user / "dotfile.json")
    path.symlink_to(user / "dotfile.json")
    path.with_name("mcp.json.bak").write_text("earlier")

    report = json.loads(cli("install", "cursor", "--json").stdout)

    assert path.is_symlink()
    assert entry_in(user / "dotfile.json")["command"] == SHIM
    assert path.with_name("mcp.json.bak").read_text() == "earlier"
    assert Path(report["backup"]).read_text() == "{}"


@pytest.mark.parametrize(
    ("command", "before", "after"),
    [
        ("python", ["-m", "mcp_shim", "--name", "Ada"], ["--name", "Ada", "--max-wait", "3500"]),
        ("feedback-shim", ["--max-wait", "9999", "--name=Ada"], ["--max-wait", "3500", "--name=Ada"]),
        ("uvx", ["--from", "feedback-broker", "feedback-shim", "--max-wait=5"], ["--max-wait=5"]),
    ],
)
def test_an_entry_keeps_the_users_own_settings(cli, config, home, monkeypatch, command, before, after):
    monkeypatch.setenv("FEEDBACK_BROKER_HOME", home.path)
    own = {"autoApprove": ["search_feedback"], "env": {"PM_AGENT_DATA": "/data"}}
    path = config("cline", holding({"command": command, "args": before, "timeout": 60, **own}))

    cli("install", "cline")

    own["env"]["FEEDBACK_BROKER_HOME"] = home.path
    assert entry_in(path) == {"command": SHIM, "args": after, "timeout": 3600, **own}


def test_clines_nested_form_is_updated_where_it_is(cli, config):
    path = config("cline", holding({"transport": {"type": "stdio", "command": "feedback-shim"}}))
    cli("install", "cline")
    transport = {"type": "stdio", "command": SHIM, "args": ["--max-wait", "3500"]}
    assert entry_in(path) == {"transport": transport, "timeout": 3600}


@pytest.mark.parametrize(
    ("client", "content", "mode", "cause"),
    [
        ("cursor", '{\n"a": 1\n"b": 2}', 0o600, "line 3"),
        ("cursor", '{"mcpServers": []}', 0o600, '"mcpServers" does not hold'),
        ("cursor", "{}".encode("utf-16"), 0o600, "not UTF-8"),
        ("cursor", holding({"url": "http://localhost/mcp"}), 0o600, "over HTTP"),
        ("cursor", "{}", 0o444, "read-only"),
        ("codex", "model = \n", 0o600, "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(cli, config, client, content, mode, cause):
    path = config(client, content)
    path.chmod(mode)
    before = path.read_bytes()

    done = cli("install", client, exit_code=1)

    [sentence] = done.stderr.splitlines()
    assert cause in sentence
    assert str(path) in sentence
    assert (done.stdout, path.read_bytes(), list(path.parent.iterdir())) == ("", before, [path])


def test_print_only_prints(cli, user, home, monkeypatch):
    monkeypatch.setenv("FEEDBACK_BROKER_HOME", home.path)
    done = cli("install", "codex", "--print")

    entry = tomllib.loads(done.stdout)["mcp_servers"]["feedback-broker"]
    assert (entry["command"], entry["env"]) == (SHIM, {"FEEDBACK_BROKER_HOME": home.path})
    assert str(user / ".codex/config.toml") in done.stderr
    assert json.loads(cli("install", "codex", "--print", "--json").stdout)["config"] == done.stdout
    assert list(user.rglob("*")) == [user / "project"]


def test_under_wsl_claude_desktop_gets_an_entry_to_paste(cli, user, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    assert "--print" in cli("install", "claude-desktop", exit_code=1).stderr

    done = cli("install", "claude-desktop", "--print")

    assert json.loads(done.stdout)["mcpServers"]["feedback-broker"] == {
        "command": "wsl.exe",
        "args": ["--distribution", "Ubuntu", "--exec", "env", SHIM, "--max-wait", "50"],
    }
    assert "%APPDATA%" in done.stderr
    assert list(user.rglob("*")) == [user / "project"]
