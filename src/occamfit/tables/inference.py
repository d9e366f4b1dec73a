"""Type inference: one unparsed column to one typed column."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.tables import limits
from occamfit.tables.cells import FIRST_MOMENT, LAST_MOMENT, date_readings, is_code, number_readings
from occamfit.tables.source import Factorized, Source, Unparsed, gap_keys, quoted, written
from occamfit.tables.table import Column, InputError, Kind, Reading, Rows, recode
from occamfit.tables.text import text_key
from occamfit.tables.values import DIGIT, ValueParser

_EXACT_INTEGERS = 2**53
_KINDS: tuple[Kind, ...] = ("number", "date")
_WAYS_OUT = "--categorical reads the column as categories, and --ignore leaves it out."
_LIST_AS_GAP = "list it with --na if it marks a gap;"
_AMBIGUOUS = {
    "number": 'has two readings. Pass --decimal "." or --decimal "," to name the decimal mark.',
    "date": "has two readings. Pass --date-format dmy or --date-format mdy to name the order.",
}


def could_be_typed(column: Column, even_codes: bool = False) -> bool:
    """Whether this column of categories might, by these cells alone, be one of numbers or dates.

    A code such as 007 is never inferred to be a number, but a model file can say that it is one.
    """
    keys = column.categories
    numbers = all(number_readings(key) and (even_codes or not is_code(key)) for key in keys)
    return column.kind == "text" and (numbers or all(map(date_readings, keys)))


class ColumnParser:
    """Types the columns of one source, and collects what the user should be told."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source = source
        self.keep_case = reading.keep_case
        self.rows: Rows = slice(None)
        """The source's rows that stay in the table."""
        self.notices: list[str] = []
        self._parsers = {kind: ValueParser(source, kind, reading.na) for kind in _KINDS}
        self._gap_keys = gap_keys(reading)

    def parse(self, cells: Unparsed, name: str, position: int | None, kind: Kind | None) -> Column:
        cells = self._labelled(cells)
        if not isinstance(cells, Factorized) and (column := self._from_array(cells, name, kind)):
            return column
        cells, keys = self.without_gaps(Factorized.of(cells), name, position)
        kind = kind or ("text" if cells.declared else None)
        declared = kind is not None
        if kind is None:
            kind, readings = self._infer(cells, name)
        elif kind != "text":
            readings = list(map(self._parsers[kind].readings, cells.distinct))
        if kind == "text":
            return self._text(cells, keys, name, declared)

        ways_out = f"The model reads this column as {kind}s." if declared else _WAYS_OUT
        if not all(readings):
            gap = "empty it if it marks a gap." if declared else _LIST_AS_GAP
            advice = f"is not a {kind}. Correct it, or {gap} {ways_out}"
            raise self.fault(cells, readings.index({}), name, advice)
        values = [self._parsers[kind].settle(each, position) for each in readings]
        if None in values:
            raise self.fault(cells, values.index(None), name, _AMBIGUOUS[kind])
        for infinity in (math.inf, -math.inf):
            if infinity in values:
                complaint = f"is infinite, or too large to hold exactly as a number. {ways_out}"
                raise self.fault(cells, values.index(infinity), name, complaint)
        return Column(name, kind, np.array([*values, np.nan])[cells.codes], declared=declared)

    def roughly(self, cells: Unparsed, name: str) -> Column:
        """Enough to tell which rows share a value, with no notice about any cell."""
        cells = self._labelled(cells)
        if isinstance(cells, Factorized):
            return Column(name, "text", self.without_gaps(cells, name, None)[0].codes)
        return Column(name, "date" if cells.dtype.kind == "M" else "number", cells.astype(float))

    def as_written(self, cells: Unparsed) -> list[str | None]:
        cells = Factorized.of(self._labelled(cells))
        texts = [*map(written, cells.distinct), None]
        return [texts[code] for code in cells.codes.tolist()]

    def without_gaps(
        self, cells: Factorized, name: str, position: int | None
    ) -> tuple[Factorized, list[str]]:
        """The cells that some row holds and that are not gaps, and the key of each."""
        texts = [cell if type(cell) is str else written(cell) for cell in cells.distinct]
        longest = max(map(len, texts), default=0)
        subject = f"A cell of column {quoted(name)}"
        limits.check(longest, limits.CELL_CHARACTERS, subject, "characters")
        keys = [text_key(text, self.keep_case) for text in texts]
        wanted = np.array([key not in self._gap_keys for key in keys], dtype=bool)
        wanted &= cells.counts() > 0
        for parser in self._parsers.values():
            if parser.gaps:  # Certificates need a gap to be one whichever kind its column has.
                for at in np.flatnonzero(wanted).tolist():
                    wanted[at] = not parser.is_gap(cells.distinct[at], position)
        return cells.only(wanted), list(compress(keys, wanted))

    def spellings(
        self, cells: Factorized, keys: list[str], name: str
    ) -> dict[str, tuple[str, ...]]:
        """Each key's spellings, commonest first."""
        if len(set(keys)) == len(keys):
            return {key: (written(cell),) for key, cell in zip(keys, cells.distinct, strict=True)}
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for key, cell, count in zip(keys, cells.distinct, cells.counts().tolist(), strict=True):
            counts[key][written(cell)] += count
        spellings = {
            key: tuple(sorted(sorted(count), key=count.__getitem__, reverse=True))
            for key, count in sorted(counts.items())
        }
        merged = [each for each in spellings.values() if len(set(map(str.strip, each))) > 1]
        if merged:
            more = f", and likewise for {len(merged) - 1:,} more" if len(merged) > 1 else ""
            advice = "" if self.keep_case else " --keep-case (keep_case=True) keeps them apart."
            self.notices.append(
                f"Column {quoted(name)}: {', '.join(map(quoted, merged[0][:4]))} "
                f"are read as one value{more}.{advice}"
            )
        return spellings

    def where(self, name: str, row: int) -> str:
        place = self.source.place(row if isinstance(self.rows, slice) else int(self.rows[row]))
        return f"Column {quoted(name)}, {place}"

    def fault(self, cells: Factorized, cell: int, name: str, complaint: str) -> InputError:
        value = quoted(written(cells.distinct[cell]).strip())
        row = int(np.argmax(cells.codes == cell))
        return InputError(f"{self.where(name, row)}: {value} {complaint}")

    def _labelled(self, cells: Unparsed) -> Unparsed:
        if isinstance(cells, Factorized):
            return replace(cells, codes=cells.codes[self.rows])
        return cells[self.rows]

    def _from_array(self, array: NDArray[Any], name: str, kind: Kind | None) -> Column | None:
        """The quick way for an array with nothing wrong in it."""
        own: Kind = "date" if array.dtype.kind == "M" else "number"
        if kind not in (None, own):
            return None
        if own == "date":
            values = np.where(np.isnat(array), np.nan, array.view(np.int64))
            if ((values < FIRST_MOMENT) | (values > LAST_MOMENT)).any():
                raise InputError(f"Column {quoted(name)} has a date outside the years 1 to 9999.")
        else:
            values = array.astype(np.float64, copy=False)
            if array.dtype.kind != "f" and (np.abs(values) >= _EXACT_INTEGERS).any():
                return None
            if not self.source.finite and np.isinf(values).any():
                return None
        if gaps := list(self._parsers[own].gaps):
            values = np.where(np.isin(values, gaps), np.nan, values)
        if own == "date" and np.isnan(values).all():
            own = kind or "number"  # As in a text file, where nothing would show a date.
        return Column(name, own, values, declared=kind is not None or self.source.typed)

    def _text(self, cells: Factorized, keys: list[str], name: str, declared: bool) -> Column:
        spellings = self.spellings(cells, keys, name)
        categories = tuple(sorted(spellings))
        code_of = {key: code for code, key in enumerate(categories)}
        codes = recode(cells.codes, [code_of[key] for key in keys])
        ordered = tuple(spellings[key] for key in categories)
        return Column(name, "text", codes, categories, ordered, declared)

    def _infer(self, cells: Factorized, name: str) -> tuple[Kind, list[dict[str, float]]]:
        """The kind that every cell has, or that all but a few strays have. Also the readings."""
        if not cells.distinct:
            return "number", []
        texts = [cell for cell in cells.distinct if isinstance(cell, str)]
        only_words = len(texts) == len(cells.distinct) and not any(map(DIGIT.search, texts))
        if only_words or any(map(is_code, texts)):
            return "text", []
        counts = cells.counts().tolist()
        filled = sum(counts)
        for kind, parser in self._parsers.items():
            readings, strays = [], 0
            for cell, count in zip(cells.distinct, counts, strict=True):
                readings.append(parser.readings(cell))
                strays += 0 if readings[-1] else count
                if 2 * strays >= filled:
                    break
            else:
                words = readings.count({})
                # So few that they are more likely slips than categories, as docs/tables.md says.
                if strays <= max(2, filled // 10) or (words <= 3 and len(readings) > 20):
                    return kind, readings
                self.notices.append(
                    f"Column {quoted(name)} is read as categories: most cells are {kind}s, but "
                    f"{strays:,} are not, such as {quoted(cells.distinct[readings.index({})])}."
                )
        return "text", []
