"""Cells that people write as numbers, gaps or one category, and what is said of the rest."""

import io
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from occamfit.tables.cells import date_readings, measurement_readings
from occamfit.tables.frames import from_frame
from occamfit.tables.inference import could_be_typed
from occamfit.tables.reading import USUAL_GAPS, ColumnReading, Dialect, Reading
from occamfit.tables.table import InputError, Request
from occamfit.tables.text import looks_typed, text_key
from tests.tables.test_cells import PIECES, seeded
from tests.tables.test_text_files import column

LARGEST = sys.float_info.max
AMOUNTS = list(range(11, 131, 7))
NUMERIC = Reading(columns={"x": ColumnReading(numeric=True)})


@pytest.fixture(params=["file", "pandas", "polars"])
def cells(request, read):
    """Read these cells as a column x, from a file and from each kind of frame."""

    def read_cells(values, **fields):
        values = list(map(str, values))
        if request.param == "file":
            return read(column(*values), **fields)
        make = pd.DataFrame if request.param == "pandas" else pl.DataFrame
        return from_frame(make({"x": values}), request=Request(**fields))

    return read_cells


def as_model(reading, kind="number"):
    return {"kinds": {"x": kind}, "infer_others": False, "reading": reading}


@pytest.mark.parametrize(
    ("written", "values", "unit"),
    [
        (["162 mg", "19mg", "3.5\xa0MG", "NA"], [162, 19, 3.5, None], "mg"),
        (["1,5 kg", "1,234 kg"], [1.5, 1.234], "kg"),
        (["37.5°C", "−2 °C"], [37.5, -2], "°C"),
        (["37℃", "38.5 ℃"], [37, 38.5], "℃"),
        (["45°", "90°"], [45, 90], "°"),
        (["4.5 10^9/L", "11 10^9/L"], [4.5, 11], "10^9/L"),
        (["5 µg", "6 ug"], [5, 6], "µg"),
        (["1 day", "12 days"], [1, 12], "days"),
        (["60 mL/min/1.73m2", "1e2 ml/min/1.73m2"], [60, 100], "ml/min/1.73m2"),
        (["120 mm Hg", "80 mm Hg"], [120, 80], "mm Hg"),
        (["35岁", "４０岁"], [35, 40], "岁"),
        (["1", ".", "2", "."], [1, None, 2, None], ""),
        (["1", "#DIV/0!", "#VALUE!", "#SPILL!", "#ref!"], [1, None, None, None, None], ""),
        (["1", "inf", "-Inf", "Infinity", "∞"], [1, LARGEST, -LARGEST, LARGEST, LARGEST], ""),
        (["１２．５", "\u200e7"], [12.5, 7], ""),
    ],
    ids=lambda it: ascii(it)[:30],
)
def test_numbers(cells, plain, written, values, unit):
    table = cells(written)
    assert plain(table)["x"] == values
    assert table.reading.of("x").unit == unit


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (["5 mg", "10 mg", "1 g"], 'mixes units, as in "1 g", "5 mg"'),
        (["5 m", "5 ms"], "mixes units"),
        (["5 mg", "6 mg", "7 mg", 8], 'only some cells have a unit.* --numeric "x"'),
        ([*AMOUNTS, *["3 months"] * 20], "only some cells have a unit.* as plain numbers.$"),
        (["<120"] * 30 + AMOUNTS, '"<120" is a limit.* --numeric "x"'),
        (["≥ 60"] * 5 + [20, 30], '"≥ 60" is a limit'),
        (["<5 mg"] * 5 + ["20 mg", "30 mg"], '"<5 mg" is a limit'),
        ([f"{it:03}" for it in AMOUNTS], '"011" has a leading zero.* --numeric "x"'),
        (["-"] * 30 + AMOUNTS, 'many cells are numbers, but 30 are not.* --also-na "x=-"'),
        (["not done"] * 9 + [1, 2, 3], '--also-na "x=not done"'),
        (["--"] * 9 + [f"2024-01-0{it}" for it in "123"], "many cells are dates"),
        ([f"{it}g" for it in AMOUNTS], '"g" may be a unit.* --numeric "x"'),
        ([f"~{it}" for it in AMOUNTS], 'hold a number.* "~'),
        ([f"USD {it}" for it in AMOUNTS], "hold a number"),
        ([f"{it}/80" for it in AMOUNTS], "hold a number"),
        ([f"{it} (H)" for it in AMOUNTS], "hold a number"),
    ],
    ids=lambda it: ascii(it)[:30],
)
def test_numbers_that_become_categories_are_noticed(cells, written, said):
    table = cells(written)
    (notice,) = table.notices
    assert table.columns[0].kind == "text"
    assert notice.startswith('Column "x" is read as categories')
    assert pd.Series([notice]).str.contains(said).all()
    assert cells(written, kinds={"x": "text"}).notices == ()


