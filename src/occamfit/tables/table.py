"""A table of typed columns: what every reader returns and everything else works on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occamfit.arrays import read_only
from occamfit.tables.reading import Reading as Reading  # Pickles of release 0.1.0 look for it here.
from occamfit.tables.text import Label

Kind = Literal["number", "date", "text"]
Rows = NDArray[np.intp] | slice

MISSING = -1


class InputError(ValueError):
    """A fault in the user's data, file or settings. A ValueError whose message names it."""


class ValueNotice(str):
    """A notice that cells were given values which their writer may not have meant."""


@dataclass(frozen=True, eq=False)
class Column:
    """One typed column.

    Numbers are finite float64, and dates are whole milliseconds since 1970 in float64; both mark a
    gap with NaN and may be strided views of the user's array. Text is int32 positions
    in `categories`, with `MISSING` for a gap.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    categories: tuple[str, ...] = ()
    """The sorted `text_key` of each category."""
    spellings: tuple[tuple[str, ...], ...] = ()
    """For each category, its cells exactly as written, commonest first."""
    declared: bool = False
    """Whether the kind came from the user or the source's own types, not from the cells."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", read_only(self.values))

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {key: code for code, key in enumerate(self.categories)}

    def gaps(self) -> NDArray[np.bool_]:
        return np.asarray(self.values == MISSING if self.kind == "text" else np.isnan(self.values))

    def take(self, rows: Rows) -> "Column":
        """These rows, with no trace of categories that only other rows hold."""
        if self.kind != "text":
            return replace(self, values=self.values[rows])
        codes, present = _renumber(self.values[rows], len(self.categories))
        return replace(
            self,
            values=codes,
            categories=tuple(self.categories[code] for code in present),
            spellings=tuple(self.spellings[code] for code in present),
        )


@dataclass(frozen=True, eq=False)
class Target:
    """The labels, as int32 positions in `classes`. None is missing."""

    name: str
    codes: NDArray[np.int32]
    classes: tuple[Label, ...]
    """The labels as given, all of one Python type, sorted."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", read_only(self.codes))

    def take(self, rows: Rows) -> "Target":
        codes, present = _renumber(self.codes[rows], len(self.classes))
        return Target(self.name, codes, tuple(self.classes[code] for code in present))


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns of equal length, or one part of a table that is read in parts."""

    columns: tuple[Column, ...]
    rows: int
    target: Target | None = None
    group: Column | None = None
    """Always text, with no gaps."""
    reading: Reading = field(default_factory=Reading)
    width: int = 0
    """The columns that the source held beside the target, read or not."""
    ignored: int = 0
    """How many of those are neither among `columns` nor the groups."""
    others: tuple[Column, ...] = ()
    """Some of the ignored columns, if the request asks. Their text has codes but no categories."""
    unlabelled: int = 0
    """Rows left out because they had no label."""
    notices: tuple[str, ...] = ()
    kept: Mapping[str, list[str | None]] = field(default_factory=dict)
    """Columns carried through as written, for `predict --keep`."""

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def labels(self) -> Target:
        if self.target is None:
            raise InputError("This needs a table with labels.")
        return self.target

    def take(self, rows: Rows) -> "Table":
        """These rows as a table of their own, with no trace of other rows' categories or labels."""
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            rows=len(range(self.rows)[rows] if isinstance(rows, slice) else rows),
            target=self.target and self.target.take(rows),
            group=self.group and self.group.take(rows),
            others=(),
            kept={},
        )


@dataclass(frozen=True)
class Request:
    """What to read from a file or a frame."""

    target: str | None = None
    kinds: Mapping[str, Kind | None] = field(default_factory=dict)
    """Columns whose kind is settled, by a model or by the user. None asks for it to be inferred."""
    infer_others: bool = True
    """Read every other column too, in the source's order. If not, the order is that of `kinds`."""
    optional: frozenset[str] = frozenset()
    """Names in `kinds` that the source may lack. The table then lacks them too."""
    ignore: tuple[str, ...] = ()
    with_others: bool = False
    """Also give a rough reading of the columns that are left out, since one may be an id."""
    group: str | None = None
    keep: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    from_flags: bool = False
    """Whether `reading` is the user's and no model's, so that its effects are checked and told."""
    lenient: bool = False
    """Read a column that would be refused as categories, with the refusal as a notice."""


def recode(codes: NDArray[Any], new_codes: ArrayLike) -> NDArray[np.int32]:
    # The spare last entry is where MISSING, as an index, lands.
    return np.asarray(np.append(new_codes, MISSING).astype(np.int32)[codes])


def _renumber(codes: NDArray[np.int32], size: int) -> tuple[NDArray[np.int32], list[int]]:
    present = np.bincount(codes + 1, minlength=size + 1)[1:] > 0
    return recode(codes, np.cumsum(present) - 1), np.flatnonzero(present).tolist()
