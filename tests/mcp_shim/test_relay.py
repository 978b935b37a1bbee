import asyncio
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mcp_shim
from mcp_shim import wire
from tests.support.agents import HANDSHAKE, SHIM, ask, decision_in, decision_of, until_request, wire_agent


def shim_with(change):
    """A real shim with one constant changed."""
    return (sys.executable, "-c", f"from mcp_shim import command, relay; {change}; command.main()")


def test_the_shim_needs_only_the_standard_library():
    modules = [f"mcp_shim.{path.stem}" for path in Path(mcp_shim.__path__[0]).glob("[a-z]*.py")]
    root = str(Path(mcp_shim.__path__[0]).parent)
    script = f"import sys; sys.path.append({root!r}); import {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-S", "-P", "-c", script], text=True).split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"__main__", "mcp_shim"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_blocked_call_outlives_the_broker(broker, mode):
    async with broker.agent(mode=mode) as agent:
        waiting, request = await ask(broker, agent, "Before the crash")
        await broker.kill()
        await broker.start()
        await until_request(broker.home, request.id, lambda now: now.waiting)
        assert [one.id for one in await broker.pm.pending()] == [request.id]
        assert not waiting.done()
        await broker.pm.reply(request.id, "After the crash")
        assert (await decision_of(waiting))["feedback"] == "After the crash"


async def test_a_broker_that_stops_politely_fails_no_call(broker, agent, cli):
    waiting, request = await ask(broker, agent, "Before the stop")
    await asyncio.to_thread(cli, "stop")
    await broker.kill()
    await broker.start()
    await broker.pm.approve(request.id)
    assert (await decision_of(waiting))["status"] == "approved"


async def test_a_call_cancelled_during_an_outage_is_not_replayed(broker, home):
    async with wire_agent("--socket", home.agent_socket) as agent:
        await broker.kill()
        agent.cancel(agent.ask("Never mind"))
        agent.ask("Still wanted")
        await broker.start()
        await broker.pm.next_request()
        await agent.request("ping")
        assert [request.body for request in await broker.pm.pending()] == ["Still wanted"]


async def test_a_killed_shim_leaves_its_request_for_another_to_resume(broker, home):
    async with wire_agent() as doomed:
        doomed.ask("Orphan")
        request = await broker.pm.next_request()
    await until_request(home.path, request.id, lambda now: not now.waiting)
    await broker.pm.reply(request.id, "Still here")
    async with wire_agent() as heir:
        assert (
            decision_in(await heir.tool("wait_for_decision", request_id=request.id))["feedback"]
            == "Still here"
        )


async def test_an_answer_that_crosses_a_cancellation_goes_to_the_retry(broker, home):
    async with wire_agent() as agent:
        first = agent.ask("Same words")
        request = await broker.pm.next_request()
        agent.process.send_signal(signal.SIGSTOP)
        await broker.pm.reply(request.id, "Late but wanted")
        agent.cancel(first)
        retry = agent.ask("Same words")
        agent.process.send_signal(signal.SIGCONT)
        assert decision_in(await retry)["feedback"] == "Late but wanted"
        assert agent.unasked.empty()


async def test_an_unreachable_broker_is_an_error_and_never_an_approval(broker, home):
    async with wire_agent(
        "--socket", home.agent_socket, command=shim_with("relay.PATIENCE_SECONDS = 1")
    ) as agent:
        waiting = agent.ask("Anyone there?")
        request = await broker.pm.next_request()
        await broker.kill()
        result = (await waiting)["result"]
        assert result["isError"]
        assert result["content"][0]["text"].startswith("NOT approved. No feedback broker answered")

        await broker.start()
        await broker.pm.reply(request.id, "Back again")
        assert decision_in(await agent.ask("Anyone there?"))["feedback"] == "Back again"


@pytest.mark.parametrize(("their_wire", "remedy"), [(0, "restart the shim"), (99, "feedback-broker stop")])
async def test_mixed_versions_say_what_to_restart(broker, their_wire, remedy):
    async with wire_agent(
        command=shim_with(f"command.WIRE_VERSION = {their_wire}"), initialize=False
    ) as agent:
        assert remedy in (await agent.initialize())["error"]["message"]


async def test_the_wrong_socket_is_named(broker, home):
    async with wire_agent("--socket", home.review_socket, initialize=False) as agent:
        assert "not a broker's agent.sock" in (await agent.initialize())["error"]["message"]


async def test_bad_lines_are_refused_and_cost_no_other_call(broker):
    async with wire_agent() as agent:
        waiting = agent.ask("Innocent")
        request = await broker.pm.next_request()
        for garbage in [
            b"\xff\xfe\n",
            b"not json\n",
            b"[1]\n",
            b'{"a": 1}\n',
            b'{"id": null, "method": "ping"}\n',
        ]:
            agent.write(garbage)
            assert (await agent.unasked.get())["error"]["code"] == wire.INVALID_REQUEST

        assert "limit of 4 MiB" in (await agent.ask("x" * wire.MAX_MESSAGE_BYTES))["error"]["message"]
        nested = json.loads("[" * 100 + "]" * 100)
        assert (
            "nests more than"
            in (await agent.tool("interactive_feedback", options=nested))["error"]["message"]
        )

        await broker.pm.approve(request.id)
        assert decision_in(await waiting)["status"] == "approved"


async def test_a_piped_request_is_answered_before_the_shim_ends(broker):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HANDSHAKE})
    done = await asyncio.to_thread(subprocess.run, SHIM, input=request, capture_output=True, text=True)
    (line,) = done.stdout.splitlines()
    assert json.loads(line)["result"]["serverInfo"]["name"] == "feedback-broker"
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--tools", "feedback,nope"], "choose from feedback, triage"),
        (["--max-wait", "soon"], "number of seconds"),
    ],
)
def test_a_wrong_flag_names_the_choices(flags, advice):
    done = subprocess.run([*SHIM, *flags], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr
