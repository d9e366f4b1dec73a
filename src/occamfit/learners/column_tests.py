"""The conditions that a line may ask of one column, for two classes.

Its bins are ranked so that each condition holds on a run of ranks.
"""

import math

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Indices
from occamfit.learners.binning import GAP_BIN, Binning, Codes
from occamfit.learners.cuts import GAPS_YES_BITS, set_size_bits
from occamfit.tables.text import looks_typed

Test = tuple[int, int, float, int]
"""A condition's lowest and highest rank, its bits and its pointers."""

# For each column. Rarer categories and longer sets cost more bits.
_MOST_SINGLE_CATEGORIES, _LARGEST_SET = 32, 8


def column_tests(
    binning: Binning, bins: Codes, labels: NDArray[np.uint8]
) -> tuple[Indices, list[Test]]:
    """Each bin's rank, and the tests."""
    if binning.cuts is None:
        rank, tests = _category_tests(binning, bins, labels)
    else:
        rank, tests = np.arange(len(binning)), _threshold_tests(binning)
    if math.isfinite(binning.bits[GAP_BIN]):
        tests.append((GAP_BIN, GAP_BIN, binning.bits[GAP_BIN], 1))
    return rank, tests


def _threshold_tests(binning: Binning) -> list[Test]:
    cuts = list(enumerate(binning.bits[1:-1].tolist(), start=1))
    tests = [(1, high, bits, 1) for high, bits in cuts]
    if math.isfinite(binning.bits[GAP_BIN]):
        tests += [(GAP_BIN, high, bits + GAPS_YES_BITS, 1) for high, bits in cuts]
    return tests


def _category_tests(
    binning: Binning, bins: Codes, labels: NDArray[np.uint8]
) -> tuple[Indices, list[Test]]:
    """Categories are ranked by the evidence for a class in them, so good sets lie at the ends."""
    rows = np.bincount(bins, minlength=len(binning))[1:-1]
    surplus = np.bincount(bins, labels - labels.mean(), len(binning))[1:-1]
    order = np.argsort(np.round(surplus / np.sqrt(rows), 6), kind="stable")
    rank, count = np.arange(len(binning)), len(order)
    rank[order + 1] = np.arange(1, count + 1)
    singles = np.sort(np.argsort(-rows[order], kind="stable")[:_MOST_SINGLE_CATEGORIES])
    sizes = range(2, min(count - 1, _LARGEST_SET + 1))
    runs = [(0, size) for size in reversed(sizes)] + [(at, at + 1) for at in singles.tolist()]
    runs += [(count - size, count) for size in sizes]
    tests = []
    for start, stop in runs if count > 1 else ():
        members = order[start:stop]
        typed = any(looks_typed(binning.categories[member]) for member in members)
        bits = set_size_bits(len(members), typed) + binning.bits[members + 1].sum()
        tests.append((start + 1, stop, bits, len(members)))
    return rank, tests
