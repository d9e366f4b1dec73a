"""The protocol that every hypothesis class follows, and the finite class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from occamfit.tables.table import InputError
from occamfit.theory.parameters import Parameter, documented, whole
from occamfit.theory.samples import (
    Hypothesis,
    Labels,
    Points,
    as_points,
    as_sample,
    count_errors,
    predict,
)

Labelling: TypeAlias = tuple[int, ...]

MOST_LABELLINGS = 2**12  # All those of the most points that `shatter` takes.


def binomial_sum(total: int, most: int) -> int:
    """C(total, 0) + … + C(total, most)."""
    term = result = 1
    for chosen in range(min(total, most)):
        term = term * (total - chosen) // (chosen + 1)
        result += term
    return result


def cut_between(low: float, high: float) -> float:
    """A threshold t with low ≤ t < high, even when the two are neighbouring floats."""
    middle = (low + high) / 2
    return float(middle if middle < high else low)


class HypothesisClass(ABC):
    """A set of hypotheses: functions from an array of points, one to a row, to their labels.

    To add a class, subclass this and write `erm`.

    Attributes
    ----------
    dimensions : int or None
        The coordinates of a point. Set it to search for shattered sets.
    vc_dim, size : int or None
        The VC dimension, perhaps `math.inf`, and at least the number of hypotheses. Set either
        to get bounds.
    """

    dimensions: int | None = None
    vc_dim: float | None = None
    size: int | None = None

    @abstractmethod
    def erm(self, points: Points, labels: Labels) -> Hypothesis:
        """A hypothesis of the class with the fewest errors on these rows."""

    def realize(self, points: Points, labels: Labels) -> Hypothesis | None:
        """A hypothesis with no errors, or None. Override it if that is quicker than ERM."""
        points, labels = as_sample(points, labels, self.dimensions)
        best = self.erm(points, labels)
        return None if count_errors(best, points, labels) else best

    def growth(self, rows: int) -> int:
        """The most labellings of `rows` points, or an upper bound: by default, Sauer's."""
        rows = whole("rows", rows)
        most = rows if self.vc_dim is None else int(min(rows, self.vc_dim))
        labellings = 1 << rows if most == rows else binomial_sum(rows, most)
        return labellings if self.size is None else min(labellings, self.size)

    def labellings(self, points: ArrayLike) -> dict[Labelling, Hypothesis]:
        """Every labelling of the points that the class achieves, with a hypothesis for it."""
        array = as_points(points, self.dimensions)
        return self._labellings_from((0,), array) | self._labellings_from((1,), array)

    def _labellings_from(self, start: Labelling, points: Points) -> dict[Labelling, Hypothesis]:
        # A labelling that fails on the first few points fails on them all, so grow them in step.
        tried, found = [start], {}
        for length in range(len(start), len(points) + 1):
            witnesses = {key: self.realize(points[:length], np.array(key) == 1) for key in tried}
            found = {key: witness for key, witness in witnesses.items() if witness is not None}
            if len(found) > MOST_LABELLINGS:
                raise InputError(f"There are over {MOST_LABELLINGS:,} labellings, the limit.")
            tried = [(*key, last) for key in found for last in (0, 1)]
        return found

    def draw_points(self, count: int, generator: np.random.Generator) -> Points:
        """Random points of the domain, for `find_shattered` to start from."""
        if self.dimensions is None:
            raise InputError("This class must set `dimensions` or define `draw_points`.")
        return generator.random((count, self.dimensions)).round(3)

    def __repr__(self) -> str:
        return type(self).__name__


class EuclideanClass(HypothesisClass):
    """A class that its number of dimensions describes in full."""

    dimensions: int

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.dimensions})"


@documented(hypotheses=Parameter("iterable of callable", "Each from points to their labels."))
class FiniteClass(HypothesisClass):
    """The given hypotheses. `vc_dimension` computes its VC dimension on a finite domain."""

    def __init__(self, hypotheses: Iterable[Hypothesis], dimensions: int | None = None) -> None:
        self.hypotheses = tuple(hypotheses)
        if not self.hypotheses or not all(map(callable, self.hypotheses)):
            raise InputError("A finite class needs one or more functions from points to labels.")
        self.dimensions = None if dimensions is None else whole("dimensions", dimensions)
        self.size = len(self.hypotheses)

    def erm(self, points: ArrayLike, labels: ArrayLike) -> Hypothesis:
        sample = as_sample(points, labels, self.dimensions)
        return min(self.hypotheses, key=lambda hypothesis: count_errors(hypothesis, *sample))

    def labellings(self, points: ArrayLike) -> dict[Labelling, Hypothesis]:
        array = as_points(points, self.dimensions)
        return {
            tuple(predict(hypothesis, array).astype(int).tolist()): hypothesis
            for hypothesis in reversed(self.hypotheses)
        }

    def __repr__(self) -> str:
        return f"FiniteClass(of {self.size:,})"


def check_work(work: float, limit: float, name: str) -> None:
    """Refuse an ERM that would take too long, before it starts."""
    if work > limit:
        raise InputError(
            f"Exact ERM for {name} takes about 10^{math.log10(work):.0f} steps here, over the "
            f"limit of {limit:,.0f}. Use fewer rows or dimensions."
        )
