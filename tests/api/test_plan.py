import json
import math
from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

from occamfit import InputError, OccamTreeClassifier, plan
from occamfit.cli import main
from occamfit.core.sampling import Route, divide
from occamfit.theory import binomial_bound

ERROR = {"error": 0.2, "expected": 0.1}
RECALL = {"recall": 0.75, "expected": 0.9, "prevalence": 0.4}
BOTH = RECALL | {"specificity": 0.6, "expected_specificity": 0.8}
BAND = {"width": 0.3, "expected": 0.2, "share": 0.5}
REFERRAL = {"max_error": 0.1, "expected": 0.03, "share": 0.8}


def exact_power(rows, expected, target):
    return sum(
        binom.pmf(errors, rows, expected)
        for errors in range(int(target * rows) + 1)
        if binom.cdf(errors, rows, target) <= 0.05
    )


def chance_of(certified, rate):
    """The power on so many rows, by trying every number of hits."""

    @cache
    def chance(rows):
        hits = [hits for hits in range(rows + 1) if certified(hits, rows)]
        return binom.pmf(hits, rows, rate).sum()

    return chance


def chance_of_error(limit, rate, delta):
    @cache
    def chance(rows):
        hits = np.arange(rows)
        return binom.pmf(hits, rows, rate) @ (binom.cdf(hits, rows, limit) <= delta)

    return chance


def among_all(share, inside, outside=lambda rows: 1):
    """The power on so many rows of the population, by trying every size of the subset."""

    def chance(rows):
        sizes = range(rows + 1)
        return binom.pmf(sizes, rows, share) @ [inside(n) * outside(rows - n) for n in sizes]

    return chance


def assert_holds_from(rows, chance, power=0.8, ahead=40):
    assert chance(rows - 1) < power <= min(chance(rows + more) for more in range(ahead))


@pytest.mark.parametrize(("expected", "target"), [(0.1, 0.2), (0.02, 0.06), (0, 0.05), (0.3, 0.5)])
def test_the_rows_are_the_fewest_from_which_the_power_holds(expected, target):
    planned = plan(error=target, expected=expected)
    assert planned.power == pytest.approx(exact_power(planned.rows, expected, target))
    assert exact_power(planned.rows - 1, expected, target) < 0.8
    assert min(exact_power(planned.rows + more, expected, target) for more in range(60)) >= 0.8


def test_the_power_for_a_recall_is_met_in_simulation():
    planned = plan(recall=0.8, expected=0.92, prevalence=0.1, power=0.9)
    random = np.random.default_rng(0)
    cases = random.binomial(planned.rows, 0.1, 2000)
    bounds = map(binomial_bound, random.binomial(cases, 0.08), cases, [math.log(40)] * 2000)
    assert np.mean([bound <= 0.2 for bound in bounds]) == pytest.approx(planned.power, abs=0.02)
    assert 0.9 <= planned.power < 0.91


