"""The best tree of one split or none, found from a histogram and the rows of a few bins.

Indices are unsigned in the inner loops, which spares Numba's test for a negative index.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Integers
from occamfit.learners.jit import kernel
from occamfit.learners.tree.exact.frequency_counts import Counts
from occamfit.learners.tree.exact.sorted_rows import INFINITE, NO_CUT, IntegerCosts, SortedRows


class StumpBuffers(NamedTuple):
    labels: NDArray[np.uint32]
    """Each row's class, or one more than the last class if the row is outside the subproblem."""
    totals: Integers
    ranked: Integers
    signed_weights: Integers
    open_bins: Integers
    work_limit: Integers
    """One number. Another thread makes it negative to stop the search."""


@kernel
def best_stump(
    data: SortedRows,
    costs: IntegerCosts,
    buffers: StumpBuffers,
    histogram: Counts,
    span: tuple[int, int, int],
    may_split: bool,
    budget: int,
) -> tuple[int, int, int]:
    """The cost, the cut and the work, for the subproblem's rows in a span (feature, low, high).

    Each pair of classes takes a turn as the two leaves. A cut then costs a constant plus or minus
    the *lead*: the weight of the first class before the cut, less that of the second.
    """
    labels, totals, ranked, signed_weights, open_bins, work_limit = buffers
    (feature, low, high), starts, segments = span, data.starts, costs.segments
    first_bin, weights, bins = data.first_bin, costs.weights, data.first_bin[-1]
    weight = _rank_classes(histogram, first_bin[1], weights, totals, ranked)
    best, best_cut, skipped = costs.leaf + weight - totals[ranked[0]], NO_CUT, INFINITE
    all_wrong = 2 * costs.leaf - costs.rebate + weight
    work = 100 + len(weights) * (first_bin[1] + 10)
    for second in range(1, len(weights) if may_split else 0):
        for first in range(second if work_limit[0] >= 0 else 0):
            one, two = ranked[first], ranked[second]
            both_right = all_wrong + costs.cheapest - totals[one] - totals[two]
            if both_right >= min(best, budget):
                skipped = min(skipped, both_right)
                break
            ones, twos = np.uint64(one * bins), np.uint64(two * bins)
            one_weight, two_weight = weights[one], weights[two]
            one_left, two_left = all_wrong - totals[two], all_wrong - totals[one]

            # Price each bin's edge, and list the bins whose inside could do better.
            listed = 0
            for other in range(len(first_bin) - 1):
                lead = 0
                for at in range(np.uint64(first_bin[other]), np.uint64(first_bin[other + 1])):
                    up, down = histogram[ones + at] * one_weight, histogram[twos + at] * two_weight
                    edge = segments[at + at] + min(one_left - lead, two_left + lead)
                    inside = min(one_left - lead - up, two_left + lead - down)
                    inside += segments[at + at + np.uint64(1)]
                    if min(edge, inside) < best:
                        if edge < best:
                            best, best_cut = edge, starts[at + at]
                        open_bins[listed, 0], open_bins[listed, 1] = at, inside
                        open_bins[listed, 2] = lead
                        listed += 1
                    lead += up - down
            work += 2 * bins

            # Scan the rows of those that still could.
            signed_weights[one], signed_weights[two] = one_weight, -two_weight
            for at in range(listed):
                inside, lead = open_bins[at, 1], open_bins[at, 2]
                if inside >= min(best, budget):
                    skipped = min(skipped, inside)
                    continue
                front, back = starts[2 * open_bins[at, 0]], starts[2 * open_bins[at, 0] + 2]
                for cut in range(np.uint64(front), np.uint64(back)):
                    cost = costs.cuts[cut] + min(one_left - lead, two_left + lead)
                    if cost < best:
                        best, best_cut = cost, int(np.int64(cut))
                    row = data.order[cut]
                    within = np.uint64(data.position[feature, row] - low) < np.uint64(high - low)
                    lead += signed_weights[labels[row]] * within
                work += 3 * (back - front)
            signed_weights[one] = signed_weights[two] = 0
    return min(best, skipped), best_cut, work


@kernel
def _rank_classes(
    histogram: Counts, first_bins: int, weights: Integers, totals: Integers, ranked: Integers
) -> int:
    """Weigh each class and list them, heaviest first. Returns the weight of them all."""
    bins, weight = len(histogram) // len(weights), 0
    for label in range(len(weights)):
        rows = 0
        for cell in range(np.uint64(label * bins), np.uint64(label * bins + first_bins)):
            rows += histogram[cell]
        totals[label] = total = rows * weights[label]
        weight += total
        place = label
        while place and totals[ranked[place - 1]] < total:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = label
    return weight
