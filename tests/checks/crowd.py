"""Agents waiting over HTTP, through a kill of the broker: `python -m tests.checks.crowd [AGENTS]`."""

import asyncio
import logging
import resource
import statistics
import sys
import time

from tests.support.crowds import crowd_through_a_restart
from tests.support.http import serving_http

AGENTS = 200


async def round_trips(served):
    """The measure for the other times: a call that needs no PM, with nobody else there."""
    seconds = []
    async with served.agent() as agent:
        for _ in range(50):
            started = time.perf_counter()
            await agent.call_tool("wait_for_decision", {"request_id": "none"})
            seconds.append(time.perf_counter() - started)
    return seconds


async def main(size):
    async with asyncio.timeout(600), serving_http() as served:
        plain = statistics.median(await round_trips(served))
        faults, seconds = await crowd_through_a_restart(served, size)
    answer = statistics.median(seconds)
    print(*faults, f"{size} agents, {len(faults)} wrong, lost or repeated answers", sep="\n")
    print(f"Answer to agent: median {answer * 1000:.1f} ms, {answer / plain:.1f} times a plain call")
    return not faults


if __name__ == "__main__":
    logging.getLogger("mcp").setLevel(logging.ERROR)  # each client would report the kill
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))
    sys.exit(0 if asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else AGENTS)) else 1)
