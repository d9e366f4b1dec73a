"""The lone checker is short, needs nothing installed, and agrees with the verifier."""

import contextlib
import csv
import io
import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest

import occamfit
from occamfit import InputError, OccamTreeClassifier, ScorecardClassifier
from tests.clinic import clinic
from tests.core.damaging import SAVED
from tests.verifier import cases, test_edits, test_risks
from tests.verifier.test_agreement import random_case


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@cache
def checker(form):
    model = next(path for path in SAVED if path.name == f"{form}.model.json")
    return compile(occamfit.render(model, "check"), "check.py", "exec")


@cache
def ranking_source(form, route):
    return occamfit.render(test_risks.issued(form, route).document, "check").decode()


@cache
def ranking_checker(form, route):
    return compile(ranking_source(form, route), "check.py", "exec")


def check(case, program=None):
    """The exit code and all that is printed, for the case written to files."""
    document = case.document
    columns = case.X.to_dict(as_series=False) | {document["target"]: case.y}
    if case.groups:
        columns[document["certificate"]["group"]] = case.groups
    with Path("table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return check_files(document, "table.csv", program)


def check_files(document, table, program=None):
    Path("model.json").write_text(json.dumps(document))
    printed, arguments = io.StringIO(), ["check.py", "model.json", str(table)]
    with (
        patch("sys.argv", arguments),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
        pytest.raises(SystemExit) as stop,
    ):
        exec(program or checker(document["model"]["form"]), {"__name__": "__main__", "__doc__": ""})
    return stop.value.code, printed.getvalue()


@pytest.mark.parametrize("estimator", [OccamTreeClassifier(), ScorecardClassifier(holdout=0.3)])
def test_it_is_short_and_runs_with_the_standard_library_alone(estimator):
    X, y = clinic()
    X.assign(diabetes=y).to_csv("clinic.csv", index=False)
    occamfit.save(estimator.fit(X, y), "model.json")
    Path("check.py").write_bytes(occamfit.render(estimator, "check"))
    lines = Path("check.py").read_text("utf-8").splitlines()
    assert len(lines) <= 400
    assert max(map(len, lines)) <= 100

    def run(*arguments):
        command = sys.executable, "-I", "-S", "check.py", *arguments
        return subprocess.run(command, capture_output=True, text=True)

    done = run("model.json", "clinic.csv")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "The certificate holds.")
    assert f"the true rate is at most {estimator.certificate_.error_bound}" in done.stdout
    assert (run().returncode, "python check.py MODEL DATA" in run().stderr) == (2, True)


@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize("form", ["tree", "scorecard"])
def test_random_models_hold_and_no_tighter_bound_does(form, fresh):
    for seed in range(25):
        case = random_case(form, fresh, seed)
        assert check(case)[0] == 0, (seed, check(case))
        case.document["certificate"]["error_bound"] *= 1 - 1e-7
        case.reseal()
        assert check(case)[0] == 1, seed


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_files_of_earlier_releases(path):
    document = json.loads(path.read_text("utf-8"))
    if document["model"]["form"] in ("tree", "scorecard", "risk"):
        program = occamfit.render(path, "check")
        assert check_files(document, path.with_name("clinic.csv"), program)[0] == 0
    else:
        with pytest.raises(InputError, match="only for trees, scorecards and risk scores"):
            occamfit.render(path, "check")
        assert check_files(document, path.with_name("clinic.csv"), checker("tree"))[0] == 2


@pytest.mark.parametrize("route", [*test_edits.ROUTES, "scorecard"])
def test_any_claim_made_stronger_fails(route):
    case = test_edits.issued(route)
    assert check(case)[0] == 0
    stronger = {"error_bound": -1e-6, "replay_bound": -1e-6, "errors": -1, "rows": 1}
    stronger |= dict.fromkeys(
        ["no", "sensitivity", "confidence", "negative_predictive_value"], 1e-6
    )
    paths = test_edits.paths(case.document["certificate"])
    edited = [it for it in paths if it[-1] in stronger and it[0] not in ("table", "replay")]
    assert len(edited) > 6
    for path in edited[:12]:
        status, printed = check(
            test_edits.changed(case, path, lambda it, at=path: it + stronger[at[-1]])
        )
        assert (status, printed.splitlines()[0]) == (1, "The certificate does not hold."), path


def test_another_table_or_an_edited_model_fails():
    case = test_edits.issued("holdout")
    case.y = ["yes" if case.y[0] == "no" else "no", *case.y[1:]]
    assert "NO   the table is the same" in check(case)[1]
    case = test_edits.issued("all_rows")
    test_edits.move_threshold(case.document)
    assert "NO   the file is as it was issued" in check(case)[1]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("\n", "\r\n", 0),
        ("x,", "\ufeffx,", 0),
        ("\n1.5,", "\n\n,,\n 1.50 ,", 0),
        ("red", '" RED"', 0),
        ("NA,", "-9.9e1,", 0),
        ("\n2.5,", "\nnot read,red,\n2.5,", 0),
        (",", ";", 2),
        ("1.5", '"1,5"', 2),
        ("1.5", "$1.5", 2),
        ("1.5,red", "1.5", 2),
        ("x,", "A title\nx,", 2),
        ("x,colour", "x,x", 2),
    ],
)
def test_a_plain_table_is_read_and_any_other_is_refused(old, new, status):
    text = "x,colour,y\n" + "1.5,red,a\n2.5,blue,b\nNA,red,b\n" * 20
    Path("table.csv").write_text(text)
    rule = {
        "format_version": 2,
        "target": "y",
        "reading": {"na": ["NA", "-99"], "keep_case": False},
    }
    rule["columns"] = [{"name": "x", "kind": "number"}, {"name": "colour", "kind": "text"}]
    rule["model"] = {"form": "tree", "nodes": [{"id": 0, "label": "a"}]}
    document = cases.saved(occamfit.certify(rule, "table.csv"))
    Path("table.csv").write_bytes(text.replace(old, new).encode())
    assert check_files(document, "table.csv")[0] == status
    assert status or occamfit.verify(document, "table.csv")


