"""Rows of text as people save them, with titles, blank rows and totals, to a source."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from occamfit.arrays import Floats, Indices, Integers, Mask
from occamfit.tables.cells import number_readings
from occamfit.tables.schema import positions_by_name
from occamfit.tables.series import distinct_texts, plain_numbers
from occamfit.tables.source import Factorized, Source, Unparsed, from_objects, quoted
from occamfit.tables.table import InputError, Request
from occamfit.tables.text import plural, text_key

# The header row is sought in this many rows, or in three of the widest that are allowed.
HEADER_WITHIN, _CELLS_SEARCHED = 100, 300_000
_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[ -]?)?(?:total[es]?|sum(?:me)?|gesamt|(?P<mean>mean|average))"
    r" ?(?::|\(.*\))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Records:
    """Every cell of a file in one column, with each record's length and the line it starts on."""

    cells: pl.Series
    lengths: Integers
    lines: Integers
    """One entry longer than `lengths`, so that each record ends where the next starts."""
    stored_as_number: Mask
    """In a workbook, the cells that are numbers whatever the decimal mark."""

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.lengths) - self.lengths

    def record(self, at: int) -> list[str]:
        return self.cells.slice(int(self.starts[at]), int(self.lengths[at])).to_list()


def wanted_keys(request: Request) -> set[str]:
    names = (request.target, request.group, *request.kinds, *request.keep, *request.ignore)
    return {text_key(name, keep_case=False) for name in names if name is not None}


def count_named(record: Sequence[str], wanted: set[str]) -> int:
    return len(wanted.intersection(text_key(cell, keep_case=False) for cell in record))


