"""MCP's own conformance scenarios against a real broker: `python -m tests.checks.conformance`.

It needs Node.js 22 and npm, and installs the checker into a temporary folder.
"""

import asyncio
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from tests.support.http import TOKEN, serving_http

CHECKER = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
# The others call tools and resources that only the checker's own sample server has.
SERVER_SCENARIOS = [
    "server-initialize",
    "server-session-lifecycle",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
    "caching",
    "http-header-validation",
    "sep-2164-resource-not-found",
]


async def relay_with_token(broker_url, reader, writer):
    """The checker cannot send a token, so this adds that one header and passes every other byte as it is."""
    from_broker, to_broker = await asyncio.open_connection(broker_url.host, broker_url.port)

    async def answers():
        with suppress(ConnectionError):
            while data := await from_broker.read(65536):
                writer.write(data)
        writer.close()

    answering = asyncio.create_task(answers())
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while head := await reader.readuntil(b"\r\n\r\n"):
            to_broker.write(head[:-2] + f"Authorization: Bearer {TOKEN}\r\n\r\n".encode())
            if length := re.search(rb"(?im)^content-length: *(\d+)", head):
                to_broker.write(await reader.readexactly(int(length[1])))
            elif re.search(rb"(?im)^transfer-encoding: *chunked", head):
                to_broker.write(await reader.readuntil(b"\r\n0\r\n\r\n"))
    to_broker.close()
    await answering


async def passes(folder, role, url, scenario):
    command = [folder / "node_modules/.bin/conformance", role, "--url", url, "--scenario", scenario]
    checker = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = (await checker.communicate())[0].decode()
    tally = re.search(r"Passed: ([1-9]\d*)/\1, 0 failed.*", output)
    is_passed = checker.returncode == 0 and tally is not None
    print(f"ok: {scenario} ({tally[0]})" if is_passed else f"FAILED: {scenario}\n{output}", flush=True)
    return is_passed


async def main(folder):
    async with (
        serving_http() as served,
        await asyncio.start_server(partial(relay_with_token, served.web.base_url), "127.0.0.1", 0) as relay,
    ):
        url = f"http://127.0.0.1:{relay.sockets[0].getsockname()[1]}/mcp"
        runs = [("server", url, scenario) for scenario in SERVER_SCENARIOS]
        runs.append(("authorization", served.url, "authorization-server-metadata-endpoint"))
        passed = sum([await passes(folder, *run) for run in runs])
    print(f"{passed} of {len(runs)} scenarios passed")
    return passed == len(runs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "package.json").write_text("{}")
        subprocess.run(["npm", "install", "--silent", "--no-audit", CHECKER], cwd=scratch, check=True)
        sys.exit(0 if asyncio.run(main(Path(scratch))) else 1)
