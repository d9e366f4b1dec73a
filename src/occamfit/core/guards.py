"""Signs that a table breaks the certificate's assumptions. Each notice names its remedy."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from occamfit.core.frequencies import chi_square
from occamfit.core.hashing import Hashes, row_hashes
from occamfit.core.header import Header
from occamfit.core.notices import Doubt
from occamfit.tables.table import Column, Table
from occamfit.tables.text import some_of

# Enough to see a share to within a point or two, at a cost that does not grow with the table.
_SAMPLE_ROWS = 8000
# Sorting this many rows clears nearly every column of being a leak.
_GLANCE = 500
# In a smaller table any of these signs could be chance.
_FEWEST_ROWS = 30
_ID_IN_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|mrn)($|[\W_]))|[a-z]I[Dd]$"
    r"|(?i:^(patient|subject|participant|customer|client|user)[\W_]?(id|no|nr|nbr|number)?$)"
)


def guard_notices(table: Table, header: Header) -> tuple[str, ...]:
    if table.rows < _FEWEST_ROWS:
        return ()
    # Sampling by hash ignores row order, and keeps every copy of a row that it picks.
    hashes = row_hashes(header, table)
    ceiling = min(2**64 * _SAMPLE_ROWS // table.rows, 2**64 - 1)
    rows = np.flatnonzero(hashes <= np.uint64(ceiling))
    if len(rows) < _FEWEST_ROWS:
        return ()
    rows = rows[np.argsort(hashes[rows])]
    sample = table.take(rows)
    distinct = sample.take(np.unique(hashes[rows], return_index=True)[1])
    return (
        *(_repeats(sample, hashes[rows]) if table.group is None else ()),
        *_ids(table, distinct),
        *_leaks(distinct),
        *_drifts(distinct),
    )


def _repeats(sample: Table, hashes: Hashes) -> Iterator[str]:
    """Copies of rows that are too detailed to recur by chance, class by class."""
    is_copy = np.append(False, hashes[1:] == hashes[:-1])
    labels = sample.labels
    # Real tables do have one class with some repeats, so that alone takes a larger share.
    suspect_share = 0.15 if is_copy.mean() > 0.15 else 0.4
    for index in np.unique(labels.codes[is_copy]):
        rows = np.flatnonzero(labels.codes == index)
        originals = ~is_copy[rows]
        if is_copy[rows].mean() <= suspect_share:
            continue
        log_chance = np.zeros(len(rows))
        for column in sample.columns:
            value = np.unique(column.values[rows], return_inverse=True)[1]
            log_chance += np.log(np.bincount(value, weights=originals)[value] / originals.sum())
        detailed = log_chance < np.log(1e-3 / originals.sum())
        copies = is_copy[rows] & detailed
        # One row repeated many times is a default value, such as all zeros, and not oversampling.
        copied = len(np.unique(hashes[rows][copies]))
        if copies.mean() > suspect_share and copied >= max(5, 0.1 * originals.sum()):
            yield Doubt(
                f"About {is_copy[rows].mean():.0%} of the rows labelled {labels.classes[index]!r} "
                "are duplicates. Copies are not new evidence: if the table was oversampled, the "
                "certificate is void. Fit the original rows with --balanced (class_weight), or "
                "name who each row belongs to with --group."
            )
            return


def _ids(table: Table, sample: Table) -> Iterator[str]:
    unique, repeated = [], []
    for column in sample.columns:
        values = column.values[~column.gaps()]
        if column.kind == "date" or len(values) < _FEWEST_ROWS or (values != values.round()).any():
            continue
        distinct = len(np.unique(values))
        named_id = _ID_IN_NAME.search(column.name)
        counts_rows = (
            column.kind == "text" or float(values.max()) - float(values.min()) < 1.2 * table.rows
        )
        if distinct == len(values) and (named_id or counts_rows):
            unique.append(column.name)
        elif named_id and distinct > 10 and table.group is None:
            repeated.append(column.name)
    if unique:
        yield (
            f"{_columns(unique)} like an id, with a different value in every row. "
            "It cannot help on new rows: leave it out with --ignore."
        )
    if repeated:
        yield Doubt(
            f"{_columns(repeated)} like an id that repeats. Rows of one patient or customer are "
            "not independent, which voids the certificate: use --group (groups=)."
        )


def _leaks(sample: Table) -> Iterator[str]:
    labels = sample.labels.codes
    by_chance = 1 - np.square(np.bincount(labels) / sample.rows).sum()
    names = [column.name for column in sample.columns if _gives_away(column, labels, by_chance)]
    if names:
        yield (
            f"{_columns(names)} like a leak: alone, it gives the label away. If it is only known "
            "after the outcome, the bound will not hold in use: leave it out with --ignore."
        )


def _gives_away(column: Column, labels: NDArray[np.int32], by_chance: float) -> bool:
    """Whether rows that are neighbours in this column nearly always share their label."""
    if len(labels) > 2 * _GLANCE and column.kind != "text":
        glance = np.diff(labels[np.argsort(column.values[:_GLANCE], kind="stable")])
        if np.count_nonzero(glance) > 2 * labels.max() + 0.25 * _GLANCE * by_chance:
            return False
    order = np.argsort(column.values, kind="stable")
    changes = np.diff(labels[order]) != 0
    if column.kind == "text":
        changes = changes[np.diff(column.values[order]) == 0]
    allowed = 0 if column.kind == "text" else int(labels.max())
    expected = len(changes) * by_chance
    enough = len(changes) >= len(labels) / 2 and expected >= max(12, 4 * allowed)
    return bool(enough and changes.sum() <= allowed + 0.02 * expected)


def _drifts(sample: Table) -> Iterator[str]:
    names = [
        column.name
        for column in sample.columns
        if column.kind == "date" and _labels_drift(column, sample.labels.codes)
    ]
    if names:
        yield (
            f"{_columns(names)} like a date along which the labels drift. The bound is for rows "
            "drawn as these were, not for later ones: fit on earlier rows, and check the latest "
            "with `occamfit certify --fresh`."
        )


def _labels_drift(column: Column, labels: NDArray[np.int32]) -> bool:
    """Pearson's test of the labels against the dates' quarters, and a difference worth telling."""
    dated = ~column.gaps()
    if dated.sum() < _FEWEST_ROWS:
        return False
    dates = column.values[dated]
    quarter = np.searchsorted(np.quantile(dates, [0.25, 0.5, 0.75]), dates)
    statistic, freedom = chi_square(quarter, labels[dated])
    return bool(freedom and chdtrc(freedom, statistic) < 1e-4 and statistic > 0.005 * len(dates))


def _columns(names: list[str]) -> str:
    if len(names) == 1:
        return f"Column {names[0]!r} looks"
    return f"Each of the columns {some_of(list(map(repr, names)), most=3)} looks"
