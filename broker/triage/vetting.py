"""Sorting passages so that only groups with a subject become themes."""

from collections.abc import Sequence

import numpy as np

from broker.product.passages import Passage
from broker.text.commonplace import Commonplace
from broker.text.filler import has_subject, is_empty_praise
from broker.text.vectors import Indices, Matrix
from broker.triage.grouping import fit_to_others
from broker.triage.sorting import UNSORTED, sort_points

SET_ASIDE = -2
# A group whose points fit it less than this on average must also share a word, or it is odds and ends.
TIGHT_FIT = 0.45
# With the empty praise gone, what it had swallowed can form themes. A third round finds little more.
ROUNDS = 2


def sort_and_vet(
    piles: Sequence[list[Passage]], points: Matrix, themes: Indices, commonplace: Commonplace
) -> Indices:
    """As `sort_points`, with `SET_ASIDE` for empty praise. Each pile is the equal passages of one point."""
    first_new = int(themes.max()) + 1
    themes = themes.copy()
    for _ in range(ROUNDS):
        kept = np.flatnonzero(themes != SET_ASIDE)
        items = [{passage.item_id for passage in piles[point]} for point in kept.tolist()]
        themes[kept] = sort_points(points[kept], items, themes[kept])
        rejected = False
        for theme in np.unique(themes[themes >= first_new]):
            members = np.flatnonzero(themes == theme).tolist()
            group = [passage for point in members for passage in piles[point]]
            if is_empty_praise(group, commonplace):
                themes[members] = [SET_ASIDE if _is_praise(piles[point]) else UNSORTED for point in members]
                rejected = True
            elif _is_loose(points[members]) and not has_subject(group):
                themes[members] = UNSORTED
                rejected = True
        if not rejected or UNSORTED not in themes:
            break
    return themes


def _is_praise(pile: list[Passage]) -> bool:
    return all(passage.tone == "praise" for passage in pile)


def _is_loose(rows: Matrix) -> bool:
    return len(rows) > 1 and bool(fit_to_others(rows).mean() < TIGHT_FIT)
