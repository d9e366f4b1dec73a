"""Driving the grower's kernels, a slice of work at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices
from occamfit.learners.clock import Clock
from occamfit.learners.id3 import kernels
from occamfit.learners.id3.entries import Bench, Small
from occamfit.learners.id3.kernels import COLUMN, LEAF, START, STOP, Grid, Rule

Ballots = NDArray[np.int16]

NO_BALLOT = -1
_CELLS_BETWEEN_CHECKS = 2_000_000
_LARGEST_HISTOGRAM = 1 << 16


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree in the grid's terms, level by level."""

    nodes: Small
    members: Small
    whole: bool
    """False if the clock stopped it."""

    def descend(self, grid: Grid, rows: Indices, masses: Floats) -> tuple[Ballots, Floats]:
        """Each row's label, if it is one of these, and the mass that each node would mislabel."""
        ballots, losses = np.full(len(masses), NO_BALLOT, dtype=np.int16), np.empty(len(self.nodes))
        own, spare = rows.astype(np.int32), np.empty(len(rows), dtype=np.int64)
        kernels.descend(grid, self.nodes.copy(), self.members, own, masses, spare, ballots, losses)
        return ballots, losses


def grow(
    grid: Grid,
    rule: Rule,
    masses: Floats,
    clock: Clock,
    seed: int = 0,
    report: Callable[[float], None] | None = None,
) -> Grown:
    """A tree on the rows whose mass is positive. It stops early if the clock expires."""
    rows = np.flatnonzero(masses > 0).astype(np.int32)
    nodes = np.zeros((2 * len(rows), kernels.FIELDS), dtype=np.int32)
    nodes[:, COLUMN], nodes[0, STOP] = LEAF, len(rows)
    members = np.empty(2 * len(rows), dtype=np.int32)
    state = np.array([0, 1, 0, 1 + seed % (kernels.RANDOM_MODULUS - 1)], dtype=np.int64)
    bench = _bench(grid, len(rows))
    while True:
        kernels.grow_some(
            grid, rule, bench, rows, masses, nodes, members, state, _CELLS_BETWEEN_CHECKS
        )
        done, made, listed, _ = state.tolist()
        if done == made or clock.expired():
            return Grown(nodes[:made].copy(), members[:listed].copy(), done == made)
        if listed + len(rows) > len(members):
            members = np.concatenate([members, members])
        if report is not None:
            report(1 - (nodes[done:made, STOP] - nodes[done:made, START]).sum() / len(rows))


def _bench(grid: Grid, rows: int) -> Bench:
    classes = int(grid.labels.max()) + 1
    slots = rows + min(_LARGEST_HISTOGRAM, int(grid.sizes.max()) * classes)
    return Bench(
        entries=np.empty(rows + 1, dtype=np.int64),
        spare=np.empty(rows, dtype=np.int64),
        copy=np.empty(rows, dtype=np.int64),
        buckets=np.empty(256, dtype=np.int64),
        labels=np.empty(slots, dtype=np.int32),
        masses=np.empty(slots),
        scores=np.empty(rows),
        sides=np.empty(rows),
        sums=np.empty(classes),
        terms=np.empty(classes),
        numbering=np.empty(classes, dtype=np.int32),
        columns=np.arange(len(grid.sizes), dtype=np.int32),
    )
