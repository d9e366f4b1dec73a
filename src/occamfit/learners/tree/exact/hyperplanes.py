"""The geometry of the proof that no tree has a smaller bound.

A tree is a point (errors, pointers, nats). Those with a smaller bound lie under a convex level set
of the bound. Each finished search gives a Lagrangian bound: a supporting hyperplane that no tree
lies under. The proof is complete when the hyperplanes cover the level set.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from occamfit.core.binomial import log_tail
from occamfit.core.bounds import pointer_nats

TOLERANCE = 1e-6
"""In nats. It is far above rounding errors, and far below anything that moves a printed bound."""

# Where slopes are taken, on the line from the best tree (0) through an uncovered point (1).
# Trying beyond the point first saves up to half the searches on the benchmarks.
_FAR_REACHES, _STEPS = (16, 8, 4, 2, 1), 16
_FEWEST_ERRORS = 7 / 8
"""As a share of the best tree's. Slopes taken at fewer make splits cheap, and the search slow."""
_FLATTEST = 1e-3
"""The least nats for an error, since costs are divided by it."""


class TreePoint(NamedTuple):
    errors: int
    pointers: int
    nats: float


class Hyperplane(NamedTuple):
    """No tree has nats + per_error × errors + per_pointer × pointers below `level`."""

    per_error: float
    per_pointer: float
    level: float

    @classmethod
    def under(
        cls, points: Collection[TreePoint], per_error: float, per_pointer: float
    ) -> "Hyperplane":
        level = min(nats + per_error * k + per_pointer * r for k, r, nats in points)
        return cls(per_error, per_pointer, level)

    def covers(self, point: TreePoint) -> bool:
        height = self.level - self.per_error * point.errors - self.per_pointer * point.pointers
        return height >= point.nats - TOLERANCE


class LevelSet:
    """The trees that would tie with the best one so far."""

    def __init__(self, best: TreePoint, bound: float, rows: int) -> None:
        self._best, self._rows, self._bound = best, rows, min(bound, 1 - 1e-12)
        self._height = cache(self._unshifted)
        self._shift = best.nats - self._height(best.errors, best.pointers)

    def _unshifted(self, errors: int, pointers: int) -> float:
        rows = self._rows - pointers
        tail = log_tail(errors, rows, self._bound) if errors < rows else 0.0
        return -tail - pointer_nats(pointers, self._rows)

    def at(self, errors: int, pointers: int) -> TreePoint:
        return TreePoint(errors, pointers, self._height(errors, pointers) + self._shift)

    def uncovered(self, planes: Sequence[Hyperplane], pointers: range) -> TreePoint | None:
        """A point of the level set that lies above every plane. The first plane ignores errors."""
        hopeless = bisect_left(
            range(self._rows), True, key=lambda k: planes[0].covers(self.at(k, pointers[0]))
        )
        boxes = [(range(max(hopeless, 1)), pointers)]
        for ks, rs in boxes:
            corners = [self.at(k, r) for k in (ks[-1], ks[0]) for r in (rs[0], rs[-1])]
            # The level set is convex along both axes, so a plane over the corners covers the box.
            if any(all(map(plane.covers, corners)) for plane in planes):
                continue
            for corner in corners:
                if not any(plane.covers(corner) for plane in planes):
                    return corner
            boxes += [(k, r) for k in _halves(ks) for r in _halves(rs)]
        return None

    def plane_over(self, point: TreePoint, known: Collection[TreePoint]) -> Hyperplane | None:
        """A plane under the known trees that covers the point, and as much else as it can."""
        # A plane through the best tree covers more as it tilts, until another tree bars it.
        for reach in _FAR_REACHES if point.errors else ():
            plane = self._tilted(point, reach, known)
            if plane.covers(point) and plane.covers(self._best):
                return plane
        planes = (self._tilted(point, step / _STEPS, known) for step in range(_STEPS + 1))
        return next((plane for plane in planes if plane.covers(point)), None)

    def _tilted(self, point: TreePoint, reach: float, known: Collection[TreePoint]) -> Hyperplane:
        """With the slopes at `reach` times the way from the best tree to the point."""
        best = self._best
        errors = best.errors + round((point.errors - best.errors) * reach)
        pointers = best.pointers + round((point.pointers - best.pointers) * reach)
        errors = max(errors, min(point.errors, int(best.errors * _FEWEST_ERRORS)))
        return Hyperplane.under(known, *self._slopes(errors, max(pointers, 1)))

    def tangent(self) -> Hyperplane:
        return Hyperplane.under([self._best], *self._slopes(self._best.errors, self._best.pointers))

    def _slopes(self, errors: int, pointers: int) -> tuple[float, float]:
        """How many nats one more error is worth, and one more pointer."""
        height = self._height
        per_error = height(max(errors - 1, 0), pointers) - height(errors + 1, pointers)
        # No tree lies beyond zero errors, so a steeper plane is safe there and leaves a margin.
        per_error *= 0.5 if errors else 1.5
        per_pointer = (height(errors, max(pointers - 1, 0)) - height(errors, pointers + 1)) / 2
        return max(per_error, _FLATTEST), per_pointer


def _halves(span: range) -> list[range]:
    return [half for half in (span[: len(span) // 2], span[len(span) // 2 :]) if half]
