"""Features, the experiments on them, and their weekly figures."""

from dataclasses import dataclass

from broker.product.tables import RecordTable

STAGES = ("idea", "discovery", "design", "build", "beta", "ga")


@dataclass(frozen=True, slots=True)
class Feature:
    id: str
    title: str
    # One of STAGES, or the file's own word.
    stage: str | None = None
    priority: str | None = None
    rice_score: float | None = None
    effort_weeks: float | None = None
    owner: str | None = None
    target_release: str | None = None


@dataclass(frozen=True, slots=True)
class Experiment:
    id: str
    feature_id: str | None = None
    hypothesis: str | None = None
    metric: str | None = None
    control: float | str | None = None
    variant: float | str | None = None
    lift_pct: float | None = None
    status: str | None = None


@dataclass(frozen=True, slots=True)
class Metric:
    feature_id: str
    # A number, an ISO day, or a label such as "2026-W07" or "W7".
    week: int | str
    # As the file gives them: 42% is 42, and 0.42 stays 0.42.
    adoption: float | None = None
    retention: float | None = None
    # "percent" where the file says so: by its size alone, 0.4% would pass for 40%.
    adoption_unit: str | None = None
    retention_unit: str | None = None


FEATURES = RecordTable("features", Feature, ("id",))
EXPERIMENTS = RecordTable("experiments", Experiment, ("id",))
METRICS = RecordTable("metrics", Metric, ("feature_id", "week"))
