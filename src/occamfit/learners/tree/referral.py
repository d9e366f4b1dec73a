"""Trees for `max_error`. They keep splits that part sure rows from unsure ones of one class."""

import numpy as np

from occamfit.arrays import Mask
from occamfit.core.issuing import Candidate
from occamfit.core.record import Search
from occamfit.learners.portable import log2
from occamfit.learners.task import Learned, Task
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.greedy.nodes import (
    BIT,
    BITS,
    COLUMN,
    LEAF,
    SIZE,
    Nodes,
    children,
    count_leaves,
    join,
)
from occamfit.learners.tree.greedy.splitter import ENTROPY
from occamfit.learners.tree.local.moves import priced_growth
from occamfit.learners.tree.local.search import LocalSearch, PricedTree

_LEAVES_A_CLASS = 8  # For two classes, that is as many as a diagram shows.
_GROWTH = 1.2  # From one size that competes to the next. Nearer sizes certify about the same.


def referring_trees(task: Task, limits: Limits) -> Learned:
    """One greedy tree, opened best first. On all rows smaller ones compete, since bits count."""
    # Entropy is in bits too, so each bit of a condition costs one.
    local, costs = LocalSearch(task, limits, greedy=True), Costs(task.class_weights, per_bit=1.0)
    most = limits.max_leaves or _LEAVES_A_CLASS * local.dataset.classes
    nodes = local.grower.grow(
        local.grower.leaf, local.root, local.dataset.prices(costs), priced_growth(ENTROPY)
    )
    counts = nodes[:, -local.dataset.classes :]
    bits = -(counts * log2(counts.clip(min=1) / counts.sum(axis=1, keepdims=True))).sum(axis=1)

    def sides(at: int) -> tuple[int, int]:
        return at + 1, at + 1 + int(nodes[at + 1, SIZE])

    def saved(at: int) -> float:
        if nodes[at, COLUMN] == LEAF:
            return 0.0
        return float(bits[at] - sum(bits[it] for it in sides(at)) - nodes[at, BITS] / BIT)

    is_open, leaves = np.zeros(len(nodes), dtype=np.bool_), [0]
    trees = [_opened(nodes, is_open)]
    while len(leaves) < most and saved(at := max(leaves, key=saved)) > 0:
        is_open[at] = True
        leaves = [*(it for it in leaves if it != at), *sides(at)]
        if len(leaves) >= _GROWTH * count_leaves(trees[-1]):
            trees.append(_opened(nodes, is_open))
    trees = [*(() if task.held_out_rows else trees), _opened(nodes, is_open)]
    offered = (local.tree(PricedTree(it, costs)) for it in trees)
    return Learned(tuple(map(Candidate, offered)), Search(False, "the prunings of one greedy tree"))


def _opened(nodes: Nodes, is_open: Mask) -> Nodes:
    if not is_open[0]:
        leaf = nodes[:1].copy()
        leaf[0, [COLUMN, SIZE]] = LEAF, 1
        return leaf
    yes, no = children(nodes)
    return join(nodes[0], _opened(yes, is_open[1:]), _opened(no, is_open[1 + len(yes) :]))
