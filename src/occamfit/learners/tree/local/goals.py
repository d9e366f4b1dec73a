"""Bounds as things to search for. Near any one tree, a bound is close to a set of `Costs`."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import betainccinv

from occamfit.arrays import Floats, Integers
from occamfit.core.binomial import binomial_bound
from occamfit.core.bounds import confidence_nats, pointer_nats
from occamfit.core.forms.tree import TreePrior
from occamfit.core.record import FrontierPoint
from occamfit.learners.portable import LN_2, dot, exp, log, steady
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.greedy.nodes import BIT, BITS, COLUMN, LABEL, LEAF, POINTERS, Nodes

HELD_OUT_CANDIDATES = 4
"""About how many trees share the held-out rows when recalls are to be met."""

# Up to here SciPy's inverse is accurate, and many times quicker than the core's.
_NATS_SAFE_IN_SCIPY = 150
# A bound on held-out rows charges nothing for bits. This share of them stands for overfitting.
_OPTIMISM = 0.15


class Figures(NamedTuple):
    """What the core would count for a tree, without the bits that every tree pays alike."""

    leaves: int
    errors: Integers
    """By class."""
    bits: float
    pointers: int

    @classmethod
    def of(cls, nodes: Nodes, prior: TreePrior, classes: int) -> "Figures":
        is_leaf = nodes[:, COLUMN] == LEAF
        leaves, splits = nodes[is_leaf], nodes[~is_leaf]
        labels = leaves[:, LABEL]
        right = np.bincount(labels, leaves[np.arange(len(leaves)), labels - classes], classes)
        siblings = np.count_nonzero(~is_leaf[:-2] & is_leaf[1:-1] & is_leaf[2:])
        bits = len(leaves) * prior.leaf_bits + len(splits) * prior.split_bits
        bits += splits[:, BITS].sum() / BIT - siblings * prior.sibling_bits
        errors = nodes[0, -classes:] - right.astype(np.int64)
        return cls(len(leaves), errors, float(bits), int(splits[:, POINTERS].sum()))


class Goal(Protocol):
    def score(self, figures: Figures) -> float:
        """Less is better."""

    def tangent(self, figures: Figures) -> Costs:
        """The costs that rank trees as `score` does, among trees with figures like these."""


class Slope(NamedTuple):
    """A binomial bound, and how fast it rises with each argument: a float, or one a class."""

    bound: Any
    per_error: Any
    per_nat: Any
    per_lost_row: Any


def slope_at(errors: int, rows: int, nats: float) -> Slope:
    """The rates are those of the Chernoff form, rows × KL(observed ‖ bound) = nats."""
    nats = steady(nats)
    if errors < rows and nats < _NATS_SAFE_IN_SCIPY:
        bound = float(betainccinv(errors + 1, rows - errors, exp(-nats)))
    else:
        bound = binomial_bound(errors, max(rows, 0), nats)
    bound = steady(bound)
    # The clipping keeps the rates finite where there are no errors, or no bound.
    rows = max(rows, 2)
    seen = min((errors + 0.5) / (rows + 1), 0.9)
    high = min(max(bound, seen + 0.5 / rows), 1 - 0.05 / rows)
    per_nat = high * (1 - high) / (rows * (high - seen))
    per_row = log((1 - seen) / (1 - high))
    return Slope(bound, per_nat * (log(high / seen) + per_row), per_nat, per_nat * per_row)


class ErrorBound:
    def __init__(self, task: Task) -> None:
        self._task, self._bits = task, TreePrior(task.header).fixed_bits(task.class_rows)

    def score(self, figures: Figures) -> float:
        return float(self._slope(figures).bound)

    def tangent(self, figures: Figures) -> Costs:
        slope = self._slope(figures)
        weights = np.full(len(figures.errors), slope.per_error)
        return _costs(self._task, figures, weights, slope.per_nat, slope.per_lost_row)

    def point(self, figures: Figures) -> FrontierPoint:
        errors, bits = int(figures.errors.sum()), self._bits + figures.bits
        return FrontierPoint(figures.leaves, errors, bits, self.score(figures))

    def _slope(self, figures: Figures) -> Slope:
        rows, pointers = self._task.table.rows, figures.pointers + len(figures.errors)
        nats = (self._bits + figures.bits) * LN_2 + pointer_nats(pointers, rows)
        nats += confidence_nats(self._task.confidence)
        return slope_at(round(figures.errors.sum()), rows - pointers, nats)


class RecallBounds:
    """A weighted sum of the bounds on the share of each class that is missed.

    If rows are held out, the bounds are forecasts of what those rows will certify.
    """

    def __init__(self, task: Task, importance: Floats) -> None:
        self._task, self._importance = task, importance
        self._bits = TreePrior(task.header).fixed_bits(task.class_rows, given_labels=True)

    def score(self, figures: Figures) -> float:
        return float(dot(self._importance, self.slopes(figures).bound))

    def tangent(self, figures: Figures) -> Costs:
        slopes, importance = self.slopes(figures), self._importance
        rates = float(dot(importance, slopes.per_nat)), float(dot(importance, slopes.per_lost_row))
        return _costs(self._task, figures, importance * slopes.per_error, *rates)

    def slopes(self, figures: Figures) -> Slope:
        task, rows = self._task, self._task.class_rows
        nats, own = confidence_nats(task.confidence), (self._bits + figures.bits) * LN_2
        if not task.held_out_rows:
            nats += log(len(rows)) + own + pointer_nats(figures.pointers, task.table.rows)
            return _slopes(figures.errors, rows - figures.pointers, nats)
        ratio = task.held_out_rows / task.table.rows
        nats += log(len(rows) * HELD_OUT_CANDIDATES) + _OPTIMISM * ratio * own
        slopes = _slopes(np.ceil(figures.errors * ratio), np.ceil(rows * ratio), nats)
        per_nat = slopes.per_nat * _OPTIMISM * ratio
        return Slope(slopes.bound, slopes.per_error * ratio, per_nat, 0 * per_nat)


def _slopes(errors: Floats | Integers, rows: Floats | Integers, nats: float) -> Slope:
    each = [slope_at(int(wrong), int(size), nats) for wrong, size in zip(errors, rows, strict=True)]
    return Slope(*np.array(each).T)


def _costs(
    task: Task, figures: Figures, per_error: Floats, per_nat: float, per_lost_row: float
) -> Costs:
    """Scaled so that the mean row costs 1."""
    rows, pointers = task.table.rows, figures.pointers + len(figures.errors)
    unit = float(dot(per_error, task.class_rows)) / rows
    dearer_z = steady(pointer_nats(pointers + 1, rows)) - steady(pointer_nats(pointers, rows))
    weights = tuple((per_error / unit).tolist())
    return Costs(weights, 0.0, per_nat * LN_2 / unit, (per_lost_row + per_nat * dearer_z) / unit)
