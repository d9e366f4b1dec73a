"""A first pass over the table, for a sample that is small enough to search and to plan from."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Indices
from occamfit.core.hashing import GOLDEN, Fingerprint, mix
from occamfit.core.header import Header
from occamfit.tables import limits
from occamfit.tables.labels import unlabelled_notice
from occamfit.tables.parts import Part, Parts, map_parts, read_part
from occamfit.tables.stacking import stacked
from occamfit.tables.table import Column, InputError, Request, Table
from occamfit.tables.text import text_key

MOST_VALUES = 12
"""A number with more values than this is put in bands."""
_SAMPLE_ROWS, _SAMPLE_CELLS = 200_000, 10_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    parts: Parts
    """With the same columns, of the same kinds, in each."""
    first: Table
    sample: Table
    """It has every class, a gap wherever the table has one, and the telling values of `key`
    columns: so what is decided from those is true of the whole table."""
    seen: Fingerprint | None
    """Over the model's columns, if there is a model."""
    notices: tuple[str, ...]


def survey(
    read: Callable[[Request], Parts], request: Request, key: Collection[str], model: Header | None
) -> Survey:
    parts = read(request)
    first = _as_requested(parts[0](), request)
    if len(parts) == 1:
        parts = [partial(read_part, first)]
    else:
        kinds = {column.name: column.kind for column in first.columns}
        settled = replace(request, kinds=kinds, reading=first.reading, from_flags=False)
        parts = read(replace(settled, infer_others=False, with_others=False))
    model = model and model.within(first)
    rows = min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(len(first.columns), 1)) // len(parts) + 1
    samples, prints = zip(*map_parts(partial(_look, rows, key, model), parts), strict=True)
    sample = stacked(samples)
    if not sample.rows:
        raise InputError("The table has no labelled rows.")
    seen = reduce(add, prints) if model else None
    return Survey(parts, first, sample, seen, tuple(_notices([first, *samples], sample)))


def _notices(tables: list[Table], whole: Table) -> Iterator[str]:
    """Each part tells of its own unlabelled rows, so their sum is told instead."""
    for table in tables:
        own = unlabelled_notice(table.unlabelled, table.labels)
        yield from (notice for notice in table.notices if notice != own)
    if whole.unlabelled:
        yield unlabelled_notice(whole.unlabelled, whole.labels)


def _as_requested(table: Table, request: Request) -> Table:
    """Where every column is read, one that differs only in case keeps the table's name for it."""
    wanted = {text_key(name, False): name for name in request.kinds if name not in table.by_name}

    def renamed(name: str) -> str:
        return name if name in request.kinds else wanted.get(text_key(name, False), name)

    columns = tuple(replace(it, name=renamed(it.name)) for it in table.columns)
    owns = {renamed(name): own for name, own in table.reading.columns.items()}
    return replace(table, columns=columns, reading=replace(table.reading, columns=owns))


def _look(
    rows: int, key: Collection[str], model: Header | None, part: Part
) -> tuple[Table, Fingerprint | None]:
    table = part()
    seen = Fingerprint.of(model, table) if model else None
    if table.rows <= rows:
        return table, seen
    draws = mix(GOLDEN * np.arange(1, table.rows + 1, dtype=np.uint64))
    chosen = [np.argpartition(draws, rows)[:rows], _firsts(table.labels.codes, limits.CLASSES)]
    for column in table.columns:
        chosen.append(np.flatnonzero(column.gaps())[:1])
        chosen.extend(_telling_rows(column) if column.name in key else ())
    return table.take(np.unique(np.concatenate(chosen))), seen


def _telling_rows(column: Column) -> Iterator[Indices]:
    """Enough to show each category or that there are too many, and likewise a number's range."""
    if column.kind == "text":
        yield _firsts(column.values, limits.CLASSES + 2)
    else:
        filled = np.flatnonzero(~column.gaps())
        firsts = filled[_firsts(column.values[filled], len(filled))]
        yield from (firsts[: MOST_VALUES + 1], firsts[-1:])


def _firsts(values: NDArray[Any], most: int) -> Indices:
    return np.unique(values, return_index=True)[1][:most]