class Sheet(Source):
    """The rectangle of cells under the header row, in a text file or a workbook."""

    typed = False

    def __init__(self, records: Records, request: Request, unit: str) -> None:
        self._records, self._unit, self._gaps = records, unit, request.reading.na
        self.notices: list[str] = []
        filled = (records.cells.str.strip_chars() != "").to_numpy()
        if not filled.any():
            raise InputError("The file is empty.")
        reach = _reach(filled, records.starts)
        candidates = np.flatnonzero(reach)[:HEADER_WITHIN].tolist()
        top = candidates[_header_among(map(records.record, candidates), wanted_keys(request))]
        if top != candidates[0]:
            self.notices.append(f"The header is {self._line(top)}; what is above it is skipped.")
        header = [cell.strip() for cell in records.record(top)]
        self._body = self._find_body(top, reach, single_column=len(header) == 1)
        self.rows, self._starts = len(self._body), records.starts[self._body]
        self._width = min(len(header), int(max(reach[top], reach[self._body].max(initial=0))))
        self._check_lengths(header, reach)
        self._fields = self._find_fields(header, filled)
        self.names = [header[field] or f"column {field + 1}" for field in self._fields]
        self._check_header(top)
        self._check_totals()

    def place(self, row: int) -> str:
        return self._line(self._body[row])

    def load(self, positions: Sequence[int], numeric: bool) -> Iterator[Unparsed]:
        fields = [self._fields[position] for position in positions]
        quick: list[Floats | None] = [None] * len(fields)
        if numeric and fields:
            quick = plain_numbers(
                self._records.cells, self._starts, fields, self._gaps, self.decimal
            )
        for field, numbers in zip(fields, quick, strict=True):
            yield self._factorize(field) if numbers is None else numbers

    def texts(self, position: int, containing: str) -> Iterable[str]:
        field = self._fields[position]
        column = self._field(field).filter(~self._records.stored_as_number[self._starts + field])
        return iter(column.filter(column.str.contains(containing)).unique(maintain_order=True))

    def _factorize(self, field: int) -> Factorized:
        column, numbers = self._field(field), self._records.stored_as_number[self._starts + field]
        if not numbers.any():
            return distinct_texts(column)
        cells = zip(column.to_list(), numbers.tolist(), strict=True)
        return from_objects((float(text) if number else text for text, number in cells), "")

    def _field(self, field: int) -> pl.Series:
        return self._records.cells.gather(self._starts + field)

    def _line(self, record: int) -> str:
        return f"{self._unit} {self._records.lines[record]}"

    def _find_body(self, top: int, reach: Integers, single_column: bool) -> Indices:
        below = np.arange(top + 1, np.flatnonzero(reach)[-1] + 1)
        if single_column:  # There, a blank line is how a gap is written.
            return below
        rest = slice(top + 1, None)
        if blank := int(((reach[rest] == 0) & (self._records.lengths[rest] > 1)).sum()):
            self.notices.append(f"Rows with every cell empty are skipped: {blank:,}.")
        return below[reach[below] > 0]

    def _check_lengths(self, header: list[str], reach: Integers) -> None:
        lengths = self._records.lengths[self._body]
        # Spare empty cells are harmless on most rows; on a few, they betray a shifted row.
        usual = np.bincount(lengths).argmax() if self.rows else 0
        longest = max(len(header), int(usual))
        long = (reach[self._body] > len(header)) | (lengths > longest)
        faulty = np.flatnonzero(long | (lengths < self._width))
        if not faulty.size:
            return
        row = int(faulty[0])
        record = self._records.record(self._body[row])
        detail = (
            f"{quoted(record[len(header)])} comes after the last column, {quoted(header[-1])}"
            if long[row]
            else f"it ends at {quoted(record[-1])}, before column {quoted(header[len(record)])}"
        )
        raise InputError(
            f"The header has {plural(len(header), 'cell')} but {self.place(row)} has "
            f"{len(record):,}: {detail}. Correct the line, or pass --separator if cells are "
            "split wrongly."
        )

    def _find_fields(self, header: list[str], filled: Mask) -> list[int]:
        """The columns that count: not the empty unnamed ones, nor a frame's saved index."""
        fields = [at for at in range(self._width) if header[at] or filled[self._starts + at].any()]
        used = np.flatnonzero(filled[self._starts + fields[-1]])
        if not header[fields[-1]] and 2 * len(used) < self.rows:
            cell = self._records.record(self._body[used[0]])[fields[-1]]
            raise InputError(
                f"Column {fields[-1] + 1}, {self.place(used[0])}: {quoted(cell)} comes after the "
                "last named column. Correct that row, or give the column a name."
            )
        if fields[0] == 0 and not header[0] and self._field(0).n_unique() == self.rows:
            self.notices.append("The first column has no name and only names the rows: left out.")
            return fields[1:]
        return fields

    def _check_header(self, top: int) -> None:
        names = zip(self._fields, self.names, strict=True)
        positions_by_name(names, f" in the header, {self._line(top)}")
        header = self._records.record(top)[: self._width]
        again = self._field(self._fields[-1]) == header[self._fields[-1]]
        for row in again.arg_true().head(HEADER_WITHIN):
            if self._width > 1 and self._records.record(self._body[row])[: self._width] == header:
                raise InputError(f"The header is repeated on {self.place(row)}. Delete that row.")

    def _check_totals(self) -> None:
        """Refuse a last row that opens with a word like "Total" and holds only figures after it."""
        if self.rows < 3:  # A total needs two rows above it.
            return
        last = self._records.record(self._body[-1])
        cells = [(at, last[field].strip()) for at, field in enumerate(self._fields)]
        filled = [(at, cell) for at, cell in cells if cell]
        total = _TOTAL.fullmatch(filled[0][1]) if filled[1:] else None
        # In a full row, "average" is more likely a grade.
        if not total or (total["mean"] and len(filled) == len(cells)):
            return
        at, word = filled[0]
        unique = (self._field(self._fields[at]).str.strip_chars() == word).sum() == 1
        if unique and all(number_readings(cell) for _, cell in filled[1:]):
            raise InputError(
                f"Column {quoted(self.names[at])}, {self.place(self.rows - 1)}: {quoted(word)} "
                "marks a totals row, which is not an observation. Delete that row."
            )


def _header_among(records: Iterable[list[str]], wanted: set[str]) -> int:
    """The first full row among those that name the most wanted columns."""
    names, sizes = [], []
    for record in records:
        names.append(count_named(record, wanted))
        sizes.append(sum(bool(cell.strip()) for cell in record))
        if sum(sizes) > _CELLS_SEARCHED:
            break
    usual = float(np.median(sizes))
    full = [at for at, size in enumerate(sizes) if size > usual / 2]
    best = [at for at, count in enumerate(names) if count == max(names)]
    best_and_full = [at for at in best if at in full]
    # A word that several rows hold is a value, as in `--target yes`, and names no column.
    if len(best_and_full) > 1 and max(names) <= 1:
        return next(at for at in full if sizes[at] >= usual or (at in best and max(names)))
    return (best_and_full or best)[0]


def _reach(filled: Mask, starts: Integers) -> Integers:
    """For each record, one more than the position of its last cell that holds anything."""
    ends = np.arange(1, len(filled) + 1, dtype=np.min_scalar_type(len(filled)))
    ends *= filled
    last: Integers = np.maximum.reduceat(ends, starts).astype(np.int64)
    return (last - starts).clip(0)
