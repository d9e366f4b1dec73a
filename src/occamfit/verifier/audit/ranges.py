"""What each end of a range must satisfy, and what is wrong with a statement, in words."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from occamfit.verifier.audit.partitions import Price
from occamfit.verifier.binomial import ONE, PRECISE, is_bound, is_far_bound, is_kl_bound
from occamfit.verifier.bounds import FALSE, LOOSE, differs, slack
from occamfit.verifier.document import Json

End = Callable[[Decimal], bool]
"""Whether the rows prove that a rate is at most this."""

_MANY_ROWS = 5000  # For fewer, a shortcut takes longer than the sum that it may save.


class Range(NamedTuple):
    """What the rows give for a statement. Its lower end is an upper one on the `rest`."""

    words: str
    hits: Any
    rows: int
    rate: End
    rest: End
    spare: Decimal = Decimal(0)
    """How much looser than the usual slack an end may be."""

    def miscounts(self, stated: Json) -> Iterator[str]:
        yield from differs(f"rows for {self.words}", stated["rows"], self.rows)
        yield from differs(f"hits for {self.words}", stated["hits"], self.hits)

    def faults(self, stated: Json) -> Iterator[str]:
        lower, upper = exact(stated["lower"]), exact(stated["upper"])
        for end, p, holds in ("lower", 1 - lower, self.rest), ("upper", upper, self.rate):
            if not (is_true := holds(p)) or holds(p - slack(p) - self.spare):
                fault = LOOSE if is_true else FALSE
                yield f"The {end} bound {stated[end]} on {self.words} {fault}."


def exact(number: float) -> Decimal:
    return Decimal(number + 0)  # Text is refused, which Decimal alone would parse.


def risk_at(delta: Decimal, m: int, *prices: Price) -> tuple[Decimal, int]:
    """δ · W / Z, and r, for the product of these."""
    r = sum(pointers for _, pointers in prices)
    for weight, _ in prices:
        delta *= weight
    return delta / (1 + r * _ln(m)), r


@cache
def _ln(m: int) -> Decimal:
    return Decimal(m).ln(PRECISE)


def at_most(k: int, n: int, risk: Decimal) -> End:
    """Floats may refuse a bound that is plainly false, which halves the work, but accept none."""
    from scipy.special import betaincc

    def holds(p: Decimal) -> bool:
        in_floats = k < n and 1e-6 < p < 1 - 1e-6
        if in_floats and betaincc(k + 1, n - k, float(p)) > max(float(risk), 1e-250) * 1.000001:
            return False
        return (is_bound if n < _MANY_ROWS else is_far_bound)(p, k, n, risk)

    return holds


def no_claim(p: Decimal) -> bool:
    return p >= 1


def share_range(words: str, k: int, n: int, risk: Decimal, r: int) -> Range:
    return Range(words, k, n, at_most(k, n - r, risk), at_most(n - k, n - r, risk))


def auc_range(words: str, right: Decimal, sizes: list[int], risk: Decimal, r: int) -> Range:
    """`sizes` are the controls and the cases. A pointer may use up a row of either."""
    pairs, (fewer, more) = sizes[0] * sizes[1], sorted(size - r for size in sizes)

    def end(u: Decimal) -> End:
        return (lambda p: is_kl_bound(p, u / more, fewer, risk)) if fewer > 0 else no_claim

    return Range(words, float(right), pairs, end(right), end(pairs - right))


def mean_range(words: str, s: Decimal, n: int, ends: list[Decimal], risk: Decimal, r: int) -> Range:
    """Hoeffding's inequality, for n scores between the `ends` that add up to s."""
    low, high = a, b = ends
    if n > r:
        margin = (b - a) * (-risk.ln() / (2 * (n - r))).sqrt()
        high = min(b, a + (s - n * a) / (n - r) + margin)
        low = max(a, b - (n * b - s) / (n - r) - margin)
    return Range(words, float(s), n, lambda p: p >= high, lambda p: p >= ONE - low)
