"""What a file or a frame hands to the reader: named columns of cells, not yet typed."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Indices, Mask
from occamfit.tables.reading import Dialect, Reading
from occamfit.tables.table import MISSING, InputError, recode
from occamfit.tables.text import Label, printable

Cell = Label | date


class CellTypeError(InputError, TypeError):
    """A cell that is no string, number, boolean or date."""


@dataclass(frozen=True)
class Factorized:
    """A column as its distinct cells, and each row's position among them or `MISSING`."""

    distinct: Sequence[Cell]
    codes: NDArray[np.int32]
    declared: bool = False
    """Whether the source's own type says that these are categories."""
    levels: Sequence[Cell] = ()
    """All the categories in their order, if that type gives them one."""

    @staticmethod
    def of(column: "Unparsed") -> "Factorized":
        if isinstance(column, Factorized):
            return column
        distinct = np.unique(column)
        present = distinct[distinct == distinct]
        codes = np.searchsorted(present, column).astype(np.int32)
        codes[codes == len(present)] = MISSING
        return Factorized(present.tolist(), codes)

    def counts(self) -> Indices:
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    def only(self, wanted: Mask) -> "Factorized":
        """The same rows, with a gap in place of each cell that is not wanted."""
        if wanted.all():
            return self
        codes = recode(self.codes, np.where(wanted, np.cumsum(wanted) - 1, MISSING))
        return replace(self, distinct=list(compress(self.distinct, wanted)), codes=codes)


# An array holds integers, floats with NaN for a gap, or datetime64 with NaT.
Unparsed = Factorized | NDArray[Any]


class Source(ABC):
    """One table, or one part of one."""

    names: Sequence[str]
    rows: int
    notices: Sequence[str] = ()
    is_part = False
    by_position = False
    """Whether the names are made up, so that a model's columns match by position."""
    finite = False
    """Whether the arrays are known to hold no infinity."""
    typed = True
    """Whether the format tells the text "1" from the number 1."""
    prefers_point = True
    """Whether 1.234 is a fraction when no other cell says."""
    dialect = Dialect()
    """The flags that it is read with."""
    subheadings: tuple[str, ...] = ()
    """The keys of the cells in any rows of the header after its first."""
    labelled: Collection[str] = ()
    """The columns whose cells are the labels of stored codes."""
    header_advice = ""
    """What to tell the user, if the names look like a row of data."""

    @abstractmethod
    def load(self, positions: Sequence[int], numeric: bool) -> Iterator[Unparsed]:
        """These columns. With `numeric`, text that is plainly numbers may come as an array."""

    def column(self, position: int) -> Unparsed:
        return next(self.load([position], numeric=False))

    def parts(self, columns: int) -> Sequence["Source"]:
        """Itself in pieces that fit in memory, if so many columns are read."""
        return [self]

    def place(self, row: int) -> str:
        return f"row {row + 1:,}"

    def texts(self, position: int, containing: str) -> Iterable[str]:
        """The text cells that match a pattern, from a column of the whole table."""
        column = self.column(position)
        cells = column.distinct if isinstance(column, Factorized) else ()
        return (cell for cell in cells if isinstance(cell, str) and re.search(containing, cell))

    @cached_property
    def evidence(self) -> dict[tuple[str, int], set[str]]:
        """The conventions that each column was found to allow. A table's parts share this."""
        return {}


def quoted(value: object) -> str:
    """A name or a cell as a message shows it."""
    text = str(value)
    shortened = text if len(text) <= 80 else f"{text[:38]}...{text[-38:]}"
    return f'"{printable(shortened)}"'


def as_argument(text: str) -> str:
    """A flag's value in a message, for the user to paste. A shell acts on these inside "…"."""
    return shlex.quote(printable(text)) if re.search(r'[$`!"\\]', text) else quoted(text)


def written(cell: Cell) -> str:
    """A cell as a text file would hold it."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime):
        if cell.utcoffset() is not None:
            cell = cell.astimezone(UTC).replace(tzinfo=None)
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def gap_keys(reading: Reading, column: str) -> frozenset[str]:
    return frozenset(map(reading.key, ("", *reading.gap_words(column))))


def from_array(array: NDArray[Any], name: str) -> Unparsed:
    """One column of any NumPy dtype."""
    match array.dtype.kind:
        case "f" | "i" | "u":
            return array
        case "M":
            return array.astype("datetime64[ms]")
        case "b":
            return Factorized([False, True], array.astype(np.int32), declared=True)
        case "m":
            return np.asarray(array / np.timedelta64(1, "s"))
        case "c":
            raise InputError(f"Complex data not supported, in column {quoted(name)}.")
    return from_objects(array.tolist(), name)


def from_objects(objects: Iterable[object], name: str) -> Factorized:
    # The type is part of the key because True == 1 == 1.0.
    seen: dict[tuple[type, Cell], int] = {}
    codes = []
    for row, value in enumerate(objects):
        cell = value if type(value) is str else _plain(value, name, row)
        codes.append(MISSING if cell is None else seen.setdefault((type(cell), cell), len(seen)))
    booleans = bool(seen) and all(kind is bool for kind, _ in seen)
    return Factorized(
        [cell for _, cell in seen], np.array(codes, dtype=np.int32), declared=booleans
    )


def _plain(value: object, name: str, row: int) -> Cell | None:
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[ms]").item()
    elif isinstance(value, np.timedelta64):
        value = float(value / np.timedelta64(1, "s"))
    elif isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, Decimal):
        whole = value.is_finite() and value == value.to_integral_value()
        value = int(value) if whole else float(value)
    match value:
        case float():
            return value if value == value else None
        case bool() | date():
            return value
        case int():
            return int(value)
        case str():
            return str.__str__(value)
        case timedelta():
            return value.total_seconds()
        case time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
    raise CellTypeError(
        f"Column {quoted(name)}, row {row + 1:,}: the argument must be a string, a number, "
        f"a boolean or a date, not {type(value).__name__}."
    )
