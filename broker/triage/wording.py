"""The sentences of a problem statement. Each says only what the theme's figures show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from broker.product.passages import Tone
from broker.product.tallies import UNKNOWN
from broker.product.themes import StoredTheme
from broker.triage.records import Frequency, SegmentCount

# A kind of item sets the wording where it is at least this share of the theme.
LEADING_SHARE = 0.4
# A rating at or above this leaves nothing to promise.
GOOD_RATING = 4.0

_VERBS = {"bug": "report a fault", "request": "ask for a change", "question": "ask the same question"}


@dataclass(frozen=True, slots=True)
class ThemeFacts:
    theme: StoredTheme
    frequency: Frequency
    who: Sequence[SegmentCount]
    tones: Sequence[Tone]
    severities: Mapping[str, int]
    kinds: Mapping[str, int]

    @property
    def leading_kind(self) -> str | None:
        kind = max(_VERBS, key=lambda kind: self.kinds.get(kind, 0))
        return kind if self.kinds.get(kind, 0) >= LEADING_SHARE * self.frequency.count else None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def what_happens(facts: ThemeFacts) -> str:
    total = facts.frequency.count
    if facts.theme.kind == "strength":
        verb, opposed, other_side = "praise the same thing", facts.tones.count("complaint"), "Complaints"
    else:
        verb = _VERBS.get(facts.leading_kind or "", "raise the same concern")
        opposed, other_side = facts.tones.count("praise"), "Praise"
    stop = "" if facts.theme.label.endswith(("?", "…")) else "."
    sentences = [f"Customers {verb}. In the words of one: “{facts.theme.label}{stop}”"]

    reach = f"It comes up in {counted(total, 'item')}"
    leader = facts.who[0]
    if leader.customer_segment != UNKNOWN and [one.count for one in facts.who].count(leader.count) == 1:
        reach += f", {'all' if leader.count == total else f'{leader.count:,}'} of them from {leader.customer_segment} customers"
    sentences.append(reach + ".")

    graded = [f"{facts.severities[s]:,} as {s}" for s in ("critical", "high") if facts.severities.get(s)]
    if graded and facts.theme.kind == "problem":
        sentences.append(f"The severity rules mark {' and '.join(graded)}.")
    if opposed:
        sentences.append(f"{other_side} on the same subject: {counted(opposed, 'item')} of the {total:,}.")
    return " ".join(sentences)


def success_metric(facts: ThemeFacts) -> str:
    share, rating = facts.frequency.percent_of_dataset, facts.frequency.average_rating
    if facts.theme.kind == "strength":
        held = "" if rating is None else f", and its average rating at {rating:.1f} of 5 or better"
        return (
            f"Protect it: through the next changes to this area, keep this praise at or above {share:g}% "
            f"of new feedback{held}."
        )
    step = {"bug": "the fix ships", "request": "it ships", "question": "the answer is easier to find"}
    metric = (
        f"Halve this theme's share of new feedback, from {share:g}% to {share / 2:.2g}% or less, "
        f"within 60 days after {step.get(facts.leading_kind or '', 'the change ships')}."
    )
    if rating is not None and rating < GOOD_RATING:
        metric += f" Check that ratings from the affected customers rise from today's {rating:.1f} of 5."
    return metric
