"""Another library's estimator, as the columns that an audit takes."""

import os
from typing import Any, NamedTuple

import numpy as np

from occamfit.api.auditing.running import refusing_seen_rows
from occamfit.api.certifying import inner_doubts
from occamfit.tables.frames import has_column_names
from occamfit.tables.table import InputError
from occamfit.tables.text import Label, label_key


class Answers(NamedTuple):
    predictions: Any
    scores: Any
    positive: Label | None
    doubts: tuple[str, ...] = ()


def answers_of(estimator: Any, X: Any, y: Any, positive: Label | None) -> Answers:
    if not hasattr(estimator, "predict"):
        raise InputError(f"model must be a fitted classifier, not a {type(estimator).__name__}.")
    if X is None or y is None or isinstance(X, str | os.PathLike):
        raise InputError("Another library's estimator needs X as an array or a frame, and y.")
    if has_column_names(X):
        y = X[y] if isinstance(y, str) and y in X.columns else y
        names = list(getattr(estimator, "feature_names_in_", ()))
        # The frame may hold more, such as the groups and the periods.
        X = X[names] if names and set(names) <= set(X.columns) else X
    with refusing_seen_rows():
        doubts = () if isinstance(y, str) else tuple(inner_doubts(estimator, X, y))
    predictions = estimator.predict(X)
    classes = np.asarray(getattr(estimator, "classes_", ())).tolist()
    positive = classes[-1] if positive is None and len(classes) == 2 else positive
    return Answers(predictions, _scores(estimator, X, classes, positive), positive, doubts)


def _scores(estimator: Any, X: Any, classes: list[Label], positive: Label | None) -> Any:
    keys = [label_key(label, keep_case=False) for label in classes]
    if positive is None or (key := label_key(positive, keep_case=False)) not in keys:
        return None
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X))[:, keys.index(key)]
    if hasattr(estimator, "decision_function") and len(keys) == 2:
        return np.ravel(estimator.decision_function(X)) * (1 if keys.index(key) else -1)
    return None
