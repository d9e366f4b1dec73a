"""`min_recall`, `max_error` and `class_weight` on every model that ranks rows."""

import pickle
import re
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import LinearSVC

import occamfit
from occamfit import (
    ForestClassifier,
    HoldoutClassifier,
    ID3Classifier,
    InputError,
    NeighborsClassifier,
    OccamTreeClassifier,
    RiskScoreClassifier,
    ScorecardClassifier,
)
from tests.core.building import most_failures
from tests.core.counting import false_families

RANKING = {
    "score": RiskScoreClassifier(),
    "score on all rows": RiskScoreClassifier(3, holdout=None),
    "risk tree": OccamTreeClassifier("risk", holdout=0.4),
    "risk tree on all rows": OccamTreeClassifier("risk", max_leaves=4),
    "scorecard": ScorecardClassifier(holdout=0.8),
    "forest": ForestClassifier(30),
    "neighbours": NeighborsClassifier(metric="standard"),
    "probabilities": HoldoutClassifier(LogisticRegression()),
    "margins": HoldoutClassifier(LinearSVC()),
}
TREES = {
    "tree": OccamTreeClassifier(holdout=0.4),
    "tree on all rows": OccamTreeClassifier(),
}
REQUESTS = {
    "recall": {"min_recall": {"ill": 0.8}},
    "other recall": {"min_recall": {"well": 0.85}},
    "limit": {"max_error": 0.1},
    "both": {"min_recall": {"ill": 0.8}, "max_error": 0.12},
}


def patients(rows=4000, seed=0, offset=3.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2)).round(1)
    ill = 3.5 * X[:, 0] + X[:, 1] + random.logistic(size=rows) * 1.5 > offset
    return X, np.where(ill, "ill", "well")


@cache
def fitted(name, request):
    return clone((RANKING | TREES)[name]).set_params(**REQUESTS[request]).fit(*patients())


def notice(estimator, words):
    (found,) = (it for it in estimator.notices_ if words in it)
    return found


@pytest.mark.parametrize(
    ("name", "request_"),
    [(name, it) for name in RANKING for it in REQUESTS]
    + [(name, it) for name in TREES for it in ("limit", "both")],
)
def test_the_requirement_is_certified_and_true_and_the_model_is_of_use(name, request_, tmp_path):
    estimator, asked = fitted(name, request_), REQUESTS[request_]
    certificate, (X, y) = estimator.certificate_, patients(10_000, seed=1)
    answers, decided = estimator.predict(X), estimator.decides(X)
    for label, level in asked.get("min_recall", {}).items():
        assert (answers[y == label] == label).mean() > level <= certificate.recall_bounds[label]
        assert (answers[y != label] != label).mean() > 0.25
        assert (answers[~decided] == label).all()
    if "max_error" in asked:
        error, share = certificate.family("decided")
        assert (answers != y)[decided].mean() < error.upper <= asked["max_error"]
        assert 0.3 < share.lower < decided.mean() < 1
        assert error.covers(X).tolist() == decided.tolist()
    else:
        assert decided.all()
    assert ("the recall of" in str(certificate)) == bool(estimator.holdout and estimator.min_recall)
    copies = [pickle.loads(pickle.dumps(estimator))]
    if not estimator.model_.is_wrapped:
        occamfit.save(estimator, tmp_path / "model.json")
        copies.append(occamfit.load(tmp_path / "model.json"))
        assert copies[-1].certificate_ == certificate
        assert occamfit.verify(tmp_path / "model.json", *patients())
    for copy in copies:
        assert copy.predict(X[:500]).tolist() == answers[:500].tolist()
        assert copy.decides(X[:500]).tolist() == decided[:500].tolist()


@pytest.mark.parametrize("name", ["score", "risk tree", "forest", "tree"])
def test_a_fit_with_both_requirements_replays(name):
    assert occamfit.verify(fitted(name, "both"), *patients(), replay=True)


def test_a_replay_compares_the_operating_points(monkeypatch):
    estimator = fitted("score", "limit")
    starts = 2 * estimator.certificate_.decision.points.starts
    monkeypatch.setattr("occamfit.learners.decisions.points._starts", lambda *_: starts)
    (reason,) = occamfit.verify(estimator, *patients(), replay=True).reasons
    assert "other operating points" in reason


@pytest.mark.parametrize("asked", ["recall", "limit"])
def test_a_risk_score_fails_no_more_often_than_delta_on_a_finite_population(asked):
    (X, y), random, failures = patients(3000), np.random.default_rng(0), Counter()
    score = RiskScoreClassifier(3, confidence=0.7, holdout=0.6, **REQUESTS[asked])
    for _ in range(25):
        rows = random.integers(len(y), size=500)
        failures.update(false_families(score.fit(X[rows], y[rows]), X, y))
    assert 0 < max(failures.values()) <= most_failures(25, 0.3)


