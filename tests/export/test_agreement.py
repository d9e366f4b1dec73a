"""Exports agree with their model or refuse, over column types and the flags for reading."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest

from occamfit.core.conditions import AtMost, Below, IsMissing, OneOf, Until
from occamfit.core.forms.calibration import Calibration
from occamfit.core.forms.criteria import Criterion
from occamfit.core.forms.risk import Line, RiskScore
from occamfit.core.forms.scorecard import Bonus, Rate, Scorecard
from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.core.header import ColumnType, Header
from occamfit.core.record import Record
from occamfit.export.formats import render
from occamfit.tables.cells import LARGEST
from occamfit.tables.frames import from_frame
from occamfit.tables.reading import USUAL_GAPS, ColumnReading, Dialect, Reading
from tests.core.building import chain
from tests.export.databases import Database
from tests.export.examples import Case, exported_python, grown

DOUBLE, DECIMAL = "DOUBLE PRECISION", "DECIMAL(12, 3)"
NAME = "the column"


@dataclass(frozen=True)
class Column:
    """A kind of column: what a model asks of it, and the ways in which it may be stored."""

    kind: str
    asked: tuple
    """Thresholds, periods or categories."""
    texts: tuple = ()
    """Ordinary cells, on which every export must agree."""
    typed: dict = field(default_factory=dict)
    """The same for some SQL types: each cell of the model's table, and what a loader stores."""
    odd: tuple = ()
    """Cells that may stop an export. Each is a text, or a type, a cell and what is stored."""
    seen: tuple = ()
    own: ColumnReading = field(default_factory=ColumnReading)
    flags: dict = field(default_factory=dict)
    """What the reading must have."""

    def conditions(self, name, reading):
        if self.kind == "text":
            return [OneOf(name, (reading.key(it),)) for it in self.asked]
        return [(Until if self.kind == "date" else AtMost)(name, it) for it in self.asked]

    def storages(self):
        yield "TEXT", [(it, it) for it in (*self.texts, None)]
        for types, cells in self.typed.items():
            pairs = [it if isinstance(it, tuple) else (it, it) for it in (*cells, None)]
            yield from ((sql_type, pairs) for sql_type in types.split("|"))


def by_order(order, *dates):
    forms = {"dmy": "{d}{s}{m}{s}{y}", "mdy": "{m}{s}{d}{s}{y}"}
    return tuple(forms[order].format(d=d, m=m, y=y, s=s) for d, m, y, s in dates)


DAYS = (
    *[("01", "03", "2024", "/"), ("3", "1", "2024", "/"), ("29", "2", "2024 23:59", ".")],
    *[("1", "03", "2024 0:00", "-"), ("25", "03", "65", "/"), ("25", "03", "29", "/")],
    ("02", "01", "1900", "/"),
)
MOMENTS = datetime(2024, 3, 1), datetime(2024, 3, 1, 9, 30), datetime(2024, 3, 1, 9, 30, 0, 250000)
GAP_DAY = ColumnReading(na=("1900-01-02", "-999"))

