"""The reading is shown, stored in the model, and applied again."""

import csv
import io
import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from runpy import run_path

import numpy as np
import pandas as pd
import pytest

import occamfit as library

pytestmark = pytest.mark.usefixtures("in_folder")
RANDOM = np.random.default_rng(0)
LEVELS = RANDOM.integers(10, 200, 120)
WARDS = RANDOM.choice(["North wing", "South wing"], 120)
DAYS = [date(2024, 1, 13) + timedelta(int(it)) for it in RANDOM.integers(0, 300, 120)]
OUTCOMES = np.where((LEVELS > 100) ^ (np.arange(120) % 12 == 0), "yes", "no")
CLEAN = pd.DataFrame({"level": LEVELS, "ward": WARDS, "seen": DAYS, "outcome": OUTCOMES})
FIT = "fit", "data.csv", "--target", "outcome", "-o", "model.json"


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(frame=CLEAN, path="data.csv", **options):
    frame.to_csv(path, index=False, **options)


def saved(key):
    return json.loads(Path("model.json").read_text())[key]


def predictions(result):
    return [row["prediction"] for row in csv.DictReader(io.StringIO(result.out))]


def test_fit_says_how_the_columns_were_read(occamfit):
    save()
    assert "\nColumn types: 1 number, 1 date, 1 category.\n" in occamfit(*FIT).out


def test_inspect_shows_each_column_and_goes_on_past_a_refusal(occamfit):
    save(CLEAN.assign(dose=["high", *LEVELS[1:]], age=[-999, None, *LEVELS[2:]], id=range(120)))
    out = occamfit("inspect", "data.csv").out
    lines = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line[:2] == "  "}
    assert lines["level"] == ["number", "0", str(len(set(LEVELS))), "10", "to", str(max(LEVELS))]
    assert lines["seen"][0::3] == ["date", str(min(DAYS))]
    assert lines["age"][:2] == ["number", "1"]
    assert f"South wing ({sum(WARDS == 'South wing')})" in out
    words = " ".join(out.split())
    for said in '"dose", line 2: "high" is not a number', "age=-999", "'id' looks like an id":
        assert said in words


def test_inspect_as_json_with_a_target(occamfit):
    save(CLEAN.assign(ward="\x1b[2J"))
    arguments = "inspect", "data.csv", "--target", "outcome"
    found = json.loads(occamfit(*arguments, "--json").out)
    assert [it["type"] for it in found["columns"]] == ["number", "category", "date", "target"]
    assert dict(found["columns"][-1]["commonest"]) == CLEAN.outcome.value_counts().to_dict()
    out = occamfit(*arguments).out
    assert "Nothing looks suspicious." in out
    assert "\x1b" not in out


def written(column, form):
    return CLEAN.assign(**{column: list(map(form, CLEAN[column]))})


TEXT = CLEAN.to_csv(index=False)
HEADER, BODY = TEXT.split("\n", 1)
FLAGGED = {
    "--decimal=,": written("level", "{},000".format).to_csv(index=False),
    "--date-format=dmy": written("seen", lambda it: f"{it:%d/%m/%Y}").to_csv(index=False),
    "--years-from=2000": written("seen", lambda it: f"{it:%d-%b-%y}").to_csv(index=False),
    "--separator=:": CLEAN.to_csv(index=False, sep=":"),
    "--header-rows=2": f"{HEADER}\nHow much?,Where?,When?,Cured?\n{BODY}",
    "--numeric=level": written("level", lambda it: f"{it:03}" if it > 10 else "<10").to_csv(
        index=False
    ),
    "--also-na=outcome=lost": f"{TEXT}1,North wing,2024-05-05,lost\n",
}


