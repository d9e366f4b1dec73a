"""The table of learners. It drives `--model`, `load` and the tests that all learners share."""

from importlib import import_module
from typing import Any, NamedTuple


class Learner(NamedTuple):
    module: str
    class_name: str
    form: str | None
    """The form that it stands for when a model file names no learner."""

    def load(self) -> Any:
        return getattr(import_module(self.module, __package__), self.class_name)


LEARNERS = {
    "tree": Learner(".tree.estimator", "OccamTreeClassifier", "tree"),
    "id3": Learner(".id3.estimator", "ID3Classifier", None),
    "prototypes": Learner(".prototypes.estimator", "PrototypeClassifier", "prototypes"),
    "scorecard": Learner(".scorecard.estimator", "ScorecardClassifier", "scorecard"),
    "risk": Learner(".risk.estimator", "RiskScoreClassifier", "risk"),
    "auto": Learner(".auto.estimator", "SRMClassifier", None),
    "knn": Learner(".neighbors.estimator", "NeighborsClassifier", "neighbors"),
    "forest": Learner(".forest.estimator", "ForestClassifier", "vote"),
}
