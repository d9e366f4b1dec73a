from datetime import datetime

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from occamfit.tables import parquet
from occamfit.tables.files import part_readers, read_table
from occamfit.tables.table import InputError, Reading, Request

VERSION_1 = Request(reading=Reading(version=1))
FRAME = pd.DataFrame({"x": [1, 2, 3]}, index=[5, 7, 11])


def write(path, **cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(cells), path)


def test_parts_and_folders_come_in_numeric_order(tmp_path, plain):
    names = ["m=2/part.2", "m=2/part.10", "m=10/part.1", "m=10/part.09", "m=10/part.a"]
    for at, name in enumerate(names):
        write(tmp_path / f"{name}.parquet", x=[at])
    assert plain(read_table(str(tmp_path), Request()))["x"] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("name", [None, "id"])
@pytest.mark.parametrize("library", ["pandas", "dask"])
def test_a_saved_index_is_left_out(tmp_path, plain, library, name):
    frame, path = FRAME.rename_axis(name), str(tmp_path / "saved")
    (dd.from_pandas(frame, npartitions=2) if library == "dask" else frame).to_parquet(path)
    table = read_table(path, Request())
    assert (plain(table), table.width) == ({"x": [1, 2, 3]}, 1)
    assert ['"id"' in it for it in table.notices] == [True] * bool(name)
    then = [name] if name else ["__null_dask_index__"] * (library == "dask")
    assert list(plain(read_table(path, VERSION_1))) == ["x", *then]


@pytest.mark.parametrize("index", [pd.Index([5, 7, 9]), pd.RangeIndex(5, 11, 2)])
def test_a_saved_index_can_be_named(tmp_path, plain, monkeypatch, index):
    monkeypatch.setattr(parquet, "_ROWS_IN_A_PART", 2)
    path = str(tmp_path / "saved")
    FRAME.set_axis(index.rename("id")).to_parquet(path)
    for request in (Request(target="ID"), Request(kinds={"id": "number"}, infer_others=False)):
        assert plain(read_table(path, request))["id"] == [5, 7, 9]
    assert read_table(path, Request(group="id")).group.categories == ("5", "7", "9")
    assert plain(read_table(path, Request(ignore=("id",)))) == {"x": [1, 2, 3]}
    parts = part_readers(path, Request(keep=("id",), infer_others=False))
    assert [part().kept["id"] for part in parts] == [["5", "7"], ["9"]]


@pytest.mark.parametrize("given", [".", "t", "t/data", "t/data/site=a"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        ("metadata/00001-ab.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_table_with_a_log_is_refused(tmp_path, given, log, kind):
    write(tmp_path / "t/data/site=a/part.parquet", x=[1])
    (tmp_path / "t" / log).parent.mkdir()
    (tmp_path / "t" / log).touch()
    with pytest.raises(InputError, match=f"{kind} table"):
        read_table(str(tmp_path / given), Request())
    old = read_table(str(tmp_path / given), VERSION_1)
    assert old.rows == 1
    assert f"{kind} table" in old.notices[0]


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_timestamps_far_from_today(tmp_path, plain, store_schema):
    moments = [datetime(1, 1, 1), datetime(1969, 1, 2, 3, 4, 5, 6000), None, datetime(9999, 12, 31)]
    path, options = str(tmp_path / "spark"), {"use_deprecated_int96_timestamps": True}
    pq.write_table(pa.table({"t": moments}), path, store_schema=store_schema, **options)
    if pl.__version__.startswith("1.") and not store_schema:
        with pytest.raises(InputError, match="polars>=2"):
            read_table(path, Request())
        return
    assert plain(read_table(path, Request()))["t"] == moments
    if not store_schema:
        old = read_table(path, VERSION_1)
        assert plain(old)["t"][-1].year == 2262
        assert "misread" in old.notices[0]


def test_nanoseconds_with_a_zone_are_floored(tmp_path, plain):
    write(tmp_path / "a", **{"*": pa.array([-1], pa.timestamp("ns", "Asia/Tokyo")), "x": [1]})
    table = read_table(str(tmp_path), Request())
    assert plain(table) == {"*": [datetime(1969, 12, 31, 23, 59, 59, 999000)], "x": [1]}


def test_names_are_never_patterns(tmp_path, plain):
    for at in (1, 2):
        write(tmp_path / f"%2A={at}/^b$=k/a.parquet", **{"^.*$": [at], "a": [3], "^a$": [0.5]})
    expected = {"^.*$": [1, 2], "a": [3, 3], "^a$": [0.5, 0.5], "*": [1, 2], "^b$": ["k", "k"]}
    assert plain(read_table(str(tmp_path), Request())) == expected


def test_a_files_name_is_never_a_pattern(tmp_path, plain):
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "a1.parquet")
    FRAME.rename_axis("id").to_parquet(tmp_path / "b.parquet")
    path = (tmp_path / "b.parquet").rename(tmp_path / "a[1].parquet")
    assert plain(read_table(str(path), Request())) == {"x": [1, 2, 3]}
