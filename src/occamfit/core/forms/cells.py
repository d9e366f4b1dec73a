"""A cell of a row that a model holds, and how it reads."""

import numpy as np

from occamfit.core.header import Header
from occamfit.core.phrases import value_text

Cell = float | str | None
"""A number, a date's milliseconds, a category's key, or a gap."""

MILLISECONDS_A_DAY = 86_400_000


def cell_text(header: Header, column: str, cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return "(missing)" if cell is None else header.spelling(column, cell)
    if header.by_name[column].kind == "number":
        return value_text(cell, header.reading.of(column))
    return str(np.datetime_as_string(np.datetime64(int(cell), "ms"), unit="auto")).replace("T", " ")
