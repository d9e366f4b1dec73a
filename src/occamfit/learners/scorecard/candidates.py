"""The lines that a search may put on a scorecard, with their prices."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from occamfit.core import codes
from occamfit.core.conditions import Condition
from occamfit.core.forms.scorecard import LARGEST_CELL, RUNGS, Rate, unit, unit_drop
from occamfit.learners.annealing.energy import Penalty
from occamfit.learners.binning import bin_columns
from occamfit.learners.column_tests import column_tests
from occamfit.learners.portable import LN_2, exp, log
from occamfit.learners.scorecard.kernels import CANDIDATE, CandidateLines
from occamfit.learners.task import Task
from occamfit.tables.table import Column

_MOST_CUTS = 32  # For each column. Finer thresholds cost more bits.
_RUNGS_AROUND_SPREAD = range(-5, 3)  # Units from about a fiftieth of the spread to five times it.
_WIDEST_SPREADS = 1e4  # Outliers are drawn in to here, so that float32 keeps the other lines.
_UNITS = np.array([unit(rung) for rung in range(RUNGS[0] - 1, RUNGS[-1] + 4)])


def candidate_lines(task: Task, penalty: Penalty) -> tuple[CandidateLines, list[Condition | Rate]]:
    """The candidates as the kernels see them, and as the form does."""
    bins = bin_columns(task.table.columns, _MOST_CUTS, task.clock)
    labels = task.table.labels.codes.astype(np.uint8)
    ranks, cells = np.empty_like(bins.codes), np.zeros(bins.codes.shape, dtype=np.float32)
    records, meanings = [], list[Condition | Rate]()
    for at, binning in enumerate(bins.columns):
        rank, tests = column_tests(binning, bins.codes[at], labels)
        ranks[at] = rank[bins.codes[at]]
        for low, high, bits, pointers in tests:
            records.append((at, False, low, high, 0.0, 0.0, pointers, [bits * LN_2] * 2))
            meanings.append(binning.condition((low <= rank) & (rank <= high)))
        for per, gain, offset, nats in _rates(task.table.columns[at], cells[at]):
            records.append((at, True, 0, 0, gain, offset, 1, nats))
            meanings.append(Rate(binning.name, per, 1))
    candidates = np.array(records, dtype=CANDIDATE)
    # Each column and kind is drawn equally often, and within those the cheap lines more often.
    chances = exp(-candidates["nats"].min(axis=1) / 2)
    groups = 2 * candidates["column"] + candidates["is_rate"]
    chances = np.cumsum(chances / np.bincount(groups, chances)[groups])
    costs = tuple(map(float, task.class_weights)), float(task.class_costs[0])
    return CandidateLines(candidates, chances, ranks, cells, labels, *costs, penalty), meanings


def _rates(
    column: Column, out: NDArray[np.float32]
) -> Iterator[tuple[float, float, float, list[float]]]:
    """Each unit near a number column's spread, with its gain, offset and nats as in `CANDIDATE`.

    Fills `out` with the cells in spreads from their median, which float32 can hold.
    """
    if column.kind != "number":
        return
    values = np.nan_to_num(column.values).clip(-LARGEST_CELL, LARGEST_CELL)
    low, centre, high = np.quantile(values, [0.02, 0.5, 0.98], method="nearest")
    spread = (high - low or np.ptp(values)) / 4
    # Far from zero, the scores could pass the form's largest cut-off.
    if not _UNITS[0] < spread < _UNITS[-1] or abs(centre) > 1e9 * spread:
        return
    out[:] = ((values - centre) / spread).clip(-_WIDEST_SPREADS, _WIDEST_SPREADS)
    shares = np.bincount(_UNITS.searchsorted(np.abs(values)), minlength=len(_UNITS)) / len(out)
    middle = RUNGS[0] - 1 + int(_UNITS.searchsorted(spread))
    for rung in (middle + step for step in _RUNGS_AROUND_SPREAD if middle + step in RUNGS):
        pointed = (shares[rung + unit_drop(mixed) - RUNGS[0] + 1] for mixed in (False, True))
        spelled = codes.SPELLED * codes.signed_weight(rung)
        nats = [-log(codes.POINTED * share or spelled) for share in pointed]
        yield unit(rung), spread / unit(rung), centre / unit(rung) % 1, nats
