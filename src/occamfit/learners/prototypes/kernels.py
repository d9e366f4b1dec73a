"""Simulated annealing over the medoids, the columns and their scales.

Each row keeps its nearest and second nearest medoid. One pass over a new row's distances then
prices adding it and swapping it for every medoid at once, as Schubert and Rousseeuw's FastPAM does.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Integers, Mask
from occamfit.core.codes import READ_AS_TYPED
from occamfit.learners.annealing import energy
from occamfit.learners.jit import kernel
from occamfit.learners.portable import log, log_factorial
from occamfit.learners.rng import RandomState, below, uniform

UNUSED = 1 << 20
"""The exponent of a column that is left out."""

_LEAST_EXPONENT = -30  # Keeps the square of any difference, in scales, within float32.
# In passes over a column: the cost of a proposal beside its distances, and of accepting it.
_PROPOSAL_PASSES, _ACCEPTANCE_PASSES = 8, 30
_LOW_BITS = 0xFFFF
_NOBODY = (0x7FFF << 48) + (_LOW_BITS << 16)
"""A `_key` beyond every distance, with a label that no row has."""


class Sample(NamedTuple):
    cells: NDArray[np.float32]
    """Column by row. Numbers are centred and scaled by a power of two; text is codes."""
    is_text: Mask
    labels: Integers
    costs: Floats
    """Of an error on each row."""
    penalty: energy.Penalty


class Medoids(NamedTuple):
    """A chain's state. Each proposal is a new one."""

    rows: Integers
    copies: Integers
    """For each medoid, how many rows a pointer could have taken it from. `assign` fills it."""
    exponents: Integers
    """For each column, log2 of its scale."""
    squared: bool


class Assignment(NamedTuple):
    distances: NDArray[np.float32]
    """Medoid by row, with room for as many medoids as there may be."""
    first: Integers
    second: Integers
    """For each row, the `_key` of its nearest and next nearest medoid."""


@kernel
def measure(sample: Sample, state: Medoids, row: int, out: NDArray[np.float32]) -> None:
    """The distance from one row to all."""
    zero, one, squared = np.float32(0), np.float32(1), state.squared
    out[:] = zero
    for column, exponent in enumerate(state.exponents):
        if exponent == UNUSED:
            continue
        cells, factor = sample.cells[column], np.float32(math.ldexp(1.0, -exponent))
        own = cells[row]
        if sample.is_text[column]:
            step = factor * factor if squared else factor
            for i in range(len(out)):
                out[i] += zero if cells[i] == own else step
        elif own != own:
            for i in range(len(out)):
                out[i] += one if cells[i] == cells[i] else zero
        else:
            for i in range(len(out)):
                step = abs(cells[i] - own) * factor
                step = step if step == step else one
                out[i] += step * step if squared else step


@kernel
def _key(distance_bits: int, label: int, slot: int) -> int:
    """Orders medoids by distance and then by label, since positive floats sort as their bits."""
    return (np.int64(distance_bits) << 32) | (label << 16) | slot  # type: ignore[return-value]


@kernel
def _wrong(key: int, label: int) -> int:
    return int((key >> 16) & _LOW_BITS != label)


@kernel
def _insert(sample: Sample, state: Medoids, slot: int, assignment: Assignment) -> None:
    """Let a medoid compete for every row."""
    distances, first, second = assignment
    measure(sample, state, state.rows[slot], distances[slot])
    bits, label, copies = distances[slot].view(np.int32), sample.labels[state.rows[slot]], 0
    for i in range(len(bits)):
        key = _key(bits[i], label, slot)
        first[i], second[i] = min(first[i], key), min(second[i], max(first[i], key))
        copies += (bits[i] == 0) & (sample.labels[i] == label)
    state.copies[slot] = copies


@kernel
def _remove(sample: Sample, kept: Integers, slot: int, assignment: Assignment) -> None:
    """Take a medoid out. The last one moves into its slot."""
    distances, first, second = assignment
    bits, last = distances.view(np.int32), len(kept)
    for i in range(len(first)):
        bits[slot, i] = bits[last, i]
        near, next_near = first[i] & _LOW_BITS, second[i] & _LOW_BITS
        if (near == slot) | (near == last) | (next_near == slot) | (next_near == last):
            best = runner_up = _NOBODY
            for other in range(last):
                key = _key(bits[other, i], sample.labels[kept[other]], other)
                best, runner_up = min(best, key), min(runner_up, max(best, key))
            first[i], second[i] = best, runner_up


