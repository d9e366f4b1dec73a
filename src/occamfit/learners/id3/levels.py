"""From a table to the grower's whole numbers, and from its splits back to conditions."""

from collections.abc import Sequence

import numpy as np

from occamfit.core.conditions import Condition, IsMissing, OneOf
from occamfit.learners.clock import Clock
from occamfit.learners.cuts import SortedColumn
from occamfit.learners.id3.entries import Small
from occamfit.learners.id3.kernels import Grid
from occamfit.learners.task import Task
from occamfit.tables.table import Column

# A set of many rare categories can fit any labels, and would win the first split.
_FEW_CATEGORIES = 32
_FEWEST_ROWS_OF_ONE_IN_MANY = 10


class Levels:
    """The fitting rows, in the task's shuffle. If the clock expires, only the first columns.

    Without a limit on cuts, the levels tell all different rows apart: a column whose rare
    categories share a level comes again at the end, with a level for each. In an ordered column,
    the cut at position i of `SortedColumn.cuts(most_cuts)` has the levels up to i + 1 below it.
    """

    def __init__(self, task: Task, most_cuts: int | None, clock: Clock) -> None:
        self.columns: list[Column] = []
        self._keys: list[Sequence[str]] = []
        self._most_cuts = most_cuts
        lines: list[tuple[Small, int]] = []
        in_reserve = []
        for column in task.table.columns:
            if lines and clock.expired():
                break
            clock.report("Sorting columns", len(lines) / len(task.table.columns))
            if column.kind != "text":
                lines.append(self._add_ordered(column))
                continue
            many = len(column.categories) > _FEW_CATEGORIES
            lines.append(self._add_text(column, _FEWEST_ROWS_OF_ONE_IN_MANY if many else 1))
            if most_cuts is None and len(self._keys[-1]) < len(column.categories):
                in_reserve.append(column)
        regular = len(lines)
        lines += [self._add_text(column, 1) for column in in_reserve]
        self.grid = Grid(
            np.stack([levels[task.order] for levels, _ in lines]),
            np.array([size for _, size in lines], dtype=np.int64),
            np.array([column.kind == "text" for column in self.columns]),
            task.table.labels.codes[task.order].astype(np.int32),
            regular,
        )

    def among(self, column: int, levels: Sequence[int]) -> Condition:
        name, keys = self.columns[column].name, self._keys[column]
        named = tuple(keys[level - 1] for level in levels if level)
        return OneOf(name, named, len(named) < len(levels)) if named else IsMissing(name)

    def _add_ordered(self, column: Column) -> tuple[Small, int]:
        values = np.array(column.values)
        ladder = SortedColumn(Column(column.name, column.kind, values))
        tops = ladder.values[ladder.below[ladder.steps(self._most_cuts)] - 1]
        levels = np.where(np.isnan(values), 0, tops.searchsorted(values) + 1)
        self.columns.append(column)
        self._keys.append(())
        return levels.astype(np.int32), len(tops) + 2

    def _add_text(self, column: Column, fewest_rows: int) -> tuple[Small, int]:
        rows = np.bincount(column.values + 1, minlength=len(column.categories) + 1)[1:]
        kept = np.flatnonzero(rows >= fewest_rows)
        # The spare last entry is where a gap's code, as an index, lands.
        level_of_code = np.append(np.full(len(rows), len(kept) + 1), 0).astype(np.int32)
        level_of_code[kept] = np.arange(1, len(kept) + 1)
        self.columns.append(column)
        self._keys.append([column.categories[code] for code in kept.tolist()])
        return level_of_code[column.values], len(kept) + 2
