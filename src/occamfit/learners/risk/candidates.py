"""The conditions that a score's lines and a risk tree's splits are chosen from."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.conditions import ALL_ROWS, Condition, IsMissing, OneOf
from occamfit.core.forms.criteria import Criterion
from occamfit.core.rounding import shortest
from occamfit.learners.binning import GAP_BIN, Binning, bin_columns
from occamfit.learners.column_tests import column_tests
from occamfit.learners.portable import LN_2, log
from occamfit.learners.risk.impurities import entropy
from occamfit.learners.risk.kernels import sum_by_bin
from occamfit.learners.risk.request import RiskRequest
from occamfit.learners.task import Task
from occamfit.tables.table import Rows

# The share of its bits that a condition must earn. A bound pays them all, since it allows for the
# worst case. From 0.05 to 0.4, cross-validated AUCs differ by under 0.002.
_SHARE_OF_BITS = 0.15
# As a share of the loss without any condition: what each further digit of a threshold must earn.
# It turns 68 into 70 unless the risk really jumps at 68, and costs no cross-validated AUC.
_PRICE_OF_A_DIGIT = 0.005
_LAST_FIVE = 0.3  # Of a digit.
_MOST_CUTS = 96  # Enough for every year of age, so that the round ones are among them.
_SHORT_LIST = 3  # So many categories are easier to read than "none of" the others.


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
        bins = bin_columns(task.table.columns, _MOST_CUTS, task.clock)
        self._binnings, self._ranks = bins.columns, bins.codes
        self._rank_of_bin: list[Indices] = []
        self._tests: list[_Candidate] = []
        bits, digits, signs = [], [], []
        for at, binning in enumerate(bins.columns):
            rank, tests = column_tests(binning, bins.codes[at], self.is_case)
            self._rank_of_bin.append(rank)
            self._ranks[at] = rank[bins.codes[at]]
            further = _further_digits(binning)
            for low, high, own_bits, _ in tests:
                self._tests.append(_Candidate(at, low, high))
                bits.append(own_bits)
                digits.append(further[high])
                signs.append(-request.monotone.get(binning.name, 0) * (high != GAP_BIN))
        nats = np.array(bits) * LN_2 + log(float(task.header.columns_considered))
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

    def criterion(self, candidate: int, answer: bool) -> Criterion:
        """For the rows that give this answer, in the words that are easiest to follow."""
        condition, binning = (
            self.condition(candidate),
            self._binnings[self._tests[candidate].column],
        )
        if isinstance(condition, IsMissing):
            return Criterion(condition, answer)
        if not np.isfinite(binning.bits[GAP_BIN]):
            condition = replace(condition, missing=not answer)  # A gap then scores nothing.
        if isinstance(condition, OneOf) and not answer:
            others = tuple(set(binning.categories) - set(condition.categories))
            if len(others) <= max(len(condition.categories), _SHORT_LIST):
                return Criterion(OneOf(condition.column, others, not condition.missing), True)
        return Criterion(condition, answer)


def _further_digits(binning: Binning) -> Floats:
    """For each bin, the digits of the threshold that ends it beyond those of the roundest one."""
    further = np.zeros(len(binning))
    if binning.cuts and binning.cuts.units is None:
        written = (shortest(limit).as_tuple().digits for limit in binning.cuts.limits)
        further[1:-1] = [max(len(it) - (1 - _LAST_FIVE) * (it[-1] == 5), 1) for it in written]
        further[1:-1] -= further[1:-1].min()
    return further
