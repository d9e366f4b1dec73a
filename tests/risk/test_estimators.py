"""RiskScoreClassifier and risk trees, as their users see them."""

from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import occamfit
from occamfit import InputError, OccamTreeClassifier, RiskScoreClassifier
from occamfit.core.forms.card import card_rows
from occamfit.learners.risk import score as scoring
from tests.clinic import clinic
from tests.risk.making import admissions

pytestmark = pytest.mark.filterwarnings("ignore::occamfit.core.notices.Notice")

SCORE, TREE = partial(RiskScoreClassifier, holdout=None), partial(OccamTreeClassifier, "risk")
each_learner = pytest.mark.parametrize("make", [SCORE, TREE], ids=["score", "tree"])


@cache
def fitted(make, **parameters):
    return make(**parameters).fit(*admissions(20_000)[:2])


def test_it_finds_the_score_that_made_the_table():
    assert card_rows(fitted(SCORE, max_points=3).model_.card) == [
        ["age", "> 60 and ≤ 75", "+2"],
        ["", "> 75", "+4"],
        ["state", "shock", "+3"],
        ["test", "missing", "+1"],
    ]
    assert fitted(SCORE, max_points=3).model_.n_lines == 4


@pytest.mark.parametrize("seed", range(3))
def test_a_strong_sign_is_one_line_and_not_several_near_copies(seed):
    model = SCORE(positive="yes").fit(*clinic(2000, seed)).model_
    signs = {line.phrase(model.header) for line in model.lines if line.points > 1}
    assert signs == {"glucose > 100", "glucose > 150", "smoker = Current"}
    assert model.n_lines <= 4


@each_learner
def test_its_risks_are_calibrated_and_its_bands_hold(make):
    X, y, risks = admissions(20_000, seed=1)
    estimator = fitted(make, holdout=0.3)
    estimated, certificate = estimator.predict_proba(X)[:, 0], estimator.certificate_
    assert np.abs(estimated - risks).mean() < 0.015
    assert all(it.lower < risks[it.covers(X)].mean() < it.upper for it in certificate.bands)
    auc = roc_auc_score(y == "died", estimated)
    assert auc - 0.06 < certificate.auc_bound < auc
    assert estimator.search_.estimates["cross-validated AUC"] == pytest.approx(auc, abs=0.015)
    assert 3 <= len(certificate.bands) <= 8


@pytest.mark.parametrize("positive", ["died", "lived"])
def test_the_decision_function_is_the_total_less_the_cut(positive):
    estimator, X = fitted(SCORE, positive=positive), admissions()[0]
    totals, decisions = estimator.model_.scores(X), estimator.decision_function(X)
    towards_positive = decisions if positive == "lived" else -decisions
    assert towards_positive.tolist() == (totals - estimator.model_.cut + 0.5).tolist()
    assert (estimator.classes_[(decisions > 0).astype(int)] == estimator.predict(X)).all()
    risks = estimator.predict_proba(X)[:, int(positive == "lived")]
    assert (np.diff(pd.Series(risks).groupby(totals).max()) > 0).all()


@pytest.mark.parametrize(("lines", "points"), [(1, 9), (2, 2), (8, 1)])
def test_the_limits_hold(lines, points):
    model = fitted(SCORE, max_lines=lines, max_points=points).model_
    assert min(lines, 3) <= model.n_lines <= lines
    assert {line.points for line in model.lines} <= set(range(1, points + 1))


def test_thresholds_on_a_smooth_risk_are_round():
    random = np.random.default_rng(0)
    X = random.normal(120, 25, (8000, 1))
    model = SCORE(max_lines=3).fit(X, random.random(8000) < expit((X[:, 0] - 150) / 15)).model_
    assert [it.condition.threshold % 5 for it in model.criteria] == [0, 0, 0]


@each_learner
@pytest.mark.parametrize("direction", [1, -1])
def test_monotone_holds_for_every_value_of_the_other_columns(make, direction):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-2, 2, (8000, 2)), columns=["x", "other"])
    y = random.random(8000) < expit(X.x**2 + X.other * (1 + X.x) - 3)
    grid = pd.DataFrame(product(np.linspace(-2, 2, 41), repeat=2), columns=X.columns)
    for monotone, falls in (None, True), ({"x": direction}, False):
        estimator = make(monotone=monotone).fit(X, y)
        steps = direction * np.diff(estimator.predict_proba(grid)[:, 1].reshape(41, 41), axis=0)
        assert ((steps < 0).any(), (steps > 0).any()) == (falls, True)


