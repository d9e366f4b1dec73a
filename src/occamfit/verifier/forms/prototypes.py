"""The prototypes form, from docs/prototypes.md."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from occamfit.arrays import Floats, Indices, Mask
from occamfit.tables.source import quoted
from occamfit.tables.table import Column, Kind, Table
from occamfit.tables.text import looks_typed
from occamfit.verifier.binomial import ONE
from occamfit.verifier.code import Code, Term, column_set, size, spelled_keys, spelled_number
from occamfit.verifier.document import Json, Metadata, nonsense
from occamfit.verifier.forms import Form

Cell = Any
"""A float, a key, or None for a gap."""

# Of the years 0000 to 9999.
_FIRST_MILLISECOND, _LAST_MILLISECOND = -62_167_219_200_000, 253_402_300_799_999


class _Axis:
    """One column, with its cell for each prototype."""

    def __init__(self, entry: Json, cells: Sequence[Cell], metadata: Metadata) -> None:
        self.name, self.scale = entry["column"], float(entry["scale"])
        self.kind, name = metadata.kind(self.name), quoted(self.name)
        if math.frexp(self.scale)[0] != 0.5 or not 2.0**-1000 <= self.scale <= 2.0**1000:
            raise nonsense(f"the scale of {name} is no power of two from 2^-1000 to 2^1000")
        if not all(cell is None or _suits(cell, self.kind) for cell in cells):
            raise nonsense(f"a prototype's cell does not suit the {self.kind} column {name}")
        read = metadata.key if self.kind == "text" else float
        self.cells: list[Cell] = [None if cell is None else read(cell) for cell in cells]


class ParsedPrototypes(Form):
    name, prior = "prototypes", 7 / 32

    def __init__(self, model: Json, metadata: Metadata) -> None:
        prototypes = sorted(model["prototypes"], key=lambda each: metadata.key(each["label"]))
        if any(len(each["cells"]) != len(model["columns"]) for each in prototypes):
            raise nonsense("a prototype does not have one cell for each column")
        self.squared = model["distance"] == "euclidean"
        self.keys = [metadata.key(each["label"]) for each in prototypes]
        self.answers = [metadata.position(each["label"]) for each in prototypes]
        axes = [
            _Axis(entry, [each["cells"][at] for each in prototypes], metadata)
            for at, entry in enumerate(model["columns"])
        ]
        self.axes = sorted(axes, key=lambda axis: axis.name)
        if len({axis.name for axis in axes}) < len(axes):
            raise nonsense("the prototypes use a column twice")
        if len(set(zip(self.keys, *(axis.cells for axis in axes), strict=True))) < len(prototypes):
            raise nonsense("a prototype is listed twice")

    def outcomes(self, table: Table) -> Indices:
        nearest, least = np.zeros(table.rows, dtype=np.intp), np.full(table.rows, np.inf)
        for j in range(len(self.keys)):
            distance = np.zeros(table.rows)
            with np.errstate(over="ignore"):
                for axis in self.axes:
                    step = _steps(table.by_name[axis.name], axis.cells[j], axis.scale)
                    distance += step * step if self.squared else step
            nearest[distance < least] = j
            least = np.minimum(least, distance)
        return nearest

    def derived(self, table: Table) -> Iterator[Floats]:
        """For each prototype, 1 on the rows that have all of its cells."""
        for j in range(len(self.keys)):
            equal = [_equal(table.by_name[axis.name], axis.cells[j]) for axis in self.axes]
            yield np.logical_and.reduce(equal) * 1.0

    def encode(self, code: Code) -> list[Term]:
        terms = [
            Term("shape", size(len(self.keys)) / 2),
            column_set(len(self.axes), code.outline.considered),
            *(Term("scales", _scale_weight(axis)) for axis in self.axes),
        ]
        twins = [
            [n * (c == answer) for c, n in enumerate(code.rows_with(j, 1, 1))]
            for j, answer in enumerate(self.answers)
        ]
        if all(map(sum, twins)):
            terms += code.constants("prototypes", twins, 1, None)
            version = code.outline.version
            return terms + [Term("columns", _reading_weight(axis, version)) for axis in self.axes]
        cells = math.prod(_spelled(cell) for axis in self.axes for cell in axis.cells)
        terms += code.constants("prototypes", twins, None, spelled_keys(self.keys) * cells)
        return [*terms, Term("columns", (ONE / 3) ** len(self.axes))]


def _suits(cell: Cell, kind: Kind) -> bool:
    if isinstance(cell, str) or kind == "text":
        return isinstance(cell, str) and kind == "text"
    return kind == "number" or (cell % 1 == 0 and _FIRST_MILLISECOND <= cell <= _LAST_MILLISECOND)


def _equal(column: Column, cell: Cell) -> Mask:
    if cell is None:
        return column.gaps()
    value = column.code_of.get(cell, len(column.categories)) if column.kind == "text" else cell
    return np.asarray(column.values == value)


def _steps(column: Column, cell: Cell, scale: float) -> Floats:
    if column.kind == "text":
        return np.where(_equal(column, cell), 0.0, 1 / scale)
    if cell is None:
        return np.where(column.gaps(), 0.0, 1.0)
    return np.where(column.gaps(), 1.0, np.abs(column.values - cell) / scale)


def _scale_weight(axis: _Axis) -> Decimal:
    numbers = [cell for cell in axis.cells if isinstance(cell, float)] or [0.0]
    # frexp gives the exponent 0 for zero and for infinity.
    expected = math.frexp(max(numbers) - min(numbers))[1]
    a = abs(math.frexp(axis.scale)[1] - 1 - expected)
    return ONE / (a * (a + 1) * (a + 2) if a else 2)


def _reading_weight(axis: _Axis, version: int) -> Decimal:
    if axis.kind != "text":
        return ONE * 7 / 8
    return ONE / 8 if all(it is None or looks_typed(it, version) for it in axis.cells) else ONE


def _spelled(cell: Cell) -> Decimal:
    if cell is None:
        return ONE / 2
    return (spelled_keys([cell]) if isinstance(cell, str) else spelled_number(cell)) / 2