@pytest.mark.parametrize("flag", FLAGGED)
def test_a_flag_gives_the_clean_model_and_need_not_be_repeated(occamfit, flag):
    save()
    occamfit(*FIT, "--holdout", 0.3)
    clean, table = saved("model"), saved("certificate")["table"]
    expected = predictions(occamfit("predict", "model.json", "data.csv"))
    Path("data.csv").write_text(FLAGGED[flag])
    occamfit(*FIT, "--holdout", 0.3, flag)
    assert (saved("model"), saved("certificate")["table"]) == (clean, table)
    assert predictions(occamfit("predict", "model.json", "data.csv"))[:120] == expected
    assert flag.split("=")[-1] in occamfit("verify", "model.json", "data.csv", "--replay").out
    assert library.verify(library.load("model.json"), "data.csv")
    occamfit("certify", "model.json", "data.csv", "-o", "again.json")
    occamfit("verify", "again.json", "data.csv")


def test_no_header_is_kept_too(occamfit):
    save(header=False)
    assert "--no-header" in occamfit(*FIT, status=2).err
    out = occamfit("fit", "data.csv", "--no-header", "--target", "column 4", "-o", "model.json").out
    assert "column 1 ≤ 100" in out
    occamfit(*shlex.split(out.split("recheck it: occamfit ")[1]))
    assert len(predictions(occamfit("predict", "model.json", "data.csv"))) == 120


def test_certify_stores_the_flags_of_its_own_table(occamfit):
    save()
    occamfit(*FIT)
    Path("other.csv").write_text(FLAGGED["--decimal=,"])
    occamfit("certify", "model.json", "other.csv", "--decimal", ",", "-o", "model.json2")
    occamfit("verify", "model.json2", "other.csv")


def test_an_audit_keeps_its_reading(occamfit):
    frame = CLEAN.assign(
        said=OUTCOMES[::-1], dose=[f"{it},000 mg" for it in LEVELS], age=LEVELS % 3
    )
    save(frame)
    flags = "--by", "dose=100", "--by", "age", "--decimal", ",", "--also-na", "AGE=2"
    arguments = "audit", "data.csv", "--target", "outcome", "--predictions", "said", *flags
    assert "age is missing" in occamfit(*arguments, "-o", "model.json").out
    sizes = {it.get("where"): it["rows"] for it in saved("audit")["statements"][::-1]}
    assert sizes["dose ≤ 100 mg"] == sum(LEVELS <= 100)
    assert "2 in age" in occamfit("verify", "model.json", "data.csv").out


def test_groups_keep_the_reading_of_a_column_that_the_model_was_not_given(occamfit):
    save(CLEAN.assign(dose=["<5 mg", *(f"{it} mg" for it in LEVELS[:0:-1])]))
    flags = "--ignore", "dose", "--numeric", "dose", "--by", "dose=100", "--holdout", 0.5
    assert "dose ≤ 100 mg" in occamfit(*FIT, *flags).out
    occamfit("verify", "model.json", "data.csv", "--replay")


def test_every_part_of_an_audited_folder_must_have_the_same_unit(occamfit):
    Path("parts").mkdir()
    arguments = "audit", "parts", "--target", "outcome", "--scores", "level", "--positive", "yes"
    for part, unit, status in (0, "mg", 0), (1, "MG", 0), (2, "g", 2):
        written("level", f"{{}} {unit}".format).to_parquet(f"parts/{part}.parquet")
        result = occamfit(*arguments, status=status)
    assert 'unit, "mg"' in result.err


def test_gaps_that_the_fit_never_saw_are_counted(occamfit):
    save()
    occamfit(*FIT)
    later = CLEAN.assign(level=[None, None, *LEVELS[2:] + 0.5], ward=None)
    save(later, "later.csv")
    said = "Column 'level' has a gap in 2 rows, but had none"
    for command in ["predict"], ["audit"], ["certify", "--fresh"]:
        err = occamfit(*command, "model.json", "later.csv").err
        assert said in err
        assert "'ward' has a gap" not in err
    with pytest.warns(library.Notice, match=said):
        library.load("model.json").predict(later)


def test_a_last_row_that_is_empty_gets_a_prediction(occamfit):
    save()
    occamfit(*FIT)
    save(pd.DataFrame({"level": [150, 20, None]}), "later.csv")
    assert predictions(occamfit("predict", "model.json", "later.csv"))[:2] == ["yes", "no"]
    assert len(predictions(occamfit("predict", "model.json", "later.csv"))) == 3