COLUMNS = {
    "numbers": Column(
        "number",
        (-2.0, 0.1, 0.3, 2.5, 16.8, 1234.0),
        ("-2", "0.1", ".3", "0.30001", " 2.50\t", "1e3", "+1234", "1.234", "NA", "", "?"),
        {
            f"{DOUBLE}|{DECIMAL}|NUMERIC": (-2, 0.1, 0.101, 0.3, 2.5, 16.8, 1234, 1235),
            "INTEGER|BIGINT": (-2, 0, 3, 1234, 1235),
            "REAL": (-2, 0.09, 0.11, 2.5, 16.8, 16.9, 1234),
        },
        (
            *("12%", "$1,200.50", "(3)", "0,3", "1 234", "３", "5-"),
            *[("REAL", it, 0.1) for it in (0.1, float(np.float32(0.1)))],
            ("REAL", "0.3", 0.3),
            ("BOOLEAN", "1", True),
        ),
    ),
    "small thresholds": Column("number", (4.91e-06,), ("4.91e-06", "0.00000491", "4.92e-6")),
    "infinities": Column(
        "number",
        (-LARGEST, 0.0, LARGEST),
        ("inf", "-Inf", "+Infinity", "-∞", "1"),
        {f"{DOUBLE}|REAL": (np.inf, -np.inf, 1.0)},
        flags={"version": 2},
    ),
    "infinities beside ordinary thresholds": Column(
        "number",
        (0.0,),
        ("inf", "-Inf", "+Infinity"),
        {DOUBLE: (np.inf, -np.inf, np.nan)},
        ("∞",),
        flags={"version": 2},
    ),
    "decimal commas": Column(
        "number",
        (1.234, 2.0, 1234.0, 1e6),
        ("1.234", "1,234", "1,5", "1.234,5", "-1.234", "1.000.000", "1\xa0234,5", "12", "-999,0"),
        {f"{DOUBLE}|{DECIMAL}": (1.234, 1.5, 1234, -999)},
        ("1.5", "0.125", "1 234.567", "1234.567", "-999.000"),
        own=ColumnReading(na=("-999",)),
        flags={"decimal": ",", "version": 2},
    ),
    "decimal points": Column(
        "number",
        (1.234, 1234.0),
        ("1.234", "1,234", "1,234.5", "-12,345,678", "1 234"),
        odd=("1,5", "0,125", "1.234,5", "1 234,567", "1,23,456"),
        flags={"decimal": "."},
    ),
    "units and limits": Column(
        "number",
        (5.0, 99.0, 162.0),
        (
            "162 µg",
            "163µG",
            "162",
            "<5",
            "≤ 5 µg",
            ">162\xa0μg",
            "99",
            "99.0",
            "99 µg",
            "<99",
            "nd",
        ),
        {f"INTEGER|{DOUBLE}": (5, 99, 163)},
        ("１６２ µg",),
        own=ColumnReading(na=("99", "ND", "nd"), numeric=True, unit="µg"),
        flags={"version": 2},
    ),
    "plural units": Column(
        "number",
        (1.0,),
        ("1 day", "2 Days", "1"),
        own=ColumnReading(unit="days"),
        flags={"version": 2},
    ),
    "levels": Column(
        "number",
        (1.5, 2.0, 3.5),
        ("low", " low", "very  high", "élevé", "2", "2.0", "unheard of", "NA"),
        {f"INTEGER|{DECIMAL}": (2, 3)},
        own=ColumnReading(levels=("low", "2", "élevé", "very high")),
        flags={"version": 2},
    ),
    "dates": Column(
        "date",
        ("1965", "2024-02", "2024-03-01T09:29"),
        (
            *("2024-02-29", "2024-03-01", "2024-03-01T09:30", "2024-02-29 23:59:59.9999999"),
            *("2024-03-01T05:29:59+05:30", "1900-01-02 00:00:00", "-999", "-999.0", "NA"),
        ),
        {
            "DATE": (date(1900, 1, 2), date(1, 1, 2), date(2024, 2, 29), date(2024, 3, 1)),
            "TIMESTAMP": MOMENTS,
            "TIMESTAMPTZ": [it.replace(tzinfo=UTC) for it in (*MOMENTS, datetime(1900, 1, 2))],
        },
        (
            *("25/03/2024", "03/25/2024", "1 March 2024", "Feb 29, 2024 11:59 pm", "2024-03"),
            *("2024/3/1", "2 Jan 1900", "25-Mar-65", "2024-03-01 00:30:00 +0100"),
        ),
        own=GAP_DAY,
    ),
    **{
        f"{order} dates": Column(
            "date",
            ("1965", "2024-01", "2024-02", "2028"),
            (*by_order(order, *DAYS), "2024-03-01", "NA"),
            {"DATE": (date(2024, 1, 3), date(2024, 3, 1))},
            (
                *by_order(order, ("03", "25", "2024", "/"), ("1", "3", "2024 1:30 pm", "/")),
                "31-02-24",
            ),
            own=GAP_DAY,
            flags={"date_format": order, "years_from": 1930},
        )
        for order in ("dmy", "mdy")
    },
    "ymd dates": Column(
        "date",
        ("1999", "2024-02"),
        ("24-02-03", "24-03-02", "99-12-31", "2024-03-01"),
        odd=("25/03/24", "25-03-2024"),
        flags={"date_format": "YY-MM-DD"},
    ),
    "words": Column(
        "text",
        ("Yes", "New York", "two\r\nlines", "Été", "Москва", "O’Neil", "a*[b]?é"),
        (
            *("Yes", "YES", "\tyes\xa0", "New York", "new  york", "New\xa0York", "New\tYork"),
            *("two\r\nlines", "two\nlines", "Été", "ÉTÉ", "E\u0301te\u0301", "МОСКВА", "москва"),
            *("O’Neil", "O'Neil", "A*[B]?É", "ax[b]?é", "Zürich", "Омск", "東京", "5 €", "İzmir"),
            *("NewYork", "n/a", "N/A"),
        ),
        odd=(
            "Ｙｅｓ",
            "Ye\u200bs",
            "New\u2003York",
            "O‘Neil",
            "Yes\x0c",
            "ＮＡ",
            "yeſ",
            "E\u0301té",
        ),
        seen=("İzmir",),
    ),
    "dotted capitals": Column(
        "text", ("izmir", "Straße"), ("IZMIR", "Straße", "STRASSE"), odd=("İzmir",)
    ),
    "codes": Column(
        "text",
        ("1.50", "7.00", "012"),
        ("1.50", "1.5", "7", "7.000", "70", "012", "12", "8"),
        {
            f"{DECIMAL}|{DOUBLE}|REAL": (("1.50", 1.5), ("7.00", 7), ("012", 12), ("8", 8)),
            "INTEGER": (("7.00", 7), ("012", 12), ("70", 70)),
        },
    ),
    "codes from a frame": Column(
        "text",
        ("1.5", "7", str(2**53 + 1), str(float(np.float32(1.1)))),
        typed={
            DECIMAL: (Decimal("1.50"), Decimal("7.00"), Decimal("1.10")),
            DOUBLE: (1.5, 7.0, 1.1, np.nan, float(np.float32(1.1))),
            "REAL": (1.5, float(np.float32(1.1))),
            "BIGINT": (7, 2**53, 2**53 + 1),
        },
    ),
    "codes of one value": Column(
        "text",
        ("1.10",),
        ("1.10", "1.1"),
        odd=((DECIMAL, "1.10", 1.1), (DECIMAL, "1.1", 1.1)),
        seen=("1.1",),
    ),
    "booleans": Column(
        "text",
        ("True", "False"),
        ("True", "TRUE", "False", "1"),
        {"BOOLEAN": (("True", True), ("False", False))},
        seen=("maybe",),
    ),
    "booleans from a frame": Column("text", ("true",), typed={"BOOLEAN": (True, False)}),
    "moments": Column(
        "text",
        ("2024-03-01", "2024-03-01 09:30:00.250000"),
        ("2024-03-01", "2024-03-01 00:00:00", "2024-03-02"),
        {
            "DATE": (date(2024, 3, 1), date(2024, 3, 2)),
            "TIMESTAMP": MOMENTS,
            "TIMESTAMPTZ": [it.replace(tzinfo=UTC) for it in MOMENTS],
        },
    ),
    "gaps among categories": Column(
        "text",
        ("a", "99-9"),
        (
            *("a", "99-9", "-999", "-999.00", "-9.99e2", "-999,0", "999", "9.99", "ward 1900"),
            *("1900-01-02", "1900-01-02T00:00:00", "1900-01-03", "Sem  resposta", "Sem resposta"),
        ),
        {f"INTEGER|{DECIMAL}": (-999, 999), "DATE": (date(1900, 1, 2), date(1900, 1, 3))},
        ("(999)", "−999", "999-", "-99900%", "2 Jan 1900", "1900/1/2", "1900-01-01 23:00-01:00"),
        own=ColumnReading(na=(*GAP_DAY.na, "Sem resposta")),
    ),
}
READINGS = {"usual": {}, "keep case": {"keep_case": True}, "first format": {"version": 1}}


