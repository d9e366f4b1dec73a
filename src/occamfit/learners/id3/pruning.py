"""Choosing which of a grown tree's splits to keep."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats
from occamfit.core.bounds import Price, occam_bound
from occamfit.core.forms.tree import Leaf, Tree, TreePrior
from occamfit.learners.id3.entries import Small
from occamfit.learners.id3.kernels import COLUMN, LABEL, LEAF, YES
from occamfit.learners.jit import kernel
from occamfit.learners.task import Task

Mask = NDArray[np.bool_]

_TIE = 1e-9
# Errors a nat: so few that only splits which save nothing are dropped.
_NEARLY_FREE = 1e-6


@dataclass(frozen=True, eq=False)
class Pruning:
    splits: Mask
    """For each node, whether it is kept as a split."""
    errors: float
    nats: float
    pointers: int
    bound: float


def by_reduced_error(nodes: Small, losses: Floats) -> Mask:
    """The smallest of the prunings with the least loss."""
    free = np.zeros(len(nodes))
    return _cheapest(nodes, losses, free, free)


def by_bound(
    task: Task, nodes: Small, losses: Floats, bits: Floats, pointers: Floats
) -> list[Pruning]:
    """Vertices of the prunings' hull of errors and nats, among them the one with the least bound.

    `bits` and `pointers` are those of each split's constant.
    """
    rows, classes = task.table.rows, len(task.header.classes)
    alone = task.appraise(Tree(task.header, (Leaf(task.header.classes[0]),)))
    # A split names a column, and adds two nodes and a leaf's class.
    nats = bits * math.log(2) + math.log(task.header.columns_considered * 4 * classes)
    yes, no = nodes[:, YES], np.minimum(nodes[:, YES] + 1, len(nodes) - 1)
    rebate = math.log(classes * TreePrior(task.header).second_sibling(False))
    rebates = rebate * (nodes[yes, LABEL] != nodes[no, LABEL])
    savings = losses - losses[yes] - losses[no]

    def bound(errors: float, nats: float, pointers: int) -> float:
        return occam_bound(
            round(errors), rows, Price(nats, pointers, pointers), rows, task.confidence
        )

    def measured(splits: Mask) -> Pruning:
        twigs = splits & ~splits[yes] & ~splits[no]
        figures = (
            max(float(losses[0] - savings[splits].sum()), 0.0),
            float(alone.nats + nats[splits].sum() - rebates[twigs].sum()),
            alone.pointers + int(pointers[splits].sum()),
        )
        return Pruning(splits, *figures, bound(*figures))

    def at_rate(rate: float) -> Pruning:
        return measured(_cheapest(nodes, losses, rate * nats, rate * rebates))

    met = [measured(np.zeros(len(nodes), dtype=np.bool_)), at_rate(_NEARLY_FREE)]
    chords = [(met[0], met[1])]
    while chords:
        small, large = chords.pop()
        if bound(large.errors, small.nats, small.pointers) >= min(it.bound for it in met):
            continue
        rate = (small.errors - large.errors) / (large.nats - small.nats)
        found = at_rate(rate)
        if found.errors - small.errors + rate * (found.nats - small.nats) < -_TIE * rows:
            met.append(found)
            chords += (found, large), (small, found)
    return sorted({it.nats: it for it in met}.values(), key=lambda it: it.nats)


def _cheapest(nodes: Small, losses: Floats, prices: Floats, rebates: Floats) -> Mask:
    splits: Mask = nodes[:, COLUMN] != LEAF
    _cut_back(nodes, losses, prices, rebates, losses.copy(), splits)
    return splits


@kernel
def _cut_back(
    nodes: Small, losses: Floats, prices: Floats, rebates: Floats, costs: Floats, splits: Mask
) -> None:
    """Minimises the leaves' losses plus the splits' prices. A split of two leaves gets a rebate."""
    for at in range(len(nodes) - 1, -1, -1):
        if splits[at]:
            yes = nodes[at, YES]
            below, twig = costs[yes] + costs[yes + 1], losses[yes] + losses[yes + 1] - rebates[at]
            if twig <= below:
                splits[yes] = splits[yes + 1] = False
            cost = prices[at] + min(twig, below)
            splits[at] = cost < losses[at] - _TIE
            costs[at] = min(cost, losses[at])
    for at in range(len(nodes)):
        if nodes[at, COLUMN] != LEAF and not splits[at]:
            splits[nodes[at, YES]] = splits[nodes[at, YES] + 1] = False
