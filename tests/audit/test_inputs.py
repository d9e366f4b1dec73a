import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import occamfit
from occamfit.api.auditing import survey
from occamfit.core.audit.audit_json import audit_from_json, audit_to_json
from occamfit.tables import parquet
from tests.audit.building import find, patients

EVERYTHING = {
    "predictions": "said",
    "scores": "risk",
    "against": "rival",
    "by": ["site", "age=40,65"],
    "period": "day",
    "max_error": 0.2,
}


def figures(result):
    return [(it.metric, it.label, it.hits, it.rows, it.lower, it.upper) for it in result.statements]


def test_names_arrays_and_lists_give_one_result():
    X, y = patients(500)
    named = occamfit.audit(X, y, predictions="said", scores="risk", by="site")
    for convert in (np.asarray, list, lambda it: it, lambda it: pl.Series(it.tolist())):
        given = {"predictions": X.said, "scores": X.risk, "by": X.site}
        arrays = {key: convert(cells) for key, cells in given.items()}
        for table in (X, X[["age"]].to_numpy(), None):
            assert figures(occamfit.audit(table, y, **arrays)) == figures(named)


def test_parts_and_the_order_of_rows_change_nothing(tmp_path, monkeypatch):
    X, y = patients()
    whole = occamfit.audit(X, y, **EVERYTHING)
    X.assign(ill=y).sort_values(["ill", "site"]).to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(parquet, "_ROWS_IN_A_PART", 400)
    monkeypatch.setattr(survey, "_SAMPLE_ROWS", 100)
    parted = occamfit.audit(tmp_path / "t.parquet", "ill", **EVERYTHING)
    assert audit_to_json(parted) == audit_to_json(whole)


def test_a_sample_misses_no_rare_class_value_or_score(monkeypatch):
    X, y = patients()
    X["few"] = X.age % 12
    X.loc[7, ["said", "few", "risk"]], y[9] = ("maybe", 12, 1.5), "unknown"
    monkeypatch.setattr(survey, "_SAMPLE_ROWS", 20)
    question = occamfit.audit(
        X, y, predictions="said", scores="risk", by="few", positive="yes"
    ).question
    assert question.header.classes == ("maybe", "no", "unknown", "yes")
    assert question.by[0].split == question.bands.split == "chosen"


def test_a_search_on_a_sample_counts_all_rows(monkeypatch):
    X, y = patients(6000)
    X["said"] = np.where(X.age > 80, np.where(y == "yes", "no", "yes"), y)
    monkeypatch.setattr(survey, "_SAMPLE_ROWS", 1000)
    (spot,) = occamfit.audit(X, y, predictions="said", search=True).weak_spots
    assert (spot.where, spot.hits) == ("age > 80", (X.age > 80).sum())


def test_it_survives_json_and_pickle():
    X, y = patients()
    X["said"] = np.where(X.site == "York", "no", X.said)
    result = occamfit.audit(X, y, misses="yes", **EVERYTHING)
    fields = json.loads(json.dumps(audit_to_json(result)))
    assert "site = York" in [it.where for it in result.weak_spots]
    assert audit_to_json(audit_from_json(fields, None)) == fields
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_words_that_name_other_rows_are_refused(tmp_path):
    X, y = patients(300)
    occamfit.save(occamfit.audit(X, y, predictions="said", by="site"), path := tmp_path / "a.json")
    assert occamfit.verify(path, X, y)
    path.write_text(path.read_text("utf-8").replace("site = York", "site = Hull"), "utf-8")
    with pytest.raises(occamfit.InputError, match="about 'site = York' says 'site = Hull'"):
        occamfit.verify(path, X, y)


def test_a_threshold_makes_predictions_from_scores():
    X, y = patients()
    cut = find(occamfit.audit(X, y, scores="risk", threshold=X.risk[0]), "error")
    assert cut.hits == ((X.risk >= X.risk[0]) != (y == "yes")).sum()


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_any_fitted_estimator_and_its_scores(kind):
    (X, y), (new, labels) = patients(), patients(seed=1)
    model = kind().fit(X[["risk"]], y)
    for positive in ("yes", "no"):
        result = occamfit.audit(new, labels, model=model, by="site", positive=positive)
        assert find(result, "error").hits == (model.predict(new[["risk"]]) != labels).sum()
        own = find(occamfit.audit(new, labels, scores="risk"), "auc", label="yes")
        assert find(result, "auc", label=positive).rate == pytest.approx(own.rate)


