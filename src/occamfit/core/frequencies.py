"""Counting, class by class, the rows that give each constant. Counts add up over parts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Integers, Mask
from occamfit.tables.table import Column, Table


@dataclass(frozen=True)
class Span:
    """The rows with low < value <= high."""

    column: str
    low: float
    high: float


@dataclass(frozen=True)
class Category:
    column: str
    key: str


class Matcher(Protocol):
    """Any other set of rows. It must be hashable, and judge each row by that row alone."""

    def matches(self, table: Table) -> Mask: ...


@dataclass(frozen=True)
class Gap:
    column: str

    def matches(self, table: Table) -> Mask:
        return table.by_name[self.column].gaps()


RowSet = Span | Category | Matcher


@dataclass(frozen=True, eq=False)
class Frequencies:
    """All that a code may know of the table: rows by class, in all and in some sets."""

    class_rows: Integers
    counts: Mapping[RowSet, Integers]

    @property
    def rows(self) -> int:
        return int(self.class_rows.sum())

    def __add__(self, other: "Frequencies") -> "Frequencies":
        counts = {row_set: count + other.counts[row_set] for row_set, count in self.counts.items()}
        return Frequencies(self.class_rows + other.class_rows, counts)


def count_frequencies(
    row_sets: Iterable[RowSet], table: Table, labels: NDArray[np.int32], classes: int
) -> Frequencies:
    counts: dict[RowSet, Integers] = {}
    spans: dict[str, list[Span]] = defaultdict(list)
    categories: dict[str, list[Category]] = defaultdict(list)
    for row_set in dict.fromkeys(row_sets):
        if isinstance(row_set, Span):
            spans[row_set.column].append(row_set)
        elif isinstance(row_set, Category):
            categories[row_set.column].append(row_set)
        else:
            counts[row_set] = np.bincount(labels[row_set.matches(table)], minlength=classes)
    class_rows = np.bincount(labels, minlength=classes)
    # Narrow integers get NumPy's radix sort.
    by_class = np.argsort(labels.astype(np.min_scalar_type(classes)), kind="stable")
    for name, wanted in spans.items():
        found = _count_spans(wanted, table.by_name[name].values[by_class], class_rows)
        counts.update(zip(wanted, found, strict=True))
    for name, named in categories.items():
        found = _count_categories(named, table.by_name[name], labels, classes)
        counts.update(zip(named, found, strict=True))
    return Frequencies(class_rows, counts)


def cross_tabulate(
    first: NDArray[np.integer], second: NDArray[np.integer], shape: tuple[int, int]
) -> Integers:
    cells = first.astype(np.intp) * shape[1] + second
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def chi_square(first: NDArray[np.integer], second: NDArray[np.integer]) -> tuple[float, int]:
    """Pearson's statistic for two codings of the same rows, and its degrees of freedom."""
    counts = cross_tabulate(first, second, (int(first.max()) + 1, int(second.max()) + 1))
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(first)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(((counts - expected) ** 2 / expected).sum()), freedom


def _count_spans(spans: list[Span], by_class: Floats, class_rows: Integers) -> Integers:
    """Sorts `by_class` in place, so the work does not grow with the number of spans."""
    ends = np.array([(span.low, span.high) for span in spans])
    counts = np.empty((len(spans), len(class_rows)), dtype=np.int64)
    for index, (start, stop) in enumerate(pairwise([0, *np.cumsum(class_rows)])):
        values = by_class[start:stop]
        values.sort()
        counts[:, index] = np.diff(np.searchsorted(values, ends, side="right"))[:, 0]
    return counts


def _count_categories(
    named: list[Category], column: Column, labels: NDArray[np.int32], classes: int
) -> Integers:
    # Other categories and gaps share a last line, which is dropped.
    line_of_code = np.full(len(column.categories) + 1, len(named))
    for line, category in enumerate(named):
        if category.key in column.code_of:
            line_of_code[column.code_of[category.key]] = line
    return cross_tabulate(line_of_code[column.values], labels, (len(named) + 1, classes))[:-1]
