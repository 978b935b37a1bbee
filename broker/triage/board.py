"""Every theme at a glance, for the PM's own screen."""

import datetime
import sqlite3
from dataclasses import dataclass

from broker.product import tallies
from broker.product.themes import all_themes
from broker.product.weeks import items_by_period
from broker.triage.figures import severity_counts
from broker.triage.items import require_items
from broker.triage.records import Severity, Theme
from broker.triage.themes import summary_of

# A quarter, which is how far back most plans look.
WEEKS = 12


@dataclass(frozen=True, slots=True)
class ThemeRow:
    theme: Theme
    muted: bool
    weekly: list[int]  # oldest first, up to the newest item's date; empty where no item has a date
    by_severity: dict[Severity, int]
    revenue: float | None


def theme_board(db: sqlite3.Connection) -> list[ThemeRow]:
    require_items(db)
    newest: datetime.date | None = tallies.date_span(db)[1]
    weekly = items_by_period(db, newest, days=7, periods=WEEKS) if newest else {}
    severities = tallies.severity_by_theme(db)
    return [
        ThemeRow(
            theme=summary_of(sized),
            muted=sized.muted,
            weekly=weekly.get(sized.theme.number, [0] * WEEKS if newest else []),
            by_severity=severity_counts(severities[sized.theme.id]),
            revenue=None,
        )
        for sized in all_themes(db)
    ]
