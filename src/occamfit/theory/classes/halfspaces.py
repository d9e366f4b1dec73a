"""Halfspaces with an offset, decided in exact arithmetic."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from occamfit.tables.table import InputError
from occamfit.theory.classes import exact_algebra as exact
from occamfit.theory.classes.base import (
    MOST_LABELLINGS,
    EuclideanClass,
    Labelling,
    binomial_sum,
    check_work,
)
from occamfit.theory.classes.exact_algebra import BigInts
from occamfit.theory.parameters import documented, whole
from occamfit.theory.samples import Hypothesis, Labels, Points, as_points, as_sample

# Limits on ERM and on listing labellings. Trying a hyperplane has a fixed cost of some rows.
_MOST_STEPS, _MOST_COORDINATES, _ROWS_OF_OVERHEAD = 20_000_000, 1_000_000, 50
# Up to here the linear program is quick, and its witness is the better one to look at.
_FEW_DIMENSIONS = 3
_FIRST_ROWS = 12  # So that `shatter` needs one linear program for each labelling.


@dataclass(frozen=True)
class Halfspace:
    """Positive where weights · x + offset > 0."""

    weights: tuple[Fraction, ...]
    offset: Fraction

    def __call__(self, points: ArrayLike) -> Labels:
        array = as_points(points, len(self.weights))
        weights, offset = np.array(self.weights, dtype=np.float64), float(self.offset)
        scores = array @ weights + offset
        positive: Labels = scores > 0
        # Floats decide, except within their rounding error of the boundary.
        doubt = 1e-12 * (np.abs(array) @ np.abs(weights) + abs(offset))
        for row in np.flatnonzero(np.abs(scores) <= doubt):
            terms = zip(self.weights, map(exact.as_written, array[row].tolist()), strict=True)
            positive[row] = sum(weight * value for weight, value in terms) + self.offset > 0
        return positive

    def __str__(self) -> str:
        """With whole coefficients, since rounding them could move a point to the other side."""
        if not any(self.weights):
            return str(self.offset > 0)
        factor = math.lcm(*(value.denominator for value in (*self.weights, self.offset)))
        terms = [f"{w * factor} * x{axis}" for axis, w in enumerate(self.weights) if w]
        left = f" {' + '.join(terms)}".replace("+ -", "- ").replace(" 1 * ", " ")
        return f"{left.replace(' -1 * ', ' -').strip()} > {-self.offset * factor}"


@documented()
class Halfspaces(EuclideanClass):
    """All halfspaces w · x + b > 0 in d dimensions. The VC dimension is d + 1."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = whole("dimensions", dimensions)
        self.vc_dim = self.dimensions + 1

    def growth(self, rows: int) -> int:
        """Exact: the count for points in general position."""
        return 2 * binomial_sum(whole("rows", rows) - 1, self.dimensions)

    def realize(self, points: ArrayLike, labels: ArrayLike) -> Halfspace | None:
        points, labels = as_sample(points, labels, self.dimensions)
        if labels.all() or not labels.any():
            return Halfspace((Fraction(0),) * self.dimensions, Fraction(1 if labels[0] else -1))
        integers, factor = exact.as_integers(points)
        if self.dimensions > _FEW_DIMENSIONS:
            guess = _least_squares_direction(points, labels)
            if found := _rounded_separator(guess, integers, labels, factor):
                return found
        return _rounded_separator(_max_margin_direction(integers, labels), integers, labels, factor)

    def labellings(self, points: ArrayLike) -> dict[Labelling, Hypothesis]:
        array = as_points(points, self.dimensions)
        if min(self.growth(len(array)), MOST_LABELLINGS) * array.size > _MOST_COORDINATES:
            raise InputError(
                f"Labellings × points × dimensions is limited to {_MOST_COORDINATES:,}. Use fewer."
            )
        # Swapping the labels negates the witness, so only half need a linear program.
        found = self._labellings_from((0,), array)
        return found | {
            tuple(1 - label for label in labelling): _complement(witness)
            for labelling, witness in found.items()
        }

    def erm(self, points: ArrayLike, labels: ArrayLike) -> Halfspace:
        points, labels = as_sample(points, labels, self.dimensions)
        hyperplanes = math.comb(len(points), min(self.dimensions, len(points)))
        # Whole numbers grow longer with every dimension, and so does each step on them.
        steps = hyperplanes * (len(points) + _ROWS_OF_OVERHEAD) * self.dimensions**2 // 4
        quick_to_separate = self.dimensions <= 10 and points.size <= 50_000
        if (steps <= _MOST_STEPS or quick_to_separate) and (found := self.realize(points, labels)):
            return found
        check_work(steps, _MOST_STEPS, "halfspaces")
        # A row z is signed so that (w, b) · z > 0 just when the halfspace is right about it.
        rows = np.column_stack([exact.as_integers(points)[0], np.ones(len(points), dtype=object)])
        right = _most_rows_on_one_side(np.where(labels[:, None], rows, -rows))
        best = self.realize(points[right], labels[right])
        assert best is not None
        return best