@pytest.mark.parametrize(
    "written",
    [
        ["1st", "2nd", "3rd", "Crew"],
        ["1", "2a", "2b", "3a"],
        ["<20", "20-30", ">30"],
        ["Ward 1", "Ward 2", "Ward 3"],
        [f"R{it:02}" for it in range(16)],
        ["+", "-", "++"],
        ["3 May", "4 May"],
        ["1A", "2A", "3A"],
        ["1½", "2½"],
        ["3 pm", "4 pm"],
        ["A+", "A-", "A", "AB"],
    ],
    ids=lambda it: it[0],
)
def test_ordinary_categories_are_not(cells, written):
    table = cells(written * 3)
    assert (len(table.columns[0].categories), table.notices) == (len(written), ())


def test_numeric_reads_zeros_limits_and_one_unit(cells, plain):
    table = cells(["007", "<5", ">= 90 mg", "12 mg"], reading=NUMERIC, from_flags=True)
    assert plain(table)["x"] == [7, 5, 90, 12]
    assert table.reading.of("x") == ColumnReading(numeric=True, unit="mg")
    assert table.notices == (
        'Column "x": a limit, such as "<5", is read as a value.',
        'Column "x": cells with no unit are taken to be in "mg".',
    )
    with pytest.raises(InputError, match=r'"1 g" is not a number.*unit, "mg"'):
        cells(["5 mg", "6 mg", "1 g"], reading=NUMERIC, from_flags=True)
    with pytest.raises(InputError, match="both numbers and text"):
        cells([1], reading=NUMERIC, kinds={"x": "text"})


def test_a_few_limits_are_refused_with_the_flag(cells):
    with pytest.raises(InputError, match=r'"<5" is not a number. --numeric "x"'):
        cells([*AMOUNTS, "<5"])


def test_a_model_takes_its_own_unit_or_none(cells, plain):
    in_mg = as_model(cells(["1 mg"]).reading)
    assert plain(cells(["2 MG", 3], **in_mg))["x"] == [2, 3]
    with pytest.raises(InputError, match=r'"2 g" is not a number.*unit, "mg"'):
        cells(["2 g"], **in_mg)
    with pytest.raises(InputError, match=r'"2%" is not a number.*unit, "mg"'):
        cells(["2%"], **in_mg)
    with pytest.raises(InputError, match=r'"2 g" is not a number. Convert it to a plain number'):
        cells(["2 g"], **as_model(Reading()))
    with pytest.raises(InputError, match=r'"<2" is not a number.*fit again with --numeric'):
        cells(["<2"], **as_model(Reading()))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (["8.7%", "9.1"], 'mixes units, as in "8.7%", "9.1"'),
        (["$5", "£7"], 'mixes units, as in "$5", "£7"'),
        (["5 mU/L", "5 MU/L"], '"MU/L" is taken for the unit "mU/L"'),
        (["4 West", "5 West"], 'the unit "West". If they are categories, --categorical'),
        (["EU", "NA", "APAC"], '"NA" is read as a gap. If it is a category, pass --na ""'),
        (["Na", "K", "Cl"], '"Na" is read as a gap'),
    ],
    ids=lambda it: ascii(it)[:20],
)
def test_a_doubtful_reading_is_noticed(cells, written, said):
    assert said in cells(written).notices[0]


