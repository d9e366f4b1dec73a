"""A score that somebody typed in, and how any score reads as a card."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import occamfit
from occamfit import InputError
from occamfit.api.files import as_record
from occamfit.core.forms.calibration import Calibration
from occamfit.core.forms.card import card_rows
from tests.risk.making import curb_65, pneumonia

pytestmark = pytest.mark.filterwarnings("ignore::occamfit.core.notices.Notice")


@pytest.mark.parametrize("fresh", [False, True])
def test_a_published_score_is_certified_saved_and_verified(fresh, tmp_path):
    X, y, totals = pneumonia()
    certificate = occamfit.certify(curb_65(), X, y, fresh=fresh)
    assert certificate.model.scores(X).tolist() == totals.tolist()
    assert [(it.where, it.rows) for it in certificate.bands] == [
        (str(total), rows) for total, rows in enumerate(np.bincount(totals))
    ]
    assert all(it.lower < expit(at - 4) < it.upper for at, it in enumerate(certificate.bands))
    occamfit.save(certificate, tmp_path / "curb.json")
    assert occamfit.verify(tmp_path / "curb.json", X, y).reasons == ()
    loaded = occamfit.load(tmp_path / "curb.json")
    assert loaded.certificate_ == certificate
    plain = LogisticRegression(C=np.inf).fit(totals[:, None], y)
    assert loaded.predict_proba(X) == pytest.approx(plain.predict_proba(totals[:, None]), abs=0.01)
    assert (loaded.predict(X) == "died").tolist() == (totals >= 2).tolist()


def test_fresh_rows_keep_a_published_formula():
    X, y, _ = pneumonia()
    written = curb_65(calibration={"intercept": -9, "slope": 2})
    assert occamfit.certify(written, X, y, fresh=True).model.calibration == Calibration(-9, 2)
    assert occamfit.certify(written, X, y).model.calibration.slope == pytest.approx(1, abs=0.15)


def test_a_written_scorecard_is_certified():
    X, y, _ = pneumonia()
    bonus = {"column": "confusion", "in": ["yes"], "answer": "yes", "points": 3}
    model = {"form": "scorecard", "above": "died", "otherwise": "lived", "cutoff": 6}
    model |= {"bonuses": [bonus], "rates": [{"column": "urea", "points": 1, "per": 2}]}
    certificate = occamfit.certify(curb_65() | {"model": model}, X, y)
    flagged = 3 * (X.confusion == "Yes") + X.urea / 2 > 6
    assert certificate.errors == (flagged != (y == "died")).sum()
    assert (
        certificate.model.scores(X[:3]).tolist()
        == list(3 * (X.confusion == "Yes") + X.urea / 2)[:3]
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cut": 9}, "The cut is 9, but the totals run from 0 to 5"),
        ({"bands": [3, 2]}, "must rise"),
        ({"bands": [0]}, "from at least 1"),
        ({"negative": "Died"}, "different classes|twice|distinct"),
        ({"lines": [{"column": "age", "above": 1, "points": 0}]}, "points"),
        ({"lines": [{"column": "age", "above": 1, "points": 0.5}]}, "points"),
        ({"lines": [{"column": "age", "above": 1, "below": 9, "points": 2}]}, "exactly one of"),
        ({"lines": [{"column": "Weight", "above": 1, "points": 2}]}, "Weight"),
        ({"lines": [{"column": "confusion", "above": 1, "points": 2}]}, "confusion"),
    ],
)
def test_a_fault_in_a_written_score_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        occamfit.certify(curb_65(**changes), *pneumonia(60)[:2])


def written_tree(classes):
    """Of 100 rows in each leaf, 10 had the first class among the young, and 90 among the old."""
    nodes = [
        {"id": 0, "column": "age", "at_most": 64, "yes": 1, "no": 2},
        {"id": 1, "label": classes[1], "counts": [10, 90]},
        {"id": 2, "label": classes[0], "counts": [90, 10]},
    ]
    model = {"form": "tree", "positive": classes[0], "nodes": nodes}
    columns = [{"name": "age", "kind": "number"}]
    return curb_65() | {"model": model, "classes": classes, "columns": columns}


@pytest.mark.parametrize(
    ("written", "in_table"),
    [(["yes", "no"],) * 2, (["died", "lived"], ["died", "Lived"]), ([1, 0], ["1", "0"])],
)
@pytest.mark.parametrize("form", ["tree", "risk"])
def test_the_order_and_spelling_of_the_classes_change_no_ranking(written, in_table, form):
    X = pneumonia(300)[0]
    y = np.where(X.age > 64, *in_table)
    line = {"column": "age", "above": 64, "points": 1}
    score = curb_65(lines=[line], cut=1, positive=written[0], negative=written[1])
    for labels in y, np.char.upper(y):
        model = written_tree(written) if form == "tree" else score
        certificate = occamfit.certify(model, X, labels, fresh=True)
        assert certificate.family("auc")[0].rate == 1
        assert certificate.positive == certificate.bands[0].label == labels[X.age > 64][0]
        assert occamfit.verify(certificate, X, labels).reasons == ()


def test_all_rows_may_put_a_trees_leaves_in_a_new_order_but_not_in_silence():
    X, tree = pneumonia(300)[0], written_tree(["died", "lived"])
    with pytest.warns(occamfit.Notice, match="new order"):
        certificate = occamfit.certify(tree, X, np.where(X.age > 64, "lived", "died"))
    assert certificate.family("auc")[0].rate == 1
    assert b'answers "died" for 1 leaf.' in occamfit.render(certificate, "text")


def test_a_third_label_is_refused():
    X, y, _ = pneumonia(60)
    with pytest.raises(InputError, match="'fate' has 3 classes"):
        occamfit.certify(curb_65(), X, y.mask(y.index < 5, "moved"))


@pytest.mark.parametrize(
    ("lines", "grades"),
    [
        ([({"above": 75}, 3), ({"above": 60}, 2)], [("> 60 and ≤ 75", "+2"), ("> 75", "+5")]),
        ([({"below": 90}, 2), ({"at_least": 180}, 1)], [("< 90", "+2"), ("≥ 180", "+1")]),
        ([({"at_most": 5, "missing": "yes"}, 2)], [("≤ 5, or missing", "+2")]),
        ([({"above": 5}, 2), ({"is_missing": True}, -1)], [("> 5", "+2"), ("missing", "-1")]),
        ([({"above": 5}, 2), ({"above": 9}, -2)], [("> 5 and ≤ 9", "+2")]),
        ([({"in": ["a", "b"]}, 1), ({"in": ["b"]}, 2)], [("a", "+1"), ("b", "+3")]),
        ([({"not_in": ["a", "b"]}, 4)], [("other than a or b", "+4")]),
        ([({"is_missing": False}, 1)], [("not missing", "+1")]),
    ],
)
def test_the_lines_on_a_column_are_one_graded_item(lines, grades):
    listed = [{"column": "x", **test, "points": points} for test, points in lines]
    rows = card_rows(as_record(curb_65(lines=listed, cut=1)).model.card)
    assert rows == [["" if at else "x", *grade] for at, grade in enumerate(grades)]


def test_the_calibration_is_a_logistic_regression():
    _, y, totals = pneumonia(20_000)
    fitted = Calibration.fit(range(6), np.bincount(totals), np.bincount(totals, y == "died"))
    plain = LogisticRegression(C=np.inf, tol=1e-8).fit(totals[:, None], y == "died")
    assert (fitted.intercept, fitted.slope) == pytest.approx(
        (plain.intercept_[0], plain.coef_[0, 0]), rel=2e-3
    )


def test_the_calibration_stays_finite_and_never_falls():
    # Platt's targets for ten rows of each class.
    separable = Calibration.fit([0, 1], [10, 10], [0, 10]).risks([0, 1])
    assert separable == pytest.approx([1 / 12, 11 / 12], rel=1e-5)
    assert Calibration.fit([0, 1], [10, 10], [8, 2]) == Calibration(0, 0)
    through = Calibration.fit_through(0.25, np.array([0.0, 1.0]), [10, 10], [1, 6])
    assert through.risks([0.25]) == pytest.approx(1 / 2)
    assert through.slope > 0
