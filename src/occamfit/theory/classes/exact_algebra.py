"""Linear algebra and linear programming in whole numbers.

A floating-point solver cannot tell three collinear points from three that nearly are, and
shattering turns on just that. Rows are combined by Bareiss's rule, whose divisions are exact.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from occamfit.theory.samples import Points

BigInts: TypeAlias = NDArray[np.object_]


def as_written(value: float) -> Fraction:
    """The shortest decimal form, in which 0.1, 0.2 and 0.3 are evenly spaced."""
    return Fraction(str(value))


def as_integers(points: Points) -> tuple[BigInts, int]:
    """The points times the least factor that makes every coordinate whole, and that factor."""
    values = [as_written(value) for value in points.ravel().tolist()]
    factor = math.lcm(*(value.denominator for value in values))
    scaled = [value.numerator * factor // value.denominator for value in values]
    return np.array(scaled, dtype=object).reshape(points.shape), factor


def independent_columns(matrix: BigInts) -> list[int]:
    """The positions of some columns that form a basis for them all."""
    names, chosen, divisor = list(range(matrix.shape[1])), [], 1
    for row in range(len(matrix)):
        if matrix[row].any():
            matrix, column, divisor = _eliminate(matrix, row, divisor)
            chosen.append(names.pop(column))
    return chosen


def hyperplane_sides(vectors: BigInts, start: int = 0, divisor: int = 1) -> Iterator[BigInts]:
    """For each hyperplane that some rows span, a value for every row whose sign gives its side.

    The columns must be independent.
    """
    if vectors.shape[1] == 1:
        yield vectors[:, 0]
        return
    for row in range(start, len(vectors) - vectors.shape[1] + 2):
        if vectors[row].any():
            projected, _, pivot = _eliminate(vectors, row, divisor)
            yield from hyperplane_sides(projected, row + 1, pivot)


def _eliminate(matrix: BigInts, row: int, divisor: int) -> tuple[BigInts, int, int]:
    """Combine columns to make `row` zero. Gives the result, the column it lost, and the pivot."""
    column = int(np.flatnonzero(matrix[row])[0])
    pivot, rest = matrix[row, column], np.delete(matrix, column, axis=1)
    return (rest * pivot - matrix[:, [column]] * rest[row]) // divisor, column, pivot


def maximise(gains: BigInts, matrix: BigInts, limits: BigInts) -> list[Fraction]:
    """The x ≥ 0 with matrix @ x ≤ limits that has the greatest gains @ x, by the simplex method.

    The limits must not be negative, and the maximum must be finite.
    """
    rows, columns = matrix.shape
    tableau = np.zeros((rows + 1, columns + 1), dtype=object)
    tableau[:-1, :-1], tableau[:-1, -1], tableau[-1, :-1] = matrix, limits, -gains
    free, basic, divisor = list(range(columns)), list(range(columns, columns + rows)), 1
    # Bland's rule, which takes the least name at each tie, cannot cycle.
    while improving := [column for column in range(columns) if tableau[-1, column] < 0]:
        column = min(improving, key=free.__getitem__)
        row = min(
            (row for row in range(rows) if tableau[row, column] > 0),
            key=lambda row: (Fraction(tableau[row, -1], tableau[row, column]), basic[row]),
        )
        pivot, across, down = tableau[row, column], tableau[row], tableau[:, column]
        tableau = (tableau * pivot - down[:, None] * across) // divisor
        tableau[row], tableau[:, column], tableau[row, column] = across, -down, divisor
        free[column], basic[row], divisor = basic[row], free[column], pivot
    values = dict(zip(basic, tableau[:-1, -1], strict=True))
    return [Fraction(values.get(name, 0), divisor) for name in range(columns)]
