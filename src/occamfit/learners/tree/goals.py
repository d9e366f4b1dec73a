"""Bounds as things to search for. Near any one tree, a bound is close to a set of `Costs`."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import betainccinv

from occamfit.arrays import Floats
from occamfit.core import codes
from occamfit.core.binomial import binomial_bound
from occamfit.core.bounds import confidence_nats, pointer_nats
from occamfit.core.forms.tree import Tree
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.nodes import BIT, BITS, COLUMN, LABEL, LEAF, POINTERS, Integers, Nodes
from occamfit.learners.tree.problem import Problem

HELD_OUT_CANDIDATES = 4
"""About how many operating points share the held-out rows when recalls are to be met."""

_LN_2 = math.log(2)
# Its inverse is many times quicker than the core's, which matters on small tables.
_NATS_SAFE_IN_SCIPY = 150
# A bound on held-out rows charges nothing for bits. This share of them stands for overfitting.
_OPTIMISM = 0.15


class Figures(NamedTuple):
    """What the core would count for a tree."""

    rows: Integers
    errors: Integers
    """Both by class."""
    bits: float
    pointers: int
    """Those that read a cell. Each class name has one more."""


def figures_of(problem: Problem, nodes: Nodes) -> Figures:
    classes, (leaf_bits, split_bits, twin_bits) = problem.classes, problem.shape_bits
    is_leaf = nodes[:, COLUMN] == LEAF
    leaves, splits, rows = nodes[is_leaf], nodes[~is_leaf], nodes[0, -classes:]
    labels = leaves[:, LABEL]
    right = np.bincount(labels, leaves[np.arange(len(leaves)), labels - classes], classes)
    twigs = np.count_nonzero(~is_leaf[:-2] & is_leaf[1:-1] & is_leaf[2:])
    bits = _name_bits(rows) - math.log2(Tree.prior * codes.POINTED)
    bits += len(leaves) * leaf_bits + len(splits) * split_bits - twigs * twin_bits
    bits += splits[:, BITS].sum() / BIT
    return Figures(rows, rows - right.astype(np.int64), float(bits), int(splits[:, POINTERS].sum()))


def _name_bits(rows: Integers) -> float:
    """The number of classes and the pointers to their names. Recalls do not pay for these."""
    classes = len(rows)
    pointers = (
        float(np.log2(rows.sum() / np.maximum(rows, 1)).sum()) - math.lgamma(classes + 1) / _LN_2
    )
    return pointers + math.log2(classes * (classes - 1))


class Goal(Protocol):
    def score(self, figures: Figures) -> float:
        """Less is better."""

    def tangent(self, figures: Figures) -> Costs:
        """The costs that rank trees as `score` does, among trees with figures like these."""


class Slope(NamedTuple):
    """A binomial bound, and how fast it rises with each of its arguments."""

    bound: float
    per_error: float
    per_nat: float
    per_lost_row: float


class Slopes(NamedTuple):
    """The same for each class."""

    bound: Floats
    per_error: Floats
    per_nat: Floats
    per_lost_row: Floats


def slope_at(errors: int, rows: int, nats: float) -> Slope:
    """The rates are those of the Chernoff form, rows × KL(observed ‖ bound) = nats."""
    if errors < rows and nats < _NATS_SAFE_IN_SCIPY:
        bound = float(betainccinv(errors + 1, rows - errors, math.exp(-nats)))
    else:
        bound = binomial_bound(errors, max(rows, 0), nats)
    rows = max(rows, 2)
    seen = min((errors + 0.5) / (rows + 1), 0.9)
    high = min(max(bound, seen + 0.5 / rows), 1 - 0.05 / rows)
    per_nat = high * (1 - high) / (rows * (high - seen))
    per_row = math.log((1 - seen) / (1 - high))
    return Slope(bound, per_nat * (math.log(high / seen) + per_row), per_nat, per_nat * per_row)


@dataclass(frozen=True)
class ErrorBound:
    confidence: float

    def score(self, figures: Figures) -> float:
        return self._slope(figures).bound

    def tangent(self, figures: Figures) -> Costs:
        slope = self._slope(figures)
        weights = np.full(len(figures.rows), slope.per_error)
        return _costs(figures, weights, slope.per_nat, slope.per_lost_row)

    def _slope(self, figures: Figures) -> Slope:
        rows, pointers = int(figures.rows.sum()), figures.pointers + len(figures.rows)
        nats = (
            figures.bits * _LN_2 + pointer_nats(pointers, rows) + confidence_nats(self.confidence)
        )
        return slope_at(int(figures.errors.sum()), rows - pointers, nats)


@dataclass(frozen=True, eq=False)
class RecallBounds:
    """A weighted sum of the bounds on the share of each class that is missed."""

    confidence: float
    importance: Floats
    held_out_ratio: float = 0.0
    """Held-out rows for each fitting row. If there are any, the bounds are forecasts."""

    def score(self, figures: Figures) -> float:
        return float(self.importance @ self.slopes(figures).bound)

    def tangent(self, figures: Figures) -> Costs:
        _, per_error, per_nat, per_lost_row = self.slopes(figures)
        rates = float(self.importance @ per_nat), float(self.importance @ per_lost_row)
        return _costs(figures, self.importance * per_error, *rates)

    def slopes(self, figures: Figures) -> Slopes:
        classes, ratio = len(figures.rows), self.held_out_ratio
        if not ratio:
            nats = confidence_nats(self.confidence) + math.log(classes)
            nats += (figures.bits - _name_bits(figures.rows)) * _LN_2
            nats += pointer_nats(figures.pointers, int(figures.rows.sum()))
            return _slopes(figures.errors, figures.rows - figures.pointers, nats)
        nats = confidence_nats(self.confidence) + math.log(classes * HELD_OUT_CANDIDATES)
        nats += _OPTIMISM * ratio * figures.bits * _LN_2
        slopes = _slopes(np.ceil(figures.errors * ratio), np.ceil(figures.rows * ratio), nats)
        per_nat = slopes.per_nat * _OPTIMISM * ratio
        return Slopes(slopes.bound, slopes.per_error * ratio, per_nat, 0 * per_nat)


def _slopes(errors: Floats | Integers, rows: Floats | Integers, nats: float) -> Slopes:
    each = [slope_at(int(wrong), int(size), nats) for wrong, size in zip(errors, rows, strict=True)]
    return Slopes(*np.array(each).T)


def _costs(figures: Figures, per_error: Floats, per_nat: float, per_lost_row: float) -> Costs:
    """Scaled so that the mean row costs 1."""
    rows, pointers = int(figures.rows.sum()), figures.pointers + len(figures.rows)
    unit = float(per_error @ figures.rows) / rows
    per_pointer = per_lost_row + per_nat * (
        pointer_nats(pointers + 1, rows) - pointer_nats(pointers, rows)
    )
    weights = tuple((per_error / unit).tolist())
    return Costs(weights, 0.0, per_nat * _LN_2 / unit, per_pointer / unit)