@pytest.mark.parametrize("written", [["5%", "0"], ["$5", "7"], ["YES", "NA", "NO"], ["a", "NA"]])
def test_a_plain_one_is_not(cells, written):
    assert cells(written).notices == ()


def test_held_out_rows_cannot_quietly_make_text_of_measurements(cells):
    (x,) = cells(["1 mg", "2 mg", "3", "1 g"]).columns
    answers = [
        (could_be_typed(it), could_be_typed(it, True)) for it in map(x.take, [[0, 1], [0, 2]])
    ]
    assert answers == [(True, True), (False, True)]
    assert not could_be_typed(x, even_codes=True)


@seeded
@given(
    st.lists(st.sampled_from([*PIECES, "mg", "inf", "°", "５", "\u200b", "−", "²"])).map("".join)
)
@example("162 mg")
@example("−Inf")
@example("İnf")
def test_whatever_can_be_a_measurement_looks_typed_and_is_no_date(cell):
    if measurement_readings(cell, None, limits=False):
        assert looks_typed(text_key(cell, keep_case=False))
        assert looks_typed(text_key(cell, keep_case=True))
        assert not date_readings(cell)


def test_infinity_in_arrays(plain):
    X = np.array([[1.0], [np.inf], [-np.inf], [np.nan]])
    for given_as in X, X.astype(np.float32), X.astype(object), pl.DataFrame(X, ["x0"]):
        table = from_frame(given_as)
        assert plain(table)["x0"] == [1, LARGEST, -LARGEST, None]
        assert "Infinity counts as above every threshold" in table.notices[0]
    assert np.isinf(X[1:3]).all()


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([*AMOUNTS, -999], "-999"),
        ([*AMOUNTS, 9999, 9998], "9999"),
        ([*AMOUNTS, 999.9], "999.9"),
        ([*AMOUNTS, -1], "-1"),
        ([0, 1, 0, 1, 9, 9], "9"),
        ([f"{it} mg" for it in (*AMOUNTS, -999)], "-999 mg"),
        (["2024-01-01", "2024-06-01", "1900-01-01"], "1900-01-01"),
    ],
    ids=lambda it: ascii(it)[-20:],
)
def test_a_sentinel_is_noticed_with_the_flag_that_empties_it(cells, values, code):
    (notice,) = cells(values).notices
    assert f'--also-na "x={code}"' in notice
    listed = Reading(columns={"x": ColumnReading(na=(code,))})
    assert cells(values, reading=listed).columns[0].gaps().sum() == list(map(str, values)).count(
        code
    )


@pytest.mark.parametrize("values", [range(18, 100), range(10), range(-1, 30), [-1, 0, 1], [0, 99]])
def test_ordinary_extremes_are_not(cells, values):
    assert cells([*values] * 2).notices == ()


def test_a_sentinel_among_the_labels_is_noticed_with_a_flag_that_a_shell_leaves_alone(read):
    (notice,) = read("x,$y\n1,0\n2,1\n3,-999\n", target="$y").notices
    assert notice.endswith("add --also-na '$y=-999'.")


CODED = "level,ward,visits,y\n99,NA,99,a\n5,east,99.0,b\n7,west,1,a\n"


def test_na_replaces_the_list_and_says_what_that_changed(read, plain):
    table = read(CODED, reading=Reading(na=("99",)), from_flags=True)
    assert plain(table)["level"] == [None, 5, 7]
    assert plain(table)["ward"] == ["na", "east", "west"]
    everywhere, replaced = table.notices
    assert '"level" (1 cell), "visits" (2 cells). --also-na' in everywhere
    assert 'now a value: "NA" in "ward". --also-na' in replaced


def test_a_word_for_one_column(read, plain):
    def reading(name):
        return Reading(columns={name: ColumnReading(na=("99",))})

    table = read(CODED, reading=reading("VISITS"), from_flags=True)
    assert [it[0] for it in plain(table).values()] == [99, None, None, "a"]
    assert table.reading == reading("visits")
    with pytest.raises(InputError, match=r'no column "vists". Did you mean "visits"'):
        read(CODED, reading=reading("vists"), from_flags=True)


