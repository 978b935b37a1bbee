import asyncio

import pytest

from broker.client import BrokerUnavailable, connect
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
