"""Signs that a table breaks the certificate's assumptions. Each notice names its remedy."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from occamfit.arrays import Indices, Integers
from occamfit.core.guards.copies import copy_doubts
from occamfit.core.guards.ids import IdNotice, few_groups, id_doubts, unique_ids, used_id_doubts
from occamfit.core.guards.labels import drift_notices, leak_notices
from occamfit.core.guards.levels import level_doubts
from occamfit.core.guards.sample import FEWEST_ROWS, SAMPLE_ROWS
from occamfit.core.guards.synthetic import synthetic_doubts
from occamfit.core.hashing import Hashes, lowest, row_hashes
from occamfit.core.header import Header
from occamfit.tables.table import Table


def guard_notices(table: Table, header: Header) -> Iterator[str]:
    yield from few_groups(table)
    hashes = row_hashes(header, table)
    rows, times = _distinct_rows(hashes)
    if times.sum() < FEWEST_ROWS:
        return
    if ids := unique_ids(table, rows, copies=int(times.sum()) - len(rows)):
        yield IdNotice.of(ids)
    if table.group is None:
        yield from id_doubts(table, hashes, rows)
    distinct = table.take(rows)
    yield from leak_notices(distinct)
    yield from drift_notices(distinct)
    # Rows are often numbered after they are copied or made, which would hide that they were.
    if ids and (kept := tuple(it for it in table.columns if it.name not in set(ids))):
        table = replace(table, columns=kept)
        header = replace(header, columns=tuple(header.by_name[it.name] for it in kept))
        hashes = row_hashes(header, table)
        rows, times = _distinct_rows(hashes)
        distinct = table.take(rows)
    if table.group is None:
        yield from copy_doubts(distinct, times, min(SAMPLE_ROWS / table.rows, 1))
    yield from synthetic_doubts(table, hashes)


def usage_doubts(notices: Iterable[str], table: Table, used: Collection[str]) -> list[str]:
    """The doubts that depend on which columns the model uses, given `guard_notices`."""
    return [*used_id_doubts(notices, used), *level_doubts(table, used)]


def unlabelled_notices(table: Table) -> Iterator[str]:
    """Those of `guard_notices` that need no labels."""
    if ids := unique_ids(table, np.arange(min(table.rows, SAMPLE_ROWS))):
        yield IdNotice.of(ids)


def _distinct_rows(hashes: Hashes) -> tuple[Indices, Integers]:
    """A sample, as one row of each kind and how often it occurs."""
    rows = lowest(hashes, SAMPLE_ROWS)
    _, firsts, times = np.unique(hashes[rows], return_index=True, return_counts=True)
    return rows[firsts], times
