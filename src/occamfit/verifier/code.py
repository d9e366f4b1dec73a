"""The code, version 1: the weight of each choice that several forms make."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from occamfit.arrays import Integers
from occamfit.tables.text import looks_typed
from occamfit.verifier.binomial import Real, mp
from occamfit.verifier.conditions import CellRange, Predicate, significant_digits
from occamfit.verifier.document import Metadata, utf8

CellCounts = Mapping[CellRange | int, Integers]
"""Counted rows by class: for each of a form's `sources`, and by position for its `matches`."""

ONE = mp.mpf(1)
POINTED, SPELLED = ONE * 31 / 32, ONE / 32
# Whole thousandths, so that a tie between the exact and the rounded rows is a tie.
_ROUNDING = {1: 370, 2: 360, 3: 160, 4: 50, 5: 30, 6: 15, 7: 5}
_UNITS = {"Y": 400, "M": 300, "D": 200, "h": 40, "m": 30, "s": 20, "ms": 10}
_MILLISECONDS_IN_ALL_YEARS = 3_652_425 * 86_400_000


class Codeword:
    """A weight W, built up by heading, with its pointers.

    All that it may know of the table are counted rows by class, in all and for some cells.
    """

    def __init__(self, metadata: Metadata, labels: Integers, cells: CellCounts) -> None:
        self.metadata, self.labels, self.cells, self.m = metadata, labels, cells, int(labels.sum())
        self.factors: dict[str, Real] = {}
        self.pointers = 0
        self.cell_pointers: list[Integers] = []  # The rows that each could pick, by class
        self._given_by_labels = ONE, 0  # The weight and pointers that a recall need not pay

    @property
    def weight(self) -> Real:
        return mp.fprod(self.factors.values())

    def blank(self) -> "Codeword":
        return Codeword(self.metadata, self.labels, self.cells)

    def pay(self, heading: str, weight: Real) -> None:
        self.factors[heading] = self.factors.get(heading, ONE) * weight

    def point_at(self, heading: str, cells: Sequence[Integers], message: Real = ONE) -> bool:
        """Pay for a set of pointers, unless one has no row to pick: then the caller must spell."""
        rows = [int(by_class.sum()) for by_class in cells]
        if all(rows):
            self.pay(heading, POINTED * message * self._pointed_set(rows))
            self.pointers += len(cells)
            self.cell_pointers += cells
        return all(rows)

    def pay_for_labels(self, keys: Sequence[str], number: Real = ONE) -> None:
        """`number` is the weight of how many they are."""
        rows = [int(self.labels[self.metadata.positions[key]]) for key in keys]
        if all(rows):
            self.pay("classes", number * POINTED * self._pointed_set(rows))
            self.pointers += len(keys)
            if sum(rows) == self.m:
                self._given_by_labels = number * self._pointed_set(rows), len(keys)
        else:
            self.pay("classes", number * SPELLED * spelled_keys(keys))

    def pay_for_columns(self, s: int) -> None:
        d = self.metadata.considered
        self.pay("columns", size(s) * (d + 3) / d / mp.binomial(d, s))

    def pay_for_test(self, condition: Predicate) -> None:
        """All of a condition but its column."""
        if condition.test != "is_missing":
            self.pay("constants", ONE * (1 if condition.gaps_say_yes else 7) / 8)
        cells = [self.cells[source] for source in condition.sources()]
        if not self.point_at("constants", *_pointed(condition, cells)):
            self.pay("constants", SPELLED / 4 * _spelled(condition))

    def for_class(self, c: int, free: int) -> tuple[Real, int, int]:
        """W_c, the pointers in Z, and r_c, if `free` pointers may pick only other classes' rows."""
        shares = (ONE * int(n.sum() - n[c]) / int(n.sum()) for n in self.cell_pointers)
        factors = sorted(shares, reverse=True)
        saving, dropped = self._given_by_labels
        weight = self.weight / saving * mp.fprod(factors[:free])
        return weight, self.pointers - dropped, len(factors[free:])

    def _pointed_set(self, rows: Sequence[int]) -> Real:
        return mp.factorial(len(rows)) * mp.fprod(ONE * n / self.m for n in rows)


def size(n: int) -> Real:
    return ONE * 3 / ((n + 2) * (n + 3))


def _pointed(condition: Predicate, cells: list[Integers]) -> tuple[list[Integers], Real]:
    """The rows that each of a test's pointers may pick, and the weight of its message."""
    if condition.test == "at_most":
        exact, rounded = cells
        digits = significant_digits(condition.limit)
        keep = 1000 - sum(share for fewer, share in _ROUNDING.items() if fewer < digits)
        round_up = _ROUNDING.get(digits, 0)
        if keep * exact.sum() >= round_up * rounded.sum():
            return [exact], ONE * 7 / 8 * keep / 1000
        return [rounded], ONE * 7 / 8 * round_up / 1000
    if condition.test == "until":
        return cells, ONE * 7 / 8 * _UNITS[condition.unit] / 1000
    if condition.test == "in":
        count = ONE * 7 / 10 if len(cells) == 1 else ONE * 6 / 10 / 2 ** len(cells)
        return cells, count / (8 if any(map(looks_typed, condition.keys)) else 1)
    return cells, ONE


def _spelled(condition: Predicate) -> Real:
    if condition.test == "at_most":
        return spelled_number(condition.limit)
    if condition.test == "until":
        length = int(condition.limit - condition.start) + 1
        return ONE * _UNITS[condition.unit] / 1000 * length / _MILLISECONDS_IN_ALL_YEARS
    if condition.test == "in":
        return spelled_keys(condition.keys) / 2 ** len(condition.keys)
    return ONE


def spelled_number(x: float) -> Real:
    digits, e = significant_digits(x), abs(Decimal(repr(x)).adjusted()) if x else 0
    decimal = ONE / 2 / (digits * (digits + 1)) / 10**digits / (2 * (e + 1) * (e + 2))
    with np.errstate(over="ignore"):
        is_edge = np.float32(x) != np.float32(math.nextafter(x, math.inf))
    return max(decimal, ONE / 2**32 if is_edge else 0) / 2


def spelled_keys(keys: Sequence[str]) -> Real:
    return (ONE / 257) ** sum(len(utf8(key)) + 1 for key in keys)
