"""What `min_recall` asks for, and what to say when it cannot be had."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.binomial import binomial_bound
from occamfit.core.bounds import confidence_nats
from occamfit.core.certificate import Certificate
from occamfit.core.header import Header
from occamfit.core.parameters import check_number
from occamfit.core.rounding import percent_down, percent_exact
from occamfit.learners.portable import LN_2, dot, log
from occamfit.learners.task import Task
from occamfit.tables.table import InputError

HELD_OUT_CANDIDATES = 4
"""About how many trees share the held-out rows when recalls are to be met."""
# A tree of one split, with ln Z but without its column.
_TYPICAL_SPLIT_BITS = 14
_NEARLY_ALL = 0.75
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


def level_notices(min_recall: Mapping[Any, float], certificate: Certificate) -> Iterator[str]:
    header = certificate.model.header
    for given, level in min_recall.items():
        index = header.class_index(given)
        label, cases = header.classes[index], sum(certificate.confusion[index])
        recall, wanted = certificate.recall_bounds[label], percent_exact(level)
        answers = [line[index] for line in certificate.confusion]
        false_alarms = sum(answers) - answers[index]
        if recall < level:
            finding = (
                f"No tree found certifies a recall of {wanted} for {label!r}: "
                f"this one certifies {percent_down(recall)}."
            )
        elif false_alarms > _NEARLY_ALL * (certificate.rows - cases):
            nearly = "nearly " if false_alarms < certificate.rows - cases else ""
            finding = (
                f"Only answering {label!r} for {nearly}every row certifies a recall of {wanted}."
            )
        else:
            continue
        yield f"{finding} {_remedy(level, cases, certificate)}"


def _remedy(level: float, cases: int, certificate: Certificate) -> str:
    supposed = (1 + level) / 2
    enough = _enough_cases(level, supposed, certificate)
    held_out = " held-out" if certificate.method == "holdout" else ""
    if enough <= cases:
        return (
            f"{cases:,}{held_out} cases are enough: it takes more telling columns, or lower levels."
        )
    return (
        f"A single split that catches {supposed * 100:.4g}% of the cases would need roughly "
        f"{enough:,}{held_out} cases, and there are {cases:,}."
    )


def _enough_cases(level: float, supposed: float, certificate: Certificate) -> int:
    header = certificate.model.header
    nats = confidence_nats(certificate.confidence) + log(len(header.classes))
    if certificate.method == "holdout":
        nats += log(HELD_OUT_CANDIDATES)
    else:
        nats += _TYPICAL_SPLIT_BITS * LN_2 + log(header.columns_considered)
    return enough_rows(1 - supposed, 1 - level, nats)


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
