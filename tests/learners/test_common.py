"""What every learner in the registry must do."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import occamfit
from occamfit import HoldoutClassifier, InputError, Notice
from occamfit.learners.registry import LEARNERS
from tests.clinic import clinic
from tests.learners.making import (
    WITH_ALL_ROWS,
    every_learner,
    every_route,
    make,
    names_with,
    watched_fit,
)


def test_a_parameter_that_a_learner_lacks_is_not_dropped():
    with pytest.raises(ValueError, match="Invalid parameter 'max_depth'"):
        make("scorecard", max_depth=1)


@parametrize_with_checks([*map(make, LEARNERS), HoldoutClassifier(LogisticRegression())])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Or else one check is skipped.
    check(estimator)


@every_learner
@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (3, 10), (0.0, 1.0)])
def test_a_saved_model_opens_whole_and_verifies(name, labels, tmp_path):
    X, y = clinic(200)
    y = np.array(labels)[(y == "yes").astype(int)]
    fitted = make(name).fit(X, y)
    occamfit.save(fitted, tmp_path / "model.json")
    for copy in occamfit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted)):
        assert (type(copy), copy.get_params()) == (type(fitted), fitted.get_params())
        assert (copy.certificate_, copy.search_) == (fitted.certificate_, fitted.search_)
        assert copy.predict(X).dtype.kind == y.dtype.kind
        assert copy.predict(X).tolist() == fitted.model_.predict(X).tolist()
        assert copy.predict_proba(X).tolist() == fitted.predict_proba(X).tolist()
    assert occamfit.verify(tmp_path / "model.json", X, y).reasons == ()


@every_route
def test_row_order_and_library_change_nothing(name, holdout):
    X, y = clinic(300)
    order = np.random.default_rng(0).permutation(300)
    first = make(name, holdout=holdout).fit(X, y)
    second = make(name, holdout=holdout).fit(pl.from_pandas(X.iloc[order]), y.iloc[order])
    assert first.certificate_ == second.certificate_


@pytest.mark.parametrize("name", names_with("n_jobs"))
@pytest.mark.parametrize("settings", [{}, {"holdout": 0.4}], ids=str)
def test_threads_change_nothing(name, settings):
    one, two = (make(name, n_jobs=n, **settings).fit(*clinic(300)) for n in (1, 2))
    assert one.certificate_ == two.certificate_


@every_learner
def test_columns_are_matched_by_name(name):
    X, y = clinic()
    fitted = make(name).fit(X, y)
    used = list(fitted.model_.uses())
    assert (fitted.predict(X[used[::-1]].assign(extra=1)) == fitted.predict(X)).all()
    with pytest.raises(InputError, match=used[0]):
        fitted.predict(X.drop(columns=used[0]))


@every_learner
def test_gaps_and_categories_first_seen_when_predicting(name):
    X = pd.DataFrame({"colour": ["red", "blue"] * 60})
    fitted = make(name).fit(X, [1, 0] * 60)
    with pytest.warns(Notice, match="'colour' has a category .* in 2 rows"):
        predictions = fitted.predict(pd.DataFrame({"colour": ["RED ", "pink", "grey", None]}))
    assert predictions[0] == 1
    assert predictions[1] == predictions[2]


@every_learner
@pytest.mark.parametrize("values", [(2e-8, 6e-8), (20250311, 20250312), (4, np.nan)])
def test_close_values_and_gaps_are_told_apart(name, values):
    X, y = np.array(values * 100)[:, None], ["a", "b"] * 100
    assert make(name).fit(X, y).predict(X[:2]).tolist() == ["a", "b"]


@pytest.mark.parametrize("name", WITH_ALL_ROWS)
def test_a_copied_column_that_was_paid_for_changes_no_bound(name):
    X, y = clinic()
    single = make(name, holdout=None, columns_considered=5).fit(X[["glucose"]], y)
    double = clone(single).fit(X[["glucose"]].assign(copy=X.glucose), y)
    assert single.certificate_.error_bound == double.certificate_.error_bound


@every_learner
def test_a_copied_column_does_not_hide_the_signal(name):
    X, y = clinic()
    X = X[["glucose"]].assign(copy=X.glucose)
    assert make(name).fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize("name", names_with("columns_considered"))
def test_columns_dropped_earlier_are_paid_for(name):
    X, y = np.repeat([[1.0], [2.0]], 100, axis=0), np.repeat([0, 1], 100)
    estimators = (make(name, holdout=None, columns_considered=d) for d in (None, 64))
    few, many = (it.fit(X, y).certificate_ for it in estimators)
    assert (few.errors, many.errors, many.model.header.columns_considered) == (0, 0, 64)
    assert few.bit_costs["columns"] < 1
    assert many.bit_costs["columns"] >= np.log2(64) - 1e-9
    assert many.error_bound > few.error_bound


@every_learner
@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["a"] * 50, "only one class"),
        ([f"id{n}" for n in range(50)], "looks like an id"),
        (np.linspace(0, 1, 50), "continuous"),
        ([None] * 50, "label"),
    ],
)
def test_a_target_that_is_no_class_is_refused(name, y, cause):
    with pytest.raises(InputError, match=cause):
        make(name).fit(np.arange(50.0)[:, None], y)


@every_learner
def test_no_time_at_all_still_gives_a_valid_certificate(name, monkeypatch):
    X, y = clinic()
    estimator = make(name, time_limit=0)
    task, _ = watched_fit(estimator, X, y, monkeypatch)
    assert task.clock.expired()
    assert not estimator.search_.optimal
    assert occamfit.verify(estimator, X, y)


@every_learner
def test_capitals_are_merged_with_a_notice_unless_kept(name):
    X, y = pd.DataFrame({"x": ["a", "a", "A", "b"] * 50}), ["y", "y", "Y", "n"] * 50
    with pytest.warns(Notice, match="keep_case"):
        assert make(name).fit(X, y).classes_.tolist() == ["n", "y"]
    y = [label == "y" for label in y]
    assert make(name, keep_case=True).fit(X, y).score(X, y) == 1


@every_learner
def test_groups_count_once(name):
    X, y = clinic(150)
    X, y, groups = pd.concat([X] * 3), pd.concat([y] * 3), np.tile(np.arange(150), 3)
    fitted = make(name).fit(X, y, groups=groups)
    assert fitted.certificate_.rows == (150 if fitted.holdout is None else 45)
    assert occamfit.verify(fitted, X, y, groups=groups)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        (name, parameter, value)
        for parameter, value in [
            ("confidence", 95),
            ("holdout", 1.0),
            ("holdout", 0.0001),
            ("time_limit", -1),
            ("random_state", -1),
            ("columns_considered", 2),
            ("n_jobs", 1.5),
            ("class_weight", "even"),
        ]
        for name in names_with(parameter)
    ],
)
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(InputError, match=parameter):
        make(name, **{parameter: value}).fit(*clinic())


def test_a_stump_pays_a_bit_for_each_doubling_of_the_columns():
    X, y = clinic()
    few, many = (make("tree", max_depth=1, columns_considered=d).fit(X, y) for d in (None, 64))
    assert many.certificate_.bits == pytest.approx(few.certificate_.bits + 4)


def test_score_reads_labels_as_fit_does():
    X, y = clinic()
    y = y.where(X.glucose % 2 == 0, y.str.upper()).where(X.glucose % 7 > 0, None)
    fitted = make("tree").fit(X, y)
    assert fitted.score(X, y) == 1 - fitted.certificate_.errors / fitted.certificate_.rows