@kernel
def _recount(sample: Sample, state: Medoids, assignment: Assignment) -> tuple[float, Floats]:
    """The errors, and for each medoid those that dropping it would add."""
    errors, losses = 0.0, np.zeros(len(state.rows))
    for i in range(len(sample.labels)):
        now = sample.costs[i] * _wrong(assignment.first[i], sample.labels[i])
        without = sample.costs[i] * _wrong(assignment.second[i], sample.labels[i])
        losses[assignment.first[i] & _LOW_BITS] += without - now
        errors += now
    return errors, losses


@kernel
def assign(sample: Sample, state: Medoids, assignment: Assignment) -> tuple[float, Floats]:
    """Find every row's medoids afresh, and `_recount`."""
    assignment.first[:] = assignment.second[:] = _NOBODY
    for slot in range(len(state.rows)):
        _insert(sample, state, slot, assignment)
    return _recount(sample, state, assignment)


@kernel
def _spread_exponent(sample: Sample, rows: Integers, column: int) -> int:
    low, high = math.inf, -math.inf
    for row in rows:
        cell = float(sample.cells[column, row])
        if cell == cell:
            low, high = min(low, cell), max(high, cell)
    return math.frexp(high - low)[1] if high > low and not sample.is_text[column] else 0


@kernel
def message_nats(sample: Sample, state: Medoids) -> float:
    """The `total_nats` of what `Prototypes.describe` will charge, but for reading as text."""
    count, rows, columns = len(state.rows), len(sample.labels), 0
    nats = energy.size_nats(count) - log_factorial(count) + count * log(rows)
    for copies in state.copies:
        nats -= log(copies) if copies > 1 else 0.0
    for column, exponent in enumerate(state.exponents):
        if exponent != UNUSED:
            away = abs(exponent - _spread_exponent(sample, state.rows, column))
            nats += log(away * (away + 1) * (away + 2) if away else 2)
            nats -= 0.0 if sample.is_text[column] else log(READ_AS_TYPED)
            columns += 1
    nats += energy.column_set_nats(columns, sample.penalty.columns_considered)
    return energy.total_nats(sample.penalty, nats, count, rows)


@kernel
def price_row(
    sample: Sample, row: int, distances: NDArray[np.float32], assignment: Assignment, losses: Floats
) -> tuple[float, int]:
    """The change in errors from adding a row, and its copies. It brings `losses` up to date."""
    _, first, second = assignment
    bits, label, change, copies = distances.view(np.int32), sample.labels[row], 0.0, 0
    for i in range(len(bits)):
        key = _key(bits[i], label, 0)
        if key <= second[i]:
            truth, cost = sample.labels[i], sample.costs[i]
            gain = _wrong(min(key, first[i]), truth) - _wrong(first[i], truth)
            relief = int(label != truth) - _wrong(second[i], truth)
            change += cost * gain
            losses[first[i] & _LOW_BITS] += cost * (relief - gain)
            copies += (bits[i] == 0) & (truth == label)
    return change, copies


@kernel
def _propose_columns(sample: Sample, state: Medoids, random: RandomState) -> Medoids:
    """Of ten moves, one rescales all columns, three rescale one, and one drops, three swap and two
    add one."""
    exponents, move, used, column = state.exponents.copy(), below(random, 10), 0, 0
    for other, exponent in enumerate(exponents):
        if exponent != UNUSED:
            used += 1
            column = other if below(random, used) == 0 else column
    step = 2 * below(random, 2) - 1
    if move < 4:
        for other, exponent in enumerate(exponents):
            if exponent != UNUSED and (move == 0 or other == column):
                exponents[other] = max(_LEAST_EXPONENT, exponent + step)
    elif move < 8 and (used > 1 or move > 4):
        exponents[column] = UNUSED
    if move > 4:
        column = below(random, len(exponents))
        usual = _spread_exponent(sample, state.rows, column)
        exponents[column] = max(_LEAST_EXPONENT, usual + step * below(random, 2))
    return Medoids(state.rows, state.copies.copy(), exponents, state.squared)


