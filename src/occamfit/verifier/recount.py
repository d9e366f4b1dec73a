"""What the rows give: every count, added up over the parts of a table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np

from occamfit.arrays import Floats, Integers
from occamfit.tables.parts import Part, Parts
from occamfit.tables.table import MISSING, Column, InputError, Rows, Table
from occamfit.verifier import shuffle
from occamfit.verifier.code import Code
from occamfit.verifier.document import Metadata
from occamfit.verifier.forms import Form
from occamfit.verifier.shuffle import COUNTED, FITTING, Roles, Words

MapParts = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Cells = tuple[str | int, Any, Any]
"""The arguments of `Code.rows_with`: a column, and its first and last cells or None for gaps."""
Job = tuple[Part, Roles | None]
"""A part, with the role of each row unless all are counted."""


@dataclass(frozen=True)
class Recount:
    """Counts by class have one more entry, the last, for the `unknown_labels`."""

    rows: int
    width: int
    fingerprint: int
    sketch: Words
    unknown_labels: frozenset[str]
    counts: Integers
    """Rows by role in the shuffle, then by outcome, then by true class."""
    cells: Mapping[Cells, Integers]
    """Counted rows by class."""
    version: int

    def __add__(self, other: "Recount") -> "Recount":
        return Recount(
            self.rows + other.rows,
            max(self.width, other.width),
            (self.fingerprint + other.fingerprint) % 2**64,
            shuffle.sketch(np.append(self.sketch, other.sketch), self.version),
            self.unknown_labels | other.unknown_labels,
            self.counts + other.counts,
            {cells: rows + other.cells[cells] for cells, rows in self.cells.items()},
            self.version,
        )

    def code(self, metadata: Metadata) -> Code:
        labels = self.counts[COUNTED].sum(axis=0).tolist()
        return Code(metadata, labels, lambda *cells: self.cells[cells].tolist())


def all_counted(parts: Parts) -> list[Job]:
    if not parts:
        raise InputError("There is no table to verify against.")
    return [(part, None) for part in parts]


def with_roles(
    metadata: Metadata, subgroups: Metadata | None, parts: Parts, map_parts: MapParts
) -> list[Job]:
    """It takes a pass over the parts for the row hashes, if the shuffle needs them."""
    jobs = all_counted(parts)
    if "group" in metadata.certificate or metadata.certificate["method"] == "holdout":
        pieces = list(map_parts(partial(_sort_keys, metadata, subgroups), parts))
        ends, keys = np.cumsum([piece.shape[1] for piece in pieces]), np.hstack(pieces)
        del pieces
        roles = np.split(shuffle.roles(metadata.certificate, keys), ends[:-1])
        jobs = list(zip(parts, roles, strict=True))
    return jobs


def read_job(job: Job) -> tuple[Table, Roles]:
    table = job[0]()
    roles = np.full(table.rows, COUNTED, dtype=np.int8) if job[1] is None else job[1]
    if len(roles) != table.rows:
        raise InputError("The table changed while it was being read.")
    return table, roles


def recount(metadata: Metadata, form: Form, jobs: Sequence[Job], map_parts: MapParts) -> Recount:
    count = partial(_count, metadata, form, _asked(metadata, form))
    each: Iterable[Recount] = map_parts(count, jobs)
    return reduce(Recount.__add__, each)


def _asked(metadata: Metadata, form: Form) -> list[Cells]:
    """The cells whose rows the form's code needs counted."""
    asked: dict[Cells, list[int]] = {}
    if metadata.certificate["method"] == "all_rows" and form.prior:
        none = [0] * (len(metadata.classes) + 1)
        form.encode(Code(metadata, none, lambda *cells: asked.setdefault(cells, none)))
    return list(asked)


def _sort_keys(metadata: Metadata, subgroups: Metadata | None, part: Part) -> Words:
    table = part()
    keys = [shuffle.row_hashes(table, metadata)]
    if "group" in metadata.certificate:
        if table.group is None:
            raise InputError(
                "This certificate counts one row of each group, so it needs the groups."
            )
        keys.append(shuffle.words(table.group))
    if subgroups:
        keys.append(shuffle.row_hashes(table, subgroups))
    return np.stack(keys)


def _count(metadata: Metadata, form: Form, asked: list[Cells], job: Job) -> Recount:
    table, roles = read_job(job)
    size, names = len(metadata.classes), table.labels.classes
    positions = [metadata.positions.get(metadata.key(label), size) for label in names]
    unknown = frozenset(str(name) for name, at in zip(names, positions, strict=True) if at == size)
    labels = np.array(positions, dtype=np.intp)[table.labels.codes]

    counts = np.zeros((COUNTED + 1, len(form.answers), size + 1), dtype=np.int64)
    # Some forms are slow to predict, so fitting rows are skipped unless the file counts them.
    rows = np.flatnonzero(roles >= (FITTING if form.leaf_counts else COUNTED))
    if len(rows):
        outcomes = form.outcomes(table if len(rows) == table.rows else table.take(rows))
        np.add.at(counts, (roles[rows], outcomes, labels[rows]), 1)

    cells = {}
    if asked:
        classes = [np.flatnonzero((labels == c) & (roles == COUNTED)) for c in range(size + 1)]
        cells = dict(count_cells(table, form.derived(table), asked, classes))
    hashes = shuffle.row_hashes(table, metadata)
    fingerprint, version = int(hashes.sum()), metadata.version
    sketch = shuffle.sketch(hashes, version)
    return Recount(table.rows, table.width, fingerprint, sketch, unknown, counts, cells, version)


def count_cells(
    table: Table, made: Iterable[Floats], asked: list[Cells], classes: Sequence[Rows]
) -> Iterator[tuple[Cells, Integers]]:
    """How many of each class's rows a pointer could pick. One sort serves all cells of a column."""
    by_column = defaultdict[object, list[Cells]](list)
    for cells in asked:
        by_column[cells[0]].append(cells)
    named = ((name, table.by_name[name]) for name in by_column if isinstance(name, str))
    derived = ((at, Column("", "number", it)) for at, it in enumerate(made))
    for name, column in chain(named, derived):
        wanted = by_column[name]
        low, high = np.array([_ends(column, *cells[1:]) for cells in wanted]).T
        ordered = (np.sort(column.values[rows]) for rows in classes)
        by_class = [it.searchsorted(high, "right") - it.searchsorted(low, "left") for it in ordered]
        yield from zip(wanted, np.transpose(by_class), strict=True)


def _ends(column: Column, low: Any, high: Any) -> tuple[float, float]:
    """The first and last of these cells among the column's sorted `values`."""
    if column.kind != "text":
        return (np.nan, np.nan) if low is None else (low, high)
    code = MISSING if low is None else column.code_of.get(low, len(column.categories))
    return code, code