def header_for(columns, flags, classes):
    flags = flags | {name: it for column in columns.values() for name, it in column.flags.items()}
    dialect = Dialect(**{name: flags.pop(name) for name in vars(Dialect()) if name in flags})
    owns = {name: it.own for name, it in columns.items()}
    reading = Reading(flags.pop("na", USUAL_GAPS), columns=owns, dialect=dialect, **flags)
    types = tuple(
        ColumnType(name, it.kind, (*it.asked, *it.seen) if it.kind == "text" else ())
        for name, it in columns.items()
    )
    return Header(types, "target", tuple(classes), len(types), reading)


@cache
def sorter(column, flags):
    """A tree with a class for a gap and for each answer, so that any misreading shows."""
    header = header_for({NAME: COLUMNS[column]}, READINGS[flags], range(12))
    conditions = [IsMissing(NAME), *COLUMNS[column].conditions(NAME, header.reading)]
    return Record(chain(header, conditions, range(len(conditions) + 1)))


def fits(column, flags):
    return all(column.flags.get(name, value) == value for name, value in flags.items())


def odd_cells(column):
    return [it if isinstance(it, tuple) else ("TEXT", it, it) for it in column.odd]


def outcome(run):
    """The answers, or None after an error that names the column."""
    try:
        return run()
    except Exception as error:
        if NAME not in str(error):
            raise
        return None


