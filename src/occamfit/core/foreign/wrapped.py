"""Another library's classifier as a form. It reads the user's own X, so it cannot be saved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, check_array, get_tags, indexable

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.forms.model import Uses
from occamfit.core.forms.thresholds import Scoring
from occamfit.core.hashing import GOLDEN, mix
from occamfit.core.header import Header
from occamfit.tables.frames import collected, from_frame, labelled_rows
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Kind, Reading, Request, Rows, Table
from occamfit.tables.text import Label, printable

# The wrapped estimator tells "A" from "a", so its certificate must too.
_AS_GIVEN = Reading(keep_case=True)
_LEAST_PROBABILITY = 1e-6  # An estimate of 0 must not outweigh any cost whatever.
CANNOT_SAVE = "it wraps {}, which cannot be stored as plain data. Pickle the estimator instead"


@dataclass(frozen=True, eq=False)
class RawTable(Table):
    """Typed columns for the shuffle and the guards, beside the same rows as the user gave them."""

    raw: Any = None

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, group: str | None = None) -> "RawTable":
        """`group` names a column of X, which then holds the groups and is no part of the rows."""
        if group is not None and groups is None:
            if group not in getattr(X, "columns", ()):
                raise InputError(f"There is no column {quoted(group)} to take the groups from.")
            groups = X[group]
        X = _without(X, group)
        (X,) = indexable(X)
        cells, kinds = _cells(X)
        table = from_frame(cells, y, groups=groups, request=Request(kinds=kinds, reading=_AS_GIVEN))
        if table.unlabelled:
            X = _safe_indexing(X, labelled_rows(y, table.rows + table.unlabelled, _AS_GIVEN)[0])
        return cls(
            table.columns,
            table.rows,
            table.target,
            table.group,
            reading=table.reading,
            width=table.width,
            unlabelled=table.unlabelled,
            notices=table.notices,
            raw=X,
        )

    def take(self, rows: Rows) -> "RawTable":
        taken = super().take(rows)
        assert isinstance(taken, RawTable)
        return replace(taken, raw=_safe_indexing(self.raw, rows))


@dataclass(frozen=True, repr=False)
class Foreign(Scoring):
    form: ClassVar[str] = "foreign"
    noun: ClassVar[str] = "wrapped estimator"
    is_wrapped: ClassVar[bool] = True

    estimator: Any
    group: str | None = None
    """A column of the user's frames that the estimator is never shown."""
    weights: tuple[float, ...] = ()
    """For its own classes. With these or thresholds, its scores replace its own predictions."""

    @classmethod
    def fitted(cls, estimator: Any, header: Header, rows: Table, group: str | None) -> Self:
        """A clone that knows these rows and no others."""
        assert isinstance(rows, RawTable)
        _check_wrappable(estimator)
        labels = np.array(rows.labels.classes)[rows.labels.codes]
        return cls(header, clone(estimator).fit(rows.raw, labels), group)

    def uses(self) -> Uses:
        return {}

    @property
    def scored_labels(self) -> list[Label]:
        return list(self.estimator.classes_)

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def label_scores(self, table: Table) -> list[Floats]:
        assert isinstance(table, RawTable)
        return [self._scores(table.raw)]

    def with_weights(self, scores: NDArray[Any]) -> Floats:
        if not self.weights:
            return scores
        if self.has_probabilities:
            return np.asarray(scores.clip(min=_LEAST_PROBABILITY) * self.weights)
        # Other scores are taken as log odds. Of two classes, each has the whole margin.
        return np.asarray(scores + np.log(self.weights) * (2 if len(self.weights) == 2 else 1))

    def score_text(self, score: float) -> str:
        return f"a {'probability' if self.has_probabilities else 'score'} of about {score:.4g}"

    def outcomes(self, table: Table) -> Indices:
        assert isinstance(table, RawTable)
        return self._outcomes(table.raw)

    def outcome_classes(self) -> Indices:
        if self.thresholds or self.weights:
            return super().outcome_classes()
        return np.arange(len(self.header.classes))

    def predict(self, X: Any) -> NDArray[Any]:
        outcomes = self._outcomes(_without(X, self.group))
        return np.array(self.header.classes)[self.outcome_classes()[outcomes]]

    def decision_function(self, X: Any) -> Floats:
        return np.asarray(self.estimator.decision_function(_without(X, self.group)))

    def decides(self, X: Any) -> Mask:
        outcomes, referred = self._outcomes(_without(X, self.group)), self.referred
        return np.ones(len(outcomes), dtype=np.bool_) if referred is None else ~referred[outcomes]

    def _outcomes(self, X: Any) -> Indices:
        if self.thresholds or self.weights:
            return self.outcomes_of(self._scores(X))
        return self.header.indices_of(self.estimator.predict(X))

    def _scores(self, X: Any) -> Floats:
        method = "predict_proba" if self.has_probabilities else "decision_function"
        scores = np.asarray(getattr(self.estimator, method)(X), dtype=np.float64)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        if scores.shape[1:] != (len(self.scored_labels),) or np.isnan(scores).any():
            raise InputError(f"The estimator's {method} must give a number for each class.")
        return scores

    def predict_proba(self, X: Any) -> Floats:
        known = self.estimator.predict_proba(_without(X, self.group))
        shares = np.zeros((len(known), len(self.header.classes)))
        shares[:, self.header.indices_of(self.estimator.classes_)] = known
        return shares

    def to_json(self) -> dict[str, Any]:
        raise InputError(CANNOT_SAVE.format(type(self.estimator).__name__))

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        raise InputError(CANNOT_SAVE.format("another library's classifier"))

    def __str__(self) -> str:
        return "\n".join([*map(printable, repr(self.estimator).splitlines()), *self.threshold_note])


