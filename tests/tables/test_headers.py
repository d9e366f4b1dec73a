"""Headers that are missing, short, repeated or of several rows, and rows that look empty."""

import pandas as pd
import pytest

from occamfit.tables.frames import from_frame
from occamfit.tables.reading import Dialect, Reading
from occamfit.tables.table import InputError

ROWS = [(at * 7 % 31, ["east", "west"][at % 2], ["no", "yes"][at % 3 > 0]) for at in range(24)]
BODY = "".join(f"{x},{ward},{y}\n" for x, ward, y in ROWS)
WORDS = "".join(f"{'high' if x > 9 else 'low'},{ward},{y}\n" for x, ward, y in ROWS)
HEADER = "x,ward,y\n"
EXPECTED = dict(zip(["x", "ward", "y"], map(list, zip(*ROWS, strict=True)), strict=True))


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
@pytest.mark.parametrize("name", ["r{}", "{}"])
def test_rows_named_as_r_writes_them(read, plain, separator, name):
    lines = [['"x"', '"ward"', '"y"']]
    lines += [[f'"{name.format(at)}"', str(x), f'"{w}"', y] for at, (x, w, y) in enumerate(ROWS)]
    table = read("".join(separator.join(line) + "\n" for line in lines))
    assert (plain(table), table.width) == (EXPECTED, 2)
    assert "only names the rows" in table.notices[0]


def test_unquoted_decimal_commas_are_not_taken_for_row_names(read):
    with pytest.raises(InputError, match="has 3 cells but line 2 has 4"):
        read(HEADER + "".join(f"{x},5,{ward},{y}\n" for x, ward, y in ROWS))


def test_a_repeated_column_counts_once_if_it_is_equal_in_every_row(read, plain):
    frame = pd.DataFrame(ROWS, columns=list(EXPECTED))[["x", "ward", "x", "y", "y"]]
    for table in read(frame.to_csv(index=False)), from_frame(frame.iloc[:, :3], EXPECTED["y"]):
        assert [*plain(table).values()] == [*EXPECTED.values()]
        assert (table.width, table.ignored) == (2, 0)
        assert 'Columns 1 and 3 are both named "x", and are equal' in table.notices[0]


def test_different_columns_of_one_name_are_refused_only_if_one_is_read(read, plain):
    text = "x,done,x,done,y\n95,1,95.0,2,a\n"
    with pytest.raises(
        InputError, match='2 and 4 are both named "done", but they differ on line 2'
    ):
        read(text)
    table = read(text, ignore=("done",))
    assert (plain(table), table.width, table.ignored) == ({"x": [95], "y": ["a"]}, 3, 2)


def test_a_header_above_a_saved_index_is_found_without_a_target(read, plain):
    assert plain(read(pd.DataFrame(EXPECTED).to_csv(), target=None)) == EXPECTED


def test_a_row_that_repeats_numbered_names_is_data(read):
    assert read("0,1,2\n1,1,0\n0,1,2\n", target="2").rows == 2


def test_header_rows_never_skips_data(read):
    with pytest.raises(InputError, match="--header-rows 2 would skip line 3, which is like"):
        read("Labs,Labs,\n" + HEADER + BODY, {"header_rows": 2})


@pytest.mark.parametrize(
    ("start", "name"), [(b"ARROW1\0\0", "Feather"), (b"X\n\0\0\0\3", "R's own files")]
)
def test_a_format_that_is_not_read_is_named(read, start, name):
    with pytest.raises(InputError, match=name):
        read(start + bytes(40))


@pytest.mark.parametrize("body", [BODY, WORDS, "1,1,0\n2,3,1\n4,5,0\n6,7,1\n"])
def test_a_missing_header_is_named(read, body):
    with pytest.raises(InputError, match=r"seems to have no header: line 1 .* --no-header"):
        read(body)


def test_a_missing_header_is_noticed_if_a_cell_passes_for_the_target(read):
    assert "seems to have no header" in read(BODY, target="no").notices[0]


