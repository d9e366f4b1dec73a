"""The operating point that held-out rows choose, and every bound that goes with it."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import beta, binom

from occamfit.core.bounds import Appraisal
from occamfit.core.codes import choice
from occamfit.core.conditions import AtMost
from occamfit.core.decision import OperatingPoints, Requirement
from occamfit.core.forms.criteria import Criterion
from occamfit.core.forms.risk import Line, RiskScore
from occamfit.core.forms.scorecard import Bonus, Scorecard
from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.core.frequencies import Frequencies
from occamfit.core.issuing import Candidate, issue
from occamfit.core.tally import Tally
from tests.core.building import FRESH, certified, header_of, most_failures, table_of

TABLE = table_of(["no", "no", "no", "yes"] * 50 + ["yes"] * 100, x=np.arange(300.0) // 100)
HEADER = header_of(TABLE)
RECALL, LIMIT = Requirement("yes", 0.9), Requirement(max_error=0.05)
BOTH = Requirement("yes", 0.9, 0.05)
# Controls and cases in each leaf.
COUNTS = [(300, 2), (250, 6), (200, 4), (100, 30), (50, 158)]


def upper(hits, rows, share):
    return beta.isf(share, hits + 1, rows - hits)


def staircase(leaves):
    """A tree whose leaves are the whole numbers of x, and all say "no"."""
    nodes = []
    for at in range(leaves - 1):
        nodes += Split(AtMost("x", float(at)), 2 * at + 1, 2 * at + 2), Leaf("no")
    return Tree(HEADER, (*nodes, Leaf("no")))


def decided(counts, requirement, starts=(1,), confidence=0.95, weight=1.0):
    """The held-out figures, if the leaves are settled from the first on."""
    outcomes = np.column_stack([counts, np.zeros(len(counts), dtype=np.int64)])
    tally = Tally(outcomes, Frequencies(outcomes.sum(axis=0), {}))
    steps = tuple(range(1, len(counts) + 1))
    points = OperatingPoints(requirement, steps, ("no",) * len(counts), starts)
    appraisal = Appraisal(
        staircase(len(counts)), tally, confidence, False, (choice("pick", weight),)
    )
    return appraisal.deciding(points)


@pytest.mark.parametrize(("level", "cases"), [(0.9, 36), (0.95, 72)])
def test_the_fewest_cases_that_rule_anything_out(level, cases):
    enough, short = (
        decided([(9, 0), (9, it)], Requirement("yes", level)) for it in (cases, cases - 1)
    )
    assert (enough.decision.chosen, enough.recalls[1].lower) == (1, level)
    assert short.decision.chosen == 0
    assert short.recalls[1].lower == pytest.approx(0.025 ** (1 / (cases - 1)))


@pytest.mark.parametrize("weight", [1.0, 0.1])
def test_the_cut_is_the_highest_with_few_enough_misses(weight):
    most = max(k for k in range(200) if binom.cdf(k, 200, 0.1) <= 0.025 * weight)
    assert decided([(3, 1)] * 200, RECALL, weight=weight).decision.chosen == most


def test_a_cut_of_a_worked_example():
    found = decided(COUNTS, RECALL)
    assert (found.decision.chosen, found.confusion[:2].tolist()) == (2, [[550, 350], [8, 192]])
    assert [it.lower for it in found.recalls] == pytest.approx([1 - upper(350, 900, 0.025), 0.9])
    assert found.error_bound == pytest.approx(upper(358, 1100, 0.05 / 6))
    assert found.statements[3].upper == pytest.approx(upper(2, 302, 0.05 / 5 / 6))
    assert found.referral == ()


def test_referral_of_a_worked_example():
    found = decided(COUNTS, LIMIT)
    error, share = found.referral
    assert (error.hits, error.rows, error.upper) == (12, 762, 0.05)
    assert share.lower == pytest.approx(1 - upper(338, 1100, 0.005 / 6))
    assert found.error_bound == pytest.approx(upper(200, 1100, 0.05))
    assert found.model.referred.tolist() == [False, False, False, True, True]


def test_both_requirements_of_a_worked_example():
    found = decided(COUNTS, BOTH)
    assert found.model.outcome_classes().tolist() == [0, 0, 1, 1, 1]
    assert found.referral[1].lower == pytest.approx(1 - upper(542, 1100, 0.0025 / 6))
    assert [it.lower for it in found.recalls] == pytest.approx(
        [1 - upper(350, 900, 0.025 / 6), 0.9]
    )


@pytest.mark.parametrize(
    ("requirement", "starts", "share"),
    [
        (LIMIT, (1,), 0.045),
        (LIMIT, (1, 2, 2), 0.015),
        (Requirement("yes", 0.1, 0.05), (1,), 0.0225),
    ],
)
def test_a_start_has_its_share_of_delta_and_no_more(requirement, starts, share):
    rows = math.ceil(math.log(share) / math.log(0.95))
    passes, fails = (decided([(it, 0), (0, 99)], requirement, starts) for it in (rows, rows - 1))
    assert (passes.decision.chosen, fails.decision.chosen) == (1, 0)
    assert [(it.rows, it.lower, it.upper) for it in fails.referral] == [
        (0, 0, 1),
        (rows + 98, 0, 1),
    ]


def test_a_test_that_passes_hands_on_its_share_and_one_that_fails_does_not():
    assert upper(7, 280, 0.045) < 0.05 < upper(7, 280, 0.0225)
    assert decided([(100, 0), (173, 7)], LIMIT, (1, 2)).decision.chosen == 2
    assert decided([(10, 0), (263, 7)], LIMIT, (1, 2)).decision.chosen == 0
    assert decided([(10, 0), (990, 0)], LIMIT, (1, 2)).decision.chosen == 2


def failures(population, requirement, rows, trials):
    """How often each claim is false of the population, whose every rate is counted."""
    population, random, found = np.array(population), np.random.default_rng(0), Counter()
    for _ in range(trials):
        sample = random.multinomial(rows, population.ravel() / population.sum()).reshape(-1, 2)
        figures = decided(sample, requirement, confidence=0.6)
        answers, referred = figures.model.outcome_classes(), figures.model.referred
        right = population * (answers[:, None] == [0, 1])
        recalls = right.sum(axis=0) / population.sum(axis=0)
        false = {
            it.name: rate < it.lower for it, rate in zip(figures.recalls, recalls, strict=True)
        }
        false["classes"] = any(false.values())
        false["overall"] = 1 - right.sum() / population.sum() > figures.error_bound
        if referred is not None:
            (error, share), kept = figures.referral, population[~referred].sum()
            too_wrong = kept - right[~referred].sum() > error.upper * kept
            false["decided"] = too_wrong or kept < share.lower * population.sum()
            false["together"] = false["decided"] or false["recall of yes"]
        found.update({name: int(it) for name, it in false.items()})
    return found


def test_the_cut_fails_no_more_often_than_delta():
    """The third cut just falls short. Those before it tempt a claim of more than the level."""
    population = [(900, 10), (900, 60), (900, 431), (900, 499)]
    found = failures(population, Requirement("yes", 0.5), rows=4000, trials=600)
    assert binom.ppf(1e-3, 600, 0.18) <= found["recall of yes"] <= most_failures(600, 0.2)
    assert max(found["classes"], found["overall"]) <= most_failures(600, 0.4)


@pytest.mark.parametrize(
    "requirement", [Requirement(max_error=0.2999), Requirement("yes", 0.5, 0.2999)]
)
def test_referral_fails_no_more_often_than_delta(requirement):
    """Every set is just over the limit, and is mostly new rows, so each test is a new chance."""
    population = [(7 * 3**step, 3 * 3**step) for step in range(8)]
    found = failures(population, requirement, rows=1_000_000, trials=400)
    share = 0.9 * 0.4 * requirement.referral_share
    assert binom.ppf(1e-3, 400, 0.8 * share) <= found["decided"] <= most_failures(400, 0.4)
    assert max(found.values()) <= most_failures(400, 0.4)


def test_referral_on_fresh_rows():
    tree = staircase(3).with_decisions(np.array([0, 0, 1]), np.array([False, True, False]))
    error, share = certified(tree, TABLE, FRESH).family("decided")
    assert (error.hits, error.rows, share.hits, share.rows) == (25, 200, 200, 300)
    assert error.upper == pytest.approx(upper(25, 200, 0.045))
    assert share.lower == pytest.approx(1 - upper(100, 300, 0.005))


def referring_forms():
    low, high = AtMost("x", 0.0), AtMost("x", 1.0)
    lines = tuple(Line((Criterion(it, False),), 1) for it in (low, high))
    card = Scorecard(HEADER, (Bonus(low, False, 1), Bonus(high, False, 1)), (), 1, "yes", "no")
    tree = staircase(3).with_decisions(np.array([0, 0, 1]), np.array([False, True, False]))
    return [
        (tree, 1 / 8),
        (RiskScore(HEADER, lines, "yes", "no", 2, refer=range(1, 2)), 1 / 7),
        (replace(card, refer=(0, 1)), 1 / 2 * 3 / 20 * 1 / 2 * 3 / 12),
    ]


@pytest.mark.parametrize(("model", "weight"), referring_forms())
def test_referral_on_all_rows_pays_for_the_model_and_the_referral(model, weight):
    certificate = certified(model, TABLE)
    (error, share), r = certificate.family("decided"), certificate.pointers
    delta = 0.05 * weight * 2**-certificate.bits / (1 + r * math.log(300))
    assert error.upper == pytest.approx(upper(25, 200 - r, 0.9 * delta))
    assert share.lower == pytest.approx(1 - upper(100, 300 - r, 0.1 * delta))


def test_a_scorecards_referrals_weigh_at_most_one():
    card, ends = referring_forms()[2][0], [*range(60), math.inf]
    cards = (replace(card, refer=(1 - low, 1 + high)) for low in ends for high in ends)
    assert 0.95 < sum(math.exp(-it.referral_term().nats) for it in cards) <= 1


def test_only_held_out_rows_choose_a_point():
    points = OperatingPoints(RECALL, (1, 2, 3), ("no",) * 3)
    with pytest.raises(ValueError, match="Only held-out rows"):
        issue([Candidate(staircase(3), points=points)], [TABLE], FRESH, 0.95)


def test_a_point_that_the_form_cannot_take_is_refused():
    score = replace(referring_forms()[1][0], refer=None)
    with pytest.raises(ValueError, match="cannot take"):
        OperatingPoints(RECALL, (2, 1, 3), ("no",) * 3).model_at(score, 1)
