"""What a model knows about its table: the columns, their kinds, and the classes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Indices
from occamfit.tables.table import Column, InputError, Kind, Reading, Table, Target
from occamfit.tables.text import Label, label_key, looks_typed

MOST_SPELLINGS_LISTED = 1000


@dataclass(frozen=True)
class ColumnType:
    name: str
    kind: Kind
    spellings: tuple[str, ...] = ()
    """Cells as they were seen, for display, exports and notices. No prediction depends on them."""
    all_spellings: bool = True
    has_gaps: bool | None = None
    """Whether any was seen, if that is known. It too serves only display."""

    def seen_in(self, column: Column, named: Collection[str], reading: Reading) -> "ColumnType":
        """With this column's spellings added; if they are very many, just the `named` ones."""
        seen = (cell for cells in column.spellings for cell in cells)
        spellings = tuple(dict.fromkeys((*self.spellings, *seen)))
        met = replace(self, has_gaps=self.has_gaps or bool(column.gaps().any()))
        if self.all_spellings and len(spellings) <= MOST_SPELLINGS_LISTED:
            return replace(met, spellings=spellings)
        wanted = tuple(cell for cell in spellings if reading.key(cell) in named)
        return replace(met, spellings=wanted, all_spellings=False)


@dataclass(frozen=True)
class Header:
    columns: tuple[ColumnType, ...]
    target: str
    classes: tuple[Label, ...]
    columns_considered: int
    """The d of the codes: every column that could have been used, dropped ones too."""
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        if self.columns_considered < len(self.columns):
            raise InputError(
                f"columns_considered is {self.columns_considered}, "
                f"but there are {len(self.columns)} columns."
            )
        if len(self.by_name) < len(self.columns):
            raise InputError("A column is listed twice.")
        if len(self._class_of_key) < len(self.classes):
            raise InputError("A class is listed twice.")

    @classmethod
    def of(cls, table: Table, columns_considered: int | None = None) -> "Header":
        if columns_considered is None:
            columns_considered = max(table.width, len(table.columns))
        columns = tuple(ColumnType(column.name, column.kind) for column in table.columns)
        labels = table.labels
        target = labels.name
        while target in table.by_name:  # As when y is a test on one of X's columns.
            target += "_label"
        return cls(columns, target, labels.classes, columns_considered, table.reading)

    @cached_property
    def by_name(self) -> dict[str, ColumnType]:
        return {column.name: column for column in self.columns}

    @cached_property
    def with_gaps(self) -> "Header":
        """Under this one, every phrase says where gaps go."""
        return replace(self, columns=tuple(replace(it, has_gaps=True) for it in self.columns))

    def within(self, table: Table) -> "Header":
        """Without the columns that this table lacks."""
        return replace(self, columns=tuple(it for it in self.columns if it.name in table.by_name))

    def key(self, value: Label) -> str:
        plain = value.item() if isinstance(value, np.generic) else value
        return label_key(plain, self.reading.keep_case, self.reading.version)

    def looks_typed(self, key: str) -> bool:
        return looks_typed(key, self.reading.version)

    def class_index(self, label: Label) -> int:
        if self.key(label) not in self._class_of_key:
            raise InputError(f"The label {label!r} is none of the classes {list(self.classes)}.")
        return self._class_of_key[self.key(label)]

    def indices_of(self, labels: NDArray[Any]) -> Indices:
        """The position in `classes` of each of these labels."""
        distinct, which = np.unique(np.ravel(labels), return_inverse=True)
        return np.array(list(map(self.class_index, distinct)), dtype=np.intp)[which]

    def class_indices(self, target: Target) -> NDArray[np.int32]:
        """Each row's position in `classes`. A label that is none of them comes one past the end."""
        other = len(self.classes)
        indices = [self._class_of_key.get(self.key(label), other) for label in target.classes]
        return np.array(indices, dtype=np.int32)[target.codes]

    def positive_class(self, positive: Label | None, prevalence: float | None) -> Label | None:
        """The class that the user calls positive, once the request is known to make sense."""
        if prevalence is not None and not 0 < prevalence < 1:
            raise InputError(f"prevalence must be between 0 and 1, got {prevalence}.")
        if positive is None:
            if prevalence is not None:
                raise InputError("A prevalence needs a positive class: name it with --positive.")
            return None
        if len(self.classes) != 2:
            raise InputError(
                f"A positive class needs two classes, but there are {len(self.classes)}. "
                "Each has its own certified recall."
            )
        return self.spelled(positive)

    def spelled(self, label: Label) -> Label:
        """The class of this label, as it is written here."""
        return self.classes[self.class_index(label)]

    def with_classes(self, labels: Collection[Label]) -> "Header":
        """With these labels among the classes, spelled as they are here."""
        merged = {self.key(label): label for label in (*self.classes, *labels)}.values()
        if len({type(label) for label in merged}) > 1:
            return replace(self, classes=tuple(sorted(map(str, merged))))
        return replace(self, classes=tuple(sorted(merged)))

    def spellings(self, column: str, key: str) -> tuple[str, ...]:
        """How a category was written, commonest first, or just its key if it was never seen."""
        return tuple(self._spellings.get((column, key), [key]))

    def spelling(self, column: str, key: str) -> str:
        return self.spellings(column, key)[0].strip()

    @cached_property
    def _spellings(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for column in self.columns:
            for cell in column.spellings:
                found.setdefault((column.name, self.key(cell)), []).append(cell)
        return found

    @cached_property
    def _class_of_key(self) -> dict[str, int]:
        return {self.key(label): index for index, label in enumerate(self.classes)}