def test_a_word_that_matches_nothing_is_reported(read):
    own = Reading(columns={"visits": ColumnReading(na=("97,98,99",))})
    assert (
        'No cell of "visits" is "97,98,99"' in read(CODED, reading=own, from_flags=True).notices[-1]
    )
    everywhere = Reading((*USUAL_GAPS, "-1"))
    assert "No cell has a number" in read(CODED, reading=everywhere, from_flags=True).notices[-1]


def test_the_notice_of_unlabelled_rows_names_the_word(read):
    text = "x,y\n1,NA\n2,EU\n3,NA\n4,\n"
    for table in read(text), from_frame([[1]] * 4, ["NA", "EU", "NA", None]):
        assert '"NA" in 2 rows. To keep it as a class, pass --na ""' in table.notices[1]
    assert read(text, reading=Reading(na=())).target.classes == ("EU", "NA")


def test_years_of_two_digits(cells, read, plain):
    (notice,) = cells(["25/03/65", "25/03/70"]).notices
    assert '"25/03/70" is in 1970 and "25/03/65" is in 2065. If that is wrong' in notice
    assert "--years-from" in cells(["25-Mar-44", "25-Mar-52"]).notices[0]
    assert cells(["25/03/21", "25/03/24"]).notices == ()
    assert cells(["25/03/1970", "25/03/2005"]).notices == ()
    table = read(column("25/03/65", "25/03/70", "25/03/29"), {"years_from": 1930})
    assert plain(table)["x"] == [datetime(year, 3, 25) for year in (1965, 1970, 2029)]
    assert table.notices == ()


@pytest.mark.parametrize(
    "other",
    [
        *("St\xa0Mary's - east", "St  Mary's - east", "St\tMary's - east", "St\r\nMary's - east"),
        *("St Mary’s – east", "St Ma\xadry's - east\u200b", "Ｓｔ\u3000Mary's - east"),
    ],
    ids=ascii,
)
def test_categories_that_look_the_same_are_one(cells, other):
    for reading in Reading(), Reading(keep_case=True):
        table = cells(["St Mary's - east", other], reading=reading)
        assert len(table.columns[0].categories) == 1
        assert table.notices[-1].endswith("are read as one value.")


@pytest.mark.parametrize("other", ["North wing.", "north-wing", "Northwing", "north_wing"])
def test_categories_that_nearly_do_are_noticed(cells, read, other):
    labelled = read(f"x,y\n1,North wing\n2,{other}\n")
    for table in cells(["North wing", other]), labelled:
        (notice,) = table.notices
        assert f'"{other}"' in notice
        assert "are two values" in notice


ORDER = ["low", "medium", "high", "extreme"]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x": pd.Categorical(["high", "low", None], ORDER, ordered=True)}),
        pl.DataFrame({"x": pl.Series(["high", "low", None], dtype=pl.Enum(ORDER))}),
        pa.table({"x": pa.DictionaryArray.from_arrays([2, 0, None], ORDER, ordered=True)}),
    ],
    ids=["pandas", "polars", "arrow"],
)
def test_an_ordered_categorical_is_read_along_its_order(cells, plain, X):
    table = from_frame(X)
    assert plain(table)["x"] == [3, 1, None]
    assert table.reading.of("x").levels == tuple(ORDER)
    later = cells(["EXTREME", "medium", "mild"], **as_model(table.reading))
    assert plain(later)["x"] == [4, 2, None]
    assert '"mild", which is none of the model\'s ordered levels' in later.notices[0]
    assert plain(from_frame(X, request=Request(kinds={"x": "text"})))["x"] == ["high", "low", None]


def test_parquet_keeps_an_order_or_says_that_it_is_lost(read):
    cells = pd.Series(pd.Categorical(["high", "low"], ORDER, ordered=True))
    lost = read(pd.DataFrame({"x": cells}).to_parquet(), target=None)
    assert 'cannot be read from Parquet, so it is not used: "x"' in lost.notices[0]
    pl.DataFrame({"x": cells.tolist()}, {"x": pl.Enum(ORDER)}).write_parquet(saved := io.BytesIO())
    kept = read(saved.getvalue(), target=None)
    assert (kept.reading.of("x").levels, kept.notices) == (tuple(ORDER), ())


