"""The trees that `min_recall` picks from on all rows: a wider search has all of a narrower one's.

Every fit climbs the same ladder of sizes in the same way. Its limits only say where it stops and
which trees it may keep, so nothing on a rung may depend on them, or on a later rung.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from occamfit.core.forms.tree import Tree
from occamfit.learners.decisions.levels import RecallLevels
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Limits
from occamfit.learners.tree.local.search import LocalSearch
from occamfit.learners.tree.tuning.recall import FULL, Effort, Finding, RecallSearch

# Depth and leaves, above the single split.
_RUNGS = (2, 3), (2, 4), (3, 4), (3, 8), (5, 6), (7, 8)
# The rung below leaves the multipliers nearly right. Cheap bits give trees between the corners.
_ON_A_RUNG = Effort(6, reach=3, first_step=0.75, scales=(0.5,), budget=1 / len(_RUNGS))

_Step = tuple[Limits, Effort]


def climb(task: Task, limits: Limits, greedy: bool, levels: RecallLevels) -> list[Tree]:
    """A local search comes on top of the whole greedy one, whose bins and trees differ."""
    steps, local = list(_steps(limits)), LocalSearch(task, limits, greedy=True)
    local.grower.expected_work *= greedy  # Or the progress bar would fill twice.
    search = RecallSearch(local, levels)
    kept = _with_gains([], search.smallest())
    for step in steps:
        if not task.clock.expired():
            kept = _with_gains(kept, search.within(*step))
    if task.clock.expired():
        # With no time left this is one greedy tree, which is more use than a constant answer.
        kept = _with_gains(kept, search.within(limits, FULL))
    elif steps and not greedy:
        local = LocalSearch(task, limits, greedy=False)
        local.grower.expected_work += int(local.budget)  # For the rungs.
        search = RecallSearch(local, levels)
        for step in steps:
            if not task.clock.expired():
                kept = _with_gains(kept, search.within(*step))
    return [it.tree for it in kept if _allows(limits, it.tree.depth, it.tree.n_leaves)]


def _steps(limits: Limits) -> Iterator[_Step]:
    """The rungs up to the first that holds every tree within the limits, or else the limits too."""
    for depth, leaves in (1, 2), *_RUNGS:
        if depth > 1:
            yield Limits(depth, leaves), _ON_A_RUNG
        deeper, leafier = (depth + 1, depth + 2), (leaves.bit_length(), leaves + 1)
        if not (_allows(limits, *deeper) or _allows(limits, *leafier)):
            return
    yield limits, FULL


def _allows(limits: Limits, depth: int, leaves: int) -> bool:
    sizes = (limits.max_depth, depth), (limits.max_leaves, leaves)
    return all(most is None or size <= most for most, size in sizes)


def _with_gains(kept: list[Finding], findings: Iterable[Finding]) -> list[Finding]:
    """Each tree kept costs a count of the rows, so a new one must beat those that are no larger.

    None is ever dropped: the scores are the search's own, and the core may rank trees otherwise.
    """
    kept = kept.copy()
    for new in sorted(findings, key=lambda it: it.scores):
        size = Limits(new.tree.depth, new.tree.n_leaves)
        rivals = [it.scores for it in kept if _allows(size, it.tree.depth, it.tree.n_leaves)]
        if not rivals or (np.min(rivals, axis=0) > new.scores).any():
            kept.append(new)
    return kept
