"""The inequalities behind the bounds, checked in high precision."""

from collections.abc import Callable, Iterable
from decimal import MAX_EMAX, MIN_EMIN, ROUND_DOWN, Context, Decimal
from typing import Any

ONE = Decimal(1)
PRECISE = Context(prec=60, rounding=ROUND_DOWN, Emin=MIN_EMIN, Emax=MAX_EMAX)
"""The context for all checking. Its exponents are so wide that no weight or tail underflows."""

Inequality = Callable[[Decimal, Any, int, Decimal], bool]


def is_bound(p: Decimal, k: int, n: int, risk: Decimal) -> bool:
    """Whether k or fewer errors in n rows, at the error rate p, have a chance of at most `risk`."""
    if not (0 < p < 1 and k < n):
        return p >= 1
    # Each count's chance is taken as a multiple of that of k, so no factorial is needed.
    at_most = _series(i * (1 - p) / ((n - i + 1) * p) for i in range(k, 0, -1))
    more = _series((n - i) * p / ((i + 1) * (1 - p)) for i in range(k, n)) - 1
    return at_most * Decimal("1.000000000000000000001") <= risk * (at_most + more)


def _series(ratios: Iterable[Decimal]) -> Decimal:
    """1 + a + ab + abc + ..., for falling ratios, to far within the margin of `is_bound`."""
    term = total = ONE
    for ratio in ratios:
        total += (term := term * ratio)
        if term < total.scaleb(-40):
            break
    return total


def is_kl_bound(p: Decimal, k: Decimal, n: int, risk: Decimal) -> bool:
    """Whether Chernoff's bound on that chance, exp(-n · kl(k/n ‖ p)), is at most `risk`."""
    if not (0 < p < 1 and k < n * p):
        return p >= 1
    nats = (k and k * (k / (n * p)).ln()) + (n - k) * ((n - k) / (n * (1 - p))).ln()
    return (-nats).exp() * Decimal("1.000000000000000000001") <= risk


def is_far_bound(p: Decimal, k: int, n: int, risk: Decimal) -> bool:
    """The same as `is_bound`, but quick for a p far from k/n, where the series are long."""
    if k >= n * p and 2 * risk < 1:  # Such a k is at least the median.
        return p >= 1
    return is_kl_bound(p, Decimal(k), n, risk) or is_bound(p, k, n, risk)


def least_bound(k: int | Decimal, n: int, risk: Decimal, holds: Inequality = is_bound) -> Decimal:
    """The least p that `holds`, from above and within a relative 2^-40, for messages only."""
    if k >= n:
        return ONE
    # From below, since the work grows with the distance between p and k/n.
    low, step = ONE * k / n, ONE / n
    while not holds(high := min(low + step, ONE), k, n, risk):
        low, step = high, 2 * step
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle, k, n, risk) else (middle, high)
    return high