@kernel
def _exchanged(values: Integers, out: int, new: int) -> Integers:
    """With the last value in place of that at `out`, and then `new` added. Each may be -1, none."""
    result = np.empty(len(values) - (out >= 0) + (new >= 0), np.int64)
    for at in range(len(values) - (out >= 0)):
        result[at] = values[-1 if at == out else at]
    if new >= 0:
        result[-1] = new
    return result


@kernel
def _propose_rows(
    sample: Sample,
    state: Medoids,
    now: Assignment,
    losses: Floats,
    distances: NDArray[np.float32],
    worth: float,
    random: RandomState,
) -> tuple[Medoids, float, int]:
    """One move in eight drops a medoid. The others bring in a row, in place of the medoid least
    missed, unless that saves the `worth` in errors that pays for it.

    Also returns the change in errors and the slot vacated, or -1. Fills the new row's `distances`.
    """
    count, losses, row, change, copies = len(losses), losses.copy(), -1, 0.0, -1
    move, out = below(random, 8), below(random, count)
    if move > 0 or count == 1:
        row = below(random, len(distances))
        measure(sample, state, row, distances)
        change, copies = price_row(sample, row, distances, now, losses)
        for slot in range(count):
            out = slot if losses[slot] < losses[out] else out
        if count < len(now.distances) and losses[out] * uniform(random) > worth:
            out = -1
    change += losses[out] if out >= 0 else 0.0
    rows, counts = _exchanged(state.rows, out, row), _exchanged(state.copies, out, copies)
    return Medoids(rows, counts, state.exponents, state.squared), change, out


@kernel
def _repeats(sample: Sample, rows: Integers, start: int, distances: NDArray[np.float32]) -> bool:
    """Whether a medoid from `start` on, whose distances these are, equals an earlier one.

    The form forbids it, and the code's t! would reward it.
    """
    for slot in range(start, len(rows)):
        for row in rows[:slot]:
            if sample.labels[row] == sample.labels[rows[slot]] and not distances[slot - start, row]:
                return True
    return False


@kernel
def anneal(
    sample: Sample,
    current: Assignment,
    spare: Assignment,
    state: Medoids,
    temperature: float,
    passes: int,
    random: RandomState,
) -> tuple[Medoids, Medoids, float]:
    """An `Annealer`, whose steps are passes over a column of the sample."""
    rows, (errors, losses) = len(sample.labels), assign(sample, state, current)
    left = max(rows - len(state.rows), 1.0)
    best, least, bound = state, 1.0, energy.rough_bound(errors, left, message_nats(sample, state))
    while passes > 0:
        count, width = len(state.rows), _PROPOSAL_PASSES
        for exponent in state.exponents:
            width += exponent != UNUSED
        # New columns cost as much as `count` new rows, so this gives them a third of the work.
        new_columns = uniform(random) * (1 + 2 * count) < 1
        if new_columns:
            proposal, out, kept = _propose_columns(sample, state, random), -1, 0
            new_errors, _ = assign(sample, proposal, spare)
        else:
            nats = sample.penalty.price * log(rows / count)
            worth = nats / energy.error_nats(errors, float(rows), bound)
            line = spare.distances[0]
            proposal, change, out = _propose_rows(
                sample, state, current, losses, line, worth, random
            )
            new_errors, kept = errors + change, count - (out >= 0)
        passes -= width * (count if new_columns else 1)
        nats, left = message_nats(sample, proposal), max(rows - len(proposal.rows), 1.0)
        rise = nats - energy.affordable_nats(new_errors, left, bound)
        accepted = energy.accepts(sample.penalty, rise, temperature, random)
        if not accepted or _repeats(sample, proposal.rows, kept, spare.distances):
            continue
        if out >= 0:
            _remove(sample, proposal.rows[:kept], out, current)
        if new_columns:
            current, spare = spare, current
        elif kept < len(proposal.rows):
            _insert(sample, proposal, kept, current)
        state, passes = proposal, passes - _ACCEPTANCE_PASSES
        errors, losses = _recount(sample, state, current)
        bound = energy.rough_bound(errors, left, nats)
        if bound < least:
            best, least = state, bound
    return state, best, least
