import gzip
import io
import pickle
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from occamfit.tables import limits, parquet
from occamfit.tables.files import part_readers, read_table
from occamfit.tables.frames import from_frame
from occamfit.tables.table import InputError, Request

FRAME = pl.DataFrame(
    {
        "dose": [2e-12, 0.1234567890123456, None, 1e23],
        "count": [1, None, -3, 2**40],
        "seen": [date(2024, 1, 2), None, date(1999, 12, 31), date(2024, 1, 2)],
        "at": [datetime(2024, 1, 2, 3, 4, 5, 678000), None, None, datetime(2024, 5, 6)],
        "smoker": [True, False, None, True],
        "^code$": ["01234", "98101", "NA", 'R&D <"x">'],
        "empty": pl.Series([None] * 4, dtype=pl.String),
        "y": [1, 0, 1, None],
    }
)


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()


def in_every_format(frame):
    csv = frame.write_csv().encode()
    yield from (csv, gzip.compress(csv), saved(frame.write_parquet))
    yield frame.write_csv(separator="\t")
    yield frame.to_pandas().to_csv(index=False)
    yield workbook(data=[frame.columns, *frame.rows()])


@pytest.mark.parametrize("kinds", [{}, dict.fromkeys(["dose", "count", "seen", "smoker"], "text")])
def test_every_format_gives_the_same_table(read, plain, kinds):
    request = Request(target="y", kinds=kinds)
    frame = FRAME.with_columns(pl.col("dose").clip(0.001, 1)) if kinds else FRAME
    expected = plain(from_frame(frame, request=request))
    assert expected["seen"][0] == ("2024-01-02" if kinds else datetime(2024, 1, 2))
    assert plain(from_frame(frame.to_pandas(), request=request)) == expected
    for content in in_every_format(frame):
        assert plain(read(content, kinds=kinds)) == expected


@settings(
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.tuples(
            # A workbook's writer keeps 16 digits.
            st.none() | st.floats(-1e300, 1e300).map(lambda value: float(f"{value:.15g}")),
            st.none() | st.integers(-(10**15), 10**15),
            st.none() | st.dates(date(1901, 1, 1)),
            st.none() | st.text('aAé ,;"', max_size=4),
            st.sampled_from(["no", "yes"]),
        ),
        max_size=6,
    )
)
def test_random_tables_survive_every_format(read, plain, rows):
    first = (0.5, 1, date(2024, 1, 1), "a", "no")
    frame = pl.DataFrame([first, *rows], schema=list("fidty"), orient="row")
    expected = plain(from_frame(frame, request=Request(target="y")))
    for content in in_every_format(frame):
        assert plain(read(content)) == expected


def test_the_sheet_that_names_the_target_is_read_unless_another_is_asked_for(read, plain):
    book = workbook(
        notes=[["Read me"]], old=[["Title"], [], ["x", "y"], [1, "a"]], new=[["x"], [2]]
    )
    assert plain(read(book)) == {"x": [1], "y": ["a"]}
    assert any("--sheet" in notice for notice in read(book).notices)
    assert plain(read(book, {"sheet": "new"}, target=None)) == {"x": [2]}
    with pytest.raises(InputError, match=r'--sheet "other" .* "notes"'):
        read(book, {"sheet": "other"})


def test_a_workbooks_numbers_ignore_the_decimal_mark(read, plain):
    book = workbook(data=[["x", "y"], [1.234, "a"], ["1.234", "a"], ["3,5", "a"]])
    assert plain(read(book, {"decimal": ","}))["x"] == [1.234, 1234, 3.5]


def test_a_workbook_names_its_own_row(read):
    with pytest.raises(InputError, match='"x", row 6: "low"'):
        read(workbook(data=[[], [], ["x", "y"], [1, "a"], [2, "a"], ["low", "a"]]))


def test_damaged_files(read):
    with pytest.raises(InputError, match="Parquet data cannot be read"):
        read(saved(FRAME.write_parquet)[:-40])
    with pytest.raises(InputError, match="not a readable xlsx workbook"):
        read(workbook(data=[["y"]])[:-40])


