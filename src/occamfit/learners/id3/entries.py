"""Searching one column at one node.

The node's rows become *entries*, in order of their level in the column. An entry is a word
with the level in its upper half, and in its lower half a position in `Bench.labels` and
`Bench.masses`: that of a row, or of a histogram's cell that stands for many rows.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats
from occamfit.learners.jit import kernel

Small = NDArray[np.int32]
Words = NDArray[np.int64]

GAINS = ("entropy", "gini", "error")
TIE = 1e-10
"""Gains this close are equal, so that rounding decides nothing."""

_GINI, _ERROR = GAINS.index("gini"), GAINS.index("error")
_POSITION = 2**32 - 1
_SHARES = 2**24
_MOST_INSERTED = 16
_CELLS_A_ROW = 2


class Bench(NamedTuple):
    """Scratch space for one tree."""

    entries: Words
    spare: Words
    copy: Words
    buckets: Words
    labels: Small
    """The node's rows, then a histogram. Only the classes present at the node are numbered."""
    masses: Floats
    scores: Floats
    sides: Floats
    sums: Floats
    terms: Floats
    numbering: Small
    columns: Small


@kernel
def list_entries(levels: Small, size: int, own: Small, classes: int, bench: Bench) -> int:
    entries, labels, masses, first = bench.entries, bench.labels, bench.masses, len(own)
    if size * classes > min(_CELLS_A_ROW * len(own), len(masses) - first):
        for index in range(len(own)):
            entries[index] = np.int64(levels[np.uint32(own[index])]) << 32 | index
        _sort(entries, len(own), size, bench.spare, bench.buckets)
        return len(own)
    for index in range(size * classes):
        masses[np.uint32(first + index)] = 0.0
    for index in range(len(own)):
        cell = np.uint32(first + levels[np.uint32(own[index])] * classes + labels[index])
        masses[cell] += masses[index]
    count, at = 0, first
    for level in range(size):
        for label in range(classes):
            entries[np.uint32(count)], labels[np.uint32(at)] = level << 32 | at, label
            count += masses[np.uint32(at)] > 0
            at += 1
    return count


@kernel
def _sort(entries: Words, count: int, size: int, spare: Words, buckets: Words) -> None:
    """By level, of which there are `size`. The lower halves must be rising, and stay so in ties."""
    if count <= _MOST_INSERTED:
        for index in range(1, count):
            entry, at = entries[index], index
            while at and entries[at - 1] > entry:
                entries[at] = entries[at - 1]
                at -= 1
            entries[at] = entry
        return
    shift = 32
    while (size - 1) >> (shift - 32):
        for digit in range(256):
            buckets[digit] = 0
        for index in range(count):
            spare[index] = entries[index]
            buckets[entries[index] >> shift & 255] += 1
        before = 0
        for digit in range(256):
            buckets[digit], before = before, before + buckets[digit]
        for index in range(count):
            digit = spare[index] >> shift & 255
            entries[np.uint32(buckets[digit])] = spare[index]
            buckets[digit] += 1
        shift += 8


@kernel
def rotate_gaps(entries: Words, count: int, spare: Words) -> None:
    """Moves the gaps from the front to the back, or from the back to the front."""
    turn = 1
    while (entries[turn] >> 32 == 0) == (entries[0] >> 32 == 0):
        turn += 1
    for index in range(count):
        spare[index] = entries[(index + turn) if index + turn < count else (index + turn - count)]
    for index in range(count):
        entries[index] = spare[index]


@kernel
def order_by_share(count: int, bench: Bench) -> None:
    """Puts categories in order of their share of class 0. Of two classes, the best set is a cut."""
    entries, copy, start = bench.entries, bench.copy, 0
    while start < count:
        stop, part, whole = start, 0.0, 0.0
        while stop < count and entries[stop] >> 32 == entries[start] >> 32:
            at = entries[stop] & _POSITION
            part += bench.masses[at] * (bench.labels[at] == 0)
            whole += bench.masses[at]
            stop += 1
        for index in range(start, stop):
            copy[index] = entries[index]
            entries[index] = int(part / whole * (_SHARES - 1)) << 32 | index
        start = stop
    _sort(entries, count, _SHARES, bench.spare, bench.buckets)
    for index in range(count):
        entries[index] = copy[entries[index] & _POSITION]


@kernel
def list_members(cut: int, count: int, lean: float, other: int, bench: Bench) -> int:
    """Leaves the levels of one side in the entries: the side without `other`, else the lighter."""
    entries, first_side, listed, last = bench.entries, lean <= 0, 0, -1
    for index in range(count):
        if entries[index] >> 32 == other:
            first_side = index >= cut
    for index in range(0 if first_side else cut, cut if first_side else count):
        if entries[index] >> 32 != last:
            last = entries[index] >> 32
            entries[listed] = last << 32
            listed += 1
    _sort(entries, listed, other, bench.spare, bench.buckets)
    return listed


@kernel
def best_cut(count: int, classes: int, gain: int, bench: Bench) -> tuple[float, int, float, float]:
    """Its score, the entries before it, how much heavier they are, and what counts as a tie."""
    entries, scores, sides = bench.entries, bench.scores, bench.sides
    if classes == 2 and gain == _GINI:
        total = _score_two_by_gini(count, entries, bench.labels, bench.masses, scores, sides)
    else:
        total = _score(count, classes, gain, bench)
    best = -math.inf
    for before in range(count - 1):
        within_level = entries[before] >> 32 == entries[before + 1] >> 32
        scores[before] = -math.inf if within_level else scores[before]
        best = max(best, scores[before])
    cut, lean = 0, math.inf
    for before in range(count - 1):
        if scores[before] >= best - TIE * total and abs(2 * sides[before] - total) < abs(lean):
            cut, lean = before + 1, 2 * sides[before] - total
    return best, cut, lean, TIE * total


@kernel
def _score(count: int, classes: int, gain: int, bench: Bench) -> float:
    """For the cut after each entry: the mass before it, and the gain times the total mass, plus a
    constant. Returns that total.

    Classes only ever gain mass, forwards and then backwards, so their number costs no time.
    """
    entries, scores, sides = bench.entries, bench.scores, bench.sides
    labels, masses, sums, terms = bench.labels, bench.masses, bench.sums, bench.terms
    for backwards in range(2):
        for label in range(classes):
            sums[label] = terms[label] = 0.0
        total = purity = 0.0
        for step in range(count):
            at = np.uint32(entries[count - 1 - step if backwards else step])
            own = np.uint32(labels[at])
            mass = sums[own] = sums[own] + masses[at]
            total += masses[at]
            if gain == _ERROR:
                score = purity = max(purity, mass)
            else:
                term = mass * (mass if gain == _GINI else math.log(mass))
                purity += term - terms[own]
                terms[own] = term
                score = purity / total if gain == _GINI else purity - total * math.log(total)
            if not backwards:
                scores[step], sides[step] = score, total
            elif step < count - 1:
                scores[count - 2 - step] += score
    return total


@kernel
def _score_two_by_gini(
    count: int, entries: Words, labels: Small, masses: Floats, scores: Floats, sides: Floats
) -> float:
    """The same for the commonest case, in a form that vectorises."""
    total = ones = 0.0
    for index in range(count):
        at = np.uint32(entries[index])
        total += masses[at]
        ones += masses[at] * labels[at]
        scores[index], sides[index] = ones, total
    share = ones / total
    for index in range(count):
        excess = scores[index] - share * sides[index]
        spread = max(sides[index] * (total - sides[index]), (TIE * total) ** 2)
        scores[index] = 2 * total * excess * excess / spread
    return total
