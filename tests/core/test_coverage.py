"""How often each family of statements is false, where the bounds have almost no slack.

One candidate on held-out rows pays for nothing but δ. The more often a bound may fail, the fewer
trials show that it fails too often, so δ is large here. The tests of every learner check that
their bounds are these same ones.
"""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

from tests.core.building import most_failures
from tests.core.counting import false_families
from tests.core.stub import Stub

DELTA, TRIALS = 0.4, 1000
ROWS, HELD_OUT = 4000, 3600
ERROR = 0.3


def population():
    """Two classes and two rules, each with half of the rows and an error of exactly 0.3."""
    x = (np.arange(1000) + 0.5) / 1000
    return x[:, None], (x > 0.5) ^ (np.arange(1000) % 10 < 3)


def chances_of_failure(delta):
    """For each family, by exact binomial sums, if the bounds are issued at this δ."""

    def one_fails(rows, share):
        # It fails on as few errors as have a probability below its share of δ.
        return binom.cdf(binom.ppf(share, rows, ERROR) - 1, rows, ERROR)

    first = np.arange(1, HELD_OUT)
    both_hold = (1 - one_fails(first, delta / 2)) * (1 - one_fails(HELD_OUT - first, delta / 2))
    either_fails = binom.pmf(first, HELD_OUT, 1 / 2) @ (1 - both_hold)
    return {"overall": one_fails(HELD_OUT, delta), "classes": either_fails, "rules": either_fails}


@pytest.mark.parametrize("family", ["overall", "classes", "rules"])
def test_the_trials_would_catch_a_family_issued_at_half_again_delta(family):
    power = binom.sf(most_failures(TRIALS, DELTA), TRIALS, chances_of_failure(1.5 * DELTA)[family])
    assert power > 0.998


def test_each_family_fails_no_more_often_than_delta():
    """Sound bounds pass on over 99.5% of seeds, and a family issued at 1.5 δ on under 0.2%."""
    X, y = population()
    random, failures = np.random.default_rng(0), Counter()
    for _ in range(TRIALS):
        rows = random.integers(len(y), size=ROWS)
        fitted = Stub(confidence=1 - DELTA, holdout=HELD_OUT / ROWS).fit(X[rows], y[rows])
        failures.update(false_families(fitted, X, y))
    assert max(failures.values()) <= most_failures(TRIALS, DELTA)
    # The power above is real only if the bounds are as tight as its sums suppose.
    chances = chances_of_failure(DELTA)
    assert failures.keys() == {it.family for it in fitted.certificate_.statements} == chances.keys()
    for family, chance in chances.items():
        assert failures[family] >= binom.ppf(1e-3, TRIALS, chance)
