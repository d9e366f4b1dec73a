"""The rows that a statement of an audit is about."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from occamfit.arrays import Mask
from occamfit.core.audit.partition import Partition
from occamfit.core.audit.question import Question
from occamfit.core.conditions import Path, holds, phrase
from occamfit.tables.table import Table


@dataclass(frozen=True, repr=False)
class Subgroup:
    """The rows in a group, in a risk band, in both, or that meet some conditions."""

    question: Question = field(compare=False)
    group: tuple[int, int] | None = None
    """A position in `question.by`, and one among that partition's cells."""
    band: int | None = None
    path: Path = ()

    def _cells(self) -> Iterator[tuple[Partition, int]]:
        if self.group is not None:
            yield self.question.by[self.group[0]], self.group[1]
        if self.band is not None and self.question.bands:
            yield self.question.bands, self.band

    def covers(self, X: Any) -> Mask:
        names = {it.column for it, _ in (*self._cells(), *self.path)}
        table = self.question.table_of(X, names)
        covered = meets(self.path, table)
        for partition, index in self._cells():
            cells, codes = partition.code(table.by_name[partition.column])
            covered &= np.array([cell == partition.cells[index] for cell in cells])[codes]
        return covered

    def __str__(self) -> str:
        words = [partition.words(index) for partition, index in self._cells()]
        words += [phrase(test, answer, self.question.header) for test, answer in self.path]
        if len(words) > 1:
            words = [f"({it})" if it.endswith(" or missing") else it for it in words]
        return " and ".join(words)

    def __repr__(self) -> str:
        return repr(str(self))

    @property
    def name(self) -> str:
        return str(self)


def meets(path: Path, table: Table) -> Mask:
    covered = np.ones(table.rows, dtype=np.bool_)
    for test, answer in path:
        covered &= holds(test, table.by_name[test.column]) == answer
    return covered
