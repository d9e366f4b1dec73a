import csv
import gzip
import io
import sys
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from occamfit.tables.files import read_table
from occamfit.tables.inference import could_be_typed
from occamfit.tables.table import InputError, Reading, Request

CLEAN = "age,town,y\n30,Leeds,no\n41.5,York,yes\n,Leeds,yes\n"
EXPECTED = {"age": [30, 41.5, None], "town": ["leeds", "york", "leeds"], "y": ["no", "yes", "yes"]}
seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def column(*cells, separator=","):
    return f"x{separator}y\n" + "".join(f'"{cell}"{separator}a\n' for cell in cells)


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators": CLEAN.replace("\n", "\n,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("Leeds", ' "Leeds" '),
    "trailing empty column": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows only": CLEAN.replace("\n", ",\n").replace("y,", "y", 1),
    "titles": "Trial 7, arm B\n\nExported today\n" + CLEAN,
    "padded titles": "Trial 7,,\n,,\n" + CLEAN,
    "title that is the target": "y,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "saved index": "".join(map("{},{}\n".format, ["", 0, 1, 2], CLEAN.split())),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED)
def test_as_the_clean_file(read, plain, form):
    assert plain(read(SAVED[form])) == EXPECTED


def test_standard_input(monkeypatch, plain):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert plain(read_table("-", Request(target="y"))) == EXPECTED


def test_a_path_is_no_pattern(tmp_path):
    (tmp_path / "d1.csv").write_text(CLEAN)
    with pytest.raises(InputError, match=r"Cannot read .*d\[1\].csv"):
        read_table(str(tmp_path / "d[1].csv"), Request())


def test_the_header_is_the_row_that_names_the_models_columns(read, plain):
    text = "Trial 7,arm B,2024\n" + CLEAN
    kinds = {"town": "text", "AGE": "number", "weight": "number"}
    table = read(text, target=None, kinds=kinds, infer_others=False, optional={"weight"})
    assert list(plain(table).items()) == [("town", EXPECTED["town"]), ("AGE", EXPECTED["age"])]
    assert 'Column "age" is used for "AGE".' in table.notices


@pytest.mark.parametrize("name", ["y", "Y"])
def test_a_model_cannot_read_its_own_target(read, name):
    request = {"kinds": {name: "text"}, "infer_others": False}
    with pytest.raises(InputError, match="is the target itself"):
        read(CLEAN, **request)
    assert read(CLEAN, optional={name}, **request).columns == ()


def test_a_request_for_no_columns_counts_the_rows(read):
    table = read("Title\n" + CLEAN, target=None, infer_others=False)
    assert (table.rows, table.columns, table.width) == (3, (), 3)


def test_a_blank_line_in_a_single_column_is_a_gap(read, plain):
    assert plain(read("x\n1\n\n3\n\n", target=None)) == {"x": [1, None, 3]}


def test_ignored_kept_and_group_columns(read):
    table = read(CLEAN.replace("30", "030"), group="town", ignore=("age",), keep=("age",))
    assert (table.columns, table.width) == ((), 2)
    assert table.group.values.tolist() == [0, 1, 0]
    assert table.kept == {"age": ["030", "41.5", ""]}


def test_gap_words(read, plain):
    text = column("", "NA", "n/a", "NULL", "NaN", "#N/A", "?", "None")
    assert plain(read(text))["x"] == [None] * 7 + ["none"]
    reading = Reading(na=("-", "-999"))
    assert plain(read(column("NA", "-", ""), reading=reading))["x"] == ["na", None, None]
    assert plain(read(column("1", "-999.0", "-"), reading=reading))["x"] == [1, None, None]


@pytest.mark.parametrize(
    ("word", "kind", "cells"),
    [
        ("999", "number", ["9.99e2", "999.00", "$999", "999,0", "1"]),
        ("1900-01-01", "date", ["1 Jan 1900", "1900-01-01 00:00", "2024-01-01"]),
    ],
)
def test_a_gap_is_a_gap_whatever_the_kind(read, word, kind, cells):
    for each in (kind, "text"):
        (x,) = read(column(*cells), kinds={"x": each}, reading=Reading(na=(word,))).columns
        assert x.gaps().tolist() == [True] * (len(cells) - 1) + [False]


