"""Which row of a file names its columns, and whether any does."""

from collections.abc import Iterable, Sequence

import numpy as np

from occamfit.tables.cells import date_readings, number_readings
from occamfit.tables.table import Request
from occamfit.tables.text import text_key

# The header row is sought in this many rows, or in three of the widest that are allowed.
HEADER_WITHIN, _CELLS_SEARCHED = 100, 300_000
COMPARED = 50  # So many rows and columns show whether a header is like data.
_FEWEST_ROWS = 3


def wanted_keys(request: Request) -> set[str]:
    names = (request.target, request.group, *request.kinds, *request.keep, *request.ignore)
    return {text_key(name, keep_case=False) for name in names if name is not None}


def count_named(record: Sequence[str], wanted: set[str]) -> int:
    return len(wanted.intersection(text_key(cell, keep_case=False) for cell in record))


def header_among(records: Iterable[list[str]], wanted: set[str]) -> int:
    """The first full row among those that name the most wanted columns."""
    names, sizes, starts = [], [], []
    for record in records:
        starts.append(record[:COMPARED])
        names.append(count_named(record, wanted))
        sizes.append(sum(bool(cell.strip()) for cell in record))
        if sum(sizes) > _CELLS_SEARCHED:
            break
    usual = float(np.median(sizes))
    full = [at for at, size in enumerate(sizes) if size > usual / 2]
    best = [at for at, count in enumerate(names) if count == max(names)]
    best_and_full = [at for at in best if at in full]
    # A word that several rows hold is a value, as in `--target yes`, and names no column.
    if len(best_and_full) > 1 and max(names) <= 1:
        top = next(at for at in full if sizes[at] >= usual or (at in best and max(names)))
        # A header is one name short if it is above a saved index.
        is_short = top and sizes[top - 1] >= usual - 1 and not max(names)
        return top - 1 if is_short and is_like_data(starts[top], starts[top + 1 :]) else top
    return (best_and_full or best)[0]


def is_like_data(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether some name is like the cells under it, and none stands out from them."""
    if len(rows) < _FEWEST_ROWS or is_numbered(header):
        return False
    alike = False
    for name, *cells in zip(header, *rows, strict=False):
        keys = [text_key(cell, keep_case=False) for cell in cells if cell.strip()]
        are_typed = bool(keys) and _is_typed(keys[len(keys) // 2])
        if text_key(name, keep_case=False) in keys or (are_typed and _is_typed(name)):
            alike = True
        elif name and (are_typed or 2 * len(set(keys)) <= len(keys)):
            return False
    return alike


def is_numbered(header: Sequence[str]) -> bool:
    """As pandas names columns that have no names."""
    return any(list(header) == [str(at + first) for at in range(len(header))] for first in (0, 1))


def _is_typed(cell: str) -> bool:
    return bool(number_readings(cell) or date_readings(cell))
