import re

import numpy as np
import pandas as pd
import pytest

from occamfit import Notice, OccamTreeClassifier
from tests.clinic import clinic


def notices(X, y, groups=None, **parameters):
    return " ".join(OccamTreeClassifier(**parameters).fit(X, y, groups).notices_)


@pytest.mark.parametrize("rows", [60, 1000, 20_000])
def test_an_honest_table_raises_no_alarm(rows):
    said = notices(*clinic(rows), search="greedy")
    assert not any(alarm in said for alarm in ("duplicates", "like an id", "leak", "drift"))


def test_rows_that_repeat_by_chance_raise_no_alarm():
    X = np.random.default_rng(0).integers(0, 3, (2000, 4))
    assert "duplicates" not in notices(X, X.sum(axis=1) > 4)


@pytest.mark.parametrize("rows", [400, 30_000])
def test_oversampling(rows):
    X, y = clinic(rows)
    picked = np.r_[np.arange(rows), np.repeat(np.flatnonzero(y == "yes"), 2)]
    with pytest.warns(Notice, match="labelled 'yes' are duplicates.*--balanced"):
        OccamTreeClassifier(search="greedy").fit(X.iloc[picked], y.iloc[picked])


@pytest.mark.parametrize("ids", [np.arange(400) + 1000, [f"P-{n}x" for n in range(400)]])
def test_an_id(ids):
    X, y = clinic()
    assert "'record' looks like an id" in notices(X.assign(record=ids), y)


def test_an_id_that_repeats_points_to_groups():
    X, y = clinic()
    X = X.assign(patient_id=np.arange(400) // 4)
    assert re.search("'patient_id' looks like an id that repeats.*--group", notices(X, y))
    assert "repeats" not in notices(X, y, X.patient_id)


@pytest.mark.parametrize("kind", ["text", "number", "gap"])
def test_a_leak(kind):
    X, y = clinic(1500)
    leak = {
        "text": y.map({"yes": "insulin", "no": "none"}),
        "number": (y == "yes") * 100 + X.glucose / 7,
        "gap": X.glucose.where(y == "yes"),
    }
    assert "'treatment' looks like a leak" in notices(X.assign(treatment=leak[kind]), y)


def test_drift():
    X, y = clinic()
    y = y.where(X.visit < pd.Timestamp("2023-09-01"), "yes")
    assert "'visit' looks like a date along which the labels drift" in notices(X, y)


def test_a_rare_class_points_to_its_remedies():
    X, _ = clinic(2000)
    y = (X.glucose > 180) & (np.random.default_rng(0).random(2000) < 0.3)
    assert "--min-recall" in notices(X, y)
    assert "--min-recall" not in notices(X, y, class_weight="balanced")


def test_noise_is_called_noise():
    X, y = clinic()
    assert "always answering" in notices(X, np.random.default_rng(0).permutation(y))
