import io
import re
import zipfile
from datetime import datetime, time

import pytest
import xlsxwriter

from occamfit.tables.table import InputError, Reading

VERSION_1 = Reading(version=1)


def workbook(cells, merged=(), formats=None, **options):
    """Cells by their names. The table is on the second sheet, to tell the sheets' XML apart."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        book.add_worksheet("notes").merge_range("A1:C9", "Read me")
        sheet = book.add_worksheet("data")
        for span in merged:
            sheet.merge_range(span, "")
        for name, value in cells.items():
            sheet.write(name, value, book.add_format({"num_format": (formats or {}).get(name, 0)}))
    return file.getvalue()


def edited(data, pattern, replacement):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name).decode()))
    return file.getvalue()


def one_cell(value, shown_as=0, **options):
    cells = {"C2": "x", "D2": "y", "C3": value, "D3": "a"}
    return workbook(cells, formats={"C3": shown_as}, **options)


def test_merged_cells_under_a_merged_title(read, plain):
    cells = {"B1": "Wards", "B4": "ward", "C4": "n", "D4": "y", "B5": "north", "B7": "south"}
    cells |= {"C5": 1.234, "C8": 2, "D5": "a", "D6": "b", "D7": "a", "D8": "b"}
    data = workbook(cells, ["B1:D2", "B5:B6", "B7:B20", "C5:C7"])
    table = read(data, {"decimal": ","})
    assert plain(table) == {
        "ward": ["north", "north", "south", "south"],
        "n": [1.234, 1.234, 1.234, 2],
        "y": list("abab"),
    }
    old = read(data, reading=VERSION_1)
    assert plain(old)["ward"] == ["north", None, "south", None]
    assert any("B5:B6" in it and "version 1" in it for it in old.notices)


def test_a_header_of_two_rows(read, plain):
    cells = {"A1": "y", "B1": "Pressure", "B2": "high", "C2": "low", "A3": "a", "B3": 2, "C3": 1}
    assert plain(read(workbook(cells, ["A1:A2", "B1:C1"]))) == {"high": [2], "low": [1], "y": ["a"]}


def test_rows_that_are_only_taller_are_not_repeated(read, plain):
    cells = {"A1": "x", "B1": "y", "A3": 1, "B3": "a", "A5": 2, "B5": "b"}
    data = workbook(cells, ["A1:A2", "B1:B2", "A3:A4", "B3:B4"])
    assert plain(read(data)) == {"x": [1, 2], "y": ["a", "b"]}


def test_a_banner_across_the_table_is_no_label(read, plain):
    table = read(workbook({"A1": "x", "B1": "y", "A2": "Men", "A3": 1, "B3": "a"}, ["A2:B2"]))
    assert plain(table) == {"x": [1], "y": ["a"]}
    assert any("A2:B2" in it for it in table.notices)


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize(
    ("value", "shown_as", "expected"),
    [
        (1.5, "[h]:mm:ss", 129_600),
        (-0.25, "[Red][hh]:mm", -21_600),
        (0.25, 46, 21_600),
        (0.001, "mm:ss.0", 86.4),
        (0.25, '0.00" [h]"', 0.25),
        ("NA", "[h]:mm", None),
        (time(6), "h:mm:ss", "06:00:00"),
        (datetime(2024, 1, 2), "yyyy-mm-dd", datetime(2024, 1, 2)),
        (datetime(2024, 1, 2, 3, 4), "yyyy-mm-dd hh:mm:ss", datetime(2024, 1, 2, 3, 4)),
    ],
)
def test_durations_times_and_dates(read, plain, value, shown_as, expected, date_1904):
    assert plain(read(one_cell(value, shown_as, date_1904=date_1904)))["x"] == [expected]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (one_cell(1.5, "[h]:mm"), datetime(1900, 1, 1, 12)),
        (one_cell(time(6), "h:mm", date_1904=True), datetime(1904, 1, 1, 6)),
        (one_cell("=1+1"), 0),
    ],
    ids=["duration", "time", "formula"],
)
def test_version_1_keeps_its_reading(read, plain, data, expected):
    table = read(data, reading=VERSION_1)
    assert plain(table)["x"] == [expected]
    assert any("version 1" in it for it in table.notices)


@pytest.mark.parametrize("stored", ["<v>0</v>", "<v></v>", "<v />", ""])
def test_uncalculated_formulas(read, plain, stored):
    data = edited(one_cell("=1+1"), "</f><v>0</v>", f"</f>{stored}")
    with pytest.raises(InputError, match="never calculated, such as C3"):
        read(data)
    assert plain(read(data, ignore=("x",))) == {"y": ["a"]}


def test_calculated_formulas(read, plain):
    data = one_cell("=1+1")
    assert plain(read(edited(data, "</f><v>0", "</f><v>2")))["x"] == [2]
    assert plain(read(edited(data, ' fullCalcOnLoad="1"', "")))["x"] == [0]
    assert plain(read(edited(data, "><f>.*?</v>", ' t="str"><f>""</f><v></v>')))["x"] == [None]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#FIELD!", "#GETTING_DATA", "#DIV/0!"])
@pytest.mark.parametrize("formula", ["", "<f>A1</f>", '<f t="shared" si="0"/>'])
def test_errors_are_gaps(read, plain, error, formula):
    table = read(edited(one_cell("=1+1"), "><f>.*?</v>", f' t="e">{formula}<v>{error}</v>'))
    assert plain(table)["x"] == [None]
    assert any("read as gaps: 1." in it for it in table.notices)
