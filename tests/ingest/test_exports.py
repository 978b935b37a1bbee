"""Invented feedback in the layouts of real exports. expected.json gives each file's traps."""

import json
from pathlib import Path

import pytest

from broker.ingest.feedback import read_feedback
from broker.ingest.mapping import Choices

EXPORTS = Path(__file__).parent / "exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_an_export_is_read_with_no_flags(name):
    expected = EXPECTED[name]
    [reading] = read_feedback(EXPORTS / name, Choices())
    for record, wanted in zip(reading.records, expected["items"], strict=True):
        assert [words for words in wanted["text_has"] if words not in record.item.text] == []
        assert [words for words in expected["never_in_text"] if words in record.item.text] == []
        assert str(record.item.date) == wanted["date"]
        assert record.item.rating == wanted.get("rating")
    assert len(reading.skipped) == (expected["skipped"] or 0)


@pytest.mark.parametrize(
    ("name", "scale", "source"),
    [
        ("nps_stream.jsonl", 10, "nps_survey"),
        ("qualtrics.csv", 10, "nps_survey"),
        ("play_console.csv", 5, "app_review"),
    ],
)
def test_the_scale_and_the_source_are_found(name, scale, source):
    records = read_feedback(EXPORTS / name, Choices())[0].records
    assert {(record.item.rating_scale, record.item.source) for record in records} == {(scale, source)}


def test_one_page_of_many_is_warned_of():
    assert "2 of 140" in read_feedback(EXPORTS / "zendesk.json", Choices())[0].warnings[0]
