"""The compiled solver for trees of depth two or less.

A *budget* is the least cost that is of no interest. Below it an answer is optimal; otherwise it is
a lower bound that is at least the budget. Work is counted in rough nanoseconds.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from occamfit.arrays import Indices, Integers
from occamfit.learners.jit import kernel
from occamfit.learners.tree.exact.depth_one import StumpBuffers, best_stump
from occamfit.learners.tree.exact.frequency_counts import (
    Bits,
    Counts,
    FrequencyCounts,
    accumulate,
    empty_counts,
)
from occamfit.learners.tree.exact.intervals import lowest_bound_first, narrow
from occamfit.learners.tree.exact.sorted_rows import INFINITE, NO_CUT, IntegerCosts, SortedRows

CutTree: TypeAlias = "tuple[int, CutTree, CutTree] | None"
"""A cut and its two subtrees, or a leaf. Unlike node arrays, cached trees share their subtrees."""


class Solution(NamedTuple):
    cost: int
    """That of the tree if it is under the budget, and otherwise a lower bound."""
    tree: CutTree
    bounds: Integers


class DepthTwoSolver:
    """Holds one thread's working memory. In a set of rows, bit i stands for row i."""

    def __init__(self, data: SortedRows, costs: IntegerCosts, work_limit: Integers) -> None:
        self._data, self._costs, classes = data, costs, len(costs.weights)
        self._counts = empty_counts(data, classes)
        self._side = np.zeros_like(self._counts.cumulative[0])
        totals, ranked, signed = np.zeros((3, classes + 1), np.int64)
        labels, open_bins = np.zeros_like(data.labels), np.zeros((data.first_bin[-1], 3), np.int64)
        self._buffers = StumpBuffers(labels, totals, ranked, signed, open_bins, work_limit)

    def solve(
        self, rows: int, sibling: int, leaves: int, budget: int, known: Integers, work: int
    ) -> tuple[Solution, int]:
        """Also adds to `work`. Past its limit, the tree is real but perhaps not the best."""
        # A sibling has just been counted, and the parent's counts last for all its cuts.
        sets = (sibling, rows | sibling) if sibling and self._counts.incremental else (rows,)
        size = 8 * self._counts.counted.shape[2]
        packed = b"".join([members.to_bytes(size, "little") for members in sets])
        words = np.frombuffer(packed, "<u8").reshape(len(sets), -1)
        arrays = self._data, self._costs, self._counts, self._buffers, self._side, words
        features, bounds = lowest_bound_first(self._data, known), np.full(len(known), INFINITE)
        cost, (cut, *below), work = _solve(*arrays, features, leaves, budget, known, bounds, work)
        left, right = (None if at == NO_CUT else (at, None, None) for at in below)
        return Solution(cost, None if cut == NO_CUT else (cut, left, right), bounds), work


@kernel
def _solve(
    data: SortedRows,
    costs: IntegerCosts,
    counts: FrequencyCounts,
    buffers: StumpBuffers,
    side: Counts,
    sets: Bits,
    features: Indices,
    leaves: int,
    budget: int,
    known: Integers,
    bounds: Integers,
    work: int,
) -> tuple[int, tuple[int, int, int], int]:
    """The cost, the top, left and right cuts, and the work. Fills `bounds`."""
    size, outside, counted = len(data.labels), len(costs.weights), features[0]
    for word in range(sets.shape[1]):
        members = sets[0, word] ^ sets[1, word] if len(sets) == 2 else sets[0, word]
        for row in range(np.uint64(64 * word), np.uint64(min(64 * word + 64, size))):
            label, inside = data.labels[row], members >> (row & np.uint64(63)) & np.uint64(1)
            buffers.labels[row] = label if inside else outside
    whole, counting = accumulate(data, counts, sets, counted)
    span = counted, counted * size, (counted + 1) * size
    least, cut, spent = best_stump(data, costs, buffers, whole, span, leaves > 1, budget)
    best, tree = (min(least, budget), NO_CUT), (cut, NO_CUT, NO_CUT)
    work += size // 2 + counting + spent
    # With three leaves there are two rounds: the left side splits, and then the right side does.
    for turn in range(0 if leaves < 3 else (5 - leaves) * len(features)):
        feature, left_splits = features[turn % len(features)], turn < len(features)
        front, back = feature * size, (feature + 1) * size
        intervals = [(front, back, costs.leaf, costs.leaf)]
        while intervals and work <= buffers.work_limit[0]:
            _, _, left_bound, right_bound = interval = intervals.pop()
            low, cut, high = narrow(
                data.starts, costs.segments, costs.cuts, interval, best, known, bounds
            )
            if cut == NO_CUT:
                continue
            if counted != feature:
                whole, counting = accumulate(data, counts, sets, feature)
                counted, work = feature, work + counting

            # The left side is the bins before the cut's own, and some rows of that.
            own_bin = data.bins[feature, data.order[cut]]
            segment = 2 * (data.first_bin[feature] + own_bin)
            edge = data.starts[segment]
            for cell in range(len(side)):
                side[cell] = counts.cumulative[own_bin, cell]
            for row in data.order[edge:cut]:
                if buffers.labels[row] != outside:
                    for other in range(len(features)):
                        side[data.cells[row, other]] += 1
            room = best[0] + 1 - costs.cheapest
            left, left_cut, left_work = best_stump(
                data, costs, buffers, side, (feature, front, cut), left_splits, room - right_bound
            )
            left = max(left, left_bound)

            for cell in range(len(side)):
                side[cell] = whole[cell] - side[cell]
            right_splits = leaves == 4 or not left_splits
            room -= left_bound if low < cut else left
            right, right_cut, right_work = best_stump(
                data, costs, buffers, side, (feature, cut, back), right_splits, room
            )
            right = max(right, right_bound)

            work += left_work + right_work + len(side) // 4 + 300
            work += (cut - edge) * (len(features) // 2 + 2)
            cost, segment = costs.cuts[cut] + left + right, segment + (cut > edge)
            bounds[segment] = min(bounds[segment], cost)
            if (cost, cut) < best:
                best, tree = (cost, cut), (cut, left_cut, right_cut)
            intervals.append((cut + 1, high, left, right_bound))
            intervals.append((low, cut, left_bound, right))
    for segment in range(len(bounds)):
        bounds[segment] = max(bounds[segment], known[segment])
        least = min(least, bounds[segment])
    return best[0] if best[0] < budget else least, tree, work
