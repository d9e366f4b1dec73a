"""The area under the ROC curve: counting its pairs, and the Chernoff bound that it obeys."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Integers

# Far more than the bisection's tolerance and the rounding in kl.
_OUTWARD = 1e-10


class ScoreCount(NamedTuple):
    """The counted rows that have one score. Cases have the event, and controls do not."""

    score: int
    controls: int
    cases: int


def count_scores(scores: Integers, rows: Integers, cases: Integers) -> tuple[ScoreCount, ...]:
    """From each outcome's score and counts to those of each score that has rows, lowest first."""
    distinct, which = np.unique(scores, return_inverse=True)
    counts = np.zeros((len(distinct), 2), dtype=np.int64)
    np.add.at(counts, which, np.column_stack([rows - cases, cases]))
    lines = zip(distinct.tolist(), counts.tolist(), strict=True)
    return tuple(ScoreCount(score, *line) for score, line in lines if any(line))


def class_sizes(counts: Sequence[ScoreCount]) -> tuple[int, int]:
    """The controls and the cases."""
    return sum(it.controls for it in counts), sum(it.cases for it in counts)


def ordered_pairs(counts: Sequence[ScoreCount]) -> float:
    """The pairs of a case and a control in which the case scores more. A tie counts a half."""
    doubled = lower = 0
    for _, controls, cases in counts:
        doubled += cases * (2 * lower + controls)
        lower += controls
    return doubled / 2


def pair_bound(pairs: float, controls: int, cases: int, nats: float) -> float:
    """The most that the true share of a kind of pair can be, when so many were seen.

    Pairs that share a row are not independent, so only the smaller class counts as evidence.
    """
    if min(controls, cases) <= 0 or pairs >= controls * cases:
        return 1.0
    seen = pairs / (controls * cases)
    return min(1.0, seen + kl_gap(seen, nats / min(controls, cases)) + _OUTWARD)


def kl_gap(rate: float, budget: float) -> float:
    """The largest ε with kl(rate ‖ rate + ε) ≤ budget, from above and within a relative 1e-13."""
    low, high = 0.0, 1 - rate
    while high - low > high * 1e-13:
        middle = (low + high) / 2
        if _kl_of_gap(rate, middle) < budget:
            low = middle
        else:
            high = middle
    return high


def _kl_of_gap(rate: float, gap: float) -> float:
    """kl(rate ‖ rate + gap), written in the gap so that a small one keeps its digits."""
    below = rate * math.log1p(gap / rate) if rate > 1e-300 else 0.0
    return -below - (1 - rate) * math.log1p(-gap / (1 - rate))
