"""A few labelled rows on a few columns. Any other row takes the class of the nearest."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core import codes
from occamfit.core.codes import Pointer, Term, choice, column_set_term, size_weight
from occamfit.core.forms.cells import MILLISECONDS_A_DAY, cell_text
from occamfit.core.forms.cells import Cell as Cell
from occamfit.core.forms.model import Model, Uses
from occamfit.core.frequencies import Frequencies, RowSet
from occamfit.core.header import Header
from occamfit.core.knn.distance import batches
from occamfit.core.rounding import number_text
from occamfit.tables.table import MISSING, Column, InputError, Rows, Table
from occamfit.tables.text import Label, printable

WIDEST_EXPONENT = 1000

_DISTANCES_IN_CACHE = 1 << 15
_NO_SUCH_CATEGORY = MISSING - 1
_DATES = range(-62_167_219_200_000, 253_402_300_800_000)  # The years 0 to 9999.


@dataclass(frozen=True)
class Axis:
    column: str
    scale: float
    """The difference that counts as 1. As a power of two it divides exactly, so ties stay ties."""


@dataclass(frozen=True)
class Prototype:
    label: Label
    cells: tuple[Cell, ...]
    """One for each axis."""
    shares: tuple[tuple[Label, float], ...] = field(default=(), compare=False)
    """Each class's share of the fitting rows that are nearest to it, if that is known."""


@dataclass(frozen=True)
class _Identical:
    """The rows with these cells."""

    axes: tuple[Axis, ...]
    cells: tuple[Cell, ...]

    def matches(self, table: Table) -> Mask:
        matches = np.ones(table.rows, dtype=np.bool_)
        rows: Rows = slice(None)
        for axis, cell in zip(self.axes, self.cells, strict=True):
            column = table.by_name[axis.column]
            own, values = _value(cell, column), column.values[rows]
            matches[rows] = np.isnan(values) if math.isnan(own) else values == own
            rows = np.flatnonzero(matches)
        return matches


