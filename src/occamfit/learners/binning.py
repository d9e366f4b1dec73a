"""A table as two bytes a cell, for searches that work on histograms."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices
from occamfit.core.conditions import Condition, IsMissing, OneOf
from occamfit.learners.clock import Clock
from occamfit.learners.cuts import Cuts, SortedColumn, gap_bits
from occamfit.learners.jit import kernel
from occamfit.tables.table import Column

Codes = NDArray[np.uint16]

GAP_BIN = 0
MOST_CUTS = np.iinfo(np.uint16).max - 1
MOST_CATEGORIES = (1 << 14) - 2
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Binning:
    """One column's bins. Gaps come first. Then each cut has a bin for the values that it is the
    first to accept, or each category has one. The last bin takes all other values."""

    name: str
    bits: Floats
    """For each bin: the bits of "is missing", of its cut, or of the pointer to its category.
    They are infinite where there is no such condition."""
    cuts: Cuts | None = None
    categories: tuple[str, ...] = ()
    coarse: bool = False
    """Whether some neighbouring values have no cut between them."""

    def __len__(self) -> int:
        return len(self.bits)

    def condition(self, says_yes: NDArray[np.bool_]) -> Condition:
        """The condition that holds on just these bins. With cuts, they must be the lowest ones."""
        chosen, missing = np.flatnonzero(says_yes[1 : len(self)]), bool(says_yes[GAP_BIN])
        if len(chosen) == 0:
            return IsMissing(self.name)
        if self.cuts is not None:
            return self.cuts.condition(chosen[-1], missing)
        return OneOf(self.name, tuple(self.categories[index] for index in chosen), missing)


@dataclass(frozen=True, eq=False)
class Bins:
    columns: tuple[Binning, ...]
    codes: Codes
    """For each column and row, the bin."""


def bin_columns(columns: Sequence[Column], most_cuts: int, clock: Clock | None = None) -> Bins:
    """Bins for the columns in order. If the clock expires, only for the first ones."""
    codes = np.empty((len(columns), len(columns[0].values)), dtype=np.uint16)
    binnings: list[Binning] = []
    for column, line in zip(columns, codes, strict=True):
        if clock is not None:
            if binnings and clock.expired():
                break
            clock.report("Sorting columns", len(binnings) / len(columns))
        if column.kind == "text":
            binnings.append(bin_categories(column, line))
        else:
            binnings.append(bin_values(column, min(most_cuts, MOST_CUTS), line))
    return Bins(tuple(binnings), codes[: len(binnings)])


def bin_values(column: Column, most_cuts: int, out: Codes) -> Binning:
    """Fills `out`."""
    values, ladder = _ladder_of(column)
    return _bin_on_steps(values, ladder, ladder.steps(most_cuts), out)


def refine(
    column: Column, cuts: Cuts, around: Collection[int], most_cuts: int, out: Codes
) -> Binning:
    """Fills `out` anew, adding up to `most_cuts` in the two bins beside each cut in `around`."""
    values, ladder = _ladder_of(column)
    ends = np.concatenate([[-np.inf], cuts.limits, [np.inf]])
    most_cuts = min(most_cuts, (MOST_CUTS - len(cuts)) // len(around))
    added = [ladder.steps(most_cuts, ends[cut], ends[cut + 2]) for cut in around if most_cuts]
    steps = np.unique(np.concatenate([ladder.below.searchsorted(cuts.below), *added]))
    return _bin_on_steps(values, ladder, steps, out)


def bin_categories(column: Column, out: Codes) -> Binning:
    """Fills `out`. Of very many categories, the rarest share the last bin."""
    counts = np.bincount(column.values + 1, minlength=len(column.categories) + 1)
    gaps, counts = int(counts[0]), counts[1:]
    kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
    kept = kept[counts[kept] > 0]
    # The spare last entry is where a gap's code, as an index, lands.
    bin_of_code = np.full(len(counts) + 1, len(kept) + 1, dtype=np.uint16)
    bin_of_code[kept] = np.arange(1, len(kept) + 1)
    bin_of_code[-1] = GAP_BIN
    out[:] = bin_of_code[column.values]
    bits = np.concatenate([[gap_bits(gaps, len(out))], np.log2(len(out) / counts[kept]), [np.inf]])
    return Binning(column.name, bits, categories=tuple(column.categories[code] for code in kept))


def _ladder_of(column: Column) -> tuple[Floats, SortedColumn]:
    # One pass over a strided view, instead of one to sort it and one to bin it.
    values = np.array(column.values)
    return values, SortedColumn(Column(column.name, column.kind, values))


def _bin_on_steps(values: Floats, ladder: SortedColumn, steps: Indices, out: Codes) -> Binning:
    cuts = ladder.priced(steps)
    limits = np.full(1 << len(cuts).bit_length(), np.inf)
    limits[: len(cuts)] = cuts.limits
    _find_bins(values, limits, out)
    bits = [gap_bits(ladder.rows - len(ladder.values), ladder.rows)], cuts.bits, [np.inf]
    return Binning(ladder.name, np.concatenate(bits), cuts, coarse=len(steps) < len(ladder.below))


@kernel
def _find_bins(values: Floats, limits: Floats, out: Codes) -> None:
    """Bisection without branches, a block at a time so that the rows' loads overlap.

    The length of `limits` is a power of two, and the last is infinite.
    """
    # For each row, which of the stretches of 2 × `step` limits it is in.
    stretch = np.empty(_BLOCK, dtype=np.uint64)
    for start in range(0, len(values), _BLOCK):
        block, bins = values[start : start + _BLOCK], out[start : start + _BLOCK]
        for row in range(len(block)):
            stretch[row] = 0
        step = len(limits) // 2
        while step:
            for row in range(len(block)):
                middle = limits[np.uint64(stretch[row] * 2 * step + step - 1)]
                stretch[row] = 2 * stretch[row] + np.uint64(middle < block[row])
            step //= 2
        for row in range(len(block)):
            bins[row] = stretch[row] + (block[row] == block[row])
