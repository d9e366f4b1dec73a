"""What the rows give: cross-tables whose size the file sets, added up over the parts."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Integers
from occamfit.verifier.audit.partitions import SCORES, Partition, rule_price
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.rows import Counted
from occamfit.verifier.code import Code
from occamfit.verifier.recount import Cells, Job, MapParts, count_cells
from occamfit.verifier.shuffle import row_hashes

Entries = Iterator[tuple[Any, Any]]
MILLION = 10**6


@dataclass(frozen=True)
class Tally:
    width: int
    fingerprint: int
    faults: frozenset[str]
    counts: Mapping[Any, Integers]
    """By the names that this module gives them. With a position in `by`, or None for all rows."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            max(self.width, other.width),
            (self.fingerprint + other.fingerprint) % 2**64,
            self.faults | other.faults,
            {name: it + other.counts[name] for name, it in self.counts.items()},
        )

    def __getitem__(self, name: Any) -> Any:
        return self.counts[name].tolist()

    def code(self, plan: Plan) -> Code:
        return _code(plan, self["rows"], lambda *cells: self["pointer", cells])


def tally(plan: Plan, jobs: Sequence[Job], map_parts: MapParts) -> Tally:
    each: Iterable[Tally] = map_parts(partial(_count, plan, _asked(plan)), jobs)
    return reduce(Tally.__add__, each)


def scopes(plan: Plan) -> list[tuple[int | None, Partition | None]]:
    """All rows, and then each column of groups."""
    return [(None, None), *enumerate(plan.by)]


def _code(plan: Plan, rows: int, rows_with: Callable[..., Sequence[int]]) -> Code:
    """These rules name no label, so all rows are of one class."""
    outline = copy(plan)
    outline.kinds = plan.kinds | {SCORES: "number"}
    return Code(outline, [rows], rows_with)


def _asked(plan: Plan) -> list[Cells]:
    asked: dict[Cells, list[int]] = {}
    code = _code(plan, 0, lambda *cells: asked.setdefault(cells, [0]))
    for partition in plan.partitions:
        partition.prices(code)
    for spot in plan.spots:
        rule_price(code, spot["conditions"], 1)
    return list(asked)


def _count(plan: Plan, asked: list[Cells], job: Job) -> Tally:
    rows = Counted(plan, job)
    table, cells = rows.table, {it: rows.cells(it) for it in (None, *plan.partitions)}
    counts: dict[Any, Any] = {"rows": table.rows, "unlabelled": table.unlabelled}
    counts["seen"] = _cross((rows.labels, len(plan.classes)))
    for at, partition in enumerate(plan.partitions):
        counts["cells", at] = _cross((cells[partition], len(partition.cells) + 1))
    axes = {it: (at, len(it.cells) + 1 if it else 1) for it, at in cells.items()}
    if plan.predicts:
        counts.update(_of_predictions(plan, rows, axes))
    if plan.bands:
        counts.update(_of_scores(plan, rows, axes))
    made = [rows.scores] if any(it[0] == SCORES for it in asked) else []
    for name, found in count_cells(table, made, asked, [slice(None)]):
        counts["pointer", name] = found
    counts = {name: np.asarray(it, dtype=np.int64) for name, it in counts.items()}
    fingerprint = int(row_hashes(table, plan).sum())
    return Tally(table.width, fingerprint, frozenset(rows.faults), counts)


def _of_predictions(plan: Plan, rows: Counted, axes: Mapping[Any, Any]) -> Entries:
    size, predictions = len(plan.classes), rows.predictions()
    right = predictions == rows.labels
    for at, partition in scopes(plan):
        yield ("labels", at), _cross(axes[partition], (rows.labels, size), (right, 2))
        yield ("predicted", at), _cross(axes[partition], (predictions, size))
    if plan.against is not None:
        rival = rows.predicted_in(plan.against)
        yield "rival", _cross((rival, size))
        yield "both", _cross((right, 2), (rival == rows.labels, 2))
    # In the next two, a row is outside the class or rule, wrong, or right.
    for at, (label, _) in enumerate(plan.limits):
        among = label is None or rows.labels == label
        yield ("limit", at), _cross(axes[plan.period], (among * (1 + right), 3))
    for at, rule in enumerate(plan.rules):
        covered: Any = plan.misses is None or rows.labels == plan.misses
        for condition, answer in rule:
            covered = covered & (condition.says_yes(rows.table) == answer)
        yield ("spot", at), _cross((covered * (1 + right), 3))


def _of_scores(plan: Plan, rows: Counted, axes: Mapping[Any, Any]) -> Entries:
    scores, cases = rows.scores, rows.labels == plan.positive
    yield "scores", [((scores < 0) | (scores > 1)).sum(), ((scores > 0) & (scores < 1)).sum()]
    millionths = np.rint(np.nan_to_num(scores).clip(0, 1) * MILLION)
    for at, partition in scopes(plan):
        yield ("cases", at), _cross(axes[partition], axes[plan.bands], (cases, 2))
        yield ("sums", at), _cross(axes[partition], axes[plan.bands], weights=millionths)


def _cross(*axes: tuple[NDArray[Any], int], weights: Floats | None = None) -> NDArray[Any]:
    """Each axis is every row's position on it, and its length."""
    flat, shape = axes[0][0].astype(np.intp), [length for _, length in axes]
    for positions, length in axes[1:]:
        flat *= length
        flat += positions
    return np.bincount(flat, weights, math.prod(shape)).reshape(shape)
