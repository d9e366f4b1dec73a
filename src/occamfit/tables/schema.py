"""Finds the columns that a request names among those of a source."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.tables.source import Factorized, Source, Unparsed, quoted, written
from occamfit.tables.table import InputError, Kind, Request
from occamfit.tables.text import some_of, text_key

Field = tuple[str, int, Kind | None]
"""A column's name in the table, its position in the source, and its kind if that is settled."""


class Schema:
    """Names match exactly, or else whatever their case and surrounding spaces."""

    def __init__(self, source: Source, notices: list[str]) -> None:
        self._names, self._by_position, self._notices = source.names, source.by_position, notices
        self._source = source
        self._exact: dict[str, int] = {}
        self._clashes: dict[int, str] = {}
        self.copies: set[int] = set()
        """The columns that only repeat an earlier one, name and all."""
        for position, name in enumerate(source.names):
            if (first := self._exact.setdefault(name, position)) != position:
                self._compare(first, position)

    def _compare(self, first: int, position: int) -> None:
        source, name = self._source, quoted(self._names[first])
        both = f"Columns {first + 1} and {position + 1} are both named {name}"
        ours, theirs = (_keys(source.column(at)) for at in (first, position))
        if (differs := ours != theirs).any():
            self._clashes[first] = (
                f"{both}, but they differ on {source.place(int(differs.argmax()))}."
            )
        else:
            self.copies.add(position)
            self._notices.append(f"{both}, and are equal in every row: one is left out.")

    def refuse_clashes(self, used: Iterable[int]) -> None:
        """Different columns of one name matter only if one is read."""
        for position in used:
            if clash := self._clashes.get(position):
                raise InputError(f"{clash} {self._source.header_advice or 'Rename one.'}")

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for name, position in self._exact.items():
            positions[text_key(name, keep_case=False)].append(position)
        return positions

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        matches = self._by_key.get(text_key(name, keep_case=False), [])
        if len(matches) != 1:
            return None
        found = quoted(self._names[matches[0]])
        self._notices.append(f"Column {found} is used for {quoted(name)}.")
        return matches[0]

    def require(self, name: str, advice: str = "") -> int:
        if (position := self.find(name)) is not None:
            return position
        close = difflib.get_close_matches(name, self._names[:1000], n=1)  # It is slow.
        listed = some_of(list(map(quoted, self._names)), 8)
        hint = f"Did you mean {quoted(close[0])}?" if close else f"The columns are {listed}."
        raise InputError(
            f"There is no column {quoted(name)}. {self._source.header_advice or advice or hint}"
        )

    def all_fields(self, request: Request, but: set[int | None]) -> list[Field]:
        kinds = {self.find(name): kind for name, kind in request.kinds.items()}
        for name in request.kinds.keys() - request.optional:
            self.require(name)
        return [(name, at, kinds.get(at)) for name, at in self._exact.items() if at not in but]

    def model_fields(self, request: Request, target: int | None) -> Iterator[Field]:
        if self._by_position and len(request.kinds) not in (0, len(self._names)):
            # scikit-learn's own words, which its checks look for.
            raise InputError(
                f"X has {len(self._names)} features, but the model is expecting "
                f"{len(request.kinds)} features as input."
            )
        for at, (name, kind) in enumerate(request.kinds.items()):
            needed = name not in request.optional
            position = at if self._by_position else (self.require if needed else self.find)(name)
            found = name if position is None or self._by_position else self._names[position]
            # "Age" must not stand in for an absent "age" when the model has both.
            if position is None or (found != name and found in request.kinds):
                if needed:
                    raise InputError(f"There is no column {quoted(name)}.")
            elif position != target:
                yield name, position, kind
            elif needed:
                raise InputError(
                    f"The model's column {quoted(name)} is the target itself. "
                    "A model may not read the label that it predicts."
                )


def _keys(column: Unparsed) -> NDArray[Any]:
    cells = Factorized.of(column)
    return np.array(
        [*(text_key(written(it), keep_case=True) for it in cells.distinct), ""], object
    )[cells.codes]
