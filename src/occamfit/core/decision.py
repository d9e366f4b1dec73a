"""Choosing an operating point on held-out rows: the nested cut, and fixed-sequence testing.

docs/decisions.md proves that the choice keeps the requirement.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Indices, Integers, Mask
from occamfit.core.forms.model import Model
from occamfit.core.header import Header
from occamfit.core.rounding import at_least
from occamfit.tables.text import Label

ERROR_SHARE = 0.9
"""Of the δ of the family `decided`. The rest is for the share decided, which needs less."""
LIKELIEST_START_SHARE = 1 / 2
"""Of the error's δ, what learners give to their likeliest start. No proof depends on it."""

Bound = Callable[[int, int, float], float]
"""The most that a true rate can be, from its hits, its rows and its share of δ."""


class Requirement(NamedTuple):
    """A recall for one class, a limit on the error among decided rows, or both."""

    label: Label | None = None
    min_recall: float | None = None
    max_error: float | None = None

    @property
    def referral_share(self) -> float:
        """Of δ, for the family `decided`. A half lets it hold together with the recall."""
        return 1.0 if self.label is None else 1 / 2


class PointCount(NamedTuple):
    """The rows that are settled at one operating point."""

    rows: int
    errors: int
    misses: int
    """Those of the required class that get another."""


@dataclass(frozen=True)
class OperatingPoints:
    """Ever bolder ways to use one model, numbered from 0 and fixed without the counted rows.

    At a point, the outcomes up to that step are *settled*, and get their answers. The others get
    the required class if there is one, and are referred if there is a limit on the error.
    """

    requirement: Requirement
    steps: tuple[int, ...]
    answers: tuple[Label, ...]
    """Both have an entry for each of the model's outcomes."""
    starts: tuple[int, ...] = ()
    """The points at which testing the error may start. Each entry has an equal share of δ."""

    def __len__(self) -> int:
        return max(self.steps) + 1

    def model_at(self, model: Model, point: int) -> Model:
        answers, label = self._classes(model.header), self.requirement.label
        unsettled: Mask = np.array(self.steps) > point
        if label is not None:
            answers[unsettled] = model.header.class_index(label)
        referred = None if self.requirement.max_error is None else unsettled | (point == 0)
        chosen = model.with_decisions(answers, referred)
        # The bounds are about this point and this ranking, so a form may not round either.
        wanted = answers, referred, model.ranking and model.ranking.scores
        found = chosen.outcome_classes(), chosen.referred, chosen.ranking and chosen.ranking.scores
        if not all(map(np.array_equal, wanted, found)):  # type: ignore[arg-type]
            raise ValueError(f"A {model.noun} cannot take this operating point.")
        return chosen

    def count(self, header: Header, outcomes: Integers) -> tuple[PointCount, ...]:
        """For each point, from the rows by outcome and class."""
        answers, label = self._classes(header), self.requirement.label
        rows, misses = outcomes.sum(axis=1), np.zeros(len(outcomes), dtype=np.int64)
        if label is not None:
            required = header.class_index(label)
            misses = outcomes[:, required] * (answers != required)
        errors = rows - outcomes[np.arange(len(outcomes)), answers]
        by_step = np.zeros((len(self), 3), dtype=np.int64)
        np.add.at(by_step, np.array(self.steps), np.column_stack([rows, errors, misses]))
        return tuple(PointCount(*it) for it in by_step.cumsum(axis=0).tolist())

    def decide(self, header: Header, outcomes: Integers, bound: Bound) -> "Decision":
        """The last point that passes, or else point 0."""
        counts, (label, level, limit) = self.count(header, outcomes), self.requirement
        end = len(counts)
        if label is not None and level is not None:
            cases = int(outcomes[:, header.class_index(label)].sum())
            share = 1 / len(header.classes)
            end = bisect_left(
                counts, True, key=lambda it: at_least(bound(it.misses, cases, share)) < level
            )
        passed = range(end) if limit is None else self._within(limit, counts[:end], bound)
        return Decision(self, max(passed, default=0), counts)

    def _within(self, limit: float, counts: Sequence[PointCount], bound: Bound) -> Iterator[int]:
        """A test that passes hands its share of δ to the next. One that fails loses it."""
        starts, held = Counter(self.starts), 0
        share = self.requirement.referral_share * ERROR_SHARE
        for point, (rows, errors, _) in enumerate(counts[1:], start=1):
            held += starts[point]
            if held and bound(errors, rows, share * held / len(self.starts)) <= limit:
                yield point
            else:
                held = 0

    def _classes(self, header: Header) -> Indices:
        return np.array([header.class_index(label) for label in self.answers], dtype=np.intp)


class Decision(NamedTuple):
    """The operating point that the held-out rows chose, and their counts at every point."""

    points: OperatingPoints
    chosen: int
    counts: tuple[PointCount, ...]

    @property
    def requirement(self) -> Requirement:
        return self.points.requirement

    @property
    def nats(self) -> float:
        """What a statement pays for the choice, if it counts the rows that made it."""
        return math.log(len(self.points))

    @property
    def cut_nats(self) -> float:
        """The same, if the choice had a say in the model's answers."""
        return 0.0 if self.requirement.label is None else self.nats
