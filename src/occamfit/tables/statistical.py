"""SPSS, Stata and SAS files, through pyreadstat."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from occamfit.arrays import Floats
from occamfit.tables import limits
from occamfit.tables.loaded import Loaded, name_key
from occamfit.tables.readstat import Parsed, parse
from occamfit.tables.source import Factorized, Unparsed, from_objects, quoted
from occamfit.tables.table import InputError, Request, recode

_ADVICE = "Save the table as Parquet, or with fewer columns."
_SECOND, _DAY = (1000, "ms"), (86_400_000, "ms")


@dataclass(frozen=True)
class Format:
    program: str
    signature: bytes
    reader: str
    epoch: str
    steps: Mapping[str, tuple[int, str]]
    """For each pattern of display formats that show a date, the time that 1 stands for."""


# pyreadstat's own conversion misses many of these, and wraps a duration at 24 hours.
_SPSS_STEPS = {r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": _SECOND}
_STATA_STEPS = {
    r"%-?t[cC]": (1, "ms"),
    r"%-?t?d": _DAY,
    r"%-?tm": (1, "M"),
    r"%-?tq": (3, "M"),
    r"%-?th": (6, "M"),
}
_SAS_STEPS = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM|EURDFDT"
    r"|(E|B|IS)8601(D[NTXZ]|LX)": _SECOND,
    r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|JULIAN|WEEKDAT[EX]"
    r"|WORDDAT[EX]|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)|(E|B|IS)8601DA)[0-9.]*$": _DAY,
}
_XPORT_HEADER = rb"HEADER RECORD\*{7}"
_XPORT = Format("SAS", _XPORT_HEADER + b"LIB", "read_xport", "1960-01-01", _SAS_STEPS)
_FORMATS = (
    Format("SPSS", rb"\$FL[23].{60}[\0-\3]{4}", "read_sav", "1582-10-14", _SPSS_STEPS),
    # Before Stata 13, a file opens with its version, its byte order and a 1.
    Format("Stata", rb"<stata_dta>|[f-s][\1\2]\x01", "read_dta", "1960-01-01", _STATA_STEPS),
    Format("SAS", rb"\0{12}\xc2\xea\x81\x60", "read_sas7bdat", "1960-01-01", _SAS_STEPS),
    _XPORT,
)


def statistical_format(data: bytes) -> Format | None:
    return next((it for it in _FORMATS if re.match(it.signature, data, re.DOTALL)), None)


def read_statistical(data: bytes, format: Format, request: Request, encoding: str | None) -> Loaded:
    if format is _XPORT:
        _check_transport(data)
    meta, rows, row_bytes, stored = _parse(data, format, encoding)
    limits.check(meta.number_columns, limits.COLUMNS, "The table", "columns")
    subject = f"The {format.program} file"
    limits.check(rows * meta.number_columns, limits.STATISTICAL_CELLS, subject, "cells", _ADVICE)
    limits.check(rows * row_bytes, limits.UNPACKED_BYTES, subject, "bytes, unpacked", _ADVICE)
    if not all(stored):
        raise InputError(f"{subject} is damaged: a column has no name.")

    columns, by_codes, labelled = dict(stored), _by_codes(request), set()
    for name, cells in stored.items():
        shown_as, labels = meta.original_variable_types[name], meta.variable_value_labels.get(name)
        dates = None if isinstance(cells, Factorized) else _dates(cells, format, shown_as or "")
        if dates is not None:
            columns[name] = dates
        elif labels and name_key(name) not in by_codes:
            columns[name] = _with_labels(cells, labels, name)
            labelled.add(name)
    source = Loaded(columns, rows)
    source.labelled = labelled
    return source


def _parse(data: bytes, format: Format, encoding: str | None) -> Parsed:
    if find_spec("pyreadstat") is None:
        raise InputError(f'{format.program} files need the "stats" extra: pip install ".[stats]"')
    if isinstance(parsed := parse(data, format.reader, encoding), str):
        advice = " Pass --encoding with the file's own, such as cp1252."
        raise InputError(
            f"The {format.program} file cannot be read: {quoted(parsed)}."
            + advice * bool(re.search("encoding|codec|character set", parsed))
        )
    return parsed


def _check_transport(data: bytes) -> None:
    """It states no count of rows, so pyreadstat takes whatever follows the header for rows."""
    if len(data) % 80:
        raise InputError("The SAS file is cut short: a transport file is made of 80-byte records.")
    if len(re.findall(_XPORT_HEADER + b"MEMB", data)) > 1:
        raise InputError("The SAS transport file holds several tables. Save one on its own.")


def _dates(numbers: Floats, format: Format, shown_as: str) -> Unparsed | None:
    steps = (step for it, step in format.steps.items() if re.match(it, shown_as, re.IGNORECASE))
    if (step := next(steps, None)) is None:
        return None
    size, unit = step
    # Clipped to what cannot overflow, which is still far past the year 9999 and so is refused.
    most = 1e6 if unit == "M" else 1e17
    counts = np.floor(np.round(numbers.clip(-most / size, most / size) * size, 2))
    moments = np.array(format.epoch, f"datetime64[{unit}]") + counts.astype(f"timedelta64[{unit}]")
    return np.asarray(moments.astype("datetime64[ms]"))


def _by_codes(request: Request) -> set[str]:
    """The keys of the columns that give their codes in place of their labels.

    The cells have no say in this, or the rows would choose a reading that no bound pays for.
    """
    names = [name for name, own in request.reading.columns.items() if own.numeric]
    if request.target is None:  # Without labels nothing is certified, so a model's kinds may say.
        numbers = (name for name, kind in request.kinds.items() if kind == "number")
        names += (name for name in numbers if not request.reading.of(name).levels)
    return set(map(name_key, names))


def _with_labels(cells: Unparsed, labels: Mapping[Any, str], name: str) -> Factorized:
    codes = Factorized.of(cells)
    named = from_objects((labels.get(code, "").strip() or code for code in codes.distinct), name)
    return replace(named, codes=recode(codes.codes, named.codes))
