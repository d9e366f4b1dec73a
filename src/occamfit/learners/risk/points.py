"""From real weights to whole points, and then a local search among whole points."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats, Integers
from occamfit.learners.clock import Clock
from occamfit.learners.portable import dot, log
from occamfit.learners.risk.logistic import (
    RIDGE,
    Expansion,
    Groups,
    Regression,
    most_promising,
    product,
    regress,
)
from occamfit.learners.risk.selection import Selection

# In nats a line, for each factor of e in the largest points. It settles near ties for small ones.
_PRICE_OF_LARGE_POINTS = 0.1
# Ten times the error of a regression, so that the search cannot go round in circles.
_LEAST_GAIN = 0.01


class Limits(NamedTuple):
    lines: int
    points: int


class Points(NamedTuple):
    groups: Groups
    points: Integers
    """For the rows that say "yes" to each line. They may be negative, or 0 for a dropped line."""
    fit: Regression
    """Of the log odds on the total."""
    cost: float


def whole_points(selection: Selection, limits: Limits, clock: Clock) -> Points:
    groups, weights = selection.groups, selection.fit.weights[1:]
    # No more lines than were selected: here the ridge would reward near copies unchecked.
    limits = limits._replace(lines=len(groups.lines))
    if not groups.lines:
        return _scored(groups, np.zeros(0, dtype=np.int64))
    # Past the limit the largest weights are clipped, which can be worth it to keep the small ones.
    largest = np.arange(1, 1.5 * limits.points + 2.1, 0.25)[:, None]
    rounded = np.rint(largest * weights / np.abs(weights).max()).clip(-limits.points, limits.points)
    roundings = np.unique(rounded.astype(np.int64), axis=0)
    best = _tidied(min((_scored(groups, it) for it in roundings), key=lambda it: it.cost))
    while best.groups.lines and not clock.expired():
        better = min(_neighbours(best, limits), key=lambda it: it.cost, default=best)
        if better.cost > best.cost - _LEAST_GAIN:
            break
        best = _tidied(better)
    return best


def _scored(groups: Groups, points: Integers) -> Points:
    totals, candidates = dot(groups.design[:, 1:], points).astype(np.intp), groups.candidates
    distinct, which = np.unique(totals, return_inverse=True)
    design = np.column_stack([np.ones(len(distinct)), distinct])
    rows, cases = (np.bincount(which, counts).astype(np.float64) for counts in groups.counts)
    ridge = [RIDGE * max(dot(points, points), 1)]
    fit = regress(design, rows, cases, ridge, np.array([candidates.log_odds, 0.0]))
    lines = np.array(groups.lines, dtype=np.intp)[points != 0]
    size = _PRICE_OF_LARGE_POINTS * len(lines) * log(float(np.abs(points).max(initial=1)))
    cost = fit.loss + candidates.prices[lines].sum() + size if fit.weights[1] >= 0 else np.inf
    return Points(groups, points, fit._replace(risks=fit.risks[which]), cost)


def _tidied(old: Points) -> Points:
    """Without the lines of 0 points."""
    lines = [line for line, points in zip(old.groups.lines, old.points, strict=True) if points]
    return _scored(Groups.of(old.groups.candidates, lines), old.points[old.points != 0])


def _neighbours(old: Points, limits: Limits) -> Iterator[Points]:
    """Each line with a point more or less, and the most promising swaps and additions."""
    for step in np.eye(len(old.points), dtype=np.int64):
        changed = old.points + step, old.points - step
        yield from (_scored(old.groups, it) for it in changed if np.abs(it).max() <= limits.points)
    points, gains = _forecast(old, limits)
    for move in most_promising(gains):
        line, replaced = divmod(move, gains.shape[1])
        kept = np.where(np.arange(len(old.points)) == replaced, 0, old.points)
        yield _scored(old.groups.with_line(line), np.append(kept, points[line, replaced]))


def _forecast(old: Points, limits: Limits) -> tuple[Integers, Floats]:
    """Each candidate's best points and its gain: in place of each line, and last as one more.

    Moving a threshold is a swap like any other. The intercept and the slope follow each move.
    """
    candidates, lines, slope = old.groups.candidates, list(old.groups.lines), old.fit.weights[1]
    around = Expansion(old.groups, old.fit.risks)
    with_fit = np.column_stack([around.variance, dot(around.cross[:, 1:], old.points)])
    explained = product(with_fit, old.fit.inverse)
    variance = (around.variance - dot(explained, with_fit)).clip(min=0)[:, None] + RIDGE
    shared = around.cross[:, 1:] - product(explained, with_fit[lines].T)

    weights = slope * old.points
    missed = weights * (around.surplus[lines] + weights * (variance[lines, 0] / 2 - RIDGE))
    surplus = np.column_stack([around.surplus[:, None] + shared * weights, around.surplus])
    points = np.rint(surplus / variance / max(slope, 1e-9)).clip(-limits.points, limits.points)
    gains = slope * points * (surplus - slope * points * variance / 2) - candidates.prices[:, None]
    gains[:, :-1] += candidates.prices[lines] - missed
    gains[(points == 0) | (points * candidates.signs[:, None] < 0)] = -np.inf
    gains[around.repeats.any(axis=1)] = -np.inf
    if len(lines) >= limits.lines:
        gains[:, -1] = -np.inf
    return points.astype(np.int64), gains
