import asyncio
import os
import select
import signal
from contextlib import aclosing

import pytest
from anyio.abc import SocketAttribute

from broker import protocol
from broker.client import BrokerUnavailable, Channel, connect
from broker.testing import running_broker
from tests.support.agents import ask, call, decision_of


async def test_the_documented_harness_runs_in_a_home_that_it_removes(home):
    async with running_broker() as broker, broker.agent() as agent:
        waiting = call(agent, "interactive_feedback", work_summary="Draft")
        request = await broker.pm.next_request()
        await broker.pm.reply(request.id, "Shorter, please")
        assert (await decision_of(waiting))["feedback"] == "Shorter, please"
    assert str(broker.home) != home.path
    assert not broker.home.exists()


async def test_one_client_serves_many_tasks_and_outlives_a_restart(broker, agent):
    async with connect(broker.home) as pm:
        takers = [asyncio.create_task(pm.next_request()) for _ in range(2)]
        assert await pm.pending() == []
        ids = [(await ask(broker, agent, words))[1].id for words in ("One", "Two")]
        assert [(await taker).id for taker in takers] == ids

        await broker.kill()
        with pytest.raises(BrokerUnavailable, match="No broker is running"):
            await pm.approve(ids[0])
        await broker.start()
        assert (await pm.next_request()).id == ids[0]


async def test_a_wait_cancelled_as_its_answer_arrives_leaves_no_error_behind(broker, home):
    async with aclosing(Channel(home)) as channel, channel.follow(protocol.Watch()) as updates:
        await updates.receive()
        receiving = asyncio.create_task(updates.receive())
        await channel.status()  # by now it waits
        os.kill((await channel.status()).pid, signal.SIGKILL)
        select.select([updates.stream.extra(SocketAttribute.raw_socket)], [], [])
        asyncio.get_running_loop().call_soon(receiving.cancel)
        await asyncio.wait([receiving])
        assert receiving.cancelled()
