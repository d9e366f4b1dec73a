"""The estimator for forests."""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from occamfit.core.forms.vote import Vote
from occamfit.core.forms.voting import plurality
from occamfit.core.issuing import Candidate
from occamfit.core.parameters import check_choice, check_number
from occamfit.core.record import Record, Search
from occamfit.learners.base import CertifiedClassifier, documented
from occamfit.learners.forest.planting import MOST_CUTS, Catalogue, plant, vote_weights
from occamfit.learners.id3.entries import GAINS
from occamfit.learners.id3.growing import NO_BALLOT
from occamfit.learners.id3.levels import Levels
from occamfit.learners.task import Learned, Task

_OUT_OF_BAG = "out_of_bag_error"


@documented
@dataclass(repr=False, eq=False)
class ForestClassifier(CertifiedClassifier):
    """A vote of trees on bootstrap samples and random columns, certified on held-out rows.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    gain : {"gini", "entropy", "error"}, default "gini"
        The impurity that each split lowers most.
    holdout : float, default 0.3
        The share of rows to certify on and not learn from.
    $shared

    Attributes
    ----------
    oob_error_ : float
        The out-of-bag error: an estimate, with no guarantee.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> ForestClassifier().fit(X, y).certificate_.error_bound < 0.2
    True
    """

    _name = "forest"
    _needs_holdout = True

    n_estimators: int = 100
    _: KW_ONLY
    gain: str = "gini"
    confidence: float = 0.95
    holdout: float = 0.3
    class_weight: Any = None
    time_limit: float | None = None
    n_jobs: int | None = None
    keep_case: bool = False
    random_state: int | None = 0

    def _check_parameters(self) -> None:
        check_number("n_estimators", self.n_estimators, Integral, least=1, below=2**32)
        check_choice("gain", self.gain, GAINS)

    def _learn(self, task: Task) -> Learned:
        levels = Levels(task, MOST_CUTS, task.clock.limited(task.clock.seconds_left() / 2))
        catalogue, trees, whole = Catalogue(levels), [], True
        votes = np.zeros((task.table.rows, len(task.header.classes)), dtype=np.int32)
        for planted in plant(task, levels.grid, self.gain, int(self.n_estimators)):
            trees.append(catalogue.entries(planted.tree))
            whole &= planted.tree.whole
            left_out = np.flatnonzero(planted.ballots != NO_BALLOT)
            votes[left_out, planted.ballots[left_out]] += 1
        model = Vote(
            task.header,
            task.header.classes,
            vote_weights(task),
            tuple(catalogue.conditions),
            np.concatenate(trees),
            tuple(map(len, trees)),
        )
        wrong = (plurality(votes, model.weights) != levels.grid.labels)[votes.any(axis=1)]
        estimates = {_OUT_OF_BAG: float(wrong.mean())} if len(wrong) else {}
        whole &= len(trees) == self.n_estimators and len(levels.columns) == len(task.table.columns)
        stopped = (
            f"The forest was stopped early, with {len(trees):,} of {self.n_estimators:,} trees."
        )
        search = Search(False, "the one forest that was drawn at random", estimates=estimates)
        return Learned((Candidate(model),), search, () if whole else (stopped,))

    def _adopt(self, record: Record) -> Self:
        estimates = record.search.estimates if record.search else {}
        self.oob_error_ = estimates.get(_OUT_OF_BAG, math.nan)
        return super()._adopt(record)
