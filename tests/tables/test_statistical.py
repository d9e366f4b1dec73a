import gzip
import io
import sys
import zipfile
from datetime import date, datetime

import polars as pl
import pyreadstat
import pytest

from occamfit.core.hashing import row_hashes
from occamfit.core.header import Header
from occamfit.tables import limits
from occamfit.tables.files import read_table
from occamfit.tables.reading import ColumnReading, Reading
from occamfit.tables.table import InputError, Request

WRITERS = {
    "sav": (pyreadstat.write_sav, {}),
    "zsav": (pyreadstat.write_sav, {"compress": True}),
    "dta": (pyreadstat.write_dta, {}),
    "old dta": (pyreadstat.write_dta, {"version": 10}),
    "sas7bdat": (getattr(pyreadstat, "write_sas7bdat", None), {}),
    "xpt": (pyreadstat.write_xport, {}),
    "old xpt": (pyreadstat.write_xport, {"file_format_version": 5}),
}
CELLS = {
    "dose": [0.5, None, 162.0],
    "ward": ["North wing", "", "South wing"],
    "seen": [date(2024, 1, 2), None, date(1931, 12, 31)],
    "at": [datetime(2024, 1, 2, 3, 4, 5), None, datetime(1950, 5, 6)],
    "y": [1, 0, 1],
}


@pytest.fixture
def saved(tmp_path):
    def save(format, cells, **options):
        write, own = WRITERS[format]
        if write is None:
            pytest.skip("This pyreadstat cannot write the format.")
        write(pl.DataFrame(cells, strict=False), tmp_path / "saved", **own, **options)
        return (tmp_path / "saved").read_bytes()

    return save


@pytest.mark.parametrize("format", WRITERS)
def test_the_same_table_and_fingerprint_as_csv(saved, read, plain, format):
    table, csv = read(saved(format, CELLS)), read(pl.DataFrame(CELLS).write_csv())
    assert plain(table) == plain(csv)
    assert list(map(type, table.target.classes)) == [int, int]
    assert (row_hashes(Header.of(table), table) == row_hashes(Header.of(csv), csv)).all()


def test_from_archives_and_standard_input(saved, read, plain, monkeypatch):
    data, zipped = saved("sav", CELLS), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("survey.sav", data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    tables = read(gzip.compress(data)), read(zipped.getvalue()), read_table("-", Request("y"))
    assert list(map(plain, tables)) == [plain(read(pl.DataFrame(CELLS).write_csv()))] * 3


@pytest.mark.parametrize("format", ["sav", "dta"])
def test_value_labels(saved, read, plain, format):
    labels = {
        "sex": {1: "Man", 2: "Woman", 9: "Unused"},
        "age": {90: "90 or more"},
        "y": {1: "ill"},
    }
    cells = {"sex": [1, 2, None], "age": [30, 90, 41], "y": [1, 0, 1]}
    data = saved(format, cells, variable_value_labels=labels)
    with pytest.raises(InputError, match=r'"90 or more" is not a number.*--numeric "age" reads'):
        read(data)
    by_codes = Reading(columns={"age": ColumnReading(numeric=True)})
    assert plain(read(data, reading=by_codes)) == {
        "sex": ["man", "woman", None],
        "age": [30, 90, 41],
        "y": ["ill", "0", "ill"],
    }
    assert plain(read(data, kinds={"age": "text"}))["age"] == ["30", "90 or more", "41"]
    # A model's kinds may choose the codes to predict, but not where that could be certified.
    as_model = {"kinds": {"age": "number"}, "infer_others": False}
    assert plain(read(data, target=None, **as_model))["age"] == [30, 90, 41]
    with pytest.raises(InputError, match="It is a value label"):
        read(data, **as_model)


def test_declared_gaps(saved, read, plain):
    cells = {"x": [1, 98, 99, 2], "s": ["a", "x", "b", "a"], "y": [0, 1, 1, 0]}
    data = saved(
        "sav",
        cells,
        missing_ranges={"x": [{"lo": 98, "hi": 99}], "s": ["x"]},
        variable_value_labels={"x": {99: "Refused"}},
    )
    assert plain(read(data)) == cells | {"x": [1, None, None, 2], "s": ["a", None, "b", "a"]}
    tagged = {"x": pl.Series([1, "a", 2], dtype=pl.Object), "y": [0, 1, 1]}
    labels = {"x": {"a": "Refused"}}
    data = saved("dta", tagged, missing_user_values={"x": ["a"]}, variable_value_labels=labels)
    assert plain(read(data))["x"] == [1, None, 2]


@pytest.mark.parametrize(
    ("format", "shown_as", "stored", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 366, datetime(1961, 1, 1)),
        ("dta", "%tcDDmonCCYY_HH:MM", 1500, datetime(1960, 1, 1, 0, 0, 1, 500000)),
        ("dta", "%tm", -1, datetime(1959, 12, 1)),
        ("dta", "%tq", 5, datetime(1961, 4, 1)),
        ("dta", "%ty", 2024, 2024),
        ("sav", "MOYR8", 18 * 86400, datetime(1582, 11, 1)),
        ("sav", "DTIME11", 30 * 3600, 30 * 3600),
        ("xpt", "MONYY7.", 31, datetime(1960, 2, 1)),
        ("xpt", "DTDATE9.", 86400, datetime(1960, 1, 2)),
        ("xpt", "TIME8.", 30 * 3600, 30 * 3600),
    ],
)
def test_dates_and_durations(saved, read, plain, format, shown_as, stored, expected):
    data = saved(format, {"x": [float(stored), None], "y": [0, 1]}, variable_format={"x": shown_as})
    assert plain(read(data))["x"] == [expected, None]


