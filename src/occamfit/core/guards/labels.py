"""Columns that bear on the labels in a way that will not last: leaks, and drift over time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from occamfit.core.frequencies import chi_square
from occamfit.core.guards.sample import FEWEST_ROWS, columns_look
from occamfit.tables.table import Column, Table

# Sorting this many rows clears nearly every column of being a leak.
_GLANCE = 500


def leak_notices(sample: Table) -> Iterator[str]:
    labels = sample.labels.codes
    by_chance = 1 - np.square(np.bincount(labels) / sample.rows).sum()
    names = [column.name for column in sample.columns if _gives_away(column, labels, by_chance)]
    if names:
        yield (
            f"{columns_look(names)} like a leak: alone, it gives the label away. If it is only "
            "known after the outcome, the bound will not hold in use: leave it out with --ignore."
        )


def _gives_away(column: Column, labels: NDArray[np.int32], by_chance: float) -> bool:
    """Whether rows that are neighbours in this column nearly always share their label."""
    if len(labels) > 2 * _GLANCE and column.kind != "text":
        glance = np.diff(labels[np.argsort(column.values[:_GLANCE], kind="stable")])
        if np.count_nonzero(glance) > 2 * labels.max() + 0.25 * _GLANCE * by_chance:
            return False
    order = np.argsort(column.values, kind="stable")
    changes = np.diff(labels[order]) != 0
    if column.kind == "text":
        changes = changes[np.diff(column.values[order]) == 0]
    allowed = 0 if column.kind == "text" else int(labels.max())
    expected = len(changes) * by_chance
    enough = len(changes) >= len(labels) / 2 and expected >= max(12, 4 * allowed)
    return bool(enough and changes.sum() <= allowed + 0.02 * expected)


def drift_notices(sample: Table) -> Iterator[str]:
    names = [
        column.name
        for column in sample.columns
        if column.kind == "date" and _labels_drift(column, sample.labels.codes)
    ]
    if names:
        yield (
            f"{columns_look(names)} like a date along which the labels drift. The bound is for "
            "rows drawn as these were, not for later ones: fit on earlier rows, and check the "
            "latest with `occamfit certify --fresh`."
        )


def _labels_drift(column: Column, labels: NDArray[np.int32]) -> bool:
    """Pearson's test of the labels against the dates' quarters, and a difference worth telling."""
    dated = ~column.gaps()
    if dated.sum() < FEWEST_ROWS:
        return False
    dates = column.values[dated]
    quarter = np.searchsorted(np.quantile(dates, [0.25, 0.5, 0.75]), dates)
    statistic, freedom = chi_square(quarter, labels[dated])
    return bool(freedom and chdtrc(freedom, statistic) < 1e-4 and statistic > 0.005 * len(dates))
