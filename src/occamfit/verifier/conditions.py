"""A condition on one column: what it answers, and which rows could have given its constant."""

import math
import re
from dataclasses import dataclass
from decimal import Context, Decimal

import numpy as np

from occamfit.arrays import Mask
from occamfit.tables.source import quoted
from occamfit.tables.table import MISSING, Column, Rows, Table
from occamfit.verifier.document import Json, Metadata, nonsense

_KIND_OF_TEST = {"at_most": "number", "until": "date", "in": "text", "is_missing": None}
_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d(\.\d{3})?)?)?)?)?)?", re.ASCII)


@dataclass(frozen=True)
class CellRange:
    """Some cells of a column: a category, the values from low to high inclusive, or the gaps."""

    column: str
    which: str | tuple[float, float] | None

    def ends(self, column: Column) -> tuple[float, float]:
        """The first and last of these cells among the column's sorted `values`."""
        if isinstance(self.which, tuple):
            return self.which
        if self.which is None:
            return (MISSING, MISSING) if column.kind == "text" else (math.nan, math.nan)
        code = column.code_of.get(self.which, len(column.categories))
        return code, code


class Predicate:
    """A condition as the file states it."""

    limit = start = -math.inf
    """The largest number or millisecond that says "yes", and a period's first millisecond."""
    keys: tuple[str, ...] = ()

    def __init__(self, entry: Json, metadata: Metadata) -> None:
        self.column, kind = entry["column"], metadata.kind(entry["column"])
        (self.test,) = _KIND_OF_TEST.keys() & entry.keys()
        if _KIND_OF_TEST[self.test] not in (kind, None):
            name = quoted(self.column)
            raise nonsense(f'"{self.test}" does not apply to the {kind} column {name}')
        self.gaps_say_yes = self.test == "is_missing" or entry.get("missing") == "yes"
        if self.test == "at_most":
            self.limit = float(entry["at_most"])
        elif self.test == "until":
            self.unit, self.start, self.limit = _period(entry["until"])
        elif self.test == "in":
            self.keys = tuple(sorted(set(map(metadata.key, entry["in"]))))

    def says_yes(self, table: Table, rows: Rows = slice(None)) -> Mask:
        column = table.by_name[self.column]
        values = column.values[rows]
        if column.kind != "text":
            # A gap is NaN, for which every comparison is false.
            return ~(values > self.limit) if self.gaps_say_yes else values <= self.limit
        answers = np.zeros(len(column.categories) + 1, dtype=np.bool_)
        answers[[column.code_of[key] for key in self.keys if key in column.code_of]] = True
        answers[MISSING] = self.gaps_say_yes
        return np.asarray(answers[values])

    def sources(self) -> list[CellRange]:
        """The cells that the code counts. For "at most": the exact ones, then the rounded ones."""
        if self.test == "at_most":
            above = math.nextafter(_next_lower_decimal(self.limit), math.inf)
            return [CellRange(self.column, (low, self.limit)) for low in (self.limit, above)]
        if self.test == "until":
            return [CellRange(self.column, (self.start, self.limit))]
        if self.test == "in":
            return [CellRange(self.column, key) for key in self.keys]
        return [CellRange(self.column, None)]


def significant_digits(x: float) -> int:
    return len("".join(map(str, Decimal(repr(x)).as_tuple().digits)).rstrip("0")) or 1


def _next_lower_decimal(x: float) -> float:
    return x and float(Context(prec=significant_digits(x)).next_minus(Decimal(repr(x))))


def _period(text: str) -> tuple[str, float, float]:
    """Its unit, as NumPy names it, and its first and last milliseconds."""
    try:
        period = np.datetime64(text) if _PERIOD.fullmatch(text) else None
    except ValueError:
        period = None
    if period is None:
        raise nonsense(f"{quoted(text)} is no year or ISO date")
    unit = np.datetime_data(period.dtype)[0]
    ends = np.array([period, period + np.ones((), f"timedelta64[{unit}]")])
    start, after = ends.astype("datetime64[ms]").astype(np.int64).tolist()
    return unit, float(start), float(after - 1)