def test_a_date_out_of_range(saved, read):
    with pytest.raises(InputError, match="outside the years 1 to 9999"):
        read(saved("dta", {"x": [1e200], "y": [0]}, variable_format={"x": "%td"}))


@pytest.mark.parametrize("format", WRITERS)
def test_a_file_that_is_cut_short(saved, read, format):
    data = saved(format, {"x": range(100), "y": [0, 1] * 50})
    with pytest.raises(InputError, match=r"(SPSS|Stata|SAS) file"):
        read(data[:-300])


def test_damage_that_crashes_the_library(saved, read):
    data = saved("sav", {"y": [0, 1]}, variable_value_labels={"y": {0: "no"}})
    with pytest.raises(InputError, match="SPSS file cannot be read"):
        read(data.replace(b"\x02no ", b"\x00no ")[:-8])


def test_a_transport_file_of_two_tables(saved, read):
    data = saved("old xpt", CELLS)
    with pytest.raises(InputError, match="several tables"):
        read(data + data[240:])


def test_another_encoding(saved, read, plain):
    data = saved("xpt", {"x": ["cafe"], "y": [0]}).replace(b"cafe", "café".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read(data)
    assert plain(read(data, {"encoding": "cp1252"}))["x"] == ["café"]


@pytest.mark.parametrize(
    ("format", "limit", "size"),
    [("zsav", "STATISTICAL_CELLS", 6), ("xpt", "STATISTICAL_CELLS", 6), ("dta", "COLUMNS", 2)],
)
def test_limits(saved, read, monkeypatch, format, limit, size):
    data = saved(format, {"x": [1, 2, 3], "y": [0, 1, 1]})
    monkeypatch.setattr(limits, limit, size)
    assert read(data).rows == 3
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(InputError, match=f"limit of {size - 1} "):
        read(data)


def test_compressed_text_counts_as_unpacked(saved, read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        read(saved("zsav", {"x": ["a" * 200] * 100, "y": [0] * 100}))


def test_without_the_extra(saved, read, monkeypatch):
    data = saved("dta", CELLS)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r'Stata files need .* pip install "\.\[stats\]"'):
        read(data)