@pytest.mark.parametrize("header", ["0,1,2\n", "2023,2024,y\n"])
def test_numbers_can_be_names(read, header):
    assert read(header + "5,6,0\n7,8,1\n9,3,0\n", target=None).notices == ()


def test_no_header_numbers_the_columns(read, plain):
    table = read("Trial 7\n" + BODY, {"header_rows": 0}, target="column 3")
    assert plain(table) == {f"column {at}": it for at, it in enumerate(EXPECTED.values(), 1)}
    later = {"target": None, "kinds": {"column 1": "number"}, "reading": table.reading}
    for text in BODY, "column 1,column 2,column 3\n" + BODY:
        assert plain(read(text, infer_others=False, **later)) == {"column 1": EXPECTED["x"]}


@pytest.mark.parametrize("further", [["Response"], ["Which?", "{QID}"]])
def test_further_rows_of_a_header_are_named_with_the_flag(read, further):
    text, rows = HEADER + "".join(f"{it},{it},{it}\n" for it in further), len(further) + 1
    with pytest.raises(InputError, match=f"line 2 .* --header-rows {rows} skips it"):
        read(text + WORDS)
    with pytest.raises(InputError, match=r'"x", line 2: .* --header-rows 2, or more'):
        read(text + BODY)
    assert read(text + WORDS, {"header_rows": 1}).rows == len(ROWS) + len(further)


def test_a_second_header_in_a_frame_is_noticed():
    frame = pd.DataFrame(line.split(",") for line in ("a,b,c\n" + WORDS).split())
    assert "row 1 are in no other row" in from_frame(frame[[0, 1]], frame[2]).notices[0]


def test_a_model_skips_the_second_header_that_it_knows_and_never_a_row_of_data(read, plain):
    text = HEADER + "Dose,Where?,Cured?\n" + BODY
    table = read(text, {"header_rows": 2})
    assert plain(table) == EXPECTED
    later = {"kinds": {"ward": "text"}, "infer_others": False, "reading": table.reading}
    for saved in text, HEADER + BODY:
        assert plain(read(saved, **later))["ward"] == EXPECTED["ward"]


def test_further_rows_are_known_by_columns_that_the_model_does_not_use(read):
    text = HEADER + "Dose,,Cured?\n" + BODY
    later = {"kinds": {"ward": "text"}, "reading": read(text, {"header_rows": 2}).reading}
    assert read(text, target=None, infer_others=False, **later).rows == len(ROWS)


def test_a_stored_separator_beats_one_that_only_gives_more_columns(read):
    text, flags = "a,b,c;yes\nd,e,f;no\n", {"header_rows": 0, "separator": ";"}
    reading = read(text, flags, target="column 2").reading
    assert read(text, target="column 2", reading=reading).target.classes == ("no", "yes")


def test_a_stored_separator_is_preferred_but_not_forced(read, plain):
    reading = Reading(dialect=Dialect(separator=":"))
    for separator in ":;":
        assert plain(read((HEADER + BODY).replace(",", separator), reading=reading)) == EXPECTED


def test_a_stored_encoding_is_named_but_not_forced(read, plain):
    reading = Reading(dialect=Dialect(encoding="cp1252"))
    assert plain(read("x,y\né,a\n", reading=reading))["x"] == ["é"]
    with pytest.raises(InputError, match='was read with --encoding "cp1252"'):
        read("x,y\né,a\n".encode("cp1252"), reading=reading)


def test_quoted_gaps_at_the_end_of_a_single_column_are_rows(read, plain):
    assert plain(read('x\n150\n""\n""\n', target=None)) == {"x": [150, None, None]}
    table = read('x\n150\n""\n\n', target=None)
    assert plain(table) == {"x": [150, None]}
    assert "Blank lines at the end are skipped: 1" in table.notices[0]


@pytest.mark.parametrize("line_break", ["\r\n", "\n", "\r"])
def test_a_line_break_in_a_cell_is_kept(read, line_break):
    text = f'x,y\r\n"a{line_break}b",c\r\n"d" ,"e" \r\n'
    assert read(text, keep=("x",)).kept == {"x": [f"a{line_break}b", "d"]}
