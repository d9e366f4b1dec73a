"""The distance between two rows, to the last bit. docs/classic-learners.md specifies it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices
from occamfit.core.forms.voting import as_numbers
from occamfit.tables.table import Table

_CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Scale:
    """A column of numbers or dates, compared in multiples of `unit`."""

    column: str
    unit: float
    fill: float
    """The value that stands in for a gap."""


@dataclass(frozen=True)
class Categories:
    """A text column, compared for equality."""

    column: str
    keys: tuple[str, ...]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {key: at for at, key in enumerate(self.keys)}


Feature = Scale | Categories


def cells_of(table: Table, axes: Sequence[Feature]) -> Floats:
    """A line for each row, with NaN for gaps and positions for categories."""
    cells = np.empty((len(axes), table.rows))
    for line, axis in zip(cells, axes, strict=True):
        positions = axis.positions if isinstance(axis, Categories) else {}
        line[:] = as_numbers(table.by_name[axis.column], positions)
    return np.ascontiguousarray(cells.T)


@dataclass(frozen=True, eq=False)
class Points:
    """Rows, divided into what is subtracted and what is matched."""

    numbers: Floats
    """With the gaps filled."""
    codes: NDArray[np.int32]
    """From 0 up: the categories, then whether there is a gap in each column that stores any."""
    lone_gaps: Indices
    """How many gaps each row has in the columns that store none."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Indices | slice) -> "Points":
        return Points(self.numbers[rows], self.codes[rows], self.lone_gaps[rows])


class Distance:
    """From any row to the stored ones."""

    def __init__(self, axes: Sequence[Feature], stored: Floats) -> None:
        self._scaled = np.array([isinstance(axis, Scale) for axis in axes])
        self._gappy = np.isnan(stored).sum(axis=0)[self._scaled] > 0
        self.units = np.array([axis.unit for axis in axes if isinstance(axis, Scale)])
        self.fills = np.array([axis.fill for axis in axes if isinstance(axis, Scale)])
        self.stored = self.points(stored)

    def points(self, cells: Floats) -> Points:
        numbers = cells.compress(self._scaled, axis=1)
        gaps = np.isnan(numbers)
        np.copyto(numbers, self.fills, where=gaps)
        categories = np.nan_to_num(cells[:, ~self._scaled] + 1, nan=0).astype(np.int32)
        codes = np.ascontiguousarray(np.hstack([categories, gaps[:, self._gappy]]))
        return Points(numbers, codes, (gaps & ~self._gappy).sum(axis=1))

    def squared(self, points: Points, asked: Indices, stored: Indices) -> Floats:
        """For each pair of one of these points and a stored row."""
        result = np.empty(len(asked))
        step = max(1, _CELLS_AT_ONCE // len(self._scaled))
        for start in range(0, len(asked), step):
            pairs = slice(start, start + step)
            result[pairs] = self._squared(points, asked[pairs], stored[pairs])
        return result

    @np.errstate(over="ignore", under="ignore")
    def _squared(self, points: Points, asked: Indices, stored: Indices) -> Floats:
        mismatches = points.lone_gaps[asked]
        if points.codes.size:
            differ = points.codes.take(asked, axis=0) != self.stored.codes.take(stored, axis=0)
            mismatches += differ.sum(axis=1)
        if not len(self.units):
            return mismatches.astype(np.float64)
        terms = points.numbers.take(asked, axis=0) - self.stored.numbers.take(stored, axis=0)
        terms /= self.units
        terms *= terms
        # Unlike `sum`, which adds in pairs, this goes strictly from left to right.
        squared: Floats = terms.cumsum(axis=1)[:, -1] + mismatches
        return squared
