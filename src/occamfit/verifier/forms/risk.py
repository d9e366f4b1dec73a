"""The risk score form, from docs/risk-scores.md."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import ClassVar

import numpy as np

from occamfit.arrays import Indices
from occamfit.tables.table import Table
from occamfit.verifier.binomial import ONE
from occamfit.verifier.code import Code, Term, price, size
from occamfit.verifier.conditions import Predicate, says_yes
from occamfit.verifier.document import Json, Metadata, Outline, nonsense
from occamfit.verifier.forms import Form

_OPPOSITES = {"above": "at_most", "at_least": "below", "after": "until", "not_in": "in"}
_WIDEST = 10_000


class Criterion:
    """It is met if a tree's `condition` gives its `answer`, and costs as much as `priced`."""

    def __init__(self, entry: Json) -> None:
        (self.name,) = entry.keys() - {"column", "missing", "points"}
        test, value = _OPPOSITES.get(self.name, self.name), entry[self.name]
        self.column, self.strict = entry["column"], test == "below"
        self.answer = bool(value) if test == "is_missing" else test == self.name
        test, gap_meets = "at_most" if self.strict else test, entry.get("missing") == "yes"
        self.priced = {"column": self.column, test: value, "missing": entry.get("missing")}
        self.condition = self.priced | {"missing": "yes" if gap_meets == self.answer else "no"}
        if self.strict:
            self.condition[test] = math.nextafter(value, -math.inf)


class PlainRiskScore:
    """A row's outcome is how far its total is above the least."""

    prior: ClassVar[float] = 1 / 32

    def __init__(self, model: Json, outline: Outline) -> None:
        self.outline, self.points = outline, [int(line["points"]) for line in model["lines"]]
        self.lines = [list(map(Criterion, line.get("any", [line]))) for line in model["lines"]]
        self.keys = [outline.key(model["negative"]), outline.key(model["positive"])]
        if not all(self.points + self.lines) or sorted(self.keys) != sorted(outline.positions):
            raise ValueError("a line is empty, or the two labels are not the classes")
        negative, self.positive = (outline.positions[key] for key in self.keys)
        least = sum(points for points in self.points if points < 0)
        self.scores: Sequence[int] = range(least, sum(self.points) - least + 1)
        self.answers: Sequence[int] = [
            self.positive if total >= model["cut"] else negative for total in self.scores
        ]
        starts = [0, *map(self.scores.index, model["bands"]), len(self.scores)]
        self.bands: Sequence[slice] = [slice(*ends) for ends in pairwise(starts)]

    def outcome(self, row: Json) -> int:
        def meets(it: Criterion) -> bool:
            return says_yes(it.condition, row[it.column], self.outline) == it.answer

        lines = zip(self.points, self.lines, strict=True)
        return sum(points for points, line in lines if any(map(meets, line))) - self.scores[0]

    def encode(self, code: Code) -> list[Term]:
        criteria = [it for line in self.lines for it in line]
        c, n, d = len(criteria), len(self.lines), self.outline.considered
        terms = [*code.classes(self.keys), Term("classes", ONE / 2), Term("shape", size(c + 1))]
        if criteria:
            most = max(map(abs, self.points))
            plain = c == n and min(self.points) > 0 and not any(it.strict for it in criteria)
            terms += [
                Term("columns", ONE / math.comb(d + c - 1, c)),
                *(term for it in criteria for term in code.test(it.priced)),
                Term("constants", ONE / 2**c),  # Each is its test or the opposite.
                Term("points", ONE / (most * (most + 1) * (most**n - (most - 1) ** n))),
                Term("shape", ONE * 15 / 16 if plain else (ONE / (2 * c)) ** c / 2**n / 16),
            ]
        return [*terms, Term("cutoff", ONE / (len(self.scores) + 1))]

    def order_terms(self, code: Code) -> list[Term]:
        return [term for term in code.model(self) if term.heading != "cutoff"]

    def band_prices(self, code: Code) -> Iterable[tuple[Decimal, int]]:
        weight, pointers = price(self.order_terms(code))
        return [(weight / math.comb(len(self.scores) + 1, 2), pointers)] * len(self.bands)


class ReferringRiskScore(PlainRiskScore):
    def __init__(self, model: Json, outline: Outline) -> None:
        super().__init__(model, outline)
        ends = [*map(self.scores.index, model.get("refer", ()))]
        if ends != sorted(ends)[:2]:
            raise ValueError("the referred totals are not a first and a last")
        referred = [bool(ends) and ends[0] <= at <= ends[-1] for at in range(len(self.scores))]
        self.referred: Sequence[bool] | None = referred if "refer" in model else None

    def referral_weight(self) -> Decimal:  # A run of totals, or none.
        return ONE / (math.comb(len(self.scores) + 1, 2) + 1)


class ParsedRiskScore(ReferringRiskScore, Form):
    name = "risk"

    def __init__(self, model: Json, metadata: Metadata) -> None:
        if metadata.position(model["negative"]) == metadata.position(model["positive"]):
            raise nonsense('"positive" and "negative" are the same label')
        if len(metadata.classes) != 2:
            raise nonsense("a risk score has just two classes")
        _check_totals(model)
        super().__init__(model, metadata)
        self.calibration: Json | None = model.get("calibration")
        self.conditions = [
            [(Predicate(it.condition, metadata, it.name), it.answer) for it in line]
            for line in self.lines
        ]

    def outcomes(self, table: Table) -> Indices:
        totals = np.zeros(table.rows, dtype=np.intp)
        for points, line in zip(self.points, self.conditions, strict=True):
            met = np.zeros(table.rows, dtype=np.bool_)
            for condition, answer in line:
                met |= condition.says_yes(table) == answer
            totals += points * met
        return totals - self.scores[0]

    def risks(self) -> Sequence[float] | None:
        if self.calibration is None:  # Like a leaf with no counts, it is sure of its answer.
            return [float(answer == self.positive) for answer in self.answers]
        intercept, slope = (float(self.calibration[it]) for it in ("intercept", "slope"))
        with np.errstate(over="ignore"):
            return list(1 / (1 + np.exp(-(intercept + slope * np.array(self.scores)))))


def _check_totals(model: Json) -> None:
    points = [int(line["points"]) for line in model["lines"]]
    least, greatest = sum(it for it in points if it < 0), sum(it for it in points if it > 0)
    if 0 in points:
        raise nonsense("a line has 0 points")
    if greatest - least > _WIDEST:
        raise nonsense(f"its least and greatest totals differ by more than {_WIDEST:,}")
    if not least <= model["cut"] <= greatest + 1:
        raise nonsense(f"its cut is not from {least} to {greatest + 1}")
    if any(low > high for low, high in pairwise([least, *model.get("refer", ()), greatest])):
        raise nonsense(f"its referred totals are not in order from {least} to {greatest}")
    if "bands" not in model:
        raise nonsense("it is certified, but lists no bands")
    if any(low >= high for low, high in pairwise([least, *model["bands"], greatest + 1])):
        raise nonsense(f"its bands do not rise from above {least} to at most {greatest}")
