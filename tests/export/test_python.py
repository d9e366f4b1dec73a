"""Exported Python, run against `predict`."""

import json
import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from occamfit.core.conditions import AtMost, OneOf, Until
from occamfit.core.record import Record
from occamfit.export.formats import render
from tests.core.building import chain, stump
from tests.export.examples import Case, cases, exported_python, header_of

GAPS = [None, "", " na ", "#N/A", float("nan"), np.nan, pd.NA, pd.NaT, Decimal("NaN")]
CELLS = {
    "number": [
        *("12%", "13%", "$1,200.50", "(3)", "−1", "0,125", "1.234", "1e-3", " 0.12 ", "-999.0"),
        *(0, 1, Decimal("0.12"), np.float32(0.12), np.int64(1), np.float64(0.12), -999),
    ],
    "date": [
        *("2024-02-29", "1 March 2024", "Feb 29, 2024 11:59 pm", "29/02/2024", "2024-03"),
        *(date(2024, 2, 29), pd.Timestamp("2024-03-01"), np.datetime64("2024-02-29T23:59:59.9999")),
        datetime(2024, 3, 1, 1, tzinfo=timezone(timedelta(hours=2))),
    ],
    "text": ["STRASSE", " Straße\t", "e\u0301", "É", "None", 7, 7.0, "7.00", "07", True, np.True_],
}


def record_for(kind, missing=False):
    header = header_of({"x": kind}, na=("NA", "#N/A", "-999"))
    condition = {
        "number": AtMost("x", 0.12, missing),
        "date": Until("x", "2024-02", missing),
        "text": OneOf("x", ("strasse", "é", "7", "true"), missing),
    }
    return Record(stump(header, condition[kind], "a", "b"))


@pytest.mark.parametrize("form", ["tree", "scorecard", "prototypes"])
@settings(max_examples=40)
@given(data=st.data())
def test_it_agrees_with_predict_on_every_row(form, data):
    case = data.draw(cases(form))
    predict, expected = exported_python(case.record), case.expected()
    found = list(map(predict, case.rows))
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))
    as_text = [
        {name: "" if it is None else str(it) for name, it in row.items()} for row in case.rows
    ]
    kept = [at for at, row in enumerate(as_text) if "nan" not in row.values()]
    assert [predict(as_text[at]) for at in kept] == [expected[at] for at in kept]


@pytest.mark.parametrize("kind", CELLS)
@pytest.mark.parametrize("missing", [False, True])
def test_cells_mean_what_they_mean_to_occamfit(kind, missing):
    record = record_for(kind, missing)
    predict = exported_python(record)
    for cell in CELLS[kind] + GAPS:
        assert [predict({"x": cell})] == Case(record, {"x": [cell]}).expected(), cell


@pytest.mark.parametrize(
    ("kind", "row", "complaint"),
    [
        ("number", {"y": 1}, "There is no column 'x'"),
        ("number", {"x": "many"}, "'many' is not a number"),
        ("number", {"x": True}, "True is not a number"),
        ("number", {"x": 2**53 + 1}, "too large to hold exactly"),
        ("number", {"x": "1,234"}, "two readings. Set decimal"),
        ("date", {"x": "01/03/2024"}, "two readings. Set date_order"),
        ("date", {"x": 5}, "is not a date"),
    ],
)
def test_it_refuses_the_cells_that_occamfit_refuses(kind, row, complaint):
    record = record_for(kind)
    with pytest.raises(ValueError, match=complaint):
        exported_python(record)(row)
    with pytest.raises(ValueError, match='"x"'):
        Case(record, {name: [cell] for name, cell in row.items()}).expected()


def test_infinity_is_refused_only_by_a_model_in_the_first_format():
    old, new = (
        Record(stump(header_of({"x": "number"}, version=it), AtMost("x", 0.0), "a", "b"))
        for it in (1, 2)
    )
    with pytest.raises(ValueError, match="infinite"):
        exported_python(old)({"x": float("inf")})
    with pytest.raises(ValueError, match='"x"'):
        Case(old, {"x": [float("inf")]}).expected()
    assert exported_python(new)({"x": float("inf")}) == "b"


def test_a_name_may_differ_in_capitals():
    assert exported_python(record_for("number"))({" X": 0, "other": object()}) == "a"


@pytest.mark.parametrize(("order", "answer"), [("dmy", "b"), ("mdy", "a")])
def test_it_runs_on_the_standard_library_alone(tmp_path, order, answer):
    source = render(record_for("date"), "python")
    (tmp_path / "rule.py").write_bytes(
        source.replace(b"date_order=None", f"date_order={order!r}".encode())
    )
    script = "import json, rule; print(json.dumps(rule.predict({'x': '01/03/2024'})))"
    output = subprocess.check_output([sys.executable, "-S", "-E", "-c", script], cwd=tmp_path)
    assert json.loads(output) == answer


def test_a_tree_of_any_depth_runs():
    conditions = [AtMost("x", limit) for limit in range(3000)]
    tree = chain(header_of({"x": "number"}, range(7)), conditions, [at % 7 for at in range(3001)])
    case = Case(Record(tree), {"x": [*range(0, 3100, 51), None]})
    assert list(map(exported_python(case.record), case.rows)) == case.expected()
