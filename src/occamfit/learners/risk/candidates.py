"""The conditions that a score's lines and a risk tree's splits are chosen from."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.conditions import ALL_ROWS, Condition
from occamfit.core.rounding import shortest
from occamfit.learners.binning import GAP_BIN, Binning, bin_columns
from occamfit.learners.column_tests import MOST_CUTS, column_tests
from occamfit.learners.portable import LN_2, log
from occamfit.learners.risk.kernels import sum_by_bin
from occamfit.learners.risk.request import RiskRequest
from occamfit.learners.task import Task
from occamfit.tables.table import Rows

# The share of its bits that a condition must earn. A bound pays them all, since it allows for the
# worst case. From 0.05 to 0.4, cross-validated AUCs differ by under 0.002.
_SHARE_OF_BITS = 0.15
# As a share of the loss without any condition: what each further digit of a threshold must earn.
_PRICE_OF_A_DIGIT = 3e-4


class _Candidate(NamedTuple):
    column: int
    low: int
    high: int
    """It holds for the ranks from `low` to `high`."""


class Candidates:
    """Each is known by its position in `prices` and `signs`."""

    def __init__(self, task: Task, request: RiskRequest) -> None:
        self.is_case = (task.table.labels.codes == request.event).astype(np.uint8)
        self.log_odds = log(task.class_rows[request.event] / task.class_rows[1 - request.event])
        bins = bin_columns(task.table.columns, MOST_CUTS, task.clock)
        self._binnings, self._ranks = bins.columns, bins.codes
        self._rank_of_bin: list[Indices] = []
        self._tests: list[_Candidate] = []
        bits, digits, signs = [], [], []
        for at, binning in enumerate(bins.columns):
            rank, tests = column_tests(binning, bins.codes[at], self.is_case)
            self._rank_of_bin.append(rank)
            self._ranks[at] = rank[bins.codes[at]]
            for low, high, own_bits, _ in tests:
                self._tests.append(_Candidate(at, low, high))
                bits.append(own_bits)
                digits.append(_further_digits(binning, high))
                signs.append(-request.monotone.get(binning.name, 0) * (high != GAP_BIN))
        nats = np.array(bits) * LN_2 + log(float(len(task.table.columns)))
        loss = entropy(float(task.table.rows), float(self.is_case.sum()))
        self.prices: Floats = _SHARE_OF_BITS * nats + _PRICE_OF_A_DIGIT * loss * np.array(digits)
        """In nats of log loss."""
        self.signs = np.array(signs, dtype=np.int64)
        """1 if the rows that say "yes" must have the higher risk, -1 if the lower, or else 0."""
        self._by_row = np.ascontiguousarray(self._ranks.T)
        self._first_bin = np.cumsum([0, *map(len, bins.columns)])
        columns, lows, highs = np.array(self._tests, dtype=np.intp).reshape(-1, 3).T
        self._starts = self._first_bin[columns] + lows
        self._stops = self._first_bin[columns] + highs + 1

    def __len__(self) -> int:
        return len(self._tests)

    def answers(self, candidate: int) -> Mask:
        column, low, high = self._tests[candidate]
        return np.asarray((low <= self._ranks[column]) & (self._ranks[column] <= high))

    def sums(self, group_of_row: Indices, values: Floats, rows: Rows = ALL_ROWS) -> Floats:
        """For each candidate, the sum of the lines of `values` over the rows that say "yes"."""
        by_bin = np.zeros((self._first_bin[-1] + 1, values.shape[1]))
        sum_by_bin(self._by_row[rows], self._first_bin, group_of_row[rows], values, by_bin[1:])
        below = by_bin.cumsum(axis=0)
        return np.asarray(below[self._stops] - below[self._starts])

    def counts(self, rows: Rows = ALL_ROWS) -> Floats:
        """Of these rows, how many say "yes" to each candidate, and how many of those are cases."""
        return self.sums(self.is_case.astype(np.intp), np.array([[1.0, 0], [1, 1]]), rows).T

    @cached_property
    def cases(self) -> Floats:
        return np.array(self.counts()[1])

    def condition(self, candidate: int) -> Condition:
        column, low, high = self._tests[candidate]
        rank = self._rank_of_bin[column]
        return self._binnings[column].condition((low <= rank) & (rank <= high))

    def has_gaps(self, candidate: int) -> bool:
        return bool(np.isfinite(self._binnings[self._tests[candidate].column].bits[GAP_BIN]))


def entropy(rows: Floats | float, cases: Floats | float) -> Floats:
    """The log loss, in nats, of giving some rows their own share of cases as their risk."""
    counts = np.array([rows, cases, rows - cases])
    terms = counts * log(counts.clip(min=1e-9))
    return np.asarray(terms[0] - terms[1] - terms[2])


def _further_digits(binning: Binning, high: int) -> float:
    """Those of a threshold after its first. A last 5 is half as hard to remember as another."""
    if binning.cuts is None or binning.cuts.units is not None or high == GAP_BIN:
        return 0.0
    digits = shortest(binning.cuts.limits[high - 1]).as_tuple().digits
    return max(len(digits) - 1 - (digits[-1] == 5) / 2, 0.0)