SORTED = [
    (name, flags)
    for name, column in COLUMNS.items()
    for flags in READINGS
    if fits(column, READINGS[flags]) and (flags == "usual" or column.kind == "text")
]


@pytest.mark.parametrize(("column", "flags"), SORTED)
def test_sql_agrees_on_ordinary_cells(database, column, flags):
    record = sorter(column, flags)
    query = render(record, "sql", dialect=database.dialect).decode()
    assert "\r" not in query  # Reading it from a file would change that.
    for sql_type, pairs in COLUMNS[column].storages():
        cells, stored = zip(*pairs, strict=True)
        database.load({NAME: stored}, {NAME: sql_type})
        found = [row[-1] for row in database.connection.execute(query).fetchall()]
        expected = Case(record, {NAME: cells}).expected()
        assert list(zip(cells, found, strict=True)) == list(zip(cells, expected, strict=True)), (
            sql_type
        )


@pytest.mark.parametrize("column", [name for name, it in COLUMNS.items() if it.odd])
def test_sql_agrees_or_names_the_column_on_odd_cells(database, column):
    record = sorter(column, "usual")
    query = render(record, "sql", dialect=database.dialect).decode()
    for sql_type, cell, stored in odd_cells(COLUMNS[column]):
        if sql_type == "REAL" and database.dialect == "sqlite":
            stored = cell  # Its REAL is a double.
        database.load({NAME: [stored]}, {NAME: sql_type})
        found = outcome(lambda: [database.connection.execute(query).fetchone()[-1]])
        assert found in (None, Case(record, {NAME: [cell]}).expected()), cell


@pytest.mark.parametrize(("column", "flags"), SORTED)
def test_python_agrees_or_names_the_column(column, flags):
    record = sorter(column, flags)
    predict = exported_python(record)
    for _, pairs in COLUMNS[column].storages():
        cells = [cell for cell, _ in pairs]
        assert [predict({NAME: it}) for it in cells] == Case(record, {NAME: cells}).expected()
    for _, cell, _ in odd_cells(COLUMNS[column]):
        expected = outcome(Case(record, {NAME: [cell]}).expected)
        found = outcome(lambda cell=cell: [predict({NAME: cell})])
        # Only a cell that contradicts a stored flag is refused here and not by the model.
        assert found == expected or (found is None and COLUMNS[column].flags), cell


