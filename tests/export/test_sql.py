"""Exported SQL, run in real databases against `predict`."""

import math
from dataclasses import replace
from datetime import date

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from occamfit.core.conditions import AtMost, OneOf, Until
from occamfit.core.forms.prototypes import Axis, Prototype, Prototypes
from occamfit.core.forms.scorecard import Rate, Scorecard
from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.core.record import Record
from occamfit.export.code.dialects import DIALECTS
from occamfit.export.formats import render
from occamfit.tables.table import InputError
from tests.core.building import chain, stump
from tests.export.databases import SQL_TYPES
from tests.export.examples import AWKWARD, Case, cases, header_of, random_tree


def stump_on(condition, kind, **options):
    return Record(stump(header_of({condition.column: kind}, **options), condition, "a", "b"))


def assert_agrees(database, record, sql_type, cells):
    case = Case(record, {"x": cells})
    database.load(case.columns, {"x": sql_type})
    assert len(set(case.expected())) > 1
    assert database.predict(record) == case.expected()


@pytest.mark.parametrize("form", ["tree", "scorecard", "prototypes"])
@settings(max_examples=30)
@given(data=st.data())
def test_it_agrees_with_predict_on_every_row(database, form, data):
    case = data.draw(cases(form))
    database.load(case.columns, {name: SQL_TYPES[kind] for name, kind in case.kinds.items()})
    found, expected = database.predict(case.record), case.expected()
    assert found == expected
    # SQLite's booleans are integers.
    sqlite_boolean = database.dialect == "sqlite" and type(expected[0]) is bool
    assert set(map(type, found)) == {int if sqlite_boolean else type(expected[0])}


@settings(max_examples=15)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=20, max_size=20))
def test_every_float_is_written_exactly(database, floats):
    floats += [5e-324, 1.7976931348623157e308, -(2.0**63), 2.0**53 + 2, 0.1, 1e22, 1e23, 4.91e-06]
    literals = ", ".join(map(DIALECTS[database.dialect].literal, floats))
    assert list(database.connection.execute(f"SELECT {literals}").fetchone()) == floats


@pytest.mark.parametrize(
    ("sql_type", "threshold", "cells"),
    [
        ("BIGINT", 20250311.0, [20250311, 20250312, None]),
        ("INTEGER", 2.5, [2, 3, None]),
        ("DECIMAL(10, 4)", 0.3, ["0.2999", "0.3000", "0.3001"]),
        ("TEXT", 9.0, ["9", " 10 ", "1e-3", "9.000001", "", "NA", "nan", "?", None]),
    ],
)
def test_numbers_may_be_stored_in_other_types(database, sql_type, threshold, cells):
    assert_agrees(database, stump_on(AtMost("x", threshold, True), "number"), sql_type, cells)


@pytest.mark.parametrize(
    ("sql_type", "cells"),
    [
        ("DATE", [date(2024, 2, 29), date(2024, 3, 1), date(1, 1, 1), date(9999, 12, 31), None]),
        ("TIMESTAMPTZ", ["2024-02-29 23:59:59+00:00", "2024-02-29 19:00:00-05:00"]),
        ("TEXT", ["2024-02-29", "2024-03-01T05:29:59.9999+05:30", "2024-03-01T00:00:00Z", "NA"]),
    ],
)
def test_dates_may_be_stored_in_other_types(database, sql_type, cells):
    assert_agrees(database, stump_on(Until("x", "2024-02"), "date"), sql_type, cells)


@pytest.mark.parametrize("sql_type", ["INTEGER", "DOUBLE PRECISION"])
def test_codes_may_be_stored_as_numbers(database, sql_type):
    record = stump_on(OneOf("x", ("7",)), "text", spellings=("7.0", "8.0"))
    assert_agrees(database, record, sql_type, [7, 8, 70, None])


@pytest.mark.parametrize("words", [("true", "false"), ("t", "f"), ("Yes", "No"), ("1", "0")])
@pytest.mark.parametrize("keep_case", [False, True])
def test_a_loader_may_have_turned_words_into_booleans(database, words, keep_case):
    key = words[1] if keep_case else words[1].lower()
    record = stump_on(OneOf("x", (key,)), "text", spellings=words, keep_case=keep_case)
    database.load({"x": [True, False, None]}, {"x": "BOOLEAN"})
    assert database.predict(record) == ["b", "a", "b"]
    assert_agrees(database, record, "TEXT", [*words, "other", None])


@pytest.mark.parametrize(
    ("record", "cell"),
    [
        (stump_on(AtMost("x", 1.0), "number"), "12%"),
        (stump_on(Until("x", "2024"), "date"), "next week"),
    ],
)
def test_text_that_it_cannot_read_stops_the_query(database, record, cell):
    database.load({"x": [cell]}, {"x": "TEXT"})
    with pytest.raises(Exception, match=cell):
        database.predict(record)


def test_only_the_very_number_that_marks_a_gap_is_one(database):
    record = stump_on(AtMost("x", 0.0), "number", na=("-999",))
    assert_agrees(database, record, "DOUBLE PRECISION", [-999.0, math.nextafter(-999.0, 0)])
    assert_agrees(database, record, "TEXT", ["-999", "-999.00", "-998"])


