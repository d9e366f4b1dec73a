"""The estimator for ID3."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from occamfit.core.issuing import Candidate
from occamfit.core.parameters import check_choice, check_number
from occamfit.core.record import FrontierPoint, Search
from occamfit.learners.base import CertifiedClassifier, documented
from occamfit.learners.id3.entries import GAINS
from occamfit.learners.id3.growing import grow
from occamfit.learners.id3.kernels import COLUMN, LEAF, Rule
from occamfit.learners.id3.levels import Levels
from occamfit.learners.id3.naming import Named
from occamfit.learners.id3.pruning import Pruning, by_bound, by_reduced_error
from occamfit.learners.task import Learned, Task

_STOPPED = "ID3 was stopped before it had grown the whole tree."


@documented
@dataclass(repr=False, eq=False)
class ID3Classifier(CertifiedClassifier):
    """The classic greedy tree: split on the greatest gain until the leaves are pure, then prune.

    Parameters
    ----------
    gain : {"entropy", "gini", "error"}, default "entropy"
        The impurity that each split lowers most.
    max_depth : int, optional
        The most splits on any path.
    prune : {"bound", "reduced_error", None}, default "bound"
        To the least bound; by the errors on a third of the rows, set aside; or not at all.
    $shared

    Attributes
    ----------
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> ID3Classifier().fit(X, y).certificate_.error_bound < 0.2
    True
    """

    _name = "id3"

    gain: str = "entropy"
    _: KW_ONLY
    max_depth: int | None = None
    prune: str | None = "bound"
    confidence: float = 0.95
    holdout: float | None = None
    class_weight: Any = None
    time_limit: float | None = None
    columns_considered: int | None = None
    keep_case: bool = False
    random_state: int | None = 0

    def _check_parameters(self) -> None:
        check_choice("gain", self.gain, GAINS)
        check_number("max_depth", self.max_depth, Integral, least=0, optional=True)
        check_choice("prune", self.prune, ("bound", "reduced_error", None))

    def _learn(self, task: Task) -> Learned:
        rows, clock = task.table.rows, task.clock
        # Each stage leaves time for those after it. A tree left whole takes long to certify.
        share = 1 / 2 if self.prune else 1 / 4
        levels = Levels(task, None, clock.limited(clock.seconds_left() / 2))
        masses = np.array(task.class_weights)[levels.grid.labels]
        growing = np.arange(rows) >= (rows // 3 if self.prune == "reduced_error" else 0)
        depth = rows if self.max_depth is None else min(int(self.max_depth), rows)
        grown = grow(
            levels.grid,
            Rule(GAINS.index(self.gain), depth, 0),
            masses * growing,
            clock.limited(clock.seconds_left() * share),
            report=partial(clock.report, "Growing the tree"),
        )
        named = Named(task, levels, grown, clock.limited(clock.seconds_left() * share))
        splits = grown.nodes[:, COLUMN] != LEAF
        frontier: tuple[FrontierPoint, ...] = ()
        if self.prune == "reduced_error":
            _, losses = grown.descend(levels.grid, np.flatnonzero(~growing), masses)
            splits = by_reduced_error(grown.nodes, losses)
        elif self.prune == "bound":
            _, losses = grown.descend(levels.grid, np.arange(rows), masses)
            prunings = by_bound(task, grown.nodes, losses, named.bits, named.pointers)
            splits = min(prunings, key=lambda pruning: pruning.bound).splits
            frontier = () if task.weighted else tuple(map(_frontier_point, prunings))
        over = (
            "the prunings of one greedy tree"
            if self.prune
            else "greedy trees, of which one was grown"
        )
        whole = named.whole and levels.grid.regular == len(task.table.columns)
        candidate = Candidate(named.tree(splits))
        return Learned((candidate,), Search(False, over, frontier), () if whole else (_STOPPED,))


def _frontier_point(pruning: Pruning) -> FrontierPoint:
    leaves = int(pruning.splits.sum()) + 1
    return FrontierPoint(leaves, round(pruning.errors), pruning.nats / math.log(2), pruning.bound)
