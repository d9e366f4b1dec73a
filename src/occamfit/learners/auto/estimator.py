"""The estimator that lets the families of models compete."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from joblib import Parallel

from occamfit.core.bounds import Appraisal
from occamfit.core.record import FrontierPoint, Search
from occamfit.learners.base import CertifiedClassifier, documented
from occamfit.learners.registry import LEARNERS
from occamfit.learners.task import Learned, Task
from occamfit.tables.parts import job

# The tree comes first, so it wins ties.
_NOUNS = {
    "tree": "trees",
    "scorecard": "scorecards",
    "prototypes": "prototypes",
    "knn": "nearest neighbours",
    "forest": "forests",
}


@documented
@dataclass(repr=False, eq=False, kw_only=True)
class SRMClassifier(CertifiedClassifier):
    """Whichever of a tree, a scorecard and prototypes has the least bound on its true error.

    The choice is already paid for. With `holdout`, nearest neighbours and a forest compete too.
    `search_.frontier` has each family's best, with its figures on the rows that were counted.

    Parameters
    ----------
    $shared

    Attributes
    ----------
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> SRMClassifier().fit(X, y).certificate_.error_bound < 0.2
    True
    """

    _name = "auto"

    confidence: float = 0.95
    holdout: float | None = None
    class_weight: Any = None
    time_limit: float | None = None
    n_jobs: int | None = None
    columns_considered: int | None = None
    keep_case: bool = False
    random_state: int | None = 0

    def _learn(self, task: Task) -> Learned:
        names = _families(task)
        workers = min(task.n_jobs, len(names))
        shared = replace(task, n_jobs=task.n_jobs // workers)
        # Shares are of the time left when a job starts, so early jobs pass on what they save.
        results: list[Learned] = Parallel(n_jobs=task.n_jobs, prefer="threads")(
            job(_learn_family, name, shared, min(1.0, workers / (len(names) - at)))
            for at, name in enumerate(names)
        )
        candidates = tuple(
            replace(candidate, weight=candidate.weight / total / len(names))
            for learned in results
            for total in [sum(candidate.weight for candidate in learned.candidates)]
            for candidate in learned.candidates
        )
        *others, last = map(_NOUNS.__getitem__, names)
        search = Search(False, f"the {', '.join(others)} and {last} that the searches met")
        notices = dict.fromkeys(notice for learned in results for notice in learned.notices)
        return Learned(candidates, search, tuple(notices))

    def _account(self, search: Search, ranked: Sequence[Appraisal]) -> Search:
        best: dict[str, FrontierPoint] = {}
        for appraisal in ranked:
            best.setdefault(appraisal.model.form, FrontierPoint.of(appraisal))
        return replace(search, frontier=tuple(best.values()))


def _families(task: Task) -> list[str]:
    left_out = set() if task.held_out_rows else {"knn", "forest"}
    if len(task.header.classes) > 2:
        left_out.add("scorecard")
    return [name for name in _NOUNS if name not in left_out]


def _learn_family(name: str, task: Task, share: float) -> Learned:
    estimator: CertifiedClassifier = LEARNERS[name].load()()
    own = replace(task, clock=task.clock.limited(task.clock.seconds_left() * share))
    vars(own)["order"] = task.order  # Fills the cache, so that the table is hashed once for all.
    return estimator._learn(own)
