"""From counts to statements: errors and recalls, risks and the AUC, and referral.

docs/certificate.md proves them. Searches may use these figures to compare models; only
`issuing.issue` turns them into a certificate.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Integers, read_only
from occamfit.core.auc import ScoreCount, class_sizes, count_scores, ordered_pairs, pair_bound
from occamfit.core.binomial import binomial_bound
from occamfit.core.codes import Term, pointers_of, total_nats
from occamfit.core.decision import ERROR_SHARE, Decision, OperatingPoints, Requirement
from occamfit.core.forms.model import Model, Ranking
from occamfit.core.rounding import at_least
from occamfit.core.statement import Band, Decided, Rule, Statement
from occamfit.core.tally import Tally, tally
from occamfit.tables.table import InputError, Table

# Far more than the rounding error in a sum of logarithms.
_NATS_OUTWARD = 1 + 1e-12


class Price(NamedTuple):
    """What a statement pays for all that was chosen with the help of the counted rows."""

    nats: float
    """ln(1/W), and the logarithm of the number of statements that share δ."""
    pointers: int
    rows_used: int
    """How many of the statement's own rows the pointers may have taken."""


@dataclass(frozen=True)
class RuleBound:
    """One rule: the counted rows that it covers, and the most its true error can be."""

    rows: int
    errors: int
    error_bound: float


def confidence_nats(confidence: float) -> float:
    """ln(1/δ)."""
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, such as 0.95; got {confidence}.")
    return -math.log1p(-confidence)


def pointer_nats(pointers: int, table_rows: int) -> float:
    """ln Z: the price of letting every row that gives a constant count towards its weight."""
    return math.log1p(pointers * math.log(table_rows))


def occam_bound(errors: int, rows: int, price: Price, table_rows: int, confidence: float) -> float:
    """The inequality behind every statement but the AUC: the most that a true rate can be."""
    nats = all_nats(price, table_rows, confidence)
    return binomial_bound(errors, max(rows - price.rows_used, 0), nats)


def all_nats(price: Price, table_rows: int, confidence: float) -> float:
    nats = price.nats + pointer_nats(price.pointers, table_rows) + confidence_nats(confidence)
    return nats * _NATS_OUTWARD


