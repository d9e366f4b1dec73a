"""The ways to give each column a unit."""

import math
from collections.abc import Sequence

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.forms.cells import MILLISECONDS_A_DAY
from occamfit.core.knn.distance import Categories, Feature, Scale
from occamfit.tables.cells import LARGEST
from occamfit.tables.table import Column

SCALINGS = ("standard", "range", "euclidean")
# Beyond this many powers of two from 1, squares of differences could overflow or vanish.
_WIDEST_EXPONENT = 40


def scaled_features(columns: Sequence[Column]) -> dict[str, tuple[Feature, ...]]:
    """For each scaling, a feature for each column."""
    spreads = {it.name: _spread(it.values) for it in columns if it.kind != "text"}
    widths = [spreads[it.name][1] for it in columns if it.kind == "number"]
    _, exponent = math.frexp(max(widths, default=1.0))
    plain = math.ldexp(0.5, exponent) if abs(exponent) > _WIDEST_EXPONENT else 1.0

    def features(column: Column) -> Sequence[Feature]:
        if column.kind == "text":
            return [Categories(column.name, column.categories)] * len(SCALINGS)
        median, width, deviation = spreads[column.name]
        natural = float(MILLISECONDS_A_DAY) if column.kind == "date" else plain
        return [Scale(column.name, unit or natural, median) for unit in (deviation, width, natural)]

    return dict(zip(SCALINGS, zip(*map(features, columns), strict=True), strict=True))


@np.errstate(over="ignore", under="ignore")
def _spread(values: Floats) -> tuple[float, float, float]:
    """The median, range and standard deviation of the cells, gaps and infinities aside."""
    present = np.sort(values[np.abs(values) < LARGEST])
    if not len(present):
        return 0.0, 0.0, 0.0
    median = float(present[len(present) // 2]) + 0.0
    width = min(float(present[-1] - present[0]), LARGEST)
    shares = np.clip((present - median) / (width or 1.0), -1, 1)
    return median, width, float(shares.std()) * width
