"""Bounds from the literature that invert a tail where the textbook would loosen it to a root.

Their ε depends on the training error. docs/theory.md derives and credits each one.
"""

import math
from abc import abstractmethod
from bisect import bisect_left
from dataclasses import KW_ONLY, dataclass

import numpy as np

from occamfit.core.auc import kl_gap
from occamfit.core.binomial import binomial_bound, log_tail
from occamfit.tables.table import InputError
from occamfit.theory.bounds.textbook import log_sauer
from occamfit.theory.bounds.theorem import Precise, SampleBound, mp, precise
from occamfit.theory.parameters import documented

# An exact inverse over whole counts of errors takes time in proportion to training error / ε.
_MOST_ERROR_PER_EPSILON = 100
# Ghost rows for each real one: the rule of thumb of Leboeuf, LeBlanc and Marchand.
_GHOSTS = 4


class _TailBound(SampleBound):
    """The largest true error at which the sample still has probability exp(−nats)."""

    _most_rows = 10**10  # Tails are summed in floats, over about sqrt(m) terms.

    @abstractmethod
    def _nats(self, rows: int) -> float: ...


@dataclass(frozen=True)
class _LengthBound(_TailBound):
    bits: float = 0.0

    _subject = "every hypothesis of this length"

    def _nats(self, rows: int) -> float:
        return self.bits * math.log(2) - math.log(self.delta)


class _CountedBound(_TailBound):
    """A bound on a whole count of errors: training error × rows, rounded up.

    Each new error makes ε jump, so more rows than `rows(epsilon)` may just miss `epsilon`.
    """

    def rows(self, epsilon: float) -> int:
        """The fewest rows at which ε is at most `epsilon`."""
        if 0 < epsilon < self.training_error / _MOST_ERROR_PER_EPSILON:
            raise InputError(
                f"The {self.kind} bound is inverted only for an ε of at least the training error / "
                f"{_MOST_ERROR_PER_EPSILON}. The kl bound has no such limit."
            )
        return super().rows(epsilon)

    def _errors(self, rows: int) -> int:
        # The float nearest to k / m, times m, can land just above k.
        return math.ceil(self.training_error * rows * (1 - 1e-15))

    def _epsilon(self, rows: int) -> Precise:
        return precise(self._true_error(self._errors(rows), rows)) - self._baseline()

    def _may_reach(self, first: int, last: int, epsilon: float) -> bool:
        rate = self.training_error + epsilon
        return rate >= 1 or self._least_log_tail(first, last, rate) <= -self._nats(first)

    def _counted(self, rows: int) -> int:
        return rows

    def _true_error(self, errors: int, rows: int) -> float:
        return binomial_bound(errors, self._counted(rows), self._nats(rows))

    def _least_log_tail(self, first: int, last: int, rate: float) -> float:
        """No count in the range has fewer errors than the first, or more rows than the last."""
        errors, counted = self._errors(first), self._counted(last)
        return log_tail(errors, counted, rate) if errors < counted else 0.0


@documented()
@dataclass(frozen=True)
class BinomialBound(_LengthBound, _CountedBound):
    """The exact binomial tail, for a hypothesis of weight 2^−bits in a code fixed in advance.

    With no bits it is the Clopper-Pearson bound for one hypothesis on rows it has not seen.
    """

    kind = "binomial"
    _formula = "p − k/m, for the largest p with P(Binomial(m, p) ≤ k) ≥ δ 2^−bits"


@documented()
@dataclass(frozen=True)
class CompressionBound(_CountedBound):
    """For a hypothesis that a fixed procedure rebuilds from some of the rows and a message.

    The rows come in no given order, and there must be more rows than are kept.
    """

    kept: int
    _: KW_ONLY
    bits: float = 0.0

    kind = "compression"
    _subject = "every hypothesis rebuilt from this many of them"
    _formula = "p − k/m, for the largest p with P(Binomial(m − r, p) ≤ k) ≥ δ 2^−bits / (m C(m, r))"

    def _nats(self, rows: int) -> float:
        subsets = _log_choose(rows, self.kept) + _log_choose_slack(rows)
        return subsets + self.bits * math.log(2) + math.log(rows) - math.log(self.delta)

    def _counted(self, rows: int) -> int:
        return rows - int(self.kept)

    def _least_rows(self) -> int:
        return int(self.kept) + 1


