"""Growing a forest's trees on bootstrap samples, in batches that any joblib backend can take."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from joblib import delayed

from occamfit.arrays import Floats, Indices
from occamfit.core.decision import Requirement
from occamfit.core.hashing import GOLDEN, mix
from occamfit.learners.clock import Clock
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.greedy.dataset import Dataset
from occamfit.learners.tree.greedy.grower import Grower, Region
from occamfit.learners.tree.greedy.nodes import HIGH, SIZE, SLACK, Nodes, RowList, is_threshold
from occamfit.learners.tree.greedy.splitter import Growth
from occamfit.tables.parts import in_turn

# Enough batches to keep the workers evenly busy, each large enough to be worth sending.
_BATCHES_A_WORKER, _FEWEST_ROWS_A_BATCH = 8, 20_000
# What certifying a held-out row takes, in one thread, beside growing on a fitting row.
_CERTIFYING_TO_GROWING = 0.6


class BaggedTree(NamedTuple):
    nodes: Nodes
    """Level by level, as a `Vote` lists them."""
    out_of_bag: RowList
    answers: RowList
    """For the rows out of the bag."""


def kept_shares(task: Task, trees: int) -> tuple[float, ...] | None:
    """The chance that a draw from each class is kept, if moving the cut would not be enough.

    No cut lies below one vote, and many rows of a rare class get none unless others are thinned.
    """
    heaviest = max(task.class_weights)
    if heaviest > trees * min(task.class_weights):  # The votes supply the other square root.
        return tuple(math.sqrt(weight / heaviest) for weight in task.class_weights)
    label, _, limit = task.requirement or Requirement()
    if label is None or limit is not None or task.weighted:
        return None
    required = task.header.class_index(label)
    cases = int(task.class_rows[required])
    odds = min(cases / (task.table.rows - cases), 1.0)
    return tuple(1.0 if at == required else odds for at in range(len(task.class_rows)))


def grow_trees(
    task: Task, dataset: Dataset, growth: Growth, trees: int, kept: tuple[float, ...] | None
) -> Iterator[BaggedTree]:
    """The trees in order. If the clock expires, those that were finished, and at least one."""
    size = max(trees // (_BATCHES_A_WORKER * task.n_jobs), _FEWEST_ROWS_A_BATCH // dataset.rows, 1)
    batches = [range(first, min(first + size, trees)) for first in range(0, trees, size)]
    certifying = _CERTIFYING_TO_GROWING * task.n_jobs * task.held_out_rows / dataset.rows
    clock = task.clock.share(1 / (1 + certifying))
    chances = np.array(kept or [1.0] * dataset.classes)
    bagging = _Bagging(dataset, growth, task.order, chances, task.seed, clock)
    grown = in_turn(map(delayed(bagging.grow), batches), min(task.n_jobs, len(batches)))
    for done, batch in enumerate(grown, start=1):
        task.clock.report("Growing trees", done / len(batches))
        yield from batch


@dataclass(frozen=True, eq=False)
class _Bagging:
    dataset: Dataset
    growth: Growth
    order: Indices
    kept: Floats
    """For each class, the chance that a draw of one of its rows is kept."""
    seed: int
    clock: Clock

    def grow(self, numbers: range) -> list[BaggedTree]:
        grower, trees = Grower(self.dataset, self.clock, prunes=False), []
        prices = self.dataset.prices(Costs((1.0,) * self.dataset.classes))
        for number in numbers:
            if number and self.clock.expired():
                break
            draws, grower.space.random[0] = self._draw(number)
            bag = np.repeat(np.arange(len(draws), dtype=np.uint32), draws)
            nodes = grower.grow(grower.leaf, Region(bag), prices, self.growth)
            if number and grower.stopped:
                break
            # The middle of a gap between two rows is the best guess at where their classes meet.
            nodes[:, HIGH] += nodes[:, SLACK] // 2 * is_threshold(nodes)
            left_out = np.flatnonzero(draws == 0).astype(np.uint32)
            answers = grower.predict(nodes, left_out)
            trees.append(BaggedTree(nodes[_level_order(nodes)], left_out, answers))
        return trees

    def _draw(self, number: int) -> tuple[Indices, int]:
        """How often a tree draws each row, and its seed. These depend on no other tree."""
        rows = len(self.order)
        start = mix(np.array([self.seed << 32 | number], dtype=np.uint64))
        words = mix(start + GOLDEN * np.arange(1, rows + 1, dtype=np.uint64))
        drawn = self.order[words % np.uint64(rows)]
        keep = mix(words) * 2.0**-64 <= self.kept[self.dataset.data.labels[drawn]]
        keep[0] |= not keep.any()
        return np.bincount(drawn[keep], minlength=rows), int(words[0])


def _level_order(nodes: Nodes) -> Indices:
    """A node's depth is the number of subtrees that have begun before it and not yet ended."""
    positions = np.arange(len(nodes))
    ended = np.bincount(positions + nodes[:, SIZE]).cumsum()[:-1]
    return np.argsort(positions - ended, kind="stable")
