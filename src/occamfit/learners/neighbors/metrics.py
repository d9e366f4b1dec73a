"""The metrics on offer: ways to scale the columns, and an order in which to drop them."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.forms.neighbors import MILLISECONDS_A_DAY
from occamfit.core.frequencies import cross_tabulate
from occamfit.core.knn.distance import Categories, Feature, Scale
from occamfit.tables.table import Column, Target

SCALINGS = ("standard", "range", "euclidean")
_BINS = 8
# Beyond this many powers of two from 1, squares of differences could overflow or vanish.
_WIDEST_EXPONENT = 40


def scaled_axes(columns: Sequence[Column]) -> dict[str, list[Feature]]:
    """For each scaling, an axis for each column."""
    spreads = {it.name: _spread(it.values) for it in columns if it.kind != "text"}
    widths = [spreads[it.name][1] for it in columns if it.kind == "number"]
    _, exponent = math.frexp(max(widths, default=1.0))
    plain = math.ldexp(0.5, exponent) if abs(exponent) > _WIDEST_EXPONENT else 1.0
    axes: dict[str, list[Feature]] = {scaling: [] for scaling in SCALINGS}
    for column in columns:
        if column.kind == "text":
            each: list[Feature] = [Categories(column.name, column.categories)] * len(SCALINGS)
        else:
            median, width, deviation = spreads[column.name]
            natural = float(MILLISECONDS_A_DAY) if column.kind == "date" else plain
            units = deviation or natural, width or natural, natural
            each = [Scale(column.name, unit, median) for unit in units]
        for scaling, axis in zip(SCALINGS, each, strict=True):
            axes[scaling].append(axis)
    return axes


def by_relevance(columns: Sequence[Column], labels: Target) -> list[int]:
    """The columns' positions, by how far Pearson's χ² with the label exceeds its chance value."""
    excess = [_excess(column, labels) for column in columns]
    return sorted(range(len(columns)), key=lambda at: -excess[at])


@np.errstate(over="ignore", under="ignore")
def _spread(values: Floats) -> tuple[float, float, float]:
    """The median, range and standard deviation of the cells that are there, all finite."""
    present = np.sort(values[~np.isnan(values)])
    if not len(present):
        return 0.0, 0.0, 0.0
    median = float(present[len(present) // 2]) + 0.0
    width = min(float(present[-1] - present[0]), sys.float_info.max)
    shares = np.clip((present - median) / (width or 1.0), -1, 1)
    return median, width, float(shares.std()) * width


def _excess(column: Column, labels: Target) -> float:
    if column.kind == "text":
        bins = column.values + 1
    else:
        values = np.sort(column.values)
        present = int(np.searchsorted(values, np.inf))
        edges = np.append(values[np.arange(1, _BINS) * present // _BINS], np.inf)
        # Values equal to an edge get a bin of their own, which matters in a column of mostly zeros.
        bins = edges.searchsorted(column.values) + edges.searchsorted(column.values, "right")
    counts = cross_tabulate(bins, labels.codes, (int(bins.max()) + 1, len(labels.classes)))
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if len(counts) == 1:
        return -math.inf
    share = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return float(len(bins) * share - (counts.shape[0] - 1) * (counts.shape[1] - 1))
