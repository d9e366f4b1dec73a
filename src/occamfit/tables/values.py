"""Cells to numbers or dates, settling the decimal mark and the order of day and month."""

import math
import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property

from occamfit.tables import cells
from occamfit.tables.cells import Readings
from occamfit.tables.source import Cell, Source
from occamfit.tables.table import Kind

DIGIT = re.compile("[0-9]")
_INFINITY = re.compile(r"\s*[+\-−]?(inf|infinity|∞)\s*", re.IGNORECASE)
_PUNCTUATED = r"[0-9][-/.,]|[.,][0-9]"


class ValueParser:
    """Parses the numbers, or the dates, of one source.

    Where a cell can be read two ways, the user's flag decides first, then the cells of the same
    column that have one reading only, then those of the whole table.
    """

    def __init__(self, source: Source, kind: Kind, gap_words: Sequence[str]) -> None:
        self.source, self.kind = source, kind
        self.parse = cells.date_readings if kind == "date" else cells.number_readings
        self.possible = cells.ORDERS if kind == "date" else cells.MARKS
        self.given = source.order if kind == "date" else source.decimal
        values = [set(self.readings(word).values()) for word in gap_words]
        self.gaps = {it for each in values if len(each) == 1 for it in each if math.isfinite(it)}

    def readings(self, cell: Cell) -> Readings:
        if isinstance(cell, str):
            if not DIGIT.search(cell):
                return {"": math.inf} if self.kind == "number" and _INFINITY.fullmatch(cell) else {}
            readings = self.parse(cell)
            if self.given is None:
                return readings
            return {self.given: readings[self.given]} if self.given in readings else {}
        if isinstance(cell, date):
            return {"": cells.milliseconds(cell)} if self.kind == "date" else {}
        if self.kind == "date" or isinstance(cell, bool):
            return {}
        exact = abs(cell) < 2**1023 and float(cell) == cell
        return {"": float(cell) if exact or isinstance(cell, float) else math.inf}

    def is_gap(self, cell: Cell, position: int | None) -> bool:
        readings = self.readings(cell)
        possibly = not self.gaps.isdisjoint(readings.values())
        return possibly and self.settle(readings, position) in self.gaps

    def settle(self, readings: Readings, position: int | None) -> float | None:
        """The cell's value, or None if it stays ambiguous. Labels and groups have no position."""
        values = set(readings.values())
        if len(values) > 1:
            if position is None:
                return None
            allowed = self._of_column(position) & readings.keys()
            values = {readings[name] for name in allowed}
        if len(values) > 1:
            # The point gives the smaller value to 1.234, and the larger to 1,234.
            if self.source.prefers_point and abs(readings.get(".", 0)) < abs(readings.get(",", 0)):
                return None if self._has_decimal_commas else readings["."]
            values = {readings[name] for name in allowed & self._of_table}
        return values.pop() if len(values) == 1 else None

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
            for readings in map(self.parse, self.source.texts(position, containing)):
                if not readings:  # A column of prose or of lists is no evidence.
                    common = set(self.possible)
                    break
                common.intersection_update(readings)
            self.source.evidence[question] = common
        return self.source.evidence[question]
