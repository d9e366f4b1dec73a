"""The estimator for risk scores."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.forms.risk import RiskScore
from occamfit.core.parameters import check_number
from occamfit.learners.base import CertifiedClassifier, documented
from occamfit.learners.risk.learning import learn_risks
from occamfit.learners.risk.points import Limits
from occamfit.learners.risk.request import RiskRequest, check_monotone
from occamfit.learners.risk.score import fit_score
from occamfit.learners.task import Learned, Task

_MOST = 100  # Lines of so many points each fill the form's range of totals.


@documented
@dataclass(repr=False, eq=False)
class RiskScoreClassifier(CertifiedClassifier):
    """A few lines of whole points, whose total gives a risk. It takes two classes.

    Its certificate has a range for the risk in each band of totals, and a bound on the AUC.

    Parameters
    ----------
    max_lines : int, default 8
        The most yes-or-no conditions. Several on one column print as one graded item.
    max_points : int, default 9
        The most points for one line. 1 gives a checklist.
    holdout : float or None, default 0.3
        A share of rows to certify on and not learn from. None learns from all rows and pays for
        the score in bits, which gives much wider ranges.
    class_weight : "balanced" or dict, optional
        The cost of an error on each class. It moves the cut, and leaves the risks alone. By default
        the cut is where the risk passes a half.
    $shared

    Attributes
    ----------
    $attributes

    Notes
    -----
    $notes

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from occamfit import RiskScoreClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> RiskScoreClassifier(positive=0).fit(X, y).certificate_.auc_bound > 0.85
    True
    """

    _name = "risk"

    max_lines: int = 8
    max_points: int = 9
    monotone: Mapping[str, int] | None = None
    positive: Any = None
    holdout: float | None = 0.3
    _: KW_ONLY
    confidence: float = 0.95
    class_weight: Any = None
    min_recall: Mapping[Any, float] | None = None
    max_error: float | None = None
    time_limit: float | None = None
    columns_considered: int | None = None
    keep_case: bool = False
    group: str | None = None
    random_state: int | None = 0

    @documented
    def decision_function(self, X: Any) -> Floats:
        """Each row's total less the cut, which is taken as halfway between two totals.

        scikit-learn reads it as evidence for `classes_[1]`, so if the positive class is
        `classes_[0]` the sign is reversed. `model_.scores(X)` gives the totals themselves.

        Parameters
        ----------
        $shared

        Returns
        -------
        ndarray of float
        """
        table, score = self._read(X), self.model_
        assert isinstance(score, RiskScore)
        beyond = score.scores(table).astype(np.float64) - (score.cut - 0.5)
        return beyond if score.header.class_index(score.positive) == 1 else -beyond

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _check_parameters(self) -> None:
        check_number("max_lines", self.max_lines, Integral, least=1, most=_MOST)
        check_number("max_points", self.max_points, Integral, least=1, most=_MOST)
        check_monotone(self.monotone)

    def _learn(self, task: Task) -> Learned:
        request = RiskRequest.of(task, RiskScore.noun, self.positive, self.monotone)

        def fit(task: Task, lines: int) -> RiskScore:
            return fit_score(task, request, Limits(lines, int(self.max_points)))

        over = "the scores that a local search met"
        return learn_risks(task, request, fit, int(self.max_lines), over)
