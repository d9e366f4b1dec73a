"""Statements in words. The terminal, the figures and the report word every one of them here.

Users' text is left as it is; whoever shows it escapes it for their medium.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from occamfit.core.certificate import Certificate
from occamfit.core.rounding import percent_down, percent_up
from occamfit.core.statement import Statement

# What to call the rows that are counted under each metric.
_EVENTS = {"error": "wrong", "recall": "missed"}
_VACUOUS = 0.99  # An upper bound beyond this tells a reader nothing.


@dataclass(frozen=True)
class Wording:
    statement: Statement
    certificate: Certificate

    @property
    def subject(self) -> str:
        parts = self.statement.where, self.statement.label
        return ", ".join(str(part) for part in parts if part is not None) or "all rows"

    @property
    def answer(self) -> str:
        """The class that the model gives these rows, if they are those of one rule."""
        if (rule := self.statement.subset) is None:
            return ""
        return str(rule.model.header.classes[rule.model.outcome_classes()[rule.index]])

    @property
    def metric(self) -> str:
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

    def certified(self, in_symbols: bool = False) -> str:
        """The metric and its range, rounded outward."""
        lower, upper = self.statement.lower, self.statement.upper
        if lower == 0 and upper > _VACUOUS:
            return "no bound" if in_symbols else f"no bound on {self.metric}"
        metric = f"true {self.metric}" if in_symbols else self.metric
        if lower == 0:
            return f"{metric} {'≤' if in_symbols else 'at most'} {percent_up(upper)}"
        if upper == 1:
            return f"{metric} {'≥' if in_symbols else 'at least'} {percent_down(lower)}"
        return f"{metric} {percent_down(lower)} to {percent_up(upper)}"

    @property
    def cells(self) -> list[str]:
        """Its part of a table, under `headings`."""
        return [f"{self.statement.rows:,}", f"{self.count:,}", self.certified()]


def headings(family: Sequence[Wording]) -> list[str]:
    counted = "held out" if family[0].certificate.method == "holdout" else "rows"
    return [counted, " / ".join(dict.fromkeys(it.event for it in family)), "certified"]


def families(certificate: Certificate | None) -> dict[str, list[Wording]]:
    found: dict[str, list[Wording]] = {}
    if certificate is not None:
        for statement in certificate.statements:
            found.setdefault(statement.family, []).append(Wording(statement, certificate))
    return found
