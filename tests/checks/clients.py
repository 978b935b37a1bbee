"""Other people's MCP clients against the real shim: `python -m tests.checks.clients`.

It needs Node.js 22 and npm, installs the clients into a temporary folder, and takes some three minutes.
"""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from broker.testing import running_broker

HERE = Path(__file__).parent
NPM_PACKAGES = ["@modelcontextprotocol/sdk@1", "@modelcontextprotocol/inspector@2.12.0"]
LATE_SECONDS = 90


def install(folder):
    (folder / "package.json").write_text("{}")
    subprocess.run(["npm", "install", "--silent", "--no-audit", *NPM_PACKAGES], cwd=folder, check=True)
    shutil.copy(HERE / "patient_client.mjs", folder)
    subprocess.run([sys.executable, "-m", "venv", folder / "old"], check=True)
    subprocess.run([folder / "old/bin/pip", "install", "--quiet", "mcp>=1.20,<2"], check=True)


async def answered(command, seconds, folder):
    """The output of a client whose one request is answered after `seconds`. `command` is given the shim's."""
    async with running_broker() as broker:
        shim = [
            str(Path(sys.executable).with_name("feedback-shim")),
            "--socket",
            str(broker.home / "agent.sock"),
        ]
        client = await asyncio.create_subprocess_exec(*command(shim), stdout=subprocess.PIPE, cwd=folder)
        try:
            async with asyncio.timeout(seconds + 90):
                request = await broker.pm.next_request()
                await asyncio.sleep(seconds)
                assert [one.id for one in await broker.pm.pending()] == [request.id], "the PM was asked twice"
                await broker.pm.reply(request.id, "Worth the wait")
                return (await client.communicate())[0].decode()
        finally:
            if client.returncode is None:
                client.kill()


async def typescript(folder, flags, first_outcome):
    output = await answered(
        lambda shim: ["node", "patient_client.mjs", "Done", *shim, *flags], LATE_SECONDS, folder
    )
    outcomes = [json.loads(line) for line in output.splitlines()]
    assert [outcome["status"] for outcome in outcomes] == [first_outcome, "replied"], output
    assert outcomes[-1]["feedback"] == "Worth the wait"
    print(f"ok: TypeScript SDK {flags}: {first_outcome}, then the answer given after {LATE_SECONDS} s")


async def old_python(folder):
    output = await answered(
        lambda shim: [folder / "old/bin/python", HERE / "old_client.py", "Done", *shim], 0, folder
    )
    assert json.loads(output)["feedback"] == "Worth the wait"
    print("ok: mcp 1.x")


async def inspector(folder):
    def command(shim):
        servers = {"mcpServers": {"broker": {"command": shim[0], "args": shim[1:]}}}
        (folder / "servers.json").write_text(json.dumps(servers))
        call = [
            "--method",
            "tools/call",
            "--tool-name",
            "interactive_feedback",
            "--tool-arg",
            "work_summary=Done",
        ]
        return [
            "node_modules/.bin/mcp-inspector",
            "--cli",
            "--config",
            "servers.json",
            "--server",
            "broker",
            *call,
        ]

    assert json.loads(await answered(command, 0, folder))["structuredContent"]["feedback"] == "Worth the wait"
    print("ok: MCP Inspector")


async def main(folder):
    await old_python(folder)
    await inspector(folder)
    await asyncio.gather(
        typescript(folder, [], "timed out"), typescript(folder, ["--max-wait", "50"], "pending")
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        install(Path(scratch))
        asyncio.run(main(Path(scratch)))
