"""What every estimator shares: scikit-learn's interface around `core.fitting`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from occamfit.arrays import Floats, Mask
from occamfit.core.bounds import Appraisal
from occamfit.core.certificate import Certificate
from occamfit.core.decision import Requirement
from occamfit.core.fitting import FittingRows, fit_and_certify
from occamfit.core.forms.model import Model
from occamfit.core.header import Header
from occamfit.core.notices import new_gap_notices, unlisted_notices, warn
from occamfit.core.parameters import check_number
from occamfit.core.record import Record, Search
from occamfit.core.settings import Settings
from occamfit.docstrings import documenting
from occamfit.learners import inputs
from occamfit.learners.advice import advice
from occamfit.learners.clock import Clock
from occamfit.learners.decisions.levels import check_levels, unmet_levels
from occamfit.learners.decisions.notices import decision_notices
from occamfit.learners.decisions.request import requirement_of, shortfall, with_operating_points
from occamfit.learners.portable import dot
from occamfit.learners.registry import LEARNERS
from occamfit.learners.task import Learned, Task
from occamfit.tables.frames import collected, has_column_names, labelled_rows, pairing_notices
from occamfit.tables.table import Reading, Request, Table, ValueNotice

# The core pays for the first four itself. The others are fixed in advance, or change no model.
_NO_SETTINGS_OF_A_LEARNER = (
    *("holdout", "random_state", "keep_case", "group"),
    *("confidence", "columns_considered", "time_limit", "n_jobs"),
)

documented = documenting(
    {
        "X": """array, list of rows, or pandas or Polars frame
    Numbers, dates, text and gaps, as they are. A frame's columns are matched by name.""",
        "y": "array-like\n    The labels. Rows without one are left out.",
        "confidence": """float, default 0.95
    The probability, over the draw of the rows, that the bound holds.""",
        "holdout": """float, optional
    A share of rows to certify on and not learn from. The bound is usually tighter, but a
    reviewer must trust that nobody retried, or else replay the fit for its `replay_bound`.""",
        "group": """str, optional
    The column of X that names each row's patient or customer. One row of each is used. Unlike
    the `groups` of `fit`, it reaches the estimator through `GridSearchCV`.""",
        "monotone": """dict, optional
    Column to 1 if the risk must never fall as the column grows, or to -1 if it must never rise.""",
        "positive": """label, optional
    The class whose risk is given. By default the rarer, or if the two are nearly even, the one
    in `min_recall`.""",
        "class_weight": '"balanced" or dict, optional\n    The cost of an error on each class.',
        "min_recall": """dict, optional
    Label to level, such as {"yes": 0.9}. The cut is the highest that certifies this recall.""",
        "max_error": """float, optional
    Decide only where this error is certified, and refer the other rows: see `decides`. With
    `min_recall`, referred rows get that class, and so count as not missed.""",
        "time_limit": "float, optional\n    Seconds after which the best so far is certified.",
        "n_jobs": "int, optional\n    Threads, as in joblib. They never change the model.",
        "columns_considered": """int, optional
    How many columns there were before an earlier step picked some by looking at these rows.
    It cannot go with `holdout`.""",
        "keep_case": 'bool, default False\n    Whether "Yes" and "yes" are different.',
        "random_state": """int, default 0
    Seeds the search and the held-out rows. A held-out `error_bound` allows one try.""",
    },
    attributes="""model_ : Model
    The model as plain data. Print it.
certificate_ : Certificate
    What is proven about its true error, and what that assumes.
search_ : Search
    Whether it is proven `optimal`, `over` which models, and the `frontier` of sizes met.
notices_ : tuple of str
    What the fit had to say about the table and the model.
classes_, n_features_in_, feature_names_in_ : ndarray, int, ndarray
    As in scikit-learn.""",
    notes="""The certificate is void if an earlier step of a `Pipeline` was fitted to these rows,
as `SelectKBest`, LDA and a target encoder are, and an estimator cannot see such a step. Put the
whole pipeline inside `HoldoutClassifier`.""",
    example=""">>> from sklearn.datasets import load_breast_cancer
>>> from occamfit import $own_name
>>> X, y = load_breast_cancer(return_X_y=True)
>>> $own_name().fit(X, y).certificate_.error_bound < 0.2
True""",
)


class CertifiedClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A subclass has `_learn`, and as its parameters those below that apply and any of its own.

    scikit-learn reads the parameters off `__init__`, which `dataclass` writes.
    """

    _name: ClassVar[str]
    """The learner's name in model files and for `--model`."""
    _needs_holdout: ClassVar[bool] = False

    confidence: float = 0.95
    holdout: float | None = None
    class_weight: Any = None
    min_recall: Mapping[Any, float] | None = None
    max_error: float | None = None
    time_limit: float | None = None
    n_jobs: int | None = None
    columns_considered: int | None = None
    keep_case: bool = False
    group: str | None = None
    random_state: int | None = 0

    model_: Model

    @abstractmethod
    def _learn(self, task: Task) -> Learned: ...

    def _check_parameters(self) -> None:
        """Raise InputError for a bad value of one of the subclass's own parameters."""

    def _requirement(self, task: Task) -> Requirement | None:
        return requirement_of(self.min_recall, self.max_error, task)

    def _preference(self, task: Task, appraisal: Appraisal) -> Any:
        """The candidate with the least of this is certified."""
        if task.requirement:
            return shortfall(appraisal, task, task.requirement)
        if not task.weighted:
            return appraisal.error_bound
        return -float(dot(task.class_costs, task.recalls(appraisal)))

    def _review(self, certificate: Certificate) -> tuple[str, ...]:
        """Notices about the model that was certified."""
        return tuple(unmet_levels(self.min_recall or {}, certificate))

    def _account(self, search: Search, ranked: Sequence[Appraisal]) -> Search:
        """What becomes `search_`, given the core's figures for the candidates, best first."""
        return search

    @property
    def certificate_(self) -> Certificate | None:
        """None if the model was written by hand, or edited after it was certified."""
        return self._current_record().certificate

    @documented
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn a model and certify it.

        Parameters
        ----------
        $shared
        groups : array-like, optional
            The patient or customer of each row. One row of each is used.

        Returns
        -------
        self

        Notes
        -----
        $notes
        """
        X, groups = collected(X), collected(groups)
        inputs.check_group(self.group, X, groups)
        self._fit_table(self._labelled_table(X, y, groups), Clock())
        if not has_column_names(X):
            del self.feature_names_in_
        warn(self.notices_)
        return self

    @documented
    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class.

        Parameters
        ----------
        $shared

        Returns
        -------
        ndarray of labels
        """
        table = self._read(X)
        return self.classes_[self.model_.classify(table)]

    @documented
    def decides(self, X: Any) -> Mask:
        """Which rows the model decides, and does not refer. Without `max_error` that is all.

        Parameters
        ----------
        $shared

        Returns
        -------
        ndarray of bool
        """
        check_is_fitted(self)
        return self.model_.decides(X if self.model_.is_wrapped else self._read(X))

    @documented
    def predict_proba(self, X: Any) -> Floats:
        """Each class's estimated probability. Unlike the bounds, these are not certified.

        Parameters
        ----------
        $shared

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        table = self._read(X)
        return self.model_.probabilities(table)

    @documented
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that get the right class.

        Parameters
        ----------
        $shared
        sample_weight : array-like, optional
            How much each row counts.

        Returns
        -------
        float
        """
        X = collected(X)
        predictions = self.predict(X)
        header = self.model_.header
        y = inputs.checked_labels(self, y)
        warn(pairing_notices(X, "target", y) + pairing_notices(X, "weights", sample_weight))
        rows, labels = labelled_rows(y, len(predictions), header.reading)
        right = header.class_indices(labels) == header.indices_of(predictions[rows])
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(right, weights=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """In a notebook, a fitted estimator shows its model and certificate."""
        if not hasattr(self, "_record"):
            return dict(super()._repr_mimebundle_())
        from occamfit.export import notebook

        return {"text/plain": repr(self), "text/html": notebook.html(self._current_record())}

    def _labelled_table(self, X: Any, y: Any, groups: Any) -> Table:
        request = Request(group=self.group, reading=Reading(keep_case=bool(self.keep_case)))
        return inputs.labelled_table(self, X, y, groups, request)

    def _settings(self) -> Settings | None:
        """What a reviewer would run again. A learner from outside occamfit has no such name."""
        if self._name not in LEARNERS or LEARNERS[self._name].load() is not type(self):
            return None
        defaults = type(self)().get_params()
        changed = {
            name: inputs.plain(value)
            for name, value in self.get_params().items()
            if name not in _NO_SETTINGS_OF_A_LEARNER and value != defaults[name]
        }
        return Settings(self._name, changed)

    def _fit_table(self, table: Table, clock: Clock) -> Record:
        if self._needs_holdout:
            check_number("holdout", self.holdout, Real, above=0, below=1)
        check_number("time_limit", self.time_limit, Real, least=0, optional=True)
        check_number("n_jobs", self.n_jobs, Integral, optional=True)
        header = Header.of(table)
        inputs.check_class_weight(self.class_weight, header)
        check_levels(self.min_recall, header)
        check_number("max_error", self.max_error, Real, above=0, below=1, optional=True)
        self._check_parameters()
        record, ranked = fit_and_certify(
            table,
            partial(self._search, clock.limited(self.time_limit)),
            confidence=self.confidence,
            holdout=self.holdout,
            random_state=self.random_state,
            columns_considered=self.columns_considered,
            settings=self._settings(),
        )
        assert record.certificate is not None
        assert record.search is not None
        parameters = self.get_params(deep=False)
        advised = advice(record.certificate, parameters, self._needs_holdout)
        decision = record.certificate.decision
        decided = decision_notices(ranked[0], decision) if decision else ()
        remarks = *decided, *self._review(record.certificate), *advised
        record = replace(
            record,
            learner=self._name,
            parameters=parameters,
            search=self._account(record.search, ranked),
            notices=record.notices + remarks,
        )
        return self._adopt(record)._record

    def _search(self, clock: Clock, rows: FittingRows) -> Learned:
        task = Task(
            rows.table,
            rows.header,
            inputs.class_weights(self.class_weight, rows),
            float(self.confidence),
            rows.held_out_rows,
            rows.seed,
            effective_n_jobs(self.n_jobs),
            clock,
        )
        task = replace(task, requirement=self._requirement(task))
        learned = self._learn(task)
        clock.report("Certifying", 0.0)
        if task.requirement:
            learned = with_operating_points(learned, task, task.requirement)
        prefer = partial(self._preference, task)
        return replace(learned, prefer=prefer, cut_short=clock.cut_short.is_set())

    def _adopt(self, record: Record) -> Self:
        """Become the fitted estimator that the record describes."""
        header = record.model.header
        self._record = record
        self.model_ = record.model
        self.search_ = record.search
        self.notices_ = record.notices
        self.classes_: NDArray[Any] = np.array(header.classes)
        self.n_features_in_ = len(header.columns)
        self.feature_names_in_ = np.array(list(header.by_name), dtype=object)
        return self

    def _current_record(self) -> Record:
        check_is_fitted(self)
        return self._record.with_model(self.model_)

    def _read(self, X: Any) -> Table:
        check_is_fitted(self)
        table = inputs.unlabelled_table(self, X, self.model_.request())
        notices: list[str] = [it for it in table.notices if isinstance(it, ValueNotice)]
        notices += unlisted_notices(self.model_.count_unlisted(table))
        warn([*notices, *new_gap_notices(self.model_.count_new_gaps(table))], stacklevel=2)
        return table
