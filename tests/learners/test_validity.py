"""Each learner's certificate is the one whose coverage tests/core measures.

Many trials of a real search would be slow, and its slack would hide a fault. So these check what
the proofs need, exactly and on one fit.
"""

import numpy as np
import pytest
from scipy.stats import beta
from sklearn.tree import DecisionTreeClassifier

from occamfit import HoldoutClassifier
from occamfit.learners.registry import LEARNERS
from tests.core.counting import assert_counted_on, false_families
from tests.learners.making import ROUTES, WITH_ALL_ROWS, make, watched_fit

every_held_out = pytest.mark.parametrize("name", [*LEARNERS, "foreign"])
every_route = pytest.mark.parametrize(("name", "holdout"), [*ROUTES, ("foreign", 0.4)])


def build(name, **parameters):
    if name == "foreign":
        return HoldoutClassifier(DecisionTreeClassifier(random_state=0), **parameters)
    return make(name, **parameters)


def noisy_halves(rows, noise=0.15):
    random = np.random.default_rng(0)
    X = random.random((rows, 3))
    return X, (X[:, 0] > 0.5) ^ (random.random(rows) < noise)


@every_held_out
def test_the_learner_is_handed_exactly_the_rows_that_are_not_counted(name, monkeypatch):
    X, y = noisy_halves(300)
    estimator = build(name, holdout=0.4)
    task, _ = watched_fit(estimator, X, y, monkeypatch)
    handed = np.isin(X[:, 0], task.table.columns[0].values)
    assert handed.sum() == task.table.rows == 180
    assert_counted_on(estimator, X[~handed], y[~handed])


@every_held_out
def test_each_held_out_bound_is_clopper_pearsons_at_its_share_of_delta(name, monkeypatch):
    estimator = build(name, holdout=0.4, confidence=0.9)
    _, learned = watched_fit(estimator, *noisy_halves(300), monkeypatch)
    certificate = estimator.certificate_
    weights = np.array([candidate.weight for candidate in learned.candidates])
    pick = 2**-certificate.bits
    assert np.isclose(weights / max(weights.sum(), 1), pick).any()
    for it in certificate.statements:
        share = 0.1 * pick / len(certificate.family(it.family))
        upper, lower = (it.hits, it.upper), (it.rows - it.hits, 1 - it.lower)
        sides = {"error": [upper], "recall": [lower], "risk": [upper, lower], "auc": []}[it.metric]
        for errors, bound in sides:
            expected = beta.isf(share / len(sides), errors + 1, it.rows - errors)
            assert bound == pytest.approx(expected if errors < it.rows else 1)


@pytest.mark.parametrize("name", WITH_ALL_ROWS)
def test_on_all_rows_the_counts_are_those_of_the_users_rows(name):
    assert_counted_on(make(name, holdout=None).fit(*noisy_halves(300)), *noisy_halves(300))


@every_route
@pytest.mark.parametrize(("noise", "most"), [(0.15, 0.5), (0.5, 0.9)])
def test_every_statement_is_true_of_the_population_and_the_bound_says_something(
    name, holdout, noise, most
):
    X, y = noisy_halves(20_000, noise)
    rows = np.random.default_rng(1).integers(len(y), size=400)
    fitted = build(name, holdout=holdout, confidence=0.9999).fit(X[rows], y[rows])
    assert false_families(fitted, X, y) == set()
    assert fitted.certificate_.error_bound < most
