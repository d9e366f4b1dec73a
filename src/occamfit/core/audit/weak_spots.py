"""Certifying the rules that a search proposes. The code for rules pays for any search."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from occamfit.core.audit.ranges import Ranges, shared
from occamfit.core.audit.subgroup import Subgroup
from occamfit.core.conditions import Path
from occamfit.core.statement import Statement


def parts_of(rule: Path) -> Iterator[Path]:
    """The rule and each shorter one within it, shortest first."""
    for size in range(1, len(rule) + 1):
        yield from combinations(rule, size)


def weak_spots(
    ranges: Ranges, proposed: Sequence[Path], overall: Sequence[Statement]
) -> list[Statement]:
    """Worst first. Each rule is cut down to the part of it that has the strongest bound."""
    question = ranges.question
    wanted = ("error", None) if question.misses is None else ("recall", question.misses)
    usual = next(it for it in overall if (it.metric, it.label) == wanted)
    strongest = (
        max((_statement(ranges, part) for part in parts_of(rule)), key=_severity)
        for rule in proposed
    )
    spots = (it for it in strongest if it.lower > usual.upper or it.upper < usual.lower)
    return sorted(dict.fromkeys(spots), key=_severity, reverse=True)


def _statement(ranges: Ranges, rule: Path) -> Statement:
    question = ranges.question
    wrong, right = (ranges.counts.rules[rule, is_wrong] for is_wrong in (True, False))
    # The other half of δ covers the end of the overall range that a weak spot must pass.
    price = shared(ranges.rule_price(rule, question.header), 2)
    rows, subset = wrong + right, Subgroup(question, path=rule)
    if question.misses is None:
        lower = ranges.lower(wrong, rows, price)
        return Statement("weak_spots", "error", wrong, rows, lower, subset=subset)
    upper = ranges.upper(right, rows, price)
    return Statement("weak_spots", "recall", right, rows, 0.0, upper, question.misses, subset)


def _severity(statement: Statement) -> float:
    return statement.lower - statement.upper
