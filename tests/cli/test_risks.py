"""Risk scores and risk trees at the command line."""

import io
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from occamfit import load
from tests.risk.making import admissions, curb_65, pneumonia

FIT = "fit", "my table.csv", "--target", "fate"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = admissions(3000)
    X.assign(fate=y).to_csv("my table.csv", index=False)
    return X


@pytest.mark.parametrize("learner", ["--model=risk", "--objective=risk"])
def test_from_a_table_to_risks(occamfit, table, learner):
    flags = learner, "--monotone", "age=up", "--holdout=0.3", "--prevalence=0.1"
    out = " ".join(occamfit(*FIT, *flags, "-o", "m.json").out.split())
    assert "confidence the true AUC is at least 0.7" in out
    assert "Estimated, not certified: cross-validated AUC 0." in out
    occamfit("verify", "m.json", "my table.csv", "--replay")
    fitted = load("m.json")
    assert fitted.monotone == {"age": 1}
    written = occamfit("predict", "m.json", "my table.csv", "--proba", "--explain").out
    rows = pd.read_csv(io.StringIO(written))
    assert rows.probability_died.to_numpy() == pytest.approx(fitted.predict_proba(table)[:, 0])
    for band in fitted.certificate_.bands:
        ends = rows[band.covers(table)][["band_risk_at_least", "band_risk_at_most"]]
        assert np.allclose(ends, [band.lower, band.upper])
    if learner == "--model=risk":
        assert rows.total.tolist() == fitted.model_.scores(table).tolist()
        points = rows.rule.str.findall(r": ([+-]\d+)").map(lambda it: sum(map(int, it)))
        assert points.tolist() == rows.total.tolist()


def test_a_holdout_of_0_counts_all_rows(occamfit):
    result = occamfit(*FIT, "--model=risk", "--holdout=0", "--max-points=1", "--json")
    document = json.loads(result.out)
    assert document["certificate"]["method"] == "all_rows"
    assert {line["points"] for line in document["model"]["lines"]} == {1}


def test_a_tree_that_ignores_a_rare_class_gives_a_command_that_works(occamfit, table):
    died = (table.age > 60) & (np.random.default_rng(0).random(3000) < 0.1)
    table.assign(fate=np.where(died, "died", "lived")).to_csv("my table.csv", sep="|", index=False)
    notices = " ".join(occamfit(*FIT, "--ignore=noise", "--separator=|").err.split())
    assert "larger tree" not in notices
    _, *command = shlex.split(notices.partition("Run: ")[2])
    assert {"--ignore=noise", "--separator=|"} < set(command)
    assert "the true AUC is at least 0.5" in occamfit(*command).out


def test_a_published_score_is_certified_and_verified(occamfit):
    X, y, _ = pneumonia()
    X.assign(fate=y).to_csv("pneumonia.csv", index=False)
    Path("curb.json").write_text(json.dumps(curb_65()))
    out = occamfit("certify", "curb.json", "pneumonia.csv", "--fresh", "-o", "mine.json").out
    assert "any of sbp < 90; dbp ≤ 60 +1" in " ".join(out.split())
    assert "true AUC" in occamfit("verify", "mine.json", "pneumonia.csv").out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model=risk", "--monotone=age"], "COLUMN=up or COLUMN=down"),
        (["--max-lines=3"], "--max-lines does not apply to --model tree"),
        (["--min-leaf=30"], "--objective risk"),
        (["--model=risk", "--positive=dead"], "dead"),
    ],
)
def test_bad_flags_are_named(occamfit, flags, cause):
    assert cause in occamfit(*FIT, *flags, status=2).err
