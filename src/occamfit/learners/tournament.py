"""How annealing searches spend their work: many short walks, then longer ones from the best."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from occamfit.core.forms.model import Model
from occamfit.core.header import Header
from occamfit.core.issuing import Candidate
from occamfit.core.record import FrontierPoint, Search
from occamfit.learners.base import CertifiedClassifier
from occamfit.learners.clock import Clock
from occamfit.learners.screening import MOST_ROWS
from occamfit.learners.task import Learned, Task

HOTTEST = 6.0
"""Heat is the rise in nats that a walk accepts with probability 1/e."""

# As shares of a search's first heat.
_REHEAT, _LAST_HEAT = 0.75, 0.14
_ONE_IN = 3
_FEWEST_SLICES = 6
_PRICE_WITH_HOLDOUT = 0.15


@dataclass(repr=False, eq=False, kw_only=True)
class AnnealedClassifier(CertifiedClassifier):
    """These searches have no parameters of their own, and run on one thread."""

    confidence: float = 0.95
    holdout: float | None = None
    class_weight: Any = None
    time_limit: float | None = None
    columns_considered: int | None = None
    keep_case: bool = False
    random_state: int | None = 0


class Walk(ABC):
    least: float = 1.0
    """The least rough bound so far."""

    @abstractmethod
    def advance(self, heat: float, share: float) -> None:
        """Walk on for this share of the whole search's work."""

    @abstractmethod
    def rewind(self) -> None:
        """Go back to the best state so far."""

    @abstractmethod
    def best(self) -> tuple[Model, int]:
        """The best state as a model, with its size."""


@dataclass(frozen=True)
class Field:
    """The walks of one search."""

    name: str
    """The models, as words that can follow "the"."""
    walks: Sequence[Walk]
    slices: float
    """Calls of a kernel in each round. The clock is read, and the heat lowered, between them."""
    constant: tuple[Model, int]
    """The model that always answers the same, which needs no search, with its size."""
    heat: float = HOTTEST


def message_price(task: Task) -> float:
    """What a nat of the message counts for against errors.

    Unequal costs leave fewer effective rows. On the held-out route the message is free, and only
    has to be dear enough to keep a model from fitting noise.
    """
    shares = np.bincount(task.table.labels.codes, minlength=len(task.class_weights))
    price = float((shares * np.square(task.class_weights)).sum() / task.table.rows)
    return price * (_PRICE_WITH_HOLDOUT if task.held_out_rows else 1.0)


def classes_by_key(header: Header) -> list[int]:
    return sorted(range(len(header.classes)), key=lambda at: header.key(header.classes[at]))


def costliest_class(task: Task) -> int:
    rows = np.bincount(task.table.labels.codes, minlength=len(task.class_weights))
    return int((rows * task.class_weights).argmax())


def compete(task: Task, field: Field) -> Learned:
    ranked = [walk for walk in _run_rounds(task, field) if walk.least < 1]
    # Rough bounds can be out by a nat or two, so the core gets a choice where that is cheap.
    choosing = not task.held_out_rows and task.table.rows <= MOST_ROWS and not task.clock.expired()
    finalists = dict(walk.best() for walk in (ranked if choosing else ranked[:1]))
    if not finalists or not task.held_out_rows:
        finalists.update([field.constant])
    points = {model: FrontierPoint.of(task.appraise(model)) for model in finalists}
    models = sorted(points, key=lambda model: points[model].bound)
    frontier: dict[int, FrontierPoint] = {}
    for model in models:
        frontier.setdefault(points[model].leaves, points[model])
    over = f"the {field.name} that a local search met"
    search = Search(False, over, tuple(frontier[size] for size in sorted(frontier)))
    return Learned(tuple(map(Candidate, models if task.weighted else models[:1])), search)


def _run_rounds(task: Task, field: Field) -> list[Walk]:
    """All the walks, the best first. Each round has the same work, for a third as many walks."""
    walks, sizes = list(field.walks), [len(field.walks)]
    if not walks:
        return []
    while sizes[-1] > 1:
        sizes.append(math.ceil(sizes[-1] / _ONE_IN))
    heat, done = field.heat * message_price(task), 0.0
    for stage, size in enumerate(sizes):
        slices = max(_FEWEST_SLICES, round(field.slices / size))
        heats = heat * np.geomspace(_REHEAT if stage else 1.0, _LAST_HEAT, slices)
        for walk in walks[:size]:
            share = 1 / (len(sizes) * size)
            clock = task.clock.limited(task.clock.seconds_left() * share / (1 - done))
            task.clock.report(f"Searching {field.name}", done)
            _cool(walk, heats.tolist(), share, clock)
            done += share
        walks.sort(key=lambda walk: walk.least)
    return walks


def _cool(walk: Walk, heats: list[float], share: float, clock: Clock) -> None:
    """A walk that is short of time skips slices, so that it still ends cold."""
    walk.rewind()
    seconds = clock.seconds_left()
    for at, heat in enumerate(heats):
        if clock.expired():
            return
        if clock.seconds_left() >= seconds * (1 - (at + 1) / len(heats)) or at == len(heats) - 1:
            walk.advance(heat, share / len(heats))
