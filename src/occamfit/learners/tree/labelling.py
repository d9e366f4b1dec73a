"""Keeping a tree's probabilities, which come from its leaves' counts, in step with its labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from occamfit.arrays import Integers
from occamfit.core.forms.tree import Leaf, Tree
from occamfit.core.tally import tally
from occamfit.learners.task import Task

_JUST_OVER = 1 + 1e-6


def weighted(tree: Tree, weights: Sequence[float]) -> Tree:
    """With the class weights that chose its labels."""
    factors = tuple(zip(tree.header.classes, weights, strict=True))
    return replace(tree, class_weights=factors if len(set(weights)) > 1 else ())


def reweighted(tree: Tree, task: Task) -> Tree | None:
    """With weights raised until each leaf's label wins, or None if no weights would do."""
    counts, answers = _counts(tree, task), tree.leaf_classes()
    reached = counts.any(axis=1)
    counts, answers = counts[reached], answers[reached]
    own = counts[np.arange(len(counts)), answers]
    if not own.all():
        return None
    given = dict(tree.class_weights)
    weights = np.array([given.get(label, 1.0) for label in tree.header.classes])
    # These are difference constraints on logarithms, which Bellman-Ford settles in so many rounds.
    for _ in range(len(weights) + 1):
        votes = counts * weights
        if not (losing := votes.argmax(axis=1) != answers).any():
            return weighted(tree, weights.tolist())
        np.maximum.at(weights, answers[losing], (votes.max(axis=1) / own)[losing] * _JUST_OVER)
    return None


def relabelled(tree: Tree, task: Task) -> Tree:
    """A leaf whose rows outvote its label by two standard errors takes theirs."""
    nodes = list(tree.nodes)
    for at, answer, counts in zip(
        tree.leaves, tree.leaf_classes(), _counts(tree, task), strict=True
    ):
        if (counts.max() - counts[answer]) ** 2 >= max(4 * (counts.max() + counts[answer]), 1):
            nodes[at] = Leaf(tree.header.classes[counts.argmax()])
    return replace(tree, nodes=tuple(nodes))


def _counts(tree: Tree, task: Task) -> Integers:
    return tally(tree, task.table, with_pointers=False).outcomes[:, :-1]
