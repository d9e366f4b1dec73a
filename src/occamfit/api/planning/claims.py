"""What a study is to certify, and the chance that it does on a given number of rows."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import binom

from occamfit.arrays import Floats, Integers
from occamfit.core.binomial import binomial_bound, log_tail
from occamfit.core.bounds import pointer_nats


@dataclass(frozen=True, kw_only=True)
class Claim(ABC):
    """A claim on a subset of the rows, which is certified if few enough of them are hits."""

    rate: float
    """The true chance that a row of the subset is a hit."""
    share: float
    """The subset's share of the population."""
    nats: float
    """ln(1/δ), plus the price of sharing δ and of the model."""
    _allowances: dict[int, int] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    @abstractmethod
    def margin(self) -> float:
        """Roughly how much faster the allowance grows than the hits, for each row."""

    @abstractmethod
    def certifies(self, hits: int, rows: int) -> bool:
        """If so, it does with fewer hits too, or with more rows."""

    def power(self, rows: Integers) -> Floats:
        """The chance of being certified, for each number of rows in the subset."""
        chances: Floats = binom.cdf(self.allowances(rows), rows, self.rate)
        return chances

    def allowance(self, rows: int) -> int:
        """The most hits that still certify the claim, or -1 if even none is too many."""
        return self._allowance_within(rows, -1, rows)

    def allowances(self, rows: Integers) -> Integers:
        """Many at once. They never fall as rows are added, so each narrows the others' search."""
        sizes = np.unique(rows)
        allowed = np.empty_like(sizes)

        def fill(start: int, stop: int, least: int, most: int) -> None:
            if least == most:
                allowed[start:stop] = least
            elif start < stop:
                middle = (start + stop) // 2
                allowed[middle] = found = self._allowance_within(int(sizes[middle]), least, most)
                fill(start, middle, least, found)
                fill(middle + 1, stop, found, most)

        fill(0, len(sizes), -1, int(sizes[-1]))
        return allowed[sizes.searchsorted(rows)]

    def _allowance_within(self, rows: int, least: int, most: int) -> int:
        if rows not in self._allowances:
            in_doubt = range(least + 1, most + 1)
            further = bisect_left(in_doubt, True, key=lambda hits: not self.certifies(hits, rows))
            self._allowances[rows] = least + further
        return self._allowances[rows]


@dataclass(frozen=True, kw_only=True)
class ErrorAtMost(Claim):
    """The error on the subset is at most `limit`. On a class, that is one minus its recall."""

    limit: float
    pointers: int = 0

    @property
    def margin(self) -> float:
        return self.limit - self.rate

    def certifies(self, hits: int, rows: int) -> bool:
        nats = self.nats + pointer_nats(self.pointers, max(round(rows / self.share), 1))
        unused = rows - self.pointers
        return hits < unused and log_tail(hits, unused, self.limit) <= -nats


@dataclass(frozen=True, kw_only=True)
class WidthAtMost(Claim):
    """The range for a band's risk is at most `width` wide.

    The range is widest when cases and controls are equally many, and as wide when they swap. So
    the hits are whichever of the two are fewer.
    """

    width: float

    @property
    def margin(self) -> float:
        return self.width

    def certifies(self, hits: int, rows: int) -> bool:
        if rows == 0 or 2 * hits > rows:
            return False
        # One tail tells whether the upper end is within reach, and is cheaper than finding it.
        reach = 1 - binomial_bound(rows - hits, rows, self.nats) + self.width
        return reach >= 1 or log_tail(hits, rows, reach) <= -self.nats

    def power(self, rows: Integers) -> Floats:
        allowed = self.allowances(rows)
        few_cases = binom.cdf(allowed, rows, self.rate)
        few_controls = binom.cdf(allowed, rows, 1 - self.rate)
        # The two events overlap only once they cover every outcome.
        chances: Floats = np.minimum(few_cases + few_controls, 1.0)
        return chances
