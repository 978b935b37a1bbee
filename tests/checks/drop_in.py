"""The drop-in under another version of the SDK: `python -m tests.checks.drop_in VENV/bin/python`."""

import sys

import anyio

from broker.testing import running_broker
from tests.support.hosts import LEVELS, try_host


async def main(python):
    async with running_broker() as broker:
        for level in LEVELS:
            await try_host(broker, level, python, mode="legacy")
            print(f"{level}: ok")


if __name__ == "__main__":
    anyio.run(main, sys.argv[1])
