"""Twins: new themes that grouping holds apart, though a PM would call them one."""

from collections import Counter
from collections.abc import Sequence, Set
from functools import cache

import numpy as np

from broker.product.passages import Passage
from broker.text.filler import SUBJECT_SHARE
from broker.text.vectors import Indices, Matrix, snapped
from broker.text.words import LIGHT_STEMS, subject_stems
from broker.triage.grouping import group_sums
from broker.triage.symptoms import SYMPTOMS

# Twins' centres are this many times as alike as their own points are to them.
TWIN_SPREAD = 0.8
# Less will do for two themes of which this share have one symptom: "it freezes" and "it closes itself".
SYMPTOM_SPREAD = 0.65
SYMPTOM_SHARE = 0.25
# Themes that hold together better than this are distinct, whatever they share: "change my PIN" and "my
# PIN is blocked".
TIGHT_THEME = 0.68
# Other twin problems lead with one word, which is in this share of each and has this share of its uses,
# praise apart, in the two: "search" in "Where is the search bar?" and in "It won't let me search for songs".
LEADING_SHARE = 2 / 3
# Or they have the same two commonest words, each in this share: "Kindle" and "Fire".
COMMON_SHARE = 1 / 3
# One commonest word will do where the two are close and this loose, as themes of reviews are.
LOOSE_THEME = 0.6
# Nobody acts on a strength's details, so less makes twins of two: this likeness, or a word in this share
# of each.
STRENGTH_SPREAD = 0.75
STRENGTH_SHARE = 0.25
# Words are counted among this many points, which are in no meaningful order.
MAX_READ = 6000


def merge_twins(
    passages: Sequence[Passage],
    points: Matrix,
    themes: Indices,
    first_new: int,
    names: Set[str] = frozenset(),
) -> Indices:
    """`themes`, with each new theme joined to its twin. A theme from before `first_new` is never given up.

    `names` are the stems of the product's name, which themes share without being twins.
    """
    count = int(themes.max()) + 1
    if count <= first_new:
        return themes
    sums, sizes = group_sums(points, themes, count), np.bincount(themes[themes >= 0], minlength=count)
    centres, fits = snapped(sums), np.linalg.norm(sums, axis=1) / np.maximum(sizes, 1)
    spread = (fits + fits[:, None]) / 2
    likeness = np.triu(centres @ centres.T, 1) / np.maximum(spread, 1e-9) * (spread < TIGHT_THEME)
    likeness[:, :first_new] = 0
    pairs = np.argwhere(likeness >= SYMPTOM_SPREAD).tolist()
    if not pairs:
        return themes

    def marked(marks: Sequence[bool]) -> Matrix:
        """For each theme, the share of its points that have the mark."""
        counts = np.bincount(themes[(themes >= 0) & np.array(marks)], minlength=count)
        return (counts / np.maximum(sizes, 1)).astype(np.float32)

    praised = marked([passage.tone == "praise" for passage in passages]) > 0.5
    suffers = np.array([marked([one.symptom == name for one in passages]) for name in SYMPTOMS])
    ignored = LIGHT_STEMS | names

    @cache
    def said(theme: int) -> list[set[str]]:
        members = np.flatnonzero(themes[:MAX_READ] == theme).tolist()
        return [subject_stems(passages[point].text) - ignored for point in members]

    @cache
    def uses() -> Counter[str]:
        blamed = (one for one in passages[:MAX_READ] if one.tone != "praise")
        return Counter(root for one in blamed for root in subject_stems(one.text))

    def are_twins(pair: list[int]) -> bool:
        close = bool(likeness[*pair] >= TWIN_SPREAD)
        if praised[pair].any() != praised[pair].all():
            return False
        sides = [said(theme) for theme in pair]
        if praised[pair].all():
            alike = bool(likeness[*pair] >= STRENGTH_SPREAD) or _share_a_word(sides)
            return alike and _keep_a_subject(sides)
        if close and spread[*pair] < LOOSE_THEME and _share_commonest(sides, 1):
            return True
        alike_in_symptom = bool((suffers[:, pair] >= SYMPTOM_SHARE).all(axis=1).any())
        return alike_in_symptom or _share_commonest(sides, 2) or (close and _lead_alike(sides, uses()))

    merged, taken = themes.copy(), set[int]()
    for pair in sorted(pairs, key=lambda pair: -likeness[*pair]):
        # One twin each, or a chain of likenesses would gather all praise into one theme.
        if taken.isdisjoint(pair) and are_twins(pair):
            merged[themes == pair[1]] = pair[0]
            taken.update(pair)
    return merged


def _keep_a_subject(sides: Sequence[list[set[str]]]) -> bool:
    """Whether the two together still have a subject. Without one they would be set aside as empty praise."""
    uses = Counter(root for side in sides for roots in side for root in roots)
    return max(uses.values(), default=0) >= SUBJECT_SHARE * sum(map(len, sides))


def _share_a_word(sides: Sequence[list[set[str]]]) -> bool:
    one, other = (Counter(root for roots in side for root in roots) for side in sides)
    return any(
        one[root] >= STRENGTH_SHARE * len(sides[0]) and other[root] >= max(1, STRENGTH_SHARE * len(sides[1]))
        for root in one
    )


def _share_commonest(sides: Sequence[list[set[str]]], count: int) -> bool:
    """Whether the two sides have the same `count` commonest words."""
    commonest = []
    for side in sides:
        uses = Counter(root for roots in side for root in sorted(roots))
        commonest.append({root for root, used in uses.most_common(count) if used >= COMMON_SHARE * len(side)})
    return len(commonest[0]) == count and commonest[0] == commonest[1]


def _lead_alike(sides: Sequence[list[set[str]]], uses: Counter[str]) -> bool:
    one, other = (Counter(root for roots in side for root in roots) for side in sides)
    return any(
        one[root] >= LEADING_SHARE * len(sides[0])
        and other[root] >= max(1, LEADING_SHARE * len(sides[1]))
        and one[root] + other[root] >= LEADING_SHARE * uses[root]
        for root in one
    )
