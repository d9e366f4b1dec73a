"""The conditions that the search may put on one column, and what each costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.codes import condition_row_sets, condition_terms, total_nats
from occamfit.core.conditions import AtMost, Condition, IsMissing, OneOf, Until, holds
from occamfit.core.frequencies import count_frequencies
from occamfit.core.header import Header
from occamfit.learners.portable import LN_2, dot
from occamfit.learners.round_limits import round_limits
from occamfit.tables.table import Column, Table

_LIMITS, _CATEGORIES = 50, 100


@dataclass(frozen=True, eq=False)
class ColumnTests:
    bins: NDArray[np.uint8]
    """For each row. Rows of one bin give every test the same answer."""
    tests: list[tuple[Condition, bool]]
    covered: Mask
    """By test and bin."""
    nats: Floats

    @classmethod
    def of(cls, column: Column, table: Table, header: Header) -> Self:
        gaps = column.gaps()
        plain, bins = _categories(column) if column.kind == "text" else _limits(column)
        conditions: list[Condition] = list(plain)
        if gaps.any():
            bins[gaps] = len(plain) + 1
            conditions += [*(replace(it, missing=True) for it in plain), IsMissing(column.name)]
        row_sets = (it for condition in conditions for it in condition_row_sets(condition))
        frequencies = count_frequencies(row_sets, table, np.zeros(table.rows, dtype=np.int32), 1)
        nats = [
            total_nats(condition_terms(it, header, frequencies), table.rows) for it in conditions
        ]
        examples = np.zeros(bins.max() + 1, dtype=np.intp)
        examples[bins] = np.arange(table.rows)
        yes = np.array([holds(it, column, examples) for it in conditions], dtype=np.bool_)
        yes = yes.reshape(-1, len(examples))
        tests = [(it, answer) for answer in (True, False) for it in conditions]
        # Of two categories, "= yes" reads better than "≠ no" and covers the same rows.
        kept = len(conditions) * (1 if len(column.categories) == 2 and not gaps.any() else 2)
        # One bit for a longer rule, and one for the answer.
        prices = np.tile(nats, 2) + 2 * LN_2
        return cls(
            bins.astype(np.uint8), tests[:kept], np.vstack([yes, ~yes])[:kept], prices[:kept]
        )

    def sums(self, rows: Indices, errors: Indices, expected: Floats) -> Floats:
        """For each test, the errors, rows and expected errors that it covers among these rows."""
        bins, size = self.bins.take(rows).astype(np.intp), self.covered.shape[1]
        by_bin = (
            np.bincount(bins[errors], minlength=size),
            np.bincount(bins, minlength=size),
            np.bincount(bins, expected, minlength=size),
        )
        return np.asarray(dot(np.array(by_bin)[:, None], self.covered))


def _limits(column: Column) -> tuple[Sequence[AtMost | Until | OneOf], Indices]:
    limits = round_limits(column, (np.arange(_LIMITS) + 0.5) / _LIMITS, 0.5 / _LIMITS)
    return limits, np.searchsorted([it.limit for it in limits], column.values)


def _categories(column: Column) -> tuple[Sequence[AtMost | Until | OneOf], Indices]:
    sizes = np.bincount(column.values + 1, minlength=len(column.categories) + 1)[1:]
    commonest = np.argsort(-sizes, kind="stable")[:_CATEGORIES]
    bin_of = np.full(len(sizes) + 1, len(commonest))
    bin_of[commonest] = np.arange(len(commonest))
    return [OneOf(column.name, (column.categories[at],)) for at in commonest], bin_of[column.values]