def split_on_the_target(document):
    root = document["model"]["nodes"][0]
    del root["at_most"]
    root.update({"column": document["target"], "in": ["no"]})


def swap_leaves(document):
    first, _, last = document["certificate"]["rules"]
    first["leaf"], last["leaf"] = last["leaf"], first["leaf"]


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (split_on_the_target, 2),
        (lambda it: it["model"]["nodes"][0].update(column="when"), 2),
        (lambda it: it["certificate"].update(method="all_rows "), 1),
        (lambda it: it["certificate"].update(confidence=-1e60), 1),
        (swap_leaves, 1),
    ],
)
def test_what_the_schema_would_refuse_does_not_hold(edit, status):
    case = test_edits.issued("all_rows")
    edit(case.document)
    case.reseal()
    assert check(case)[0] == status


def test_it_says_what_it_rests_on():
    case = test_edits.issued("holdout")
    case.document["certificate"]["doubts"] = ["Copies\x1b."]
    case.reseal()
    status, printed = check(case)
    assert (status, printed.isascii()) == (0, True)
    for words in (
        "'holdout', and the confidence 0.95",
        r"void: 'Copies\x1b.'",
        "any replay succeeds",
    ):
        assert words in printed


@pytest.mark.parametrize("form", cases.RANKING_MODELS)
@pytest.mark.parametrize(("route", "most"), [("all_rows", 500), ("holdout", 400), ("fresh", 400)])
def test_a_ranking_models_checker_is_short_and_runs_alone(form, route, most):
    source, case = ranking_source(form, route), test_risks.issued(form, route)
    assert len(source.splitlines()) <= most
    assert max(map(len, source.splitlines())) <= 100
    status, printed = check(case, ranking_checker(form, route))
    Path("check.py").write_text(source, encoding="utf-8")
    command = sys.executable, "-I", "-S", "check.py", "model.json", "table.csv"
    assert (status, printed) == (0, subprocess.check_output(command, text=True))
    assert printed.count("yes  bands") == 2 * len(case.document["certificate"]["statements"][:-1])
    assert "yes  auc" in printed


@pytest.mark.parametrize("route", ["all_rows", "fresh"])
@pytest.mark.parametrize("form", cases.RANKING_MODELS)
def test_random_ranking_models_hold_and_no_higher_auc_does(form, route):
    for seed in range(15):
        case, program = test_risks.random_case(form, route, seed), ranking_checker(form, route)
        assert check(case, program)[0] == 0, seed
        case.document["certificate"]["statements"][-1]["lower"] += 1e-7
        case.reseal()
        assert check(case, program)[0] == 1, seed


@pytest.mark.parametrize("route", ["all_rows grouped", "holdout", "fresh"])
@pytest.mark.parametrize("form", cases.RANKING_MODELS)
def test_any_risk_statement_made_stronger_or_miscounted_fails(form, route):
    case, program = test_risks.issued(form, route), ranking_checker(form, route.split()[0])
    assert check(case, program)[0] == 0
    for at in 1, -1:
        for key, step in {"lower": 1e-7, "upper": -1e-7, "hits": 1, "rows": 1}.items():
            edited = test_edits.changed(case, ("statements", at, key), lambda it, by=step: it + by)
            # It has no means to check an upper bound on the AUC.
            assert check(edited, program)[0] == (2 if (at, key) == (-1, "upper") else 1), (at, key)


def test_a_checker_refuses_what_it_would_not_check_in_full():
    assert check(test_risks.issued("tree", "all_rows"), checker("tree"))[0] == 2
    for form in cases.RANKING_MODELS:
        assert check(test_risks.issued(form, "all_rows"), ranking_checker(form, "fresh"))[0] == 2
        assert check(test_risks.issued(form, "holdout"), ranking_checker(form, "all_rows"))[0] == 0
    for route in "all_rows", "fresh":
        assert check(test_edits.issued(route), ranking_checker("tree", route))[0] == 2
    case = test_edits.issued("scorecard")
    statements = test_risks.issued("risk", "fresh").document["certificate"]["statements"]
    case.document["certificate"]["statements"] = statements
    case.reseal()
    assert check(case)[0] == 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda it: it["certificate"]["statements"].insert(0, it["certificate"]["statements"][0]),
        lambda it: it["certificate"]["statements"][0].update(metric="auc"),
        lambda it: it["certificate"].update(positive="no"),
        lambda it: it["model"]["lines"].append({"any": [], "points": 1}),
        lambda it: it["model"]["lines"][0].update(points=0),
        lambda it: it["model"]["lines"][0].update(below=0),
        lambda it: it["model"].update(negative="yes"),
        lambda it: it["model"].update(bands=[99]),
    ],
)
def test_a_senseless_risk_score_cannot_be_checked(edit):
    case = test_risks.issued("risk", "all_rows")
    edit(case.document)
    case.reseal()
    assert check(case, ranking_checker("risk", "all_rows"))[0] == 2
