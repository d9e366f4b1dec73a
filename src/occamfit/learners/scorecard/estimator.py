"""The estimator for scorecards."""

from typing import Any

from occamfit.learners.annealing.estimator import AnnealedClassifier
from occamfit.learners.base import documented
from occamfit.learners.scorecard.search import ScorecardSearch
from occamfit.learners.task import Learned, Task
from occamfit.tables.table import InputError


@documented
class ScorecardClassifier(AnnealedClassifier):
    """A few lines of small points and a cut-off, chosen for the least bound on the true error.

    It takes two classes only.

    Parameters
    ----------
    $shared

    Attributes
    ----------
    $attributes

    Notes
    -----
    $notes

    Examples
    --------
    $example
    """

    _name = "scorecard"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _learn(self, task: Task) -> Learned:
        if (classes := len(task.header.classes)) > 2:
            raise InputError(
                "Only binary classification is supported. A scorecard has one cut-off, but "
                f"{task.header.target!r} has {classes:,} classes; try a tree or prototypes."
            )
        return ScorecardSearch(task).run()
