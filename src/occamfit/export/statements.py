"""Statements in words. The terminal, the figures and the report word every one of them here.

Users' text is left as it is; whoever shows it escapes it for their medium.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from occamfit.core.certificate import Certificate
from occamfit.core.rounding import percent_down, percent_up, share_down
from occamfit.core.statement import Rule, Statement

NOTHING_CERTIFIED = 'A "–" means that these rows certify nothing better than a guess.'

# What to call the rows that are counted under each metric.
_EVENTS = {"error": "wrong", "recall": "missed", "risk": "events"}
_VACUOUS = 0.99  # A range wider than this tells a reader nothing.
# A model of risks is not used by these, so they get a sentence at most.
_BESIDE_RISKS = "overall", "classes", "rules", "auc"


@dataclass(frozen=True)
class Wording:
    statement: Statement
    certificate: Certificate

    @property
    def subject(self) -> str:
        parts = self.statement.where, self.statement.label
        return next((str(part) for part in parts if part is not None), "all rows")

    @property
    def answer(self) -> str:
        """The class that the model gives these rows, if they are those of one rule."""
        if not isinstance(rule := self.statement.subset, Rule) or self.statement.family != "rules":
            return ""
        return str(rule.model.header.classes[rule.model.outcome_classes()[rule.index]])

    @property
    def metric(self) -> str:
        if self.statement.metric == "auc":
            return "AUC"
        if self.statement.metric == "decided":
            return "share decided"
        if self.statement.metric != "recall" or self.certificate.positive is None:
            return self.statement.metric
        return "sensitivity" if self.statement.label == self.certificate.positive else "specificity"

    @property
    def event(self) -> str:
        return _EVENTS.get(self.statement.metric, "hits")

    @property
    def count(self) -> int:
        """The rows with the event. A recall is told by its misses, which is what readers fear."""
        it = self.statement
        return int(it.rows - it.hits if it.metric == "recall" else it.hits)

    @property
    def is_vacuous(self) -> bool:
        it, classes = self.statement, len(self.certificate.model.header.classes)
        if it.metric == "auc":
            return it.lower <= 1 / 2
        if it.family == "rules" and it.lower == 0:
            return it.upper >= 1 - 1 / classes
        return it.upper - it.lower > _VACUOUS

    def figure(self, rate: float) -> str:
        """A rate that was seen or estimated."""
        return f"{rate:.3f}" if self.statement.metric == "auc" else f"{rate:.1%}"

    @property
    def observed(self) -> str:
        return self.figure(self.statement.rate) if self.statement.rows else "–"

    def limits(self, in_symbols: bool = False) -> str:
        """The range, rounded outward."""
        lower, upper = self.statement.lower, self.statement.upper
        down = share_down if self.statement.metric == "auc" else percent_down
        if upper == 1:
            return f"{'≥' if in_symbols else 'at least'} {down(lower)}"
        if lower == 0:
            return f"{'≤' if in_symbols else 'at most'} {percent_up(upper)}"
        return f"{down(lower)} to {percent_up(upper)}"

    @property
    def range(self) -> str:
        return "–" if self.is_vacuous else self.limits()

    def certified(self, in_symbols: bool = False) -> str:
        """The metric and its range."""
        words = f"{'true ' * in_symbols}{self.metric} {self.limits(in_symbols)}"
        return "–" if self.is_vacuous else words

    @property
    def cells(self) -> list[str]:
        """Its part of a table, under `headings`."""
        return [f"{self.statement.rows:,}", f"{self.count:,}", self.certified()]


def headings(family: Sequence[Wording]) -> list[str]:
    counted = "held out" if family[0].certificate.method == "holdout" else "rows"
    return [counted, " / ".join(dict.fromkeys(it.event for it in family)), "certified"]


def tabulated(family: str, certificate: Certificate) -> bool:
    if family == "decided":  # It has a sentence of its own.
        return False
    return certificate.model.ranking is None or family not in _BESIDE_RISKS


def families(certificate: Certificate | None) -> dict[str, list[Wording]]:
    found: dict[str, list[Wording]] = {}
    if certificate is not None:
        for statement in certificate.statements:
            found.setdefault(statement.family, []).append(Wording(statement, certificate))
    return found
