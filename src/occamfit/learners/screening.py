"""The part of a large or wide table that an annealing search looks at."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from occamfit.core.frequencies import cross_tabulate
from occamfit.learners.task import Task
from occamfit.tables.table import Column, Table

MOST_ROWS = 40_000
MOST_COLUMNS = 100

_ROWS_TO_RANK_COLUMNS = 5000
_RANKING_BINS = 8


def screened(task: Task) -> Table:
    """The first rows of the shuffle, on the columns that tell most alone, the best first.

    The labels keep their numbering. The columns left out are still paid for in d.
    """
    labels, few = task.table.labels, task.order[:_ROWS_TO_RANK_COLUMNS]
    evidence: dict[Column, float] = {}
    clock = task.clock.limited(task.clock.seconds_left() / 2)
    for column in task.table.columns:
        if evidence and clock.expired():
            break
        clock.report("Ranking columns", len(evidence) / len(task.table.columns))
        evidence[column] = _evidence(_bins(column.take(few)), labels.codes[few])
    best = sorted(evidence, key=lambda column: -evidence[column])[:MOST_COLUMNS]
    rows = task.order[:MOST_ROWS]
    columns = tuple(column.take(rows) for column in best)
    return Table(columns, len(rows), replace(labels, codes=labels.codes[rows]))


def _bins(column: Column) -> NDArray[np.integer]:
    if column.kind == "text":
        return np.asarray(column.values + 1)
    ranked = np.sort(column.values)
    ends = ranked[np.arange(1, _RANKING_BINS + 1) * (len(ranked) - 1) // _RANKING_BINS]
    return np.where(column.gaps(), 0, 1 + ends.searchsorted(column.values))


def _evidence(bins: NDArray[np.integer], labels: NDArray[np.int32]) -> float:
    """Pearson's χ², less twice what chance would give, so that a column of ids comes last."""
    counts = cross_tabulate(bins, labels, (int(bins.max()) + 1, int(labels.max()) + 1))
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(labels)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(((counts - expected) ** 2 / expected).sum() - 2 * freedom)
