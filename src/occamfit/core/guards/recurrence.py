"""Whether things recur in a pattern that independent draws do not give, such as all five times."""

import numpy as np
from scipy.special import chdtri, gammaln, softmax

from occamfit.arrays import Integers

# Fewer things are the levels of a design, and more frequent ones are too few to matter.
_FEWEST_THINGS, _MOST_TIMES = 20, 200
_FALSE_ALARMS, _MOST_STEPS = 1e-6, 500

_TIMES = np.arange(1, _MOST_TIMES + 1)
# Both are evenly spaced in the square root, in which a Poisson count's spread is always a half.
_MEANS = np.linspace(0.01, np.sqrt(2 * _MOST_TIMES), 160) ** 2
_BIN_STARTS = np.unique((np.arange(4, 4 * np.sqrt(_MOST_TIMES)) ** 2 // 16).astype(np.intp))
_POISSON = softmax(np.outer(np.log(_MEANS), _TIMES) - gammaln(_TIMES + 1), axis=1)
_IN_BINS = np.add.reduceat(_POISSON, _BIN_STARTS - 1, axis=1)


def is_too_regular(times: Integers) -> bool:
    """`times` says how often each thing occurs.

    Whatever the population, each of these counts is close to Poisson, with a mean of its own. So
    this fits a mixture of Poissons by expectation-maximisation, and tests the deviance left.
    """
    binned = _BIN_STARTS.searchsorted(times[times <= _MOST_TIMES], "right") - 1
    bins, things = np.unique(binned, return_counts=True)
    if things.sum() < _FEWEST_THINGS:
        return False
    chances, shares = _IN_BINS[:, bins], things / things.sum()
    allowed = chdtri(bins[-1] + 2, _FALSE_ALARMS)
    weights = np.full(len(_MEANS), 1 / len(_MEANS))
    for _ in range(_MOST_STEPS):
        ratios = shares / (weights @ chances)
        if 2 * things @ np.log(ratios) < allowed:
            return False
        gains = chances @ ratios
        weights *= gains
    # No mixture at all fits better than the last by more than this (Lindsay's bound).
    return bool(2 * (things @ np.log(ratios) - things.sum() * np.log(gains.max())) > allowed)
