from datetime import UTC, datetime

import pytest

from broker.errors import BrokerError
from broker.inbox.moves import make_move
from broker.protocol import Request

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def request(kind="draft", **fields):
    return Request(
        id="r", number=1, created_at=NOW, agent="a", kind=kind, tool="t", title="T", body="Body\n", **fields
    )


def move(request, name, text="", edited=None, actor="pm"):
    return make_move(request, actor, name, text, edited, by="pat", via="inbox", at=NOW)


@pytest.mark.parametrize(
    ("actor", "name", "text", "status", "final_text"),
    [
        ("pm", "approve", "", "approved", "Body\n"),
        ("pm", "approve", "Good", "approved", "Body\n"),
        ("pm", "reply", "  exact words\n", "replied", None),
        ("pm", "reject", "Off topic", "rejected", None),
        ("agent", "revise", "Replaced by r2", "superseded", None),
    ],
)
def test_each_move_gives_its_status_and_the_exact_words(actor, name, text, status, final_text):
    decision = move(request(), name, text, actor=actor)
    assert (decision.status, decision.feedback, decision.final_text) == (status, text, final_text)
    assert not decision.edited


def test_an_agent_cannot_approve():
    with pytest.raises(ValueError, match="agent cannot approve"):
        move(request(), "approve", actor="agent")


@pytest.mark.parametrize("blank", ["", " \n\t", "\u200b\u3000"])
def test_only_an_approval_has_empty_feedback(blank):
    assert move(request(), "approve", blank).feedback == ""
    assert "no reason" in move(request(), "reject", blank).feedback
    with pytest.raises(BrokerError, match="cannot be blank"):
        move(request(), "reply", blank)


@pytest.mark.parametrize("second", ["approve", "reply", "reject"])
def test_the_first_decision_wins(second):
    decided = request(decision=move(request(), "reject"))
    with pytest.raises(BrokerError, match=r"already decided by pat \(rejected, through the inbox\)"):
        move(decided, second, "words")


def test_an_edit_is_kept_byte_for_byte():
    decision = move(request(), "approve", edited="New\r\n body ")
    assert (decision.final_text, decision.edited) == ("New\r\n body ", True)
    assert not move(request(), "approve", edited="Body\n").edited


@pytest.mark.parametrize(
    ("kind", "edited", "problem"), [("question", "New", "Only the"), ("draft", " ", "is empty")]
)
def test_an_edit_that_makes_no_sense_is_refused(kind, edited, problem):
    with pytest.raises(BrokerError, match=problem):
        move(request(kind), "approve", edited=edited)


@pytest.mark.parametrize(
    ("options", "typed", "meant"),
    [
        (["Ship", "Wait"], " 2 ", "Wait"),
        (["Ship"], "2", "2"),
        (["3", "5", "8"], "3", "3"),
        (["a"], "1 or so", "1 or so"),
    ],
)
def test_a_number_picks_an_option_unless_it_is_one(options, typed, meant):
    assert request(options=options).pick(typed) == meant