def test_spellings_merge_with_a_notice(read):
    text = column("Yes", "yes ", "YES", "YES", "caf\u00e9", "cafe\u0301")
    table = read(text)
    assert table.columns[0].categories == ("café", "yes")
    assert table.columns[0].spellings[1] == ("YES", "Yes", "yes ")
    assert "--keep-case" in table.notices[0]
    kept = read(text, reading=Reading(keep_case=True))
    assert kept.columns[0].categories == ("YES", "Yes", "café", "yes")


def test_the_target_is_found_whatever_its_case(read):
    table = read(CLEAN, target="Y")
    assert table.target.name == "y"
    assert table.notices == ('Column "y" is used for "Y".',)


@pytest.mark.parametrize(
    ("text", "dialect", "values"),
    [
        (column("1.441", "2.500"), {}, [1.441, 2.5]),
        (column("1.234", "0.5", separator=";"), {}, [1.234, 0.5]),
        (column("1.234", "0,5", separator=";"), {}, [1234, 0.5]),
        (column("1,234", "1,234,567"), {}, [1234, 1234567]),
        ("x;z;y\n1.234;3,5;a\n", {}, [1234]),
        (column("1,234"), {"decimal": ","}, [1.234]),
        (column("1,234"), {"decimal": "."}, [1234]),
        (column(*[1] * 30_000, 2.6), {}, [1] * 30_000 + [2.6]),
        (column("2e-8", "6e-8", 20250311, 20250312), {}, [2e-8, 6e-8, 20250311, 20250312]),
        (column("01234", "98101"), {}, ["01234", "98101"]),
        (column("<100", "none", "100"), {}, ["<100", "none", "100"]),
        (column("inf", "inf", "sup"), {}, ["inf", "inf", "sup"]),
        (column("1/2/2024", "13/2/2024"), {}, [datetime(2024, 2, 1), datetime(2024, 2, 13)]),
        (column("1/2/2024", "1/13/2024"), {}, [datetime(2024, 1, 2), datetime(2024, 1, 13)]),
        (column("1/2/2024"), {"date_format": "dmy"}, [datetime(2024, 2, 1)]),
        (column("1/2/2024"), {"date_format": "%m/%d/%Y %H:%M"}, [datetime(2024, 1, 2)]),
        (column("é").encode("cp1252"), {"encoding": "cp1252"}, ["é"]),
        (column("é").encode("utf-16"), {"encoding": "utf-16"}, ["é"]),
        (column("a", separator=":"), {"separator": ":"}, ["a"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_values(read, plain, text, dialect, values):
    assert plain(read(text, dialect))["x"] == values


def test_a_declared_kind_is_obeyed(read, plain):
    assert plain(read(column(1, 2.0), kinds={"x": "text"}))["x"] == ["1", "2"]
    assert plain(read(column("007"), kinds={"x": "number"}))["x"] == [7]
    with pytest.raises(InputError, match='line 2: "a" is not a date'):
        read(column("a"), kinds={"x": "date"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (column("1.234", separator=";"), '"x", line 2: "1.234" .* --decimal'),
        (column("2", "1,234"), '"x", line 3: "1,234" .* --decimal'),
        ('x,z,y\n1.234,"3,5",a\n', "--decimal"),
        (column("01/02/2024"), '"x", line 2: "01/02/2024" .* --date-format'),
        (column("1/2/2024", "13/1/2024", "1/13/2024"), "--date-format"),
        (column(1, 2, "high", 4), '"x", line 4: "high" is not a number.*--na.*--categorical'),
        (column("2024-01-01", "2024-01-02", "soon"), 'line 4: "soon" is not a date'),
        (column(1, 2, "1e999"), 'line 4: "1e999" is too large.*--categorical.*--ignore'),
        (column(1, 2**53 + 1), "line 3: .* exactly"),
        ('x,z,y\n1,"a\nb",a\n\n2,b,\n3,b,a\nlow,b,a\n', '"x", line 7: "low"'),
        (CLEAN + "5,York\n", 'line 5 has 2: .* column "y"'),
        (CLEAN + "5,York,no,7\n", 'line 5 has 4: "7" .* "y"'),
        (CLEAN + "5,5,York,\n", "line 5 has 4"),
        (CLEAN.replace("\n", ",\n") + "5,5,York,no\n", 'Column 4, line 5: "no"'),
        ("x,x,y\n1,2,a\n", 'Columns 1 and 2 are both named "x", but they differ on line 2'),
        (CLEAN + "Total,71.5,\n", '"age", line 5: "Total" marks a totals row'),
        (CLEAN + CLEAN, "header is repeated on line 5"),
        (CLEAN.replace("York", '"York'), "quotation mark on line 3"),
        (column("a", "é").encode("cp1252"), "line 3.*--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip file is damaged"),
        ("x,z\n1,2\n", 'no column "y"'),
        ("x,z\n1,y\n2,y\n", 'no column "y"'),
        ("x,y\n1,\n2,NA\n", "No row has a label"),
        ("x,y\n1,1\n2,0.5\n", 'line 3: "0.5" .*Unknown label type: continuous'),
        (" \n", "empty"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("flag", ["encoding", "separator", "decimal", "date_format"])
def test_a_bad_flag_is_named(read, flag):
    with pytest.raises(InputError, match="--" + flag.replace("_", "-")):
        read(CLEAN, {flag: "what"})


def test_what_might_hide_a_fault_is_noticed(read):
    assert "most cells are numbers" in read(column(1, 2, 3, 4, 5, "a", "b", "c")).notices[0]
    assert "several lines" in read('x,y\n",a\n",b\n').notices[0]


def test_unlabelled_rows_are_left_out_and_decide_nothing(read, plain):
    table = read("x,y\n1,a\nword,\n3,b\nmore,NA\n")
    assert plain(table) == {"x": [1, 3], "y": ["a", "b"]}
    assert (table.rows, table.unlabelled) == (2, 2)
    assert "2 rows have no label" in table.notices[0]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "-2", "10.0"], (-2, 10)),
        (["01", "1"], ("01", "1")),
        (["yes", "Yes ", "Yes ", "no", "No"], ("No", "Yes")),
        (["=1+1", "O'Neil", "1.5"], ("1.5", "=1+1", "O'Neil")),
    ],
)
def test_labels(read, labels, classes):
    for order in (labels, labels[::-1]):
        assert read("x,y\n" + "".join(f"1,{label}\n" for label in order)).target.classes == classes


def test_text_is_evident_only_from_cells_that_rule_out_other_kinds(read):
    (x,) = read(column(1, "2024-01-01", "a", "b", "007", "")).columns
    evident = [not could_be_typed(x.take(slice(at, at + 1))) for at in range(6)]
    assert evident == [False, False, True, True, True, False]
    assert not could_be_typed(x.take(slice(2)))
    assert could_be_typed(read(column(1), kinds={"x": "text"}).columns[0])


@seeded
@given(
    st.lists(st.tuples(*[st.text('a1,;|\t"\n ', max_size=6)] * 2), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_no_row_is_lost_or_changed(read, rows, separator, line_end):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end)
    writer.writerows([("p", "q", "y"), *((*row, "a") for row in rows)])
    kept = read(file.getvalue(), keep=("p", "q"), ignore=("p", "q")).kept
    for name, cells in zip("pq", zip(*rows, strict=True), strict=True):
        assert [cell.strip(" ") for cell in kept[name]] == [cell.strip(" ") for cell in cells]


@seeded
@given(st.text('xy1,;."\n\r -', max_size=30), st.sampled_from(["y", None]))
def test_any_text_is_read_or_refused_clearly(read, text, target):
    try:
        table = read(text, target=target)
    except InputError:
        return
    assert all(len(column.values) == table.rows for column in table.columns)
