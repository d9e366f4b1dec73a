"""A condition on one column, as the file states it, and what it answers."""

import math
import re
from calendar import monthrange
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from occamfit.arrays import Mask
from occamfit.tables.source import quoted
from occamfit.tables.table import MISSING, Rows, Table
from occamfit.verifier.document import Json, Metadata, Outline, nonsense

_KIND_OF_TEST = {"at_most": "number", "until": "date", "in": "text", "is_missing": None}
_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d(\.\d{3})?)?)?)?)?)?", re.ASCII)


def period(text: str) -> tuple[int, int]:  # The first and last millisecond of a short ISO date.
    first = datetime.fromisoformat(text + "0001-01-01T00:00:00.000"[len(text) :])
    days = monthrange(first.year, first.month)[1] if len(text) == 7 else 31
    last = datetime.fromisoformat(text + f"9999-12-{days}T23:59:59.999"[len(text) :])
    start, millisecond = datetime(1970, 1, 1), timedelta(milliseconds=1)
    return (first - start) // millisecond, (last - start) // millisecond


def says_yes(test: Json, cell: Any, outline: Outline) -> bool:
    """A cell is None for a gap, a key for text, and otherwise a number."""
    if cell is None or "is_missing" in test:
        return cell is None and ("is_missing" in test or test.get("missing") == "yes")
    if (kind := outline.kinds[test["column"]]) == "text":
        return cell in map(outline.key, test["in"])
    return bool(cell <= (period(test["until"])[1] if kind == "date" else float(test["at_most"])))


class Predicate:
    """`says_yes` for a whole column, once the condition is known to make sense."""

    def __init__(self, entry: Json, metadata: Metadata, written: str = "") -> None:
        """`written` is the file's name for the test, if that is another."""
        self.column, kind = entry["column"], metadata.kind(entry["column"])
        (test,) = _KIND_OF_TEST.keys() & entry.keys()
        if _KIND_OF_TEST[test] not in (kind, None):
            column = f"the {kind} column {quoted(self.column)}"
            raise nonsense(f'"{written or test}" does not apply to {column}')
        self.gaps_say_yes = says_yes(entry, None, metadata)
        self.keys = set(map(metadata.key, entry.get("in", ())))
        self.limit = (
            _end(entry[test]) if test == "until" else float(entry.get("at_most", -math.inf))
        )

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


def _end(text: str) -> float:
    with suppress(ValueError):
        if _PERIOD.fullmatch(text) and "T24" not in text:
            return period(text)[1]
    raise nonsense(f"{quoted(text)} is no year or ISO date")
