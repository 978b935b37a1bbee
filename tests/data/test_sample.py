"""The committed sample has the properties and the stories that data/README.md promises."""

import json
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from data.corpus import load_corpus
from data.generate import SAMPLE_SEED, as_json_lines
from data.items import deal_items

SAMPLE = Path(__file__).parents[2] / "data" / "feedback.jsonl"
LAST_TWO_WEEKS = "2026-11-16"


@pytest.fixture(scope="module")
def rows():
    return [json.loads(line) for line in SAMPLE.read_bytes().splitlines()]


@pytest.fixture(scope="module")
def by_topic(rows):
    items = deal_items(load_corpus(), len(rows), SAMPLE_SEED)
    labelled = [json.loads(line) for line in as_json_lines(items, with_topics=True).splitlines()]
    topics = {}
    for row, twin in zip(rows, labelled, strict=True):
        assert row["text"] == twin["text"]
        for topic in twin["topics"]:
            topics.setdefault(topic, []).append(row)
    return topics


def words(text):
    return re.findall(r"[\w']+", text.lower())


def share(rows, **wanted):
    return sum(wanted.items() <= row.items() for row in rows) / len(rows)


def test_six_hundred_items_span_six_months_in_order(rows):
    dates = [row["date"] for row in rows]
    assert len({row["id"] for row in rows}) == len(rows) == 600
    assert dates == sorted(dates)
    assert (dates[0], dates[-1]) == ("2026-06-01", "2026-11-29")
    months = Counter(date[:7] for date in dates)
    assert len(months) == 6
    assert min(months.values()) >= 60


def test_every_row_has_the_same_columns_and_is_marked_synthetic(rows):
    columns = "id date source text rating rating_scale customer_id customer_name customer_segment"
    assert {" ".join(row) for row in rows} == {f"{columns} customer_status arr synthetic"}
    assert all(row["synthetic"] is True for row in rows)


@pytest.mark.parametrize(
    ("source", "scale", "ratings"),
    [
        ("support_ticket", None, {None}),
        ("sales_call", None, {None}),
        ("app_review", 5, set(range(1, 6))),
        ("nps_survey", 10, set(range(11))),
    ],
)
def test_each_source_is_common_and_uses_its_whole_scale(rows, source, scale, ratings):
    own = [row for row in rows if row["source"] == source]
    assert len(own) >= 90
    assert {row["rating_scale"] for row in own} == {scale}
    assert {row["rating"] for row in own} == ratings


def test_a_customer_is_the_same_in_every_row(rows):
    columns = ("customer_id", "customer_name", "customer_segment", "customer_status", "arr")
    customers = {tuple(row[column] for column in columns) for row in rows}
    assert len(customers) == len({row["customer_id"] for row in rows}) >= 100


def test_addresses_are_on_example_domains(rows):
    domains = [domain for row in rows for domain in re.findall(r"@([\w.-]*\w)", row["text"])]
    assert domains
    assert all(domain.endswith(".example") for domain in domains)


def test_no_two_items_share_most_of_their_words(rows):
    assert len({row["text"] for row in rows}) == len(rows)
    vocabularies = [found for row in rows if len(found := set(words(row["text"]))) >= 5]
    assert [(a, b) for a, b in combinations(vocabularies, 2) if len(a & b) / len(a | b) > 0.5] == []


def test_no_four_word_phrase_is_boilerplate(rows):
    phrases = Counter()
    for row in rows:
        found = words(row["text"])
        phrases.update({tuple(found[start : start + 4]) for start in range(len(found) - 3)})
    assert [phrase for phrase, count in phrases.items() if count > len(rows) / 100] == []


def test_fourteen_topics_have_uneven_sizes(by_topic):
    topics = by_topic.keys() - {"empty_praise", "one_off"}
    sizes = [size for topic in topics if (size := len(by_topic[topic])) >= 20]
    assert len(sizes) == 14
    assert max(sizes) >= 2 * min(sizes)


def test_the_bank_feed_surges_in_the_last_two_weeks(by_topic):
    recent = [row for row in by_topic["bank_feed"] if row["date"] >= LAST_TWO_WEEKS]
    assert len(recent) >= 4 * (len(by_topic["bank_feed"]) - len(recent)) > 0


def test_receipt_crashes_end_before_customers_say_so(by_topic):
    assert by_topic["receipt_crash"][-1]["date"] < "2026-08-10" < by_topic["receipt_crash_fixed"][0]["date"]


def test_one_loud_customer_writes_a_third_of_slow_reports(by_topic):
    assert share(by_topic["slow_reports"], customer_name="Quorrowmere Facilities Group") >= 1 / 3


def test_segments_lean_to_different_topics(by_topic):
    assert share(by_topic["single_sign_on"], customer_segment="enterprise") > 0.6
    assert share(by_topic["seat_pricing"], customer_segment="smb") > 0.6


def test_five_customers_churned_and_then_fell_silent(rows):
    churned = [row for row in rows if row["customer_status"] == "churned"]
    assert len({row["customer_id"] for row in churned}) == 5
    assert churned[-1]["date"] < "2026-11-01"


@pytest.mark.parametrize("topic", ["data_loss", "double_charge", "security", "wrong_tax"])
def test_critical_reports_are_present_and_rare(by_topic, topic):
    assert 1 <= len(by_topic[topic]) <= 3
