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

_FAINT_RIDGE = RIDGE / 30  # Just enough to keep the weights finite if the classes separate.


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
        cheaper = sorted((it for it in trials if it.cost < best.cost), key=lambda it: it.cost)
        if (better := next((it for it in cheaper if _adds_something(best, it)), None)) is None:
            break
        best = better
    return best


def _fitted(groups: Groups, start: Floats) -> Selection:
    candidates, lines = groups.candidates, list(groups.lines)
    fit = regress(groups.design, *groups.counts, [RIDGE] * len(lines), start)
    if (fit.weights[1:] * candidates.signs[lines] < 0).any():
        return Selection(groups, fit, np.inf)
    return Selection(groups, fit, fit.loss + candidates.prices[lines].sum())


def _adds_something(old: Selection, new: Selection) -> bool:
    """The ridge also rewards a near copy of a strong line, as two halves of a weight cost less."""
    before, after = (
        regress(it.design, *it.counts, [_FAINT_RIDGE] * len(it.lines), fit.weights).loss
        for it, fit, _ in (old, new)
    )
    return bool(before - after > new.groups.candidates.prices[new.groups.lines[-1]])


def _promising(old: Selection) -> list[int]:
    """By the score test, which allows for the other weights being fitted again."""
    candidates, around = old.groups.candidates, Expansion(old.groups, old.fit.risks)
    explained = dot(product(around.cross, old.fit.inverse), around.cross)
    weights = around.surplus / ((around.variance - explained).clip(min=0) + RIDGE)
    gains = weights * around.surplus / 2 - candidates.prices
    gains[(weights * candidates.signs < 0) | around.repeats.any(axis=1)] = -np.inf
    return most_promising(gains)
