"""Points, labels and hypotheses: the form that users' data takes in the toolbox."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from occamfit.arrays import Floats, Mask
from occamfit.tables.table import InputError

Points: TypeAlias = Floats
Labels: TypeAlias = Mask
Hypothesis: TypeAlias = Callable[[Points], ArrayLike]
Seed: TypeAlias = int | np.random.Generator | None

# Squares and products of coordinates then neither overflow nor vanish.
_LARGEST, _SMALLEST = 1e100, 1e-100


def as_points(points: ArrayLike, dimensions: int | None = None) -> Points:
    """One row for each point. A flat sequence is so many points on a line."""
    try:
        array = np.asarray(points, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError("points must be rows of numbers, all of one length.") from None
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or array.size == 0:
        raise InputError(f"points must be a table with a row for each point, got {array.shape}.")
    if dimensions is not None and array.shape[1] != dimensions:
        raise InputError(f"These points have {array.shape[1]} coordinates, not {dimensions}.")
    sizes = np.abs(array)
    if not sizes.max() <= _LARGEST or ((sizes > 0) & (sizes < _SMALLEST)).any():
        raise InputError("Each coordinate must be present, and 0 or from 1e-100 to 1e100 in size.")
    return array


def as_labels(labels: ArrayLike, rows: int, name: str = "labels") -> Labels:
    """True where the label is 1. No label's meaning depends on the other rows."""
    array = np.asarray(labels)
    if array.shape != (rows,):
        raise InputError(f"{name} must be {rows:,} values, one for each point, got {array.shape}.")
    if array.dtype == np.bool_:
        return array
    values = set(array.tolist())
    if not (values <= {0, 1} or values <= {-1, 1}):
        raise InputError(f"{name} must be 0 and 1, -1 and 1, or False and True, with no gaps.")
    return np.asarray(array == 1)


def as_sample(
    points: ArrayLike, labels: ArrayLike, dimensions: int | None = None
) -> tuple[Points, Labels]:
    array = as_points(points, dimensions)
    return array, as_labels(labels, len(array))


def predict(hypothesis: Hypothesis, points: Points) -> Labels:
    return as_labels(hypothesis(points), len(points), "A hypothesis's answers")


def count_errors(hypothesis: Hypothesis, points: Points, labels: Labels) -> int:
    return int(np.count_nonzero(predict(hypothesis, points) != labels))
