"""A learner that searches nothing, so that tests of the trusted path compile no kernel."""

from dataclasses import dataclass
from typing import Any

from occamfit.core.conditions import AtMost
from occamfit.core.issuing import Candidate
from occamfit.core.record import Search
from occamfit.learners.base import CertifiedClassifier
from occamfit.learners.task import Learned
from tests.core.building import stump


def halves(header):
    """The first class where the first column is at most 0.5, and elsewhere the second."""
    return stump(header, AtMost(header.columns[0].name, 0.5), *header.classes[:2])


@dataclass(repr=False, eq=False)
class Stub(CertifiedClassifier):
    """Offers the candidates `propose(task)`, or else `halves`, and keeps the task as `task_`."""

    _name = "stub"

    propose: Any = None
    confidence: float = 0.95
    holdout: float | None = None
    columns_considered: int | None = None
    random_state: int = 0

    def _learn(self, task):
        self.task_ = task
        candidates = self.propose(task) if self.propose else [Candidate(halves(task.header))]
        return Learned(tuple(candidates), Search(False, "what the test proposed"))
