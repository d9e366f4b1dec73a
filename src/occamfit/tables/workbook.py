"""One sheet of an xlsx workbook to records."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from occamfit.tables import limits
from occamfit.tables.headers import HEADER_WITHIN, count_named, wanted_keys
from occamfit.tables.reading import Dialect
from occamfit.tables.sheet import Records, Sheet
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Request
from occamfit.tables.text import some_of

_FILLED_CELL = r'[<:]c [^>]*?\br="[A-Z]{1,3}[0-9]{1,9}"(?:[^>]*[^/>])?>'
_DAY_OR_TIME_ALONE = r"^1899-12-31 (?P<time>[0-9:.]+)$|^(?P<day>[0-9-]{10}) 00:00:00$"
_ADVICE = "Save the table as CSV or Parquet."


def read_workbook(data: bytes, request: Request, dialect: Dialect) -> Sheet:
    sheet = dialect.sheet
    try:
        errors = _survey(data)
        book = fastexcel.read_excel(data)
        name = _find_sheet(book, request) if sheet is None else _named_sheet(book, sheet)
        records = _records(book, name)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, fastexcel.FastExcelError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The file is not a readable xlsx workbook: {quoted(reason)}.") from None
    source = Sheet(records, request, "row", dialect.header_rows)
    if sheet is None and len(book.sheet_names) > 1:
        source.notices.append(f"Read the sheet {quoted(name)}; --sheet names another.")
    if errors:
        source.notices.append(f"Cells with an error such as #DIV/0! are read as gaps: {errors:,}.")
    return source


def _survey(data: bytes) -> int:
    """Check the limits before the parser allocates anything, and count the error cells."""
    errors = 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.WORKBOOK_BYTES, "Unpacked, the workbook", "bytes", _ADVICE)
        for member in filter(re.compile(r"xl/worksheets/[^/]+$").match, archive.namelist()):
            rows = columns = 0
            for block in _blocks(archive, member):
                tags = pl.Series([block]).str.extract_all(_FILLED_CELL)[0]
                places = tags.str.extract_groups(r'\br="([A-Z]+)([0-9]+)').struct.unnest()
                rows = max(rows, places["2"].cast(pl.Int64).to_numpy().max(initial=0))
                columns = max([columns, *map(_column_number, places["1"].unique())])
                errors += block.count(' t="e"') - block.count(">#N/A</")
            # The parser holds the whole rectangle, however little of it is filled.
            advice = "Delete any stray cell far from the table."
            limits.check(rows * columns, limits.SHEET_CELLS, "A sheet", "cells", advice)
    return max(errors, 0)


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[str]:
    """The member's text, cut between tags."""
    rest = b""
    with archive.open(member) as file:
        while block := file.read(1 << 23):
            whole, end, rest = (rest + block).rpartition(b">")
            yield (whole + end).decode(errors="replace")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _named_sheet(book: fastexcel.ExcelReader, sheet: str) -> str:
    names = book.sheet_names
    numbered = {str(number): name for number, name in enumerate(names, start=1)}
    known = numbered | {name.casefold(): name for name in names}
    if sheet.casefold() not in known:
        listed = some_of(list(map(quoted, names)), 8)
        raise InputError(f"--sheet {quoted(sheet)} is not in the workbook, which has {listed}.")
    return known[sheet.casefold()]


def _find_sheet(book: fastexcel.ExcelReader, request: Request) -> str:
    """The sheet that names the most wanted columns. Of ties: the model's own, or a visible one."""
    wanted, stored = wanted_keys(request), request.reading.dialect.sheet or ""

    def merit(name: str) -> tuple[int, bool, bool, bool]:
        sheet = book.load_sheet(name, header_row=None, dtypes="string")
        rows = sheet.to_polars().head(HEADER_WITHIN).fill_null("").rows()
        # A codebook names the columns too, but one to a row and seldom in its first.
        found = [count_named(row, wanted) for row in rows]
        as_fitted = stored.casefold() in (name.casefold(), str(book.sheet_names.index(name) + 1))
        return max(found, default=-1), as_fitted, sheet.visible == "visible", any(found[:1])

    if not book.sheet_names:
        raise InputError("The workbook has no sheet.")
    return max(book.sheet_names, key=merit) if book.sheet_names[1:] else book.sheet_names[0]


def _records(book: fastexcel.ExcelReader, name: str) -> Records:
    def load(dtype: Literal["string", "float", "boolean"]) -> pl.DataFrame:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()

    texts = load("string")
    rows, width = texts.shape
    if not rows * width:
        raise InputError(f"The sheet {quoted(name)} is empty; --sheet names another.")
    # As text, numbers come rounded to nine places. As floats, they are exact but include text
    # such as "007". Text never converts to a boolean, so that reading tells the two apart.
    views = {"text": texts, "number": load("float"), "truth": load("boolean")}
    by_row = np.arange(rows * width).reshape(width, rows).T.ravel()
    cells = pl.DataFrame(
        {key: pl.concat(view.get_columns(), rechunk=True)[by_row] for key, view in views.items()}
    )
    text, number = pl.col("text").fill_null(""), pl.col("number")
    shown = text.cast(pl.Float64, strict=False)
    cells = cells.select(
        text=pl.when(shown != number)
        .then(number.cast(pl.String))
        .otherwise(text.str.replace(_DAY_OR_TIME_ALONE, "${day}${time}")),
        number=shown.is_not_null() & pl.col("truth").is_not_null(),
    )
    lines = np.arange(1, rows + 2)
    return Records(cells["text"], np.full(rows, width), lines, cells["number"].to_numpy())
