"""A logistic regression on some lines, and the quadratic forecast of what others would add."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.learners.risk import kernels
from occamfit.learners.risk.candidates import Candidates

# A prior on each line's weight, with a standard deviation of 0.58 in log odds. It tames lines that
# few rows meet, and in cross-validation did a little better than 1 or 8. The risks do not have it.
RIDGE = 3.0
# For the intercept. It only keeps the Hessian invertible.
_TINY_RIDGE = 1e-6
# A forecast is rough, so this many are tried, if they seem to lose less than so many nats.
_MOVES_TRIED, _FORECAST_ERROR = 4, 1.0


class Regression(NamedTuple):
    loss: float
    weights: Floats
    risks: Floats
    """Of each group."""
    inverse: Floats
    """Of the Hessian."""


def regress(
    design: Floats, rows: Floats, cases: Floats, ridges: list[float], start: Floats
) -> Regression:
    """`ridges` are for the weights after the intercept."""
    weights, size, ridge = start.copy(), len(start), np.array([_TINY_RIDGE, *ridges])
    risks, inverse = np.empty(len(rows)), np.empty((size, size))
    loss = kernels.fit_logistic(
        np.ascontiguousarray(design),
        rows,
        cases,
        ridge,
        weights,
        risks,
        inverse,
        np.zeros((2, size)),
    )
    return Regression(loss, weights, risks, inverse)


def most_promising(gains: Floats) -> list[int]:
    """Positions in the flattened array."""
    hopeful = np.flatnonzero(gains > -_FORECAST_ERROR)
    return list(hopeful[np.argsort(-gains.flat[hopeful], kind="stable")[:_MOVES_TRIED]].tolist())


def product(left: Floats, right: Floats) -> Floats:
    out = np.zeros((len(left), right.shape[1]))
    kernels.multiply(np.ascontiguousarray(left), np.ascontiguousarray(right), out)
    return out


@dataclass(frozen=True, eq=False)
class Groups:
    """The rows that give the same answers to some lines. A regression needs only their counts."""

    candidates: Candidates
    lines: tuple[int, ...]
    of_row: Indices
    design: Floats
    """For each group: 1, and then its answer to each line."""

    @classmethod
    def of(cls, candidates: Candidates, lines: Iterable[int] = ()) -> Self:
        groups = cls(candidates, (), np.zeros(len(candidates.is_case), np.intp), np.ones((1, 1)))
        for line in lines:
            groups = groups.with_line(line)
        return groups

    def with_line(self, line: int) -> Self:
        halves = 2 * self.of_row + self.candidates.answers(line)
        is_filled = np.bincount(halves, minlength=2 * len(self.design)) > 0
        filled = np.flatnonzero(is_filled)
        design = np.column_stack([self.design[filled // 2], filled % 2])
        of_row = (is_filled.cumsum() - 1)[halves]
        return type(self)(self.candidates, (*self.lines, line), of_row, design)

    @cached_property
    def counts(self) -> tuple[Floats, Floats]:
        """Each group's rows and cases."""
        rows, cases = np.bincount(self.of_row), np.bincount(self.of_row, self.candidates.is_case)
        return rows.astype(np.float64), cases.astype(np.float64)


class Expansion:
    """The log loss to second order, around the groups' risks, in the weights of all candidates."""

    def __init__(self, groups: Groups, risks: Floats) -> None:
        weighted = groups.design * (risks * (1 - risks))[:, None]
        sums = groups.candidates.sums(groups.of_row, np.column_stack([risks, weighted]))
        self.surplus: Floats = groups.candidates.cases - sums[:, 0]
        """For each candidate, its cases beyond those expected: the negative of the gradient."""
        self.cross: Floats = sums[:, 1:]
        """The Hessian, between each candidate and the intercept and each line."""
        self.variance: Floats = sums[:, 1]
        """The Hessian's diagonal."""
        lines, whole = list(groups.lines), float((groups.counts[0] * weighted[:, 0]).sum())
        spread = self.variance * (1 - self.variance / whole)
        shared = self.cross[:, 1:] - self.variance[:, None] * self.variance[lines] / whole
        self.repeats = shared**2 > (1 - 1e-6) * spread[:, None] * spread[lines]
        """Whether each candidate parts the rows just as each line does."""
