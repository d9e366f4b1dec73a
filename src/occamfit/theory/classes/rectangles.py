"""Axis-parallel rectangles, positive inside."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from occamfit.arrays import Integers
from occamfit.theory.classes.base import EuclideanClass, check_work
from occamfit.theory.parameters import documented, whole
from occamfit.theory.samples import Labels, Points, as_points, as_sample

# The limit on ERM. Trying a slab has a fixed cost of some cells.
_MOST_STEPS, _CELLS_OF_OVERHEAD = 1_000_000_000, 5000


@dataclass(frozen=True)
class Rectangle:
    """Positive where low ≤ x ≤ high in every coordinate. It is empty if a low exceeds its high."""

    low: tuple[float, ...]
    high: tuple[float, ...]

    def __call__(self, points: ArrayLike) -> Labels:
        array = as_points(points, len(self.low))
        return np.asarray(((array >= self.low) & (array <= self.high)).all(axis=1))

    def __str__(self) -> str:
        if self.low[0] > self.high[0]:
            return "False"
        ends = enumerate(zip(self.low, self.high, strict=True))
        return " and ".join(f"{low} <= x{axis} <= {high}" for axis, (low, high) in ends)


@documented()
class Rectangles(EuclideanClass):
    """Axis-parallel boxes in d dimensions, or intervals when d = 1. The VC dimension is 2d."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = whole("dimensions", dimensions)
        self.vc_dim = 2 * self.dimensions

    def realize(self, points: ArrayLike, labels: ArrayLike) -> Rectangle | None:
        points, labels = as_sample(points, labels, self.dimensions)
        box = _bounding_box(points[labels])
        return box if (box(points) == labels).all() else None

    def erm(self, points: ArrayLike, labels: ArrayLike) -> Rectangle:
        points, labels = as_sample(points, labels, self.dimensions)
        if perfect := self.realize(points, labels):
            return perfect
        # An interval is a rectangle in a plane that has no width.
        wide = points if self.dimensions > 1 else np.column_stack([np.zeros(len(points)), points])
        edges = [len(np.unique(column)) for column in wide[labels].T[:-1]]
        cells = math.prod(len(np.unique(column)) for column in wide.T[-2:])
        slabs = math.prod(math.comb(count + 1, 2) for count in edges[:-1]) * edges[-1]
        check_work(slabs * (cells + _CELLS_OF_OVERHEAD), _MOST_STEPS, "rectangles")
        _, inside = _max_sum_box(wide, np.where(labels, 1, -1), 0, to_beat=0)
        return _bounding_box(inside[:, -self.dimensions :])


def _bounding_box(points: Points) -> Rectangle:
    low, high = points.min(axis=0, initial=math.inf), points.max(axis=0, initial=-math.inf)
    return Rectangle(tuple(low.tolist()), tuple(high.tolist()))


def _max_sum_box(points: Points, votes: Integers, axis: int, to_beat: int) -> tuple[int, Points]:
    """The greatest sum of votes in a box, and its points. Any box, if none beats `to_beat`."""
    if axis == points.shape[1] - 2:
        return _max_sum_rectangle(points, votes)
    values, inside = points[:, axis], points[:0]
    # A best box can shrink until each face touches a positive point.
    edges = np.unique(values[votes > 0])
    for first, low in enumerate(edges):
        for high in edges[first:][::-1]:
            slab = (values >= low) & (values <= high)
            if np.count_nonzero(votes[slab] > 0) <= to_beat:
                break
            weight, found = _max_sum_box(points[slab], votes[slab], axis + 1, to_beat)
            if weight > to_beat:
                to_beat, inside = weight, found
    return to_beat, inside


def _max_sum_rectangle(points: Points, votes: Integers) -> tuple[int, Points]:
    """The same for the last two coordinates: from each first row, every last row at once."""
    row, column = (np.unique_inverse(values).inverse_indices for values in points.T[-2:])
    sums = np.zeros((row.max() + 2, column.max() + 2), dtype=np.int64)
    np.add.at(sums, (row + 1, column + 1), votes)
    sums = sums.cumsum(axis=0).cumsum(axis=1)
    most, inside = 0, points[:0]
    for first in np.unique(row[votes > 0]):
        slabs = sums[first + 1 :] - sums[first]
        gains = slabs - np.minimum.accumulate(slabs, axis=1)
        height, stop = divmod(int(gains.argmax()), gains.shape[1])
        if gains[height, stop] > most:
            across = (column >= slabs[height, :stop].argmin()) & (column < stop)
            most = int(gains[height, stop])
            inside = points[across & (row >= first) & (row <= first + height)]
    return most, inside
