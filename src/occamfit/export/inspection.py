"""How a table was read, column by column."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from occamfit.core.forms.cells import typed_text
from occamfit.core.guards import guard_notices, unlabelled_notices
from occamfit.core.header import Header
from occamfit.core.phrases import category_text
from occamfit.tables.layout import aligned
from occamfit.tables.reading import ColumnReading
from occamfit.tables.table import Column, Table
from occamfit.tables.text import plural, printable

_WIDTH, _MOST_VALUES, _LONGEST_VALUE = 100, 4, 24  # What suits a screen.
_TYPES = {"number": "number", "date": "date", "text": "category"}


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    type: str
    gaps: int
    distinct: int
    range: tuple[str, ...] = ()
    """The least and the greatest value, of a column that has an order."""
    commonest: tuple[tuple[str, int], ...] = ()
    """Of any other, with their counts."""

    @classmethod
    def of(cls, column: Column, own: ColumnReading) -> Self:
        gaps = column.gaps()
        values, counts = np.unique(column.values[~gaps], return_counts=True)
        basics = column.name, _type_of(column, own), int(gaps.sum()), len(values)
        if column.kind != "text":
            ends = (*values[:1], *values[-1:])
            return cls(*basics, range=tuple(typed_text(it, column.kind, own) for it in ends))
        most = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
        commonest = ((column.spellings[values[at]][0].strip(), int(counts[at])) for at in most)
        return cls(*basics, commonest=tuple(commonest))

    def values(self) -> str:
        listed = [f"{category_text(_cut(cell))} ({count:,})" for cell, count in self.commonest]
        listed += ["…"] * (0 < len(listed) < self.distinct)
        return " to ".join(self.range) or ", ".join(listed)


@dataclass(frozen=True)
class Inspection:
    rows: int
    types: str
    columns: tuple[ColumnSummary, ...]
    notices: tuple[str, ...]

    @classmethod
    def of(cls, table: Table) -> Self:
        columns = [ColumnSummary.of(it, table.reading.of(it.name)) for it in table.columns]
        guarded = unlabelled_notices(table)
        if target := table.target:
            counts = Counter(dict(zip(target.classes, np.bincount(target.codes), strict=True)))
            commonest = tuple((str(it), int(n)) for it, n in counts.most_common(_MOST_VALUES))
            basics = target.name, "target", table.unlabelled, len(counts)
            columns.append(ColumnSummary(*basics, commonest=commonest))
            guarded = guard_notices(table, Header.of(table))
        return cls(table.rows, types_line(table), tuple(columns), (*table.notices, *guarded))

    def __str__(self) -> str:
        lines = [["column", "type", "gaps", "distinct", "values"]]
        lines += [
            [it.name, it.type, f"{it.gaps:,}", f"{it.distinct:,}", it.values()]
            for it in self.columns
        ]
        notices = [
            textwrap.fill(
                f"- {printable(it)}",
                _WIDTH,
                subsequent_indent="  ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            for it in self.notices
        ]
        return "\n\n".join(
            [
                f"{plural(self.rows, 'row')}. {self.types}",
                "\n".join(f"  {line}" for line in aligned(lines, "<<>><")),
                "\n".join(notices) or "Nothing looks suspicious.",
            ]
        )


def types_line(table: Table) -> str:
    types = Counter(_type_of(it, table.reading.of(it.name)) for it in table.columns)
    counts = [plural(types["number"], "number"), plural(types["date"], "date")]
    counts.append(plural(types["category"] + types["ordered"], "category", "categories"))
    ordered = f" ({types['ordered']:,} ordered)" * bool(types["ordered"])
    return f"Column types: {', '.join(counts)}{ordered}."


def _type_of(column: Column, own: ColumnReading) -> str:
    return "ordered" if own.levels else _TYPES[column.kind]


def _cut(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_VALUE else f"{cell[: _LONGEST_VALUE - 1]}…"
