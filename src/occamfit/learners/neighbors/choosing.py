"""Choosing k and the metric by leave-one-out. One query a metric gives the error of every k."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from occamfit.arrays import Indices
from occamfit.core.forms.voting import plurality
from occamfit.core.knn.distance import Feature, cells_of
from occamfit.core.knn.index import NearestRows
from occamfit.learners.neighbors.metrics import by_relevance
from occamfit.learners.task import Task

COUNTS = (1, 3, 5, 7, 9, 13, 17, 25, 33, 49, 65)
UNTUNED_COUNT = 5
_MOST_LEFT_OUT, _FEWEST_LEFT_OUT = 10_000, 1_000
# Work is counted in products of two cells. Picking the nearest costs as much as some more columns.
_WORK_A_METRIC, _WORK_BETWEEN_CHECKS, _COLUMNS_OF_OVERHEAD = 10**10, 10**9, 20
_FEW_COLUMNS = 64


@dataclass(frozen=True, eq=False)
class Trial:
    scaling: str
    columns: tuple[int, ...]
    count: int
    cost: float = math.inf
    """The mean of the class weights over the rows left out, with 0 for those that came right."""
    error: float = math.nan


class Chooser:
    """Keeps the best trial so far. A tie goes to the earlier metric, and then to the smaller k."""

    def __init__(
        self, task: Task, axes: Mapping[str, Sequence[Feature]], count: int | None
    ) -> None:
        """The task's rows must be in their stored order."""
        self._task, self._axes = task, axes
        rows, width = task.table.rows, len(task.table.columns)
        self._counts = [count] if count else [it for it in COUNTS if it < rows]
        self._work_a_row = rows * (width + _COLUMNS_OF_OVERHEAD)
        affordable = max(_WORK_A_METRIC // self._work_a_row, _FEWEST_LEFT_OUT)
        self._left_out = min(rows, affordable, _MOST_LEFT_OUT)
        self._tried: set[tuple[str, tuple[int, ...]]] = set()
        self.best = Trial(next(iter(axes)), tuple(range(width)), count or min(UNTUNED_COUNT, rows))
        self.stopped = False

    def try_scalings(self) -> None:
        columns = self.best.columns
        for done, scaling in enumerate(self._axes):
            self._task.clock.report("Trying scalings", done / len(self._axes))
            self._try(scaling, columns)

    def try_fewer_columns(self) -> None:
        if self._out_of_time():
            return
        ranked = by_relevance(self._task.table.columns, self._task.table.labels)
        sizes = list(_fewer(len(ranked)))
        for done, size in enumerate(sizes):
            self._task.clock.report("Trying fewer columns", done / len(sizes))
            self._try(self.best.scaling, tuple(sorted(ranked[:size])))

    def _try(self, scaling: str, columns: tuple[int, ...]) -> None:
        if (scaling, columns) in self._tried or self._out_of_time():
            return
        self._tried.add((scaling, columns))
        others = self._nearest_others([self._axes[scaling][at] for at in columns])
        if others is None:
            return
        labels, weights = self._task.table.labels.codes, self._task.class_weights
        truth, rows = labels[: len(others)], np.arange(len(others))
        votes = np.zeros((len(others), len(weights)), dtype=np.int32)
        for start, count in zip([0, *self._counts], self._counts, strict=False):
            for voters in others.T[start:count]:
                votes[rows, labels[voters]] += 1
            wrong = plurality(votes, weights) != truth
            cost = float(np.bincount(truth[wrong], minlength=len(weights)) @ weights) / len(rows)
            if cost < self.best.cost:
                self.best = Trial(scaling, columns, count, cost, float(wrong.mean()))

    def _nearest_others(self, axes: Sequence[Feature]) -> Indices | None:
        """For each row left out, the nearest other rows. None if the clock expires first."""
        cells = cells_of(self._task.table, axes)
        index = NearestRows(axes, cells, min(self._counts[-1] + 1, len(cells)))
        step = max(_WORK_BETWEEN_CHECKS // self._work_a_row, 1)
        found = []
        for start in range(0, self._left_out, step):
            if self._out_of_time():
                return None
            found.append(index.find(cells[start : min(start + step, self._left_out)])[0])
        nearest = np.vstack(found)
        itself = nearest == np.arange(len(nearest))[:, None]
        # Enough earlier copies of a row push it out of its own list.
        itself[:, -1] |= ~itself.any(axis=1)
        others: Indices = nearest[~itself].reshape(len(nearest), -1)
        return others

    def _out_of_time(self) -> bool:
        self.stopped |= self._task.clock.expired()
        return self.stopped


def _fewer(columns: int) -> Iterator[int]:
    while columns := columns * 3 // 4 if columns <= _FEW_COLUMNS else columns // 2:
        yield columns
