import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from sklearn.metrics import roc_auc_score

import occamfit
from tests.audit.building import DELTA, both, ends, find, from_counts, patients, upper, z

# ProPublica's two-year recidivism data (Larson and others, 2016), by race, label and prediction.
COMPAS = {
    ("African-American", "no", "yes"): 641,
    ("African-American", "no", "no"): 873,
    ("African-American", "yes", "yes"): 1188,
    ("African-American", "yes", "no"): 473,
    ("Caucasian", "no", "yes"): 282,
    ("Caucasian", "no", "no"): 999,
    ("Caucasian", "yes", "yes"): 414,
    ("Caucasian", "yes", "no"): 408,
    ("Native American", "yes", "yes"): 5,
}


@pytest.fixture(scope="module")
def compas():
    return from_counts(["race", "label", "said"], COMPAS)


def near(expected):
    return pytest.approx(expected, abs=1e-8)


def kl_upper(seen, rows, ways):
    def excess(p):
        return rows * (rel_entr(seen, p) + rel_entr(1 - seen, 1 - p)) - math.log(ways / DELTA)

    return brentq(excess, seen, 1 - 1e-12, xtol=1e-13)


def test_overall_ranges_share_delta_among_metrics_classes_and_sides(compas):
    result = occamfit.audit(compas, "label", predictions="said")
    assert len(result.statements) == 5
    assert ends(find(result, "error")) == near(both(1804, 5283, 2 * 3))
    assert ends(find(result, "recall", label="no")) == near(both(1872, 2795, 2 * 3 * 2))
    assert ends(find(result, "precision", label="yes")) == near(both(1607, 2530, 2 * 3 * 2))


def test_groups_share_delta_among_columns_and_cells_too(compas):
    halves = np.arange(len(compas)) % 2
    result = occamfit.audit(compas, "label", predictions="said", by=["race", halves])
    black = find(result, "recall", "race = African-American", "no")
    assert (black.rows - black.hits, black.rows) == (641, 1514)
    assert ends(black) == near(both(873, 1514, 2 * 3 * 2 * 2 * 3))
    # A number might have been put in bands instead, which takes half.
    even = find(result, "error", "group = 0")
    assert ends(even) == near(both(even.hits, 2642, 2 * 3 * 2 * 2 * 2))


def test_a_gap_is_certified_only_between_ranges_that_do_not_meet(compas):
    result = occamfit.audit(compas, "label", predictions="said", by="race")
    found = {(it.higher.metric, it.higher.label, it.higher.where): it for it in result.gaps}
    assert found.keys() == {
        ("recall", "no", "race = Caucasian"),
        ("recall", "yes", "race = African-American"),
    }
    least = both(999, 1281, 36)[0] - both(873, 1514, 36)[1]
    assert found["recall", "no", "race = Caucasian"].at_least == near(least)


def test_a_small_group_has_every_statement_however_wide(compas):
    result = occamfit.audit(compas, "label", predictions="said", by="race")
    nobody = find(result, "recall", "race = Native American", "no")
    assert (nobody.rows, *ends(nobody)) == (0, 0, 1)
    assert ends(find(result, "error", "race = Native American")) == near(both(0, 5, 18))