@cache
def random_case(form, seed):
    """A model on several columns under one reading, its table, and that table as stored."""
    random = np.random.default_rng([seed, len(form)])

    def pick(options):
        return options[random.integers(len(options))]

    flags, columns = dict(pick(list(READINGS.values()))), {}
    flags["na"] = pick([USUAL_GAPS, ("NA", "?", "-12345")])
    for name in random.permutation(list(COLUMNS)).tolist():
        # These have cells that a decimal mark would make odd, or numbers that overflow.
        is_apart = name in ("numbers", "small thresholds") and "decimal" in flags
        clashes = "decimal" in COLUMNS[name].flags and columns.keys() & {
            "numbers",
            "small thresholds",
        }
        if len(columns) < 5 and fits(COLUMNS[name], flags) and not (is_apart or clashes):
            columns[name] = COLUMNS[name]
            flags |= COLUMNS[name].flags
    header = header_for(columns, flags, "ab")
    cells, stored, types = {}, {}, {}
    for name, column in columns.items():
        types[name], pairs = pick(list(column.storages()))
        cells[name], stored[name] = zip(*(pick(pairs) for _ in range(40)), strict=True)

    def condition():
        name = pick(list(columns))
        test = replace(
            pick(columns[name].conditions(name, header.reading)), missing=pick((False, True))
        )
        return IsMissing(name) if random.random() < 0.2 else test

    if form == "tree":
        model = grown(header, 16, condition, random)
    elif form == "risk score":
        tests = [condition() for _ in range(8)]
        tests = [
            Below(it.column, it.threshold, it.missing)
            if isinstance(it, AtMost) and types[it.column] != "REAL" and pick((False, True))
            else it
            for it in tests
        ]
        lines = tuple(Line((Criterion(it, pick((False, True))),), pick((1, 2))) for it in tests)
        model = RiskScore(header, lines, "a", "b", 6, (), Calibration(-1.3, 0.7))
    else:
        bonuses = tuple(Bonus(condition(), pick((False, True)), pick((1, 2))) for _ in range(6))
        numbers = (it for it in columns if columns[it].kind == "number" and types[it] != "REAL")
        rates = tuple(Rate(name, pick((2.0, 50.0)), pick((-1, 1))) for name in numbers)
        model = Scorecard(header, bonuses, rates, 4, "a", "b")
    return Case(Record(model), cells), stored, types


FORMS, SEEDS = ("tree", "risk score", "scorecard"), range(6)


@pytest.mark.parametrize("form", FORMS)
def test_sql_agrees_for_random_models_types_and_flags(database, form):
    answers = set()
    for seed in SEEDS:
        case, stored, types = random_case(form, seed)
        database.load(stored, types)
        found = database.run(case.record)
        assert found["prediction"] == case.expected(), (seed, types)
        if form == "risk score":
            risks = case.record.model.predict_proba(pd.DataFrame(case.columns, dtype=object))
            assert found["risk"] == risks[:, 0].tolist(), (seed, types)
        answers |= set(found["prediction"])
    assert answers == {"a", "b"}


@pytest.mark.parametrize("form", FORMS)
def test_python_agrees_for_random_models_types_and_flags(form):
    for seed in SEEDS:
        case = random_case(form, seed)[0]
        assert list(map(exported_python(case.record), case.rows)) == case.expected(), seed


@pytest.mark.parametrize(
    ("column", "sql_type", "cells", "cause"),
    [
        # With its neighbour, the model reads the first as a fraction after all.
        ("decimal commas", "TEXT", ["1.234", "1.5"], "with a decimal comma"),
        ("dmy dates", "TEXT", ["01/03/2024", "03/25/2024"], "with the day first"),
        ("dates", "TEXT", ["01/03/2024", "25/03/2024"], "fit with --date-format"),
        ("plural units", "TEXT", ["3 weeks"], "in days"),
        ("words", "TEXT", ["Ｙｅｓ"], "may hide a known value"),
        ("codes of one value", DECIMAL, [1.1], "must be text"),
        ("numbers", "REAL", [0.1], "needs DOUBLE PRECISION"),
    ],
)
def test_a_stop_gives_its_cause(database, column, sql_type, cells, cause):
    if sql_type == "REAL" and database.dialect == "sqlite":
        return  # Its REAL is a double.
    database.load({NAME: cells}, {NAME: sql_type})
    with pytest.raises(Exception, match=f'Column "{NAME}" .*{cause}'):
        database.predict(sorter(column, "usual"))


