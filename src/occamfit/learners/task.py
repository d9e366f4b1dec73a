"""What a learner is given, and what it gives back."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Integers
from occamfit.core.bounds import Appraisal, appraise
from occamfit.core.decision import Requirement
from occamfit.core.fitting import Learned
from occamfit.core.forms.model import Model
from occamfit.core.header import Header
from occamfit.core.sampling import LEARNER_STREAM, shuffle, shuffle_keys
from occamfit.learners.clock import Clock
from occamfit.tables.table import Rows, Table

__all__ = ["Fold", "Learned", "Task"]

Fold = tuple[Indices, NDArray[np.uint32]]

# So many rows measure an error to within a fifth of a point, and further folds would add little.
_ENOUGH_LEFT_OUT = 50_000


@dataclass(frozen=True, eq=False)
class Task:
    """The fitting rows and the settings. Nothing here comes from a held-out row."""

    table: Table
    header: Header
    """Its classes are those of `table.labels`, in the same order."""
    class_weights: tuple[float, ...]
    """The cost of an error on each class, scaled so that the rows' mean cost is 1."""
    confidence: float = 0.95
    held_out_rows: int = 0
    """How many other rows will judge the candidates. Zero on the all-rows route."""
    seed: int = 0
    n_jobs: int = 1
    clock: Clock = field(default_factory=Clock)
    requirement: Requirement | None = None
    """What the model will be cut for, once it is learned."""

    @classmethod
    def of(cls, table: Table) -> "Task":
        return cls(table, Header.of(table), (1.0,) * len(table.labels.classes))

    @property
    def weighted(self) -> bool:
        return len(set(self.class_weights)) > 1

    @cached_property
    def class_rows(self) -> Integers:
        return np.bincount(self.table.labels.codes, minlength=len(self.class_weights))

    @property
    def class_costs(self) -> Floats:
        """For each class, the cost of getting all its rows wrong."""
        return np.array(self.class_rows * self.class_weights, dtype=np.float64)

    @cached_property
    def order(self) -> Indices:
        """A shuffle that ignores the rows' own order: the source of folds, samples and ties."""
        return shuffle(shuffle_keys(self.header, self.table), self.seed, LEARNER_STREAM)

    def take(self, rows: Rows) -> "Task":
        """The task on some of the rows, such as a fold. It keeps every class, present or not."""
        labels = replace(self.table.labels, codes=self.table.labels.codes[rows])
        return replace(self, table=replace(self.table.take(rows), target=labels))

    def folds(self, count: int) -> list[Fold]:
        """Rows to fit on and rows to judge by. A large table needs only the first fold or two."""
        parts = np.array_split(self.order, count)
        used = min(count, self.table.rows, math.ceil(_ENOUGH_LEFT_OUT / len(parts[0])))
        fitting = (np.sort(np.concatenate(parts[:at] + parts[at + 1 :])) for at in range(used))
        return [(rows, np.sort(parts[at]).astype(np.uint32)) for at, rows in enumerate(fitting)]

    def appraise(self, model: Model) -> Appraisal:
        return appraise(model, self.table, self.confidence)

    def recalls(self, appraisal: Appraisal) -> Floats:
        """The bounds for this task's classes. The appraisal may know others, from held-out rows."""
        bounds = {statement.label: statement.lower for statement in appraisal.recalls}
        return np.array([bounds[label] for label in self.header.classes])