def stepped():
    """Twenty values with fifty rows each, wrong in every fifth row."""
    rows = np.arange(1000)
    return pd.DataFrame(
        {"x": rows // 50 + 1, "label": rows % 2, "said": rows % 2 ^ (rows % 5 == 0)}
    )


def test_given_cuts_are_free_and_chosen_ones_are_paid_for():
    given = occamfit.audit(stepped(), "label", predictions="said", by="x=4,9,20")
    assert ends(find(given, "error", "x ≤ 4")) == near(both(40, 200, 2 * 3 * 3))
    chosen = occamfit.audit(stepped(), "label", predictions="said", by="x")
    assert chosen.question.by[0].cuts == (4, 9, 14)
    # Pointed at, read as a number, kept exact, by one row in twenty; then the answer and the shape.
    test = 31 / 32 * 7 / 8 * 1 / 20 * 1 / 4
    first, second = 1 / 2 * test * 7 / 8, 1 / 2 * test * 1 / 8 * test * 7 / 8
    ways = 2 * 3 * 2 * z(1, 1000) / first
    assert ends(find(chosen, "error", "x ≤ 4")) == near(both(40, 200, ways, used=1))
    ways = 2 * 3 * 2 * z(2, 1000) / second
    assert ends(find(chosen, "error", "4 < x ≤ 9")) == near(both(50, 250, ways, used=2))


def test_the_auc_counts_the_smaller_class_and_not_the_pairs():
    X, y = patients()
    auc = find(occamfit.audit(X, y, scores="risk"), "auc", label="yes")
    seen, cases = roc_auc_score(y == "yes", X.risk), (y == "yes").sum()
    assert auc.rate == pytest.approx(seen)
    assert ends(auc) == near((1 - kl_upper(1 - seen, cases, 4), kl_upper(seen, cases, 4)))


def test_a_chosen_band_takes_its_pointers_from_both_classes_of_the_auc():
    X = stepped()
    result = occamfit.audit(X, "label", scores="said", by="x")
    auc = find(result, "auc", "x ≤ 4", 1)
    ways = 2 * 2 * 2 * z(1, 1000) / (1 / 2 * 31 / 32 * 7 / 8 / 20 / 4 * 7 / 8)
    assert auc.hits == 8000
    assert auc.lower == near(1 - kl_upper(2000 / 99**2, 99, ways))


def test_risks_and_mean_scores_of_probabilities():
    X, y = patients()
    result = occamfit.audit(X, y, predictions="said", scores="risk")
    inside, ways = (X.risk > 0.3) & (X.risk <= 0.5), 2 * 5 * 4 * 10
    risk, score = (find(result, it, "0.3 < risk ≤ 0.5", "yes") for it in ("risk", "score"))
    assert ends(risk) == near(both((y[inside] == "yes").sum(), inside.sum(), ways))
    mean, slack = X.risk[inside].mean(), 0.2 * math.sqrt(math.log(ways / DELTA) / 2 / inside.sum())
    assert ends(score) == near((mean - slack, mean + slack))
    assert {it.verdict for it in result.calibration} == {None}
    for scores, verdict in ((X.risk**3, "too low"), (X.risk**0.3, "too high")):
        verdicts = {it.verdict for it in occamfit.audit(X, y, scores=scores).calibration}
        assert verdicts - {None} == {verdict}


def test_the_difference_from_a_rival():
    counts = {(1, 0, 1): 30, (1, 1, 0): 90, (0, 1, 1): 50, (0, 0, 0): 830}
    X = from_counts(["label", "ours", "theirs"], counts)
    result = occamfit.audit(X, "label", predictions="ours", against="theirs")
    difference = find(result, "difference")
    (few, many), (least, most) = both(120, 1000, 4), both(30, 120, 4)
    assert (difference.rate, result.discordant) == (-0.06, (30, 90))
    assert ends(difference) == near((many * (2 * least - 1), few * (2 * most - 1)))


def test_every_statement_covers_the_rows_that_it_counted():
    X, y = patients()
    X.loc[::17, ["age", "site", "day"]] = np.nan
    scores = X.pop("risk").to_numpy()
    result = occamfit.audit(
        X, y, predictions="said", scores=scores, by=["age", "site", "day=quarter"]
    )
    of_all_labels = [it for it in result.statements if it.metric in ("error", "risk")]
    assert {"age is missing", "day in 2024-Q3", "site = York"} < {it.where for it in of_all_labels}
    for statement in of_all_labels[::7]:
        assert statement.covers(X).sum() == statement.rows


def test_each_family_fails_no_more_often_than_delta():
    """On a finite population, where every true rate can be counted."""
    X, y = patients(2000)
    X, delta, runs = X.assign(ill=y, age=X.age // 4), 0.5, 40
    wrong, is_case = (X.said != y).to_numpy(), (y == "yes").to_numpy()
    asked = {"predictions": "said", "scores": "risk", "against": "rival", "by": ["site", "age"]}
    covered = {}

    def truth(it):
        if it.where not in covered:
            covered[it.where] = it.covers(X)
        rows = covered[it.where]
        match it.metric:
            case "error":
                return wrong[rows].mean()
            case "recall" | "precision":
                return (
                    1 - wrong[rows & ((y if it.metric == "recall" else X.said) == it.label)].mean()
                )
            case "risk" | "score":
                return (is_case if it.metric == "risk" else X.risk.to_numpy())[rows].mean()
            case "auc":
                return roc_auc_score(is_case[rows], X.risk[rows])
        return wrong.mean() - (X.rival != y).mean()

    failures = dict.fromkeys(("overall", "groups", "against"), 0)
    for seed in range(runs):
        sample = X.sample(300, replace=True, random_state=seed)
        result = occamfit.audit(sample, "ill", confidence=1 - delta, **asked)
        counted = (it for it in result.statements if it.rows)
        for family in {it.family for it in counted if not it.lower <= truth(it) <= it.upper}:
            failures[family] += 1
    assert 0 < max(failures.values()) <= delta * runs


def stump():
    split = {"id": 0, "column": "said", "at_most": 0, "missing": "no", "yes": 1, "no": 2}
    nodes = [split, {"id": 1, "label": 0}, {"id": 2, "label": 1}]
    return {"format_version": 2, "target": "label", "model": {"form": "tree", "nodes": nodes}}


def test_the_groups_of_a_certificate_pay_for_its_model():
    X = stepped()
    y = X.pop("label")
    fresh = occamfit.certify(stump(), X, y, fresh=True, by="x=10")
    assert ends(find(fresh.groups, "error", "x ≤ 10")) == near(both(100, 500, 2 * 3 * 2))
    seen = occamfit.certify(stump(), X, y, by="x=10")
    ways = 2 * 3 * 2 * 2**seen.bits * z(seen.pointers, 1000)
    assert ends(find(seen.groups, "error", "x ≤ 10")) == near(both(100, 500, ways, seen.pointers))
    assert seen.error_bound == near(upper(200, 1000 - seen.pointers, ways / 12))
