"""The code, version 1: the weight of each choice that several forms make."""

import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from decimal import Context, Decimal
from functools import partial
from typing import Any, NamedTuple

from occamfit.tables.text import looks_typed
from occamfit.verifier.binomial import ONE
from occamfit.verifier.conditions import period
from occamfit.verifier.document import Json, Outline

_ROUNDING = 370, 360, 160, 50, 30, 15, 5  # Thousandths, for rounding to 1, 2, ... digits.
_UNITS = {4: 400, 7: 300, 10: 200, 13: 40, 16: 30, 19: 20, 23: 10}  # Thousandths, by text length.


class Term(NamedTuple):
    """One factor of a weight W. If it is a pointer, `rows` are those it could pick, by class."""

    heading: str
    weight: Decimal
    rows: Sequence[int] = ()


class Code(NamedTuple):
    """It knows the counted rows by class: in all, and with a column's cell from low to high."""

    outline: Outline
    labels: Sequence[int]
    rows_with: Callable[[str | int, Any, Any], Sequence[int]]
    labels_given: bool = False

    def model(self, form: Any) -> list[Term]:
        seen = self.outline.certificate["method"] == "all_rows"
        return [Term("form", Decimal(form.prior)), *form.encode(self)] if seen else []

    def constants(self, heading: str, rows: list[Any], pointed: Any, spelled: Any) -> list[Term]:
        """A set of constants is pointed at if each has a row, and is otherwise spelled."""
        if not all(map(sum, rows)):
            return [Term(heading, ONE / 32 * spelled)]
        pointers = [Term(heading, ONE * sum(each) / sum(self.labels), each) for each in rows]
        return [Term(heading, ONE * 31 / 32 * pointed * math.factorial(len(rows))), *pointers]

    def classes(self, keys: Sequence[str], number: Decimal = ONE) -> list[Term]:
        rows = [self.labels[self.outline.positions[key]] for key in keys]
        if self.labels_given and all(rows) and sum(rows) == sum(self.labels):
            return [Term("classes", ONE * 31 / 32)]  # The labels settle which classes these are.
        return self.constants("classes", [[it] for it in rows], number, number * spelled_keys(keys))

    def test(self, test: Json) -> list[Term]:
        """All of a condition but its column."""
        count, kind = partial(self.rows_with, test["column"]), self.outline.kinds[test["column"]]
        if "is_missing" in test:
            return self.constants("constants", [count(None, None)], 1, ONE / 4)
        if kind == "text":  # A set of categories, each pointed at. Small sets weigh most.
            keys = set(map(self.outline.key, test["in"]))
            rows = [count(key, key) for key in keys]
            pointed = ONE * 7 / 10 if len(keys) == 1 else ONE * 6 / 10 / 2 ** len(keys)
            pointed /= 8 if any(looks_typed(key, self.outline.version) for key in keys) else 1
            spelled = spelled_keys(keys) / 2 ** len(keys)
        elif kind == "date":  # A period, as a share of the years 0000 to 9999 if it is spelled.
            (first, last), unit = period(test["until"]), ONE * _UNITS[len(test["until"])] / 1000
            rows, pointed = [count(first, last)], unit * 7 / 8
            spelled = unit * (last - first + 1) / (3_652_425 * 86_400_000)
        else:  # A threshold: a row's own value or that value rounded up, whichever weighs more.
            x, digits = float(test["at_most"]), significant_digits(float(test["at_most"]))
            below = x and float(Context(prec=digits).next_minus(Decimal(repr(x))))
            exact = 1000 - sum(_ROUNDING[: digits - 1]), count(x, x)
            rounded = sum(_ROUNDING[digits - 1 : digits]), count(math.nextafter(below, math.inf), x)
            share, best = max(exact, rounded, key=lambda way: way[0] * sum(way[1]))
            rows, pointed, spelled = [best], ONE * 7 / 8 * share / 1000, spelled_number(x)
        gaps = ONE * (1 if test.get("missing") == "yes" else 7) / 8  # Which way a gap goes.
        return self.constants("constants", rows, gaps * pointed, gaps * spelled / 4)


def price(terms: Sequence[Term]) -> tuple[Decimal, int]:  # W, and the number of pointers.
    return math.prod((it.weight for it in terms), start=ONE), sum(bool(it.rows) for it in terms)


def size(n: int) -> Decimal:
    return ONE * 3 / ((n + 2) * (n + 3))  # For a count from 1 up.


def column_set(s: int, d: int) -> Term:  # How many of the d columns, and which.
    return Term("columns", size(s) * (d + 3) / d / math.comb(d, s))


def significant_digits(x: float) -> int:
    return len(Decimal(repr(x)).normalize().as_tuple().digits)


def spelled_number(x: float) -> Decimal:  # By its digits and exponent, or as the edge of a float32.
    digits, e = significant_digits(x), abs(Decimal(repr(x)).adjusted()) if x else 0
    decimal = ONE / 2 / (digits * (digits + 1)) / 10**digits / (2 * (e + 1) * (e + 2))
    singles = array("f", [x, math.nextafter(x, math.inf)])
    return max(decimal, ONE / 2**32 * (singles[0] != singles[1])) / 2


def spelled_keys(keys: Iterable[str]) -> Decimal:  # Each byte, or the end, is one choice in 257.
    return (ONE / 257) ** sum(len(key.encode(errors="surrogatepass")) + 1 for key in keys)
