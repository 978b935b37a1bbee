from tests.support.crashes import crash_repeatedly


async def test_kills_under_load_cost_nothing(broker):
    answers, faults = await crash_repeatedly(broker, kills=6, agents=8, seed=1)
    assert faults == {"lost": 0, "doubled": 0, "misrouted": 0, "false approvals": 0}
    assert answers > 8