@documented()
@dataclass(frozen=True)
class HypergeometricBound(_CountedBound):
    """A one-sided `VCBound` by hypergeometric tail inversion (Leboeuf, LeBlanc and Marchand)."""

    vc_dim: int

    kind = "hypergeometric"
    _formula = (
        "max(1, K − 1 − k) / 4m − k/m, for the least K with "
        "P(Hypergeometric(5m, K, m) ≤ k) ≤ δ / (4 (5em/v)^v)"
    )

    def _nats(self, rows: int) -> float:
        pooled = rows * (1 + _GHOSTS)
        growth = float(log_sauer(pooled, self.vc_dim))
        return growth + math.log(4) - math.log(self.delta) + _log_choose_slack(pooled)

    def _true_error(self, errors: int, rows: int) -> float:
        ghosts, nats = rows * _GHOSTS, self._nats(rows)
        too_many = bisect_left(
            range(ghosts + 1), True, key=lambda wrong: _log_ghost_tail(errors, rows, wrong) <= -nats
        )
        return min(1.0, math.nextafter(max(1, too_many - 1) / ghosts, 1))

    def _least_log_tail(self, first: int, last: int, rate: float) -> float:
        """The tail is least with the fewest errors, the most ghost errors and the fewest rows."""
        return _log_ghost_tail(self._errors(first), first, int(rate * last * _GHOSTS) + 1)

    def _least_rows(self) -> int:
        return max(1, int(self.vc_dim))


class _RelativeEntropyBound(_TailBound):
    """The largest ε with kl(q ‖ q + ε) ≤ nats / m, where q is the training error."""

    def _epsilon(self, rows: int) -> Precise:
        gap = kl_gap(self.training_error, self._nats(rows) / rows)
        # Outward, by far more than the bisection's tolerance and the rounding in kl.
        return min(mp.mpf(gap) * (1 + 1e-10), 1 - self._baseline())


@documented()
@dataclass(frozen=True)
class KLBound(_LengthBound, _RelativeEntropyBound):
    """Chernoff's relaxation of `BinomialBound`: a little looser, and smooth in the rows."""

    kind = "kl"
    _formula = "p − q, for the largest p with kl(q ‖ p) ≤ (bits ln 2 + ln(1/δ)) / m"


@documented()
@dataclass(frozen=True)
class PACBayesBound(_RelativeEntropyBound):
    """PAC-Bayes-kl, for a classifier that draws its hypothesis afresh from a posterior.

    The prior is fixed in advance. Both errors are means over the posterior, not those of its vote.
    """

    divergence: float

    kind = "pac-bayes"
    _subject = "a random draw from any posterior this close to the prior"
    _formula = "p − q, for the largest p with kl(q ‖ p) ≤ (KL + ln(2 sqrt(m) / δ)) / m"

    def _nats(self, rows: int) -> float:
        return self.divergence + math.log(2 * math.sqrt(rows)) - math.log(self.delta)


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _log_choose_slack(total: int) -> float:
    """More than the rounding error of a few `_log_choose` of this size."""
    return 1e-14 * (math.lgamma(total + 1) + 100)


def _log_ghost_tail(errors: int, rows: int, ghost_errors: int) -> float:
    """ln P(at most `errors` fall on real rows) when all the errors are dealt out at random.

    Never too small beyond rounding. Past the mode, where the tail is of no use, it is 0.
    """
    ghosts, wrong = rows * _GHOSTS, errors + ghost_errors
    if ghost_errors > ghosts:
        return -math.inf
    ways = _log_choose(rows, errors) + _log_choose(ghosts, ghost_errors)
    mass = ways - _log_choose(rows + ghosts, wrong)
    possible = min(errors, ghosts - ghost_errors)
    if possible == 0:
        return mass
    # Nine standard deviations leave almost nothing out. Any number would give a valid bound.
    moved = np.arange(min(possible, 32 + int(9 * math.sqrt(errors))), dtype=np.float64)
    ratios = (errors - moved) / (rows - errors + moved + 1)
    ratios *= (ghosts - ghost_errors - moved) / (ghost_errors + moved + 1)
    if ratios[0] >= 1:
        return 0.0
    terms = np.cumprod(ratios)
    # The ratios only fall, so a geometric series covers the terms left out.
    beyond = terms[-1] * ratios[-1] / (1 - ratios[-1]) if len(moved) < possible else 0.0
    return mass + math.log1p(terms.sum() + beyond)
