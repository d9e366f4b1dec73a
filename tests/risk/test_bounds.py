"""The bands and the AUC: worked examples with every term, and coverage on a finite population."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import beta, binom

from occamfit.core.auc import pair_bound
from occamfit.core.conditions import AtMost
from occamfit.core.forms.criteria import Criterion
from occamfit.core.forms.risk import Line, RiskScore
from occamfit.core.issuing import Candidate, issue
from occamfit.core.sampling import Route
from occamfit.tables.frames import from_frame
from tests.core.building import (
    ALL_ROWS,
    FRESH,
    certified,
    header_of,
    most_failures,
    stump,
    table_of,
)

ROUTES = {"all_rows": ALL_ROWS, "holdout": Route("holdout", 0.9), "fresh": FRESH}


def one_line(header, condition, ill, well):
    return RiskScore(header, (Line((Criterion(condition, True),), 1),), ill, well, 1, (1,))


def one_split(header, condition, ill, well):
    return replace(stump(header, condition, ill, well), positive=ill)


each_form = pytest.mark.parametrize("build", [one_line, one_split])


def binomial_range(cases, rows, used, share):
    def most(hits):
        return beta.isf(share, hits + 1, rows - used - hits) if hits < rows - used else 1

    return pytest.approx((1 - most(rows - cases), most(cases)), abs=1e-9)


def least_auc(wrong, controls, cases, share):
    seen = wrong / controls / cases

    def surplus(rate):
        kl = rel_entr(seen, rate) + rel_entr(1 - seen, 1 - rate)
        return min(controls, cases) * kl + math.log(share)

    return pytest.approx(1 - brentq(surplus, seen, 1 - 1e-15), abs=1e-9)


def worked(build):
    """x ≤ 30 holds for 90 ill and 60 well, and fails for 30 and 820. 100 rows round up to 30."""
    x = [10.0] * 50 + [25.0] * 100 + [90.0] * 850
    labels = ["ill"] * 90 + ["well"] * 60 + ["ill"] * 30 + ["well"] * 820
    table = table_of(labels, x=x, unused=[0.0] * 1000)
    return build(header_of(table), AtMost("x", 30), "ill", "well"), table


WRONG_PAIRS = 30 * 60 + (90 * 60 + 30 * 820) / 2
SPLIT = 1 / 2 * 31 / 32 * 7 / 8 * 7 / 8 * 0.37 * 100 / 1000
BOTH_LABELS, ILL = 2 * 0.12 * 0.88, 31 / 32 * 0.12
# The form, the labels and the event, the size, the test or its opposite, the points, and plainness.
SCORE = 1 / 32 * 31 / 32 * 1 / 2 * 3 / 20 * SPLIT * 1 / 2 * 1 / 2 * 15 / 16
# The form, the labels when they are given, three nodes, the split, and two leaves that differ.
TREE = 1 / 2 * 31 / 32 * 2**-3 * SPLIT * 1 / 2 * 31 / 32


def z(pointers):
    return 1 + pointers * math.log(1000)


def ranges(certificate):
    return {(it.hits, it.rows): (it.lower, it.upper) for it in certificate.bands}


@pytest.mark.parametrize(
    ("build", "weight", "pointers"),
    [(one_line, SCORE * BOTH_LABELS / 3, 3), (one_split, 1 / 2 * 2**-3 * SPLIT * ILL, 2)],
)
def test_the_bands_of_a_worked_example_on_all_rows(build, weight, pointers):
    share = 0.05 / 2 * weight / z(pointers)
    expected = {band: binomial_range(*band, pointers, share) for band in ((90, 150), (30, 850))}
    assert ranges(certified(*worked(build))) == expected


@pytest.mark.parametrize(("build", "weight"), [(one_line, SCORE), (one_split, TREE / 2 / 2 / 2)])
def test_the_auc_of_a_worked_example_on_all_rows(build, weight):
    (auc,) = certified(*worked(build)).family("auc")
    assert (auc.rows - auc.hits, auc.rows, auc.upper) == (WRONG_PAIRS, 120 * 880, 1)
    assert auc.lower == least_auc(WRONG_PAIRS, 879, 119, 0.05 * weight / z(1))


@each_form
def test_fresh_rows_pay_only_for_their_share_of_delta(build):
    model, table = worked(build)
    certificate = issue([Candidate(model, 1 / 3)], [table], FRESH, 0.95)
    expected = {band: binomial_range(*band, 0, 0.05 / 3 / 4) for band in ((90, 150), (30, 850))}
    assert ranges(certificate) == expected
    assert certificate.auc_bound == least_auc(WRONG_PAIRS, 880, 120, 0.05 / 3)


def test_the_order_of_a_trees_leaves_comes_from_rows_that_are_not_counted():
    tree, table = worked(one_split)
    backwards = tree.with_counts(np.array([[0, 9, 0], [9, 0, 0]]), frozen=False)
    assert certified(backwards, table, FRESH).family("auc")[0].rate < 1 / 2
    held_out = certified(tree, table, Route("holdout", 0.3))
    assert sum(map(sum, held_out.model.rule_counts())) == 700


def test_with_one_class_or_no_pair_in_order_nothing_is_claimed():
    assert pair_bound(0, 0, 5, 3.0) == pair_bound(25, 5, 5, 3.0) == pair_bound(0, -1, -1, 3.0) == 1


def failures(build, route, trials, delta):
    """Risks of exactly 0.7 and 0.3 in two halves, so that the AUC is 0.7 too."""
    x = (np.arange(1000) + 0.5) / 1000
    y = (x <= 0.5) ^ (np.arange(1000) % 10 < 3)
    random, found = np.random.default_rng(0), Counter()
    for _ in range(trials):
        rows = random.integers(1000, size=2000)
        table = from_frame(x[rows, None], y[rows])
        model = build(header_of(table), AtMost("x0", 0.5), True, False)
        certificate = certified(model, table, route, 1 - delta)
        risks = (0.7 if it.covers([[0.0]])[0] else 0.3 for it in certificate.bands)
        bands = zip(certificate.bands, risks, strict=True)
        found["bands"] += not all(it.lower <= risk <= it.upper for it, risk in bands)
        found["auc"] += certificate.auc_bound > 0.7
    return found


@each_form
@pytest.mark.parametrize("route", ["holdout", "fresh"])
def test_the_bands_fail_no_more_often_than_delta(build, route):
    found = failures(build, ROUTES[route], 300, 0.4)["bands"]
    # Four ends at δ/4 each. Were they much looser, the trials could catch nothing.
    assert binom.ppf(1e-3, 300, 1 - 0.905**4) <= found <= most_failures(300, 0.4)


@each_form
@pytest.mark.parametrize("route", ["holdout", "fresh"])
def test_the_auc_fails_no_more_often_than_delta(build, route):
    """δ is small here, since even a bound with no margin at all fails only half of the time."""
    assert failures(build, ROUTES[route], 100, 0.1)["auc"] <= most_failures(100, 0.1)


@each_form
def test_on_all_rows_picking_the_best_of_many_useless_columns_is_paid_for(build):
    random, found = np.random.default_rng(0), Counter()
    for _ in range(40):
        X, y = random.integers(2, size=(100, 200)), random.random(100) < 0.5
        best = ((1 - X).T @ (y - y.mean())).argmax()
        table = from_frame(X, y)
        model = build(header_of(table), AtMost(f"x{best}", 0), True, False)
        for route in "all_rows", "fresh":
            certificate = certified(model, table, ROUTES[route], 0.6)
            found[route, "auc"] += certificate.auc_bound > 1 / 2
            found[route, "bands"] += not all(
                it.lower <= 0.5 <= it.upper for it in certificate.bands
            )
    for family in "auc", "bands":
        assert found["all_rows", family] <= most_failures(40, 0.4) < found["fresh", family]


@pytest.mark.parametrize("family", ["bands", "auc"])
def test_fresh_rows_contradict_a_range_just_when_their_own_excludes_it(family):
    certificate = certified(*worked(one_line), FRESH)
    statement = certificate.family(family)[0]
    for step, expected in (1e-6, []), (-1e-6, [family]):
        if family == "auc":
            nats = -math.log(0.05)
            earlier = pair_bound(statement.hits, 880, 120, nats) - step, 1.0
        else:
            earlier = 0.0, statement.lower + step
        listed = tuple(earlier if it is statement else (0.0, 1.0) for it in certificate.statements)
        later = replace(certificate, earlier_bound=1.0, earlier_ranges=listed)
        assert [it.family for it in later.contradictions] == expected
