"""A tree of risk groups, grown best first.

The greedy grower prices a leaf by its errors and finishes one branch before the next, so it can
neither keep a split whose sides share a label nor hold leaves in different branches in order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.core.forms.tree import Leaf, Node, Split, Tree
from occamfit.core.tally import tally
from occamfit.learners.risk.candidates import Candidates
from occamfit.learners.risk.impurities import entropy, impurity
from occamfit.learners.risk.request import RiskRequest
from occamfit.learners.task import Task


class RiskLimits(NamedTuple):
    """By default a tree fits on a card, and no risk rests on a handful of rows."""

    max_depth: int | None = None
    max_leaves: int = 8
    min_leaf: int = 10


@dataclass(frozen=True, eq=False)
class _Group:
    """A leaf while the tree grows."""

    rows: Indices
    path: tuple[tuple[int, int, bool], ...]
    """For each split above it: its node, its candidate, and the answer."""
    risk: float
    gains: Floats
    """For each candidate."""
    risks: Floats
    """For each answer and candidate, that of the side."""


def fit_tree(task: Task, request: RiskRequest, limits: RiskLimits) -> Tree:
    candidates = Candidates(task, request)
    leaves = {0: _group(candidates, np.arange(task.table.rows), (), limits)}
    nodes: dict[int, Node] = {}
    while len(candidates) and len(leaves) < limits.max_leaves and not task.clock.expired():
        task.clock.report("Growing the tree", len(leaves) / limits.max_leaves)
        gains = {
            at: _allowed_gains(it, list(leaves.values()), candidates) for at, it in leaves.items()
        }
        at = max(gains, key=lambda at: gains[at].max())
        if gains[at].max() <= 0:
            break
        best, no, parent = int(gains[at].argmax()), len(nodes) + len(leaves), leaves.pop(at)
        nodes[at] = Split(candidates.condition(best), no + 1, no)
        answers = candidates.answers(best)[parent.rows]
        for answer in False, True:
            rows, path = parent.rows[answers == answer], (*parent.path, (at, best, answer))
            leaves[no + answer] = _group(candidates, rows, path, limits)
    for at, leaf in leaves.items():
        nodes[at] = Leaf(request.positive if leaf.risk > request.threshold else request.negative)
    tree = Tree(task.header, tuple(nodes[at] for at in sorted(nodes)), positive=request.positive)
    return tree.with_counts(tally(tree, task.table, with_pointers=False).outcomes, frozen=False)


def _group(
    candidates: Candidates,
    rows: Indices,
    path: tuple[tuple[int, int, bool], ...],
    limits: RiskLimits,
) -> _Group:
    yes = candidates.counts(rows)
    whole = np.array([[len(rows)], [candidates.is_case[rows].sum()]], dtype=np.float64)
    sizes, cases = np.stack([whole - yes, yes], axis=1)
    saved = entropy(*whole) - entropy(sizes, cases).sum(axis=0)
    # The log loss says how much of a gain is more than chance.
    gains = impurity(*whole) - impurity(sizes, cases).sum(axis=0)
    gains *= 1 - candidates.prices / saved.clip(min=1e-9)
    too_small = (sizes.min(axis=0) < limits.min_leaf) | (saved <= candidates.prices)
    gains[too_small | (len(path) == limits.max_depth)] = -np.inf
    return _Group(rows, path, whole[1, 0] / len(rows), gains, cases / sizes.clip(min=1))


def _allowed_gains(leaf: _Group, leaves: list[_Group], candidates: Candidates) -> Floats:
    """Under a split on a monotone column, all leaves on one side stay below all on the other."""
    low, high = 0.0, 1.0
    for node, candidate, answer in leaf.path:
        if sign := candidates.signs[candidate]:
            across = [it.risk for it in leaves if (node, candidate, not answer) in it.path]
            if (sign > 0) == answer:
                low = max(low, *across)
            else:
                high = min(high, *across)
    in_order = (leaf.risks[1] - leaf.risks[0]) * candidates.signs >= 0
    in_range = ((low <= leaf.risks) & (leaf.risks <= high)).all(axis=0)
    return np.where(in_order & in_range, leaf.gains, -np.inf)
