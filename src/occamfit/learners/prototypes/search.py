"""From a task to the kernels' arrays, and from their states back to models."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from occamfit.core import codes
from occamfit.core.bounds import confidence_nats
from occamfit.core.forms.prototypes import WIDEST_EXPONENT, Axis, Cell, Prototype, Prototypes
from occamfit.core.header import Header
from occamfit.learners.prototypes.kernels import UNUSED, Sample, Scratch, State, anneal
from occamfit.learners.screening import screened
from occamfit.learners.task import Task
from occamfit.learners.tournament import (
    HOTTEST,
    Field,
    Walk,
    classes_by_key,
    costliest_class,
    message_price,
)
from occamfit.tables.table import MISSING, Column, Table

_FIXED_WEIGHT = Prototypes.prior * codes.POINTED / 2
_MOST_PROTOTYPES = 1024
_MOST_STARTING_COLUMNS = 24
_MOST_WORK = 2.4e10
"""In cells visited."""
_PASSES_A_CLASS_AND_COLUMN = 4e5
_PASSES_A_CLASS_AND_WALK = 3e4
_PASSES_A_CLASS_AND_SLICE = 200
_WORK_A_SLICE = 1.5e8
_MOST_WALKS = 18
_WIDEST_SPREADS = 1e9


@dataclass(frozen=True, eq=False)
class Space:
    """The screened table, as the kernels see it."""

    header: Header
    table: Table
    sample: Sample
    shifts: tuple[int, ...]
    """For each column, log2 of what its cells were divided by."""
    scratches: tuple[Scratch, Scratch]

    @classmethod
    def of(cls, task: Task) -> "Space":
        table, header = screened(task), task.header
        cells, shifts = zip(*map(_normalised, table.columns), strict=True)
        ranks = np.argsort(classes_by_key(header))
        sample = Sample(
            np.array(cells, dtype=np.float32),
            np.array([column.kind == "text" for column in table.columns]),
            ranks[table.labels.codes].astype(np.int64),
            np.array(task.class_weights)[table.labels.codes],
            header.columns_considered,
            confidence_nats(task.confidence) - math.log(_FIXED_WEIGHT),
            message_price(task),
        )
        room = min(_MOST_PROTOTYPES, table.rows // 2 + 1)
        return cls(
            header, table, sample, shifts, (_scratch(room, table.rows), _scratch(room, table.rows))
        )

    def state(self, rows: list[int], columns: list[int], squared: bool) -> State:
        room = len(self.scratches[0].twins)
        chosen, rows = np.zeros(room + 1, dtype=np.int64), rows[:room]
        chosen[: len(rows)], chosen[-1] = rows, len(rows)
        exponents = np.full(len(self.shifts), UNUSED, dtype=np.int64)
        exponents[columns] = 0
        return State(chosen, exponents, squared)

    def model(self, state: State) -> tuple[Prototypes, int]:
        used = np.flatnonzero(state.exponents != UNUSED)
        columns = [self.table.columns[at] for at in used]
        exponents = (state.exponents + self.shifts)[used].clip(-WIDEST_EXPONENT, WIDEST_EXPONENT)
        prototypes = dict.fromkeys(
            Prototype(
                self.header.classes[self.table.labels.codes[row]],
                tuple(_cell(column, row) for column in columns),
            )
            for row in state.chosen[: state.chosen[-1]]
        )
        scales = (math.ldexp(1.0, exponent) for exponent in exponents.tolist())
        axes = tuple(map(Axis, (column.name for column in columns), scales))
        model = Prototypes(
            self.header, "euclidean" if state.squared else "manhattan", axes, tuple(prototypes)
        )
        return model, len(prototypes)


class PrototypeWalk(Walk):
    def __init__(self, space: Space, start: State, passes: float, seed: int) -> None:
        self._space, self._passes = space, passes
        self._states = _copy(start), _copy(start), _copy(start)
        self._dice = np.array([seed], dtype=np.uint64)

    def advance(self, heat: float, share: float) -> None:
        sample, scratches, passes = self._space.sample, self._space.scratches, self._passes * share
        self.least = anneal(sample, self._states, scratches, self.least, heat, passes, self._dice)

    def rewind(self) -> None:
        self._states = _copy(self._states[1]), *self._states[1:]

    def best(self) -> tuple[Prototypes, int]:
        return self._space.model(self._states[1])


def prototype_field(task: Task) -> Field:
    space = Space.of(task)
    rows, width, labels = space.table.rows, len(space.shifts), space.table.labels.codes
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    passes = min(
        _MOST_WORK / rows,
        _PASSES_A_CLASS_AND_COLUMN * len(members) * max(width, 8),
        3.0 * rows**2 * min(width, 30),
    )
    pairs = passes / (2 * _PASSES_A_CLASS_AND_WALK * len(members))
    walks = []
    for number in range(2 * int(np.clip(pairs, 1, _MOST_WALKS // 2))):
        turn = number // 2
        chosen = [int(rows[turn % len(rows)]) for rows in sorted(members, key=len, reverse=True)]
        columns = list(range(min(width, _MOST_STARTING_COLUMNS, len(members) + 2 + 2 * turn)))
        start = space.state(chosen, columns, squared=number % 2 == 1)
        walks.append(PrototypeWalk(space, start, passes, task.seed << 8 | number))
    commonest = int((labels == costliest_class(task)).argmax())
    constant = space.state([commonest], [0], squared=False)
    constant.exponents[0] = -space.shifts[0]
    # A walk with little work for each class could not undo the damage of a hot start.
    heat = float(np.clip(math.sqrt(pairs * 3), HOTTEST / 4, HOTTEST))
    # Each slice starts by measuring every prototype again, which must not outweigh the walking.
    slices = min(passes * rows / _WORK_A_SLICE, passes / (_PASSES_A_CLASS_AND_SLICE * len(members)))
    return Field("prototypes", walks, slices, space.model(constant), heat)


def _normalised(column: Column) -> tuple[NDArray[np.float64], int]:
    """Cells that float32 can hold whatever their offset and size, and whole numbers exactly."""
    present = np.sort(column.values[~column.gaps()])
    if column.kind == "text" or len(present) == 0:
        return column.values, 0
    low, centre, high = present[np.array([2, 50, 98]) * len(present) // 100]
    with np.errstate(over="ignore"):
        shift = math.frexp(min(high - low or present[-1] - present[0], 1e308))[1]
        cells = np.ldexp(column.values - centre, -shift)
    return cells.clip(-_WIDEST_SPREADS, _WIDEST_SPREADS), shift


def _cell(column: Column, row: int) -> Cell:
    value = column.values[row]
    if column.kind == "text":
        return None if value == MISSING else column.categories[int(value)]
    return None if math.isnan(value) else float(value) + 0.0


def _scratch(room: int, rows: int) -> Scratch:
    keys = np.empty(rows, dtype=np.int64)
    return Scratch(np.empty((room, rows), np.float32), keys, keys.copy(), *np.zeros((2, room)))


def _copy(state: State) -> State:
    return State(state.chosen.copy(), state.exponents.copy(), state.squared)
