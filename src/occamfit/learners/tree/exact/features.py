"""The candidate splits. A column becomes *features*: orders of the rows, with places to cut them.

A feature's `cuts` give the number of rows that go left: rising, above 0 and below all rows.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.conditions import Condition, IsMissing, OneOf
from occamfit.learners.cuts import GAPS_YES_BITS, SortedColumn, gap_bits, set_size_bits
from occamfit.learners.portable import log2
from occamfit.learners.tree.costs import Costs
from occamfit.tables.table import MISSING, Column, Table, Target
from occamfit.tables.text import looks_typed, some_of

# Sets double with each category, and time rises steeply with the features, so these allow a
# column at most 11. They define what "optimal" is claimed over.
_ALL_SETS_UP_TO, _SINGLES, _RATE_ORDERS = 6, 16, 3
_THAT_ROWS_GIVE = (
    " that the rows give (a threshold is a row's value or that value rounded up, and lies below"
    " its column's largest)"
)


@dataclass(frozen=True, eq=False)
class ThresholdFeature:
    """A number or date column, with its gaps at one end."""

    column: Column
    steps: SortedColumn
    order: Indices
    cuts: Indices
    gaps_first: bool = False

    @cached_property
    def bits(self) -> Floats:
        bits = self.steps.cuts().bits
        if self.gaps_first:
            return bits + GAPS_YES_BITS
        gaps = self.steps.rows - len(self.steps.values)
        return np.append(bits, gap_bits(gaps, self.steps.rows)) if gaps else bits

    @property
    def pointers(self) -> Indices:
        return np.ones_like(self.cuts)

    def prices(self, costs: Costs) -> Floats:
        # Pricing every threshold can take longer than a search that ignores bits.
        bits = self.bits if costs.per_bit else np.zeros(len(self.cuts))
        return costs.per_bit * bits + costs.per_pointer

    def condition(self, cut: int, costs: Costs, left: Indices, right: Indices) -> Condition:
        """The cheapest that parts these rows as the cut does."""
        values, step = self.column.values, int(self.cuts.searchsorted(cut))
        if step == len(self.steps.below):
            return IsMissing(self.column.name)
        if costs.per_bit:
            return self.steps.priced(np.array([step])).condition(0, self.gaps_first)
        low = np.fmax.reduce(values[left], initial=self.steps.values[0])
        high = np.fmin.reduce(values[right], initial=self.steps.values[-1])
        return self.steps.separate(low, high, self.gaps_first)


class CategoryFeature:
    """A text column's categories in some order. A cut is named by the set on either side of it.

    `bits` and `pointers` have a line for the left sets and a line for the right sets.
    """

    def __init__(self, column: Column, ranked: Sequence[int], sizes: Sequence[int]) -> None:
        """For each cut, `sizes` says how many of the `ranked` codes go left."""
        self.column, self._ranked, self._sizes = column, np.array(ranked), np.array(sizes, np.intp)
        rank = np.empty(len(column.categories) + 1, np.min_scalar_type(len(ranked)))
        rank[self._ranked] = np.arange(len(ranked))
        self._counts = np.bincount(column.values + 1)[self._ranked + 1]
        self.order = np.argsort(rank[column.values], kind="stable")
        self.cuts: Indices = self._counts.cumsum()[self._sizes - 1]
        self.pointers = np.maximum(self._sums(self._ranked != MISSING).astype(np.intp), 1)

    @cached_property
    def bits(self) -> Floats:
        rows, gap, names = len(self.order), self._ranked == MISSING, self.column.categories
        typed = np.array([code != MISSING and looks_typed(names[code]) for code in self._ranked])
        bits = np.vectorize(set_size_bits)(self.pointers, self._sums(typed) > 0)
        bits += self._sums(np.where(gap, GAPS_YES_BITS, log2(rows / self._counts)))
        return np.where(self._sums(~gap), bits, gap_bits(self._counts[gap].sum(), rows))

    def _sums(self, amounts: Floats | Mask) -> Floats:
        before = amounts.cumsum(dtype=np.float64)[self._sizes - 1]
        return np.array([before, amounts.sum() - before])

    def _prices_by_side(self, costs: Costs) -> Floats:
        return costs.per_bit * self.bits + costs.per_pointer * self.pointers

    def prices(self, costs: Costs) -> Floats:
        return np.asarray(self._prices_by_side(costs).min(axis=0))

    def condition(self, cut: int, costs: Costs, left: Indices, right: Indices) -> Condition:
        index, name = self.cuts.searchsorted(cut), self.column.name
        side = np.lexsort((self.bits[:, index], self._prices_by_side(costs)[:, index]))[0]
        codes = np.split(self._ranked, [self._sizes[index]])[side].tolist()
        keys = tuple(self.column.categories[code] for code in codes if code != MISSING)
        return OneOf(name, keys, MISSING in codes) if keys else IsMissing(name)


Feature = ThresholdFeature | CategoryFeature


def features_of(column: Column, labels: Target) -> Iterator[Feature]:
    found = _sets(column, labels) if column.kind == "text" else _thresholds(column)
    return (feature for feature in found if len(feature.cuts))


def describe(table: Table, priced: bool) -> str:
    """The candidates in plain words. If bits are `priced`, two names for one split differ."""
    texts = [column for column in table.columns if column.kind == "text"]
    crowded = [column.name for column in texts if len(_commonest_first(column)) > _ALL_SETS_UP_TO]
    kinds = ["threshold"] * (len(texts) < len(table.columns)) + ["set of categories"] * bool(texts)
    words = f"every {' and every '.join(kinds)}{_THAT_ROWS_GIVE * priced}"
    if crowded:
        words += (
            f", except that {some_of(crowded, 4)} offered only the {_SINGLES} commonest categories"
            " one at a time and sets in order of class rate"
        )
    return words


def _thresholds(column: Column) -> Iterator[Feature]:
    steps, order = SortedColumn(column), np.argsort(column.values)
    gaps = steps.rows - len(steps.values)
    if 0 < gaps < steps.rows:
        yield ThresholdFeature(column, steps, order, np.append(steps.below, len(steps.values)))
        yield ThresholdFeature(column, steps, np.roll(order, gaps), steps.below + gaps, True)
    else:
        yield ThresholdFeature(column, steps, order, steps.below)


def _commonest_first(column: Column) -> list[int]:
    counts = np.bincount(column.values + 1)
    return [int(at) - 1 for at in np.argsort(-counts, kind="stable") if counts[at]]


def _sets(column: Column, labels: Target) -> Iterator[Feature]:
    codes = _commonest_first(column)

    def feature(front: list[int], back: list[int], sizes: Sequence[int]) -> Feature:
        return CategoryFeature(column, front + sorted(set(codes) - {*front, *back}) + back, sizes)

    if len(codes) <= _ALL_SETS_UP_TO:
        # The commonest always goes right, or each split would come twice.
        for base, added in _nested_sets(codes[1:]):
            yield feature(base + added, [], range(len(base) or 1, len(base + added) + 1))
        return
    for first, last in zip_longest(codes[:_SINGLES:2], codes[1:_SINGLES:2], fillvalue=codes[0]):
        yield feature([first], [last], [1, len(codes) - 1])
    class_rows, rows = np.bincount(labels.codes), np.bincount(column.values + 1)
    orders = min(_RATE_ORDERS, math.comb(len(class_rows), 2))
    for label in np.argsort(-class_rows, kind="stable")[:orders]:
        hits = np.bincount(column.values + 1, weights=labels.codes == label)
        rates = {code: hits[code + 1] / rows[code + 1] for code in codes}
        yield feature(sorted(codes, key=rates.__getitem__), [], range(1, len(codes)))


def _nested_sets(items: list[int]) -> list[tuple[list[int], list[int]]]:
    """Every subset once, in the fewest chains: each is a base, and items to add one by one.

    This is the symmetric chain decomposition of de Bruijn, Tengbergen and Kruyswijk.
    """
    chains: list[tuple[list[int], list[int]]] = [([], [])]
    for item in items:
        shorter = [([*base, item], added[:-1]) for base, added in chains if added]
        chains = [(base, [*added, item]) for base, added in chains] + shorter
    return chains
