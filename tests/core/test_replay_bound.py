"""The replay bound: its code sums to at most 1, and it survives an author who retries."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from occamfit.core import settings as code
from occamfit.core.binomial import binomial_bound
from occamfit.core.conditions import AtMost
from occamfit.core.fitting import Learned, fit_and_certify
from occamfit.core.header import ColumnType, Header
from occamfit.core.issuing import Candidate, issue
from occamfit.core.record import Search
from occamfit.core.sampling import Route
from occamfit.core.settings import Settings
from occamfit.tables.frames import from_frame
from occamfit.tables.reading import USUAL_GAPS, ColumnReading
from occamfit.tables.table import Reading, Request
from tests.clinic import clinic
from tests.core.building import header_of, most_failures, stump

ROUTE, TREE = Route("holdout", 0.3), Settings("tree", {})
PLAIN, RISK = 3 / 16 * 3 / 4 * 7 / 8, 1 / 8 * 3 / 4 * 7 / 8


def header(columns=4, **reading):
    listed = tuple(ColumnType(f"x{at}", "number") for at in range(columns))
    return Header(listed, "y", ("a", "b", "c"), columns, Reading(**reading))


def header_with(own):
    return replace(header(), reading=Reading(columns={"x0": own}))


def weight(settings=TREE, route=ROUTE, of=None):
    return math.exp(-settings.nats(route, of or header()))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), PLAIN * 3 / 4),
        ((Settings("auto", {"readable": True}),), 3 / 8 * 3 / 4 * 7 / 8 * 3 / 4),
        ((TREE, Route("holdout", 0.5, 42)), 3 / 16 * 1 / 8 * 1 / 64 * 3 / 4),
        # What the common seeds leave, a half for a number, and one digit with the exponent 0.
        ((TREE, Route("holdout", 0.3, 7)), 3 / 16 * 3 / 4 * (1 / 32 / 2 / 320) * 3 / 4),
        ((Settings("tree", {"max_depth": 3}),), PLAIN / 8 * (1 / 40 / 8)),
        ((Settings("tree", {"min_recall": {"a": 0.9}}),), PLAIN / 8 * (1 / 40 / 3 / 8)),
        ((Settings("risk", {"monotone": {"x0": 1}}),), RISK / 8 * (1 / 40 / 4 * 3 / 8)),
        ((Settings("risk", {"positive": "a"}),), RISK / 8 * (1 / 40 / 3)),
        ((Settings("tree", {"new": None}),), PLAIN / 8 * (257**-4 / 40) * (257**-5 / 2)),
        ((replace(TREE, ignored=2),), PLAIN / 16 * 2 * (1 / 4 / 6) ** 2),
        ((replace(TREE, categorical=1),), PLAIN / 8 * (1 / 16 / 4)),
        ((TREE, replace(ROUTE, group="g")), PLAIN / 8 * (1 / 16 / 5)),
        ((TREE, ROUTE, header(keep_case=True)), PLAIN / 8 / 40),
        ((TREE, ROUTE, header(na=("999",))), PLAIN / 8 * (1 / 40 / 16)),
        ((TREE, ROUTE, header(na=())), PLAIN / 8 * (1 / 40 / 16)),
        ((TREE, ROUTE, header(na=(*USUAL_GAPS, "999"))), PLAIN / 8 * (1 / 40 / 16)),
        ((TREE, ROUTE, header_with(ColumnReading(na=("999",)))), PLAIN / 8 * (1 / 40 / 5 / 16)),
        ((TREE, ROUTE, header_with(ColumnReading(numeric=True))), PLAIN / 8 * (1 / 40 / 5)),
        ((TREE, ROUTE, header_with(ColumnReading(levels=("a",)))), PLAIN / 8 * (1 / 40 / 5)),
    ],
)
def test_worked_examples(arguments, expected):
    assert weight(*arguments) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("name", code.COMMON)
def test_a_settings_values_weigh_at_most_one(name):
    values = {*code.COMMON[name], *range(2000), *(it / 1000 for it in range(1000)), "x", None}
    assert 0.7 < sum(math.exp(-code.value_nats(name, value)) for value in values) <= 1


def test_the_names_of_changes_weigh_at_most_one():
    names = code.COMMON.keys() - {"learner", "holdout", "seed"} | {"keep_case", "any other"}
    names |= {"positive", "a further word", "a column's word", "numeric", "levels"}
    assert len(names) * code.NAME + sum(code.OF_COLUMNS.values()) <= 1


def test_every_set_of_ignored_columns_together_weighs_less_than_the_changes_may():
    total = sum(
        weight(replace(TREE, ignored=len(left_out)), of=header(12 - len(left_out)))
        for size in range(1, 12)
        for left_out in combinations(range(12), size)
    )
    assert 0.03 < total / PLAIN <= 1 / 4


def test_it_pays_for_the_settings_on_top_of_the_pick():
    x = np.arange(1000.0)
    table = from_frame(x[:, None], (x < 500) ^ (x % 10 == 0))
    good, bad = (stump(header_of(table), AtMost("x0", 499), it, not it) for it in (True, False))
    candidates = [Candidate(bad, 0.75), Candidate(good, 0.25)]
    certificate = issue(candidates, [table], ROUTE, 0.95, settings=TREE)
    nats = math.log(20 * 4 / (PLAIN * 3 / 4))
    assert certificate.replay_bound == pytest.approx(binomial_bound(certificate.errors, 300, nats))
    errors = [trial.errors for trial in certificate.replay.candidates]
    assert errors == [300 - certificate.errors, certificate.errors]


def test_an_author_who_tries_seeds_breaks_the_plain_bound_but_not_the_replay_bound():
    random, failures = np.random.default_rng(0), np.zeros(2)
    for _ in range(40):
        table = from_frame(random.random((200, 1)), random.integers(0, 2, 200))
        useless = [Candidate(stump(header_of(table), AtMost("x0", 0.5), 0, 1))]
        tries = [
            issue(useless, [table], Route("holdout", 0.3, seed), 0.95, settings=TREE)
            for seed in range(25)
        ]
        failures += np.min([(it.error_bound, it.replay_bound) for it in tries], axis=0) < 0.5
    assert failures[0] > 15
    assert failures[1] <= most_failures(40, 0.05)


def replay_of(table, settings=TREE, cut_short=False, holdout=0.3):
    def learn(rows):
        model = stump(rows.header, AtMost("glucose", 150), *rows.header.classes)
        return Learned((Candidate(model),), Search(False, "a stump"), cut_short=cut_short)

    others = {"confidence": 0.95, "random_state": 0, "columns_considered": None}
    record, _ = fit_and_certify(table, learn, holdout=holdout, settings=settings, **others)
    return record.certificate.replay


def test_the_core_counts_the_columns_that_were_left_out_or_retyped():
    X, y = clinic()
    request = Request(kinds={"bmi": "text", "smoker": "text"}, ignore=("visit",), group="patient")
    table = from_frame(X.assign(patient=range(400)), y, request=request)
    assert replay_of(table).settings == replace(TREE, ignored=1, categorical=1)


def test_a_label_is_one_setting_however_it_is_spelled():
    given = Settings("tree", {"class_weight": {" YES": 2, "absent": 5}, "min_recall": {}})
    assert replay_of(from_frame(*clinic()), given).settings.parameters == {
        "class_weight": {"yes": 2}
    }


@pytest.mark.parametrize("how", [{"cut_short": True}, {"settings": None}, {"holdout": None}])
def test_what_cannot_be_run_again_has_no_replay_bound(how):
    table = from_frame(*clinic())
    assert replay_of(table) is not None
    assert replay_of(table, **how) is None