@pytest.mark.parametrize(
    "goal", [{"error": 0.2, "expected": 0.1}, {"recall": 0.75, "expected": 0.9, "prevalence": 0.5}]
)
def test_the_power_to_learn_a_tree_is_met_by_the_real_learner(goal):
    rows = plan(**goal, leaves=2, columns=5).rows
    random = np.random.default_rng(0)

    def success(rows):
        X = random.integers(1, 51, (rows, 5))
        y = (X[:, 0] > 25) ^ (random.random(rows) < 0.1)
        certificate = OccamTreeClassifier(search="greedy").fit(X, y).certificate_
        if "error" in goal:
            return certificate.error_bound <= 0.2
        return certificate.recall_bounds[True] >= 0.75

    assert 0.72 <= np.mean([success(rows) for _ in range(150)]) <= 0.95
    assert np.mean([success(rows // 2) for _ in range(50)]) < 0.5


@pytest.mark.parametrize("holdout", [0.3, 0.5, 0.07])
@pytest.mark.parametrize("goal", [ERROR, RECALL, BOTH, BAND])
def test_the_real_split_holds_out_just_the_rows_needed(goal, holdout):
    def held_out(rows):
        keys = np.arange(2 * rows, dtype=np.uint64).reshape(2, rows)
        return divide(keys, Route("holdout", holdout))[1].sum()

    fresh, planned = plan(**goal), plan(**goal, holdout=holdout)
    assert held_out(planned.rows - 1) < held_out(planned.rows) == planned.held_out == fresh.rows
    assert planned.to_dict() == fresh.to_dict() | {"rows": planned.rows, "held_out": fresh.rows}


def test_a_huge_holdout_still_leaves_a_row_to_learn_from():
    planned = plan(**ERROR, holdout=0.997)
    assert (planned.rows, planned.held_out) == (167, 166)
    assert planned.power == pytest.approx(exact_power(166, 0.1, 0.2))


@pytest.mark.parametrize(("level", "cases"), [(0.9, 36), (0.95, 72)])
def test_the_held_out_cases_for_a_cut_that_misses_none(level, cases):
    planned = plan(recall=level, expected=1, prevalence=0.2, holdout=0.3)
    assert (planned.cases, planned.most_errors) == (cases, 0)


@pytest.mark.parametrize("prevalence", [0.1, 0.5, 0.9])
def test_the_power_for_sensitivity_and_specificity_is_joint(prevalence):
    planned = plan(**BOTH | {"prevalence": prevalence})
    cases, controls = chance_of_error(0.25, 0.1, 0.025), chance_of_error(0.4, 0.2, 0.025)
    chance = among_all(prevalence, cases, controls)
    assert planned.power == pytest.approx(chance(planned.rows))
    assert_holds_from(planned.rows, chance)
    assert_holds_from(planned.cases, cases, math.sqrt(0.8))
    assert_holds_from(planned.controls, controls, math.sqrt(0.8))
    flagged = planned.most_false_positives
    bounds = [binomial_bound(k, planned.controls, math.log(40)) for k in (flagged, flagged + 1)]
    assert bounds[0] <= 0.4 < bounds[1]


def test_the_real_learner_meets_sensitivity_and_specificity_together():
    goal = {"recall": 0.75, "expected": 0.9, "specificity": 0.75, "expected_specificity": 0.9}
    rows = plan(**goal, prevalence=0.5, leaves=2, columns=5).rows
    random = np.random.default_rng(0)

    def success():
        X = random.integers(1, 51, (rows, 5))
        y = (X[:, 0] > 25) ^ (random.random(rows) < 0.1)
        bounds = OccamTreeClassifier(search="greedy").fit(X, y).certificate_.recall_bounds
        return min(bounds.values()) >= 0.75

    assert 0.7 <= np.mean([success() for _ in range(100)]) <= 0.95


@pytest.mark.parametrize(
    ("risk", "share", "bands"), [(0.2, 0.6, None), (0.5, 0.9, 3), (0.9, 1, 1), (0, 0.5, 8)]
)
def test_the_rows_for_a_band_are_the_fewest_from_which_it_is_narrow(risk, share, bands):
    nats = math.log(2 * (bands or 5) / 0.05)
    upper = cache(lambda cases, rows: binomial_bound(cases, rows, nats))
    in_band = chance_of(lambda k, n: upper(k, n) - (1 - upper(n - k, n)) <= 0.35, risk)
    planned = plan(width=0.35, expected=risk, share=share, bands=bands)
    assert planned.power == pytest.approx(among_all(share, in_band)(planned.rows))
    assert_holds_from(planned.rows, among_all(share, in_band), ahead=25)
    assert_holds_from(planned.subset_rows, in_band, ahead=25)


@pytest.mark.parametrize("share", [0.2, 0.8, 0.97, 1])
@pytest.mark.parametrize(("holdout", "delta"), [(None, 0.045), (0.3, 0.0225)])
def test_the_rows_for_a_referral_are_the_fewest_from_which_the_power_holds(share, holdout, delta):
    planned = plan(**REFERRAL | {"share": share}, holdout=holdout)
    decided, counted = chance_of_error(0.1, 0.03, delta), planned.held_out or planned.rows
    assert planned.power == pytest.approx(among_all(share, decided)(counted))
    assert_holds_from(counted, among_all(share, decided), ahead=150)
    assert_holds_from(planned.subset_rows, decided)


def test_a_plan_shows_only_the_fields_that_apply(capsys):
    assert repr(plan(**ERROR)).endswith("cases=None, most_errors=12, bits=0.0)")
    assert repr(plan(**ERROR, holdout=0.5)).endswith("bits=0.0, held_out=94)")
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in BOTH.items())
    with pytest.raises(SystemExit, match="0"):
        main(["plan", *flags, "--json"])
    shown = "rows power cases most_errors bits controls most_false_positives"
    assert list(json.loads(capsys.readouterr().out)) == shown.split()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"error": 0.1, "expected": 0.1}, "must be below"),
        ({"recall": 0.9, "expected": 0.8, "prevalence": 0.1}, "must be above"),
        ({"recall": 0.8, "expected": 0.9}, "prevalence"),
        ({"expected": 0.1}, "either"),
        ({"error": 0.2, "expected": 0.1, "power": 80}, "power"),
        ({"error": 0.2, "expected": 0.1, "leaves": 3}, "columns"),
        ({"error": 0.2, "expected": 0.199999}, "more than"),
        (ERROR | {"max_error": 0.2}, "not error and max_error"),
        (ERROR | {"holdout": 30}, "holdout must be"),
        (ERROR | {"holdout": 1e-9}, "more than"),
        (ERROR | {"holdout": 0.3, "leaves": 3, "bits": 9}, "cannot go with leaves or bits"),
        (ERROR | {"specificity": 0.8}, "specificity goes only with recall"),
        (ERROR | {"share": 0.5}, "share goes only with width or max_error"),
        (RECALL | {"specificity": 0.8}, "give the expected_specificity"),
        (RECALL | {"expected_specificity": 0.8}, "goes only with specificity"),
        (BOTH | {"expected_specificity": 0.5}, "expected specificity, 0.5, must be above"),
        (BOTH | {"classes": 3}, "two classes"),
        (BAND | {"width": 10}, "width must be"),
        (BAND | {"expected": 20}, "expected risk"),
        (BAND | {"share": None}, "share of rows in the band"),
        (BAND | {"share": 0}, "share must be"),
        (BAND | {"share": 20}, "share is limited"),
        (BAND | {"bands": 0}, "bands must be"),
        (BAND | {"bands": 1}, "every row is in the band"),
        (BAND | {"prevalence": 0.2}, "prevalence goes only with"),
        (BAND | {"leaves": 3, "columns": 9}, "leaves goes only with"),
        (REFERRAL | {"expected": 0.1}, "must be below"),
        (REFERRAL | {"share": None}, "share of rows decided"),
        (REFERRAL | {"bands": 5}, "bands goes only with width"),
        (REFERRAL | {"bits": 9}, "bits goes only with"),
    ],
)
def test_an_impossible_plan_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan(**arguments)
