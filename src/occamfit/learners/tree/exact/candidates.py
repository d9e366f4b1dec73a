"""The candidate splits of a table, as axes for the search and as conditions for its result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices
from occamfit.core.conditions import Condition, IsMissing, OneOf
from occamfit.learners.cuts import GAPS_YES_BITS, SortedColumn, gap_bits, set_size_bits
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.exact.grid import Axis
from occamfit.tables.table import MISSING, Column, Table, Target
from occamfit.tables.text import looks_typed

ALL_SETS_UP_TO = 6
"""The most categories, a gap counting as one, for which every set is a candidate."""
_SINGLES = 16
_RATE_ORDERS = 3


@dataclass(frozen=True, eq=False)
class Thresholds:
    """A number or date column, with its gaps at one end."""

    column: Column
    ladder: SortedColumn
    axis: Axis
    gaps_first: bool

    @cached_property
    def bits(self) -> Floats:
        bits = self.ladder.cuts().bits
        if self.gaps_first:
            return bits + GAPS_YES_BITS
        gaps = self.ladder.rows - len(self.ladder.values)
        return np.append(bits, gap_bits(gaps, self.ladder.rows)) if gaps else bits

    @property
    def pointers(self) -> Indices:
        return np.ones_like(self.axis.cuts)

    def prices(self, costs: Costs) -> Floats:
        # Pricing every threshold can take longer than a search that ignores bits.
        bits = self.bits if costs.per_bit else np.zeros(len(self.axis.cuts))
        return costs.per_bit * bits + costs.per_pointer

    def condition(self, cut: int, costs: Costs, left: Indices, right: Indices) -> Condition:
        """The cheapest that parts these rows as the cut does."""
        values, step = self.column.values, int(self.axis.cuts.searchsorted(cut))
        if step == len(self.ladder.below):
            return IsMissing(self.column.name)
        if costs.per_bit:
            return self.ladder.priced(np.array([step])).condition(0, self.gaps_first)
        low = np.fmax.reduce(values[left], initial=self.ladder.values[0])
        high = np.fmin.reduce(values[right], initial=self.ladder.values[-1])
        return self.ladder.separate(low, high, self.gaps_first)


@dataclass(frozen=True, eq=False)
class Sets:
    """A text column's categories in some order. A cut is named by the set on either side of it."""

    column: Column
    ranked: Indices
    sizes: Indices
    """For each cut, how many of `ranked` go left."""

    @cached_property
    def _counts(self) -> Indices:
        return np.bincount(self.column.values + 1)[self.ranked + 1]

    @cached_property
    def axis(self) -> Axis:
        rank = np.empty(len(self.column.categories) + 1, np.min_scalar_type(len(self.ranked)))
        rank[self.ranked] = np.arange(len(self.ranked))
        order = np.argsort(rank[self.column.values], kind="stable")
        return Axis(order, self._counts.cumsum()[self.sizes - 1])

    @cached_property
    def pointers(self) -> Indices:
        """For the left set of each cut, then for the right."""
        return np.maximum(self._sides(self.ranked != MISSING).astype(np.intp), 1)

    @cached_property
    def bits(self) -> Floats:
        """For the left set of each cut, then for the right."""
        rows, gap = len(self.column.values), self.ranked == MISSING
        typed = [
            code != MISSING and looks_typed(self.column.categories[code]) for code in self.ranked
        ]
        bits = np.vectorize(set_size_bits)(self.pointers, self._sides(np.array(typed)) > 0)
        bits += self._sides(np.where(gap, GAPS_YES_BITS, np.log2(rows / self._counts)))
        return np.where(self._sides(~gap), bits, gap_bits(self._counts[gap].sum(), rows))

    def _sides(self, amounts: Floats | NDArray[np.bool_]) -> Floats:
        before = amounts.cumsum(dtype=np.float64)[self.sizes - 1]
        return np.array([before, amounts.sum() - before])

    def _offers(self, costs: Costs) -> Floats:
        return costs.per_bit * self.bits + costs.per_pointer * self.pointers

    def prices(self, costs: Costs) -> Floats:
        prices: Floats = self._offers(costs).min(axis=0)
        return prices

    def condition(self, cut: int, costs: Costs, left: Indices, right: Indices) -> Condition:
        index = self.axis.cuts.searchsorted(cut)
        side = np.lexsort((self.bits[:, index], self._offers(costs)[:, index]))[0]
        codes = np.split(self.ranked, [self.sizes[index]])[side].tolist()
        keys = tuple(self.column.categories[code] for code in codes if code != MISSING)
        name = self.column.name
        return OneOf(name, keys, MISSING in codes) if keys else IsMissing(name)


