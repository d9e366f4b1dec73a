"""What differs between databases: how a query examines a cell, and writes an exact number."""

import re
import string
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from occamfit.core.rounding import number_text, shortest
from occamfit.export.code import selects
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError
from occamfit.tables.text import Label

# What a double holds exactly, and the largest power of two among SQLite's integers.
_EXACT_DIGITS, _EXACT_POWER_OF_TEN, _LARGEST_SHIFT = 15, 22, 62
# With more decimals than this, rounding through an 80-bit float can land on the wrong double.
_SAFE_DECIMALS = 4
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_GLOB_PART = re.compile(r"\[[^]]+]|.", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class SqlDialect:
    """In the templates, {x} is a cell as stored, and {t} is a text in lower case."""

    title: str
    double: Callable[[float], str]
    """An expression whose value is exactly this float."""
    select: Callable[[selects.Select], str]
    character: str = "CHR"
    least: str = "LEAST"
    greatest: str = "GREATEST"
    infinity: str = "CAST('inf' AS DOUBLE PRECISION)"
    third_of_least: str = (
        "(SELECT column3 FROM (VALUES{rows}) AS candidates ORDER BY column1, column2 LIMIT 1)"
    )
    """Of some {rows}, the third field of the one that sorts first."""
    ignores_case: bool = True
    """Whether quoted names that differ only in capitals are the same name."""
    failure: str
    """Stops the query with a {message}, unless that is NULL. It passes for a value of a {type}."""

    # What type a cell has. Whatever that is, a query with these in it must compile.
    is_numeric: str
    is_moment: str
    is_boolean: str = ""
    is_single: str = ""
    """Whether it is a 4-byte float. These two are empty where there is no such type."""
    number: str
    """The value of a cell that `is_numeric`, or NULL for NaN."""

    text: str = "CAST({x} AS TEXT)"
    iso_text: str = "CAST({x} AS TEXT)"
    """The same, but with any date in ISO form."""
    spaces: str = r"E' \t\n\r' || CHR(160)"
    collapsed: str = r"REGEXP_REPLACE({t}, '[ \t\n\r\xa0]+', ' ', 'g')"
    lowers_unicode: bool = False
    regex: str = ""
    """Whether a {pattern} is found in {t}. Without one, there is GLOB."""
    escape: Callable[[int], str]
    """A code point in the pattern of `has_lookalike`."""

    is_gap: str
    has_lookalike: str
    is_number: str
    is_date: str
    is_grouped: str = "{t} ~ '^[+-]?[1-9][0-9]?[0-9]?([{group}][0-9]{{3}})+([{mark}][0-9]*)?$'"
    milliseconds: str
    constants: Mapping[str, str]
    """What those templates refer to, by name. The model supplies {gaps} and {lookalikes}."""
    gap: str = "{}"
    """An item of {gaps}."""

    def literal(self, value: Label) -> str:
        if isinstance(value, float):
            return f"CAST({self.double(value)} AS DOUBLE PRECISION)"
        if not isinstance(value, str):
            return str(value).upper()
        whole, parts = _between("'", value), list[str]()
        for is_shown, run in groupby(value, _is_shown):
            text = "".join(run)
            codes = (f"{self.character}({ord(it)})" for it in text)
            parts += [_between("'", text)] if is_shown else codes
        return f"({' || '.join(parts)})" if len(parts) > 1 else "".join(parts) or whole

    def listed(self, texts: Iterable[str]) -> str:
        return f"({', '.join(map(self.literal, dict.fromkeys(texts)))})"

    def lower(self, text: str) -> str:
        """As the query's LOWER does."""
        return (
            "".join(map(str.lower, text)) if self.lowers_unicode else text.translate(_ASCII_LOWER)
        )

    def matches(self, text: str, glob: str) -> str:
        """Whether the whole text fits a pattern of GLOB's."""
        if not self.regex:
            return f"{text} GLOB {self.literal(glob)}"
        pattern = f"^{''.join(map(_as_regex, _GLOB_PART.findall(glob)))}$"
        pattern = pattern.removeprefix("^.*").removesuffix(".*$")
        # Without (?s), DuckDB's dot would not match a line break.
        pattern = "(?s)" * (".*" in pattern) + pattern
        return self.regex.format(t=text, pattern=self.literal(pattern))

    def any_of(self, ranges: Sequence[tuple[int, int]]) -> str:
        """The inside of a quoted pattern's brackets, from first and last code points."""
        spans = " ".join("-".join(map(self.escape, dict.fromkeys(ends))) for ends in ranges)
        return "'\n      || '".join(
            it.replace(" ", "") for it in textwrap.wrap(spans, 80, break_on_hyphens=False)
        )


def _is_shown(character: str) -> bool:
    """Editors and drivers change line breaks, and a reviewer cannot see the rest."""
    return character.isprintable() and not "\u0300" <= character <= "\u036f"


def _as_regex(part: str) -> str:
    if part in ("*", "?"):
        return ".*" if part == "*" else "."
    return f"\\{part}" if part in set(r"\.+^$(){}|]") else part.replace("[[]", r"\[")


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


def _json_escape(code: int) -> str:
    units = chr(code).encode("utf-16-be").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


_CHAR = '"CHAR"'  # Unquoted, other tools' parsers take SQLite's function for a type.
# SQLite would round a fraction of a millisecond, which occamfit drops.
_SQLITE_MOMENT = (
    "UPPER(CASE WHEN {t} GLOB '*.[0-9][0-9][0-9][0-9]*'\n        "
    "THEN SUBSTR({t}, 1, 23) || LTRIM(SUBSTR({t}, 24), '0123456789') ELSE {t} END)"
)
_IN_UTC = (
    "CASE WHEN {t} ~ '^.*:.*(z|[+-][0-9:]+)$'\n        "
    "THEN CAST({moment} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'\n        "
    "ELSE CAST({moment} AS TIMESTAMP) END"
)
# PostgreSQL would round a fraction of a microsecond, perhaps up to the next millisecond.
_POSTGRESQL_MOMENT = r"REGEXP_REPLACE({t}, '(\.\d\d\d)\d+', '\1')"

_NUMBER = r"'^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$'"
# Only what is read in one way, whatever the session's settings.
_ISO_DAY = (
    r"\d\d\d\d[-/]((0?[1-9]|1[0-2])[-/](0?[1-9]|[12]\d)"
    r"|(0?[13-9]|1[0-2])[-/]30|(0?[13578]|1[02])[-/]31)"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"[t ]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ZONE = r"z|[+-]\d\d(:?\d\d(:\d\d)?)?"

DIALECTS = {
    "sqlite": SqlDialect(
        title="SQLite",
        double=_sqlite_double,
        select=selects.sqlite,
        character=_CHAR,
        least="MIN",
        greatest="MAX",
        infinity="9e999",
        # SQLite reads any text as some number or as NULL. A bad JSON path makes it stop instead.
        failure="JSON_EXTRACT('[]', {message})",
        is_numeric="TYPEOF({x}) IN ('integer', 'real')",
        # Its dates are text. Text is above any number, unless its column makes the number text.
        is_moment="{x} > 99999 /* not a TEXT column */",
        number="CAST({x} AS REAL)",
        text="{x}",
        iso_text="{x}",
        spaces=f"{_CHAR}(32, 9, 10, 13, 160)",
        # Each space becomes a pair of marks, and those that face each other go.
        collapsed="REPLACE(REPLACE(REPLACE(\n      REPLACE(REPLACE(REPLACE(REPLACE({t},\n"
        "        CHAR(9), ' '), CHAR(10), ' '), CHAR(13), ' '), CHAR(160), ' '),\n"
        "      ' ', CHAR(9, 10)), CHAR(10, 9), ''), CHAR(9, 10), ' ')".replace("CHAR", _CHAR),
        escape=_json_escape,
        is_gap="{t} IN occamfit_gaps",
        has_lookalike="{t} GLOB (SELECT * FROM occamfit_lookalikes)",
        is_number="CAST({t} AS NUMERIC) = {t}",
        is_date="STRFTIME('%Y-%m-%d', SUBSTR({t}, 1, 10), '+0 days') = SUBSTR({t}, 1, 10)\n        "
        "AND JULIANDAY(UPPER({t})) IS NOT NULL",
        is_grouped="{t} NOT GLOB '*{mark}*{group}*' AND {t} || '{mark}' GLOB REPLACE(\n        "
        "PRINTF('%,d', REPLACE({t}, '{group}', '')), ',', '{group}') || '{mark}*'",
        milliseconds=f"ROUND((JULIANDAY({_SQLITE_MOMENT}) - 2440587.5) * 86400000)",
        constants={
            "occamfit_gaps": "VALUES {gaps}",
            "occamfit_lookalikes": """SELECT JSON_EXTRACT('"*[{lookalikes}]*"', '$')""",
        },
        gap="({})",
    ),
    "duckdb": SqlDialect(
        title="DuckDB",
        double=_duckdb_double,
        select=selects.duckdb,
        # A subquery would become a join, which shuffles the rows.
        third_of_least="LIST_MIN([{rows}])[3]",
        failure="ERROR({message})",
        is_numeric="TYPEOF({x}) ~ occamfit_numeric",
        is_moment="TYPEOF({x}) ~ 'DATE|TIMESTAMP.*'",
        is_boolean="TYPEOF({x}) = 'BOOLEAN'",
        is_single="TYPEOF({x}) = 'FLOAT'",
        # Only by way of text is a wide DECIMAL rounded correctly.
        number="NULLIF(CAST(CAST({x} AS TEXT) AS DOUBLE), 'NaN')",
        lowers_unicode=True,
        regex="REGEXP_MATCHES({t}, {pattern})",
        escape="\\x{{{:x}}}".format,
        is_gap="LIST_CONTAINS(occamfit_gaps, {t})",
        has_lookalike="REGEXP_MATCHES({t}, occamfit_lookalikes)",
        is_number="{t} ~ occamfit_number",
        is_date="{t} ~ occamfit_date",
        milliseconds="CAST(EPOCH_MS(DATE_TRUNC('millisecond', "
        f"{_IN_UTC.replace('{moment}', 'UPPER({t})')})) AS DOUBLE)",
        constants={
            "occamfit_gaps": "[{gaps}]",
            "occamfit_lookalikes": "'[{lookalikes}]'",
            "occamfit_numeric": "'[A-Z]*INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*'",
            "occamfit_number": _NUMBER,
            "occamfit_date": f"'^{_ISO_DAY}({_TIME}({_ZONE}| utc)?)?$'",
        },
    ),
    "postgresql": SqlDialect(
        title="PostgreSQL",
        double=number_text,
        select=selects.postgresql,
        ignores_case=False,
        failure="CAST(CAST({message} AS INTEGER) AS {type})",
        is_numeric="PG_TYPEOF({x}) = ANY(occamfit.numeric_types)",
        is_moment="PG_TYPEOF({x}) = ANY(occamfit.date_types)",
        is_boolean="PG_TYPEOF({x}) = CAST('boolean' AS REGTYPE)",
        is_single="PG_TYPEOF({x}) = CAST('real' AS REGTYPE)",
        number="NULLIF(CAST({x} AS DOUBLE PRECISION), 'NaN')",
        # In any other collation, LOWER and the patterns would depend on the locale.
        text='CAST({x} AS TEXT) COLLATE "C"',
        iso_text="""(JSON_BUILD_ARRAY({x}) ->> 0) COLLATE "C\"""",
        regex="{t} ~ {pattern}",
        escape=lambda code: f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}",
        is_gap="{t} = ANY(occamfit.gaps)",
        has_lookalike="{t} ~ occamfit.lookalikes",
        is_number="{t} ~ occamfit.number_pattern",
        is_date="{t} ~ occamfit.date_pattern",
        milliseconds="CAST(FLOOR(EXTRACT(EPOCH FROM "
        f"{_IN_UTC.replace('{moment}', _POSTGRESQL_MOMENT)}) * 1000) AS DOUBLE PRECISION)",
        constants={
            "occamfit.gaps": "ARRAY[{gaps}]",
            "occamfit.lookalikes": "'[{lookalikes}]'",
            "occamfit.numeric_types": "'{{int2,int4,int8,numeric,float4,float8}}'::REGTYPE[]",
            "occamfit.date_types": "'{{date,timestamp,timestamptz}}'::REGTYPE[]",
            "occamfit.number_pattern": _NUMBER,
            "occamfit.date_pattern": rf"'^({_ISO_DAY}|(\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )"
            rf"\d\d\d\d)({_TIME} ?({_ZONE}|utc|[ap]m)?)?$'",
        },
    ),
}
