"""Every estimator inside scikit-learn's pipelines and searches, and a search inside one."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

import occamfit
from occamfit import HoldoutClassifier, InputError
from occamfit.learners.registry import LEARNERS
from tests.clinic import clinic
from tests.core.counting import assert_counted_on
from tests.learners.making import every_learner, make


def prepared(model, second=None):
    """Steps that learn nothing from the rows, since that would void the certificate after them."""
    smokers = OneHotEncoder(categories=[["Current", "Former", "Never"]], sparse_output=False)
    steps = (FunctionTransformer(np.log), ["glucose"]), second or (smokers, ["smoker"])
    columns = make_column_transformer(*steps).set_output(transform="pandas")
    return Pipeline([("columns", columns), ("model", model)])


every_estimator = pytest.mark.parametrize(
    "estimator",
    [*map(make, LEARNERS), HoldoutClassifier(LogisticRegression(C=100))],
    ids=lambda estimator: type(estimator).__name__,
)


@every_estimator
def test_in_a_pipeline_it_certifies_the_transformed_table(estimator):
    (X, y), (new_X, _) = clinic(200), clinic(50, seed=1)
    pipeline = prepared(clone(estimator)).fit(X, y)
    transform = pipeline[:-1].transform
    alone = clone(estimator).fit(transform(X), y)
    assert pipeline[-1].feature_names_in_.tolist() == transform(X).columns.tolist() != list(X)
    assert pipeline[-1].certificate_.statements == alone.certificate_.statements
    for copy in pipeline, pickle.loads(pickle.dumps(pipeline)):
        assert copy.predict(new_X).tolist() == alone.predict(transform(new_X)).tolist()
        assert copy.predict_proba(new_X) == pytest.approx(alone.predict_proba(transform(new_X)))


@every_estimator
def test_a_pipeline_passes_groups_on(estimator):
    pipeline = prepared(clone(estimator)).fit(*clinic(200), model__groups=np.arange(200) // 2)
    assert pipeline[-1].certificate_.rows == (100 if estimator.holdout is None else 30)


@every_estimator
def test_cross_validation(estimator):
    assert cross_val_score(prepared(estimator), *clinic(), cv=2, error_score="raise").min() > 0.7


@every_learner
def test_a_search_refits_its_best_setting_which_saves_and_verifies(name, tmp_path):
    # Only capitals tell the classes apart, so every learner has a parameter that must win.
    X = pd.DataFrame({"glucose": 100.0, "grade": ["a", "A"] * 60})
    y = [True, False] * 60
    pipeline = prepared(make(name), ("passthrough", ["grade"]))
    grid = {"model__keep_case": [False, True], "model__confidence": [0.9]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert pipeline[-1].get_params() == make(name).get_params()
    assert not hasattr(pipeline[-1], "model_")

    best, table = search.best_estimator_[-1], search.best_estimator_[:-1].transform(X)
    by_hand = make(name, keep_case=True, confidence=0.9).fit(table, y)
    assert best.certificate_ == by_hand.certificate_
    occamfit.save(best, path := tmp_path / "best.json")
    assert occamfit.verify(path, table, y).reasons == ()
    assert occamfit.load(path).get_params() == by_hand.get_params()
    assert occamfit.load(path).predict(table).tolist() == search.predict(X).tolist() == y
    with pytest.raises(InputError, match=r"GridSearchCV is not an occamfit model.*best_estimator_"):
        occamfit.save(search, path)


@every_estimator
def test_a_clone_is_unfitted_and_a_second_fit_keeps_nothing_of_the_first(estimator):
    X, y = clinic(150)
    first, second = X[["glucose"]], X[["glucose"]].assign(minus=-X.glucose)[:100]
    fitted = clone(estimator).fit(first, y)
    assert not hasattr(clone(fitted), "model_")
    fitted.set_params(confidence=0.99).fit(second, y[:100])
    anew = clone(estimator).set_params(confidence=0.99).fit(second, y[:100])
    assert fitted.certificate_.statements == anew.certificate_.statements
    assert (fitted.certificate_.confidence, fitted.n_features_in_) == (0.99, 2)


def exclusive_or():
    X = np.random.default_rng(0).integers(0, 100, (400, 2)) + np.arange(400)[:, None] / 400
    return X, (X[:, 0] > 30) ^ (X[:, 1] > 60)


def test_a_search_reaches_the_parameters_inside_a_holdout_classifier():
    wrapped = HoldoutClassifier(DecisionTreeClassifier(random_state=0))
    search = GridSearchCV(wrapped, {"estimator__max_depth": [1, 4]}, cv=2, error_score="raise")
    best = search.fit(*exclusive_or()).best_estimator_
    assert (best.estimator_.max_depth, wrapped.estimator.max_depth) == (4, None)
    assert best.certificate_.rows == 120


@pytest.mark.parametrize("model", [DecisionTreeClassifier(), make("tree")], ids=["cart", "ours"])
def test_a_whole_search_inside_a_holdout_classifier_never_meets_a_counted_row(model):
    X, y = exclusive_or()
    met = set()

    class WatchedSearch(GridSearchCV):
        def fit(self, X, y):
            met.update(X[:, 0])
            return super().fit(X, y)

    pipeline = Pipeline([("scale", StandardScaler()), ("model", clone(model))])
    search = WatchedSearch(pipeline, {"model__max_depth": [1, 4]}, cv=2, error_score="raise")
    fitted = HoldoutClassifier(search).set_params(estimator__estimator__model__random_state=7)
    best = fitted.fit(X, y).estimator_.best_estimator_
    assert (best[-1].max_depth, best[-1].random_state, best[0].n_samples_seen_) == (4, 7, 280)
    assert not hasattr(search, "best_estimator_")
    unmet = ~np.isin(X[:, 0], list(met))
    assert_counted_on(fitted, X[unmet], y[unmet])
    assert fitted.certificate_.error_bound < 0.15


def visits():
    X, y = clinic(150)
    return pd.concat([X.assign(patient=range(150))] * 3), pd.concat([y] * 3)


@every_learner
def test_the_parameter_group_survives_a_search(name, tmp_path):
    X, y = visits()
    search = GridSearchCV(make(name, group="patient"), {"keep_case": [False]}, cv=GroupKFold(2))
    best = search.fit(X, y, groups=X.patient).best_estimator_
    by_hand = make(name).fit(X.drop(columns="patient"), y, groups=X.patient)
    assert best.certificate_.rows == by_hand.certificate_.rows == (45 if best.holdout else 150)
    assert "patient" not in best.model_.header.by_name
    assert best.predict(X).tolist() == best.predict(X.drop(columns="patient")).tolist()
    occamfit.save(best, path := tmp_path / "best.json")
    assert occamfit.load(path).group == "patient"
    assert occamfit.verify(path, X, y).reasons == ()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas])
def test_a_wrapped_estimator_never_sees_the_group(frame):
    X, y = visits()
    X = frame(X[["glucose", "patient"]])
    fitted = HoldoutClassifier(LogisticRegression(), group="patient").fit(X, y)
    assert (fitted.certificate_.rows, fitted.estimator_.n_features_in_) == (45, 1)
    assert fitted.predict(X).tolist() == fitted.predict(X[["glucose"]]).tolist()
    assert fitted.predict_proba(X).shape == (450, 2)
    later, y = clinic(100, seed=1)
    later = frame(later[["glucose"]].assign(patient=np.arange(100) // 2))
    assert occamfit.certify(fitted, later, y, fresh=True).rows == 50


@pytest.mark.parametrize("estimator", [make("tree"), HoldoutClassifier(LogisticRegression())])
def test_a_group_that_names_no_column_is_refused(estimator):
    X, y = visits()
    for table, group, groups, cause in [
        (X, "ward", None, 'no column "ward"'),
        (X[["glucose"]].to_numpy(), "patient", None, "must name a column of a frame"),
        (X, "patient", X.patient, "not both"),
    ]:
        with pytest.raises(InputError, match=cause):
            clone(estimator).set_params(group=group).fit(table, y, groups)


@pytest.mark.parametrize("step", [SelectKBest(k=1), LinearDiscriminantAnalysis(), TargetEncoder()])
def test_a_pipeline_whose_first_step_saw_the_labels_is_told_what_to_do(step, tmp_path):
    X, y = exclusive_or()
    pipeline = Pipeline([("step", step), ("model", make("tree"))]).fit(X.round(), y)
    assert "no earlier step, as in a pipeline" in str(pipeline[-1].certificate_)
    with pytest.raises(InputError, match=r"earlier step.*HoldoutClassifier"):
        occamfit.save(pipeline, tmp_path / "model.json")
    with pytest.raises(InputError, match=r"earlier step.*HoldoutClassifier"):
        occamfit.certify(pipeline, X, y)


@every_estimator
def test_every_docstring_warns_of_earlier_steps(estimator):
    for text in type(estimator).__doc__, estimator.fit.__doc__:
        assert "`SelectKBest`" in text


def test_a_pipeline_or_a_search_knows_its_fitting_rows_by_its_last_step():
    X, y = clinic()
    search = GridSearchCV(prepared(make("tree")), {"model__max_depth": [2]}, cv=2).fit(X, y)
    with pytest.raises(InputError, match="not fresh"):
        occamfit.certify(search, X, y, fresh=True)
    assert occamfit.certify(search.best_estimator_, *clinic(seed=1), fresh=True).doubts == ()