Family = Thresholds | Sets


def families_of(column: Column, labels: Target) -> list[Family]:
    """Axes whose cuts, taken together, are the column's candidates."""
    found = _sets(column, labels) if column.kind == "text" else _thresholds(column)
    return [family for family in found if len(family.axis.cuts)]


def describe(table: Table) -> str:
    """The candidates in plain words."""
    texts = [column for column in table.columns if column.kind == "text"]
    crowded = [column.name for column in texts if len(_groups(column)) > ALL_SETS_UP_TO]
    kinds = ["threshold"] * (len(texts) < len(table.columns)) + ["set of categories"] * bool(texts)
    words = f"every {' and every '.join(kinds or ['threshold'])}"
    if crowded:
        names = ", ".join(crowded) if len(crowded) <= 4 else f"{len(crowded)} columns"
        words += (
            f", except that {names} offered only the {_SINGLES} commonest categories one at a time"
            " and sets in order of class rate"
        )
    return words


def _thresholds(column: Column) -> Iterator[Family]:
    ladder, order = SortedColumn(column), np.argsort(column.values)
    present = len(ladder.values)
    gaps = ladder.rows - present
    family = Thresholds(column, ladder, Axis(order, ladder.below), gaps_first=False)
    if gaps and present:
        yield replace(family, axis=Axis(order, np.append(ladder.below, present)))
        yield replace(family, axis=Axis(np.roll(order, gaps), ladder.below + gaps), gaps_first=True)
    else:
        yield family


def _groups(column: Column) -> list[int]:
    """The codes that occur, commonest first."""
    counts = np.bincount(column.values + 1)
    codes: list[int] = (np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)] - 1).tolist()
    return codes


def _sets(column: Column, labels: Target) -> Iterator[Family]:
    groups = _groups(column)

    def chain(front: Sequence[int], back: Sequence[int], sizes: Sequence[int]) -> Sets:
        ranked = [*front, *sorted(set(groups) - {*front, *back}), *back]
        return Sets(column, np.array(ranked, np.intp), np.array(sizes, np.intp))

    if len(groups) <= ALL_SETS_UP_TO:
        # The commonest always goes right, or each split would come twice.
        for base, added in _nested_sets(groups[1:]):
            yield chain(base + added, (), range(len(base) or 1, len(base + added) + 1))
        return
    singles = groups[:_SINGLES]
    for first, last in zip_longest(singles[::2], singles[1::2], fillvalue=groups[0]):
        yield chain([first], [last], [1, len(groups) - 1])
    for rates in _class_rates(column, labels):
        yield chain(sorted(groups, key=rates.__getitem__), (), range(1, len(groups)))


def _nested_sets(items: list[int]) -> list[tuple[list[int], list[int]]]:
    """Every subset once, in the fewest chains: each is a base, and items to add one by one.

    This is the symmetric chain decomposition of de Bruijn, Tengbergen and Kruyswijk.
    """
    chains: list[tuple[list[int], list[int]]] = [([], [])]
    for item in items:
        shorter = [([*base, item], added[:-1]) for base, added in chains if added]
        chains = [(base, [*added, item]) for base, added in chains] + shorter
    return chains


def _class_rates(column: Column, labels: Target) -> Iterator[Floats]:
    """For the commonest classes, the share of each category's rows; the gap's comes last."""
    size = len(column.categories) + 1
    codes, counts = column.values % size, np.bincount(labels.codes)
    rows = np.bincount(codes, minlength=size).clip(min=1)
    for label in np.argsort(-counts, kind="stable")[: min(_RATE_ORDERS, math.comb(len(counts), 2))]:
        yield np.bincount(codes[labels.codes == label], minlength=size) / rows