def test_parts_add_up_to_the_whole(tmp_path, monkeypatch, plain):
    monkeypatch.setattr(parquet, "_ROWS_IN_A_PART", 2)
    frame = pl.DataFrame(
        {
            "t": list("abcdefg"),
            "d": ["1/2/2024"] * 6 + ["13/2/2024"],
            "y": ["p", "p", None, None, "q", "q", "r"],
        }
    )
    frame[:5].write_parquet(tmp_path / "a[1].parquet")
    frame[5:].select("y", "d", "t").write_parquet(tmp_path / "b.parquet")
    (tmp_path / "_SUCCESS").touch()
    request = Request(target="y", kinds={"t": "text", "d": "date"}, infer_others=False)
    readers = pickle.loads(pickle.dumps(part_readers(str(tmp_path), request)))
    parts = [reader() for reader in readers]
    assert [(part.rows, part.unlabelled) for part in parts] == [(2, 0), (0, 2), (1, 0), (2, 0)]
    whole = plain(read_table(str(tmp_path), request))
    assert whole["d"][0] == datetime(2024, 2, 1)
    assert whole == {name: [cell for part in parts for cell in plain(part)[name]] for name in whole}
    assert (
        sum(read().rows for read in part_readers(str(tmp_path), Request(infer_others=False))) == 7
    )


def test_folder_names_are_columns(tmp_path, plain):
    pl.DataFrame({"x": [1, 2], "site": ["a b", "c"]}).write_parquet(tmp_path, partition_by="site")
    for file in tmp_path.rglob("*.parquet"):
        pl.read_parquet(file, hive_partitioning=False).select("x").write_parquet(file)
    assert plain(read_table(str(tmp_path), Request())) == {"x": [1, 2], "site": ["a b", "c"]}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"x": [1.0], "y": [None]}, "No row has a label"),
        ({"x": [1.0], "y": [1], "z": [1]}, 'column "z"'),
        ({"x": ["1"], "y": [1]}, 'column "x"'),
    ],
)
def test_faults_in_parts(tmp_path, second, message):
    pl.DataFrame({"x": [1.0], "y": [None]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame(second).write_parquet(tmp_path / "b.parquet")
    request = Request(target="y", kinds={"x": "number"}, infer_others=False)
    with pytest.raises(InputError, match=message):
        read_table(str(tmp_path), request)


def test_a_faulty_cell_is_placed_in_its_part(tmp_path):
    for name, cells in {"a": ["1"], "b": ["2", "low"]}.items():
        pl.DataFrame({"x": cells}).write_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(InputError, match=r"row 2 of .*b\.parquet"):
        read_table(str(tmp_path), Request(kinds={"x": "number"}, infer_others=False))


def test_the_stated_limits(read):
    with pytest.raises(InputError, match="limit of 100,000 columns"):
        read("y" + ",x" * limits.COLUMNS)
    assert len(from_frame([[0]] * 1000, list(range(1000))).target.classes) == 1000
    with pytest.raises(InputError, match="limit of 1,000 classes"):
        from_frame([[0]] * 1001, list(range(1001)))
    longest = "a" * limits.CELL_CHARACTERS
    assert read(f"x,y\n{longest},a").rows == 1
    with pytest.raises(InputError, match="line 2 is over the limit of 131,072 characters"):
        read(f"x,y\n{longest}a,a")
    with pytest.raises(InputError, match="limit of 131,072 characters"):
        from_frame([[longest + "a"]])
    with pytest.raises(InputError, match="limit of 10,000,000 cells"):
        read(workbook(data=[["y"], *[[]] * 2000, [None] * 16000 + [1]]))


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("UNPACKED_BYTES", gzip.compress(b"y\n" * 51)),
        ("WORKBOOK_BYTES", workbook(data=[["y"]])),
        ("LINE_CHARACTERS", "y," * 51),
    ],
    ids=["gzip", "workbook", "line"],
)
def test_limits_on_size(read, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match="limit of 100 "):
        read(content)
