"""Finding groups among points, with no count of groups given."""

import math

import graspologic_native
import numpy as np
from scipy import sparse

from broker.text.vectors import Indices, Matrix, unit

# A point's links in the graph. Small sets take the square root of their size, or all would be linked.
NEIGHBOURS = 20
# From a handful of broad groups to some hundreds of narrow ones. The silhouette picks among them.
RESOLUTIONS = (0.5, 1.0, 1.5, 2.2, 3.3, 5.0, 7.0, 10.0, 15.0, 22.0)
# Groups whose centres are this alike say the same thing.
SAME_THEME = 0.75
# The silhouette creeps up as groups fall into fragments, so it is docked this much for each doubling
# of their number. Without it, 1,250 app reviews make some 150 themes.
FRAGMENT_PENALTY = 0.028
# It flatters pairs and threes most, so it is also docked this much times the groups per point.
# That matters only in files of some dozens of items.
SMALL_GROUP_PENALTY = 0.5
# Reviews have no clear best partition, and the one picked is broad. A group of this size whose points
# fit it this loosely on average is split again; single topics measure about 0.45 to 0.7.
MIN_SPLIT_SIZE = 40
LOOSE_FIT = 0.42
SPLIT_RESOLUTION = 0.5
# Parts this alike were one topic after all, with some strays that made it look loose.
SAME_PART = 0.6
# Rows of cosines computed at a time, to bound memory.
BLOCK = 1024


def find_groups(points: Matrix) -> Indices:
    """A group number from 0 for each point. The points have length one, and a fixed order."""
    if len(points) < 3:
        return _merge_alike(points, np.arange(len(points)))
    graph = _neighbour_graph(points)
    candidates = [_merge_alike(points, _communities(graph, resolution)) for resolution in RESOLUTIONS]
    best = max(candidates, key=lambda groups: _quality(points, groups))
    return _merge_alike(points, _split_loose(points, best))


def fit_to_others(rows: Matrix) -> Matrix:
    """Each row's cosine to the centre of the rest. In a small group it would otherwise vouch for itself."""
    fit: Matrix = np.einsum("ij,ij->i", rows, unit(rows.sum(axis=0) - rows))
    return fit


def group_sums(points: Matrix, groups: Indices, count: int) -> Matrix:
    """The sum of each group's points. A point whose group is negative is in none."""
    members = np.flatnonzero(groups >= 0)
    ones = np.ones(len(members), np.float32)
    sums: Matrix = sparse.csr_array((ones, (groups[members], members)), (count, len(points))) @ points
    return sums


def _neighbour_graph(points: Matrix) -> sparse.csr_array:
    size = len(points)
    count = min(NEIGHBOURS, size - 1, max(2, math.isqrt(size)))
    blocks = []
    for start in range(0, size, BLOCK):
        distances = -(points[start : start + BLOCK] @ points.T)
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1, kind="stable")
        blocks.append(np.take_along_axis(nearest, order, axis=1))
    # By rank and not by cosine, so that tight and loose topics hold together equally well.
    weights = np.tile(1 / np.sqrt(np.arange(1, count + 1)), size)
    ends = (np.repeat(np.arange(size), count), np.vstack(blocks).ravel())
    links = sparse.csr_array((weights, ends), (size, size))
    return (links + links.T).tocsr()


def _communities(graph: sparse.csr_array, resolution: float) -> Indices:
    size = graph.shape[0]
    _, found = graspologic_native.leiden_csr(
        graph.indptr.astype(np.int64),
        graph.indices.astype(np.int32),
        graph.data,
        size,
        resolution=resolution,
        iterations=3,
        seed=1,
    )
    return np.array([found[point] for point in range(size)], np.intp)


def _split_loose(points: Matrix, groups: Indices) -> Indices:
    groups = groups.copy()
    waiting = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    while waiting:
        members = waiting.pop()
        if len(members) < MIN_SPLIT_SIZE or fit_to_others(points[members]).mean() >= LOOSE_FIT:
            continue
        rows = points[members]
        parts = _merge_alike(rows, _communities(_neighbour_graph(rows), SPLIT_RESOLUTION), SAME_PART)
        if parts.max() > 0:
            groups[members] = groups.max() + 1 + parts
            waiting += [members[parts == part] for part in range(parts.max() + 1)]
    return groups


def _merge_alike(points: Matrix, groups: Indices, same: float = SAME_THEME) -> Indices:
    """Join the two most alike groups, until no two say the same thing."""
    groups = np.unique(groups, return_inverse=True)[1]
    sums = group_sums(points, groups, groups.max() + 1)
    centres = unit(sums)
    likeness = centres @ centres.T
    np.fill_diagonal(likeness, 0)
    while likeness.max() >= same:
        kept, gone = divmod(int(likeness.argmax()), len(likeness))
        groups[groups == gone] = kept
        sums[kept] += sums[gone]
        centres[kept], centres[gone] = unit(sums[[kept]])[0], 0
        likeness[kept] = likeness[:, kept] = centres @ centres[kept]
        likeness[gone] = likeness[:, gone] = likeness[kept, kept] = 0
    return np.unique(groups, return_inverse=True)[1]


def _quality(points: Matrix, groups: Indices) -> float:
    count = int(groups.max()) + 1
    penalty = FRAGMENT_PENALTY * math.log2(count) + SMALL_GROUP_PENALTY * count / len(points)
    return _silhouette(points, groups) - penalty


def _silhouette(points: Matrix, groups: Indices) -> float:
    """The mean silhouette by cosine distance, from the groups' sums and so in linear time."""
    sizes = np.bincount(groups)
    if len(sizes) == 1:
        return 0.0
    rows, own_size = np.arange(len(points)), sizes[groups]
    totals = points @ group_sums(points, groups, len(sizes)).T
    within = 1 - (totals[rows, groups] - 1) / np.maximum(own_size - 1, 1)
    totals[rows, groups] = -np.inf
    between = 1 - (totals / sizes).max(axis=1)
    widths = (between - within) / np.maximum(np.maximum(within, between), 1e-9)
    return float(np.where(own_size > 1, widths, 0).mean())
