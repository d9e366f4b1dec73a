"""A model as one SELECT, and the query that recounts its errors."""

import textwrap
from collections import Counter
from collections.abc import Callable
from functools import partial

from occamfit.core.forms.model import Model
from occamfit.core.record import Record
from occamfit.export.code.dialects import DIALECTS, SqlDialect, identifier
from occamfit.export.code.sql_writer import SqlWriter, stored
from occamfit.export.code.writer import OutcomeCode, notes
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError

_NOTES = {
    "number": "Numbers are compared as doubles.",
    "date": "Dates are compared as milliseconds since 1970, in UTC. As text they must be ISO.",
    "text": "Categories match only as they were spelled in the model's table, outer spaces aside. "
    "Any other spelling counts as a category that the model has never seen.",
}
_GAPS = "A cell is missing if it is NULL, blank, or one of the model's words for a gap."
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
    result = predict(sql)
    _refuse_twins(model, dialect)
    values = {name: sql.read(name) for name in model.uses()}
    if recount:
        if header.target in values:
            raise InputError(f"The target and a column are both called {quoted(header.target)}.")
        values[header.target] = sql.read_target()
    cells = (dialect.cell.format(name=identifier(name), value=it) for name, it in values.items())
    select = partial(
        dialect.select.format,
        before="",
        after="",
        cells=",\n    ".join(cells) or dialect.cell.format(name="unused", value=0),
        table=".".join(map(identifier, table.split("."))),
    )
    if recount:
        wrong, label = "\n  ".join(_is_wrong(result, sql)), f" {stored(header.target)} AS label,"
        statement = _RECOUNT.format(select(before=label, result=wrong, name="is_wrong"))
    elif outcome is None:
        own = _own_columns(model, dialect, {"prediction"})
        statement = select(before=f" {own},", result="\n  ".join(result), name="prediction")
    else:
        # It comes first, since of two columns with one name SQLite and DuckDB read the first.
        results = _results(outcome, sql)
        own = _own_columns(model, dialect, {outcome.name, *results})
        scored = select(result="\n  ".join(outcome.code(sql)), name=outcome.name, after=f", {own}")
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
    kinds = {model.header.by_name[name].kind for name in model.uses()}
    does = "Counts the labelled rows and the errors of" if recount else "Applies"
    sentences = [f"{does} an occamfit {model.noun}, in {dialect.title}.", *notes(record)]
    sentences += *(note for kind, note in _NOTES.items() if kind in kinds), _GAPS
    return "\n".join(f"-- {line}" for it in sentences for line in textwrap.wrap(it, 96))


def _is_wrong(prediction: list[str], sql: SqlWriter) -> list[str]:
    """NULL without a label, and true for a label that is none of the classes."""
    label = sql.cell(sql.header.target)
    truths = [
        f"  WHEN {label} IN {sql.label_spellings(it)} THEN {sql.label(it)}"
        for it in sql.header.classes
    ]
    differs = (f"  {line}" for line in [*prediction, "<> CASE", *truths, "END,", "TRUE"])
    return [f"CASE WHEN {label} IS NOT NULL THEN COALESCE(", *differs, ") END"]


def _own_columns(model: Model, dialect: SqlDialect, results: set[str]) -> str:
    """All of the table's, unless one of them would be mistaken for a result."""
    if all(name.lower() not in results for name in (*model.header.by_name, model.header.target)):
        return dialect.own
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
