"""One sheet of an xlsx workbook to records."""

from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from occamfit.tables.corrections import Corrections
from occamfit.tables.headers import HEADER_WITHIN, count_named, wanted_keys
from occamfit.tables.reading import Dialect
from occamfit.tables.sheet import Sheet
from occamfit.tables.sheet_cells import SheetCells
from occamfit.tables.sheet_xml import SheetFacts, survey
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Request
from occamfit.tables.text import some_of


def read_workbook(data: bytes, request: Request, dialect: Dialect) -> Sheet:
    sheet = dialect.sheet
    surveyed, corrections = survey(data), Corrections(request.reading)
    try:
        book = fastexcel.read_excel(surveyed.data)
        name = _find_sheet(book, request) if sheet is None else _named_sheet(book, sheet)
        cells = _cells(book, name, request, corrections)
    except (RuntimeError, fastexcel.FastExcelError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The file is not a readable xlsx workbook: {quoted(reason)}.") from None
    facts = surveyed.sheets.get(name, SheetFacts())
    source = Sheet(
        cells.records(facts, surveyed.counts_from_1904), request, "row", dialect.header_rows
    )
    source.notices += corrections.notices
    if sheet is None and len(book.sheet_names) > 1:
        source.notices.append(f"Read the sheet {quoted(name)}; --sheet names another.")
    if errors := facts.errors:
        source.notices.append(f"Cells with an error such as #DIV/0! are read as gaps: {errors:,}.")
    return source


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


def _cells(
    book: fastexcel.ExcelReader, name: str, request: Request, corrections: Corrections
) -> SheetCells:
    def load(dtype: Literal["string", "float", "boolean"]) -> fastexcel.ExcelSheet:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    def by_row(view: pl.DataFrame) -> pl.Series:
        order = np.arange(rows * width, dtype=np.uint32).reshape(width, rows).T.ravel()
        return pl.concat(view.get_columns(), rechunk=True).gather(order)

    sheet = load("string")
    rows, width = sheet.height, sheet.width
    if not rows * width:
        raise InputError(f"The sheet {quoted(name)} is empty; --sheet names another.")
    left, texts = sheet.selected_columns[0].absolute_index, sheet.to_polars()
    del sheet  # It holds the parser's own copy of every cell.
    # As text, numbers come rounded to nine places. As floats, they are exact but include text
    # such as "007". Text never converts to a boolean, so that reading tells the two apart.
    views = {"text": texts, "number": load("float").to_polars()}
    views["truth"] = load("boolean").to_polars()
    cells = pl.DataFrame({key: by_row(view) for key, view in views.items()})
    text, number = pl.col("text").fill_null(""), pl.col("number")
    shown = text.cast(pl.Float64, strict=False)
    cells = cells.select(
        text=pl.when(shown != number).then(number.cast(pl.String)).otherwise(text),
        number=shown.is_not_null() & pl.col("truth").is_not_null(),
    )
    return SheetCells(cells["text"], cells["number"], width, left, request, corrections)