def test_an_occamfit_model_is_audited_only_on_rows_that_it_never_saw():
    (X, y), (new, labels) = patients(), patients(seed=1)
    used = ["age", "risk"]
    model = occamfit.RiskScoreClassifier().fit(X[used], y)
    for table in (new, new[used].to_numpy()):
        result = occamfit.audit(table, labels, model=model, by=new.site)
        assert find(result, "error").hits == (model.predict(new[used]) != labels).sum()
        assert not result.doubts
        assert occamfit.verify(result, table, labels)
    band = result.calibration[0].risk
    assert band.covers(new).sum() == band.rows
    with pytest.raises(occamfit.InputError, match=r"fitted .* on these rows.*fit --by"):
        occamfit.audit(X, y, model=model)
    mixed = occamfit.audit(pd.concat([X[:900], new]), pd.concat([y[:900], labels]), model=model)
    assert "overlap" in mixed.doubts[0]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "Give either a model"),
        ({"predictions": "site"}, r"predicts \"Hull\", .* labels in \"ill\" are \"no\", \"yes\""),
        ({"predictions": "risk"}, "holds scores.*--scores"),
        ({"predictions": "age"}, "holds scores.*--scores"),
        ({"predictions": "holed"}, r"\"holed\" has gaps.*needs a prediction"),
        ({"predictions": "said", "against": "holed"}, r"\"holed\" has gaps"),
        ({"scores": [None, *range(299)]}, "has gaps.*needs a score"),
        ({"scores": "site"}, "scores are numbers"),
        ({"predictions": "siad"}, 'Did you mean "said"'),
        ({"predictions": ["no"] * 5}, "X has 300 rows, but the predictions has 5"),
        ({"predictions": "said", "by": "ill"}, "is the target"),
        ({"predictions": "said", "by": "site=1,2"}, "Cuts need a column of numbers"),
        ({"predictions": "said", "by": "age=month"}, "need a column of dates"),
        ({"predictions": "said", "period": "day"}, "together with --max-error"),
        ({"predictions": "said", "max_error": 0.1}, "needs --period"),
        ({"predictions": "said", "period": "day", "max_error": 20}, "max_error must be"),
        ({"predictions": "said", "misses": "perhaps"}, "none of the classes"),
        ({"predictions": "said", "threshold": 0.5}, "give those alone"),
        ({"scores": "risk", "search": True}, "Add --threshold"),
        ({"model": object()}, "must be a fitted classifier"),
    ],
)
def test_bad_input_is_named(asked, message):
    X, y = patients(300)
    with pytest.raises(occamfit.InputError, match=message):
        occamfit.audit(X.assign(holed=X.said.where(X.index != 5)), y, **asked)


def test_too_many_groups_are_refused():
    X, y = patients(1200)
    with pytest.raises(occamfit.InputError, match="limit of 1,000 groups"):
        occamfit.audit(X, y, predictions="said", by=[f"p{it}" for it in range(1200)])


def test_nothing_is_dropped_or_guessed_in_silence():
    X, y = patients(600)
    X["patient_id"], X["risk"] = np.arange(600) // 3, -X.risk
    X.loc[20, "said"], y[:4] = "unsure", None
    result = occamfit.audit(X, y, predictions="said", scores="risk", positive="yes", by="age")
    said = " ".join(result.notices)
    assert (result.rows, result.unlabelled) == (596, 4)
    assert all(it in said for it in ("4 rows have no label", '"unsure"', "--by age=CUT"))
    assert "like an id that repeats" in result.doubts[0]
    assert "name that with --positive" in occamfit.audit(X, y, scores="risk").notices[-1]


@pytest.mark.parametrize(
    "said", [[0.0, 1.0, 1.0], ["0", " 1", "1.0"], np.array([0, 1, 1], np.int8)]
)
def test_predictions_match_labels_however_they_are_typed(said):
    assert find(occamfit.audit(None, [0, 1, 0], predictions=said), "error").hits == 1


