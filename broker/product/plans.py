"""What a sprint is planned from: the backlog, the team, dependencies and past sprints."""

import datetime
from dataclasses import dataclass
from typing import Literal

from broker.product.tables import RecordTable

DependencyType = Literal["blocks", "soft", "external"]


@dataclass(frozen=True, slots=True)
class BacklogItem:
    id: str
    title: str
    description: str | None = None
    status: str | None = None
    priority: str | None = None
    effort_points: float | None = None
    business_value_score: float | None = None
    confidence_score: float | None = None
    requester: str | None = None
    requested_date: datetime.date | None = None
    last_updated: datetime.date | None = None
    tags: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()
    squad_assignment: str | None = None
    acceptance_criteria: tuple[str, ...] = ()

    @property
    def is_done(self) -> bool:
        return self.status == "done"

    @property
    def is_open(self) -> bool:
        return self.status not in ("done", "cancelled")


@dataclass(frozen=True, slots=True)
class Engineer:
    engineer_id: str
    name: str | None = None
    squad: str | None = None
    skills: tuple[str, ...] = ()
    total_capacity_points: float | None = None
    allocation_percent: float | None = None
    pto_days: float | None = None
    carry_over_points: float | None = None
    carry_over_items: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Dependency:
    """`item_id` depends on `target_id`."""

    item_id: str
    target_id: str
    type: DependencyType = "blocks"
    external_team: str | None = None
    external_eta: str | None = None


@dataclass(frozen=True, slots=True)
class Sprint:
    sprint_id: str
    sprint_number: int | None = None
    start_date: datetime.date | None = None
    end_date: datetime.date | None = None
    planned_points: float | None = None
    completed_points: float | None = None
    velocity: float | None = None


BACKLOG = RecordTable("backlog", BacklogItem, ("id",))
ROSTER = RecordTable("roster", Engineer, ("engineer_id",))
DEPENDENCIES = RecordTable("dependencies", Dependency, ("item_id", "target_id"))
SPRINTS = RecordTable("sprints", Sprint, ("sprint_id",))
