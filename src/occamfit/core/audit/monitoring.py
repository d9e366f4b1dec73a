"""Alarms whose chance of ever being false is at most δ, however many periods follow."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from occamfit.core.audit.counting import Cells
from occamfit.core.audit.partition import Partition
from occamfit.core.audit.question import Limit, Question
from occamfit.core.audit.ranges import FREE, Ranges, by_cell, shared
from occamfit.core.audit.result import Look
from occamfit.core.rounding import at_least
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError

_WHOLE = re.compile(r"[0-9]+")


def in_time(period: Partition, cells: list[Any]) -> list[Any]:
    """Refuses periods that a later one might sort before, which would change their verdicts."""
    unclear = []
    if period.kind == "number":  # 2024.10 would come before 2024.9.
        unclear = [cell for cell in cells if cell % 1]
    elif period.kind == "text":
        shapes = {_WHOLE.sub("0", key): key for key in cells}
        places = {_numbers(key): key for key in cells}
        unclear = [key for key in cells if not _has_one_order(key) or places[_numbers(key)] != key]
        unclear = list(shapes.values()) if len(shapes) > 1 else unclear
        cells = sorted(cells, key=_numbers)
    if unclear:
        raise InputError(
            f"The periods in {quoted(period.column)}, such as "
            f"{' and '.join(map(quoted, unclear[:2]))}, have no clear order. Give dates, whole "
            "numbers, or names that differ only in their numbers and have any year in full, such "
            "as 2024-Q1."
        )
    return cells


def _numbers(key: str) -> tuple[int, ...]:
    return tuple(map(int, sorted(_WHOLE.findall(key), key=lambda digits: len(digits) != 4)))


def _has_one_order(key: str) -> bool:
    lengths = list(map(len, _WHOLE.findall(key)))
    return len(lengths) <= 1 or lengths.count(4) == 1


def looks(ranges: Ranges) -> Iterator[Look]:
    """Period by period, and within each, limit by limit."""
    for at_once in zip(*(_looks(ranges, it) for it in ranges.question.limits), strict=True):
        yield from at_once


def _looks(ranges: Ranges, limit: Limit) -> Iterator[Look]:
    question, counted = ranges.question, by_cell(ranges.counts.periods)
    period = question.period
    assert period is not None
    own = [_errors_and_rows(question, limit, counted[cell]) for cell in period.cells]
    errors, rows = (list(accumulate(side, initial=0)) for side in zip(*own, strict=True))
    for t, (wrong, size) in enumerate(own, start=1):
        windows = [1 << power for power in range(t.bit_length())]
        price = shared(FREE, len(question.limits) * t * (t + 1) * len(windows))
        sums = {it: (errors[t] - errors[t - it], rows[t] - rows[t - it]) for it in windows}
        # The most that the share of right answers can be.
        best, window = min((ranges.upper(n - k, n, price), it) for it, (k, n) in sums.items())
        if limit.metric == "error":
            yield Look(period.value(t - 1), limit, wrong, size, window, at_least(best))
        else:
            yield Look(period.value(t - 1), limit, size - wrong, size, window, best)


def _errors_and_rows(question: Question, limit: Limit, counts: Cells) -> tuple[int, int]:
    header = question.header
    watched = None if limit.label is None else header.class_index(limit.label)
    kept = [(wrong, rows) for (label, wrong), rows in counts.items() if watched in (None, label)]
    return sum(rows for wrong, rows in kept if wrong), sum(rows for _, rows in kept)
