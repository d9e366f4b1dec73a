"""The scorecard: add up a few lines' points, and compare the sum with a cut-off."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from occamfit.arrays import Floats, Indices, Integers, Mask
from occamfit.core import codes, conditions
from occamfit.core.codes import Pointer, Term, choice, column_set_term, points_term
from occamfit.core.forms.calibration import Calibration
from occamfit.core.forms.model import Model, Uses, check_whole, uses_of
from occamfit.core.frequencies import Frequencies, RowSet, Span
from occamfit.core.header import Header
from occamfit.core.phrases import value_text
from occamfit.core.rounding import number_text
from occamfit.tables.table import InputError, Table
from occamfit.tables.text import Label, printable

MOST_POINTS = 1000
LARGEST_CUTOFF = 10**15
LARGEST_CELL = 1e200
"""Cells are limited to this size, so that no score overflows."""
RUNGS = range(-90, 91)
"""The units that a line may count in, as arguments of `unit`: 1e-30 to 1e30."""

# With no lines, with either kind alone, and with both.
MIX_WEIGHTS = 1 / 16, 3 / 8, 3 / 16
USUAL_ORDER, OTHER_ORDER = 15 / 16, 1 / 16


def unit(rung: int) -> float:
    """The series ..., 0.5, 1, 2, 5, 10, 20, ..., with 1 on rung 0."""
    return float(f"{(1, 2, 5)[rung % 3]}e{rung // 3}")


_RUNG_OF_UNIT = {unit(rung): rung for rung in RUNGS}


@dataclass(frozen=True)
class Bonus:
    """Points for the rows that give this answer to a condition."""

    condition: conditions.Condition
    answer: bool
    points: int

    def scores(self, table: Table) -> Floats:
        answers = conditions.holds(self.condition, table.by_name[self.condition.column])
        return np.where(answers == self.answer, float(self.points), 0.0)


@dataclass(frozen=True)
class Rate:
    """Points for every `per` of a number, fractions included. A gap scores nothing."""

    column: str
    per: float
    points: int

    def scores(self, table: Table) -> Floats:
        cells = np.nan_to_num(table.by_name[self.column].values).clip(-LARGEST_CELL, LARGEST_CELL)
        scores: Floats = cells * self.points / self.per
        return scores


@dataclass(frozen=True)
class _Scoring:
    """The rows whose score rounds up to the cut-off."""

    model: "Scorecard"

    def matches(self, table: Table) -> Mask:
        matches: Mask = np.ceil(self.model.scores(table)) == self.model.cutoff
        return matches


@dataclass(frozen=True, repr=False)
class Scorecard(Model):
    """A score above the cut-off gives the class `above`. Rates are stored by column name."""

    form: ClassVar[str] = "scorecard"
    noun: ClassVar[str] = "scorecard"
    size_unit: ClassVar[tuple[str, str]] = "line", "lines"
    prior: ClassVar[float] = 7 / 32

    bonuses: tuple[Bonus, ...]
    rates: tuple[Rate, ...]
    cutoff: int
    above: Label
    otherwise: Label
    calibration: Calibration | None = None
    """From the score less the cut-off to the probability of `above`."""
    refer: tuple[float, float] | None = None
    """It leaves undecided a score above the first and at most the second. They may be infinite."""
    possible: tuple[int, ...] = ()
    """The other cut-offs that held-out rows could have chosen."""

    def __post_init__(self) -> None:
        # A fixed order of addition, since a free one could carry information in its rounding.
        object.__setattr__(self, "rates", tuple(sorted(self.rates, key=lambda rate: rate.column)))
        if self.header.class_index(self.above) == self.header.class_index(self.otherwise):
            raise InputError("A scorecard needs two different classes.")
        if abs(self.cutoff) > LARGEST_CUTOFF:
            raise InputError(f"The cut-off must be within ±{LARGEST_CUTOFF:.0e}.")
        check_whole("A scorecard's cut-offs", [self.cutoff, *self.possible, *(self.refer or ())])
        if self.refer and not self.refer[0] <= self.cutoff <= self.refer[1]:
            raise InputError('"refer" must run from at most the cut-off to at least the cut-off.')
        points = [line.points for line in self.bonuses] + [abs(line.points) for line in self.rates]
        if not all(1 <= count <= MOST_POINTS for count in points):
            raise InputError(f"Points must be from 1 to {MOST_POINTS}; only rates may be negative.")
        if len({rate.column for rate in self.rates}) < len(self.rates):
            raise InputError("A column has two rates.")
        for rate in self.rates:
            column = self.header.by_name.get(rate.column)
            if column is None or column.kind != "number":
                raise InputError(f"A rate reads {rate.column!r}, which is no number column.")
            if rate.per not in _RUNG_OF_UNIT:
                raise InputError(
                    f'"per" must be 1, 2 or 5 times a power of ten, from 1e-30 to 1e30; '
                    f"got {rate.per!r}."
                )

    @property
    def lines(self) -> tuple[Bonus | Rate, ...]:
        """In the order of addition."""
        return (*self.bonuses, *self.rates)

    def scores(self, X: Any) -> Floats:
        """Each row's total."""
        table = self.table_of(X)
        total = np.zeros(table.rows)
        for line in self.lines:
            total += line.scores(table)
        return total

    @property
    def edges(self) -> Floats:
        """Outcome j is a score above edge j and at most the next. The outer two are infinite."""
        return np.unique([-math.inf, self.cutoff, *self.possible, *(self.refer or ()), math.inf])

    def outcomes(self, table: Table) -> Indices:
        return self.edges[1:-1].searchsorted(self.scores(table))

    def outcome_classes(self) -> Indices:
        above, otherwise = map(self.header.class_index, (self.above, self.otherwise))
        return np.where(self.edges[:-1] >= self.cutoff, above, otherwise)

    def classify(self, table: Table) -> Indices:
        return self.outcome_classes()[self.outcomes(table)]

    def with_decisions(self, answers: Indices, referred: Mask | None) -> Self:
        edges, calibration, refer = self.edges, self.calibration, None
        below = (answers != self.header.class_index(self.above)).sum()
        cutoff = int(edges[below.clip(1, len(edges) - 2)])
        if referred is not None:
            first = referred.argmax() if referred.any() else below
            refer = float(edges[first]), float(edges[first + referred.sum()])
        if calibration:  # The risks stay where they are.
            moved = calibration.intercept + calibration.slope * (cutoff - self.cutoff)
            calibration = replace(calibration, intercept=moved)
        possible = tuple(map(int, edges[1:-1]))
        return replace(self, cutoff=cutoff, calibration=calibration, refer=refer, possible=possible)

    def cut_text(self, label: Label) -> str:
        is_above = self.header.key(label) == self.header.key(self.above)
        return f"a total {'above' if is_above else 'of at most'} {self.cutoff}"

    @property
    def referred(self) -> Mask | None:
        if self.refer is None:
            return None
        return np.logical_and(self.refer[0] <= self.edges[:-1], self.edges[1:] <= self.refer[1])

    @property
    def referral_text(self) -> str:
        ends = zip(("above", "at most"), self.refer or (), strict=True)
        return "a total that is " + " and ".join(
            f"{side} {end:.0f}" for side, end in ends if math.isfinite(end)
        )

    def referral_term(self) -> Term:
        """Each end is open, or so far from the cut-off."""
        away = (abs(end - self.cutoff) for end in self.refer or ())
        weights = (1 if it == math.inf else codes.size_weight(int(it) + 1) for it in away)
        return choice("referral", 1 / 4, *weights)

    def probabilities(self, table: Table) -> Floats:
        if self.calibration is None:
            return super().probabilities(table)
        risks = self.calibration.risks(self.scores(table) - self.cutoff)
        return self.two_shares(self.above, self.otherwise, risks)

    @property
    def footnote(self) -> list[str]:
        return conditions.gap_footnote((it.condition for it in self.bonuses), self.header)

    @property
    def size(self) -> int:
        return len(self.lines)

    def uses(self) -> Uses:
        tested = uses_of(bonus.condition for bonus in self.bonuses)
        return {rate.column: () for rate in self.rates} | tested

    def row_sets(self) -> Iterator[RowSet]:
        for bonus in self.bonuses:
            yield from codes.condition_row_sets(bonus.condition)
        for rate in self.rates:
            yield from self._unit_row_sets(rate)
        yield _Scoring(self)

    def describe(self, frequencies: Frequencies) -> list[Term]:
        usual = self.header.key(self.above) > self.header.key(self.otherwise)
        terms = [
            codes.label_term([self.above, self.otherwise], self.header, frequencies),
            choice("classes", USUAL_ORDER if usual else OTHER_ORDER),
            choice("shape", MIX_WEIGHTS[bool(self.bonuses) + bool(self.rates)]),
        ]
        if self.bonuses:
            terms += self._bonus_terms(frequencies)
        if self.rates:
            terms.append(column_set_term(len(self.rates), self.header.columns_considered))
            terms.append(points_term([abs(rate.points) for rate in self.rates]))
        for rate in self.rates:
            rows = sum(frequencies.counts[row_set] for row_set in self._unit_row_sets(rate))
            terms.append(_whole_number_term("scales", _RUNG_OF_UNIT[rate.per], np.asarray(rows)))
        return [
            *terms,
            _whole_number_term("cutoff", self.cutoff, frequencies.counts[_Scoring(self)]),
        ]

    def _bonus_terms(self, frequencies: Frequencies) -> list[Term]:
        lines = len(self.bonuses)
        columns = len({bonus.condition.column for bonus in self.bonuses})
        terms = [
            column_set_term(columns, self.header.columns_considered),
            choice("shape", codes.size_weight(lines - columns + 1)),
            Term("shape", math.log(math.comb(lines - 1, columns - 1))),
            points_term([bonus.points for bonus in self.bonuses]),
        ]
        for bonus in self.bonuses:
            priced = codes.condition_terms(bonus.condition, self.header, frequencies)
            terms += [term for term in priced if term.purpose != "columns"]
        return terms

    def _unit_row_sets(self, rate: Rate) -> tuple[Span, Span]:
        rung = _RUNG_OF_UNIT[rate.per] + unit_drop(bool(self.bonuses))
        low, high = unit(rung - 1), unit(rung)
        below = (math.nextafter(-end, -math.inf) for end in (high, low))
        return Span(rate.column, low, high), Span(rate.column, *below)

    def outline(self) -> list[tuple[str, str]]:
        """For each line, what it looks at and what it scores, in words."""
        bonuses = [
            (conditions.phrase(bonus.condition, bonus.answer, self.header), f"+{bonus.points}")
            for bonus in self.bonuses
        ]
        return bonuses + [(it.column, f"{it.points:+} per {self._per(it)}") for it in self.rates]

    def _per(self, rate: Rate) -> str:
        own = self.header.reading.of(rate.column)
        unit = f"level ({value_text(1, own)} is 1)" if own.levels else own.unit
        return f"{number_text(rate.per)} {unit}".rstrip()

    def explain(self, table: Table) -> list[str]:
        names = [printable(name) for name, _ in self.outline()]
        by_line = [line.scores(table).tolist() for line in self.lines]
        sentences = []
        for row, total in enumerate(self.scores(table).tolist()):
            scored = zip(names, (scores[row] for scores in by_line), strict=True)
            parts = "; ".join(f"{name}: {points:+.6g}" for name, points in scored if points)
            side = "above" if total > self.cutoff else "not above"
            sentences.append(
                f"score {total:.10g}, {side} {self.cutoff} ({parts or 'no line scored'})"
            )
        return sentences

    def __str__(self) -> str:
        if not self.lines:
            answer = printable(self.above if self.cutoff < 0 else self.otherwise)
            return "\n".join([f"always → {answer}", *self.referral_note])
        lines = [(printable(name), points) for name, points in self.outline()]
        width = max((len(name) for name, _ in lines))
        text = [f"{name:<{width}}  {points}" for name, points in lines]
        if self.rates:
            text.append('("per" counts fractions too; a missing number scores 0)')
        text.append(f"total > {self.cutoff} → {printable(self.above)}")
        text.append(f"otherwise → {printable(self.otherwise)}")
        return "\n".join([*text, *self.referral_note, *self.footnote])

    def to_json(self) -> dict[str, Any]:
        bonuses = [
            conditions.condition_to_json(bonus.condition, self.header)
            | {"answer": "yes" if bonus.answer else "no", "points": bonus.points}
            for bonus in self.bonuses
        ]
        rates = [{"column": it.column, "points": it.points, "per": it.per} for it in self.rates]
        verdict = {"cutoff": self.cutoff, "above": self.above, "otherwise": self.otherwise}
        fields: dict[str, Any] = {"bonuses": bonuses, "rates": rates, **verdict}
        if self.refer:
            fields["refer"] = [int(end) if math.isfinite(end) else None for end in self.refer]
        if self.possible:
            fields["possible"] = list(self.possible)
        return fields | {"calibration": self.calibration.to_json()} if self.calibration else fields

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        bonuses = tuple(
            Bonus(
                conditions.condition_from_json(it, header), it["answer"] == "yes", int(it["points"])
            )
            for it in fields["bonuses"]
        )
        rates = (Rate(it["column"], float(it["per"]), int(it["points"])) for it in fields["rates"])
        above, otherwise = (header.spelled(it) for it in _labels(fields))
        cutoff, calibration = (
            int(fields["cutoff"]),
            Calibration.from_json(fields.get("calibration")),
        )
        card = cls(header, bonuses, tuple(rates), cutoff, above, otherwise, calibration)
        if "refer" in fields:
            low, high = fields["refer"]
            ends = -math.inf if low is None else low, math.inf if high is None else high
            card = replace(card, refer=ends)
        return replace(card, possible=tuple(map(int, fields.get("possible", ()))))

    @classmethod
    def implied(cls, fields: Mapping[str, Any]) -> tuple[list[Mapping[str, Any]], list[Label]]:
        numbers = ({"column": rate["column"], "at_most": 0} for rate in fields["rates"])
        return [*fields["bonuses"], *numbers], _labels(fields)


def _labels(fields: Mapping[str, Any]) -> list[Label]:
    return [fields["above"], fields["otherwise"]]


def unit_drop(with_bonuses: bool) -> int:
    """How many rungs a rate's unit lies below the size of the cell pointed at.

    Rates alone count in tenths, so that a whole cut-off is fine enough. Beside bonuses, they would
    then drown those out.
    """
    return 1 if with_bonuses else 3


def _whole_number_term(purpose: str, number: int, rows: Integers) -> Term:
    """Pointed at if any row gives it, and otherwise spelled."""
    if rows.any():
        return Term(purpose, -math.log(codes.POINTED), (Pointer(rows),))
    return choice(purpose, codes.SPELLED, codes.signed_weight(number))
