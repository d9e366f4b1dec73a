"""A beam search for the rules whose evidence most exceeds their price. The core certifies them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest

import numpy as np

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.binomial import binomial_bound
from occamfit.core.bounds import confidence_nats, pointer_nats
from occamfit.core.conditions import Path, simplified
from occamfit.core.header import Header
from occamfit.learners.portable import LN_2, log
from occamfit.learners.weak_spots.conditions import ColumnTests
from occamfit.tables.table import Table

MOST_CONDITIONS, MOST_SPOTS = 3, 10
_BEAM = 10
# The exact binomial tail is worth a few nats more than the Chernoff bound that the search uses.
_NEARLY = 3.0
# Two rules are near-copies if they share more than this of the rows that either covers.
_MOST_OVERLAP = 0.5

Rule = tuple[tuple[int, int], ...]
"""Each condition as a position among the columns, and one among that column's tests."""
Scored = tuple[float, Rule]


def propose(
    table: Table, header: Header, names: Sequence[str], wrong: Mask, among: Mask, confidence: float
) -> list[Path]:
    """Rules over the named columns that cover many of the `wrong` rows `among` those searched."""
    columns = [ColumnTests.of(table.by_name[name], table, header) for name in names]
    columns = [column for column in columns if column.tests]
    rows, nats = np.flatnonzero(among), confidence_nats(confidence) + LN_2
    usual = binomial_bound(int(wrong[rows].sum()), len(rows), nats)
    search = _Search(columns, rows, wrong, np.full(table.rows, usual), nats)
    found: dict[Rule, Indices] = {}
    for _ in range(MOST_SPOTS if columns else 0):
        margin, rule = search.best()
        if margin < -_NEARLY:
            break
        covered = search.covered(rule)
        if all(_overlap(covered, other) <= _MOST_OVERLAP for other in found.values()):
            found[rule] = covered
        # A later rule must be worse than those found so far would make it.
        search.expected[covered] = search.expected[covered].clip(min=wrong[covered].mean())
    paths = ([columns[at].tests[test] for at, test in rule] for rule in found)
    # A column's lower limit reads best before its upper one.
    return [
        simplified(tuple(sorted(it, key=lambda test: (test[0].column, test[1])))) for it in paths
    ]


@dataclass(frozen=True, eq=False)
class _Search:
    columns: list[ColumnTests]
    rows: Indices
    wrong: Mask
    expected: Floats
    """For each row, the error that a weak spot has to exceed."""
    nats: float

    def best(self) -> Scored:
        beam: list[Scored] = [(-np.inf, ())]
        best, extended = beam[0], cache(lambda rule: list(self._extended(rule)))
        for _ in range(MOST_CONDITIONS):
            beam = nlargest(_BEAM, {scored for _, rule in beam for scored in extended(rule)})
            best = max(best, _polished(beam[0], extended))
        return best

    def covered(self, rule: Rule) -> Indices:
        rows = self.rows
        for at, test in rule:
            column = self.columns[at]
            rows = rows.compress(column.covered[test].take(column.bins.take(rows)))
        return rows

    def _extended(self, rule: Rule) -> Iterator[Scored]:
        """For each column, the rule with the best further condition on it."""
        rows = self.covered(rule)
        errors, expected = np.flatnonzero(self.wrong[rows]), self.expected[rows]
        price = self.nats + LN_2 + pointer_nats(len(rule) + 1, len(self.wrong))
        price += sum(self.columns[at].nats[test] for at, test in rule)
        sums = [column.sums(rows, errors, expected) for column in self.columns]
        ends = np.cumsum([len(column.tests) for column in self.columns])
        for at, evidence in enumerate(np.split(_evidence(*np.hstack(sums)), ends[:-1])):
            margins = evidence - self.columns[at].nats
            test = int(margins.argmax())
            yield float(margins[test] - price), tuple(sorted((*rule, (at, test))))


def _polished(scored: Scored, extended: Callable[[Rule], list[Scored]]) -> Scored:
    """A condition that was chosen before the others seldom has its best limit."""
    rule = scored[1]
    shorter = (rule[:at] + rule[at + 1 :] for at in range(len(rule)))
    rival = max(it for part in shorter for it in extended(part))
    return _polished(rival, extended) if rival[0] > scored[0] + 1e-6 else scored


def _evidence(errors: Floats, rows: Floats, expected: Floats) -> Floats:
    """n · kl(seen ‖ expected), and less than nothing where no more errors were seen than that."""

    def part(seen: Floats, due: Floats) -> Floats:
        return np.asarray(seen * log(seen.clip(min=1e-9) / due.clip(min=1e-9)))

    nats = part(errors, expected) + part(rows - errors, rows - expected)
    return np.where(errors > expected, nats, -nats)


def _overlap(first: Indices, second: Indices) -> float:
    both = len(np.intersect1d(first, second, assume_unique=True))
    return both / (len(first) + len(second) - both)
