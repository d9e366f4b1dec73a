"""Class counts by pair of bins, updated from one subproblem to the next by the rows that differ."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from occamfit.learners.jit import kernel
from occamfit.learners.tree.exact.sorted_rows import SortedRows

Counts = NDArray[np.int32]
Bits = NDArray[np.uint64]

_MOST_BYTES = 1 << 26
"""For the counts of one set of rows. They grow as the square of the number of features."""


class FrequencyCounts(NamedTuple):
    histograms: Counts
    """For each of two sets of rows and each bin, a histogram of its rows over every feature."""
    counted: Bits
    """For each set and feature, the rows that those histograms count now."""
    incremental: bool
    """If not, there is room for one feature's histograms only, and each is counted afresh."""
    cumulative: Counts
    """For each edge of the current feature's bins, the histogram of the rows before it."""


def empty_counts(data: SortedRows, classes: int) -> FrequencyCounts:
    features, rows = data.position.shape
    bins, widest = int(data.first_bin[-1]), np.diff(data.first_bin).max()
    incremental = 4 * classes * bins**2 <= _MOST_BYTES
    histograms = np.zeros((2, bins if incremental else widest, classes * bins), np.int32)
    counted = np.zeros((2, features, (rows + 63) // 64), np.uint64)
    cumulative = np.zeros((widest + 1, classes * bins), np.int32)
    return FrequencyCounts(histograms, counted, incremental, cumulative)


@kernel
def accumulate(
    data: SortedRows, counts: FrequencyCounts, sets: Bits, feature: int
) -> tuple[Counts, int]:
    """Fill `cumulative`, and return the histogram of all the rows and the work done.

    The rows are the only set or, given two, the second without the first.
    """
    first = data.first_bin[feature] if counts.incremental else 0
    bins, work = data.first_bin[feature + 1] - data.first_bin[feature], 0
    for at in range(len(sets)):
        histograms, counted = counts.histograms[at, first : first + bins], counts.counted[at]
        work += _update(data, feature, histograms, counted[feature], sets[at], counts.incremental)
    for edge in range(bins):
        before, after = counts.cumulative[edge], counts.cumulative[edge + 1]
        child, parent = counts.histograms[0, first + edge], counts.histograms[1, first + edge]
        for cell in range(len(after)):
            added = parent[cell] - child[cell] if len(sets) == 2 else child[cell]
            after[cell] = before[cell] + added
    return counts.cumulative[bins], work


@kernel
def _update(
    data: SortedRows, feature: int, histograms: Counts, counted: Bits, rows: Bits, kept: bool
) -> int:
    """Make the feature's histograms count `rows`. Returns the work done."""
    changes = size = 0
    for word in range(len(rows)):
        changes += _ones(rows[word] ^ counted[word])
        size += _ones(rows[word])
    if changes >= size or not kept:
        histograms[:], counted[:], changes = 0, 0, size
    one, bins, cells = np.uint64(1), data.bins[feature], data.cells
    for word in range(len(rows)):
        wanted = rows[word]
        pending, counted[word] = wanted ^ counted[word], wanted
        while pending:
            bit = trailing_zeros(pending)
            pending &= pending - one
            row, step = np.uint64(64 * word) + bit, 2 * np.int32(wanted >> bit & one) - 1
            own_bin = bins[row]
            for other in range(np.uint64(cells.shape[1])):
                histograms[own_bin, cells[row, other]] += step
    return int(changes * (cells.shape[1] + 2) + 2 * len(rows) + histograms.size // 4)


@kernel
def _ones(word: np.uint64) -> int:
    # The compiler turns this loop into one instruction.
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
