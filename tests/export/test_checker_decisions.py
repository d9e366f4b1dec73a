"""The lone checker on cuts chosen by held-out rows, and on referral."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import occamfit
from tests.export.test_checker import check
from tests.verifier import test_decisions as issued
from tests.verifier.test_edits import changed

KINDS = [it for it in issued.KINDS if it[0] in issued.WRITTEN]
each_kind = pytest.mark.parametrize(("form", "mode"), KINDS)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@cache
def _compiled(source):
    assert max(map(len, source.splitlines())) <= 100
    return compile(source, "check.py", "exec")


def source(case):
    return occamfit.render(case.document, "check").decode()


def program(case):
    return _compiled(source(case))


@each_kind
def test_a_chosen_point_holds_and_so_does_its_model_on_other_routes(form, mode):
    case = issued.chosen(form, mode)
    assert len(source(case).splitlines()) <= (510 if "risk" in form else 440)
    status, printed = check(case, program(case))
    assert (status, printed.count("yes  decided")) == (0, 0 if mode == "recall" else 2)
    assert (
        f"yes  the model is point {case.document['certificate']['decision']['chosen']}" in printed
    )
    assert check(issued.chosen(form, mode, hopeless=True), program(case))[0] == 0
    for fresh in True, False:
        other = issued.again(case, fresh)
        assert check(other, program(other))[0] == 0
        assert check(other, program(case))[0] == check(case, program(other))[0] == 2


def test_it_runs_alone_on_three_classes():
    case = issued.chosen("tree", "both", classes=3)
    status, printed = check(case, program(case))
    Path("check.py").write_text(source(case), encoding="utf-8")
    command = sys.executable, "-I", "-S", "check.py", "model.json", "table.csv"
    assert (status, printed) == (0, subprocess.check_output(command, text=True))


@pytest.mark.parametrize(("form", "mode"), issued.SOME)
def test_any_edit_fails(form, mode):
    case = issued.chosen(form, mode)
    certificate, checker = case.document["certificate"], program(case)
    steps = [*issued.stronger(certificate), *((path, 1) for path in issued.counts(certificate))]
    for path, step in [*steps, (("decision", "chosen"), 1)]:
        assert check(changed(case, path, lambda it, by=step: it + by), checker)[0] == 1, path
    for path, _, unpriced in issued.priced_bounds(certificate):
        assert check(changed(case, path, lambda _, to=unpriced: to), checker)[0] == 1, path
    for step in -1, 1:
        status, printed = check(issued.moved(case, step), checker)
        assert (status, "NO   the model is point" in printed) == (1, True)


@pytest.mark.parametrize("route", ["all_rows grouped", "holdout", "fresh"])
@pytest.mark.parametrize("form", issued.WRITTEN)
def test_a_written_referral(form, route):
    case = issued.written(form, route)
    checker = program(case)
    assert len(source(case).splitlines()) <= (530 if "risk" in form else 450)
    assert check(case, checker)[0] == 0
    for edited in issued.unpriced_referrals(case, issued.WRITTEN[form][1]):
        assert check(edited, checker)[0] == 1
    if route != "all_rows grouped":
        assert check(issued.written(form, "all_rows"), checker)[0] == 2


@pytest.mark.parametrize("route", ["all_rows", "holdout"])
@pytest.mark.parametrize("form", issued.WRITTEN)
def test_a_plain_checker_refuses_each_new_key(form, route):
    def without(*keys):
        case = issued.written(form, route)
        case.document["certificate"]["decision"] = decision
        for key in keys:
            del case.document["model" if key == "refer" else "certificate"][key]
        case.reseal()
        return case

    decision = issued.chosen("risk", "both").document["certificate"]["decision"]
    keys = {"refer", "referral", "decision"}
    checker = program(plain := without(*keys))
    assert check(plain, checker)[0] == 0
    for key in sorted(keys):
        assert check(without(*keys - {key}), checker)[0] == 2, key


@pytest.mark.parametrize(
    ("form", "refer"),
    [
        ("tree", [0]),
        ("risk", [2, 1]),
        ("risk", [0, 1, 2]),
        ("risk", [99]),
        ("scorecard", [3, 4]),
        ("scorecard", [None, 1]),
    ],
)
def test_a_senseless_referral_cannot_be_checked(form, refer):
    case = issued.written(form, "all_rows")
    checker = program(case)
    case.document["model"]["refer"] = refer
    case.reseal()
    assert check(case, checker)[0] == 2


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("decision", "steps", 0), -1),
        (("decision", "steps"), [1]),
        (("decision", "answers", 0), -1),
        (("decision", "label"), "who"),
        (("referral", 0, "lower"), 0.01),
        (("referral", 1, "upper"), 0.99),
        (("referral", 0, "metric"), "decided"),
        (("method",), "fresh"),
    ],
)
def test_a_senseless_certificate_cannot_be_checked(path, value):
    case = issued.chosen("risk", "both")
    assert check(changed(case, path, lambda _: value), program(case))[0] == 2
