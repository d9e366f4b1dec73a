"""From an audit's counts to its ranges: on all rows, in groups, and against a rival."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.auc import pair_bound
from occamfit.core.audit.counting import MILLIONTHS, Cells, Counts, GroupCounts
from occamfit.core.audit.partition import Cell, Partition
from occamfit.core.audit.question import Question
from occamfit.core.audit.subgroup import Subgroup
from occamfit.core.bounds import Price, all_nats, occam_bound
from occamfit.core.codes import choice, condition_terms, pointers_of, total_nats
from occamfit.core.conditions import Path
from occamfit.core.header import Header
from occamfit.core.rounding import at_least
from occamfit.core.statement import Metric, Statement
from occamfit.tables.text import Label

FREE = Price(0.0, 0, 0)
_SIDES = 2
# Where the rows choose how a column is split, each split that they could choose takes a share.
_SPLITS_OF_A_NUMBER, _SPLITS_OF_SCORES = 2, 4
# Far more than the rounding error in a few sums and products of shares.
_OUTWARD = 1e-12


def shared(price: Price, ways: int) -> Price:
    """For one of so many claims that share δ equally."""
    return price._replace(nats=price.nats + math.log(ways))


def together(first: Price, second: Price) -> Price:
    pointers = first.pointers + second.pointers
    return Price(first.nats + second.nats, pointers, first.rows_used + second.rows_used)


@dataclass(frozen=True, eq=False)
class Ranges:
    question: Question
    counts: Counts

    def upper(self, hits: int, rows: int, price: Price) -> float:
        return occam_bound(hits, rows, price, self.counts.rows, self.question.confidence)

    def lower(self, hits: int, rows: int, price: Price) -> float:
        return at_least(self.upper(rows - hits, rows, price))

    def rule_price(self, path: Path, header: Header) -> Price:
        frequencies = self.counts.frequencies
        terms = [choice("shape", 1 / 2)]
        for test, _ in path:
            terms += [choice("shape", 1 / 2, 1 / 2), *condition_terms(test, header, frequencies)]
        pointers = len(pointers_of(terms))
        return Price(total_nats(terms, frequencies.rows), pointers, pointers)

    def overall(self) -> list[Statement]:
        (statements,) = self._cells(self.counts.groups[0], {None: (None, FREE)})
        return statements

    def groups(self, paid: Price = FREE) -> Iterator[Statement]:
        """`paid` is the model's own price, if these rows had a say in it."""
        by = self.question.by
        for at, partition in enumerate(by):
            price = shared(paid, len(by))
            if partition.kind == "number" and partition.split != "cuts":
                price = shared(price, _SPLITS_OF_A_NUMBER)
            cells = {
                cell: ((at, index), together(price, self._cell_price(partition, cell)))
                for index, cell in enumerate(partition.cells)
            }
            for statements in self._cells(self.counts.groups[at + 1], cells):
                yield from statements

    def difference(self, first: int, second: int) -> Statement:
        """From the rows on which only the model is wrong, and only its rival."""
        price, rows, either = shared(FREE, 2 * _SIDES), self.counts.rows, first + second
        rates = self.lower(either, rows, price), self.upper(either, rows, price)
        shares = self.lower(first, either, price), self.upper(first, either, price)
        ends = [rate * (2 * share - 1) for rate in rates for share in shares]
        lower, upper = max(min(ends) - _OUTWARD, -1.0), min(max(ends) + _OUTWARD, 1.0)
        return Statement("against", "difference", first - second, rows, lower, upper)

    def _cell_price(self, partition: Partition, cell: Cell) -> Price:
        if partition.split != "chosen":
            return shared(FREE, len(partition.cells))
        one_column = replace(self.question.header, columns=(), columns_considered=1)
        return self.rule_price(partition.path(cell), one_column)

    @cached_property
    def _band_prices(self) -> list[Price]:
        bands = self.question.bands
        assert bands is not None
        return [shared(self._cell_price(bands, it), _SPLITS_OF_SCORES) for it in bands.cells]

    def _cells(
        self, counts: GroupCounts, cells: Mapping[Cell, tuple[tuple[int, int] | None, Price]]
    ) -> Iterator[list[Statement]]:
        question, answers = self.question, by_cell(counts.answers)
        metrics = 3 * question.predicts + 2 * (question.bands is not None)
        for cell, (group, paid) in cells.items():
            price = shared(paid, _SIDES * metrics)
            statements: list[Statement] = []
            if question.predicts:
                statements += self._of_answers(answers[cell], price)
            if question.bands:
                statements.append(self._auc(counts, cell, price))
                statements += self._of_bands(question.bands, counts, cell, price)
            yield [self._within(it, group) for it in statements] if group else statements

    def _within(self, statement: Statement, group: tuple[int, int]) -> Statement:
        band = statement.subset.band if isinstance(statement.subset, Subgroup) else None
        return replace(statement, family="groups", subset=Subgroup(self.question, group, band))

    def _range(
        self, metric: Metric, hits: int, rows: int, price: Price, label: Label | None = None
    ) -> Statement:
        ends = self.lower(hits, rows, price), self.upper(hits, rows, price)
        return Statement("overall", metric, hits, rows, *ends, label)

    def _of_answers(self, answers: Cells, price: Price) -> Iterator[Statement]:
        classes, rows = self.question.header.classes, answers.total()
        right = [answers[at, at] for at in range(len(classes))]
        yield self._range("error", rows - sum(right), rows, price)
        metrics: tuple[Metric, Metric] = "recall", "precision"
        for side, metric in enumerate(metrics):
            totals: Counter[int] = Counter()
            for pair, count in answers.items():
                totals[pair[side]] += count
            for at, label in enumerate(classes):
                yield self._range(metric, right[at], totals[at], shared(price, len(classes)), label)

    def _auc(self, counts: GroupCounts, cell: Cell, price: Price) -> Statement:
        controls, cases = (_joined(counts.scores[cell, is_case]) for is_case in (False, True))
        below = partial(np.searchsorted, controls, cases)
        ordered = (int(below(side="left").sum()) + int(below(side="right").sum())) / 2
        pairs, nats = len(controls) * len(cases), self._nats(price)
        sizes = len(controls) - price.rows_used, len(cases) - price.rows_used
        lower = at_least(pair_bound(pairs - ordered, *sizes, nats))
        upper = pair_bound(ordered, *sizes, nats)
        return Statement("overall", "auc", ordered, pairs, lower, upper, self.question.positive)

    def _of_bands(
        self, bands: Partition, counts: GroupCounts, cell: Cell, paid: Price
    ) -> Iterator[Statement]:
        for index, band in enumerate(bands.cells):
            cases = counts.risks[cell, band, True]
            if rows := cases + counts.risks[cell, band, False]:
                price = together(paid, self._band_prices[index])
                risk = self._range("risk", cases, rows, price, self.question.positive)
                yield (risk := replace(risk, subset=Subgroup(self.question, band=index)))
                if bands.split == "cuts":
                    assert isinstance(band, int)
                    ends = (0.0, *bands.cuts, 1.0)[band : band + 2]
                    yield self._mean_score(risk, counts.sums[cell, band] / MILLIONTHS, ends, price)

    def _mean_score(
        self, risk: Statement, total: float, ends: tuple[float, ...], price: Price
    ) -> Statement:
        (low, high), rows = ends, risk.rows
        lower, upper = ends
        if (used := rows - price.rows_used) > 0:
            slack = (high - low) * math.sqrt(self._nats(price) / (2 * used)) + _OUTWARD
            lower = max(low, high - (rows * high - total) / used - slack)
            upper = min(high, low + (total - rows * low) / used + slack)
        return replace(risk, metric="score", hits=total, lower=lower, upper=upper)

    def _nats(self, price: Price) -> float:
        return all_nats(price, self.counts.rows, self.question.confidence)


def by_cell(counts: Cells) -> defaultdict[Any, Cells]:
    """For each first entry of the keys, the counts by the other entries."""
    parted: defaultdict[Any, Cells] = defaultdict(Counter)
    for key, count in counts.items():
        parted[key[0]][key[1:]] = count
    return parted


def _joined(runs: list[Floats]) -> Floats:
    scores = np.concatenate([np.empty(0), *runs])
    scores.sort()
    return scores
