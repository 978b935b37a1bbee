import pytest

from broker.errors import BrokerError
from broker.ingest.mapping import Choices
from broker.product.database import PRODUCT
from broker.product.roadmap import FEATURES, METRICS, Feature, Metric
from broker.studio import charts
from broker.studio.features import find_feature, find_owner
from broker.text.redaction import redact
from broker.workflows.importing import import_paths
from broker.workflows.revisions import Job
from tests.support.studio import ROADMAP, store, store_product


def roadmap(home, owner=None, limit=100, offset=0):
    with PRODUCT.open(home) as db:
        return charts.roadmap(db, owner, limit=limit, offset=offset)


def adoption(home, feature, limit=100, offset=0):
    with PRODUCT.open(home) as db:
        return charts.adoption(db, feature, limit=limit, offset=offset)


def test_the_roadmap_counts_every_stage_in_order_whatever_the_page(home):
    store_product(home)
    store(home, FEATURES, [Feature("F-7", "Undecided")])
    chart = roadmap(home, limit=2, offset=1)
    assert list(chart.counts) == ["idea", "discovery", "design", "build", "beta", "ga", "parked", "unknown"]
    assert list(chart.counts.values()) == [1, 0, 0, 3, 0, 1, 1, 1]
    assert (chart.scope, chart.total, [one.id for one in chart.features]) == ("all", 7, ["F-2", "F-3"])
    mine = roadmap(home, "dana")
    assert (mine.scope, list(mine.counts.values())) == ("Dana Reyes", [0, 0, 0, 1, 0, 1])


def test_a_username_finds_its_owner_but_no_guess_is_made_between_two():
    for name in ("DANA  reyes", "dana", "dana.reyes", "dreyes", "dana@example.com"):
        assert find_owner(ROADMAP, name) == "Dana Reyes"
    assert find_owner(ROADMAP, "lee") == find_owner(ROADMAP, redact("lee@example.com")) == "lee@example.com"
    with pytest.raises(BrokerError, match=r"Several owners match 'dana'; choose from Dana Cole, Dana Reyes,"):
        find_owner([*ROADMAP, Feature("F-9", "Other", owner="Dana Cole")], "dana")
    with pytest.raises(BrokerError, match=r"owner 'dan'; choose from Dana Reyes, Omar Haddad, \[email"):
        find_owner(ROADMAP, "dan")


def test_a_feature_is_found_by_id_or_title_and_a_miss_names_the_nearest():
    assert {find_feature(ROADMAP, name).id for name in ("F-1", "f-1", "bulk EXPORT", "bulk")} == {"F-1"}
    with pytest.raises(BrokerError, match=r"Several .* F-1 \(Bulk export\), F-2 \(Scheduled export\)\.$"):
        find_feature(ROADMAP, "export")
    many = [Feature(f"X-{number}", f"Thing {number}") for number in range(100)]
    for asked in ("Audit logg", " "):
        with pytest.raises(BrokerError, match=r"no feature .* and 86 more"):
            find_feature([*many, *ROADMAP], asked)
    with pytest.raises(BrokerError, match=r"one of F-4 \(Audit log\)"):
        find_feature([*many, *ROADMAP], "Audit logg")


def test_adoption_keeps_gaps_and_pages_back_from_the_latest_week(home):
    store_product(home)
    chart = adoption(home, "Bulk export")
    assert chart.weeks == ["W8", "W9", "W10", "W11", "W12"]
    assert (chart.adoption, chart.adoption_unit) == ([0.1, 0.2, 0.4, None, 0.5], "fraction")
    page = adoption(home, "F-1", limit=2, offset=1)
    assert (page.weeks, page.retention, page.total) == (["W10", "W11"], [0.8, 0.75], 5)
    with pytest.raises(BrokerError, match=r"no metrics for F-3 \(Single sign-on\); there are for F-1"):
        adoption(home, "F-3")


@pytest.mark.parametrize(
    ("given", "ordered"),
    [
        ([10, 9], [9, 10]),
        (["2026-01-05", "2025-12-29"], ["2025-12-29", "2026-01-05"]),
        (["W1 2026", "W52 2025"], ["W52 2025", "W1 2026"]),
        (["Jan 26", "Feb 2"], ["Jan 26", "Feb 2"]),
    ],
)
def test_weeks_go_in_order_of_time_even_before_features_are_imported(home, given, ordered):
    store(home, METRICS, [Metric("F-1", week, 0.5, 0.5) for week in given] + [Metric("F-2", 1, 1200, 80)])
    chart = adoption(home, "F-1")
    assert (chart.weeks, chart.adoption_unit, chart.retention_unit) == (ordered, "count", "percent")


def test_a_missing_file_says_what_to_import(home):
    with pytest.raises(BrokerError, match="import FILE --as features"):
        roadmap(home)
    with pytest.raises(BrokerError, match="import FILE --as metrics"):
        adoption(home, "F-1")


def test_a_shared_feature_counts_for_each_of_its_owners(home):
    cells = ["Dana Reyes; Sam Li", "Sam Li, Dana Reyes", "dana reyes & Omar", "Li, Ann", "R&D"]
    store(home, FEATURES, [Feature(f"F-{n}", "Any", owner=cell) for n, cell in enumerate(cells)])
    totals = [roadmap(home, owner).total for owner in ("dreyes", "Sam Li", "omar", "Li, Ann", "r&d")]
    assert totals == [3, 2, 1, 1, 1]


def test_metrics_may_call_a_feature_by_its_title_or_in_another_case(home):
    store(home, FEATURES, [Feature("F-1", "Export"), Feature("F-2", "Sync")])
    store(home, METRICS, [Metric("f-1", 1, 10, 50), Metric("sync", 1, 20, 60)])
    assert [adoption(home, name).adoption for name in ("Export", "F-2", "Sync")] == [[10], [20], [20]]


@pytest.mark.parametrize(
    ("heading", "cell", "unit"),
    [("adoption", "0.4%", "percent"), ("Adoption (%)", "0.4", "percent"), ("adoption", "0.4", "fraction")],
)
def test_a_percentage_under_one_is_no_fraction(home, tmp_path, heading, cell, unit):
    path = tmp_path / "metrics.csv"
    path.write_text(f"feature_id,week,{heading},retention\nF-1,1,{cell},0.9\nF-2,1,0.1,120%\n")
    import_paths(Job(home, "fast"), [path], Choices())
    chart = adoption(home, "F-1")
    assert (chart.adoption, chart.adoption_unit, chart.retention_unit) == ([0.4], unit, "fraction")
    assert adoption(home, "F-2").retention_unit == "percent"
