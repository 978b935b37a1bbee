"""The data of the roadmap and adoption charts."""

import re
import sqlite3
from collections import Counter
from dataclasses import replace

from broker.errors import BrokerError
from broker.product.roadmap import FEATURES, METRICS, STAGES, Feature, Metric
from broker.studio.features import choices, find_feature, find_owner, owners_of, stored_features
from broker.studio.records import Adoption, Roadmap, RoadmapFeature, Unit
from broker.studio.sql_tables import import_advice
from broker.text.words import fold

NO_STAGE = "unknown"


def roadmap(db: sqlite3.Connection, owner: str | None, *, limit: int, offset: int) -> Roadmap:
    features = stored_features(db)
    if owner:
        owner = find_owner(features, owner)
        features = [feature for feature in features if fold(owner) in map(fold, owners_of(feature))]
    rows = [
        RoadmapFeature(
            id=f.id, title=f.title, stage=f.stage or NO_STAGE, owner=f.owner, target_release=f.target_release
        )
        for f in features
    ]
    counts = dict.fromkeys(STAGES, 0) | dict(sorted(Counter(row.stage for row in rows).items()))
    places = {stage: place for place, stage in enumerate(counts)}
    rows.sort(key=lambda row: places[row.stage])
    return Roadmap(scope=owner or "all", counts=counts, features=rows[offset:][:limit], total=len(rows))


def adoption(db: sqlite3.Connection, asked: str, *, limit: int, offset: int) -> Adoption:
    """The latest `limit` weeks, once the latest `offset` are skipped."""
    metrics = METRICS.read(db)
    if not metrics:
        raise BrokerError(f"No metrics are stored; {import_advice('metrics')}.")
    stored = FEATURES.read(db)
    # A sheet of metrics often calls a feature by its title, or by its id in another case.
    ids = {fold(one.title): one.id for one in stored} | {fold(one.id): one.id for one in stored}
    ids |= {one.id: one.id for one in stored}
    metrics = [
        replace(one, feature_id=ids.get(one.feature_id) or ids.get(fold(one.feature_id), one.feature_id))
        for one in metrics
    ]
    # Metrics can be charted before their features are imported.
    features = {metric.feature_id: Feature(metric.feature_id, metric.feature_id) for metric in metrics}
    measured = list(features)
    features |= {feature.id: feature for feature in stored}
    feature = find_feature(list(features.values()), asked)
    weeks = _in_order([metric for metric in metrics if metric.feature_id == feature.id])
    if not weeks:
        named = choices([f"{one} ({features[one].title})" for one in measured], asked)
        raise BrokerError(f"There are no metrics for {feature.id} ({feature.title}); there are for {named}.")
    page = weeks[::-1][offset:][:limit][::-1]
    return Adoption(
        feature=feature.title,
        feature_id=feature.id,
        weeks=[metric.week for metric in page],
        adoption=[metric.adoption for metric in page],
        retention=[metric.retention for metric in page],
        adoption_unit=_unit("adoption", weeks, metrics),
        retention_unit=_unit("retention", weeks, metrics),
        total=len(weeks),
    )


def _in_order(metrics: list[Metric]) -> list[Metric]:
    """Weeks that differ only in their numbers go by those, so W9 is before W10. Others keep their order."""
    if len({re.sub(r"\d+", "0", str(metric.week)) for metric in metrics}) > 1:
        return metrics
    return sorted(metrics, key=lambda metric: _numbers(str(metric.week)))


def _numbers(week: str) -> list[tuple[bool, float]]:
    """The year first, wherever the label has it."""
    return sorted(((len(n) != 4, float(n)) for n in re.findall(r"\d+", week)), key=lambda part: part[0])


def _unit(series: str, weeks: list[Metric], metrics: list[Metric]) -> Unit:
    """As the file says of these weeks, or else by the largest value of which it says nothing."""
    if any(getattr(metric, f"{series}_unit") for metric in weeks):
        return "percent"
    largest = max(getattr(one, series) or 0 for one in metrics if not getattr(one, f"{series}_unit"))
    return "fraction" if largest <= 1 else "percent" if largest <= 100 else "count"
