"""The pairs of a case and a control that are in the right order, in 8 bytes a row."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial

import numpy as np

from occamfit.arrays import Floats, Integers
from occamfit.tables.table import InputError
from occamfit.verifier.audit.partitions import Partition
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.rows import Counted
from occamfit.verifier.recount import Job, MapParts

_AT_ONCE = 1 << 18


def ordered_pairs(
    plan: Plan, groups: Partition | None, sizes: Integers, jobs: Sequence[Job], map_parts: MapParts
) -> list[Decimal]:
    """For each group, with ties as halves. `sizes` are each one's controls and cases."""
    ends = sizes.cumsum()
    scores, filled = np.empty(ends[-1]), ends - sizes.ravel()
    for piece, found in map_parts(partial(_sorted_out, plan, groups, len(ends)), jobs):
        if (filled + found > ends).any():
            raise InputError("The table changed while it was being read.")
        scores[np.repeat(filled - (found.cumsum() - found), found) + np.arange(len(piece))] = piece
        filled += found
    if (filled != ends).any():
        raise InputError("The table changed while it was being read.")
    each = np.split(scores, ends[:-1])
    return list(map(_in_order, each[::2], each[1::2]))


def _sorted_out(
    plan: Plan, groups: Partition | None, kinds: int, job: Job
) -> tuple[Floats, Integers]:
    """The scores of each group's controls and then its cases, and how many those are."""
    rows = Counted(plan, job)
    kind = 2 * rows.cells(groups) + (rows.labels == plan.positive)
    order = np.argsort(kind.astype(np.min_scalar_type(kinds)), kind="stable")
    return rows.scores[order], np.bincount(kind, minlength=kinds).astype(np.int64)


def _in_order(controls: Floats, cases: Floats) -> Decimal:
    controls.sort()
    cases.sort()
    halves = 0
    for start in range(0, len(cases), _AT_ONCE):
        some = cases[start : start + _AT_ONCE]
        halves += int((controls.searchsorted(some) + controls.searchsorted(some, "right")).sum())
    return Decimal(halves) / 2
