import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from occamfit.tables.frames import from_frame
from occamfit.tables.table import InputError, Reading, Request

NOON = datetime(2024, 1, 2, 12)


def test_a_float_array_is_viewed_and_left_alone(plain):
    X = np.array([[1.0, -999], [np.nan, 4]])
    table = from_frame(X, [0, 1])
    assert all(np.shares_memory(column.values, X) for column in table.columns)
    assert plain(table) == {"x0": [1, None], "x1": [-999, 4], "target": [0, 1]}
    assert plain(from_frame(X, request=Request(reading=Reading(na=("-999",)))))["x1"] == [None, 4]
    assert X[0, 1] == -999
    assert X.flags.writeable


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([0.1], dtype=np.float32), [float(np.float32(0.1))]),
        (np.array([2**53, -3]), [2**53, -3]),
        (np.array([" 1", "NA", "2.5"]), [1, None, 2.5]),
        (np.array([b"a", b"B"]), ["a", "b"]),
        (np.array([True, False]), ["true", "false"]),
        (
            np.array(["1969-12-31T23:59:59.9999", "NaT"], "M8[us]"),
            [datetime(1969, 12, 31, 23, 59, 59, 999000), None],
        ),
        (np.array([1, "2", None, Decimal("0.5"), np.nan], dtype=object), [1, 2, None, 0.5, None]),
        (np.array([True, 1, "a", "b", 1.0], dtype=object), ["true", "1", "a", "b", "1"]),
        (np.ma.array([1.0, 2.0], mask=[False, True]), [1, None]),
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        (pd.Series([0.5, None], dtype="Float32"), [0.5, None]),
        (pd.Series([True, None], dtype="boolean"), ["true", None]),
        (pd.Series(["None", None, "?"], dtype="string"), ["none", None, None]),
        (pd.Series([2, None, 1], dtype="category"), ["2", None, "1"]),
        (pd.Series(pd.cut([1], [0, 2])).cat.as_unordered(), ["(0, 2]"]),
        (pd.Series([pd.NA, pd.NaT, date(2024, 1, 2)]), [None, None, datetime(2024, 1, 2)]),
        (pd.Series([NOON, None]).dt.tz_localize("Etc/GMT-2"), [NOON.replace(hour=10), None]),
        (pd.Series([NOON, None], dtype="timestamp[us][pyarrow]"), [NOON, None]),
        (pd.Series(pd.to_timedelta(["90s", None])), [90, None]),
        (pl.Series([1, None]), [1, None]),
        (pl.Series(["2024-01-02 12:00", None]), [NOON, None]),
        (pl.Series([NOON]).dt.replace_time_zone("Etc/GMT-2"), [NOON.replace(hour=10)]),
        (pl.Series(["2", None], dtype=pl.Categorical), ["2", None]),
        (pl.Series([None, None]), [None, None]),
        (pl.Series([None], dtype=pl.String), [None]),
    ],
)
def test_column_types(plain, values, expected):
    X = values[:, None] if isinstance(values, np.ndarray) else values.to_frame("x0")
    assert plain(from_frame(X)) == {"x0": expected}


def test_lists_and_other_frames(plain):
    expected = {"x0": [1, None], "x1": ["a", "b"]}
    assert plain(from_frame([[1, "a"], [None, "b"]])) == expected
    for make in (pa.table, pl.LazyFrame):
        assert plain(from_frame(make(expected))) == expected


def test_categoricals_and_booleans_are_declared_without_unused_categories():
    X = pd.DataFrame({"a": pd.Categorical([1], [1, 2]), "b": [True], "c": ["x"]})
    columns = from_frame(X).columns
    assert [column.declared for column in columns] == [True, True, False]
    assert [column.categories for column in columns] == [("1",), ("true",), ("x",)]


