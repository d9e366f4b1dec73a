"""Dividing a score's totals into a handful of bands."""

import numpy as np

from occamfit.arrays import Floats, Integers
from occamfit.learners.risk.candidates import entropy

_FEWEST, _MOST = 3, 5
_MOST_ENDS = 256  # Of very many totals, only so many may start a band.


def band_starts(totals: Integers, rows: Floats, risks: Floats, price: float) -> tuple[int, ...]:
    """The bands that keep most of what the totals tell of the risk, by dynamic programming.

    A band beyond the fewest must lower the log loss of the `rows` by `price`. The `risks` stand in
    for the counts of cases, which would let chance place the ends.
    """
    totals, rows, risks = totals[rows > 0], rows[rows > 0], risks[rows > 0]
    ends = np.unique(np.linspace(0, len(totals), _MOST_ENDS + 1).round().astype(np.intp))
    under = (np.append(0, counts.cumsum())[ends] for counts in (rows, rows * risks))
    within, cases = (counts[None, :] - counts[:, None] for counts in under)
    losses = np.where(within > 0, entropy(within, cases), np.inf)
    # For each end, the least loss of the totals under it and where their bands start.
    least, starts = losses[0], [list[int]() for _ in ends]
    for count in range(2, min(_MOST, len(ends) - 1) + 1):
        with_one_more = least[:, None] + losses
        if count > _FEWEST and with_one_more[:, -1].min() > least[-1] - price:
            break
        least = with_one_more.min(axis=0)
        starts = [[*starts[last], last] for last in with_one_more.argmin(axis=0)]
    return tuple(totals[ends[starts[-1]]].tolist())
