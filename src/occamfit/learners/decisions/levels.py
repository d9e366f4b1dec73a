"""What `min_recall` asks for, how near a model comes, and the rows that a level needs."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.binomial import binomial_bound
from occamfit.core.certificate import Certificate
from occamfit.core.header import Header
from occamfit.core.parameters import check_number
from occamfit.core.rounding import percent_down
from occamfit.learners.portable import dot
from occamfit.learners.task import Task
from occamfit.tables.table import InputError

_MOST_ROWS = 10**9


def check_levels(min_recall: Any, header: Header) -> None:
    if not isinstance(min_recall, Mapping | None):
        raise InputError(
            f"min_recall must map labels to levels, such as {{'yes': 0.9}}; got {min_recall!r}."
        )
    for label, level in (min_recall or {}).items():
        check_number(f"The min_recall of {label!r}", level, Real, above=0, below=1)
        header.class_index(label)


@dataclass(frozen=True, eq=False)
class RecallLevels:
    allowed: Floats
    """For each class, the most that its bound on misses may be."""
    importance: Floats
    """Of the other classes' misses, or of all if every class has a level. It sums to 1."""

    @classmethod
    def of(cls, min_recall: Mapping[Any, float], task: Task) -> Self:
        allowed = np.ones(len(task.header.classes))
        for label, level in min_recall.items():
            allowed[task.header.class_index(label)] = 1 - level
        importance = task.class_costs
        if (allowed == 1).any():
            importance[allowed < 1] = 0
        return cls(allowed, importance / importance.sum())

    def loosened(self, factor: float) -> Self:
        return replace(self, allowed=np.where(self.allowed < 1, self.allowed * factor, 1.0))

    def score(self, misses: Floats) -> Floats:
        """For bounds on misses, with classes on the last axis. Over 1 means a level is not met."""
        shortfall = (misses - self.allowed).clip(min=0).sum(axis=-1)
        return np.asarray(np.where(shortfall > 0, 2 + shortfall, dot(misses, self.importance)))


def unmet_levels(min_recall: Mapping[Any, float], certificate: Certificate) -> Iterator[str]:
    """Of two levels, one cut can serve only the first."""
    recalls = {
        it: certificate.recall_bounds[certificate.model.header.spelled(it)] for it in min_recall
    }
    unmet = [label for label, level in min_recall.items() if recalls[label] < level]
    if len(min_recall) > 1 and unmet:
        found = " and ".join(f"{percent_down(it)} for {label!r}" for label, it in recalls.items())
        yield f"No cut certifies both recalls. This one serves the rarer class, and has {found}."


def enough_rows(rate: float, limit: float, nats: float) -> int:
    """The rows that bring the bound on this rate within the limit. Exact for a rate of 0."""

    def suffice(rows: int) -> bool:
        return binomial_bound(round(rows * rate), rows, nats) <= limit

    if not rate:
        return bisect_left(range(_MOST_ROWS), True, key=suffice)
    rows = 10
    while rows < _MOST_ROWS and not suffice(rows):
        rows = int(float(f"{rows * 1.1:.2g}"))
    return rows
