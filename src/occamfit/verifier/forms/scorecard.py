"""The scorecard form, from docs/scorecards.md."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from occamfit.arrays import Floats, Indices, Integers, Mask
from occamfit.tables.source import quoted
from occamfit.tables.table import Table
from occamfit.verifier.binomial import Real, mp
from occamfit.verifier.code import ONE, SPELLED, Codeword, size
from occamfit.verifier.conditions import CellRange, Predicate
from occamfit.verifier.document import Json, Metadata, nonsense
from occamfit.verifier.forms import Form

# Units run from 1e-30 to 1e30, and a pointer may read a cell three rungs above its unit.
_UNITS = {rung: float(f"{(1, 2, 5)[rung % 3]}e{rung // 3}") for rung in range(-90, 94)}
_RUNGS = {unit: rung for rung, unit in _UNITS.items() if rung <= 90}
_SIXTEENTHS_BY_KINDS_OF_LINE = (1, 6, 3)


class ParsedScorecard(Form):
    name, prior = "scorecard", Fraction(7, 32)

    def __init__(self, model: Json, metadata: Metadata) -> None:
        self.bonuses = [(line, Predicate(line, metadata)) for line in model["bonuses"]]
        self.rates = sorted(_rate(line, metadata) for line in model["rates"])
        self.cutoff = int(model["cutoff"])
        self.keys = [metadata.key(model["otherwise"]), metadata.key(model["above"])]
        self.answers = [metadata.position(model["otherwise"]), metadata.position(model["above"])]
        if self.keys[0] == self.keys[1]:
            raise nonsense('"above" and "otherwise" are the same label')
        if len({column for column, _, _ in self.rates}) < len(self.rates):
            raise nonsense("a column has two rates")

    def _scores(self, table: Table) -> Floats:
        scores = np.zeros(table.rows)
        for line, condition in self.bonuses:
            scores += (condition.says_yes(table) == (line["answer"] == "yes")) * int(line["points"])
        for column, points, rung in self.rates:
            cells = np.nan_to_num(table.by_name[column].values).clip(-1e200, 1e200)
            scores += cells * points / _UNITS[rung]
        return scores

    def outcomes(self, table: Table) -> Indices:
        return (self._scores(table) > self.cutoff).astype(np.intp)

    def sources(self) -> list[CellRange]:
        tests = [cells for _, condition in self.bonuses for cells in condition.sources()]
        units = [cells for column, _, rung in self.rates for cells in self._near(column, rung)]
        return tests + units

    def matches(self, table: Table) -> Iterator[Mask]:
        yield np.ceil(self._scores(table)) == self.cutoff

    def _near(self, column: str, rung: int) -> list[CellRange]:
        """The cells, of either sign, that would give this unit."""
        top = rung + (1 if self.bonuses else 3)
        low, high = math.nextafter(_UNITS[top - 1], math.inf), _UNITS[top]
        return [CellRange(column, (low, high)), CellRange(column, (-high, -low))]

    def encode(self, code: Codeword) -> None:
        code.pay_for_labels(self.keys)
        code.pay("classes", ONE * (15 if self.keys[1] > self.keys[0] else 1) / 16)
        kinds = bool(self.bonuses) + bool(self.rates)
        code.pay("shape", ONE * _SIXTEENTHS_BY_KINDS_OF_LINE[kinds] / 16)
        if self.bonuses:
            b, u = len(self.bonuses), len({line["column"] for line, _ in self.bonuses})
            code.pay_for_columns(u)
            code.pay("shape", size(b - u + 1) / mp.binomial(b - 1, u - 1))
            code.pay("points", _points([int(line["points"]) for line, _ in self.bonuses]))
        for _, condition in self.bonuses:
            code.pay_for_test(condition)
        if self.rates:
            code.pay_for_columns(len(self.rates))
            code.pay("points", _points([abs(points) for _, points, _ in self.rates]))
        for column, _, rung in self.rates:
            positive, negative = (code.cells[cells] for cells in self._near(column, rung))
            _pay_for_whole_number(code, "scales", rung, positive + negative)
        _pay_for_whole_number(code, "cutoff", self.cutoff, code.cells[0])


def _rate(line: Json, metadata: Metadata) -> tuple[str, int, int]:
    """Its column, its points and the rung of its unit."""
    if metadata.kind(line["column"]) != "number":
        raise nonsense(f"{quoted(line['column'])} has a rate but is no number column")
    if float(line["per"]) not in _RUNGS:
        raise nonsense(f"the unit {line['per']} is not 1, 2 or 5 times a power of ten")
    return line["column"], int(line["points"]), _RUNGS[float(line["per"])]


def _points(points: Sequence[int]) -> Real:
    n, most = len(points), max(points)
    return ONE / (most * (most + 1) * (most**n - (most - 1) ** n) * 2**n)


def _pay_for_whole_number(code: Codeword, heading: str, z: int, rows: Integers) -> None:
    if not code.point_at(heading, [rows]):
        code.pay(heading, SPELLED * size(z if z >= 1 else 1 - z) / 2)
