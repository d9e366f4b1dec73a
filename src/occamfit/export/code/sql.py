"""A model as one SELECT, and the query that recounts its errors."""

import textwrap
from collections import Counter
from collections.abc import Callable

from occamfit.core.forms.model import Model
from occamfit.core.record import Record
from occamfit.export.code.dialects import DIALECTS, SqlDialect, identifier
from occamfit.export.code.selects import EVERY_COLUMN, Select
from occamfit.export.code.sql_cell import stored
from occamfit.export.code.sql_reader import read_cells
from occamfit.export.code.sql_writer import SqlWriter
from occamfit.export.code.writer import OutcomeCode, notes
from occamfit.tables.cells import date_order
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError

_NOTES = {
    "number": "A column of numbers may have any numeric type, or be text such as {number}.",
    "single": "A 4-byte float (REAL) stops the query where its rounding could change the result.",
    "date": "A column of dates may be DATE, TIMESTAMP, TIMESTAMPTZ, or text such as {date}. They "
    "are compared as milliseconds since 1970, in UTC.",
    "text": "A column of categories may have any type. Text is matched whatever its {differences}, "
    "and a number, boolean or date by its value. The lookalikes are rare characters, such as "
    "full-width letters, that the model would read as others.",
}
_GAPS = "A cell is missing if it is NULL, blank, or one of the model's words for a gap."
_STOPS = "A cell that the query cannot read as the model does stops it, with the column's name."
_DAYS = {"dmy": " or 25/03/2024", "mdy": " or 03/25/2024", "ymd": " or 24-03-25"}
_RECOUNT = """\
SELECT COUNT(is_wrong) AS "rows", COUNT(CASE WHEN is_wrong THEN 1 END) AS errors
FROM (
{}
) AS checked"""
_FURTHER = """\
SELECT scored.*,
  {results}
FROM (
{select}
) AS scored"""


def query(
    record: Record,
    predict: Callable[[SqlWriter], list[str]],
    outcome: OutcomeCode | None,
    dialect_name: str,
    table: str,
    recount: bool,
) -> str:
    if dialect_name not in DIALECTS:
        raise InputError(
            f"The dialect is one of {', '.join(DIALECTS)}; not {quoted(dialect_name)}."
        )
    if not all(table.split(".")):
        raise InputError(f"The table is NAME or SCHEMA.NAME; not {quoted(table)}.")
    model, header, dialect = record.model, record.model.header, DIALECTS[dialect_name]
    sql = SqlWriter(header, dialect)
    result = predict(sql) if recount or outcome is None else outcome.code(sql)
    _refuse_twins(model, dialect)
    names = list(model.uses())
    if recount:
        if header.target in names:
            raise InputError(f"The target and a column are both called {quoted(header.target)}.")
        result, names = _is_wrong(result, sql), [*names, header.target]
    steps, constants = read_cells(sql, names)
    source = ".".join(map(identifier, table.split(".")))

    def select(name: str, own: str, first: bool = False) -> str:
        return dialect.select(
            Select("\n  ".join(result), name, own, first, steps, constants, source)
        )

    if recount:
        statement = _RECOUNT.format(select("is_wrong", f"{stored(header.target)} AS label"))
    elif outcome is None:
        statement = select("prediction", _own_columns(model, {"prediction"}))
    else:
        # It comes first, since of two columns with one name SQLite and DuckDB read the first.
        results = _results(outcome, sql)
        scored = select(outcome.name, _own_columns(model, {outcome.name, *results}), first=True)
        named = ("\n  ".join(lines) + f" AS {name}" for name, lines in results.items())
        statement = _FURTHER.format(results=",\n  ".join(named), select=scored)
    return f"{_comment(record, dialect, recount)}\n{statement};\n"


def _results(outcome: OutcomeCode, sql: SqlWriter) -> dict[str, list[str]]:
    number, results = f"scored.{outcome.name}", {}
    if outcome.risks:
        risks = (f"  WHEN {value} THEN {risk!r}" for value, risk in outcome.risks.items())
        results["risk"] = [f"CAST(CASE {number}", *risks, "END AS DOUBLE PRECISION)"]
    results["prediction"] = sql.look_up(number, outcome.labels)
    if outcome.referred:
        results["refer"] = sql.look_up(number, outcome.referred)
    return results


def _comment(record: Record, dialect: SqlDialect, recount: bool) -> str:
    """None of the user's text goes in here, so none can break out."""
    model = record.model
    header, reading = model.header, model.header.reading
    kinds: set[str] = {
        "text" if reading.of(name).levels else header.by_name[name].kind for name in model.uses()
    }
    kinds |= {"text"} if recount else set()
    kinds |= {"single"} if "number" in kinds and dialect.is_single else set()
    spaces = "spacing" if reading.version > 1 else "outer spaces"
    examples = {
        "number": {".": "1,234.5", ",": "1.234,5"}.get(reading.dialect.decimal or "", "1234.5"),
        "date": "2024-03-25 14:30" + _DAYS.get(date_order(reading.dialect.date_format or ""), ""),
        "differences": spaces if reading.keep_case else f"case and {spaces}",
    }
    does = "Counts the labelled rows and the errors of" if recount else "Applies"
    sentences = [f"{does} an occamfit {model.noun}, in {dialect.title}.", *notes(record)]
    sentences += (note.format_map(examples) for kind, note in _NOTES.items() if kind in kinds)
    sentences += _GAPS, _STOPS
    return "\n".join(f"-- {line}" for it in sentences for line in textwrap.wrap(it, 96))


def _is_wrong(prediction: list[str], sql: SqlWriter) -> list[str]:
    """NULL without a label, and true for a label that is none of the classes."""
    header, label = sql.header, sql.cell(sql.header.target)
    truths = [
        f"  WHEN {label} {sql.among(header.target, [header.key(it)], True)} THEN {sql.label(it)}"
        for it in header.classes
    ]
    differs = (f"  {line}" for line in [*prediction, "<> CASE", *truths, "END,", "TRUE"])
    return [f"CASE WHEN {label} IS NOT NULL THEN COALESCE(", *differs, ") END"]


def _own_columns(model: Model, results: set[str]) -> str:
    """All of the table's, unless one of them would be mistaken for a result."""
    if all(name.lower() not in results for name in (*model.header.by_name, model.header.target)):
        return EVERY_COLUMN
    others = (name for name in model.uses() if name.lower() not in results)
    return ", ".join(map(stored, others)) or "NULL AS unused"


def _refuse_twins(model: Model, dialect: SqlDialect) -> None:
    # These databases fold only ASCII, as `bytes.lower` does.
    folded = Counter(name.encode().lower() for name in model.header.by_name)
    for name in model.uses():
        if dialect.ignores_case and folded[name.encode().lower()] > 1:
            raise InputError(
                f"{dialect.title} cannot tell {quoted(name)} from another column whose "
                "name differs only in capitals. Rename one of them, and fit again."
            )
