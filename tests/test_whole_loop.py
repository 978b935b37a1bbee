import json

import pytest

from tests.conftest import SAMPLE
from tests.support.agents import call, decision_of, text_of
from tests.support.terminal import open_terminal


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_from_a_file_to_an_approval_on_the_real_screen(broker, mode, version):
    await broker.import_feedback(SAMPLE)
    texts = {item["id"]: item["text"] for item in map(json.loads, SAMPLE.read_text().splitlines())}

    async with open_terminal(broker.environment) as screen, broker.agent(mode=mode) as agent:
        assert agent.protocol_version == version
        await screen.sees("Nothing is waiting for you")

        listing = call(agent, "list_themes")
        await screen.sees("theme-01", "█")
        assert not listing.done()
        await screen.approve("What customers say")
        theme = (await listing).structured_content["themes"][0]

        drafting = call(agent, "draft_problem_statement", theme_id=theme["theme_id"])
        await screen.reply("Drafted from", "Say who is hit hardest")
        drafted = await drafting
        assert text_of(drafted).startswith("User feedback: Say who is hit hardest")
        evidence = drafted.structured_content["evidence"]
        assert len(evidence) >= 3
        assert all(quote["quote"] in texts[quote["feedback_id"]] for quote in evidence)

        heard = []
        for round_number, words in enumerate(["Shorter, please", "And name the segment", ""]):
            asking = call(agent, "interactive_feedback", work_summary=f"Version {round_number}")
            if words:
                await screen.reply(f"Version {round_number}", words)
            else:
                await screen.approve(f"Version {round_number}")
            decision = await decision_of(asking)
            heard.append((decision["status"], decision["feedback"], decision["decided_via"]))

        assert heard == [
            ("replied", "Shorter, please", "inbox"),
            ("replied", "And name the segment", "inbox"),
            ("approved", "", "inbox"),
        ]
        await screen.sees("Nothing is waiting for you")
