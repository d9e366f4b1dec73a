"""Limits near a column's quantiles that are easy to read, and so cheap in the code."""

from collections.abc import Iterator

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.conditions import AtMost, Until
from occamfit.core.rounding import round_up
from occamfit.tables.table import Column

_DATE_UNITS = "Y", "M", "D", "h", "m", "s", "ms"


def round_limits(column: Column, shares: Floats, leeway: float) -> list[AtMost | Until]:
    """For each share of the rows the roundest limit within `leeway` of it, in rising order."""
    values = np.sort(column.values[~column.gaps()])
    if not len(values):
        return []
    lows, highs = (
        values[((shares + side).clip(0, 1) * (len(values) - 1)).astype(int)].tolist()
        for side in (-leeway, leeway)
    )
    limits = set()
    for low, high in set(zip(lows, highs, strict=True)):
        if low < values[-1]:
            # Up to the next value, a limit parts the rows as one at `low` does.
            end = max(high, values[np.searchsorted(values, low, side="right")])
            limits.add(next(it for it in _limits_from(column, low) if it.limit < end))
    return sorted(limits, key=lambda it: it.limit)


def _limits_from(column: Column, low: float) -> Iterator[AtMost | Until]:
    """Ever less round, and ending at `low` itself."""
    if column.kind == "date":
        moment = np.datetime64(int(low), "ms")
        yield from (Until(column.name, str(moment.astype(f"M8[{it}]"))) for it in _DATE_UNITS)
    else:
        rounded = (round_up(low, digits) for digits in range(1, 18))
        yield from (AtMost(column.name, it) for it in rounded if np.isfinite(it))
