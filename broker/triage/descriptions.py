"""What is stored about a theme so that reading it needs no model: its side, label and keywords."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from broker.product.passages import Tone
from broker.product.themes import StoredTheme
from broker.text.words import fold
from broker.triage.keywords import Vocabulary, keywords_of
from broker.triage.labels import choose_label
from broker.triage.placement import Placed
from broker.triage.records import ThemeKind

# A neutral passage counts this much of a complaint, so that a kind word or two does not turn a theme of
# questions into a strength. It is small since most praise is plain too: "It cut our debts in half".
NEUTRAL_WEIGHT = 0.125
# Word counts settle well before this many passages.
MAX_COUNTED = 20_000


def describe_themes(
    placed: Sequence[Placed], changed: Collection[int], earlier: Mapping[int, StoredTheme]
) -> list[StoredTheme]:
    """Describe those of the `changed` themes that have members."""
    members: dict[int, list[Placed]] = defaultdict(list)
    for one in placed:
        if one.passage.theme is not None and one.passage.theme in changed:
            members[one.passage.theme].append(one)
    if not members:
        return []
    texts = sorted(one.passage.text for one in placed if one.passage.digest is not None)
    vocabulary = Vocabulary(texts[:: 1 + len(texts) // MAX_COUNTED])
    return [_describe(number, members[number], vocabulary, earlier.get(number)) for number in sorted(members)]


def _describe(
    number: int, members: list[Placed], vocabulary: Vocabulary, earlier: StoredTheme | None
) -> StoredTheme:
    members.sort(key=lambda one: (-one.centrality, one.passage.text, one.passage.item_id))
    tones = Counter(one.passage.tone for one in members)
    praised = tones["praise"] > tones["complaint"] + NEUTRAL_WEIGHT * tones["neutral"]
    kind: ThemeKind = "strength" if praised else "problem"
    on_side = [one for one in members if (one.passage.tone == "praise") == praised]
    texts = [one.passage.text for one in members[:: 1 + len(members) // MAX_COUNTED]]
    weights = vocabulary.weights(texts)
    if earlier and earlier.kind == kind and _is_still_said(earlier, members):
        label, label_item = earlier.label, earlier.label_item
    else:
        side: Tone = "praise" if praised else "complaint"
        label, label_item = choose_label(on_side, weights, side)
    return StoredTheme(number, label, label_item, kind, keywords_of(texts, weights))


def _is_still_said(theme: StoredTheme, members: list[Placed]) -> bool:
    """A PM knows a theme by its label, so it stays for as long as its item says those words."""
    label = fold(theme.label).rstrip("…?")
    return any(one.passage.item_id == theme.label_item and label in fold(one.passage.text) for one in members)