def test_a_line_break_in_a_kept_cell_is_unchanged(occamfit):
    save()
    occamfit(*FIT)
    Path("later.csv").write_bytes(b'note,level\r\n"a\r\nb",150\r\n')
    assert '"a\r\nb",yes' in occamfit("predict", "model.json", "later.csv", "--keep", "note").out


def dated(pattern):
    return written("seen", lambda it: it.strftime(pattern)).to_csv(index=False)


SAVED = {
    "semicolons": CLEAN.to_csv(index=False, sep=";"),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "capitals": TEXT.upper(),
    "small letters": TEXT.lower(),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "named months": dated("%d %B %Y"),
    "empty rows": TEXT.replace("\n", "\n,,,\n\n"),
    "title": f"Ward survey, 2024\n\n{TEXT}",
}


def results(occamfit):
    """What each command makes of data.csv, capitals aside."""
    occamfit(*FIT)
    by_ward = "--target", "outcome", "--scores", "level", "--positive", "yes", "--by", "ward"
    inspected = json.loads(occamfit("inspect", "data.csv", "--json").out)["columns"]
    found = [
        saved("model"),
        saved("certificate")["table"],
        occamfit("predict", "clean.json", "data.csv").out,
        occamfit("audit", "data.csv", *by_ward).out,
        inspected,
    ]
    return json.dumps(found).lower()


@pytest.mark.parametrize("form", SAVED)
def test_every_command_gives_the_clean_result(occamfit, form):
    save()
    occamfit(*FIT[:-1], "clean.json")
    expected = results(occamfit)
    Path("data.csv").write_text(SAVED[form])
    assert results(occamfit) == expected


@pytest.mark.parametrize(
    "flags", [("--also-na", "x="), ("--years-from", 30), ("--no-header", "--header-rows", 2)]
)
def test_a_bad_flag_is_named(occamfit, flags):
    save()
    assert flags[0] in occamfit(*FIT, *flags, status=2).err


def test_exports_know_the_column_in_which_a_point_marks_thousands(occamfit):
    frame = written("level", "{}.000".format).assign(ratio="5.742")
    frame.loc[0, "level"] = "1.000.000"
    save(frame)
    occamfit(*FIT)
    expected = predictions(occamfit("predict", "model.json", "data.csv"))
    assert 40 < expected.count("yes") < 80
    occamfit("verify", "model.json", "data.csv")
    occamfit("export", "model.json", "-o", "rule.py")
    assert list(map(run_path("rule.py")["predict"], frame.to_dict("records"))) == expected
    with closing(sqlite3.connect(":memory:")) as database:
        frame.astype(str).to_sql("data", database)
        query = occamfit("export", "model.json", "--format", "sql").out
        assert [row[-1] for row in database.execute(query)] == expected


def test_the_lone_checker_shows_the_reading_and_declines_a_table_that_needs_flags(occamfit):
    def check():
        done = subprocess.run(
            [sys.executable, "check.py", "model.json", "data.csv"], capture_output=True
        )
        return done.returncode, done.stdout.decode()

    save(written("level", "{}.000".format))
    occamfit(*FIT, "--decimal", ",", "--also-na", "ward=South wing")
    occamfit("export", "model.json", "--format", "check", "-o", "check.py")
    assert check()[0] == 2
    save(CLEAN.assign(level=LEVELS * 1000))
    status, printed = check()
    assert (status, "'na': ['South wing']" in printed) == (0, True)
    X = CLEAN[["ward"]].assign(level=pd.cut(LEVELS, [0, 50, 100, 200], labels=["c", "b", "a"]))
    library.save(library.OccamTreeClassifier().fit(X, CLEAN.outcome), "model.json")
    save(X.assign(outcome=OUTCOMES))
    status, printed = check()
    assert (status, "'levels': ['c', 'b', 'a']" in printed) == (0, True)
