"""One unparsed column to one typed column."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats
from occamfit.tables import limits, suspicions
from occamfit.tables.cells import (
    FIRST_MOMENT,
    LARGEST,
    LAST_MOMENT,
    Readings,
    measurement_readings,
    split_unit,
    without_limit,
)
from occamfit.tables.gaps import GapFinder
from occamfit.tables.inference import common_unit, infer
from occamfit.tables.measurements import measurement_notices, numbers_as_categories
from occamfit.tables.reading import PLAINLY, ColumnReading, Reading
from occamfit.tables.source import Factorized, Source, Unparsed, as_argument, quoted, written
from occamfit.tables.table import Column, InputError, Kind, Rows, ValueNotice, recode
from occamfit.tables.text import text_key
from occamfit.tables.values import ValueParser

_EXACT_INTEGERS = 2**53
_KINDS: tuple[Kind, ...] = ("number", "date")
_WAYS_OUT = "--categorical reads the column as categories, and --ignore leaves it out."
_FLAGS = {"number": "--decimal", "date": "--date-format"}
_AMBIGUOUS = {
    "number": 'has two readings. Pass --decimal "." or --decimal "," to name the decimal mark.',
    "date": "has two readings. Pass --date-format dmy or --date-format mdy to name the order.",
}


class ColumnParser:
    """Types the columns of one source, and collects what the user should be told."""

    def __init__(self, source: Source, reading: Reading, of_model: Collection[str]) -> None:
        """`of_model` are the columns whose reading a model has settled."""
        self.source, self.reading, self._of_model = source, reading, of_model
        self.rows: Rows = slice(None)
        """The source's rows that stay in the table."""
        self.notices: list[str] = []
        self.found = dict(reading.columns)
        """With the units and levels that were inferred."""
        self._parsers = {kind: ValueParser(source, kind, reading) for kind in _KINDS}
        self.gaps = GapFinder(reading, self._parsers)

    def parse(self, cells: Unparsed, name: str, position: int | None, kind: Kind | None) -> Column:
        own, cells = self.reading.of(name), self._labelled(cells)
        if own.numeric or own.unit or own.levels:
            if kind not in (None, "number"):
                raise InputError(f"Column {quoted(name)} cannot be both numbers and {kind}.")
            kind = "number"
        column = None
        if not (isinstance(cells, Factorized) or own.levels):
            column = self._from_array(cells, name, kind)
        column = column or self._from_cells(Factorized.of(cells), name, position, kind)
        own = self.found.get(name, PLAINLY)
        self.notices += suspicions.sentinels(column, own, name in self._of_model)
        return column

    def as_text(self, cells: Unparsed, name: str) -> Column:
        cells, keys = self.without_gaps(Factorized.of(self._labelled(cells)), name, None)
        return self._text(cells, keys, name, declared=True)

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
        keys = list(map(self.reading.key, texts))
        wanted = ~self.gaps.among_cells(cells, keys, name, position)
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
            by_case = any(len({text_key(it, keep_case=True) for it in each}) > 1 for each in merged)
            advice = " --keep-case (keep_case=True) keeps them apart." * by_case
            self.notices.append(
                f"Column {quoted(name)}: {', '.join(map(quoted, merged[0][:4]))} "
                f"are read as one value{more}.{advice}"
            )
        return spellings

    def place(self, row: int) -> str:
        return self.source.place(row if isinstance(self.rows, slice) else int(self.rows[row]))

    def where(self, name: str, row: int) -> str:
        return f"Column {quoted(name)}, {self.place(row)}"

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
                if self.reading.version == 1:
                    return None
                values = self._with_infinities(values.clip(-LARGEST, LARGEST), name)
        values = self.gaps.emptied(values, own, name)
        if own == "date" and np.isnan(values).all():
            own = kind or "number"  # As in a text file, where nothing would show a date.
        return Column(name, own, values, declared=kind is not None or self.source.typed)

    def _from_cells(
        self, cells: Factorized, name: str, position: int | None, kind: Kind | None
    ) -> Column:
        cells, keys = self.without_gaps(cells, name, position)
        own = self._own_reading(cells, name, kind)
        if own.levels:
            return self._ordered(cells, keys, name, own.levels)
        kind = kind or ("text" if cells.declared else None)
        declared = kind is not None
        if kind is None:
            kind, readings = infer(cells, self._parsers, own)
        elif kind != "text":
            readings = [self._parsers[kind].readings(cell, own) for cell in cells.distinct]
        if kind == "text":
            column = self._text(cells, keys, name, declared)
            if not declared:
                self.notices += numbers_as_categories(column)
                self.notices += suspicions.gap_among_codes(column, self.gaps.words[name])
            return column
        if own != PLAINLY:
            self.found[name] = own
        if not all(readings):
            raise self._stray(cells, readings.index({}), name, kind)
        values = self._values(cells, readings, name, position, kind)
        return Column(name, kind, np.append(values, np.nan)[cells.codes], declared=declared)

    def _own_reading(self, cells: Factorized, name: str, kind: Kind | None) -> ColumnReading:
        """With the levels or the unit that the cells show, unless that is settled."""
        own = self.reading.of(name)
        if self.reading.version == 1 or name in self._of_model or (kind and not own.numeric):
            return own
        if own.numeric:
            texts = (without_limit(cell) for cell in cells.distinct if isinstance(cell, str))
            units = Counter(filter(None, (split_unit(text)[1] for text in texts)))
            return replace(own, unit=max(sorted(units), key=units.__getitem__, default=""))
        if cells.declared:
            levels = {self.reading.key(it): it for it in map(written, cells.levels)}
            # Levels that are read as one have no one place in the order.
            is_clear = len(levels) == len(cells.levels)
            return replace(own, levels=tuple(levels.values()) if is_clear else ())
        return replace(own, unit=common_unit(cells.distinct))

    def _ordered(
        self, cells: Factorized, keys: list[str], name: str, levels: tuple[str, ...]
    ) -> Column:
        self.found[name] = replace(self.reading.of(name), levels=levels)
        place_of = {self.reading.key(level): at for at, level in enumerate(levels, start=1)}
        if strange := next((it for it in keys if it not in place_of), None):
            self.notices.append(
                ValueNotice(
                    f"Column {quoted(name)} has {quoted(strange)}, which is none of the model's "
                    "ordered levels. It is read as a gap."
                )
            )
        places = np.array([*(place_of.get(key, np.nan) for key in keys), np.nan])
        return Column(name, "number", places[cells.codes], declared=True)

    def _values(
        self, cells: Factorized, readings: list[Readings], name: str, at: int | None, kind: Kind
    ) -> Floats:
        """The value of each distinct cell."""
        parser = self._parsers[kind]
        settled = [parser.settle(each, at) for each in readings]
        if None in settled:
            raise self.fault(cells, settled.index(None), name, _AMBIGUOUS[kind])
        values = np.array(settled, dtype=np.float64)
        is_ambiguous = parser.stored and any(len(set(it.values())) > 1 for it in readings)
        is_open = name not in self._of_model and parser.given is None
        pairs = zip(values.tolist(), readings, strict=True)
        if is_open and any(abs(value) > abs(ways.get(".", value)) for value, ways in pairs):
            self.found[name] = replace(self.found.get(name, PLAINLY), decimal=",")
        if is_ambiguous and parser.is_contradicted(at):
            self.notices.append(
                ValueNotice(
                    f"Column {quoted(name)} is read with {_FLAGS[kind]} {quoted(parser.stored)}, "
                    "as the model's table was, though other columns are written in another way. "
                    "If that is wrong, pass the flag."
                )
            )
        if np.isinf(values).any():
            complaint = f"is too large to hold exactly as a number. {self._ways_out(name, kind)}"
            raise self.fault(cells, int(np.isinf(values).argmax()), name, complaint)
        if kind == "date" and parser.years_from is None:
            self.notices += suspicions.two_digit_years(name, cells.distinct, values.tolist())
        if kind == "number":
            own = self.found.get(name, PLAINLY)
            self.notices += measurement_notices(name, cells.distinct, own, name in self._of_model)
        return self._with_infinities(values, name)

    def _stray(self, cells: Factorized, cell: int, name: str, kind: Kind) -> InputError:
        own, text = self.found.get(name, PLAINLY), written(cells.distinct[cell])
        gap = "empty it" if name in self._of_model else "list it with --na or --also-na"
        advice = f"Correct it, or {gap} if it marks a gap."
        is_new_number = kind == "number" and self.reading.version > 1
        flag = f"--numeric {as_argument(name)}"
        if name in self.source.labelled:
            advice = f"It is a value label. A fit with {flag} reads the codes. Or {gap}."
        elif (
            is_new_number and not own.numeric and measurement_readings(text, own.unit, limits=True)
        ):
            again = f"Write it plainly, or fit again with {flag}."
            advice = again if name in self._of_model else f"{flag} reads a limit as that number."
        elif is_new_number and measurement_readings(text, None, limits=True):
            unit = f"the column's unit, {quoted(own.unit)}" if own.unit else "a plain number"
            advice = f"Convert it to {unit}."
        elif cells.codes[0] == cell and not self.source.typed:
            rows = (self.source.dialect.header_rows or 1) + 1
            advice += f" If that row belongs to the header, pass --header-rows {rows}, or more."
        return self.fault(
            cells, cell, name, f"is not a {kind}. {advice} {self._ways_out(name, kind)}"
        )

    def _ways_out(self, name: str, kind: Kind) -> str:
        return f"The model reads this column as {kind}s." if name in self._of_model else _WAYS_OUT

    def _with_infinities(self, values: Floats, name: str) -> Floats:
        if (np.abs(values) == LARGEST).any():
            self.notices.append(
                ValueNotice(
                    f"Column {quoted(name)} has infinite values. Infinity counts as above every "
                    "threshold, and minus infinity as below."
                )
            )
        return values

    def _text(self, cells: Factorized, keys: list[str], name: str, declared: bool) -> Column:
        spellings = self.spellings(cells, keys, name)
        self.notices += () if declared else suspicions.near_twins(name, spellings)
        categories = tuple(sorted(spellings))
        code_of = {key: code for code, key in enumerate(categories)}
        codes = recode(cells.codes, [code_of[key] for key in keys])
        ordered = tuple(spellings[key] for key in categories)
        return Column(name, "text", codes, categories, ordered, declared)
