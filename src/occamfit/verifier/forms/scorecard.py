"""The scorecard form, from docs/scorecards.md."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import ClassVar

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.tables.source import quoted
from occamfit.tables.table import Table
from occamfit.verifier.binomial import ONE
from occamfit.verifier.code import Code, Term, column_set, size
from occamfit.verifier.conditions import Predicate, says_yes
from occamfit.verifier.document import Json, Metadata, Outline, nonsense
from occamfit.verifier.forms import Form

# Units run from 1e-30 to 1e30, and a pointer may read a cell three rungs above its unit.
_PER = {rung: float(f"{(1, 2, 5)[rung % 3]}e{rung // 3}") for rung in range(-90, 94)}
_RUNGS = {per: rung for rung, per in _PER.items() if rung <= 90}


class PlainScorecard:
    """A row's outcome is 1 if its score is above the cut-off, and otherwise 0."""

    prior: ClassVar[float] = 7 / 32

    def __init__(self, model: Json, outline: Outline) -> None:
        self.outline, self.bonuses, self.cutoff = outline, model["bonuses"], int(model["cutoff"])
        self.rates = sorted((it["column"], int(it["points"]), it["per"]) for it in model["rates"])
        self.keys = [outline.key(model["otherwise"]), outline.key(model["above"])]
        self.answers: Sequence[int] = [outline.positions[key] for key in self.keys]
        if any(int(line["points"]) < 1 for line in self.bonuses):
            raise ValueError("a bonus has less than a point")

    def level(self, row: Json) -> int:
        """The row's score, rounded up. This is the form's one derived column."""
        total = 0.0
        for line in self.bonuses:
            answer = says_yes(line, row[line["column"]], self.outline)
            total += int(line["points"]) * (answer == (line["answer"] == "yes"))
        for column, points, per in self.rates:
            total += max(-1e200, min(row[column] or 0.0, 1e200)) * points / per
        return math.ceil(total)

    def outcome(self, row: Json) -> int:
        return int(self.level(row) > self.cutoff)

    def encode(self, code: Code) -> list[Term]:
        d, order = self.outline.considered, 15 if self.keys[1] > self.keys[0] else 1
        terms = [*code.classes(self.keys), Term("classes", ONE * order / 16)]
        terms.append(Term("shape", ONE * (1, 6, 3)[bool(self.bonuses) + bool(self.rates)] / 16))
        if self.bonuses:
            b, u = len(self.bonuses), len({line["column"] for line in self.bonuses})
            terms += column_set(u, d), Term("shape", size(b - u + 1) / math.comb(b - 1, u - 1))
            terms.append(_points([int(line["points"]) for line in self.bonuses]))
            terms += (term for line in self.bonuses for term in code.test(line))
        if self.rates:
            terms += column_set(len(self.rates), d), _points([abs(it[1]) for it in self.rates])
        for column, _, per in self.rates:
            top = _RUNGS[float(per)] + (1 if self.bonuses else 3)  # The cells that give this unit.
            low, high = math.nextafter(_PER[top - 1], math.inf), _PER[top]
            sides = code.rows_with(column, low, high), code.rows_with(column, -high, -low)
            rows = [a + b for a, b in zip(*sides, strict=True)]
            terms += _whole_number(code, "scales", _RUNGS[float(per)], rows)
        at_cutoff = code.rows_with(0, self.cutoff, self.cutoff)
        return terms + _whole_number(code, "cutoff", self.cutoff, at_cutoff)


def _points(points: Sequence[int]) -> Term:  # The largest, then all of them, then their signs.
    n, most = len(points), max(points)
    return Term("points", ONE / (most * (most + 1) * (most**n - (most - 1) ** n) * 2**n))


def _whole_number(code: Code, heading: str, z: int, rows: Sequence[int]) -> list[Term]:
    return code.constants(heading, [rows], 1, size(z if z >= 1 else 1 - z) / 2)


class ReferringScorecard(PlainScorecard):
    """A row's outcome is instead the number of edges that its score is above."""

    def __init__(self, model: Json, outline: Outline) -> None:
        super().__init__(model, outline)
        self.ends = low, high = _referred_ends(model)
        if not low <= self.cutoff <= high:
            raise ValueError("the cut-off is not between the ends of the referred scores")
        edges = {self.cutoff, low, high, *map(int, model.get("possible", ())), math.inf}
        self.tops = sorted(edges - {-math.inf})  # The greatest score of each outcome.
        self.answers = [self.answers[top > self.cutoff] for top in self.tops]
        referred = [low < top <= high for top in self.tops]
        self.referred: Sequence[bool] | None = referred if "refer" in model else None

    def outcome(self, row: Json) -> int:
        return bisect_left(self.tops, self.level(row))

    def referral_weight(self) -> Decimal:  # Each end is open, or some way from the cut-off.
        closed = (int(abs(end - self.cutoff)) for end in self.ends if math.isfinite(end))
        return math.prod((size(j + 1) for j in closed), start=ONE / 4)


def _referred_ends(model: Json) -> tuple[float, float]:
    low, high = model.get("refer", (None, None))
    return -math.inf if low is None else int(low), math.inf if high is None else int(high)


class ParsedScorecard(ReferringScorecard, Form):
    name = "scorecard"

    def __init__(self, model: Json, metadata: Metadata) -> None:
        if metadata.position(model["otherwise"]) == metadata.position(model["above"]):
            raise nonsense('"above" and "otherwise" are the same label')
        low, high = _referred_ends(model)
        if not low <= model["cutoff"] <= high:
            raise nonsense("its cut-off is not between the ends of the scores that it refers")
        super().__init__(model, metadata)
        self.conditions = [Predicate(line, metadata) for line in self.bonuses]
        for column, _, per in self.rates:
            if metadata.kind(column) != "number":
                raise nonsense(f"{quoted(column)} has a rate but is no number column")
            if float(per) not in _RUNGS:
                raise nonsense(f"the unit {per} is not 1, 2 or 5 times a power of ten")
        if len({column for column, _, _ in self.rates}) < len(self.rates):
            raise nonsense("a column has two rates")

    def _scores(self, table: Table) -> Floats:
        scores = np.zeros(table.rows)
        for line, condition in zip(self.bonuses, self.conditions, strict=True):
            scores += (condition.says_yes(table) == (line["answer"] == "yes")) * int(line["points"])
        for column, points, per in self.rates:
            cells = np.nan_to_num(table.by_name[column].values).clip(-1e200, 1e200)
            scores += cells * points / float(per)
        return scores

    def outcomes(self, table: Table) -> Indices:
        return np.searchsorted(self.tops, self._scores(table))

    def derived(self, table: Table) -> Iterator[Floats]:
        yield np.ceil(self._scores(table))
