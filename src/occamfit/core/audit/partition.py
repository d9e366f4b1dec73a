"""Dividing rows by one column: into groups, risk bands or periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats
from occamfit.core.conditions import AtMost, IsMissing, Path
from occamfit.core.phrases import value_text
from occamfit.tables.reading import PLAINLY, ColumnReading
from occamfit.tables.table import Column, Kind

Unit = Literal["day", "week", "month", "quarter", "year"]
Split = Literal["values", "cuts", "chosen"] | Unit
Cell = str | float | None
"""A category's key, a number, a band's position, a period's first day, or None for the gaps."""

UNITS: tuple[Unit, ...] = ("day", "week", "month", "quarter", "year")
PROBABILITY_CUTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_MILLISECONDS_IN_A_DAY = 86_400_000
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Coding(NamedTuple):
    """Each row's position in `cells`. A cell may have no rows."""

    cells: Sequence[Cell]
    codes: NDArray[np.integer]


@dataclass(frozen=True)
class Partition:
    column: str
    kind: Kind
    split: Split = "values"
    """Both "cuts" and "chosen" give bands, but the rows had a say in the second."""
    cuts: tuple[float, ...] = ()
    cells: tuple[Cell, ...] = ()
    """Those that have rows, in order. They are known once the rows are counted."""
    spellings: tuple[str, ...] = ()
    """For each of them that is a category."""
    reading: ColumnReading = PLAINLY
    """For the unit or the levels of its numbers."""

    def code(self, column: Column) -> Coding:
        if self.kind == "text":
            return Coding([*column.categories, None], column.values % (len(column.categories) + 1))
        filled = ~column.gaps()
        distinct, which = np.unique(self._numbers(column.values[filled]), return_inverse=True)
        codes = np.full(len(filled), len(distinct))
        codes[filled] = which
        cells = np.datetime_as_string(distinct) if self.kind == "date" else distinct
        return Coding([*cells.tolist(), None], codes)

    def _numbers(self, values: Floats) -> NDArray[Any]:
        if self.kind == "number":
            return values + 0.0 if self.split == "values" else np.searchsorted(self.cuts, values)
        days = (values // _MILLISECONDS_IN_A_DAY).astype(np.int64)
        if self.split == "week":
            days -= (days + 3) % 7  # 1970 began on a Thursday.
        elif self.split != "day":
            months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
            months -= months % _MONTHS_IN[self.split]
            return months.astype("datetime64[M]").astype("datetime64[D]")
        return days.astype("datetime64[D]")

    def path(self, cell: Cell) -> Path:
        """A band, or the gaps, as a rule."""
        if cell is None:
            return ((IsMissing(self.column), True),)
        at = int(cell)
        above = [(AtMost(self.column, cut, missing=True), False) for cut in self.cuts[:at][-1:]]
        up_to = [(AtMost(self.column, cut), True) for cut in self.cuts[at : at + 1]]
        return (*above, *up_to)

    def value(self, index: int) -> str | float | None:
        """A category, number or period as its user would write it."""
        cell = self.cells[index]
        if self.reading.levels and self.split == "values" and cell is not None:
            return self.reading.levels[int(cell) - 1]
        if not isinstance(cell, str):
            return int(cell) if cell is not None and cell == int(cell) else cell
        if self.kind == "text":
            return self.spellings[index]
        if self.split == "quarter":
            return f"{cell[:4]}-Q{(int(cell[5:7]) + 2) // 3}"
        return cell[: {"year": 4, "month": 7}.get(self.split)]

    def words(self, index: int) -> str:
        name, cell = self.column, self.cells[index]
        if cell is None:
            return f"{name} is missing"
        if self.kind == "date":
            return f"{name} in {'the week of ' * (self.split == 'week')}{self.value(index)}"
        if self.split == "values":
            return f"{name} = {self.value(index)}"
        at, ends = int(cell), [value_text(cut, self.reading) for cut in self.cuts]
        if at == len(ends):
            return f"{name} > {ends[-1]}"
        return f"{ends[at - 1]} < " * (at > 0) + f"{name} ≤ {ends[at]}"
