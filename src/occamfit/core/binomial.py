"""The binomial tail and its inverse, in logarithms throughout.

Real trees cost thousands of nats, far past the point where exp(-nats) underflows.
"""

import math
import operator
from functools import lru_cache

import numpy as np

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_BELOW_ONE = math.nextafter(1.0, 0.0)
# A thousand times the error of the arithmetic, and a hundredth of the promised 1e-9.
_OUTWARD = 1e-11


def binomial_bound(errors: int, rows: int, nats: float) -> float:
    """The largest error rate at which `errors` or fewer in `rows` has probability exp(-nats).

    With nats = ln(1/δ) this is the one-sided Clopper-Pearson bound. The result is never too small,
    and too large by less than a relative 1e-9. It is 1 when `errors >= rows`.

    Parameters
    ----------
    errors, rows : int
        The errors seen, and the rows on which they were counted.
    nats : float
        ln(1/δ), plus the price of any choice that the rows had a say in.

    Returns
    -------
    float
    """
    errors, rows = operator.index(errors), operator.index(rows)
    if errors < 0 or rows < 0:
        raise ValueError(f"errors and rows must not be negative, got {errors} and {rows}.")
    if not nats >= 0:
        raise ValueError(f"nats must be zero or more, got {nats}.")
    if errors >= rows or nats == math.inf:
        return 1.0
    if nats == 0:
        return 0.0
    return min(1.0, _invert_tail(errors, rows, nats) * (1 + _OUTWARD))


def log_tail(errors: int, rows: int, rate: float) -> float:
    """ln P(at most `errors` in `rows`), for `errors < rows` and a rate strictly inside (0, 1)."""
    if rate * (rows + 1) >= errors + 1:
        return _log_far_tail(errors, rows, rate, 1 - rate)
    return math.log1p(-math.exp(_log_far_tail(rows - errors - 1, rows, 1 - rate, rate)))


def _invert_tail(errors: int, rows: int, nats: float) -> float:
    """A rate just above the root. `high` is always one whose tail was seen to be small enough."""
    low, high = 0.0, 1.0
    observed, slack = errors / rows, nats / rows
    rate = min(observed + math.sqrt(2 * observed * slack) + 2 * slack, (1 + observed) / 2)
    while high - low > high * _OUTWARD and low < rate < high:
        tail = log_tail(errors, rows, rate)
        if tail <= -nats:
            high = rate
        else:
            low = rate
        # Newton's step only proposes the next rate. It overshoots a little so that both ends close.
        mass = _log_mass(errors, rows, rate, 1 - rate)
        run = math.exp(min(tail - mass, 600.0)) * (1 - rate) / (rows - errors)
        nudge = rate * _OUTWARD / 4
        rate += (tail + nats) * run + (-nudge if rate == high else nudge)
        if not low < rate < high:
            rate = min((low + high) / 2, _BELOW_ONE)
    return high


def _log_far_tail(count: int, rows: int, rate: float, rest: float) -> float:
    """The lower tail where its terms shrink from `count` down. `rest` is 1 - rate."""
    if count == 0:
        return _log_mass(count, rows, rate, rest)
    # Either number of terms brings the next one below 1e-17 of the first.
    steep = 40 / max(math.log((rows + 1 - count) * rate / (count * rest)), 1e-9)
    span = min(count, 32 + int(min(steep, 9 * math.sqrt(rows * rate * rest))))
    counts = np.arange(count, count - span, -1, dtype=np.float64)
    ratios = counts * rest / ((rows + 1 - counts) * rate)
    terms = ratios.cumprod()
    # The ratios only fall, so a geometric series covers the terms left out.
    beyond = terms[-1] * ratios[-1] / (1 - ratios[-1]) if span < count else 0.0
    return _log_mass(count, rows, rate, rest) + math.log1p(terms.sum() + beyond)


def _log_mass(count: int, rows: int, rate: float, rest: float) -> float:
    """Loader's saddle-point form (2000). Differences of lgamma lose digits on large tables."""
    if count == 0:
        return rows * (math.log1p(-rate) if rate < 0.5 else math.log(rest))
    others = rows - count
    return (
        _stirling_error(rows)
        - _stirling_error(count)
        - _stirling_error(others)
        - _deviance(count, rows * rate)
        - _deviance(others, rows * rest)
        + 0.5 * math.log(rows / (count * others))
        - _LOG_ROOT_TWO_PI
    )


@lru_cache(maxsize=64)
def _stirling_error(n: int) -> float:
    if n < 20:
        return math.log(math.factorial(n) / n**n) + n - 0.5 * math.log(n) - _LOG_ROOT_TWO_PI
    x = 1 / (n * n)
    return (1 / 12 - (1 / 360 - (1 / 1260 - (1 / 1680 - x / 1188) * x) * x) * x) / n


def _deviance(count: int, mean: float) -> float:
    """count ln(count / mean) + mean - count, as a series where those terms would cancel."""
    gap = (count - mean) / (count + mean)
    if abs(gap) > 0.1:
        return count * (math.log(count) - math.log(mean)) + mean - count
    square, series = gap * gap, 0.0
    for power in range(19, 1, -2):
        series = (series + 1 / power) * square
    return (count - mean + 2 * count * series) * gap
