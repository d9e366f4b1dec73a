"""All that a user can vary in a held-out fit, and its weight in the replay bound.

docs/certificate.md defines the code and proves that its weights sum to at most 1. Saved models
depend on every number here.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from occamfit.core.codes import spelled_number_nats, spelling_nats
from occamfit.core.header import Header
from occamfit.core.sampling import Route
from occamfit.tables.reading import USUAL_GAPS, Reading


def _evenly(*values: Any) -> dict[Any, float]:
    return dict.fromkeys(values, 3 / 4 / len(values))


COMMON: dict[str, dict[Any, float]] = {
    "learner": {"readable": 3 / 8, "tree": 3 / 16, "risk": 1 / 8, "auto": 1 / 16}
    | dict.fromkeys(("scorecard", "prototypes", "forest", "knn", "id3"), 1 / 32),
    "holdout": {0.3: 3 / 4, 0.5: 1 / 8, 0.2: 1 / 32, 0.25: 1 / 32, 0.4: 1 / 32},
    "seed": {0: 7 / 8} | dict.fromkeys((1, 2, 3, 4, 42, 123), 1 / 64),
    "objective": _evenly("accuracy", "training_error", "risk"),
    "search": _evenly("greedy", "exact"),
    "max_depth": _evenly(1, 2, 3, 4, 5, 6),
    "max_leaves": _evenly(2, 3, 4, 5, 6, 8, 10, 12, 15, 16, 20, 32),
    "leaf_penalty": _evenly(1, 2, 5),
    "gain": _evenly("entropy", "gini", "error"),
    "prune": _evenly("reduced_error", None),
    "n_estimators": _evenly(10, 20, 50, 200, 500, 1000),
    "n_neighbors": _evenly(1, 3, 5, 7, 9, 15),
    "metric": _evenly("standard", "range", "euclidean"),
    "max_lines": _evenly(3, 4, 5, 6, 7, 10, 12, 15, 20),
    "max_points": _evenly(1, 2, 3, 4, 5, 10),
    "min_leaf": _evenly(10, 20, 25, 30, 50, 100, 200, 500),
    "monotone": _evenly(1, -1),
    "class_weight": _evenly("balanced", 1, 2, 3, 5, 10),
    "min_recall": _evenly(0.6, 0.7, 0.8, 0.85, 0.9, 0.95),
    "max_error": _evenly(0.01, 0.02, 0.05, 0.1, 0.15, 0.2),
    "na": _evenly("NA", "N/A", "NULL", "NaN", "#N/A", "?", "-", ".", "-1", "999", "-999", ""),
}
"""The weights of each setting's common values. Other values share what is left."""

OF_COLUMNS = {"ignored": 1 / 4, "categorical": 1 / 16, "group": 1 / 16}
NAME = 1 / 40
"""The weight of saying which setting a change is to: one of those, or any other."""
_NO_CHANGE = 3 / 4


@dataclass(frozen=True)
class Settings:
    """Those that the route and the header do not already hold."""

    learner: str
    parameters: Mapping[str, Any]
    """The learner's own, where they differ from its defaults."""
    ignored: int = 0
    """How many of the table's columns were left out."""
    categorical: int = 0
    """How many columns were read as categories, though the fitting rows allow another kind."""

    def on_classes_of(self, header: Header) -> "Settings":
        """With labels spelled as these classes are, and each mapping from labels cut down."""
        parameters = dict(self.parameters)
        for name, value in self.parameters.items():
            if name == "positive":
                parameters[name] = header.spelled(value)
            elif name == "monotone":
                parameters[name] = {column: int(value[column]) for column in sorted(value)}
            elif isinstance(value, Mapping):
                given = {header.key(label): float(number) for label, number in value.items()}
                labels = (label for label in header.classes if header.key(label) in given)
                parameters[name] = {label: given[header.key(label)] for label in labels}
        return replace(self, parameters={name: it for name, it in parameters.items() if it != {}})

    def nats(self, route: Route, header: Header) -> float:
        """ln(1/s)."""
        parameters = dict(self.parameters)
        learner = "readable" if parameters.pop("readable", False) else self.learner
        always = {"learner": learner, "holdout": route.holdout, "seed": route.seed}
        groups = int(route.group is not None)
        columns = len(header.columns) + self.ignored + groups
        changes = [
            *self._column_changes(groups, columns),
            *_reading_changes(header.reading, columns),
            *_value_changes(parameters, header, columns),
        ]
        count = len(changes)
        # Any order of the changes gives the same settings.
        size = count * math.log(2) - math.log(1 - _NO_CHANGE) - math.lgamma(count + 1)
        fixed = (value_nats(name, value) for name, value in always.items())
        return math.fsum([*fixed, size if count else -math.log(_NO_CHANGE), *changes])

    def _column_changes(self, groups: int, columns: int) -> Iterator[float]:
        counts = {"ignored": self.ignored, "categorical": self.categorical, "group": groups}
        for name, count in counts.items():
            yield from [math.log(columns / OF_COLUMNS[name])] * count


def value_nats(name: str, value: Any) -> float:
    common = COMMON.get(name, {})
    if value in common:
        return -math.log(common[value])
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    spelled = spelled_number_nats(float(value)) if is_number else spelling_nats([json.dumps(value)])
    return spelled - math.log((1 - sum(common.values())) / 2)


def _reading_changes(reading: Reading, columns: int) -> Iterator[float]:
    naming, listed = -math.log(NAME), set(reading.na)
    if reading.keep_case:
        yield naming
    words = listed.difference(USUAL_GAPS) if listed.issuperset(USUAL_GAPS) else listed or {""}
    yield from (naming + value_nats("na", word) for word in words)
    naming += math.log(columns + 1)  # It may be the target.
    for own in reading.columns.values():
        yield from (naming + value_nats("na", word) for word in set(own.na))
        yield from [naming] * (own.numeric + bool(own.levels))


def _value_changes(parameters: Mapping[str, Any], header: Header, columns: int) -> Iterator[float]:
    for name, value in parameters.items():
        naming = -math.log(NAME) + (0.0 if name in COMMON else spelling_nats([name]))
        if name == "positive":
            yield math.log(len(header.classes) / NAME)
        elif isinstance(value, Mapping):
            key = math.log(columns if name == "monotone" else len(header.classes))
            yield from (naming + key + value_nats(name, each) for each in value.values())
        else:
            yield naming + value_nats(name, value)
