"""Finer cuts around a tree's thresholds, so that bins never cost it precision."""

from collections import defaultdict

import numpy as np

from occamfit.learners.binning import Binning, Bins, refine
from occamfit.learners.task import Task
from occamfit.learners.tree.nodes import COLUMN, LEAF, MASK, Nodes, mask_of, set_mask
from occamfit.learners.tree.problem import Problem

_NEW_CUTS_A_COLUMN, _NEW_CUTS_A_SPLIT = 2048, 256


def sharpen(task: Task, problem: Problem, nodes: Nodes) -> tuple[Problem, Nodes] | None:
    """The finer problem and the same tree in its terms, or None if no bin could be in the way.

    The finer problem takes over the codes of the old one, which must not be used again.
    """
    binnings = list(problem.binnings)
    used = _coarse_cuts(problem, nodes)
    for column, around in used.items():
        if (cuts := binnings[column].cuts) and not task.clock.expired():
            count = min(max(_NEW_CUTS_A_COLUMN // len(around), 4), _NEW_CUTS_A_SPLIT)
            line = problem.data.codes[column]
            binnings[column] = refine(task.table.columns[column], cuts, around, count, line)
    if not used:
        return None
    finer = Problem.on(task, Bins(tuple(binnings), problem.data.codes), problem.columns)
    moved = np.zeros((len(nodes), finer.node_width), dtype=np.int64)
    moved[:, :MASK], moved[:, -finer.classes :] = nodes[:, :MASK], nodes[:, -finer.classes :]
    for at in np.flatnonzero(nodes[:, COLUMN] != LEAF):
        old, new = problem.binnings[nodes[at, COLUMN]], binnings[nodes[at, COLUMN]]
        set_mask(moved[at], mask_of(nodes[at], len(old))[_enclosing_bins(old, new)])
    return finer, moved


def _coarse_cuts(problem: Problem, nodes: Nodes) -> dict[int, set[int]]:
    used = defaultdict(set)
    for node in nodes[nodes[:, COLUMN] != LEAF]:
        binning = problem.binnings[node[COLUMN]]
        if binning.coarse:
            for cut in np.flatnonzero(np.diff(mask_of(node, len(binning))[1:])).tolist():
                used[int(node[COLUMN])].add(cut)
    return used


def _enclosing_bins(old: Binning, new: Binning) -> list[int] | slice:
    if old.cuts is None or new.cuts is None:
        return slice(None)
    return [0, *(1 + old.cuts.limits.searchsorted(new.cuts.limits)).tolist(), len(old) - 1]
