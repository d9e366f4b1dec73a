"""Tests that fail if a term of the all-rows bound is dropped, which its slack would hide."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from occamfit.core.binomial import binomial_bound
from occamfit.core.bounds import Price, appraise, occam_bound
from occamfit.core.codes import Pointer, Term, pointers_of, total_nats
from occamfit.core.conditions import AtMost, OneOf
from occamfit.core.sampling import Route
from tests.core.building import (
    ALL_ROWS,
    FRESH,
    certified,
    chain,
    header_of,
    most_failures,
    stump,
    table_of,
)

LN_20 = math.log(20)


def all_rows_bound(errors, rows, nats, pointers, confidence):
    return occam_bound(errors, rows, Price(nats, pointers, pointers), rows, confidence)


def test_reference_value():
    pointers = Pointer(np.array([10])), Pointer(np.array([40]))
    nats = total_nats([Term("model", 12 * math.log(2), pointers)], 1000)
    assert all_rows_bound(50, 1000, nats, 2, 0.95) == pytest.approx(0.1052113592, abs=1e-10)
    z = math.log(1 + 2 * math.log(1000))
    wrong = [
        binomial_bound(50, 998, LN_20 + nats),
        binomial_bound(50, 998, LN_20 + 12 * math.log(2) + z),
        binomial_bound(50, 1000, LN_20 + nats + z),
    ]
    assert wrong == pytest.approx([0.1005583075, 0.0910016639, 0.1050071480], abs=1e-10)


def test_two_constant_models_use_up_delta_and_no_more():
    fails = [
        all_rows_bound(min(k, 1001 - k), 1001, math.log(2), 0, 0.95) < 0.5 for k in range(1002)
    ]
    assert binom.pmf(np.flatnonzero(fails), 1001, 0.5).sum() == pytest.approx(0.04998, abs=5e-6)


def best_chain(random):
    """The 20 thresholds that fit noise best, by dynamic programming over the sorted rows."""
    values, labels = np.arange(1000) + 0.123456789, random.integers(0, 2, 1000)
    wrong = [np.append(0, np.cumsum(labels != label)) for label in (0, 1)]
    costs = [wrong[0]]
    for piece in range(1, 21):
        costs.append(wrong[piece % 2] + np.minimum.accumulate(costs[-1] - wrong[piece % 2]))
    ends = [1000]
    for piece in range(20, 0, -1):
        ends.append(int(np.argmin((costs[piece - 1] - wrong[piece % 2])[: ends[-1] + 1])))
    table = table_of(labels, x=values)
    conditions = [AtMost("x", values[max(end, 1) - 1]) for end in reversed(ends[1:])]
    return chain(header_of(table), conditions, [piece % 2 for piece in range(21)]), table


def best_subset(random):
    kinds, labels = random.integers(0, 200, 1000), random.integers(0, 2, 1000)
    table = table_of(labels, x=[f"kind {kind}" for kind in kinds])
    chosen = np.flatnonzero(np.bincount(kinds, weights=labels - 0.5) > 0)
    return stump(header_of(table), OneOf("x", [f"kind {kind}" for kind in chosen]), 1, 0), table


@pytest.mark.parametrize("overfit", [best_chain, best_subset])
def test_pointers_alone_pay_for_fitting_noise(overfit):
    random = np.random.default_rng(0)
    for _ in range(300):
        figures = appraise(*overfit(random), 0.95)
        assert figures.error_bound >= 0.5
        # A message of weight 1 leaves nothing else to hide behind.
        constants = [
            replace(term, nats=0.0) for term in figures.terms if term.purpose == "constants"
        ]
        pointers = len(pointers_of(constants))
        orders = math.lgamma(pointers + 1) if overfit is best_subset else 0
        paid = total_nats(constants, 1000) - orders
        assert all_rows_bound(figures.errors, 1000, paid, pointers, 0.95) >= 0.5
        assert all_rows_bound(figures.errors, 1000, 0.0, pointers, 0.95) < 0.5


def test_rows_that_are_pointed_at_are_not_evidence():
    ids = [f"id {number}" for number in range(50)]
    table = table_of(["real"] * 50, id=ids)
    tree = stump(header_of(table, ["other"]), OneOf("id", ids), "real", "other")
    certificate = certified(tree, table)
    # No id is ever seen again, so this model is always wrong.
    assert (certificate.errors, certificate.error_bound) == (0, 1)
    assert certificate.recall_bounds["real"] == 0
    assert certificate.rules[0].error_bound == 1
    assert binomial_bound(0, 50, LN_20 + certificate.bits * math.log(2) + 6) < 1


def test_z_pays_for_counting_every_row_that_gives_the_constant():
    weights = np.arange(1, 101) / 100
    bounds = [all_rows_bound(10, 100, -math.log(weight), 1, 0.95) for weight in weights]
    steps = np.diff(binom.cdf(10, 99, bounds), prepend=0)
    assert (steps / (0.05 * weights)).sum() == pytest.approx(0.925, abs=1e-3)


@pytest.fixture
def worked():
    """x ≤ 30 → "ill". Of 400 rows, 100 round up to 30, and one of those is ill."""
    x = [10.0] * 29 + [25.0] * 100 + [90.0] * 271
    labels = ["ill"] * 30 + ["well"] * 99 + ["ill"] * 2 + ["well"] * 269
    table = table_of(labels, x=x, unused=[0.0] * 400)
    split = 1 / 2 * 31 / 32 * 7 / 8 * 7 / 8 * 0.37 * 100 / 400
    names = 1 / 2 * 31 / 32 * 2 * 32 / 400 * 368 / 400
    weight = 1 / 2 * names * 2**-3 * split * 1 / 2 * 31 / 32
    return stump(header_of(table), AtMost("x", 30), "ill", "well"), table, split, weight


def log_z(pointers):
    return math.log(1 + pointers * math.log(400))


def test_every_figure_of_a_worked_example(worked):
    tree, table, split, weight = worked
    certificate = certified(tree, table)
    nats = LN_20 - math.log(weight) + log_z(3)
    assert certificate.bits == pytest.approx(-math.log2(weight))
    assert sum(certificate.bit_costs.values()) == pytest.approx(certificate.bits)
    assert certificate.error_bound == pytest.approx(binomial_bound(101, 397, nats))
    assert certificate.free_pointers == (1, 0)
    nats = LN_20 - math.log(weight / (32 / 400 * 368 / 400)) + log_z(1)
    assert certificate.recall_bounds == pytest.approx(
        {
            "ill": 1 - binomial_bound(2, 32, nats + math.log(2) + math.log(100 / 99)),
            "well": 1 - binomial_bound(99, 367, nats + math.log(2)),
        }
    )
    rule_nats = LN_20 - math.log(2**-2 * split / 2 * 31 / 32 * 368 / 400) + log_z(2)
    assert certificate.rules[1].error_bound == pytest.approx(binomial_bound(2, 269, rule_nats))


@pytest.mark.parametrize(("seed", "share"), [(0, 15 / 16), (3, 1 / (16 * 12))])
def test_with_groups_every_statement_pays_for_the_seed(worked, seed, share):
    tree, table, *_ = worked
    grouped = replace(
        table, group=table_of(range(400), [f"g{n}" for n in range(400)], x=range(400)).group
    )
    certificate = certified(tree, grouped, Route(seed=seed, group="group"))
    same = certified(tree, table, confidence=1 - 0.05 * share)
    assert certificate.error_bound == pytest.approx(same.error_bound)
    assert certificate.recall_bounds == pytest.approx(same.recall_bounds)
    assert certificate.rules[1].error_bound == pytest.approx(same.rules[1].error_bound)


def test_a_stump_tuned_on_noise_is_covered_only_because_it_pays():
    """The labels are coin tosses, so each rule's error is 1/2 and each recall a share of x."""
    random, paid, unpaid = np.random.default_rng(1), np.zeros(2), np.zeros(2)
    for _ in range(200):
        x, ill = np.sort(random.random(300)), random.random(300) < 0.5
        cut = x[30 + np.cumsum(ill - ill.mean())[30:-30].argmax()]
        table = table_of(ill, x=x)
        tree = stump(header_of(table), AtMost("x", cut), True, False)
        for failures, route in (unpaid, FRESH), (paid, ALL_ROWS):
            certificate = certified(tree, table, route, confidence=0.8)
            failures += [
                certificate.recall_bounds[True] > cut or certificate.recall_bounds[False] > 1 - cut,
                min(rule.error_bound for rule in certificate.rules) < 0.5,
            ]
        assert max(certificate.recall_bounds.values()) > 0
    assert paid.max() <= most_failures(200, 0.2) < unpaid.min()
