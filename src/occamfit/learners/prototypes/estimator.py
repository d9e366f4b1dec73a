"""The estimator for prototypes."""

from occamfit.learners.annealing.estimator import AnnealedClassifier
from occamfit.learners.base import documented
from occamfit.learners.prototypes.search import PrototypeSearch
from occamfit.learners.task import Learned, Task


@documented
class PrototypeClassifier(AnnealedClassifier):
    """The nearest of a few rows, on a few columns, chosen for the least bound on the true error.

    The model, and so its file, contains those rows' cells.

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

    _name = "prototypes"

    def _learn(self, task: Task) -> Learned:
        return PrototypeSearch(task).run()
