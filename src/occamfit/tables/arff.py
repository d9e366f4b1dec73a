"""Weka's ARFF files.

No library is used. SciPy's reader drops spare cells and has no strings, accents or sparse rows;
liac-arff has no dates, and cuts the fraction off a cell of an "integer" column.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from occamfit.tables import limits
from occamfit.tables.loaded import Loaded
from occamfit.tables.schema import positions_by_name
from occamfit.tables.series import distinct_texts, from_series
from occamfit.tables.source import Unparsed, quoted
from occamfit.tables.table import InputError
from occamfit.tables.text import plural

_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%'"][^\s,{{}}%]*|['"]""")
_PLAIN_ROW = re.compile(r"""[^\s,{}%'"]++(?:,[^\s,{}%'"]++)*+\s*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_ISO = "yyyy-MM-dd'T'HH:mm:ss"
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_JAVA_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"}
_JAVA_FIELDS |= {"mm": "%M", "ss": "%S", "SSS": "%3f", "Z": "%z", "XXX": "%#z"}
_CELLS_AT_ONCE = 200_000  # Held as Python strings, which are several times the size of Polars'.

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    details: list[str]
    """The values of a nominal attribute, or the pattern of a date."""

    @property
    def unstated(self) -> str:
        """What a sparse row means by leaving it out. For a string or a date, that is a gap."""
        return "0" if self.kind in _NUMERIC else self.details[0] if self.kind == "{" else "?"


def is_arff(data: bytes) -> bool:
    return _START.match(data) is not None


def read_arff(text: Iterator[str]) -> Loaded:
    lines = enumerate(text, start=1)
    attributes = _header(lines)
    width, unstated = len(attributes), [it.unstated for it in attributes]
    chunks, numbers = [], []
    cells: list[str] = []
    for number, line in lines:
        plain = _PLAIN_ROW.fullmatch(line)
        if not (row := line.rstrip().split(",") if plain else _row(line, number, unstated)):
            continue
        if len(row) != width:
            declared = plural(width, "attribute")
            raise InputError(f"The ARFF file has {declared}, but line {number} has {len(row):,}.")
        cells += row
        numbers.append(number)
        if len(cells) >= _CELLS_AT_ONCE:
            chunks.append(pl.Series(cells, dtype=pl.String))
            cells = []
        # A short sparse row can stand for very many cells.
        limits.check(len(numbers) * width, limits.ARFF_CELLS, "The ARFF file", "cells")
    every = pl.concat([*chunks, pl.Series(cells, dtype=pl.String)], rechunk=True)
    every = every.scatter((every == "?").arg_true(), None)
    starts = np.arange(len(numbers)) * width
    columns = {
        it.name: _column(every.gather(starts + at), it, numbers) for at, it in enumerate(attributes)
    }
    return Loaded(columns, len(numbers))


def _header(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if re.match(r"\s*(%|@relation\s|$)", line, re.IGNORECASE):
            continue
        keyword, *rest = _tokens(line, number) or [""]
        if keyword.lower() == "@data" and attributes:
            positions_by_name(enumerate(it.name for it in attributes))
            return attributes
        if keyword.lower() != "@attribute" or len(rest) < 2:
            raise InputError(f"Line {number} of the ARFF file should be an @attribute.")
        name, kind, details = _text(rest[0]), rest[1].lower(), rest[2:]
        if kind == "{" and len(details) > 1 and details[-1] == "}":
            details.pop()
        elif kind not in (*_NUMERIC, "string", "date"):
            raise InputError(
                f"Attribute {quoted(name)}, line {number}: the type {quoted(' '.join(rest[1:]))} "
                "is not numeric, nominal, string or date."
            )
        attributes.append(_Attribute(name, kind, list(map(_text, details))))
        limits.check(len(attributes), limits.COLUMNS, "The table", "columns")
    raise InputError("The ARFF file has no @data line.")


def _tokens(line: str, number: int) -> list[str]:
    """As in Weka, commas and spaces both separate, and % opens a comment."""
    tokens: list[str] = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise InputError(f"A quotation mark on line {number} is not closed.")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return token
    inside = token[1:-1]
    if "\\" not in inside:
        return inside
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), inside)


def _row(line: str, number: int, unstated: list[str]) -> list[str]:
    tokens = _tokens(line, number)
    if "{" in tokens[1:]:
        raise InputError(f"Line {number} gives its row a weight, which is not supported.")
    if tokens[:1] != ["{"]:
        return list(map(_text, tokens))
    row = unstated.copy()
    places, values = tokens[1:-1:2], tokens[2:-1:2]
    known = all(it.isdecimal() and len(it) < 9 and int(it) < len(row) for it in places)
    if not known or len(places) != len(values) or tokens[-1] != "}":
        raise InputError(f"Line {number} is not a sparse row of these attributes, like {{0 5}}.")
    for place, value in zip(places, values, strict=True):
        row[int(place)] = _text(value)
    return row


def _column(texts: pl.Series, attribute: _Attribute, lines: list[int]) -> Unparsed:
    def check(sound: pl.Series, expected: str) -> None:
        if (faulty := (texts.is_not_null() & ~sound).arg_true()).len():
            where = f"Column {quoted(attribute.name)}, line {lines[faulty[0]]}"
            raise InputError(f"{where}: {quoted(texts[faulty[0]])} is not {expected}.")

    if attribute.kind == "string":
        return distinct_texts(texts)
    if attribute.kind == "{":
        check(texts.is_in(attribute.details), "among the attribute's values")
        return distinct_texts(texts, declared=True)
    if attribute.kind == "date":
        pattern = " ".join(attribute.details) or _ISO
        values = _dates(texts, pattern, attribute.name)
        check(values.is_not_null(), f"a date like {quoted(pattern)}")
    else:
        values = texts.cast(pl.Float64, strict=False)
        check(values.is_not_null(), "a number")
        if (values.abs() >= 2.0**53).any():  # The reader checks whether they are exact.
            return distinct_texts(texts)
    return from_series(values, attribute.name)


def _dates(texts: pl.Series, pattern: str, name: str) -> pl.Series:
    """The pattern is one of Java's SimpleDateFormat."""

    def field(found: re.Match[str]) -> str:
        return _JAVA_FIELDS[found[0]] if found[1] is None else found[1]

    try:
        fields = re.sub(r"'([^']*)'|([a-zA-Z])\2*", field, pattern.replace("%", "%%"))
        return texts.str.to_datetime(fields, time_unit="ms", strict=False)
    except (KeyError, pl.exceptions.PolarsError):
        raise InputError(
            f"Attribute {quoted(name)}: the date pattern {quoted(pattern)} is not supported. "
            "Declare it as a string."
        ) from None
