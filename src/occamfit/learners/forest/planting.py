"""Growing a forest's trees, in batches that any joblib backend can take."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from occamfit.arrays import Floats
from occamfit.core.conditions import Condition, IsMissing
from occamfit.core.hashing import GOLDEN, mix
from occamfit.learners.clock import Clock
from occamfit.learners.cuts import Cuts, SortedColumn
from occamfit.learners.id3.entries import GAINS, Small
from occamfit.learners.id3.growing import Ballots, Grown, grow
from occamfit.learners.id3.kernels import COLUMN, GAPS, HIGH, LABEL, LEAF, LOW, Grid, Rule
from occamfit.learners.id3.levels import Levels
from occamfit.learners.task import Task

MOST_CUTS = 254
_BATCHES_A_WORKER = 8
_WALKING_TO_GROWING = 0.6
_FEWEST_ROWS_A_BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Planted:
    tree: Grown
    ballots: Ballots
    """For each row of the grid, the tree's label, or `NO_BALLOT` if the tree learned from it."""


@dataclass(frozen=True, eq=False)
class _Sampler:
    seed: int
    kept: Floats
    """For each row, the chance that a draw of it is kept."""

    def draw(self, number: int) -> tuple[Floats, int]:
        """How often a tree draws each row, and its seed. These depend on no other tree."""
        rows = len(self.kept)
        start = mix(np.array([self.seed << 32 | number], dtype=np.uint64))
        words = mix(start + GOLDEN * np.arange(1, rows + 1, dtype=np.uint64))
        drawn = (words % np.uint64(rows)).astype(np.intp)
        keep = mix(words) * 2.0**-64 <= self.kept[drawn]
        keep[0] |= not keep.any()
        return np.bincount(drawn[keep], minlength=rows).astype(np.float64), int(words[0])


def vote_weights(task: Task) -> tuple[float, ...]:
    """A class weight is the product of two equal factors: one on its rows, one on its votes.

    Pure leaves ignore weights, so rows are thinned instead. Thinning alone would leave a tree few
    rows beside a very rare class, and weighted votes alone would hang on single trees.
    """
    return tuple(map(math.sqrt, task.class_weights))


def plant(task: Task, grid: Grid, gain: str, trees: int) -> Iterator[Planted]:
    """The trees in order. If the clock expires, those that were finished, and at least one."""
    rule = Rule(GAINS.index(gain), task.table.rows, math.isqrt(len(grid.sizes)))
    size = max(trees // (_BATCHES_A_WORKER * task.n_jobs), _FEWEST_ROWS_A_BATCH // task.table.rows)
    size = max(size, 1)
    batches = [range(first, min(first + size, trees)) for first in range(0, trees, size)]
    workers = Parallel(min(task.n_jobs, len(batches)), prefer="threads", return_as="generator")
    weights = np.array(vote_weights(task))
    sampler = _Sampler(task.seed, (weights / weights.max())[grid.labels])
    # Certifying walks the held-out rows down every tree in one thread, so leave time for that.
    certifying = _WALKING_TO_GROWING * task.n_jobs * task.held_out_rows / task.table.rows
    clock = task.clock.limited(task.clock.seconds_left() / (1 + certifying))
    jobs = (delayed(_batch)(grid, rule, sampler, numbers, clock) for numbers in batches)
    for done, batch in enumerate(workers(jobs), start=1):
        task.clock.report("Growing trees", done / len(batches))
        yield from batch


def _batch(
    grid: Grid, rule: Rule, sampler: _Sampler, numbers: range, clock: Clock
) -> list[Planted]:
    planted = []
    for number in numbers:
        if number and clock.expired():
            break
        masses, column_seed = sampler.draw(number)
        tree = grow(grid, rule, masses, clock, column_seed)
        if tree.whole or number == 0:
            ballots, _ = tree.descend(grid, np.flatnonzero(masses == 0), masses)
            planted.append(Planted(tree, ballots))
    return planted


class Catalogue:
    """Numbers the distinct conditions of a forest, in the order that trees bring them."""

    def __init__(self, levels: Levels) -> None:
        self.conditions: list[Condition] = []
        self._levels = levels
        self._of_cut = np.full((len(levels.columns), MOST_CUTS + 1, 2), -1, dtype=np.int32)
        self._priced: dict[int, Cuts] = {}
        self._of_set: dict[tuple[int, ...], int] = {}

    def entries(self, tree: Grown) -> Small:
        """The tree's nodes as a `Vote` lists them."""
        nodes = tree.nodes
        entries = -1 - nodes[:, LABEL]
        splits = np.flatnonzero(nodes[:, COLUMN] != LEAF)
        on_text = self._levels.grid.is_text[nodes[splits, COLUMN]]
        entries[splits[~on_text]] = self._cuts(nodes[splits[~on_text]])
        members = tree.members.tolist()
        entries[splits[on_text]] = [
            self._set(column, *members[low:high])
            for column, low, high in nodes[splits[on_text]][:, [COLUMN, LOW, HIGH]].tolist()
        ]
        return entries

    def _cuts(self, nodes: Small) -> Small:
        cuts = nodes[:, COLUMN], (nodes[:, LOW] + nodes[:, HIGH]) // 2, nodes[:, GAPS]
        for column, level, gaps in np.stack(cuts, axis=1)[self._of_cut[cuts] < 0].tolist():
            if self._of_cut[column, level, gaps] < 0:
                self._of_cut[column, level, gaps] = len(self.conditions)
                self.conditions.append(self._up_to(column, level, bool(gaps)))
        numbers: Small = self._of_cut[cuts]
        return numbers

    def _up_to(self, column: int, level: int, gaps: bool) -> Condition:
        if level == 0:
            return IsMissing(self._levels.columns[column].name)
        if column not in self._priced:
            self._priced[column] = SortedColumn(self._levels.columns[column]).cuts(MOST_CUTS)
        return self._priced[column].condition(level - 1, gaps)

    def _set(self, *column_and_levels: int) -> int:
        if column_and_levels not in self._of_set:
            self._of_set[column_and_levels] = len(self.conditions)
            self.conditions.append(self._levels.among(column_and_levels[0], column_and_levels[1:]))
        return self._of_set[column_and_levels]