@dataclass(frozen=True, repr=False)
class Prototypes(Model):
    """Axes are stored by column name and prototypes by label key, the orders that settle rounding
    and ties. Free orders could carry information that the code does not pay for."""

    form: ClassVar[str] = "prototypes"
    noun: ClassVar[str] = "set of prototypes"
    size_unit: ClassVar[tuple[str, str]] = "prototype", "prototypes"
    prior: ClassVar[float] = 7 / 32
    holds_rows: ClassVar[bool] = True

    distance: Literal["manhattan", "euclidean"]
    axes: tuple[Axis, ...]
    prototypes: tuple[Prototype, ...]

    def __post_init__(self) -> None:
        self._check()
        order = sorted(range(len(self.axes)), key=lambda at: self.axes[at].column)
        by_rank = {}
        for prototype in self.prototypes:
            cells = tuple(prototype.cells[at] for at in order)
            rank = self.header.key(prototype.label), *(() if it is None else (it,) for it in cells)
            by_rank[rank] = replace(prototype, cells=cells)
        if len(by_rank) < len(self.prototypes):
            raise InputError("A prototype is listed twice.")
        object.__setattr__(self, "axes", tuple(self.axes[at] for at in order))
        object.__setattr__(self, "prototypes", tuple(by_rank[rank] for rank in sorted(by_rank)))

    def _check(self) -> None:
        if not self.prototypes or not 0 < len(self.axes) == len({it.column for it in self.axes}):
            raise InputError("This needs at least one prototype, and columns that differ.")
        if any(len(prototype.cells) != len(self.axes) for prototype in self.prototypes):
            raise InputError(f"Each prototype needs {len(self.axes)} cells, one for each column.")
        for axis, cells in self._by_axis():
            if axis.column not in self.header.by_name:
                raise InputError(f"The prototypes use {axis.column!r}, which is not a column.")
            fraction, exponent = math.frexp(axis.scale)
            if fraction != 0.5 or abs(exponent - 1) > WIDEST_EXPONENT:
                raise InputError(
                    f"The scale of {axis.column!r} must be a power of two, "
                    f"from 2^-{WIDEST_EXPONENT} to 2^{WIDEST_EXPONENT}; got {axis.scale!r}."
                )
            kind = self._kind(axis)
            for cell in cells:
                if not _fits(cell, kind):
                    raise InputError(f"{cell!r} is no cell of the {kind} column {axis.column!r}.")

    def _by_axis(self) -> Iterator[tuple[Axis, list[Any]]]:
        for at, axis in enumerate(self.axes):
            yield axis, [prototype.cells[at] for prototype in self.prototypes]

    def _kind(self, axis: Axis) -> str:
        return self.header.by_name[axis.column].kind

    @np.errstate(over="ignore", under="ignore")
    def nearest(self, table: Table) -> Indices:
        """Each row's prototype. Of several that tie, the first."""
        sides = []
        for axis, cells in self._by_axis():
            column = table.by_name[axis.column]
            sides.append((column, np.array([[_value(it, column)] for it in cells]), 1 / axis.scale))
        found = np.empty(table.rows, dtype=np.intp)
        for rows in batches(table.rows, max(_DISTANCES_IN_CACHE // len(self.prototypes), 256)):
            total = np.zeros((len(self.prototypes), len(found[rows])))
            for column, own, factor in sides:
                steps = _steps(column, rows, own, factor)
                total += np.square(steps, out=steps) if self.distance == "euclidean" else steps
            found[rows] = total.argmin(axis=0)
        return found

    def classify(self, table: Table) -> Indices:
        classes = np.array([self.header.class_index(it.label) for it in self.prototypes])
        return classes[self.nearest(table)]

    def probabilities(self, table: Table) -> Floats:
        return np.array(list(map(self._shares, self.prototypes)))[self.nearest(table)]

    def _shares(self, prototype: Prototype) -> list[float]:
        known = prototype.shares or [(prototype.label, 1.0)]
        by_class = {self.header.class_index(label): share for label, share in known}
        return [by_class.get(at, 0.0) for at in range(len(self.header.classes))]

    @property
    def size(self) -> int:
        return len(self.prototypes)

    def uses(self) -> Uses:
        return {
            axis.column: {cell for cell in cells if isinstance(cell, str)}
            for axis, cells in self._by_axis()
        }

    def row_sets(self) -> list[RowSet]:
        return [_Identical(self.axes, prototype.cells) for prototype in self.prototypes]

    def describe(self, frequencies: Frequencies) -> list[Term]:
        terms = [
            choice("shape", 1 / 2, size_weight(len(self.prototypes))),
            column_set_term(len(self.axes), self.header.columns_considered),
        ]
        for axis, cells in self._by_axis():
            away = abs(math.frexp(axis.scale)[1] - 1 - _spread_exponent(cells))
            terms.append(choice("scales", 1 / (away * (away + 1) * (away + 2) or 2)))
        classes = np.arange(len(frequencies.class_rows))
        twins = [
            frequencies.counts[row_set] * (classes == self.header.class_index(prototype.label))
            for row_set, prototype in zip(self.row_sets(), self.prototypes, strict=True)
        ]
        if not all(rows.any() for rows in twins):
            return terms + self._spelled_terms()
        nats = -math.log(codes.POINTED) - math.lgamma(len(twins) + 1)
        terms.append(Term("prototypes", nats, tuple(map(Pointer, twins))))
        for axis, cells in self._by_axis():
            if self._kind(axis) != "text":
                terms.append(choice("columns", codes.READ_AS_TYPED))
            elif all(cell is None or self.header.looks_typed(cell) for cell in cells):
                terms.append(choice("columns", codes.READ_AS_TEXT))
        return terms

    def _spelled_terms(self) -> list[Term]:
        cells = [cell for prototype in self.prototypes for cell in prototype.cells]
        keys = [self.header.key(prototype.label) for prototype in self.prototypes]
        nats = codes.spelling_nats(keys + [cell for cell in cells if isinstance(cell, str)])
        nats += sum(codes.spelled_number_nats(cell) for cell in cells if isinstance(cell, float))
        nats += len(cells) * math.log(2) - math.log(codes.SPELLED)
        return [Term("prototypes", nats), Term("columns", len(self.axes) * math.log(3))]

    def outline(self) -> list[list[str]]:
        """A table in words: the columns' names, a line for each prototype, then the scales."""
        names = [axis.column for axis in self.axes]
        lines = [["", self.header.target, *names]]
        for number, prototype in enumerate(self.prototypes, start=1):
            cells = map(partial(cell_text, self.header), names, prototype.cells)
            lines.append([str(number), str(prototype.label), *cells])
        return [*lines, ["", "(scale)", *map(self._scale_text, self.axes)]]

    def _scale_text(self, axis: Axis) -> str:
        if self._kind(axis) == "date":
            return f"≈{axis.scale / MILLISECONDS_A_DAY:.4g} days"
        return number_text(axis.scale)

    def explain(self, table: Table) -> list[str]:
        (_, _, *names), *lines, _ = self.outline()
        sentences = []
        for number, _, *cells in lines:
            listed = ", ".join(map("{} = {}".format, names, cells))
            sentences.append(printable(f"nearest to prototype {number} ({listed})"))
        return [sentences[at] for at in self.nearest(table).tolist()]

    def __str__(self) -> str:
        lines = [list(map(printable, line)) for line in self.outline()]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        summed = "squared differences" if self.distance == "euclidean" else "differences"
        return "\n".join([f"Nearest prototype, by the sum of {summed} in scales:", *table])

    def to_json(self) -> dict[str, Any]:
        def written(axis: Axis, cell: Cell) -> Cell:
            return self.header.spelling(axis.column, cell) if isinstance(cell, str) else cell

        return {
            "distance": self.distance,
            "columns": [{"column": axis.column, "scale": axis.scale} for axis in self.axes],
            "prototypes": [
                {"label": prototype.label, "cells": list(map(written, self.axes, prototype.cells))}
                | ({"shares": self._shares(prototype)} if prototype.shares else {})
                for prototype in self.prototypes
            ],
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        def read(entry: Mapping[str, Any]) -> Prototype:
            cells = (
                it if it is None or isinstance(it, str) else float(it) for it in entry["cells"]
            )
            keyed = tuple(header.key(it) if isinstance(it, str) else it for it in cells)
            shares = tuple(zip(header.classes, map(float, entry.get("shares", ())), strict=False))
            if shares and not math.isclose(sum(share for _, share in shares), 1):
                raise InputError('The "shares" of a prototype must add up to 1 over the classes.')
            return Prototype(header.spelled(entry["label"]), keyed, shares)

        axes = tuple(Axis(axis["column"], float(axis["scale"])) for axis in fields["columns"])
        return cls(header, fields["distance"], axes, tuple(map(read, fields["prototypes"])))


def _fits(cell: Cell, kind: str) -> bool:
    if not isinstance(cell, float):
        return cell is None or (kind == "text" and isinstance(cell, str))
    if kind == "date":
        return cell.is_integer() and int(cell) in _DATES
    return kind == "number" and math.isfinite(cell)


def _value(cell: Cell, column: Column) -> float:
    """The cell as this column's `values` would hold it."""
    if cell is None:
        return MISSING if column.kind == "text" else math.nan
    return column.code_of.get(cell, _NO_SUCH_CATEGORY) if isinstance(cell, str) else cell


def _steps(column: Column, rows: slice, own: NDArray[Any], factor: float) -> Floats:
    """Prototype by row: the differences on one column, in scales."""
    values = np.ascontiguousarray(column.values[rows])
    if column.kind == "text":
        return np.where(values == own, 0.0, factor)
    steps: Floats = values - own
    np.abs(steps, out=steps)
    steps *= factor
    gaps, own_gaps = np.isnan(values), np.isnan(own)
    if gaps.any() or own_gaps.any():
        np.copyto(steps, gaps != own_gaps, where=gaps | own_gaps)
    return steps


def _spread_exponent(cells: list[Cell]) -> int:
    """The least e with spread < 2^e, or 0 if there is no finite spread."""
    numbers = [cell for cell in cells if isinstance(cell, float)]
    return math.frexp(max(numbers) - min(numbers))[1] if numbers else 0
