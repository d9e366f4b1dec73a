"""Cells to numbers or dates, settling the decimal mark and the order of day and month."""

import math
import re
from collections.abc import Iterable
from datetime import date
from functools import cached_property

from occamfit.tables import cells
from occamfit.tables.cells import LARGEST, Readings
from occamfit.tables.reading import PLAINLY, USUAL_GAPS, ColumnReading, Dialect, Reading
from occamfit.tables.source import Cell, Source
from occamfit.tables.table import Kind

DIGIT = re.compile(r"\d")
_PUNCTUATED = r"[0-9][-/.,]|[.,][0-9]"


class ValueParser:
    """Parses the numbers, or the dates, of one source.

    Where a cell can be read two ways, the user's flag decides first. Then come the cells of the
    same column that have one reading only, the flag that the model stores, and the other columns.
    """

    def __init__(self, source: Source, kind: Kind, reading: Reading) -> None:
        self.source, self.kind, self.version = source, kind, reading.version
        self.possible = cells.ORDERS if kind == "date" else cells.MARKS
        self.given, self.stored = map(self._convention, (source.dialect, reading.dialect))
        self.years_from = source.dialect.over(reading.dialect).years_from

    def readings(self, cell: Cell, own: ColumnReading = PLAINLY) -> Readings:
        """A value is infinite where it cannot be held."""
        if isinstance(cell, str):
            return _under(self.given, self._parse(cell, own.unit, own.numeric))
        if isinstance(cell, date):
            return {"": cells.milliseconds(cell)} if self.kind == "date" else {}
        if self.kind == "date" or isinstance(cell, bool):
            return {}
        if isinstance(cell, float):
            return {"": min(max(cell, -LARGEST), LARGEST) if self.version > 1 else cell}
        return {"": float(cell) if abs(cell) < 2**1023 and float(cell) == cell else math.inf}

    def values_of(self, words: Iterable[str]) -> set[float]:
        """What these words for a gap stand for, whichever way a later file writes its cells."""
        readings = (self._parse(word, "", False) for word in words if word not in USUAL_GAPS)
        mark = self.stored or self.given
        # As a float's own text does, 9.999 stands for a fraction unless a flag says otherwise.
        point = "." if self.version > 1 else None
        values = [
            set(_under(mark or (point if "." in it else None), it).values()) for it in readings
        ]
        return {it for each in values if len(each) == 1 for it in each if math.isfinite(it)}

    def is_among(self, cell: Cell, values: set[float], position: int | None) -> bool:
        readings = self.readings(cell)
        possibly = not values.isdisjoint(readings.values())
        return possibly and self.settle(readings, position) in values

    def settle(self, readings: Readings, position: int | None) -> float | None:
        """The cell's value, or None if it stays ambiguous. Labels and groups have no position."""
        values = set(readings.values())
        if len(values) > 1:
            if position is None:
                return readings.get(self.stored) if self.stored else None
            allowed = self._of_column(position) & readings.keys()
            values = {readings[name] for name in allowed}
        if len(values) > 1:
            if self.stored in allowed:
                return readings[self.stored]
            # The point gives the smaller value to 1.234, and the larger to 1,234.
            if self.source.prefers_point and abs(readings.get(".", 0)) < abs(readings.get(",", 0)):
                return None if self._has_decimal_commas else readings["."]
            values = {readings[name] for name in allowed & self._of_table}
        return values.pop() if len(values) == 1 else None

    def is_contradicted(self, position: int | None) -> bool:
        """Whether the stored flag decides in this column, though the others rule it out."""
        allowed = set() if position is None else self._of_column(position)
        decides = len(allowed) > 1 and self.stored in allowed
        return decides and bool(self._of_table) and self.stored not in self._of_table

    def _convention(self, dialect: Dialect) -> str | None:
        if self.kind == "number":
            return dialect.decimal
        return dialect.date_format and cells.date_order(dialect.date_format)

    def _parse(self, text: str, unit: str | None, limits: bool) -> Readings:
        if self.kind == "date":
            text = cells.plainly(text) if self.version > 1 else text
            return cells.date_readings(text, self.years_from or cells.YEARS_FROM)
        if self.version > 1:
            return cells.measurement_readings(text, unit, limits)
        return cells.number_readings(text)

    @cached_property
    def _of_table(self) -> set[str]:
        return set(self.possible).intersection(*map(self._of_column, range(len(self.source.names))))

    @cached_property
    def _has_decimal_commas(self) -> bool:
        positions = range(len(self.source.names))
        return any(self._of_column(position, ",[0-9]") == {","} for position in positions)

    def _of_column(self, position: int, containing: str = _PUNCTUATED) -> set[str]:
        question = f"{self.kind} {containing}", position
        if question not in self.source.evidence:
            common = set(self.possible)
            for text in self.source.texts(position, containing):
                if not (readings := self._parse(text, None, True)):
                    common = set(self.possible)  # A column of prose or of lists is no evidence.
                    break
                common.intersection_update(readings)
            self.source.evidence[question] = common
        return self.source.evidence[question]


def _under(convention: str | None, readings: Readings) -> Readings:
    if convention is None:
        return readings
    return {convention: readings[convention]} if convention in readings else {}
