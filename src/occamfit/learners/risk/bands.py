"""Dividing a score's totals into a handful of bands."""

from itertools import pairwise

import numpy as np

from occamfit.arrays import Floats, Integers
from occamfit.learners.risk.impurities import entropy, impurity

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
    mixed, losses = np.where(within > 0, impurity(within, cases), np.inf), entropy(within, cases)
    # For each end, the least impurity of the totals under it, and where their bands start and stop.
    least, edges = mixed[0], [[0, end] for end in range(len(ends))]
    for count in range(2, min(_MOST, len(ends) - 1) + 1):
        with_one_more = least[:, None] + mixed
        finer = [[*edges[last], end] for end, last in enumerate(with_one_more.argmin(axis=0))]
        before, after = (sum(losses[band] for band in pairwise(it[-1])) for it in (edges, finer))
        if count > _FEWEST and after > before - price:
            break
        least, edges = with_one_more.min(axis=0), finer
    return tuple(totals[ends[edges[-1][1:-1]]].tolist())