def _complement(witness: Hypothesis) -> Halfspace:
    assert isinstance(witness, Halfspace)
    return Halfspace(tuple(-weight for weight in witness.weights), -witness.offset)


def _least_squares_direction(points: Points, labels: Labels) -> list[Fraction]:
    """A quick guess, which is right whenever the points are affinely independent by a margin."""
    weights = np.linalg.lstsq(points - points.mean(axis=0), labels - labels.mean())[0]
    return [Fraction(weight) for weight in weights / (np.abs(weights).max() or 1)]


def _max_margin_direction(points: BigInts, labels: Labels) -> list[Fraction]:
    """The w, no larger than 1 in any coordinate, that opens the widest gap between the labels.

    Few rows matter, so it solves for some and adds the worst of the rest until none is worse.
    """
    chosen = np.arange(len(points)) < _FIRST_ROWS
    chosen[[labels.argmin(), labels.argmax()]] = True
    while True:
        direction = _margin_program(points[chosen], labels[chosen])
        scores, _ = _scores(direction, points)
        low, high = scores[chosen & ~labels].max(), scores[chosen & labels].min()
        beyond = np.where(labels, high - scores, scores - low)
        if high <= low or beyond.max() <= 0:
            return direction
        chosen[beyond.argmax()] = True


def _scores(weights: list[Fraction], points: BigInts) -> tuple[BigInts, int]:
    """points @ weights, as numerators over one denominator."""
    common = math.lcm(*(weight.denominator for weight in weights))
    return points @ np.array([int(weight * common) for weight in weights], dtype=object), common


def _margin_program(points: BigInts, labels: Labels) -> list[Fraction]:
    shifted = points - points[0]
    used = exact.independent_columns(shifted)
    rows, width = len(points), len(used)
    signed = np.column_stack([shifted[:, used], np.ones(rows, dtype=object)])
    signed[~labels] *= -1
    # The unknowns: the positive parts of (w, b), their negative parts, and the gap.
    apart = np.column_stack([-signed, signed, np.ones(rows, dtype=object)])
    unit = np.eye(width, width + 1, dtype=object)
    small = np.column_stack([unit, unit, np.zeros(width, dtype=object)])
    gains = np.array([0] * (2 * width + 2) + [1], dtype=object)
    limits = np.array([0] * rows + [1] * width, dtype=object)
    solution = exact.maximise(gains, np.vstack([apart, small]), limits)
    weights = {axis: solution[at] - solution[width + 1 + at] for at, axis in enumerate(used)}
    return [weights.get(axis, Fraction(0)) for axis in range(points.shape[1])]


def _rounded_separator(
    direction: list[Fraction], points: BigInts, labels: Labels, factor: int
) -> Halfspace | None:
    """Round the direction and offset to as few digits as keep most of the gap, if there is one."""

    def ends(weights: list[Fraction]) -> tuple[Fraction, Fraction]:
        scores, common = _scores(weights, points)
        unit = Fraction(1, common * factor)
        return scores[~labels].max() * unit, scores[labels].min() * unit

    low, high = ends(direction)
    widest, digits = high - low, 0
    if widest <= 0:
        return None
    while True:
        weights = [round(weight, digits) for weight in direction]
        low, high = ends(weights)
        cut = round((low + high) / 2, digits)
        if min(cut - low, high - cut) > widest / 3:
            return Halfspace(tuple(weights), -cut)
        digits += 1


def _most_rows_on_one_side(vectors: BigInts) -> Labels:
    """A largest set of rows that some w makes all positive.

    Any w can be turned until its hyperplane passes through rows that span it, and no row changes
    side on the way. So try each such hyperplane, and settle the rows on it one dimension lower.
    """
    vectors = vectors[:, exact.independent_columns(vectors)]
    if len(vectors) == vectors.shape[1]:
        return np.ones(len(vectors), dtype=np.bool_)
    best, most, seen = np.zeros(len(vectors), dtype=np.bool_), 0, set()
    for scores in exact.hyperplane_sides(vectors):
        above, on = scores > 0, scores == 0
        right = max(above, ~above & ~on, key=np.count_nonzero)
        if np.count_nonzero(right | on) > most and on.tobytes() not in seen:
            seen.add(on.tobytes())
            if on.any():
                right[on] = _most_rows_on_one_side(vectors[on])
            if right.sum() > most:
                best, most = right, int(right.sum())
    return best
