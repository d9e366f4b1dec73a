"""Ruling out whole intervals of cuts, at every level of the search.

Arrays of *bounds* give, for each segment, a lower bound on the trees whose first cut lies in it.
Of two trees that cost the same, the one with the earlier first cut wins.
"""

import numpy as np

from occamfit.arrays import Indices, Integers
from occamfit.learners.jit import kernel
from occamfit.learners.tree.exact.sorted_rows import NO_CUT, SortedRows


def lowest_bound_first(data: SortedRows, bounds: Integers) -> Indices:
    """The features, starting where a good tree is most likely."""
    return np.asarray(np.minimum.reduceat(bounds, 2 * data.first_bin[:-1]).argsort(kind="stable"))


@kernel
def narrow(
    starts: Integers,
    segments: Integers,
    cuts: Integers,
    interval: tuple[int, int, int, int],
    best: tuple[int, int],
    known: Integers,
    bounds: Integers,
) -> tuple[int, int, int]:
    """Trim the cuts that cannot beat the best (cost, cut) off both ends, and pick one to try.

    The interval is [low, high), with a lower bound for the left and the right subtree of any cut.
    `known` are bounds from before. What is trimmed goes into `bounds`.
    """
    low, high, left, right = interval
    first = np.searchsorted(starts, low, "right") - 1
    while low < high:
        bound = max(known[first], left + right + segments[first])
        if (bound, low) < best:
            break
        bounds[first] = min(bounds[first], bound)
        first += 1
        low = starts[first]
    if low >= high:
        return low, NO_CUT, low
    last = first
    while starts[last + 1] < high:
        last += 1
    while last > first:
        bound = max(known[last], left + right + segments[last])
        if (bound, starts[last]) < best:
            # The edges of bins come first, since their histograms are ready.
            return low, starts[(first + last + 2) // 4 * 2], high
        bounds[last] = min(bounds[last], bound)
        high = starts[last]
        last -= 1
    new_low, middle, new_high = high, NO_CUT, low
    for cut in range(low, high):
        bound = max(known[first], left + right + cuts[cut])
        if (bound, cut) < best:
            new_low, new_high = min(new_low, cut), cut + 1
            if middle == NO_CUT or 2 * cut < low + high:
                middle = cut
        elif bound < bounds[first]:
            bounds[first] = bound
    return new_low, middle, new_high