def test_arithmetic_takes_only_the_singles_that_have_one_reading(database):
    header = header_for({NAME: COLUMNS["numbers"]}, {}, "ab")
    record = Record(Scorecard(header, (), (Rate(NAME, 0.1, 1),), 1, "a", "b"))
    database.load({NAME: [0.0625, 3]}, {NAME: "REAL"})
    assert database.predict(record) == ["b", "a"]
    database.load({NAME: [0.1]}, {NAME: "REAL"})
    expected = ["b"] if database.dialect == "sqlite" else None
    assert outcome(lambda: database.predict(record)) == expected


def test_a_bushy_tree_with_every_step_of_reading_fits_sqlites_parser(database):
    names = "levels", "dmy dates", "gaps among categories", "decimal commas", "units and limits"
    columns, splits = {name: COLUMNS[name] for name in names}, 2**10 - 1
    header = header_for(columns, {"na": ("no answer", "-999", "1900-01-02")}, "ab")
    tests = [it for name in names for it in columns[name].conditions(name, header.reading)]
    nodes = (Split(tests[at % len(tests)], 2 * at + 1, 2 * at + 2) for at in range(splits))
    tree = Tree(header, (*nodes, *[Leaf("a")] * (splits + 1)))
    cells = {name: it.texts[:1] for name, it in columns.items()} | {"target": ["b"]}
    database.load(cells, dict.fromkeys(cells, "TEXT"))
    assert database.run(Record(tree), recount=True) == {"rows": [1], "errors": [1]}


def test_postgresql_agrees_whatever_the_sessions_settings(postgresql):
    database = Database("postgresql", postgresql)
    with postgresql.transaction(force_rollback=True):
        postgresql.execute("SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL extra_float_digits = 0")
        for column, sql_type, cells in (
            ("numbers", DOUBLE, [0.3, 0.1 + 0.2]),
            ("dates", "TIMESTAMP", MOMENTS),
            ("moments", "TIMESTAMP", MOMENTS),
            ("mdy dates", "TEXT", ["01/03/2024", "03/01/2024"]),
        ):
            record = sorter(column, "usual")
            database.load({NAME: cells}, {NAME: sql_type})
            query = render(record, "sql", dialect="postgresql").decode().rstrip(";\n")
            found = postgresql.execute(f"SELECT prediction FROM ({query}) AS scored").fetchall()
            assert [it for (it,) in found] == Case(record, {NAME: cells}).expected()


@pytest.mark.parametrize("flags", READINGS)
def test_the_recount_is_that_of_the_model(database, flags):
    classes = "Très\xa0bien", "Échec"
    header = header_for({NAME: COLUMNS["small thresholds"]}, READINGS[flags], classes)
    header = replace(header, reading=replace(header.reading, na=("NA", "-999")))
    model = chain(header, [AtMost(NAME, 0.5)], classes)
    labels = [
        *("Très\xa0bien", "Très bien", "TRÈS  BIEN ", "Tre\u0300s\xa0bien", "Échec", "échec"),
        *("E\u0301chec", "Echec", "Mäßig", "NA", "-999.0", "-9.99e2", None),
    ]
    columns = {NAME: [0] * len(labels) + [1] * len(labels), "target": labels * 2}
    request = replace(model.request(), target="target")
    table = from_frame(pd.DataFrame(columns, dtype=object), request=request)
    errors = (model.classify(table) != header.class_indices(table.labels)).sum()
    database.load(columns, {NAME: "INTEGER", "target": "TEXT"})
    assert database.run(Record(model), recount=True) == {"rows": [table.rows], "errors": [errors]}
