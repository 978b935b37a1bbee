"""SIGKILLs the broker at random moments under busy agents: `python -m tests.benchmarks.crashes [SEED]`."""

import asyncio
import sys

from broker.testing import running_broker
from tests.support.crashes import crash_repeatedly

KILLS, AGENTS = 200, 20


async def main(seed):
    async with running_broker() as broker:
        answers, faults = await crash_repeatedly(broker, kills=KILLS, agents=AGENTS, seed=seed)
    print(
        f"{KILLS} kills, {AGENTS} agents, {answers:,} answers:",
        ", ".join(f"{n} {fault}" for fault, n in faults.items()),
    )
    return any(faults.values())


if __name__ == "__main__":
    sys.exit(asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1)))
