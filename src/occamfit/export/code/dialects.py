"""What differs between databases: how a query reads a cell, and writes an exact number."""

from collections.abc import Callable
from dataclasses import dataclass

from occamfit.core.rounding import number_text, shortest
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError
from occamfit.tables.text import Label

# What a double holds exactly, and the largest power of two among SQLite's integers.
_EXACT_DIGITS, _EXACT_POWER_OF_TEN, _LARGEST_SHIFT = 15, 22, 62
# With more decimals than this, rounding through an 80-bit float can land on the wrong double.
_SAFE_DECIMALS = 4


@dataclass(frozen=True)
class SqlDialect:
    """In the templates, {x} is a cell as stored."""

    title: str
    double: Callable[[float], str]
    """An expression whose value is exactly this float."""
    number: str
    milliseconds: str
    is_boolean: str
    least: str
    greatest: str
    select: str
    """A {result} called {name}, from `as_read`'s {cells}, with the {table}'s columns beside it."""
    own: str = "stored.*"
    cell: str = "{value} AS {name}"
    third_of_least: str = (
        "(SELECT column3 FROM (VALUES{rows}) AS candidates ORDER BY column1, column2 LIMIT 1)"
    )
    """Of some {rows}, the third field of the one that sorts first."""
    ignores_case: bool = True
    """Whether quoted names that differ only in capitals are the same name."""

    def literal(self, value: Label) -> str:
        if isinstance(value, str):
            return _between("'", value)
        if isinstance(value, float):
            return f"CAST({self.double(value)} AS DOUBLE PRECISION)"
        return str(value).upper()


def identifier(name: str) -> str:
    return _between('"', name)


def _between(mark: str, text: str) -> str:
    """Standard SQL doubles the quotation mark, and gives no other character a meaning."""
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {quoted(text)}.")
    return mark + text.replace(mark, 2 * mark) + mark


def _duckdb_double(value: float) -> str:
    """Without an exponent it would be a DECIMAL, which is not converted exactly."""
    text = number_text(value)
    return text if "e" in text or "." not in text else f"{text}e0"


def _sqlite_double(value: float) -> str:
    """SQLite misreads some decimals by one bit, but it divides and multiplies exactly."""
    decimal = shortest(value)
    decimals = max(0, -int(decimal.as_tuple().exponent))
    whole = int(decimal.scaleb(decimals))
    if abs(whole) < 10**_EXACT_DIGITS and decimals <= _SAFE_DECIMALS:
        return number_text(value)
    if abs(whole) < 10**_EXACT_DIGITS and decimals <= _EXACT_POWER_OF_TEN:
        return f"({whole} / 1e{decimals})"
    numerator, denominator = value.as_integer_ratio()
    zeros = (numerator & -numerator).bit_length() - 1
    sign, shift = ("/", denominator.bit_length() - 1) if denominator > 1 else ("*", zeros)
    steps = [2 ** min(left, _LARGEST_SHIFT) for left in range(shift, 0, -_LARGEST_SHIFT)]
    scaling = "".join(f" {sign} {step}" for step in steps)
    return f"(CAST({numerator >> zeros} AS REAL){scaling} /* {value!r} */)"


def _sqlite_failure(kind: str) -> str:
    """SQLite reads any text as some number or as NULL. A bad JSON path makes it stop instead."""
    return f"JSON_EXTRACT('[]', 'Not {kind}: ' || {{x}})"


# SQLite would round a fraction of a millisecond, which occamfit drops.
_SQLITE_MOMENT = (
    "CASE WHEN {x} GLOB '*.[0-9][0-9][0-9][0-9]*' "
    "THEN SUBSTR({x}, 1, 23) || LTRIM(SUBSTR({x}, 24), '0123456789') ELSE {x} END"
)

_IN_UTC = (
    "CASE WHEN CAST({x} AS TEXT) ~ '^.*:[0-9.]+ ?(Z|[+-][0-9:]+)$' "
    "THEN CAST({x} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' ELSE CAST({x} AS TIMESTAMP) END"
)

_SQLITE_SELECT = """\
SELECT{before} (SELECT
  {result}
  FROM (SELECT
    {cells}
  ) AS as_read
) AS {name}{after}
FROM {table} AS stored"""

_DUCKDB_SELECT = """\
SELECT{before}
  {result} AS {name}{after}
FROM (
  SELECT *, STRUCT_PACK(
    {cells}
  ) AS as_read
  FROM {table} AS stored
) AS stored"""

# OFFSET 0 stops the planner from reading a cell again at each of its uses.
_POSTGRESQL_SELECT = """\
SELECT{before}
  {result} AS {name}{after}
FROM {table} AS stored CROSS JOIN LATERAL (
  SELECT
    {cells}
  OFFSET 0
) AS as_read"""

DIALECTS = {
    "sqlite": SqlDialect(
        "SQLite",
        _sqlite_double,
        number="CASE WHEN CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL) "
        f"ELSE {_sqlite_failure('a number')} END",
        milliseconds="COALESCE(CASE WHEN {x} GLOB '[0-9][0-9][0-9][0-9]-*' "
        f"THEN ROUND((JULIANDAY({_SQLITE_MOMENT}) - 2440587.5) * 86400000) END, "
        f"{_sqlite_failure('an ISO date')})",
        is_boolean="TYPEOF({x}) = 'integer' AND {x} IN (0, 1)",
        least="MIN",
        greatest="MAX",
        select=_SQLITE_SELECT,
    ),
    "duckdb": SqlDialect(
        "DuckDB",
        _duckdb_double,
        number="NULLIF(CAST({x} AS DOUBLE), 'NaN')",
        milliseconds=f"CAST(EPOCH_MS(DATE_TRUNC('millisecond', {_IN_UTC})) AS DOUBLE)",
        is_boolean="TYPEOF({x}) = 'BOOLEAN'",
        least="LEAST",
        greatest="GREATEST",
        select=_DUCKDB_SELECT,
        own="* EXCLUDE (as_read)",
        cell="{name} := {value}",
        # A subquery would become a join, which shuffles the rows.
        third_of_least="LIST_MIN([{rows}])[3]",
    ),
    "postgresql": SqlDialect(
        "PostgreSQL",
        number_text,
        number="NULLIF(CAST({x} AS DOUBLE PRECISION), 'NaN')",
        milliseconds=f"CAST(FLOOR(EXTRACT(EPOCH FROM {_IN_UTC}) * 1000) AS DOUBLE PRECISION)",
        is_boolean="PG_TYPEOF({x}) = CAST('boolean' AS REGTYPE)",
        least="LEAST",
        greatest="GREATEST",
        select=_POSTGRESQL_SELECT,
        ignores_case=False,
    ),
}