@pytest.mark.parametrize("name", ["score", "risk tree", "forest", "probabilities"])
def test_a_requirement_or_a_cost_moves_the_cut_and_leaves_the_risks_alone(name):
    X, y = patients()
    plain = clone(RANKING[name]).fit(X, y)
    weighted = clone(RANKING[name]).set_params(class_weight={"ill": 8}).fit(X, y)
    risks = plain.predict_proba(X)
    for moved in [weighted] if name == "forest" else [weighted, fitted(name, "recall")]:
        assert moved.predict_proba(X) == pytest.approx(risks)
    clear = abs(risks[:, 0] - 1 / 9) > 1e-9
    assert ((weighted.predict(X) == "ill") == (risks[:, 0] > 1 / 9))[clear].all()


def test_a_cost_moves_the_cut_of_an_estimator_without_probabilities():
    X, y = patients()
    wrapper = HoldoutClassifier(LinearSVC(), class_weight={"ill": 3}).fit(X, y)
    assert ((wrapper.predict(X) == "well") == (wrapper.decision_function(X) > np.log(3))).all()


def test_a_scorecards_risks_do_not_depend_on_its_cut():
    X, _ = patients()
    high, low = fitted("scorecard", "other recall"), fitted("scorecard", "recall")
    assert high.model_.cutoff != low.model_.cutoff
    assert high.predict_proba(X) == pytest.approx(low.predict_proba(X))


@pytest.mark.parametrize(
    "estimator",
    [
        OccamTreeClassifier(holdout=0.5),
        OccamTreeClassifier(),
        ID3Classifier(holdout=0.5, max_depth=5, prune=None),
        *(RANKING[it] for it in ("forest", "neighbours", "probabilities", "margins")),
    ],
    ids=repr,
)
def test_more_than_two_classes(estimator):
    X, y = make_blobs(9000, centers=2.3 * np.eye(4), random_state=0)
    X, fitting, test = X.round(1), slice(6000), slice(6000, None)
    limit = 0.1 if estimator.holdout else 0.2  # A tree of four classes takes many bits.
    estimator = clone(estimator).set_params(max_error=limit).fit(X[fitting], y[fitting])
    answers, decided = estimator.predict(X[test]), estimator.decides(X[test])
    assert (answers != y[test])[decided].mean() < limit < decided.mean() < 1
    if estimator._needs_holdout:
        estimator.set_params(max_error=None, min_recall={2: 0.95}).fit(X[fitting], y[fitting])
        assert (estimator.predict(X[test])[y[test] == 2] == 2).mean() > 0.95
        assert min(estimator.certificate_.recall_bounds.values()) > 0.4


class Unsteady(LogisticRegression):
    noise = 0.0

    def predict_proba(self, X):
        return super().predict_proba(X) * (1 + self.noise)


@pytest.mark.parametrize("asked", ["recall", "limit"])
def test_the_last_digits_of_a_score_that_many_rows_share_change_no_decision(asked):
    X, y = patients()
    X = X.round()
    wrapper = HoldoutClassifier(Unsteady(), **REQUESTS[asked]).fit(X, y)
    certified = wrapper.predict(X).tolist(), wrapper.decides(X).tolist()
    for wrapper.estimator_.noise in -1e-7, 1e-7:
        assert (wrapper.predict(X).tolist(), wrapper.decides(X).tolist()) == certified


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("score", lambda it: {"refer": range(0, 5, 2)}),
        ("scorecard", lambda it: {"refer": (it.cutoff - 0.5, it.cutoff)}),
        ("forest", lambda it: {"thresholds": replace(it.thresholds, decide=(4.5, 4))}),
    ],
)
def test_a_referral_that_no_file_could_hold_is_refused(name, edit):
    model = fitted(name, "limit").model_
    with pytest.raises(InputError, match=r"whole numbers|a run of"):
        replace(model, **edit(model))


def test_with_groups_the_cut_allows_for_the_price_of_the_seed():
    X, y = patients()
    for level in 0.6, 0.65, 0.7, 0.75, 0.8:
        score = RiskScoreClassifier(3, holdout=None, min_recall={"ill": level}, random_state=10**9)
        assert score.fit(X, y, np.arange(len(y))).certificate_.recall_bounds["ill"] >= level


