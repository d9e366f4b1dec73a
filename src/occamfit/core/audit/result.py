"""What an audit found. Only `issuing.issue_audit` makes one from rows."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import permutations
from typing import Literal, NamedTuple

from occamfit.core.audit.question import Limit, Question
from occamfit.core.audit.subgroup import Subgroup
from occamfit.core.statement import Statement

MOST_GAPS = 50


class Gap(NamedTuple):
    """Two groups of one column whose ranges for one rate do not meet."""

    higher: Statement
    lower: Statement

    @property
    def at_least(self) -> float:
        return math.nextafter(self.higher.lower - self.lower.upper, 0)


class Calibration(NamedTuple):
    """The true risk in a band, beside the mean of the probabilities that were given there."""

    risk: Statement
    score: Statement

    @property
    def verdict(self) -> Literal["too high", "too low"] | None:
        """What is certified of the probabilities."""
        if self.score.lower > self.risk.upper:
            return "too high"
        return "too low" if self.score.upper < self.risk.lower else None


class Look(NamedTuple):
    """The verdict on one limit at the end of one period."""

    period: str | float | None
    limit: Limit
    hits: int
    rows: int
    """Both count this period alone. A hit is an error, or for a recall a right answer."""
    window: int
    """How many of the latest periods give the strongest evidence."""
    bound: float
    """In some period of that window the error was at least this, or the recall at most this."""

    @property
    def alarm(self) -> bool:
        is_error = self.limit.metric == "error"
        return self.bound > self.limit.level if is_error else self.bound < self.limit.level


@dataclass(frozen=True, repr=False)
class Audit:
    """Certified statements about a model's predictions.

    Attributes
    ----------
    statements : tuple of Statement
        In the families "overall", "groups", "weak_spots" and "against".
    weak_spots : tuple of Statement
        Worst first.
    gaps : tuple
        Each has two groups' statements, `higher` and `lower`, that differ by `at_least`.
    calibration : tuple
        For each band of probabilities, the statements `risk` and `score`, and a `verdict`.
    alarms : list
        The periods that raised one, in order.
    assumptions, doubts : tuple of str
        What the statements rest on, and signs that it is not so.
    """

    question: Question
    rows: int
    """Those that were counted."""
    fingerprint: int
    statements: tuple[Statement, ...]
    looks: tuple[Look, ...] = ()
    discordant: tuple[int, int] | None = None
    """The rows on which only the audited model is wrong, and only its rival."""
    unlabelled: int = 0
    doubts: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    """The doubts among them."""

    @property
    def confidence(self) -> float:
        return self.question.confidence

    @property
    def weak_spots(self) -> tuple[Statement, ...]:
        return tuple(it for it in self.statements if it.family == "weak_spots")

    @property
    def alarms(self) -> list[str | float | None]:
        return list(dict.fromkeys(look.period for look in self.looks if look.alarm))

    @cached_property
    def gaps(self) -> tuple[Gap, ...]:
        """For each column and rate, the widest `MOST_GAPS`."""
        comparable = defaultdict(list)
        for it in self.statements:
            if isinstance(it.subset, Subgroup) and it.subset.group and it.metric != "score":
                comparable[it.subset.group[0], it.metric, it.label, it.subset.band].append(it)
        gaps: list[Gap] = []
        for statements in comparable.values():
            apart = (Gap(a, b) for a, b in permutations(statements, 2) if a.lower > b.upper)
            gaps += nlargest(MOST_GAPS, apart, key=lambda gap: gap.at_least)
        return tuple(gaps)

    @property
    def calibration(self) -> tuple[Calibration, ...]:
        risks = {it.subset: it for it in self.statements if it.metric == "risk"}
        scores = (it for it in self.statements if it.metric == "score")
        return tuple(Calibration(risks[it.subset], it) for it in scores)

    @property
    def assumptions(self) -> tuple[str, ...]:
        if self.statements[0].family != "overall":
            return ()  # They are those of the certificate that holds these groups.
        assumptions = [
            "The model never saw these rows, and they had no say in its threshold.",
            "The rows are independent, and come from the population of later use.",
            "The questions, the positive class, the way cells are read and the confidence were "
            "fixed in advance.",
        ]
        if self.looks:
            assumptions.append(
                "Each period is complete, none is left out, and each new one sorts last. Alarms "
                "allow for drift, but the other statements take all periods as one population."
            )
        if self.unlabelled:
            assumptions.append("The claims are about rows that get a label.")
        return tuple(assumptions)

    def __repr__(self) -> str:
        return f"<audit of {self.rows:,} rows: {len(self.statements):,} statements>"
