"""The sample's planning files, accounts and documents, from the TOML files under writing/product/."""

import csv
import io
import json
import tomllib
from collections.abc import Iterator
from datetime import date, timedelta
from random import Random
from typing import Any

from data.corpus import LAST_DAY, WRITING, load_customers

SPRINTS, SPRINT_DAYS, METRIC_WEEKS = 6, 14, 12
# About what the roster has in an ordinary sprint.
USUAL_VELOCITY = 78
# What a feature that breaks loses each week, in points of adoption and of retention.
WEEKLY_FALL = 11
_NOTICE = "*Synthetic: a language model wrote this, about a fictional product and invented companies.*"

Row = dict[str, Any]


def product_files(seed: int) -> dict[str, str]:
    """Each file's text, by its path in the folder."""
    random = Random(seed)
    team, roadmap = read_writing("team"), read_writing("roadmap")
    tables = {
        "product_backlog": list(_backlog(random)),
        "team_roster": [_engineer(number, row) for number, row in enumerate(team["roster"], 1)],
        "dependency_map": team["dependencies"],
        "sprint_history": list(_sprints(random)),
        "features": [_without(row, "adoption", "retention", "falls_from") for row in roadmap["features"]],
        "experiments": [row | {"lift_pct": _lift(row)} for row in roadmap["experiments"]],
        "metrics": [week for row in roadmap["features"] if "adoption" in row for week in _weeks(row, random)],
    }
    files = {f"{name}.json": _json(rows) for name, rows in tables.items()}
    files["accounts.csv"] = _accounts()
    return files | {
        f"docs/{name}.md": f"{text}\n{_NOTICE}\n" for name, text in read_writing("documents").items()
    }


def read_writing(name: str) -> dict[str, Any]:
    return tomllib.loads((WRITING / "product" / f"{name}.toml").read_text(encoding="utf-8"))


def _backlog(random: Random) -> Iterator[Row]:
    for item_id, row in read_writing("backlog").items():
        effort, value, confidence = row["points"]
        requested = LAST_DAY - timedelta(_between(30, 200, random))
        updated = LAST_DAY - timedelta(_between(2, 25, random))
        yield {
            "id": item_id,
            "title": row["title"],
            "description": row["description"],
            "status": row.get("status", "proposed"),
            "priority": row["priority"],
            "effort_points": None if effort == "none" else effort,
            "business_value_score": value,
            "confidence_score": confidence,
            "requester": row["requester"],
            "requested_date": row.get("requested_date", requested),
            "last_updated": row.get("last_updated", updated),
            "tags": row["tags"],
            "dependencies": row.get("dependencies", []),
            "squad_assignment": row["squad"],
            "acceptance_criteria": row.get("acceptance_criteria", []),
        }


def _engineer(number: int, row: Row) -> Row:
    usual = {"total_capacity_points": 21, "allocation_percent": 100, "pto_days": 0}
    return {"engineer_id": f"E-{number}"} | row | _without(usual, *row)


def _sprints(random: Random) -> Iterator[Row]:
    for ago in reversed(range(SPRINTS)):
        end = LAST_DAY - timedelta(ago * SPRINT_DAYS)
        completed = USUAL_VELOCITY + _between(-12, 12, random)
        yield {
            "sprint_id": f"S-{40 - ago}",
            "sprint_number": 40 - ago,
            "start_date": end - timedelta(SPRINT_DAYS - 1),
            "end_date": end,
            "planned_points": completed + _between(0, 18, random),
            "completed_points": completed,
            "velocity": completed,
        }


def _weeks(feature: Row, random: Random) -> Iterator[Row]:
    for week in range(METRIC_WEEKS):
        monday = LAST_DAY - timedelta(weeks=METRIC_WEEKS - week, days=-1)
        broken_weeks = max(0, (monday - feature.get("falls_from", date.max)).days // 7 + 1)
        row = {"feature_id": feature["id"], "week": monday}
        for name in ("adoption", "retention"):
            first, last = feature[name]
            level = first + (last - first) * week / (METRIC_WEEKS - 1) - WEEKLY_FALL * broken_weeks
            row[name] = round(level + random.random() - 0.5, 1)
        yield row


def _accounts() -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["customer_id", "domain", "name", "segment", "status", "arr", "synthetic"])
    for one in load_customers().values():
        domain = f"{one.name.split()[0].lower()}.example"
        writer.writerow([one.id, domain, one.name, one.segment, one.status, one.arr, "true"])
    return text.getvalue()


def _lift(experiment: Row) -> float:
    return float(round(100 * (experiment["variant"] / experiment["control"] - 1), 1))


def _json(rows: list[Row]) -> str:
    lines = (json.dumps(row | {"synthetic": True}, default=date.isoformat) for row in rows)
    return "[\n  " + ",\n  ".join(lines) + "\n]\n"


def _without(row: Row, *names: str) -> Row:
    return {name: value for name, value in row.items() if name not in names}


def _between(low: int, high: int, random: Random) -> int:
    """Python promises a stable sequence for random() alone."""
    return low + int(random.random() * (high - low + 1))