@each_learner
def test_class_weights_move_the_cut_and_leave_the_risks_alone(make):
    X = admissions()[0]
    plain, balanced = fitted(make), fitted(make, class_weight="balanced")
    risks, share = plain.predict_proba(X)[:, 0], (admissions(20_000)[1] == "died").mean()
    assert balanced.predict_proba(X)[:, 0].tolist() == risks.tolist()
    assert ((plain.predict(X) == "died") == (risks > 1 / 2)).all()
    assert ((balanced.predict(X) == "died") == (risks > share)).all()


def test_a_tree_keeps_to_its_limits():
    assert fitted(TREE).model_.n_leaves == 8
    assert fitted(TREE, max_depth=2).model_.depth == 2
    large = fitted(TREE, min_leaf=3000).model_
    assert large.n_leaves > 2
    assert min(map(sum, large.rule_counts())) >= 3000


@each_learner
def test_a_time_limit_gives_a_certified_model_without_estimates_or_a_replay(make):
    X, y, _ = admissions()
    estimator = make(time_limit=1e-9, holdout=0.3).fit(X, y)
    assert (estimator.search_.estimates, estimator.certificate_.replay_bound) == ({}, None)
    assert "too few events" not in " ".join(estimator.notices_)
    assert occamfit.verify(estimator, X, y).reasons == ()


def test_a_sample_of_a_large_table_leaves_the_risks_calibrated(monkeypatch):
    monkeypatch.setattr(scoring, "_MOST_ROWS_SEARCHED", 2500)
    X, y, risks = admissions(20_000)
    assert np.abs(SCORE().fit(X, y).predict_proba(X)[:, 0] - risks).mean() < 0.015


@each_learner
def test_noise_gives_no_line_to_speak_of_and_no_claim(make):
    X, y, _ = admissions(2000)
    estimator = make().fit(X, y.sample(frac=1, random_state=0).to_numpy())
    assert estimator.certificate_.auc_bound < 1 / 2
    assert any("chance" in notice for notice in estimator.notices_)


@each_learner
def test_too_few_events_are_named_as_the_cause(make):
    X = admissions(300)[0]
    estimator = make().fit(X, np.arange(300) < 3)
    assert "too few events: it learned from only 3 rows of True" in " ".join(estimator.notices_)
    assert "too few events" not in " ".join(fitted(make).notices_)


@each_learner
@pytest.mark.parametrize(
    ("parameters", "classes", "cause"),
    [
        ({}, 3, "has 3 classes"),
        ({"positive": "dead"}, 2, "dead"),
        ({"monotone": {"Age": 1, "weight": 1}}, 2, "none of the columns"),
        ({"monotone": {"state": 1}}, 2, "'state', whose categories have no order"),
        ({"monotone": {"age": "up"}}, 2, "1, -1 or 0"),
        ({"monotone": ["age"]}, 2, "must map columns"),
    ],
)
def test_bad_input_is_named(make, parameters, classes, cause):
    with pytest.raises(InputError, match=cause):
        make(**parameters).fit(admissions(90)[0], np.arange(90) % classes)


@pytest.mark.parametrize("parameter", [{"min_leaf": 5}, {"monotone": {"age": 1}}, {"positive": 1}])
def test_an_ordinary_tree_refuses_what_it_would_ignore(parameter):
    with pytest.raises(InputError, match="needs objective='risk'"):
        OccamTreeClassifier(**parameter).fit(*admissions(90)[:2])


@each_learner
def test_a_fit_with_every_setting_replays(make, tmp_path):
    X, y, _ = admissions(2000)
    estimator = make(monotone={"age": 1}, positive="Died", holdout=0.3).fit(X, y)
    occamfit.save(estimator, tmp_path / "model.json")
    assert occamfit.verify(tmp_path / "model.json", X[::-1], y[::-1], replay=True).reasons == ()
