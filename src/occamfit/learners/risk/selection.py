"""Choosing the lines one at a time, while their weights are still real numbers.

A beam of eight, or swaps at this stage, took longer and ranked new rows no better.
"""

from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats
from occamfit.learners.clock import Clock
from occamfit.learners.portable import dot
from occamfit.learners.risk.candidates import Candidates
from occamfit.learners.risk.logistic import (
    RIDGE,
    Expansion,
    Groups,
    Regression,
    most_promising,
    product,
    regress,
)


class Selection(NamedTuple):
    groups: Groups
    fit: Regression
    cost: float
    """The loss, and the lines' prices."""


def select_lines(candidates: Candidates, most: int, clock: Clock) -> Selection:
    best = _fitted(Groups.of(candidates), np.array([candidates.log_odds]))
    while len(best.groups.lines) < most and not clock.expired():
        clock.report("Choosing lines", len(best.groups.lines) / most)
        start = np.append(best.fit.weights, 0.0)
        trials = (_fitted(best.groups.with_line(line), start) for line in _promising(best))
        if (better := min([best, *trials], key=lambda it: it.cost)) is best:
            break
        best = better
    return best


def _fitted(groups: Groups, start: Floats) -> Selection:
    candidates, lines = groups.candidates, list(groups.lines)
    fit = regress(groups.design, *groups.counts, [RIDGE] * len(lines), start)
    if (fit.weights[1:] * candidates.signs[lines] < 0).any():
        return Selection(groups, fit, np.inf)
    return Selection(groups, fit, fit.loss + candidates.prices[lines].sum())


def _promising(old: Selection) -> list[int]:
    """By the score test, which allows for the other weights being fitted again."""
    candidates, around = old.groups.candidates, Expansion(old.groups, old.fit.risks)
    explained = dot(product(around.cross, old.fit.inverse), around.cross)
    weights = around.surplus / ((around.variance - explained).clip(min=0) + RIDGE)
    gains = weights * around.surplus / 2 - candidates.prices
    gains[(weights * candidates.signs < 0) | around.repeats.any(axis=1)] = -np.inf
    return most_promising(gains)
