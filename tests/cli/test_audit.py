import json
from pathlib import Path

import pytest

import occamfit as library
from tests.audit.building import both, patients

AUDIT = "audit", "new.csv", "--target", "ill"


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["old.csv", "new.csv"]):
        X, y = patients(1500, seed)
        X.assign(ill=y).to_csv(name, index=False)


def test_the_file_is_the_json_and_verify_rechecks_it(occamfit):
    asked = "--predictions", "said", "--scores", "risk", "--by", "site", "--against", "rival"
    printed = occamfit(*AUDIT, *asked, "--search", "--json", "-o", "a.json", "--report", "a.html")
    assert json.loads(printed.out) == json.loads(Path("a.json").read_text("utf-8"))
    assert "York" in Path("a.html").read_text("utf-8")
    occamfit("verify", "a.json", "new.csv")
    occamfit("verify", "a.json", "old.csv", status=1)
    for command in (("predict", "a.json", "new.csv"), ("verify", "a.json", "new.csv", "--replay")):
        assert "audit" in occamfit(*command, status=2).err


def test_an_alarm_exits_with_one_and_still_writes_its_file(occamfit):
    monitor = *AUDIT, "--predictions", "said", "--period", "day=quarter"
    occamfit(*monitor, "--max-error", "0.4")
    assert "2024-Q1" in occamfit(*monitor, "--min-recall", "yes=0.9", "-o", "a.json", status=1).out
    occamfit("verify", "a.json", "new.csv")


def test_a_model_file_gives_the_predictions(occamfit):
    occamfit("fit", "old.csv", "--target", "ill", "-o", "m.json")
    first = occamfit("audit", "m.json", "new.csv", "--by", "site", "-o", "a.json")
    assert occamfit(*AUDIT, "--model", "m.json", "--by", "site").out in first.out
    occamfit("verify", "a.json", "new.csv")
    assert "fitted" in occamfit("audit", "m.json", "old.csv", status=2).err
    (used, *_) = library.load("m.json").model_.uses()
    circular = "audit", "m.json", "new.csv", "--target", used, "--search"
    assert "is the target" in occamfit(*circular, status=2).err


def test_names_match_whatever_their_case_in_a_search_too(occamfit):
    asked = "--predictions", "SAID", "--by", "Site", "--search", "--ignore", "risk"
    assert "York" in occamfit(*AUDIT, *asked, "-o", "a.json").out
    occamfit("verify", "a.json", "new.csv")


def test_an_ignored_column_stays_out_of_the_search_and_can_still_make_groups(occamfit):
    X, y = patients(3000)
    X.drop(columns="rival").assign(ill=y, said=y.where(X.site != "York", "no")).to_csv(
        "new.csv", index=False
    )
    asked = *AUDIT, "--predictions", "said", "--by", "site", "--search", "--ignore=risk"
    assert "site = York" in occamfit(*asked).out
    assert "No subgroup" in occamfit(*asked, "--ignore", "SITE", "-o", "a.json").out
    assert "The audit holds." in occamfit("verify", "a.json", "new.csv").out


def test_fit_certifies_groups_of_the_held_out_rows_and_pays_for_its_cut(occamfit):
    fit = "fit", "old.csv", "--target", "ill", "--model", "risk", "--ignore", "site"
    assert "York" in occamfit(*fit, "--by", "site", "--min-recall", "yes=0.8", "-o", "m.json").out
    occamfit("verify", "m.json", "old.csv", "--replay")
    certificate = (model := library.load("m.json")).certificate_
    errors = [it for it in certificate.groups.statements if it.metric == "error"]
    assert sum(it.rows for it in errors) == certificate.rows == 450
    assert sum(it.hits for it in errors) == certificate.errors
    ways = 2 * 5 * 3 * 2**certificate.bits * len(certificate.decision.points)
    assert errors[0].upper == pytest.approx(both(errors[0].hits, errors[0].rows, ways)[1])
    library.save(model, "again.json")
    assert Path("again.json").read_bytes() == Path("m.json").read_bytes()


@pytest.mark.parametrize("route", [("--holdout", "0.3"), ("--group", "age")])
def test_the_order_of_rows_has_no_say_in_the_groups_of_an_ignored_column(occamfit, route):
    X, y = patients(1500)
    table = X[["age", "said", "site"]].assign(ill=y)
    fit = "fit", "old.csv", "--target", "ill", "--ignore", "site", "--by", "site", *route
    for name, ascending in ("up.json", True), ("down.json", False):
        table.sort_values("site", ascending=ascending).to_csv("old.csv", index=False)
        occamfit(*fit, "-o", name)
    up, down = (library.load(it).certificate_.groups for it in ("up.json", "down.json"))
    assert up.statements == down.statements
    occamfit("verify", "up.json", "old.csv")


def test_a_number_may_have_few_values_only_among_the_counted_rows(occamfit):
    X, y = patients(1500)
    stage = (X.index % 4).where(X.index >= 9, 10 + X.index)
    X.assign(ill=y, stage=stage).to_csv("old.csv", index=False)
    fit = "fit", "old.csv", "--target", "ill", "--holdout", "0.1", "--by", "stage"
    assert "stage ≤" in occamfit(*fit, "-o", "m.json").out
    occamfit("verify", "m.json", "old.csv")


def test_a_column_makes_groups_once(occamfit):
    asked = *AUDIT, "--predictions", "said", "--by", "age=40", "--by", "age=60"
    assert "twice" in occamfit(*asked, status=2).err


def test_certify_takes_groups(occamfit):
    occamfit("fit", "old.csv", "--target", "ill", "-o", "m.json")
    result = occamfit("certify", "m.json", "new.csv", "--fresh", "--by", "age=50", "-o", "n.json")
    assert "age > 50" in result.out
    occamfit("verify", "n.json", "new.csv")


def test_a_slip_in_by_is_found_before_the_fit(occamfit):
    fit = "fit", "old.csv", "--target", "ill", "--max-leaves", "0"
    assert 'Did you mean "site"' in occamfit(*fit, "--by", "sight", status=2).err


def test_group_on_a_column_with_few_values_points_to_by(occamfit):
    fit = "fit", "old.csv", "--target", "ill", "--group", "site"
    X, _ = patients(1500)
    # With three rows left, the fit may find one class or two.
    for labels, status in ((X.site == "York", 0), (X.index == 7, 2)):
        X.assign(ill=labels).to_csv("old.csv", index=False)
        said = occamfit(*fit, status=status).err
        assert "leaves 3 of 1,500" in said
        assert "use --by" in said