def test_levels_that_are_numbers_are_matched_and_not_measured(read, plain):
    X = pd.DataFrame({"x": pd.Categorical([10, 30], [30, 20, 10], ordered=True)})
    request = as_model(from_frame(X).reading)
    assert plain(read("x,y\n10,a\n20.0,a\n", **request))["x"] == [3, 2]
    assert plain(from_frame(np.array([[10.0], [20.0]]), request=Request(**request)))["x"] == [3, 2]


@pytest.mark.parametrize(
    ("written", "stored", "values"),
    [
        (["1.234"], {"decimal": ","}, [1234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1.234", "0.5"], {"decimal": ","}, [1.234, 0.5]),
        (["01/02/2024"], {"date_format": "%d/%m/%Y"}, [datetime(2024, 2, 1)]),
        (
            ["1/2/2024", "1/13/2024"],
            {"date_format": "dmy"},
            [datetime(2024, 1, it) for it in (2, 13)],
        ),
        (["25/03/65"], {"years_from": 1930}, [datetime(1965, 3, 25)]),
    ],
)
def test_a_stored_flag_settles_what_a_later_table_leaves_open(
    cells, plain, written, stored, values
):
    kind = "number" if "decimal" in stored else "date"
    assert (
        plain(cells(written, **as_model(Reading(dialect=Dialect(**stored)), kind)))["x"] == values
    )


def test_a_point_that_was_found_to_mark_thousands_is_stored_for_its_column_alone(read, plain):
    text = "x,ratio,y\n1.234.567,5.742,a\n12.345,1.125,a\n"
    table = read(text)
    assert table.reading == Reading(columns={"x": ColumnReading(decimal=",")})
    again = read(text, kinds={"x": "number", "ratio": "number"}, reading=table.reading)
    assert (
        plain(again)
        == plain(table)
        == {"x": [1234567, 12345], "ratio": [5.742, 1.125], "y": ["a", "a"]}
    )


def test_a_stored_flag_yields_to_a_given_one_and_is_noticed_if_other_columns_differ(read, plain):
    request = as_model(Reading(dialect=Dialect(decimal=",")))
    table = read(column("1.234"), {"decimal": "."}, **request)
    assert (plain(table)["x"], table.reading.dialect.decimal) == ([1.234], ".")
    table = read("x,z,y\n1.234,0.5,a\n", **request)
    assert plain(table)["x"] == [1234]
    assert 'is read with --decimal ",", as the model\'s table was' in table.notices[0]


@pytest.mark.parametrize(
    "reading", [Reading(("9.999",)), Reading(columns={"x": ColumnReading(("9.999",))})]
)
@pytest.mark.parametrize("kind", ["number", "text"])
def test_a_word_with_two_readings_is_a_gap_whatever_the_kind(read, reading, kind):
    request = as_model(reading, kind)
    in_array = from_frame(np.array([[9.999], [0.5]]), request=Request(**request))
    for table in read(column("9.999", "0.5"), **request), in_array:
        assert table.columns[0].gaps().tolist() == [True, False]


def test_two_flags_may_spell_one_column_in_two_ways(read):
    flags = {"X": ColumnReading(numeric=True), "x": ColumnReading(na=("nd",))}
    table = read(column("<5", "nd"), reading=Reading(columns=flags), from_flags=True)
    assert table.reading.columns == {"x": ColumnReading(("nd",), numeric=True)}


@given(st.sampled_from([1, 2]), st.sampled_from([USUAL_GAPS, ()]), st.sampled_from([None, 0, 2]))
def test_a_reading_survives_json(version, na, rows):
    own = ColumnReading(("9",), True, "mg", ("a", "b"), ",")
    reading = Reading(na, True, version, {"x": own}, Dialect(decimal=",", header_rows=rows), ("q",))
    assert Reading.from_json(reading.to_json(), version) == reading
