"""The columns of an audit in Python, which come by name, as arrays, or from an estimator."""

import os
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from occamfit.api.auditing.asked import Grouping
from occamfit.tables.frames import collected, from_frame, has_column_names, with_columns
from occamfit.tables.parts import Parts, data_parts, read_part, require_groups
from occamfit.tables.table import InputError, Request


@dataclass
class Columns:
    X: Any
    beside: dict[str, Any] = field(default_factory=dict)
    """The arrays, each under a name that X does not have."""

    def name(self, given: Any, default: str) -> str | None:
        if given is None or isinstance(given, str):
            return given
        if isinstance(self.X, str | os.PathLike):
            raise InputError(f"X is a file, so give {default} as the name of one of its columns.")
        given = collected(given)
        if hasattr(type(given), "fit") or not (isinstance(given, list | tuple) or np.ndim(given)):
            raise InputError(
                f"Give {default} as the name of a column of X or as an array with a cell for each "
                f"row, not as a {type(given).__name__}."
            )
        own = getattr(given, "name", None)
        if self.holds(given):
            return own
        name = own if isinstance(own, str) and own else default
        taken = {*(self.X.columns if has_column_names(self.X) else ()), *self.beside}
        name = default if name in taken else name
        while name in taken:
            name += "_"
        self.beside[name] = given
        return name

    def holds(self, given: Any) -> bool:
        """Whether this is one of X's own columns."""
        name = getattr(given, "name", None)
        if not (isinstance(name, str) and has_column_names(self.X) and name in self.X.columns):
            return False
        return type(self.X[name]) is type(given) and bool(self.X[name].equals(given))

    def grouping(self, given: Any, default: str) -> Grouping:
        name = self.name(given, default) or ""
        is_whole = name in self.beside or (has_column_names(self.X) and name in self.X.columns)
        return Grouping(name) if is_whole else Grouping.of(name)

    def groupings(self, by: Any, rows: int | None) -> tuple[Grouping, ...]:
        """A list of as many single cells as there are rows is one column, not a list of names."""
        is_list = isinstance(by, list | tuple)
        is_cells = is_list and len(by) == rows and not any(map(np.ndim, by[:1]))
        several = by if is_list and not is_cells else () if by is None else [by]
        return tuple(self.grouping(it, "group") for it in several)

    def reader(self, y: Any, groups: Any, names: list[str], request: Request) -> Parts:
        """`names` are those of a model, for an X that has none."""
        if isinstance(self.X, str | os.PathLike):
            return data_parts(self.X, None, None, request)
        X: Any = np.empty((len(y), 0)) if self.X is None else self.X
        if groups is None and request.group in getattr(X, "columns", ()):
            groups = X[request.group]
        require_groups(request, groups)
        table = from_frame(with_columns(X, self.beside, names), y, groups=groups, request=request)
        return [partial(read_part, table)]
