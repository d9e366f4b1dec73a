"""Files to tables: each format is known by its content, also in an archive or a pipe."""

import re
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from occamfit.tables.archives import is_zip, unpacked
from occamfit.tables.arff import is_arff, read_arff
from occamfit.tables.cells import MARKS, ORDERS
from occamfit.tables.delimited import _lines, read_delimited
from occamfit.tables.folders import is_parquet
from occamfit.tables.parquet import open_parquet
from occamfit.tables.parts import Part
from occamfit.tables.reader import read_source
from occamfit.tables.source import Source, quoted
from occamfit.tables.statistical import read_statistical, statistical_format
from occamfit.tables.table import InputError, Request, Table


@dataclass(frozen=True)
class Dialect:
    """How a file was saved. What is left as None is worked out, or refused if ambiguous."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None


_UNSTATED = Dialect()


def read_table(path: str, request: Request, dialect: Dialect = _UNSTATED) -> Table:
    """The whole table. The path "-" is standard input."""
    return _read(_open(path, request, dialect), request, dialect)


def part_readers(path: str, request: Request, dialect: Dialect = _UNSTATED) -> list[Part]:
    """One picklable function for each part, in the order of the rows."""
    source = _open(path, request, dialect)
    columns = len(source.names if request.infer_others else request.kinds)
    return [partial(_read, part, request, dialect) for part in source.parts(columns)]


def _read(source: Source, request: Request, dialect: Dialect) -> Table:
    if dialect.decimal not in (None, *MARKS):
        raise InputError(f'--decimal is "." or ",", not {quoted(dialect.decimal)}.')
    source.decimal, source.order = dialect.decimal, _order(dialect.date_format)
    return read_source(source, request)


def _open(path: str, request: Request, dialect: Dialect) -> Source:
    try:
        if path == "-":
            data = sys.stdin.buffer.read()
        elif Path(path).is_dir():
            return open_parquet(Path(path).absolute(), request)
        else:
            with Path(path).open("rb") as file:
                if file.seekable() and is_parquet(file.peek(8)):
                    return open_parquet(Path(path).absolute(), request)
                data = file.read()
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path)}: {error.strerror}.") from None
    notices: list[str] = []
    data = unpacked(data, notices)
    source = _open_content(data, request, dialect)
    source.notices = [*notices, *source.notices]
    return source


def _open_content(data: bytes, request: Request, dialect: Dialect) -> Source:
    if is_parquet(data):
        return open_parquet(data, request)
    if format := statistical_format(data):
        return read_statistical(data, format, request, dialect.encoding)
    if is_arff(data):
        return read_arff(_lines(data, dialect.encoding or "utf-8"))
    if is_zip(data):
        from occamfit.tables.workbook import read_workbook

        return read_workbook(data, request, dialect.sheet)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected workbook. Save it as xlsx or CSV.")
    return read_delimited(data, request, dialect.encoding, _separator(dialect.separator))


def _separator(given: str | None) -> str | None:
    separator = "\t" if given in ("tab", "\\t") else given
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f'--separator is one character or "tab", not {quoted(given)}.')
    return separator


def _order(date_format: str | None) -> str | None:
    """The order of the fields in "dmy", "DD/MM/YYYY" or "%d/%m/%Y %H:%M"."""
    if date_format is None:
        return None
    order = "".join(dict.fromkeys(re.findall("[dmy]", date_format.lower().replace("%b", "m"))))
    if order not in ORDERS:
        raise InputError(
            f"--date-format is dmy, mdy or ymd, or a pattern such as %d/%m/%Y, "
            f"not {quoted(date_format)}."
        )
    return order