def test_an_absent_column_stops_the_query(database):
    database.load({"other": ["Yes"]}, {"other": "TEXT"})
    with pytest.raises(Exception, match="colour"):
        database.predict(stump_on(OneOf("colour", ("yes",)), "text"))


def test_a_spelling_never_seen_is_the_same_category_as_the_comment_says(database):
    record = stump_on(OneOf("x", ("yes",)), "text")
    database.load({"x": ["YES", "yEs", "\tyes\xa0", "y es"]}, {"x": "TEXT"})
    assert database.predict(record) == ["a", "a", "a", "b"]
    assert b"Text is matched whatever its case and spacing" in render(record, "sql")


@pytest.mark.parametrize("deep_side", ["no", "yes"])
def test_a_tree_of_any_depth_runs(database, deep_side):
    header, depth = header_of({"x": "number"}, range(3)), 1500
    limits = range(depth) if deep_side == "no" else range(depth, 0, -1)
    tree = chain(header, [AtMost("x", it) for it in limits], [at % 3 for at in range(depth + 1)])
    if deep_side == "yes":
        nodes = (
            it if isinstance(it, Leaf) else Split(it.condition, it.no, it.yes) for it in tree.nodes
        )
        tree = Tree(header, tuple(nodes))
    assert tree.depth == depth
    assert_agrees(database, Record(tree), "INTEGER", [*range(-1, depth + 2, 97), None])


def test_hundreds_of_prototypes_run(database):
    rows = tuple(Prototype("ab"[at % 2], (float(at),)) for at in range(601))
    model = Prototypes(header_of({"x": "number"}), "manhattan", (Axis("x", 1.0),), rows)
    assert_agrees(database, Record(model), "DOUBLE PRECISION", [0, 0.5, 151, 299.4, 600, None])


def test_a_scorecard_limits_huge_cells_as_predict_does(database):
    card = Scorecard(header_of({"x": "number"}), (), (Rate("x", 1e-30, 1000),), 0, "a", "b")
    assert_agrees(database, Record(card), "DOUBLE PRECISION", [1e308, -1e308, math.nan])


@pytest.mark.parametrize(
    ("classes", "sql_type", "labels"),
    [
        (("No", "O'Été"), "TEXT", ["no ", "NO", "O'Été", "o'été", "other", "NA", None]),
        (("no", "yes"), "BOOLEAN", [False, False, True, True, True, None, None]),
        ((False, True), "BOOLEAN", [False, False, True, True, True, None, None]),
        ((0, 1), "DECIMAL(2, 1)", [0, 0, 1, 1, 2, None, None]),
    ],
)
def test_the_second_query_counts_labelled_rows_and_errors(database, classes, sql_type, labels):
    record = Record(stump(header_of({"x": "number"}, classes), AtMost("x", 0.0), *classes))
    columns = {"x": [0, 1, 1, 1, 0, 0, 1], "target": labels}
    database.load(columns, {"x": "INTEGER", "target": sql_type})
    assert database.run(record, recount=True) == {"rows": [5], "errors": [2]}


def test_the_table_may_have_any_name_and_a_schema(database):
    record = stump_on(AtMost("x", 1.0), "number")
    database.load({"x": [1, 2]}, {"x": "INTEGER"}, table='my "table"; --')
    schema = "public" if database.dialect == "postgresql" else "main"
    assert database.predict(record, table=f'{schema}.my "table"; --') == ["a", "b"]


def test_a_column_called_prediction_does_not_hide_the_result(database):
    database.load({"prediction": [1, 2]}, {"prediction": "INTEGER"})
    assert database.run(stump_on(AtMost("prediction", 1.0), "number"))["prediction"] == ["a", "b"]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("recount", [False, True])
def test_it_is_one_select_under_a_comment_with_no_name_in_it(dialect, recount):
    record = random_tree(20, AWKWARD, AWKWARD[:3], AWKWARD)
    query = render(record, "sql", dialect=dialect, recount=recount, table=AWKWARD[6]).decode()
    # DuckDB's parser is PostgreSQL's, and takes SQLite's GLOB too.
    (statement,) = duckdb.extract_statements(query)
    assert statement.type == duckdb.StatementType.SELECT
    comment = query[: query.index("\nSELECT")]
    assert all(line.startswith("-- ") for line in comment.splitlines())
    assert not any(name in comment for name in AWKWARD)
    assert "at most" in comment
    assert "at most" not in render(replace(record, certificate=None), "sql").decode()


def test_what_sql_cannot_say_is_refused():
    twins = Record(stump(header_of({"Age": "number", "age": "number"}), AtMost("age", 1), "a", "b"))
    with pytest.raises(InputError, match='cannot tell "age"'):
        render(twins, "sql", dialect="duckdb")
    assert b'"age"' in render(twins, "sql", dialect="postgresql")
    with pytest.raises(InputError, match="NUL"):
        render(stump_on(AtMost("a\0", 1.0), "number"), "sql")
    with pytest.raises(InputError, match="NUL"):
        render(stump_on(OneOf("x", ("a\0",)), "text"), "sql")
    with pytest.raises(InputError, match="sqlite, duckdb, postgresql"):
        render(twins, "sql", dialect="oracle")
    with pytest.raises(InputError, match=r"SCHEMA\.NAME"):
        render(twins, "sql", dialect="postgresql", table="")
