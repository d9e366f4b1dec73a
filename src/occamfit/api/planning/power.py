"""Exact power when a subset's size is left to chance, and the search for enough rows."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import binom

from occamfit.api.planning.claims import Claim
from occamfit.arrays import Floats, Integers
from occamfit.tables.table import InputError

MOST_ROWS = 10**8
# The chance of the subset's sizes that a sum leaves out, at each end.
_TAIL = 1e-9
# Once the allowance has gained about this many hits on those expected, no dip reaches down again.
_HITS_AHEAD = 8
_PROBES_IN_A_DEVIATION = 8


def power_with(claims: Sequence[Claim], rows: int) -> float:
    """The chance that so many rows of the population certify all the claims.

    There is one claim, or one on a subset and one on the rest.
    """
    return float(_powers(claims, np.array([rows]))[0])


def rows_keeping(claims: Sequence[Claim], power: float, guess: int) -> int:
    """The number of the population's rows from which the power stays at or above `power`."""
    rows = least(lambda rows: power_with(claims, rows) >= power, guess)
    ahead = np.unique(np.concatenate([_probes(claim, rows, claim.share) for claim in claims]))
    return _past_the_dips(lambda sizes: _powers(claims, sizes), power, ahead)


def subset_rows_keeping(claim: Claim, power: float) -> int:
    """The same, if one can collect rows of the claim's subset alone."""
    rows = least(lambda rows: claim.power(np.array([rows]))[0] >= power, 1)
    return _past_the_dips(claim.power, power, _probes(claim, rows, 1.0))


def least(holds: Callable[[int], bool], guess: int) -> int:
    """A number at which `holds` turns true."""
    while guess <= MOST_ROWS and not holds(guess):
        guess *= 2
    if guess > MOST_ROWS:
        raise InputError(f"This needs more than about {MOST_ROWS:,} rows. Loosen the target.")
    return bisect_left(range(guess), True, lo=1, key=holds)


def _powers(claims: Sequence[Claim], rows: Integers) -> Floats:
    """For each number of rows, a sum over how many of them fall in the first claim's subset."""
    first, *others = claims
    totals = rows[:, None]
    low, high = (binom.ppf(end, totals, first.share).astype(np.int64) for end in (_TAIL, 1 - _TAIL))
    sizes = low + np.arange((high - low).max() + 1)
    weights = binom.pmf(sizes, totals, first.share)
    inside = np.minimum(sizes, totals)
    # Given the two sizes, the hits inside the subset are independent of those outside it.
    chances = math.prod((it.power(totals - inside) for it in others), start=first.power(inside))
    return np.array([weight @ chance for weight, chance in zip(weights, chances, strict=True)])


def _probes(claim: Claim, rows: int, share: float) -> Integers:
    """Where to look for a dip in the claim's power, from `rows` on."""
    # Chance in the subset's size smooths the power, over about this many rows.
    deviation = math.sqrt(rows * (1 - share) / share)
    stride = max(int(deviation / _PROBES_IN_A_DEVIATION), 1)
    return np.arange(rows, rows + math.ceil(_HITS_AHEAD / claim.margin / share), stride)


def _past_the_dips(powers: Callable[[Integers], Floats], power: float, ahead: Integers) -> int:
    """Power is a saw-tooth: it falls as rows are added, until one more hit is allowed."""
    dips = np.flatnonzero(powers(ahead[:-1]) < power)
    if not len(dips):
        return int(ahead[0])
    between = range(ahead[dips[-1]], ahead[dips[-1] + 1])
    return between.start + bisect_left(
        between, True, key=lambda rows: powers(np.array([rows]))[0] >= power
    )
