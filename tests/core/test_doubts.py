"""Ordinary mistakes that void a certificate leave a doubt in it, and honest tables leave none."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.neighbors import NearestNeighbors

from occamfit import Notice, certify
from occamfit.core.forms.tree import Leaf, Tree
from occamfit.core.issuing import Candidate
from tests.clinic import clinic
from tests.core.stub import Stub


def always_the_first_class(task):
    return [Candidate(Tree(task.header, (Leaf(task.header.classes[0]),)))]


def fitted(X, y, groups=None, **parameters):
    return Stub(always_the_first_class, **parameters).fit(X, y, groups)


def doubts(*arguments, **parameters):
    return " ".join(fitted(*arguments, **parameters).certificate_.doubts)


def coded(random, rows):
    codes = random.integers(200, size=rows)
    return np.c_[codes, random.permutation(200)[codes], random.integers(2, size=rows)]


def powers(random, rows):
    return random.normal(size=(rows, 1)) ** [1, 2, 3]


DETAILED = {
    "numbers": lambda random, rows: random.normal(size=(rows, 5)),
    "sparse": lambda random, rows: random.random((rows, 20)) * (random.random((rows, 20)) < 0.15),
    "text": lambda random, rows: random.choice(list("abcdef"), (rows, 8)),
    "whole": lambda random, rows: random.integers(0, 100, (rows, 3)),
}
COARSE = {
    "binary": lambda random, rows: random.integers(0, 2, (rows, 12)),
    "sparse flags": lambda random, rows: (random.random((rows, 40)) < 0.05) * 1,
    "few words": lambda random, rows: random.choice(list("abcdefghij"), (rows, 3)),
    "one-hot": lambda random, rows: np.eye(4)[random.integers(4, size=(rows, 5))].reshape(rows, -1),
    "codes and their names": coded,
    "powers": powers,
}
TABLES = DETAILED | COARSE


def table(kind, rows, seed=0):
    random = np.random.default_rng(seed)
    return TABLES[kind](random, rows), random.integers(0, 2, rows)


@pytest.mark.parametrize("rows", [100, 500, 3000])
@pytest.mark.parametrize("kind", TABLES)
def test_independent_rows_leave_no_doubt(kind, rows):
    assert [doubts(*table(kind, rows, seed)) for seed in range(3)] == [""] * 3


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits, load_breast_cancer])
def test_real_tables_leave_no_doubt(load):
    assert doubts(*load(return_X_y=True), holdout=0.3) == ""


@pytest.mark.parametrize("most_times", [5, 9, 50])
@pytest.mark.parametrize("kind", TABLES)
def test_each_row_five_times_or_more(kind, most_times):
    X, y = table(kind, 150)
    times = 50 if most_times == 50 else np.random.default_rng(1).integers(5, most_times + 1, 150)
    assert "are duplicates" in doubts(X.repeat(times, axis=0), y.repeat(times))


@pytest.mark.parametrize("kind", DETAILED)
def test_one_row_in_twenty_is_a_copy(kind):
    X, y = table(kind, 1000)
    assert "are duplicates" in doubts(X[np.r_[:1000, :50]], y[np.r_[:1000, :50]])


def test_a_rare_class_that_was_copied():
    X, _ = table("numbers", 3000)
    rows = np.r_[:3000, :30]
    assert "50% of the rows labelled True" in doubts(X[rows], rows < 30)


def test_one_default_row_is_no_oversampling():
    X, y = table("numbers", 1000)
    X[:300] = 0
    assert doubts(X, y) == ""


def smote(X, y, random):
    """As Chawla and others define it: between a row of class 1 and one of its five nearest."""
    rare = X[y == 1]
    nearest = NearestNeighbors(n_neighbors=5).fit(rare).kneighbors(return_distance=False)
    starts = random.integers(len(rare), size=len(y) - 2 * len(rare))
    ends = nearest[starts, random.integers(5, size=len(starts))]
    made = rare[starts] + random.random((len(starts), 1)) * (rare[ends] - rare[starts])
    return np.vstack([X, made]), np.r_[y, [1] * len(made)]


@pytest.mark.parametrize(("columns", "digits"), [(2, 15), (5, 15), (5, 2), (60, 4)])
def test_rows_made_by_smote(columns, digits):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, columns)) * np.arange(1, columns + 1), random.random(600) < 0.1
    assert doubts(X.round(digits), y) == ""
    X, y = smote(X, y * 1, random)
    assert "labelled 1 lie on a straight line" in doubts(X.round(digits), y)


def test_smote_on_a_real_table():
    X, y = load_breast_cancer(return_X_y=True)
    assert "SMOTE" in doubts(*smote(X, 1 - y, np.random.default_rng(0)))


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("shared", ["labels", "columns", "only the number of visits"])
def test_an_id_is_known_by_its_values(shared, as_text):
    random = np.random.default_rng(0)
    visits = 4 if "visits" in shared else random.geometric(0.3, 200)
    patient = np.arange(200).repeat(visits)
    X = pd.DataFrame(random.normal(size=(len(patient), 3)), columns=list("abc"))
    X += 3 * random.normal(size=(200, 3))[patient] * (shared == "columns")
    y = random.integers(0, 2, len(patient))[patient if shared == "labels" else slice(None)]
    X["k"] = [f"k{it}x" for it in patient] if as_text else patient * 7
    assert "'k' looks like an id that repeats" in doubts(X, y)
    assert doubts(X, y, X.k) == ""


def test_a_measurement_with_many_values_is_no_id():
    random = np.random.default_rng(0)
    age = random.integers(18, 90, 600)
    X = pd.DataFrame(
        {"age": age, "decade": age // 10, "sbp": age + random.normal(90, 9, 600).round()}
    )
    assert (
        doubts(X.assign(town=[f"t{it}x" for it in random.integers(60, size=600)]), age > 60) == ""
    )


def test_certify_sees_an_id_that_the_model_does_not_read():
    X, y = clinic()
    certificate = certify(fitted(X, y), X.assign(pid=np.arange(400) // 3), y)
    assert "'pid' looks like an id" in " ".join(certificate.doubts)


@pytest.mark.parametrize("cases", [6, 14, 22, 38])
def test_a_table_that_could_recur_cannot_seed_its_shuffle(cases):
    X, y = np.ones((44, 1)), np.arange(44) < cases
    with pytest.warns(Notice, match="cannot be taken as random"):
        assert "only 2 different kinds" in doubts(X, y, holdout=0.3)


def test_only_a_shuffle_of_few_kinds_of_rows_is_doubted():
    X, y = np.ones((88, 1)), np.arange(88) < 28
    assert doubts(X, y) == ""
    assert "cannot be taken as random" in doubts(X, y, np.arange(88) // 2)
    random = np.random.default_rng(0)
    assert doubts(random.integers(0, 2, (200, 2)), random.integers(0, 2, 200), holdout=0.3) == ""
    assert doubts(np.arange(10.0)[:, None], np.arange(10) % 2, holdout=0.3) == ""


@pytest.mark.parametrize(("earlier", "later"), [(400, 400), (3000, 500), (500, 2000)])
@pytest.mark.parametrize("kind", ["numbers", "text"])
def test_a_tenth_of_the_fresh_rows_is_old(kind, earlier, later):
    X, y = table(kind, earlier + later)
    model = fitted(X[:earlier], y[:earlier])
    assert certify(model, X[earlier:], y[earlier:], fresh=True).doubts == ()
    rows = slice(earlier - later // 10, -later // 10)
    assert "overlap" in " ".join(certify(model, X[rows], y[rows], fresh=True).doubts)


@pytest.mark.parametrize("kind", ["binary", "sparse flags", "few words"])
def test_fresh_rows_that_match_old_ones_by_chance(kind):
    X, y = table(kind, 3000)
    assert certify(fitted(X[:2000], y[:2000]), X[2000:], y[2000:], fresh=True).doubts == ()


@pytest.mark.parametrize("rows", [1000, 3000, 10_000, 40_000])
def test_narrow_clinical_tables_leave_no_doubt(rows):
    random = np.random.default_rng(rows)
    age, sex = random.normal(61, 12, rows).round(), random.random(rows) < 0.25
    height, weight = random.normal(171, 9, rows).round(), random.normal(79, 15, rows).round()
    died = random.random(rows) < age / 800
    assert doubts(np.c_[age, sex], died) == ""
    assert doubts(np.c_[height, weight, weight / height**2], died) == ""


def test_columns_that_are_equal_in_some_rows_are_not_smote():
    random = np.random.default_rng(0)
    months, charge = random.integers(1, 60, 400) ** (random.random(400) < 0.5), random.random(400)
    assert doubts(np.c_[months, charge, months * charge], random.integers(0, 2, 400)) == ""


def test_numbering_the_rows_afterwards_hides_nothing():
    X, y = table("numbers", 300)
    for rows, labels, sign in [
        (X.repeat(5, axis=0), y.repeat(5), "are duplicates"),
        (*smote(X, (np.arange(300) < 40) * 1, np.random.default_rng(0)), "SMOTE"),
    ]:
        assert sign in doubts(np.c_[np.arange(len(rows)), rows], labels)


def test_copies_do_not_make_a_measurement_look_like_an_id():
    X, y = clinic()
    assert "like an id" not in doubts(pd.concat([X] * 5), pd.concat([y] * 5))
