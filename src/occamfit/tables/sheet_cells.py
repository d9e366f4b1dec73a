"""A sheet's rectangle of cells, with merged cells filled and durations in seconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from occamfit.tables import limits
from occamfit.tables.corrections import Corrections
from occamfit.tables.headers import HEADER_WITHIN, count_named, wanted_keys
from occamfit.tables.loaded import Wanted
from occamfit.tables.sheet import Records
from occamfit.tables.sheet_xml import ADVICE, SheetFacts, place
from occamfit.tables.table import Request
from occamfit.tables.text import some_of

_TIME_FROM_1904 = r"^1904-01-01 ([0-9:.]+)$"
_DAY_OR_TIME_ALONE = r"^1899-12-31 (?P<time>[0-9:.]+)$|^(?P<day>[0-9-]{10}) 00:00:00$"


@dataclass
class SheetCells:
    text: pl.Series
    """Row after row."""
    is_number: pl.Series
    width: int
    left: int
    """The empty columns before the rectangle."""
    request: Request
    corrections: Corrections

    def records(self, facts: SheetFacts, counts_from_1904: bool) -> Records:
        if facts.uncalculated:
            self._refuse_uncalculated(pl.concat(facts.uncalculated))
        if facts.durations:
            self._read_durations(pl.concat(facts.durations))
        has_times = counts_from_1904 and self.text.str.contains(_TIME_FROM_1904).any()
        if has_times and self.corrections.allow("Times of day are read as dates in 1904."):
            self.text = self.text.str.replace(_TIME_FROM_1904, "${1}")
        if facts.merged:
            self._fill_merged(pl.concat(facts.merged))
        text = self.text.str.replace(_DAY_OR_TIME_ALONE, "${day}${time}")
        lines = np.arange(1, self._rows + 2)
        return Records(text, np.full(self._rows, self.width), lines, self.is_number.to_numpy())

    @property
    def _rows(self) -> int:
        return len(self.text) // self.width

    def _row(self, row: int) -> list[str]:
        return self.text.slice(row * self.width, self.width).to_list()

    @cached_property
    def _filled(self) -> list[int]:
        """How many cells of each row hold anything."""
        counts: list[int] = (self.text != "").to_numpy().reshape(-1, self.width).sum(1).tolist()
        return counts

    @cached_property
    def _header(self) -> int:
        """The row that the header seems to start on. `Sheet` has the last word."""
        wanted, rows = wanted_keys(self.request), np.flatnonzero(self._filled)[:HEADER_WITHIN]
        most = max(self._filled)

        def merit(row: int) -> tuple[int, bool]:
            return count_named(self._row(row), wanted), 2 * self._filled[row] > most

        return max(map(int, rows), key=merit, default=0)

    def _refuse_uncalculated(self, cells: pl.DataFrame) -> None:
        if cells.is_empty():
            return
        wanted, names = Wanted(self.request), dict(enumerate(self._row(self._header), self.left))
        cells = cells.filter(pl.col("row").fill_null(self._header) >= self._header)
        firsts = cells.unique("column", keep="first", maintain_order=True).iter_rows()
        for row, column in firsts:
            if column is None or names.get(column, "") in wanted:
                where = "" if column is None else f", such as {place(row, column)}"
                self.corrections.refuse(
                    f"The sheet has formulas that were never calculated{where}.",
                    "Open the workbook in a spreadsheet, recalculate it and save it.",
                )
                return

    def _read_durations(self, cells: pl.DataFrame) -> None:
        cells = cells.drop_nulls("days")
        inside = pl.col("row").is_between(0, self._rows - 1) & (
            pl.col("column").is_between(self.left, self.left + self.width - 1)
        )
        if len(cells.filter(inside)) < len(cells):
            self.corrections.refuse("The sheet has durations with no cell reference.", ADVICE)
        elif len(cells) and self.corrections.allow("Durations are read as times or dates."):
            at = cells["row"] * self.width + cells["column"] - self.left
            seconds = (cells["days"] * 86_400).round(3).cast(pl.String)
            self.text = self.text.scatter(at, seconds)
            self.is_number = self.is_number.scatter(at, True)

    def _fill_merged(self, ranges: pl.DataFrame) -> None:
        """Downwards only: a title or a banner across the sheet must not become a row of values."""
        ranges = ranges.filter(
            pl.col("row").is_between(0, self._rows - 1),
            pl.col("last_row") >= self._header,
            pl.col("column").is_between(self.left, self.left + self.width - 1),
        ).with_columns(pl.col("last_row").clip(upper_bound=self._rows - 1))
        wide = ranges.filter(pl.col("row") > self._header, pl.col("last_column") > pl.col("column"))
        if len(wide):
            self.corrections.notices.append(
                f"Cells merged across columns give their value to the first only: {_named(wide)}."
            )
        tall = ranges.filter(pl.col("last_row") > pl.col("row"))
        if tall.is_empty() or not self.corrections.allow(
            f"Merged cells have a value in their first row only: {_named(tall)}."
        ):
            return
        covered = int((tall["last_row"] - tall["row"]).sum())  # They may overlap.
        limits.check(covered, limits.SHEET_CELLS, "What the sheet merges", "cells")
        origin = np.arange(len(self.text), dtype=np.uint32).reshape(-1, self.width)
        moved = []
        for row, column, last, _ in tall.iter_rows():
            first = row * self.width + column - self.left
            if row > self._header:
                origin[row : last + 1, column - self.left] = first
            elif self._filled[last]:  # A header of several rows is read from its lowest.
                origin[last, column - self.left] = first
                moved.append(first)
        # A row that holds nothing of its own only makes the row above it taller.
        empty = np.flatnonzero(np.equal(self._filled, 0))
        origin[empty] = empty[:, None] * self.width + np.arange(self.width)
        self.text = self.text.gather(origin.ravel()).scatter(moved, "")
        self.is_number = self.is_number.gather(origin.ravel()).scatter(moved, False)
        self.corrections.notices.append(
            f"Merged cells give their value to each of their rows: {_named(tall)}."
        )


def _named(ranges: pl.DataFrame) -> str:
    return some_of([f"{place(*it[:2])}:{place(*it[2:])}" for it in ranges.iter_rows()], 3)
