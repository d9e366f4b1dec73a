"""Shattering: a check on given points, the VC dimension on a domain, and a search."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from occamfit.tables.table import InputError
from occamfit.theory.classes.base import HypothesisClass, Labelling
from occamfit.theory.parameters import PARAMETERS, documented, whole
from occamfit.theory.samples import Hypothesis, Points, as_points

# The work doubles with each point, so each search has a limit.
_MOST_POINTS, _MOST_DOMAIN, _MOST_SUBSETS = 12, 64, 200_000


@dataclass(frozen=True, eq=False)
class Shattering:
    """Every labelling of some points, each with a hypothesis that gives it, or with None."""

    points: Points
    witnesses: Mapping[Labelling, Hypothesis | None]

    @property
    def impossible(self) -> list[Labelling]:
        """The labellings that no hypothesis of the class gives."""
        return [labelling for labelling, found in self.witnesses.items() if found is None]

    @property
    def shattered(self) -> bool:
        return not self.impossible

    def __bool__(self) -> bool:
        return self.shattered

    @property
    def verdict(self) -> str:
        total, missed = len(self.witnesses), len(self.impossible)
        if missed:
            return f"Not shattered: the class gives {total - missed:,} of the {total:,} labellings."
        return (
            f"Shattered: the class gives all {total:,} labellings, so its VC dimension is at least "
            f"{len(self.points)}. That is only a lower bound."
        )

    def __str__(self) -> str:
        lines = [
            f"{' '.join(map(str, labelling))}   {'impossible' if found is None else found}"
            for labelling, found in self.witnesses.items()
        ]
        return "\n".join([*lines, self.verdict])


@documented("Shattering", "True if `shattered`. It has `witnesses` and `impossible` labellings.")
def shatter(hypotheses: HypothesisClass, points: ArrayLike) -> Shattering:
    """Try every labelling of at most 12 points."""
    array = as_points(points, hypotheses.dimensions)
    if len(array) > _MOST_POINTS:
        raise InputError(
            f"There are 2^{len(array)} labellings. The limit is {_MOST_POINTS} points."
        )
    found = hypotheses.labellings(array)
    return Shattering(array, {key: found.get(key) for key in product((0, 1), repeat=len(array))})


@documented("int", "The size of the largest shattered subset.", domain=PARAMETERS["points"])
def vc_dimension(hypotheses: HypothesisClass, domain: ArrayLike) -> int:
    """The exact VC dimension on a domain of at most 64 points: a lower bound on any larger one."""
    points = as_points(domain, hypotheses.dimensions)
    whole("The number of points in the domain", len(points), most=_MOST_DOMAIN)
    answers = np.array(list(hypotheses.labellings(points)), dtype=np.int64).T
    most = answers.shape[1].bit_length() - 1
    # Each entry is a shattered set: its size, its last point, and each hypothesis's pattern on it.
    stack = [(0, -1, np.zeros(answers.shape[1], dtype=np.int64))]
    best = tried = 0
    while stack and best < most:
        size, last, patterns = stack.pop()
        best = max(best, size)
        # A point too near the end leaves too few after it to beat the best.
        for point in reversed(range(last + 1, len(points) - (best - size))):
            longer, tried = 2 * patterns + answers[point], tried + 1
            if np.bincount(longer, minlength=2 << size).all():
                stack.append((size + 1, point, longer))
        if tried > _MOST_SUBSETS:
            raise InputError(
                f"The VC dimension is at least {best}. Settling it takes over {_MOST_SUBSETS:,} "
                "subsets of the domain, the limit."
            )
    return best


@documented("Shattering", "As for `shatter`, with the `points` found.")
def find_shattered(
    hypotheses: HypothesisClass, *, max_points: int = 8, tries: int = 500, seed: int = 0
) -> Shattering:
    """The largest shattered set that a random search finds: a lower bound on the VC dimension.

    It adds a point at a time, up to any stated VC dimension, and hill-climbs on the labellings.
    """
    most = whole("max_points", max_points, most=_MOST_POINTS)
    tries, generator = whole("tries", tries), np.random.default_rng(seed)
    points = hypotheses.draw_points(0, generator)
    while len(points) < min(most, most if hypotheses.vc_dim is None else hypotheses.vc_dim):
        start = np.vstack([points, hypotheses.draw_points(1, generator)])
        larger = _hill_climb(hypotheses, start, tries, generator)
        if larger is None:
            break
        points = larger
    return shatter(hypotheses, points) if len(points) else Shattering(points, {(): _no_points})


def _no_points(points: Points) -> ArrayLike:
    """The witness for the empty set, which every class shatters."""
    return np.zeros(len(points), dtype=np.bool_)


def _hill_climb(
    hypotheses: HypothesisClass, points: Points, tries: int, generator: np.random.Generator
) -> Points | None:
    moved, reached = points, 0
    for _ in range(tries):
        labellings = len(hypotheses.labellings(moved))
        if labellings == 2 ** len(points):
            return moved
        if labellings >= reached:
            points, reached = moved, labellings
        moved, fresh = points.copy(), hypotheses.draw_points(len(points), generator)
        # Redraw one point, or one coordinate of them all.
        row, column = generator.integers(points.shape)
        part = np.s_[row, :] if generator.random() < 0.5 else np.s_[:, column]
        moved[part] = fresh[part]
    return None
