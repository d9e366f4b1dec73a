from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import occamfit
from occamfit.core.audit.issuing import issue_audit
from occamfit.core.audit.question import Question
from occamfit.core.conditions import AtMost
from occamfit.core.header import Header
from occamfit.tables.frames import from_frame
from occamfit.tables.table import Request
from tests.audit.building import both, erring, z


def noise(rows=8000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    return X.assign(site=random.choice(["Leeds", "York", "Hull", "Bath"], rows))


def searched(X, chances, seed=0, **asked):
    labels, said = erring(chances, seed)
    return occamfit.audit(X, labels, predictions=said, search=True, **asked)


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def certified(*rules, misses=None):
    """Of 1,000 rows, the 200 with u ≤ 1 are wrong in half, and v says nothing."""
    rows = np.arange(1000)
    label = rows // 2 % 2
    X = pd.DataFrame({"u": rows // 200 + 1, "v": rows // 4 % 2 + 1})
    X["said"] = label ^ ((rows < 200) & (rows % 2 == 0))
    table = from_frame(X, label, request=Request(kinds={"said": "text"}))
    question = Question(Header.of(table), predictions="said", search=True, misses=misses)
    return issue_audit(question, [lambda: table], rules).weak_spots


LOW_U, LOW_V = (AtMost("u", 1), True), (AtMost("v", 1), True)
# The shape, the answer, the column, the route for gaps, and the pointed constant.
WEIGHT = 1 / 4 * 1 / 2 * 1 / 3 * 7 / 8 * (31 / 32 * 7 / 8 * 1 / 5)


def test_a_weak_spot_pays_for_its_rule():
    ways = 2 * z(1, 1000) / WEIGHT
    (spot,) = certified((LOW_U,))
    assert (spot.lower, spot.upper) == pytest.approx((both(100, 200, ways, used=1)[0], 1))
    (spot,) = certified((LOW_U,), misses=1)
    assert (spot.lower, spot.upper) == pytest.approx((0, both(50, 100, ways, used=1)[1]))


def test_a_condition_that_does_not_earn_its_price_is_dropped():
    assert [it.where for it in certified((LOW_U, LOW_V), (LOW_U,))] == ["u ≤ 1"]


def test_a_rule_must_pass_the_upper_end_of_the_overall_error():
    # Its lower bound is above the 10% that was seen overall, but not above that one's range.
    assert certified(((AtMost("u", 3), True),), (LOW_V,)) == ()
    assert 0.1 < both(100, 600, 2 * z(1, 1000) / WEIGHT, used=1)[0] < both(100, 1000, 6)[1]


def test_two_planted_spots_are_found_worst_first_and_once():
    X = noise()
    worse, bad = (X.a > 1) & (X.site == "York"), (X.b < -0.5) & (X.c < -0.5)
    result = searched(X, np.select([worse, bad], [0.7, 0.35], 0.1))
    first, second = result.weak_spots
    assert overlap(first.covers(X), worse) > 0.85
    assert overlap(second.covers(X), bad) > 0.8
    assert "site = York" in first.where
    assert first.lower > second.lower > result.statements[0].upper
    assert [len(it.subset.path) for it in result.weak_spots] == [2, 2]


def test_copies_of_a_column_give_no_near_copies_of_a_spot():
    X = noise()
    X = X.assign(f=X.a + 0.1 * X.b, g=X.a * 3)
    spots = searched(X, np.clip(0.1 + 0.3 * X.a, 0.05, 0.9)).weak_spots
    assert spots
    assert all(overlap(a.covers(X), b.covers(X)) <= 0.5 for a, b in combinations(spots, 2))


def test_gaps_and_dates_can_be_weak_spots():
    X = noise().assign(day=pd.date_range("2020-01-01", periods=8000, freq="3h"))
    X.loc[::10, "d"] = np.nan
    spots = searched(X, np.select([X.d.isna(), X.day >= "2022"], [0.6, 0.3], 0.1)).weak_spots
    assert [it.where for it in spots] == ["d is missing", "day on or after 2022-01-01"]


def test_one_classes_misses():
    X = noise()
    labels = np.arange(len(X)) % 10 == 0
    said = labels & ~((X.e > 0.5) & (X.index % 20 == 0))
    (spot,) = occamfit.audit(X, labels, predictions=said, misses=True).weak_spots
    assert (spot.metric, spot.label, spot.where) == ("recall", True, "e > 0.5")
    assert spot.rows == (labels & (X.e > 0.5)).sum()


def test_noise_has_no_weak_spot():
    found = [searched(noise(2000, seed), np.full(2000, 0.1), seed) for seed in range(20)]
    assert not any(it.weak_spots for it in found)
    assert "No subgroup is certified" in str(found[0])


@pytest.mark.parametrize("chance", [0, 1])
def test_a_table_with_nothing_to_search(chance):
    X = pd.DataFrame({"same": np.ones(50), "empty": np.nan, "word": "a"})
    assert searched(X, np.full(50, chance)).weak_spots == ()
