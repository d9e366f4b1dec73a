"""How exported Python reads a row. What a model needs of this is copied into its file."""

import math
import numbers
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from occamfit.tables.cells import (
    LARGEST,
    date_readings,
    measurement_readings,
    milliseconds,
    number_readings,
    plainly,
)
from occamfit.tables.source import written
from occamfit.tables.text import text_key


@dataclass(frozen=True)
class Gaps:
    """The keys of the words for a gap, and the numbers and dates that they stand for."""

    words: Collection[str]
    numbers: Collection[float] = ()
    dates: Collection[float] = ()


@dataclass(frozen=True)
class Reader:
    """Gives each cell the meaning it has in occamfit, and None for a gap."""

    gaps: Gaps
    own_gaps: Mapping[str, Gaps]
    keep_case: bool
    version: int
    years_from: int
    decimal: str | None = None
    date_order: str | None = None

    def text(self, row: Mapping[str, Any], name: str) -> str | None:
        cell = self._cell(row, name)
        if isinstance(cell, datetime) and (
            cell.microsecond % 1000 or getattr(cell, "nanosecond", 0)
        ):
            # A frame's column of timestamps is cut to milliseconds, but a list of them is not.
            raise ValueError(f"Column {name!r}: as a category, {cell} must be cut to milliseconds.")
        return None if cell is None else self._key(cell)

    def level(self, row: Mapping[str, Any], name: str, levels: Sequence[str]) -> float | None:
        """Its position among the keys, from 1. Any other level is a gap."""
        key = self.text(row, name)
        return float(levels.index(key) + 1) if key in levels else None

    def number(
        self,
        row: Mapping[str, Any],
        name: str,
        unit: str = "",
        limits: bool = False,
        decimal: str | None = None,
    ) -> float | None:
        cell = self._cell(row, name)
        if cell is None:
            return None
        readings = self._numbers(cell, unit, limits)
        kind = f"a number in {unit!r}" if unit else "a number"
        value = _settle(name, cell, readings, kind, "decimal", self.decimal or decimal)
        if math.isinf(value):
            fault = "too large" if self.version > 1 else "infinite, or too large"
            raise ValueError(f"Column {name!r}: {cell!r} is {fault} to hold exactly.")
        return value

    def date(self, row: Mapping[str, Any], name: str) -> float | None:
        """In milliseconds since 1970."""
        cell = self._cell(row, name)
        if cell is None:
            return None
        return _settle(name, cell, self._dates(cell), "a date", "date_order", self.date_order)

    def _key(self, cell: Any) -> str:
        return text_key(written(cell), self.keep_case, self.version)

    def _numbers(self, cell: Any, unit: str = "", limits: bool = False) -> dict[str, float]:
        if isinstance(cell, str):
            is_old = self.version == 1
            return number_readings(cell) if is_old else measurement_readings(cell, unit, limits)
        if type(cell) is float:
            return {"": min(max(cell, -LARGEST), LARGEST) if self.version > 1 else cell}
        if type(cell) is int:
            return {"": float(cell) if abs(cell) < 2**1023 and float(cell) == cell else math.inf}
        return {}

    def _dates(self, cell: Any) -> dict[str, float]:
        if isinstance(cell, str):
            return date_readings(plainly(cell) if self.version > 1 else cell, self.years_from)
        return {"": milliseconds(cell)} if isinstance(cell, date) else {}

    def _cell(self, row: Mapping[str, Any], name: str) -> Any:
        found = [name]
        if name not in row:
            found = [key for key in row if text_key(str(key), False) == text_key(name, False)]
            if len(found) != 1:
                raise ValueError(f"There is no column {name!r}.")
        cell, gaps = _plain(row[found[0]]), self.own_gaps.get(name, self.gaps)
        if cell is None or self._key(cell) in gaps.words:
            return None
        for listed, read, setting, given in (
            (gaps.numbers, self._numbers, "decimal", self.decimal),
            (gaps.dates, self._dates, "date_order", self.date_order),
        ):
            readings = read(cell) if listed else {}
            if any(value in listed for value in readings.values()):
                choice = given if len(set(readings.values())) > 1 else None
                if _settle(name, cell, readings, "a value", setting, choice) in listed:
                    return None
        return cell


def _plain(cell: Any) -> Any:
    """A value from NumPy, pandas or a database driver as one of Python's own."""
    if type(cell).__name__ == "datetime64":
        return cell.astype("datetime64[ms]").item()
    if type(cell).__name__ in ("NAType", "NaTType") or cell != cell:
        return None
    if type(cell).__name__ in ("bool", "bool_"):
        return bool(cell)
    if type(cell).__name__ == "timedelta64":
        return float(cell / type(cell)(1, "s"))
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, time):
        return cell.isoformat()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, Decimal):
        return int(cell) if cell.is_finite() and cell == cell.to_integral_value() else float(cell)
    if isinstance(cell, numbers.Integral):
        return int(cell)
    return float(cell) if isinstance(cell, numbers.Real) else cell


def _settle(
    name: str, cell: Any, readings: dict[str, float], kind: str, setting: str, given: str | None
) -> float:
    # In 1.234 the point is a decimal point; in 1,234 the comma could be either.
    if given is None and "." in readings and "," in readings and "," not in cell:
        given = "."
    values = {value for way, value in readings.items() if given is None or way in (given, "")}
    if len(values) > 1:
        raise ValueError(f"Column {name!r}: {cell!r} has two readings. Set {setting} in `read`.")
    if not values:
        # Such a cell shows that its table is written in another way, and so are its neighbours.
        how = f" with {setting}={given!r}. Change that in `read`" if readings else ""
        raise ValueError(f"Column {name!r}: {cell!r} is not {kind}{how}.")
    return values.pop()