def test_frames_match_by_name_and_arrays_by_position(plain):
    request = Request(kinds={"b": "text", "a": "number"}, infer_others=False, optional={"b"})
    frame = pd.DataFrame({"a": [1], "extra": [{}], "b": [2]})
    assert list(plain(from_frame(frame, request=request)).items()) == [("b", ["2"]), ("a", [1])]
    assert plain(from_frame(frame[["a"]], request=request)) == {"a": [1]}
    for X in ([[2, 1]], pd.DataFrame([[2, 1]])):
        assert plain(from_frame(X, request=request)) == {"b": ["2"], "a": [1]}
    with pytest.raises(InputError, match='no column "a"'):
        from_frame(frame[["b"]], request=request)
    with pytest.raises(InputError, match="X has 1 features"):
        from_frame([[1]], request=request)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([True, False], (False, True)),
        (np.array([10, 2]), (2, 10)),
        (np.array([10.0, 2.0]), (2.0, 10.0)),
        (["10", "2"], ("10", "2")),
        (["0.5", "B"], ("0.5", "B")),
        ([1, "a"], ("1", "a")),
        ([2**60 + 1, 2**60], (2**60, 2**60 + 1)),
        (pd.Series([2, 1], dtype="category"), (1, 2)),
        (pl.Series([2, None]), (2,)),
        (np.array([[1], [0]]), (0, 1)),
    ],
)
def test_labels_come_back_as_given(y, classes):
    found = from_frame([[1], [2]], y).target.classes
    assert [(type(label), label) for label in found] == [(type(label), label) for label in classes]


def test_a_models_classes_may_be_fractions():
    table = from_frame([[1], [2]], np.array([1.5, 0.5]), request=Request(infer_others=False))
    assert table.target.classes == (0.5, 1.5)


def test_names_groups_and_unlabelled_rows(plain):
    table = from_frame(np.eye(3), pd.Series([1, np.nan, 0], name="died"), groups=[7, None, 7.0])
    assert (table.target.name, table.group.name, table.unlabelled) == ("died", "group", 1)
    assert table.group.categories == ("7",)
    assert plain(table)["x2"] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.array([[0, 1], [0, 2**53 + 1]])}, '"x1", row 2: .*exactly.*--categorical'),
        ({"X": [[0.5], [2**53 + 1]]}, "exactly"),
        ({"X": [[10**400]]}, "exactly"),
        ({"X": pl.DataFrame({"x": [2**53 + 1, None]})}, "exactly"),
        ({"X": pd.DataFrame({"x": pd.array([2**53 + 1, None])})}, "exactly"),
        ({"X": np.array([[1j]])}, "Complex"),
        ({"X": np.array([["20000-01-01"]], dtype="M8[D]")}, "years 1 to 9999"),
        ({"X": np.zeros(3)}, "2D"),
        ({"X": [[1, 2], [3]]}, "Row 2 has 1"),
        ({"X": pd.DataFrame([[1, 2]], columns=["a", "a"])}, 'both named "a"'),
        ({"X": [[1]], "y": [0, 1]}, "inconsistent"),
        ({"X": [[1]], "y": np.array([0.5])}, "Unknown label type: continuous"),
        ({"X": [[1]], "y": np.array([np.inf])}, "Unknown label type: continuous"),
        ({"X": [[1]], "y": [None]}, "No row has a label"),
        ({"X": [[1]], "groups": [None]}, "row 1: every row needs a group"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        from_frame(**arguments)


def test_a_cell_of_no_usable_type():
    with pytest.raises(TypeError, match=r"argument must be .* string.* number") as caught:
        from_frame([[1], [{"a": 1}]])
    assert isinstance(caught.value, InputError)


def test_pandas_needs_neither_pyarrow_nor_polars():
    script = """
import sys
sys.modules["pyarrow"] = sys.modules["polars"] = None
import pandas as pd
from occamfit.tables.frames import from_frame
X = pd.DataFrame({"a": ["x", None], "b": pd.array([1, None]), "c": pd.Categorical([1, 2])})
X["d"] = pd.date_range("2024", periods=2, tz="UTC")
print(*(column.kind for column in from_frame(X, X.c).columns))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["text", "number", "text", "date"]