def test_a_recall_on_all_rows_is_no_worse_for_allowing_more_lines():
    scores = (RiskScoreClassifier(it, holdout=None, **REQUESTS["recall"]) for it in (2, 3, 8))
    bounds = [it.fit(*patients()).certificate_.recall_bounds["well"] for it in scores]
    assert 0.5 < bounds[0] <= bounds[1] <= bounds[2]


def test_of_nearly_even_classes_the_required_one_is_the_event():
    X, y = patients(offset=-0.5)
    assert RiskScoreClassifier().fit(X, y).model_.positive == "well"
    assert RiskScoreClassifier(min_recall={"ill": 0.8}).fit(X, y).model_.positive == "ill"


def test_too_few_cases_are_told_with_the_best_level_and_the_number_needed():
    X, y = patients(300)
    score = RiskScoreClassifier(min_recall={"ill": 0.95}).fit(X, y)
    cases = sum(score.certificate_.confusion[0])
    said = notice(score, "cannot be certified")
    assert f"{np.floor(0.025 ** (1 / cases) * 1000) / 10}% at best" in said
    assert "at least 72 held-out cases" in said
    assert set(score.predict(X)) == {"ill"}
    assert "needs only 72" in notice(score.set_params(holdout=None).fit(X, y), "cannot be")


def test_a_cut_that_clears_almost_nobody_is_told():
    X, y = patients()
    noise = np.random.default_rng(9).normal(size=X.shape)
    estimator = HoldoutClassifier(LogisticRegression(), min_recall={"ill": 0.98}).fit(noise, y)
    assert "It takes a lower level" in notice(estimator, "every row certifies a recall of 98%")


@pytest.mark.parametrize("holdout", [None, 0.3])
def test_referring_every_row_is_told_with_what_would_do(holdout):
    X, y = patients(400)
    score = RiskScoreClassifier(holdout=holdout, max_error=0.06).fit(X, y)
    assert not score.decides(X).any()
    assert "the limit needs about" in notice(score, "refers every row")
    assert str(score.certificate_).startswith("It decides none")


def test_the_best_error_that_a_notice_names_is_above_the_limit_that_failed():
    named = []
    for seed in range(12):
        score = RiskScoreClassifier(3, max_error=0.08).fit(*patients(400, seed))
        found = re.findall(r"would certify is about ([\d.]+)%", " ".join(score.notices_))
        assert bool(found) == (not score.certificate_.family("decided")[0].rows)
        named += found
    assert min(map(float, named)) > 8


def test_a_wrapped_estimator_without_probabilities_can_be_scored_by_its_auc():
    assert get_scorer("roc_auc")(fitted("margins", "recall"), *patients(seed=1)) > 0.85


def test_a_limit_that_is_met_by_never_predicting_a_rare_class_is_told():
    X, y = patients(offset=8.0)
    score = RiskScoreClassifier(max_error=0.06).fit(X[:, 1:], y)
    assert score.decides(X[:, 1:]).all()
    assert "min_recall" in notice(score, "never predicting 'ill'")
    assert notice(RiskScoreClassifier(2, max_error=0.06).fit(X, y), "predicting 'ill'")
    assert not any("predicting" in it for it in fitted("score", "limit").notices_)


def test_of_two_levels_the_rarer_class_is_served_and_the_other_is_told():
    score = RiskScoreClassifier(min_recall={"well": 0.95, "ill": 0.9}).fit(*patients())
    assert "90.0% for 'ill'" in notice(score, "No cut certifies both")


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (RiskScoreClassifier(max_error=5), "max_error"),
        (ForestClassifier(min_recall=0.9), "map labels to levels"),
        (ForestClassifier(min_recall={"sick": 0.9}), "none of the classes"),
        (ForestClassifier(min_recall={"ill": 0.9, "well": 0.5}, max_error=0.1), "one class"),
        (OccamTreeClassifier(search="exact", max_error=0.1), "no exact search"),
        (HoldoutClassifier(OutputCodeClassifier(LinearSVC()), max_error=0.1), "neither"),
    ],
)
def test_bad_requests_name_their_cause(estimator, words):
    with pytest.raises(InputError, match=words):
        estimator.fit(*patients(200))


@pytest.mark.parametrize("name", ["score", "forest", "probabilities"])
def test_fresh_rows_recheck_the_referral(name):
    estimator, (X, y) = fitted(name, "limit"), patients(seed=2)
    same = occamfit.certify(estimator, X, y, fresh=True)
    assert same.family("decided")[0].rows == estimator.decides(X).sum()
    drifted = occamfit.certify(estimator, *patients(seed=2, offset=-1.0), fresh=True)
    assert "error of decided rows" in [it.name for it in drifted.contradictions]
