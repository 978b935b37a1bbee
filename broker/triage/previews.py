"""Corrections as the PM reads them: before and after, with sample items, in Markdown."""

from collections.abc import Iterator, Sequence

from broker.triage.effects import Effect, Sample, ThemeState
from broker.triage.markdown import inline_text
from broker.triage.wording import counted

# A sample is there to be recognised; `search` and `themes show` give the whole item.
SAMPLE_LENGTH = 200


def headline(effect: Effect) -> str:
    """A new theme has no id until it is made."""
    items = counted(effect.item_count, "item")
    match effect.action:
        case "rename":
            return f'Rename {effect.theme_id} to "{effect.after[0].label}"'
        case "merge":
            return f"Merge {' and '.join(effect.theme_ids[1:])} into {effect.theme_id}"
        case "move":
            return f"Move {items} to {effect.theme_id}"
        case "create":
            return f'Create "{effect.after[0].label}" with {items}'
        case "mute" | "unmute":
            return f"{effect.action.capitalize()} {effect.theme_id}"
        case "severity":
            return f"Set {items} to {effect.severity} severity"
        case "link":
            return f"Link {effect.theme_id} to {effect.backlog_id}"
        case "unlink":
            return f"Unlink {effect.theme_id} from {effect.backlog_id}"


def proposal_title(effects: Sequence[Effect]) -> str:
    if len(effects) == 1:
        return headline(effects[0])
    return f"{len(effects)} changes: {', '.join(dict.fromkeys(effect.action for effect in effects))}"


def proposal_markdown(effects: Sequence[Effect], reason: str) -> str:
    blocks = [f"# {inline_text(proposal_title(effects))}", f"The agent's reason: {inline_text(reason)}"]
    if len(effects) == 1:
        blocks.append(effect_markdown(effects[0]))
    else:
        lines = [f"{place}. {inline_text(headline(effect))}" for place, effect in enumerate(effects, 1)]
        blocks += ["Approving makes all of these, and one undo takes them back:", "\n".join(lines)]
        for line, effect in zip(lines, effects, strict=True):
            blocks += [f"## {line}", effect_markdown(effect)]
    return "\n\n".join(blocks) + "\n"


def effect_markdown(effect: Effect, *, made: bool = False) -> str:
    blocks = [f"Described as: {inline_text(effect.description)}"] if effect.description else []
    if effect.backlog_id is not None:
        blocks += _link_blocks(effect)
    elif effect.after:
        blocks.append("\n".join(["| Theme | Before | After |", "|---|---|---|", *_rows(effect, made)]))
    groups: dict[str, list[str]] = {}
    for sample in effect.samples:
        groups.setdefault(_heading(effect, sample), []).append(_sample_line(effect, sample))
    for heading, lines in groups.items():
        blocks += [f"**{heading}**", "\n".join(lines)]
    return "\n\n".join(blocks)


def _link_blocks(effect: Effect) -> list[str]:
    theme = effect.after[0]
    sides = [
        f"Theme: {theme.theme_id} {_state(theme, with_label=True)}",
        f"Backlog item: {effect.backlog_id} {effect.backlog_title}",
    ]
    outcome = (
        "The backlog item's reach is counted from its linked themes alone, in place of a guess."
        if effect.action == "link"
        else "This theme does not count towards the backlog item's reach, by a link or by a guess."
    )
    return ["\n".join(f"- {inline_text(side)}" for side in sides), outcome]


def _rows(effect: Effect, made: bool) -> Iterator[str]:
    before = {state.theme_id: state for state in effect.before}
    after = {state.theme_id: state for state in effect.after}
    for theme_id in dict.fromkeys([*effect.theme_ids, *before]):
        was, becomes = before.get(theme_id), after.get(theme_id)
        if becomes:
            outcome = _state(becomes, with_label=was is None or was.label != becomes.label)
        else:
            outcome = f"in {effect.theme_id}" if effect.action == "merge" else "no items left"
        cells = [theme_id if was or made else "new", _state(was, with_label=True) if was else "none", outcome]
        yield f"| {' | '.join(inline_text(cell).replace('|', chr(92) + '|') for cell in cells)} |"


def _state(state: ThemeState, *, with_label: bool) -> str:
    figures = counted(state.size, "item") + ", muted" * state.muted
    return f"{state.label} ({figures})" if with_label else figures


def _heading(effect: Effect, sample: Sample) -> str:
    if sample.how is None:
        return f"From {sample.theme_ids[0]}"
    if sample.how == "named":
        return "Examples" if effect.action == "create" else "Items"
    named = sum(one.how == "named" for one in effect.samples)
    shown, gathered = len(effect.samples) - named, effect.item_count - named
    return "Gathered" if shown == gathered else f"The closest and least close of {gathered:,} gathered"


def _sample_line(effect: Effect, sample: Sample) -> str:
    text = sample.text if len(sample.text) <= SAMPLE_LENGTH else f"{sample.text[:SAMPLE_LENGTH]}…"
    line = f'"{text}" [{sample.feedback_id}]'
    if effect.action == "severity":
        line += f" {sample.severity} → {effect.severity}"
    elif sample.how:
        line += f" from {' and '.join(sample.theme_ids) or 'the unsorted'}"
    return f"- {inline_text(line)}"
