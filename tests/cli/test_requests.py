import getpass
import json
import os
import subprocess
import sys

import pytest

from tests.support.agents import ask, call, decision_of

HOSTILE = "\x1b]52;c;ZXZpbA==\x07 \u202eevil [red]x[/red] \x9b2J"


async def test_requests_are_listed_shown_decided_and_remembered(broker, agent, cli):
    asked = [await ask(broker, agent, f"Plan {letter}", options=["Go", "Wait"]) for letter in "ABC"]
    ids = [request.id for _, request in asked]
    listed = json.loads(cli("pending", "--json").stdout)
    assert [(row["id"], row["kind"], row["body"], row["agent"], row["waiting"]) for row in listed] == [
        (id_, "question", f"Plan {letter}", "test agent", True)
        for id_, letter in zip(ids, "ABC", strict=True)
    ]
    assert ids[0] in cli("pending").stdout
    assert "2. Wait" in cli("show", ids[0]).stdout

    cli("approve", ids[0], "--note", "Fine")
    cli("reply", ids[1], "2")
    cli("reject", ids[2], "No budget")
    decisions = [await decision_of(waiting) for waiting, _ in asked]
    assert [(d["status"], d["feedback"]) for d in decisions] == [
        ("approved", "Fine"),
        ("replied", "Wait"),
        ("rejected", "No budget"),
    ]
    assert {(d["decided_by"], d["decided_via"]) for d in decisions} == {(getpass.getuser(), "command")}
    assert "already decided by" in cli("approve", ids[2], exit_code=1).stderr

    await broker.kill()
    assert [row["id"] for row in json.loads(cli("history", "--json").stdout)] == ids[::-1]
    found = cli("history", "budget").stdout
    assert [id_ in found for id_ in ids] == [False, False, True]


async def test_a_refused_decision_is_one_sentence_and_changes_nothing(broker, agent, cli, tmp_path):
    waiting, request = await ask(broker, agent, "Plan")
    for arguments, advice in [
        (["show", "nope"], "`feedback-broker pending` lists them"),
        (["approve", "nope"], "No request has the id 'nope'"),
        (["reply", request.id, "  "], "cannot be blank"),
        (["approve", request.id, "--edited", tmp_path / "none.md"], "check the path"),
        (["approve", request.id, "--edited", __file__], "Only the approval of a draft"),
    ]:
        (sentence,) = cli(*arguments, exit_code=1).stderr.splitlines()
        assert advice in sentence
    cli("reply", request.id, exit_code=2)
    assert (await broker.pm.get(request.id)).decision is None
    assert not waiting.done()


async def test_an_edited_file_is_what_the_agent_gets(sample, broker, agent, cli, tmp_path):
    drafting = call(agent, "draft_problem_statement", theme_id="theme-01")
    request = await broker.pm.next_request()
    assert "Evidence" in cli("show", request.id).stdout
    (tmp_path / "mine.md").write_bytes("# Mine\r\n\r\nCafé\r\n".encode())
    cli("approve", request.id, "--edited", tmp_path / "mine.md")
    review = (await drafting).structured_content["review"]
    assert (review["edited"], review["final_text"]) == (True, "# Mine\r\n\r\nCafé\r\n")


async def test_agents_text_stays_text_in_every_output(broker, cli):
    async with broker.agent("--name", HOSTILE) as agent:
        _, request = await ask(broker, agent, HOSTILE, options=[HOSTILE], project_directory=HOSTILE)
        commands = [
            ["pending"],
            ["pending", "--json"],
            ["show", request.id],
            ["reply", request.id, "1"],
            ["history"],
        ]
        outputs = [cli(*command).stdout for command in commands]
    assert json.loads(outputs[1])[0]["body"] == HOSTILE
    for output in outputs:
        assert "evil" in output
        assert not set(output) & set("\x1b\x07\u202e\x9b")


@pytest.mark.parametrize("arguments", [["status"], ["pending"], ["approve", "abc"]])
def test_with_no_broker_a_command_says_so_and_starts_none(cli, home, arguments):
    assert "No broker is running" in cli(*arguments, exit_code=1).stderr
    assert not os.path.exists(home.path)


@pytest.mark.parametrize("arguments", [[], ["inbox", "--plain"], ["demo"]])
def test_the_inbox_refuses_to_run_without_a_terminal(cli, arguments):
    assert "needs a terminal" in cli(*arguments, exit_code=1).stderr


async def test_a_second_serve_is_refused_and_stop_ends_the_first(broker, cli):
    assert "already runs" in cli("serve", exit_code=1).stderr
    assert "is running as process" in cli("status").stdout
    assert "Stopped the broker" in cli("stop").stdout
    cli("status", exit_code=1)
    assert not (broker.home / "agent.sock").exists()
    assert "No broker was running" in cli("stop").stdout


@pytest.mark.parametrize("arguments", [["--help"], ["approve", "abc"]])
def test_a_quick_command_loads_neither_the_sdk_nor_numpy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "broker", *arguments], capture_output=True, text=True
    )
    loaded = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"mcp", "numpy", "prompt_toolkit"}
