"""The risk score: lines of whole points, whose total ranks the rows by risk."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from occamfit.arrays import Floats, Indices, Integers, Mask
from occamfit.core import codes
from occamfit.core.codes import Term, choice
from occamfit.core.forms.calibration import Calibration
from occamfit.core.forms.card import Item, card, card_text
from occamfit.core.forms.criteria import Criterion, as_asked
from occamfit.core.forms.model import Model, Ranking, Uses, check_two_classes, uses_of
from occamfit.core.frequencies import Frequencies, RowSet
from occamfit.core.header import Header
from occamfit.tables.table import InputError, Table
from occamfit.tables.text import Label, printable

WIDEST_RANGE = 10_000
"""Of the totals. Each is counted on its own."""
PLAIN, ELABORATE = 15 / 16, 1 / 16

# A written score with so few totals gets a band for each. Any other gets a handful.
_MOST_SINGLE_BANDS, _EVEN_BANDS = 10, 5


@dataclass(frozen=True)
class Line:
    """Points for the rows that meet any of the criteria."""

    criteria: tuple[Criterion, ...]
    points: int

    def met(self, table: Table) -> Mask:
        return np.asarray(np.any([criterion.met(table) for criterion in self.criteria], axis=0))

    def phrase(self, header: Header) -> str:
        words = [criterion.phrase(header) for criterion in self.criteria]
        return words[0] if len(words) == 1 else f"any of: {'; '.join(words)}"


@dataclass(frozen=True, repr=False)
class RiskScore(Model):
    """A total of `cut` or more gives the class `positive`. A row's outcome is its total less the
    least possible one."""

    form: ClassVar[str] = "risk"
    noun: ClassVar[str] = "risk score"
    size_unit: ClassVar[tuple[str, str]] = "line", "lines"
    prior: ClassVar[float] = 1 / 32

    lines: tuple[Line, ...]
    positive: Label
    negative: Label
    cut: int
    band_starts: tuple[int, ...] = ()
    """The least total of each band but the first."""
    calibration: Calibration | None = None
    refer: range | None = None
    """The totals that it leaves undecided."""

    def __post_init__(self) -> None:
        check_two_classes(self.header, self.noun)
        if self.header.class_index(self.positive) == self.header.class_index(self.negative):
            raise InputError('"positive" and "negative" must be different classes.')
        if not all(line.points and line.criteria for line in self.lines):
            raise InputError("Each line needs a criterion, and points other than 0.")
        least, most = self.totals[0], self.totals[-1]
        if most - least > WIDEST_RANGE:
            raise InputError(f"The points add up to more than {WIDEST_RANGE:,}.")
        if not least <= self.cut <= most + 1:
            raise InputError(f"The cut is {self.cut}, but the totals run from {least} to {most}.")
        if self.refer and not (self.refer.step == 1 and {*self.refer} <= {*self.totals}):
            raise InputError(f'"refer" must name a run of the totals from {least} to {most}.')
        if not all(a < b for a, b in pairwise((least, *self.band_starts, most + 1))):
            raise InputError(
                f'"bands" lists the total at which each band after the first starts, so it must '
                f"rise, from at least {least + 1} to at most {most}."
            )

    @property
    def totals(self) -> range:
        """From the sum of the negative points to that of the positive ones."""
        points = [line.points for line in self.lines]
        return range(sum(min(it, 0) for it in points), sum(max(it, 0) for it in points) + 1)

    @property
    def possible_totals(self) -> list[int]:
        """Those that some set of the lines adds up to."""
        sums = {0}
        for line in self.lines:
            sums |= {total + line.points for total in sums}
        return sorted(sums)

    @property
    def bands(self) -> list[range]:
        """The totals in each."""
        return [
            range(*it) for it in pairwise((self.totals[0], *self.band_starts, self.totals.stop))
        ]

    @property
    def criteria(self) -> list[Criterion]:
        return [criterion for line in self.lines for criterion in line.criteria]

    @property
    def n_lines(self) -> int:
        return len(self.lines)

    size = n_lines

    def scores(self, X: Any) -> Integers:
        """Each row's total."""
        table = self.table_of(X)
        totals = np.zeros(table.rows, dtype=np.int64)
        for line in self.lines:
            totals += line.points * line.met(table)
        return totals

    def outcomes(self, table: Table) -> Indices:
        return self.scores(table) - self.totals[0]

    def outcome_classes(self) -> Indices:
        classes = map(self.header.class_index, (self.positive, self.negative))
        return np.where(np.array(self.totals) >= self.cut, *classes)

    def classify(self, table: Table) -> Indices:
        return self.outcome_classes()[self.outcomes(table)]

    def probabilities(self, table: Table) -> Floats:
        risks = self.ranking.risks[self.outcomes(table)]
        return self.two_shares(self.positive, self.negative, risks)

    @cached_property
    def ranking(self) -> Ranking:
        totals, least = np.array(self.totals), self.totals[0]
        answers = np.where(totals >= self.cut, 1.0, 0.0)
        risks = self.calibration.risks(totals) if self.calibration else answers
        bands = tuple(range(band.start - least, band.stop - least) for band in self.bands)
        return Ranking(self.positive, totals, risks, bands)

    def band_text(self, index: int) -> str:
        return run_text(self.bands[index])

    def with_decisions(self, answers: Indices, referred: Mask | None) -> Self:
        below = int((answers != self.header.class_index(self.positive)).sum())
        refer = None
        if referred is not None:
            refer = self.totals[int(referred.argmax()) :][: int(referred.sum())]
        return replace(self, cut=self.totals[0] + below, refer=refer)

    def cut_text(self, label: Label) -> str:
        if self.header.key(label) == self.header.key(self.positive):
            return f"a total of {self.cut} or more"
        return f"a total of {self.cut - 1} or less"

    @property
    def referred(self) -> Mask | None:
        return None if self.refer is None else np.isin(self.totals, self.refer)

    @property
    def referral_text(self) -> str:
        assert self.refer is not None
        if self.refer.stop == self.totals.stop:
            return f"a total of {self.refer[0]} or more"
        return f"a total of {run_text(self.refer)}"

    def referral_term(self) -> Term:
        return choice("referral", 1 / (math.comb(len(self.totals) + 1, 2) + 1))

    def with_header(self, header: Header) -> Self:
        positive, negative = map(header.spelled, (self.positive, self.negative))
        return replace(self, header=header, positive=positive, negative=negative)

    def with_counts(self, counts: Integers, frozen: bool) -> Self:
        if frozen and self.calibration:
            return self
        cases = counts[:, self.header.class_index(self.positive)]
        return replace(self, calibration=Calibration.fit(self.totals, counts.sum(axis=1), cases))

    def uses(self) -> Uses:
        return uses_of(criterion.condition for criterion in self.criteria)

    def row_sets(self) -> Iterator[RowSet]:
        for criterion in self.criteria:
            yield from codes.condition_row_sets(criterion.priced)

    def describe(self, frequencies: Frequencies) -> list[Term]:
        return [*self._score_terms(frequencies), choice("cutoff", 1 / (len(self.totals) + 1))]

    def ranking_code(self, frequencies: Frequencies) -> list[Term]:
        return [self.form_term(), *self._score_terms(frequencies)]

    def band_codes(self, frequencies: Frequencies) -> Iterator[tuple[float, int]]:
        ends = choice("ends", 1 / math.comb(len(self.totals) + 1, 2))
        terms = [*self.ranking_code(frequencies), ends]
        price = codes.total_nats(terms, frequencies.rows), len(codes.pointers_of(terms))
        return iter([price] * len(self.bands))

    def _score_terms(self, frequencies: Frequencies) -> list[Term]:
        """All that decides the totals, and which class they are about."""
        criteria, points = self.criteria, [line.points for line in self.lines]
        count, columns = len(criteria), self.header.columns_considered
        terms = [
            codes.label_term([self.positive, self.negative], self.header, frequencies),
            choice("classes", 1 / 2),
            choice("shape", codes.size_weight(count + 1)),
        ]
        if not criteria:
            return terms
        terms.append(Term("columns", math.log(math.comb(columns + count - 1, count))))
        for criterion in criteria:
            priced = codes.condition_terms(criterion.priced, self.header, frequencies)
            terms += [term for term in priced if term.purpose != "columns"]
            terms.append(choice("constants", 1 / 2))
        terms.append(codes.points_term(list(map(abs, points)), signed=False))
        if count == len(points) and min(points) > 0 and not any(it.is_strict for it in criteria):
            return [*terms, choice("shape", PLAIN)]
        # Each criterion's line and strictness, and each line's sign.
        choices = count * math.log(2 * count) + len(points) * math.log(2)
        return [*terms, choice("shape", ELABORATE), Term("shape", choices)]

    def explain(self, table: Table) -> list[str]:
        names = [f"{line.phrase(self.header)}: {line.points:+}" for line in self.lines]
        by_line = [line.met(table).tolist() for line in self.lines]
        sentences = []
        for row, total in enumerate(self.scores(table).tolist()):
            scored = "; ".join(name for name, met in zip(names, by_line, strict=True) if met[row])
            sentences.append(f"total {total} ({scored or 'no line scored'})")
        return sentences

    @property
    def card(self) -> list[Item]:
        return card([(line.criteria, line.points) for line in self.lines], self.header)

    @property
    def verdict(self) -> str:
        """What `predict` does with the total, in words."""
        if self.cut in (self.totals[0], self.totals.stop):
            return f'Every total is taken as "{self.negative if self.cut > 0 else self.positive}".'
        return f'A total of {self.cut} or more is taken as "{self.positive}".'

    @property
    def formula(self) -> str:
        if self.calibration is None:
            return "Its risks are estimated when it is certified."
        intercept, slope = self.calibration.intercept, self.calibration.slope
        odds = f"{'−' * (intercept > 0)}{abs(intercept):g} − {slope:g} × total"
        return f'The estimated risk of "{self.positive}" is 1 / (1 + exp({odds})).'

    def __str__(self) -> str:
        notes = self.formula, self.verdict, *self.referral_note
        return "\n".join([*card_text(self.card), *map(printable, notes)])

    def to_json(self) -> dict[str, Any]:
        lines = []
        for line in self.lines:
            criteria = [criterion.to_json(self.header) for criterion in line.criteria]
            asked = criteria[0] if len(criteria) == 1 else {"any": criteria}
            lines.append(asked | {"points": line.points})
        fields: dict[str, Any] = {"positive": self.positive, "negative": self.negative}
        fields |= {"lines": lines, "cut": self.cut, "bands": list(self.band_starts)}
        if self.refer is not None:
            fields["refer"] = [*self.refer[:1], *self.refer[-1:]]
        return fields | {"calibration": self.calibration.to_json()} if self.calibration else fields

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        lines = tuple(
            Line(
                tuple(Criterion.from_json(it, header) for it in _criteria(line)),
                int(line["points"]),
            )
            for line in fields["lines"]
        )
        labels = [header.spelled(fields[it]) for it in ("positive", "negative")]
        calibration = Calibration.from_json(fields.get("calibration"))
        refer = _run(fields["refer"]) if "refer" in fields else None
        score = cls(header, lines, labels[0], labels[1], int(fields["cut"]), (), calibration, refer)
        starts = fields["bands"] if "bands" in fields else _default_starts(score.possible_totals)
        return replace(score, band_starts=tuple(map(int, starts)))

    @classmethod
    def implied(cls, fields: Mapping[str, Any]) -> tuple[list[Mapping[str, Any]], list[Label]]:
        asked = (as_asked(it) for line in fields["lines"] for it in _criteria(line))
        return [*asked], [fields["positive"], fields["negative"]]


def _run(ends: list[int]) -> range:
    if ends and ends[0] > ends[-1]:
        raise InputError('"refer" must give its lower total first.')
    return range(int(ends[0]), int(ends[-1]) + 1) if ends else range(0)


def run_text(totals: Sequence[int]) -> str:
    return str(totals[0]) if len(totals) == 1 else f"{totals[0]} to {totals[-1]}"


def _criteria(line: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return list(line.get("any", [line]))


def _default_starts(totals: list[int]) -> list[int]:
    """No row has a say in these, so they are sound on fresh rows."""
    if len(totals) <= _MOST_SINGLE_BANDS:
        return totals[1:]
    return [totals[band * len(totals) // _EVEN_BANDS] for band in range(1, _EVEN_BANDS)]
