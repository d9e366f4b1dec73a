"""The weight of a held-out fit's settings, which its replay bound pays for."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from occamfit.verifier.binomial import ONE
from occamfit.verifier.code import spelled_keys, spelled_number
from occamfit.verifier.document import Metadata

_WORDS = {"NA", "N/A", "NULL", "NaN", "#N/A", "?", "."}
_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
_IN_64THS: dict[str, dict[Any, int]] = {
    "learner": {"readable": 24, "tree": 12, "risk": 8, "auto": 4}
    | {"scorecard": 2, "prototypes": 2, "forest": 2, "knn": 2, "id3": 2},
    "holdout": {0.3: 48, 0.5: 8, 0.2: 2, 0.25: 2, 0.4: 2},
    "seed": {0: 56, 1: 1, 2: 1, 3: 1, 4: 1, 42: 1, 123: 1},
}
_SHARING_THREE_QUARTERS: dict[str, set[Any]] = {
    "objective": {"accuracy", "training_error", "risk"},
    "search": {"greedy", "exact"},
    "max_depth": {1, 2, 3, 4, 5, 6},
    "max_leaves": {2, 3, 4, 5, 6, 8, 10, 12, 15, 16, 20, 32},
    "leaf_penalty": {1, 2, 5},
    "gain": {"entropy", "gini", "error"},
    "prune": {"reduced_error", None},
    "n_estimators": {10, 20, 50, 200, 500, 1000},
    "n_neighbors": {1, 3, 5, 7, 9, 15},
    "metric": {"standard", "range", "euclidean"},
    "max_lines": {3, 4, 5, 6, 7, 10, 12, 15, 20},
    "max_points": {1, 2, 3, 4, 5, 10},
    "min_leaf": {10, 20, 25, 30, 50, 100, 200, 500},
    "monotone": {1, -1},
    "class_weight": {"balanced", 1, 2, 3, 5, 10},
    "min_recall": {0.6, 0.7, 0.8, 0.85, 0.9, 0.95},
    "max_error": {0.01, 0.02, 0.05, 0.1, 0.15, 0.2},
    "na": _WORDS | {"-", "-1", "999", "-999", ""},
}


def settings_weight(metadata: Metadata) -> Decimal:
    stated = metadata.certificate
    parameters = dict(stated["replay"]["parameters"])
    learner = "readable" if parameters.pop("readable", False) else stated["replay"]["learner"]
    weight = _value("learner", learner) * _value("holdout", stated.get("holdout"))
    weight *= _value("seed", stated["seed"])
    if not (changes := list(_changes(metadata, parameters))):
        return weight * 3 / 4
    return weight / 4 * math.prod(it * j / 2 for j, it in enumerate(changes, start=1))


def _changes(metadata: Metadata, parameters: dict[str, Any]) -> Iterator[Decimal]:
    replay, groups = metadata.certificate["replay"], int("group" in metadata.certificate)
    ignored, categorical = int(replay["ignored"]), int(replay["categorical"])
    column = ONE / max(len(metadata.kinds) + ignored + groups, 1)
    label = ONE / len(metadata.classes)
    yield from [column / 4] * ignored + [column / 16] * (categorical + groups)
    if metadata.reading["keep_case"]:
        yield ONE / 40
    words, usual = set(metadata.reading["na"]), _WORDS | _ERRORS
    yield from (
        _value("na", it) / 40 for it in (words - usual if words >= usual else words or [""])
    )
    column_or_target = 1 / (1 / column + 1)
    for own in metadata.reading.get("columns", {}).values():
        yield from (column_or_target * _value("na", it) / 40 for it in set(own.get("na", ())))
        yield from [column_or_target / 40] * (("numeric" in own) + bool(own.get("levels")))
    for name, value in parameters.items():
        naming = (ONE if name in _SHARING_THREE_QUARTERS else spelled_keys([name])) / 40
        if name == "positive":
            yield label / 40
        elif isinstance(value, list):
            key = column if name == "monotone" else label
            yield from (naming * key * _value(name, it) for _, it in value)
        else:
            yield naming * _value(name, value)


def _value(name: str, value: Any) -> Decimal:
    evenly = _SHARING_THREE_QUARTERS.get(name, set())
    common = {it: ONE * 3 / 4 / len(evenly) for it in evenly}
    common |= {it: ONE * share / 64 for it, share in _IN_64THS.get(name, {}).items()}
    if value in common:
        return common[value]
    is_number = type(value) in (int, float)
    spelled = spelled_number(float(value)) if is_number else spelled_keys([json.dumps(value)])
    return (ONE - sum(common.values())) / 2 * spelled
