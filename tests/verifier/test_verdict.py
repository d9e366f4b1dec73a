"""What the verifier tells its user."""

import math
import subprocess
import sys

import numpy as np
import pytest

import occamfit
from occamfit.verifier import Verdict
from tests.verifier import cases


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    X, y = cases.random_table(rng, 200, ["no", "yes"])
    return cases.fitted(occamfit.OccamTreeClassifier(confidence=0.975), X, y)


def test_it_leads_with_the_answer_and_rounds_the_bound_up(case):
    text = str(case.verify())
    bound = math.ceil(case.document["certificate"]["error_bound"] * 1000) / 10
    assert text.startswith("The certificate holds.\n")
    assert f"With 97.5% confidence the true error is at most {bound}%." in text
    assert "rows are independent" in text.split("Not checked:")[1]


def test_a_failed_statement_is_not_among_the_checked(case):
    assert "true error" in " ".join(case.verify().checked)
    case.document["certificate"]["error_bound"] /= 2
    assert "true error" not in " ".join(case.verify().checked)


def test_columns_that_were_not_paid_for_are_counted(case):
    assert "the table has" not in str(case.verify())
    case.X = case.X.with_columns(more=1, still_more=2)
    verdict = case.verify()
    assert verdict
    assert "only 6 columns: the table has 8" in " ".join(verdict.unchecked)


def test_held_out_rows_need_more_trust(case):
    held_out = cases.fitted(occamfit.OccamTreeClassifier(holdout=0.3), case.X, case.y)
    for words in ("used once", "shuffle"):
        assert words in " ".join(held_out.verify().unchecked)
        assert words not in " ".join(case.verify().unchecked)


def test_many_reasons_are_capped_and_stay_text():
    text = str(Verdict(False, ("\x1b[2J\n",) * 1008, (), ()))
    assert text.splitlines() == [
        "The certificate does not hold.",
        "",
        *["  - \\x1b[2J\\n"] * 8,
        "  ... and 1,000 more.",
    ]


def test_it_loads_nothing_that_issues_certificates():
    script = "import sys, occamfit.verifier; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"occamfit.core", "numba", "sklearn", "scipy"} & set(loaded)


def test_a_grouped_claim_is_about_groups(case):
    grouped = cases.fitted(occamfit.OccamTreeClassifier(), case.X, case.y, list(range(200)))
    assert "the true error on a random row of a new group is at most" in str(grouped.verify())
