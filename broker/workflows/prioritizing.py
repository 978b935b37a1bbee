"""The whole backlog ranked, with the feedback that stands behind each item."""

import datetime
import sqlite3
from collections.abc import Iterator, Sequence

from broker.planning.duplicates import find_duplicates
from broker.planning.graph import Graph
from broker.planning.ranking import FORMULAS, MIDDLE_SCORE, Method, RankedItem, Ranking, rank_items
from broker.planning.sources import is_same_squad, known_squad
from broker.product.items import count_items
from broker.product.links import require_backlog
from broker.product.plans import DEPENDENCIES
from broker.workflows.demand import Demands


def prioritize(
    db: sqlite3.Connection,
    method: Method,
    *,
    as_of: datetime.date,
    deprioritize_blocked: bool = False,
    squad: str | None = None,
    include_done: bool = False,
) -> Ranking:
    backlog = require_backlog(db)
    if squad is not None:
        squad = known_squad(squad, (item.squad_assignment for item in backlog))
    wanted = [
        item
        for item in backlog
        if (include_done or item.is_open) and (squad is None or is_same_squad(item.squad_assignment, squad))
    ]
    # Twins, blockers and answered themes are sought in the whole backlog, whatever is ranked.
    demands, graph = Demands(db, backlog), Graph(backlog, DEPENDENCIES.read(db))
    items = rank_items(
        wanted, graph, demands.by_item, find_duplicates(backlog),
        method=method, as_of=as_of, deprioritize_blocked=deprioritize_blocked,
    )  # fmt: skip
    notes = list(_cautions(items, method, deprioritize_blocked))
    if not count_items(db):
        notes.append("No feedback has been imported, so every reach is 1.")
    elif not demands.by_meaning:
        notes.append("The accurate model is not on this machine, so feedback was matched by its words alone.")
    return Ranking(
        items=items,
        total=len(items),
        method=method,
        formula=FORMULAS[method],
        as_of=as_of,
        themes_without_backlog_item=demands.unplanned_themes(),
        notes=notes,
    )


def _cautions(items: Sequence[RankedItem], method: Method, deprioritize_blocked: bool) -> Iterator[str]:
    parts = [item.components for item in items]
    if method == "rice" and any(one.feedback_count and not one.link_confirmed for one in parts):
        yield "A reach is a guess until the user confirms a link from a theme to the item (propose_change)."
    if method == "rice" and any(item.flags.unestimated for item in items):
        yield "An item with no estimate is scored as 1 point, which flatters it."
    if method != "fifo" and any({"impact", "confidence"}.intersection(one.assumed) for one in parts):
        yield f"A value or confidence that the file does not give is taken as {MIDDLE_SCORE:g} of 10."
    if method == "fifo" and any(one.days_waiting is None for one in parts):
        yield "Items with no request date come last."
    if deprioritize_blocked and any(item.flags.dependency_conflict for item in items):
        yield "Blocked items come after all others; their scores are unchanged."
