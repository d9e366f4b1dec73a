"""Columns that say whose row it is, judged by their names and by their values."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Indices, Mask
from occamfit.core.guards.recurrence import is_too_regular
from occamfit.core.guards.sample import FEWEST_ROWS, columns_look, ranks
from occamfit.core.hashing import Hashes, lowest, mix
from occamfit.core.notices import Doubt
from occamfit.tables.table import Column, Table

_ID_IN_NAME = re.compile(
    r"(?i:(^|[\W_])(id|pid|uuid|mrn)($|[\W_]))|[a-z]I[Dd]$"
    r"|(?i:^(patient|subject|participant|customer|client|user)[\W_]?(id|no|nr|nbr|number)?$)"
)
_ROW_IN_NAME = re.compile(
    r"(?i)^(record|row|case|serial|accession|specimen|sample|index)$|(^|[\W_])(no|nr|num|number)\W?$"
)
_EXPECTED_TIES = 10  # There are none by chance once in 22,000.
_MOST_COPIES = 0.1
_FEWEST_IN_ORDER = 100  # A shorter table may be sorted by a measurement that happens not to tie.
# With fewer values, or more rows to each, a column is more likely a category than an id.
_FEWEST_IDS, _MOST_ROWS_TO_AN_ID = 20, 30
_FEWEST_ROWS_TO_A_CATEGORY = 10
# How much less two rows with one value must differ than two with neighbouring values.
_ALIKE = 0.3
# These bound the work.
_MOST_JUDGED, _MOST_COMPARED, _MOST_ROWS = 50, 12, 3000


class IdNotice(str):
    """It becomes a doubt if the model uses one of its `columns`."""

    columns: Sequence[str] = ()

    @classmethod
    def of(cls, columns: Sequence[str]) -> Self:
        notice = cls(
            f"{columns_look(columns)} like an id, with a different value in every row. "
            "It cannot help on new rows: leave it out with --ignore."
        )
        notice.columns = columns
        return notice


def used_id_doubts(notices: Iterable[str], used: Container[str]) -> list[str]:
    ids = [
        name for it in notices if isinstance(it, IdNotice) for name in it.columns if name in used
    ]
    doubt = "like an id, and the model uses it. New rows get new ids, so the bound may not hold."
    return [Doubt(f"{columns_look(ids)} {doubt}")] if ids else []


def unique_ids(table: Table, sample: Indices, copies: int = 0) -> list[str]:
    """Columns that number or name the rows. So many copies have been taken out of `sample`."""
    if copies > _MOST_COPIES * len(sample):  # In a narrow table, rows that merely tie are copies.
        return []
    names, in_order = [], np.sort(sample)
    for column in table.columns:
        values = _whole_values(column, in_order)
        if values is None or len(np.unique(values)) < len(values):
            continue
        span = float(values.max()) - float(values.min())
        is_named = _ID_IN_NAME.search(column.name) or _ROW_IN_NAME.search(column.name)
        # Measurements that lie this close would tie far more often.
        is_close = len(values) ** 2 / (2 * span) > _EXPECTED_TIES + 5 * copies
        is_sorted = len(values) >= _FEWEST_IN_ORDER and (values[1:] > values[:-1]).all()
        counts_rows = not copies and (is_sorted or span < 1.2 * table.rows)
        if counts_rows or is_close or is_named or column.kind == "text":
            names.append(column.name)
    return names


def few_groups(table: Table) -> Iterator[str]:
    """`--group sex` is more likely a slip for `--by sex` than a study of two patients."""
    group = table.group
    if group and len(group.categories) < min(_FEWEST_IDS, table.rows / _FEWEST_ROWS_TO_A_CATEGORY):
        yield (
            f"--group counts one row for each value of {group.name!r}, which leaves "
            f"{len(group.categories)} of {table.rows:,}. It is for patients' ids. For figures in "
            "each subgroup, use --by."
        )


def id_doubts(table: Table, hashes: Hashes, sample: Indices) -> Iterator[str]:
    if repeated := repeated_ids(table, hashes, sample):
        yield Doubt(
            f"{columns_look(repeated)} like an id that repeats. Rows of one patient or customer "
            "are not independent, which voids the certificate even if the column is ignored: "
            "use --group (group=)."
        )


def repeated_ids(table: Table, hashes: Hashes, sample: Indices) -> list[str]:
    """Ignored columns are judged too, since leaving one out parts no rows."""
    repeated, judged = [], 0
    for column in (*table.others, *table.columns):
        values = _whole_values(column, sample)
        if values is None or not 10 < (distinct := len(np.unique(values))) < len(values):
            continue
        could_be = distinct >= max(_FEWEST_IDS, len(values) / _MOST_ROWS_TO_AN_ID)
        judged += could_be
        by_values = could_be and judged <= _MOST_JUDGED and _groups_rows(column, table, hashes)
        if by_values or _ID_IN_NAME.search(column.name):
            repeated.append(column.name)
    return repeated


def _whole_values(column: Column, rows: Indices) -> NDArray[Any] | None:
    """The cells of these rows without the gaps, if they are many and could be ids."""
    cells = Column(column.name, column.kind, column.values[rows])
    values: NDArray[Any] = cells.values[~cells.gaps()]
    if column.kind == "date" or len(values) < FEWEST_ROWS or (values != values.round()).any():
        return None
    return values


def _groups_rows(column: Column, table: Table, hashes: Hashes) -> bool:
    """Whether each value has the same number of rows, or rows that share one are alike.

    Rows of one age are about as alike as rows a year apart. Those of one patient are far more
    alike than those of the next patient, in their labels or in most of their columns.
    """
    # Sampling by the value keeps all of its rows.
    rows = lowest(mix((column.values + 0.5).view(np.uint64)), _MOST_ROWS)
    rows = rows[~Column(column.name, column.kind, column.values[rows]).gaps()]
    rows = rows[np.lexsort((hashes[rows], column.values[rows]))]
    _, firsts, which, times = np.unique(
        column.values[rows], return_index=True, return_inverse=True, return_counts=True
    )
    # Copies are alike and regular for a reason that has a doubt of its own.
    is_copy = np.append(False, np.diff(hashes[rows]) == 0)[: len(rows)]
    if is_copy.sum() < len(rows) / 5 and is_too_regular(times):
        return True
    # A few rows of each value that repeats, or else the commonest values would set the scale.
    rows = rows[~is_copy & (times[which] > 1) & (np.arange(len(rows)) - firsts[which] < 6)]
    same = np.diff(column.values[rows]) == 0
    if min(same.sum(), (~same).sum()) < _FEWEST_IDS - 1:
        return False
    others = [it for it in table.columns if it is not column][:_MOST_COMPARED]
    labels = np.diff(table.labels.codes[rows]) != 0
    alike = [_closer(_steps(it, rows), same, ~same) for it in others]
    return _closer(labels, same, ~same) or 2 * sum(alike) > max(len(others), 4)


def _steps(column: Column, rows: Indices) -> Indices:
    """How far each of these rows is from the next."""
    steps = np.abs(np.diff(ranks(column.values[rows])))
    return steps.clip(max=1) if column.kind == "text" else steps


def _closer(steps: NDArray[Any], within: Mask, between: Mask) -> bool:
    """Whether the steps within a value are shorter than those between values, beyond chance."""
    near, far = steps[within].mean(), steps[between].mean()
    noise = steps.std() * np.sqrt(1 / within.sum() + 1 / between.sum())
    return bool(far - near > max(_ALIKE * far, 4.5 * noise))
