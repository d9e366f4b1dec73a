"""The difference between two models' errors."""

from decimal import Decimal

from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.ranges import Range, at_most
from occamfit.verifier.audit.tally import Tally
from occamfit.verifier.binomial import ONE, is_far_bound, least_bound

_STEP = Decimal(2**-40)


def discordant(found: Tally) -> list[int]:
    """The rows that are wrong only under the audited model, and only under its rival."""
    (_, a), (b, _) = found["both"]
    return [a, b]


def difference(plan: Plan, found: Tally) -> Range:
    (a, b), m = discordant(found), found["rows"]
    risk = (1 - Decimal(plan.stated["confidence"])) / 4

    def ends(k: int, n: int) -> tuple[Decimal, Decimal]:
        return 1 - _least(n - k, n, risk), _least(k, n, risk)

    shares = ends(a, a + b)
    corners = [q * (2 * s - 1) for q in ends(a + b, m) for s in shares]
    # The ends are found from outside, by a step that a true bound may not have to spare.
    low, high = min(corners) + 8 * _STEP, max(corners) - 8 * _STEP
    # The issuer's error is relative to q and s, and their product may be near 0.
    words, spare = "the difference between the models' errors", Decimal("1e-8")
    return Range(words, a - b, m, lambda p: p >= high, lambda p: p >= 1 - low, spare)


def _least(k: int, n: int, risk: Decimal) -> Decimal:
    """B, from above and within two steps. A guess that checks out saves seconds on many rows."""
    from scipy.special import betainccinv

    guess = Decimal(float(betainccinv(k + 1, n - k, float(risk))) if k < n else 1)
    holds = at_most(k, n, risk)
    if guess.is_finite() and holds(guess + _STEP) and not holds(guess - _STEP):
        return min(guess + _STEP, ONE)
    return least_bound(k, n, risk, is_far_bound)
