"""Ranking columns by what each tells alone, and cutting a large table down for a search."""

from dataclasses import replace

import numpy as np

from occamfit.arrays import Indices
from occamfit.core.frequencies import chi_square
from occamfit.learners.task import Task
from occamfit.tables.table import Column, Rows, Table, Target

# A search's work is fixed, so each further row or column leaves it fewer proposals to try.
MOST_ROWS, MOST_COLUMNS = 40_000, 100
# Enough to tell the strong columns from the rest.
_ROWS_TO_RANK, _QUANTILES = 5000, 8


def screened(task: Task) -> Task:
    """On the first rows of the shuffle and the best columns. The others are still paid for in d.

    The classes come in the order of their keys, which settles the forms' ties.
    """
    hurried = replace(task, clock=task.clock.share(1 / 2))
    best = ranked_columns(hurried, task.order[:_ROWS_TO_RANK])[:MOST_COLUMNS]
    rows, labels = task.order[:MOST_ROWS], task.table.labels
    header = replace(task.header, classes=tuple(sorted(labels.classes, key=task.header.key)))
    weights = tuple(task.class_weights[task.header.class_index(it)] for it in header.classes)
    target = Target(labels.name, header.class_indices(labels)[rows], header.classes)
    table = Table(tuple(task.table.columns[at].take(rows) for at in best), len(rows), target)
    return replace(task, table=table, header=header, class_weights=weights)


def ranked_columns(task: Task, rows: Rows) -> list[int]:
    """The columns' positions, the best first. If the clock expires, only those reached by then."""
    labels, evidence = task.table.labels.codes[rows], list[float]()
    for column in task.table.columns:
        if evidence and task.clock.expired():
            break
        task.clock.report("Ranking columns", len(evidence) / len(task.table.columns))
        statistic, freedom = chi_square(_quantiles(column.take(rows)), labels)
        # Less twice what chance would give, so that a column of ids comes last.
        evidence.append(statistic - 2 * freedom)
    return sorted(range(len(evidence)), key=lambda at: -evidence[at])


def _quantiles(column: Column) -> Indices:
    """Not `binning`, which also prices each cut, and so would slow the fit of a wide table."""
    if column.kind == "text":
        return np.asarray(column.values + 1)
    ranked = np.sort(column.values)
    ends = ranked[np.arange(1, _QUANTILES + 1) * (len(ranked) - 1) // _QUANTILES]
    return np.where(column.gaps(), 0, 1 + ends.searchsorted(column.values))
