"""A partition: the cell of each row, whether the page allows the split, and each cell's price."""

import math
import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from occamfit.arrays import Indices
from occamfit.tables.source import quoted
from occamfit.tables.table import Column, Kind
from occamfit.verifier.audit.sense import senseless
from occamfit.verifier.binomial import ONE
from occamfit.verifier.code import Code, price
from occamfit.verifier.conditions import period
from occamfit.verifier.document import Json, Outline

Price = tuple[Decimal, int]
"""A weight, and a number of pointers."""

SCORES = 0
"""How the code knows the scores, which a model may give in place of a column."""
RISK_CUTS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9]
_MONTHS, _DAY = {"month": 1, "quarter": 3, "year": 12}, 86_400_000
_SPLITS = {
    "text": ("values",),
    "number": ("values", "cuts", "chosen"),
    "date": ("day", "week", *_MONTHS),
}


def rule_price(code: Code, tests: Sequence[Json], d: int) -> Price:
    """Each condition pays for its test, its column, the rule's going on, and its answer."""
    weight, pointers = price([term for test in tests for term in code.test(test)])
    return weight / 2 / (4 * d) ** len(tests), pointers


class Partition:
    """Its `role` is its key in the file: by, bands or period."""

    def __init__(self, entry: Json, role: str, kind: Kind, outline: Outline) -> None:
        self.role, self.column, self.split = role, entry["column"], entry["split"]
        self.kind, self.name, self.cells = kind, quoted(self.column), list(entry["cells"])
        self.source = SCORES if role == "bands" else self.column
        self.cuts = [float(cut) for cut in entry.get("cuts", ())]
        filled = self.cells[:-1] if self.cells[-1:] == [None] else self.cells
        if entry["kind"] != kind or self.split not in _SPLITS[kind]:
            raise senseless(f"the partition of {self.name} does not suit a {kind} column")
        if bool(self.cuts) != (self.split in ("cuts", "chosen")) or not _rises(self.cuts):
            raise senseless(f"the cuts of {self.name} do not rise, or do not suit its split")
        if role != "by" and None in self.cells:
            raise senseless(f"{self.name} has gaps, but every row needs a score and a period")
        if None in filled or not self.cells:
            raise senseless(f"{self.name} has no cell, or its gaps are not its last")
        self.keys = [outline.key(cell) for cell in filled if kind == "text"]
        self.spans = [self._span(cell) for cell in filled if kind != "text"]
        # The order of text matters only where it is that of time.
        order = list(map(_in_time, self.keys)) if role == "period" else sorted(self.keys)
        if not _rises(order) or not _rises(self.spans):
            raise senseless(f"the cells of {self.name} are out of order, or one is listed twice")

    def _span(self, cell: Any) -> tuple[float, float]:
        """The least and the greatest value in a cell."""
        if self.split == "values":
            return float(cell), float(cell)
        if self.cuts:
            if cell not in range(len(self.cuts) + 1):
                raise senseless(f"{self.name} has no band {quoted(cell)}")
            low, high = [-math.inf, *self.cuts, math.inf][int(cell) : int(cell) + 2]
            return math.nextafter(low, math.inf), high
        first, months = date.fromisoformat(cell), _MONTHS.get(self.split, 0)
        late = first.day > 1 or (first.month - 1) % months if months else 0
        if late or (self.split == "week" and first.weekday()) or first.isoformat() != cell:
            raise senseless(f"{quoted(cell)} is not the first day of a {self.split}")
        days = sum(monthrange(first.year, first.month + it)[1] for it in range(months))
        start = period(first.isoformat())[0]
        return start, start + _DAY * (days or (7 if self.split == "week" else 1)) - 1

    def positions(self, column: Column) -> Indices:
        """Each row's position in `cells`, or their number if it is in none of them."""
        other = len(self.cells)
        gap = other - (self.cells[-1] is None)
        if self.kind == "text":
            listed = {key: at for at, key in enumerate(self.keys)}
            lookup = [*(listed.get(key, other) for key in column.categories), gap]
            return np.array(lookup, dtype=np.intp).take(column.values)
        lows, highs = np.array([*self.spans, (math.inf, math.inf)]).T
        at = np.searchsorted(highs[:-1], column.values)
        return np.where(lows[at] <= column.values, at, np.where(column.gaps(), gap, other))

    def faults(self, rows: Sequence[int]) -> Iterator[str]:
        """`rows` are by position."""
        if rows[-1]:
            yield f"The cells of {self.name} leave out {rows[-1]:,} of the rows."
        for at in (at for at, found in enumerate(rows[:-1]) if not found):
            yield f"There is no row with {self.words(at)}, but the file lists that cell."
        if self.role == "bands" and self.split == "cuts" and self.cuts != RISK_CUTS:
            yield "The scores are taken as probabilities, but do not have the cuts for those."
        if self.role == "period" and self.cuts:
            yield "The periods are bands."

    def prices(self, code: Code) -> list[Price]:
        """Of each cell, with the share of its split."""
        open_choice = self.kind == "number" and self.split != "cuts"
        share = ONE / (4 if self.role == "bands" else 2 if open_choice else 1)
        if self.split != "chosen":
            return [(share / len(self.cells), 0)] * len(self.cells)
        rules = (rule_price(code, self._tests(cell), 1) for cell in self.cells)
        return [(share * weight, pointers) for weight, pointers in rules]

    def _tests(self, band: int | None) -> list[Json]:
        if band is None:
            return [{"column": self.source, "is_missing": True}]
        ends = (int(band) - 1, "yes"), (int(band), "no")
        return [
            {"column": self.source, "at_most": self.cuts[at], "missing": gaps}
            for at, gaps in ends
            if 0 <= at < len(self.cuts)
        ]

    def words(self, at: int) -> str:
        if (cell := self.cells[at]) is None:
            return f"a gap in {self.name}"
        if self.cuts:
            return f"{self.name} in band {int(cell)}"
        return f"{self.name} {'from' if self.kind == 'date' else '='} {quoted(cell)}"


def _rises(each: Sequence[Any]) -> bool:
    return all(low < high for low, high in pairwise(each))


def _in_time(key: str) -> tuple[list[Decimal], str]:
    numbers = sorted(re.findall("[0-9]+", key), key=lambda digits: len(digits) != 4)
    return list(map(Decimal, numbers)), key