def test_a_wrapped_or_piped_estimator_still_knows_its_fitting_rows():
    (X, y), (new, labels) = patients(600), patients(600, seed=1)
    wrapped = occamfit.HoldoutClassifier(LogisticRegression())
    for model in (wrapped, make_pipeline(StandardScaler(), clone(wrapped))):
        model.fit(X[["risk", "age"]], y)
        assert not occamfit.audit(new, labels, model=model, by="site").doubts
        with pytest.raises(occamfit.InputError, match="would flatter it"):
            occamfit.audit(X, y, model=model)


def test_a_model_that_never_errs_is_questioned():
    X, y = patients(300)
    assert "right on all 300 rows" in occamfit.audit(X, y, predictions=y.to_numpy()).notices[-1]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(["Yes", "no"], "Yes"), ([0, 1], 1), ([True, False], True), (["dead", "alive"], None)],
)
def test_a_yes_is_the_positive_class_unless_another_is_named(labels, positive):
    result = occamfit.audit(None, labels * 5, predictions=labels * 5, by=["a"] * 10)
    assert result.question.positive == positive
    assert ("Name a --positive" in str(result)) == (positive is None)
    named = occamfit.audit(None, labels * 5, predictions=labels * 5, positive=labels[1])
    assert named.question.positive == labels[1]


def test_the_outcome_is_no_weak_spot():
    X, y = patients(3000)
    X = X.drop(columns=["risk", "rival"]).assign(ill=y)
    asked = {"predictions": "said", "search": True}
    named = occamfit.audit(X, "ill", **asked)
    assert occamfit.audit(X, X.ill, **asked).statements == named.statements
    assert occamfit.verify(named, X, X.ill)
    with pytest.warns(occamfit.Notice, match='"ill" is a copy of the outcome'):
        assert not occamfit.audit(X, y.to_numpy(), **asked).weak_spots


def test_ignored_columns_are_not_searched():
    X, y = patients(3000)
    X = X.drop(columns="rival")
    assert occamfit.audit(X, y, predictions="said", search=True).weak_spots
    assert not occamfit.audit(X, y, predictions="said", search=True, ignore="risk").weak_spots


def test_an_index_in_another_order_is_noticed():
    X, y = patients(300)
    with pytest.warns(occamfit.Notice, match="X and the said have the same index"):
        occamfit.audit(X[["age"]], y, predictions=X.said[::-1])
    with pytest.warns(occamfit.Notice, match="X and the target have the same index"):
        occamfit.OccamTreeClassifier(max_depth=1).fit(X[["age"]], y[::-1])
    assert not occamfit.audit(X[::-1], y[::-1], predictions=X.said[::-1]).notices


@pytest.mark.parametrize(("scale", "threshold"), [(1, 50), (1000, 0.5)])
def test_a_threshold_on_another_scale_is_noticed(scale, threshold):
    X, y = patients(1000)
    with pytest.warns(occamfit.Notice, match="on their scale"):
        occamfit.audit(None, y, scores=X.risk * scale, threshold=threshold)
    assert not occamfit.audit(None, y, scores=X.risk * scale, threshold=scale / 2).notices


def test_a_threshold_replaces_an_estimators_own():
    X, y = patients(1000)
    model = LogisticRegression().fit(X[["risk"]][:500], y[:500])
    X, y = X[["risk"]][500:], y[500:]
    wrong = (model.predict_proba(X)[:, 1] >= 0.2) != (y == "yes")
    assert occamfit.audit(X, y, model=model, threshold=0.2).statements[0].hits == wrong.sum()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"scores": "said"}, "Give predicted classes as --predictions"),
        ({"scores": "day"}, "holds a date"),
        ({"predictions": "said", "against": make_pipeline(LinearSVC())}, "not as a Pipeline"),
        ({"predictions": "said", "by": {"age": [30]}}, "not as a dict"),
    ],
)
def test_a_column_of_the_wrong_sort_is_named(asked, message):
    with pytest.raises(occamfit.InputError, match=message):
        occamfit.audit(*patients(100), **asked)
