from datetime import date

import pytest


def table(name, *cells):
    return [{"text": f"Remark {number}", name: cell} for number, cell in enumerate(cells)]


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14",
        "2026-03-14T08:00:00.123Z",
        "2026-03-15T01:00:00+05:30",
        "2026-03-14 08:00:00 UTC",
        "2026/03/14 8:00",
        "14.3.26",
        "3/14/2026 9:01 PM",
        "14/Mar/26 9:26 AM",
        "March 14th, 2026",
        "Sun Mar 15 2026 01:00:00 GMT+0200 (EET)",
        "20260314",
        "46095",
        1773475200,
        1773475200000,
    ],
)
def test_a_date_is_read_however_it_is_spelled(values, cell):
    assert values("date", table("Created", cell)) == [date(2026, 3, 14)]


@pytest.mark.parametrize(
    ("proof", "day"), [("25/04/2026", date(2026, 4, 3)), ("04/25/2026", date(2026, 3, 4))]
)
def test_one_date_settles_the_order_for_its_column(values, proof, day):
    assert values("date", table("date", "03/04/2026", proof)) == [day, date(2026, 4, 25)]


def test_another_column_can_settle_the_order(values):
    assert values("date", "text,Created,Updated\nSlow,03/04/2026,25/04/2026\n") == [date(2026, 4, 3)]


@pytest.mark.parametrize("others", [[], ["25/04/2026", "04/25/2026"]])
def test_an_order_that_the_file_cannot_settle_is_not_guessed(read, values, others):
    content = table("date", "03/04/2026", *others)
    reading = read(content)
    assert reading.records[0].item.date is None
    assert "--dates day-first" in reading.warnings[0]
    assert values("date", content, dates="month-first")[0] == date(2026, 3, 4)


@pytest.mark.parametrize("cell", ["March 2026", "yesterday", "2026-02-30", "0"])
def test_what_is_no_whole_date_costs_only_the_field(read, cell):
    reading = read(table("date", "2026-03-14", cell))
    assert (reading.records[1].item.date, reading.records[1].item.extra) == (None, {"date": cell})
    assert "record 2" in reading.warnings[0]


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("rating", [4, 5], (4, 5)),
        ("score", [4, 9], (4, 10)),
        ("NPS", [4, 5], (4, 10)),
        ("How likely are you to recommend us?", ["0 - Not at all", 3], (0, 10)),
        ("Verdict", ["4/10", "2/10"], (4, 10)),
        ("Verdict", ["★★★★☆", "★☆☆☆☆"], (4, 5)),
        ("rating", ["4,5 stars"], (4.5, 5)),
        ("rating", [0, 4], (None, None)),
        ("rating", [99, 4], (None, None)),
        ("Rating (1-7)", [6, 4], (None, None)),
        ("score", [1200, 85], (None, None)),
    ],
)
def test_a_rating_comes_with_its_scale_or_with_a_warning(read, name, cells, first):
    reading = read(table(name, *cells))
    item = reading.records[0].item
    assert (item.rating, item.rating_scale) == first
    assert bool(reading.warnings) == (item.rating is None)


def test_each_source_has_its_own_scale_and_one_spelling(read):
    records = read("text,source,rating\nA,App Review,4\nB,nps_comment,4\nC,Live Chat,\n").records
    assert [(record.item.source, record.item.rating_scale) for record in records] == [
        ("app_review", 5),
        ("nps_survey", 10),
        ("live_chat", None),
    ]


def test_map_sets_the_scale_or_empties_a_field(values):
    assert values("rating_scale", table("score", 4), rating_scale="10") == [10]
    assert values("rating", table("score", 4), rating="") == [None]


@pytest.mark.parametrize(
    "cell", [12500, "$12,500", "12.500,00 €", "12 500", "12.5k", "USD 12,500.00", "12'500"]
)
def test_revenue_is_read_however_it_is_spelled(values, cell):
    assert values("revenue", table("ARR (USD)", cell)) == [12500]


def test_monthly_revenue_is_made_yearly(values):
    assert values("revenue", table("MRR", 100)) == [1200]


def test_a_point_that_could_mark_decimals_is_warned_of(read):
    assert "thousands" in read(table("arr", "1.250")).warnings[0]


def test_fields_are_found_by_content(read):
    item = (
        read("text,A,B,C,D\nSlow,2026-03-14,ticket,SMB,Churned\nFine,2026-03-15,nps,Enterprise,Active\n")
        .records[0]
        .item
    )
    assert (item.date, item.source) == (date(2026, 3, 14), "support_ticket")
    assert (item.customer_segment, item.customer_status) == ("SMB", "churned")


def test_a_tickets_status_is_not_the_customers(values):
    assert values("customer_status", table("Status", "active", "closed")) == [None, None]


def test_a_segment_has_one_spelling_in_a_file(values):
    assert values("customer_segment", table("Segment", "smb.", "SMB", "SMB")) == ["SMB"] * 3


def test_the_date_of_something_else_is_not_the_items(values):
    assert values("date", table("Date of Purchase", "2021-03-22")) == [None]


def test_a_name_stands_in_for_a_customers_id_unless_it_is_anonymous(values):
    assert values("customer_id", table("Customer", "Café Nord", "Anonymous")) == ["Café Nord", None]
