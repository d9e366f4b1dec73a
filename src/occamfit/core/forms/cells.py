"""A cell of a row that a model holds, and how it reads."""

import numpy as np

from occamfit.core.header import Header
from occamfit.core.phrases import value_text
from occamfit.tables.reading import ColumnReading
from occamfit.tables.table import Kind

Cell = float | str | None
"""A number, a date's milliseconds, a category's key, or a gap."""

MILLISECONDS_A_DAY = 86_400_000


def cell_text(header: Header, column: str, cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return "(missing)" if cell is None else header.spelling(column, cell)
    return typed_text(cell, header.by_name[column].kind, header.reading.of(column))


def typed_text(value: float, kind: Kind, own: ColumnReading) -> str:
    if kind == "number":
        return value_text(value, own)
    moment = np.datetime64(int(value), "ms")
    return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")