def _without(X: Any, column: str | None) -> Any:
    X = collected(X)
    if column is None or column not in getattr(X, "columns", ()):
        return X
    return X[[name for name in X.columns if name != column]]


def _check_wrappable(estimator: Any) -> None:
    """Refuse whatever would know the held-out rows even when cloned and fitted on the others."""
    if not (hasattr(estimator, "get_params") and is_classifier(estimator)):
        raise InputError(f"estimator must be a scikit-learn classifier: {estimator!r}.")
    if _holds_frozen(estimator):
        raise InputError(
            "A FrozenEstimator may have seen the held-out rows. To certify a fitted model "
            "on rows that are new to it, use occamfit.certify(model, X, y, fresh=True)."
        )
    if get_tags(estimator).input_tags.pairwise:
        raise InputError("A precomputed kernel or distance would show it the held-out rows.")


def _holds_frozen(value: Any) -> bool:
    """At any depth: as a step of a pipeline, say, or as a value in a search's grid."""
    if isinstance(value, FrozenEstimator):
        return True
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, Mapping):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(map(_holds_frozen, value))


def _cells(X: Any) -> tuple[Any, dict[str, Kind]]:
    """Something that the table reader accepts, in which equal rows stay equal and others differ."""
    if sparse.issparse(X):
        factors = mix(GOLDEN * np.arange(1, X.shape[1] + 1, dtype=np.uint64)) / 2.0**64
        return (X @ factors).reshape(-1, 1), {}
    if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
        # What its text means is the wrapped estimator's business, so none of it is parsed here.
        return X, {name: "text" for name in X.columns if X[name].to_numpy().dtype.kind in "OU"}
    rows = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if rows.dtype.kind in "biuf" and rows.ndim > 1:
        cells = rows.reshape(len(rows), np.prod(rows.shape[1:]))
        return check_array(cells, dtype=None, ensure_all_finite=False), {}
    digests = [int(joblib.hash(row)[:12], 16) for row in rows]
    return np.array(digests, dtype=np.float64).reshape(-1, 1) / 2**48, {}
