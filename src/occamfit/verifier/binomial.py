"""The one inequality behind every bound, checked in high precision."""

from fractions import Fraction
from typing import Any

from mpmath import MPContext

Real = Any
"""An mpmath number. Its exponent is unbounded, so a weight or a tail never underflows."""

# A context of our own, so that nobody else's precision changes or changes ours.
mp = MPContext()
mp.dps = 60

# With 60 digits, and 160 bits in sums, the error for up to 10^10 rows is far below the margin,
# which counts against the claim.
_ONE = 1 << 160
_MARGIN = mp.mpf("1e-25")


def real(number: Fraction) -> Real:
    return mp.mpf(number.numerator) / number.denominator


def tail(k: int, n: int, p: Fraction) -> Real:
    """F(k; n, p), for 0 <= k < n and 0 < p < 1."""
    if k > n * p:
        return 1 - tail(n - k - 1, n, 1 - p)
    # Below the mean the terms only shrink. Add them in fixed point, as multiples of the k-th.
    wrong, right = p.numerator, p.denominator - p.numerator
    term = total = _ONE
    for i in range(k, 0, -1):
        term = term * (i * right) // ((n - i + 1) * wrong)
        if not term:
            break
        total += term
    return mp.binomial(n, k) * real(p) ** k * real(1 - p) ** (n - k) * total / _ONE


def is_bound(p: Fraction, k: int, n: int, risk: Real) -> bool:
    """Whether p >= B(k, n, c), where risk = exp(-c) is below 1."""
    if p >= 1:
        return True
    return p > 0 and k < n and bool(tail(k, n, p) <= risk * (1 - _MARGIN))


def least_bound(k: int, n: int, risk: Real) -> Fraction:
    """B(k, n, c) from above and within 2^-40, for messages only."""
    low, high = Fraction(0), Fraction(1)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if is_bound(middle, k, n, risk) else (middle, high)
    return high