@dataclass(frozen=True, eq=False)
class Appraisal:
    """A model's figures on counted rows. Each is worked out when it is first asked for."""

    model: Model
    counts: Tally
    confidence: float
    all_rows: bool
    """Whether the model may have seen these rows, and so pays for its own description."""
    surcharge: tuple[Term, ...] = ()
    """What every statement pays on top: the pick among candidates, or a seed."""
    decision: Decision | None = None
    """If these rows chose the model's operating point."""

    def deciding(self, points: OperatingPoints) -> "Appraisal":
        """Of the model at the operating point that these held-out rows choose."""

        def bound(hits: int, rows: int, share: float) -> float:
            return self._bound(hits, rows, Price(self.nats - math.log(share), 0, 0))

        decision = points.decide(self.model.header, self.counts.outcomes, bound)
        return replace(self, model=points.model_at(self.model, decision.chosen), decision=decision)

    @property
    def _requirement(self) -> Requirement:
        return self.decision.requirement if self.decision else Requirement()

    @property
    def _cut_nats(self) -> float:
        return self.decision.cut_nats if self.decision else 0.0

    @property
    def statements(self) -> tuple[Statement, ...]:
        ranking = self.model.ranking
        of_risks = (*self._bands(ranking), self._auc(ranking)) if ranking else ()
        return (self._overall, *self.recalls, *self._rules(), *of_risks, *self.referral)

    @property
    def rows(self) -> int:
        return self.counts.frequencies.rows

    @property
    def errors(self) -> int:
        return self.rows - int(self.confusion.trace())

    @property
    def error_bound(self) -> float:
        return self._overall.upper

    @cached_property
    def confusion(self) -> Integers:
        """True class by predicted class. The last line is for labels that the model lacks."""
        classes = len(self.model.header.classes)
        confusion = np.zeros((classes + 1, classes), dtype=np.int64)
        np.add.at(confusion.T, self.model.outcome_classes(), self.counts.outcomes)
        return read_only(confusion)

    @cached_property
    def terms(self) -> list[Term]:
        code = self.model.code(self.counts.frequencies) if self.all_rows else []
        return [*code, *self.surcharge]

    @cached_property
    def nats(self) -> float:
        return total_nats(self.terms, self.rows)

    @property
    def bits(self) -> float:
        return self.nats / math.log(2)

    @property
    def bit_costs(self) -> dict[str, float]:
        by_purpose = defaultdict(list)
        for term in self.terms:
            by_purpose[term.purpose].append(term)
        return {
            purpose: total_nats(terms, self.rows) / math.log(2)
            for purpose, terms in by_purpose.items()
        }

    @cached_property
    def pointers(self) -> int:
        return len(pointers_of(self.terms))

    def _bound(self, errors: int, rows: int, price: Price) -> float:
        return occam_bound(errors, rows, price, self.rows, self.confidence)

    @cached_property
    def _overall(self) -> Statement:
        price = Price(self.nats + self._cut_nats, self.pointers, self.pointers)
        bound = self._bound(self.errors, self.rows, price)
        return Statement("overall", "error", self.errors, self.rows, upper=bound)

    def _rules(self) -> Iterator[Statement]:
        model, rules = self.model, len(self.model.rule_ids)
        if not rules:
            return
        codes = model.rule_codes(self.counts.frequencies) if self.all_rows else None
        surcharge = total_nats(self.surcharge, self.rows) + self._cut_nats
        lines = zip(self.counts.outcomes.tolist(), model.outcome_classes(), strict=True)
        for index, (counts, answer) in enumerate(lines):
            nats, pointers = (math.log(rules), 0) if codes is None else next(codes)
            rows, errors = sum(counts), sum(counts) - counts[answer]
            bound = self._bound(errors, rows, Price(nats + surcharge, pointers, pointers))
            yield Statement("rules", "error", errors, rows, upper=bound, subset=Rule(model, index))

    def _bands(self, ranking: Ranking) -> Iterator[Statement]:
        model, event = self.model, self.model.header.class_index(ranking.event)
        codes = model.band_codes(self.counts.frequencies) if self.all_rows else None
        both_sides = math.log(2) + total_nats(self.surcharge, self.rows)
        for index, band in enumerate(ranking.bands):
            nats, pointers = (math.log(len(ranking.bands)), 0) if codes is None else next(codes)
            price, counts = Price(nats + both_sides, pointers, pointers), self.counts.outcomes[band]
            rows, cases = int(counts.sum()), int(counts[:, event].sum())
            lower = at_least(self._bound(rows - cases, rows, price))
            upper, subset = self._bound(cases, rows, price), Band(model, index)
            yield Statement("bands", "risk", cases, rows, lower, upper, ranking.event, subset)

    @cached_property
    def score_counts(self) -> tuple[ScoreCount, ...]:
        if (ranking := self.model.ranking) is None:
            return ()
        counts, event = self.counts.outcomes, self.model.header.class_index(ranking.event)
        return count_scores(ranking.scores, counts.sum(axis=1), counts[:, event])

    def _auc(self, ranking: Ranking) -> Statement:
        """Like a recall, it takes the labels as given."""
        code = self.model.ranking_code(self.counts.frequencies) if self.all_rows else []
        named = [term.given_labels or term for term in (*code, *self.surcharge)]
        pointers = pointers_of(named)
        used = sum(not pointer.reads_label_only for pointer in pointers)
        price = Price(total_nats(named, self.rows), len(pointers), used)
        (controls, cases), ordered = (
            class_sizes(self.score_counts),
            ordered_pairs(self.score_counts),
        )
        pairs, nats = controls * cases, all_nats(price, self.rows, self.confidence)
        wrong = pair_bound(pairs - ordered, controls - used, cases - used, nats)
        return Statement("auc", "auc", ordered, pairs, 1 - wrong, label=ranking.event)

    @cached_property
    def referral(self) -> tuple[Statement, ...]:
        """The error among decided rows and the share decided, if the model may refer."""
        if (referred := self.model.referred) is None:
            return ()
        counts, answers = self.counts.outcomes[~referred], self.model.outcome_classes()[~referred]
        rows = int(counts.sum())
        errors = rows - int(counts[np.arange(len(counts)), answers].sum())
        nats = self.nats - math.log(self._requirement.referral_share)
        nats += self.model.referral_term().nats if self.all_rows else 0.0
        nats += self.decision.nats if self.decision else 0.0
        of_error, of_share = (
            Price(nats - math.log(share), self.pointers, self.pointers)
            for share in (ERROR_SHARE, 1 - ERROR_SHARE)
        )
        upper = self._bound(errors, rows, of_error)
        if self.decision and self.decision.chosen:
            upper = self._requirement.max_error or 1.0
        lower = at_least(self._bound(self.rows - rows, self.rows, of_share))
        return (
            Statement("decided", "error", errors, rows, upper=upper, subset=Decided(self.model, 0)),
            Statement("decided", "decided", rows, self.rows, lower),
        )

    @property
    def recalls(self) -> list[Statement]:
        return [statement for statement, _ in self._recalls]

    @property
    def free_pointers(self) -> tuple[int, ...]:
        """For each class, how many pointers are counted only over rows of other classes."""
        return tuple(free for _, free in self._recalls)

    @cached_property
    def _recalls(self) -> list[tuple[Statement, int]]:
        """These take the labels as given, so a pointer at a label costs no row."""
        classes = len(self.model.header.classes)
        terms = [term.given_labels or term for term in self.terms]
        pointers = pointers_of(terms)
        at_cells = [pointer.class_rows for pointer in pointers if not pointer.reads_label_only]
        nats = total_nats(terms, self.rows) + math.log(classes)
        price = Price(nats, len(pointers), len(at_cells))
        counts = np.array(at_cells, dtype=np.int64).reshape(-1, classes + 1)
        totals = counts.sum(axis=1)
        return [self._recall(at, price, totals, totals - counts[:, at]) for at in range(classes)]

    def _recall(
        self, index: int, price: Price, totals: Integers, others: Integers
    ) -> tuple[Statement, int]:
        """Each pointer at a cell could pick `totals` rows, `others` of them in other classes."""
        rows, found = int(self.confusion[index].sum()), int(self.confusion[index, index])
        header, (required, level, limit) = self.model.header, self._requirement
        is_required = required is not None and header.class_index(required) == index
        if limit is not None and not is_required:  # Without a limit, only the cases had a say.
            price = price._replace(nats=price.nats + self._cut_nats)
        misses, free = self._bound(rows - found, rows, price), 0
        costs = np.sort(np.log(totals[others > 0] / others[others > 0]))
        # Freeing a pointer buys back one row, which is worth about this many nats.
        worth = math.log(found / rows / (1 - misses)) if misses < 1 else math.inf
        if paid := costs[costs < worth].tolist():
            freed = Price(price.nats + sum(paid), price.pointers, price.rows_used - len(paid))
            misses, free = min((misses, 0), (self._bound(rows - found, rows, freed), len(paid)))
        label, lower = header.classes[index], at_least(misses)
        if is_required and level is not None:  # The cut went as far as the level allows.
            lower = min(lower, level)
        return Statement("classes", "recall", found, rows, lower, label=label), free


def appraise(model: Model, table: Table, confidence: float) -> Appraisal:
    """The all-rows figures of a model on a table."""
    return Appraisal(model, tally(model, table, with_pointers=True), confidence, all_rows=True)
