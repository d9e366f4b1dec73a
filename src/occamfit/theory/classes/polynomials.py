"""Polynomial classifiers on a line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from occamfit.theory.classes.base import HypothesisClass, binomial_sum, check_work, cut_between
from occamfit.theory.parameters import documented, whole
from occamfit.theory.samples import Labels, as_points, as_sample

_MOST_STEPS = 20_000_000  # Each step keeps two floats, so this is 320 MB.


@dataclass(frozen=True)
class Polynomial:
    """The sign of a polynomial: `starts_positive` at the far left, flipping after each root."""

    starts_positive: bool
    roots: tuple[float, ...]

    def __call__(self, points: ArrayLike) -> Labels:
        passed = np.searchsorted(self.roots, as_points(points, 1)[:, 0])
        return np.asarray(passed % 2 != self.starts_positive)

    def __str__(self) -> str:
        if not self.roots:
            return str(self.starts_positive)
        product = " * ".join(f"({root} - x0)" for root in self.roots)
        return f"{product} {'>' if self.starts_positive else '<'} 0"


@documented()
class Polynomials(HypothesisClass):
    """p(x) > 0 for p of at most this degree in one variable. The VC dimension is degree + 1."""

    dimensions = 1

    def __init__(self, degree: int) -> None:
        self.degree = whole("degree", degree, least=0)
        self.vc_dim = self.degree + 1

    def growth(self, rows: int) -> int:
        """Exact: a first label, and at most `degree` of the gaps at which to flip."""
        return 2 * binomial_sum(whole("rows", rows) - 1, self.degree)

    def erm(self, points: ArrayLike, labels: ArrayLike) -> Polynomial:
        points, labels = as_sample(points, labels, 1)
        levels, level = np.unique(points[:, 0], return_inverse=True)
        most_flips = min(self.degree, len(levels) - 1)
        check_work(most_flips * len(levels), _MOST_STEPS, "polynomials")
        # wrong[label, i] counts the errors of answering `label` on the levels up to i.
        wrong = np.cumsum([np.bincount(level, labels), np.bincount(level, ~labels)], axis=1)
        # fewest[f][label, i] is the least such count with at most f flips, ending in `label`.
        fewest = [wrong]
        for _ in range(most_flips):
            saving = np.minimum.accumulate(fewest[-1][::-1] - wrong, axis=1)[:, :-1]
            fewest.append(wrong + np.minimum(0, np.column_stack([[0, 0], saving])))
        totals = np.array([table[:, -1] for table in fewest])
        flips, label = divmod(int(totals.argmin()), 2)
        roots, end = [], len(levels) - 1
        for table in reversed(fewest[:flips]):
            end = int((table[1 - label, :end] - wrong[label, :end]).argmin())
            roots.append(cut_between(levels[end], levels[end + 1]))
            label = 1 - label
        return Polynomial(bool(label), tuple(reversed(roots)))

    def __repr__(self) -> str:
        return f"Polynomials({self.degree})"
