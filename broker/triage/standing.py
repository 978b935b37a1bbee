"""A theme's accounts, revenue and trend in words, the same on screen and in documents."""

from broker.triage.records import Asker, Direction, Reach, TrendFigures
from broker.triage.wording import counted


def amount(revenue: float | None) -> str:
    """With no currency, since the files name none."""
    return "" if revenue is None else f"{revenue:,.0f}"


def accounts_line(accounts: int, revenue: float | None) -> str:
    return counted(accounts, "account") + (
        "" if revenue is None else f" with {amount(revenue)} in annual revenue"
    )


def reach_lines(reach: Reach) -> list[str]:
    if not reach.accounts and not reach.churned_accounts:
        return ["No item is matched to an account"]
    lines = [accounts_line(reach.accounts, reach.revenue)]
    if unknown := reach.accounts_without_revenue:
        lines[0] += f" (revenue unknown for {'all' if reach.revenue is None else f'{unknown:,}'})"
    if reach.churned_accounts:
        lines.append(
            f"Churned, counted apart: {accounts_line(reach.churned_accounts, reach.churned_revenue)}"
        )
    if not reach.unmatched_items:
        return [*lines, "Every item is matched to an account"]
    unmatched = f"{counted(reach.unmatched_items, 'item')} ({reach.unmatched_percent:g}%)"
    return [*lines, f"{unmatched} matched to no account"]


def trend_line(direction: Direction, figures: TrendFigures | None) -> str:
    if figures is None:
        return "too few dates to tell"
    verdict = "no clear change" if direction == "steady" else direction
    count = counted(figures.count, "item")
    return f"{verdict}, {count} in the last {figures.days} days where {figures.expected:g} would be usual"


def asker_line(asker: Asker) -> str:
    ids = [one for one in (asker.customer_id, *asker.contacts) if one]
    name, *others = {one.lower(): one for one in filter(None, (asker.name, *ids))}.values()
    status = asker.status if asker.status != "active" else None
    facts = [asker.segment, status, amount(asker.revenue), counted(asker.items, "item")]
    also = f" ({', '.join(others)})" if others else ""
    return f"{name}{also}: {', '.join(filter(None, facts))}"
