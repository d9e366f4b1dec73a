"""Kernels that find the best split of some rows, from one column's histogram at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats
from occamfit.learners.binning import GAP_BIN, Codes
from occamfit.learners.cuts import GAPS_YES_BITS, set_size_bits
from occamfit.learners.jit import kernel
from occamfit.learners.tree.nodes import (
    BIT,
    BITS,
    COLUMN,
    MASK,
    POINTERS,
    Integers,
    Prices,
    RowList,
)

ERROR, GINI, ENTROPY = range(3)

_TYPED_BITS = set_size_bits(1, True) - set_size_bits(1, False)
_X_LOG_X = np.arange(2048) * np.log2(np.arange(2048).clip(min=1))
# Far above rounding error and far below any real difference, so that ties go to the first.
TIE = 1e-7


class Data(NamedTuple):
    """The binned rows. The columns' bins lie end to end in `bits` and `looks_typed`."""

    codes: Codes
    labels: RowList
    first_bin: Integers
    is_text: NDArray[np.bool_]
    bits: Floats
    looks_typed: NDArray[np.bool_]
    set_bits: Floats
    """By the set's size, what it costs beside its pointers."""


class Desk(NamedTuple):
    """Room to work on one column. Between columns, `histogram` and `filled` are all zero."""

    histogram: Floats
    filled: NDArray[np.bool_]
    order: Integers
    """The filled bins, in the order in which they join the first child."""
    cuts: Integers
    """For each place in the order, the cut that ends there."""
    bits: Floats
    keys: Floats
    left: Floats
    totals: Floats
    scores: Floats
    """For each column, the loss and price of its best split at the last node searched."""


@kernel
def best_split(
    data: Data,
    desk: Desk,
    rows: RowList,
    labels: RowList,
    weights: Floats,
    classes: int,
    columns: Integers,
    criterion: int,
    prices: Prices,
    bar: float,
    split: Integers,
) -> tuple[float, int]:
    """Writes the split with the least loss plus price of its constant, if that is under `bar`.

    `labels` and `weights` run beside `rows`, and `desk.totals` holds their sums. Returns the least
    value, or `bar`, and the work done.
    """
    work = 0
    for column in columns:
        first, bins = data.first_bin[column], data.first_bin[column + 1] - data.first_bin[column]
        _fill(data.codes[column], rows, labels, weights, classes, desk.histogram, desk.filled)
        is_text = data.is_text[column]
        desk.scores[column] = np.inf
        for leading in range(classes if is_text else 1):
            if not is_text:
                count = _order_cuts(data.bits[first : first + bins], desk)
            elif desk.totals[leading] > 0:
                count = _order_sets(data, desk, column, classes, leading, criterion, prices.bit)
            else:
                continue
            desk.bits[0] = data.bits[first + GAP_BIN]
            value, place, gaps = _scan(desk, count, classes, criterion, prices, is_text)
            work += 60 + bins + count * (4 + classes * (1 + criterion) + 30 * is_text)
            desk.scores[column] = min(desk.scores[column], value)
            if value < bar - TIE:
                bar = value
                _write(desk, column, bins, place, gaps, is_text, split)
        _clear(desk.histogram, desk.filled, bins, classes)
    return bar, work + 3 * len(rows) * len(columns) // 2


@kernel
def loss(left: Floats, totals: Floats, classes: int, criterion: int) -> float:
    """Of the two sides together. Each criterion equals the errors on two even classes."""
    size, rest, gain, rest_gain = 0.0, 0.0, 0.0, 0.0
    for label in range(classes):
        here, there = left[label], totals[label] - left[label]
        size += here
        rest += there
        if criterion == ERROR:
            gain, rest_gain = max(gain, here), max(rest_gain, there)
        elif criterion == GINI:
            gain += here * here
            rest_gain += there * there
        else:
            gain += _x_log_x(here) + _x_log_x(there)
    if criterion == ERROR:
        return size + rest - gain - rest_gain
    if criterion == GINI:
        return size + rest - gain / max(size, TIE) - rest_gain / max(rest, TIE)
    return (_x_log_x(size) + _x_log_x(rest) - gain) / 2


@kernel
def _x_log_x(x: float) -> float:
    whole = int(x)
    return _X_LOG_X[whole] if whole == x and whole < len(_X_LOG_X) else x * math.log2(x)


@kernel
def _fill(
    codes: Codes,
    rows: RowList,
    labels: RowList,
    weights: Floats,
    classes: int,
    histogram: Floats,
    filled: NDArray[np.bool_],
) -> None:
    for at in range(len(rows)):
        code = codes[rows[at]]
        histogram[np.uint64(code * classes + labels[at])] += weights[at]
        filled[code] = True


@kernel
def _clear(histogram: Floats, filled: NDArray[np.bool_], bins: int, classes: int) -> None:
    for cell in range(bins * classes):
        histogram[cell] = 0
    for code in range(bins):
        filled[code] = False


@kernel
def _order_cuts(bits: Floats, desk: Desk) -> int:
    """Rising bins, from place 1. Where empty bins follow, the cheapest of their cuts serves."""
    order, cuts, cheapest, filled = desk.order, desk.cuts, desk.bits, desk.filled
    place, cut, least = np.uint64(0), 0, np.inf
    for code in range(1, len(bits)):
        place += np.uint64(filled[code])
        if filled[code]:
            order[place], least = code, np.inf
        if bits[code] < least:
            cut, least = code, bits[code]
        cuts[place], cheapest[place] = cut, least
    return int(place)


@kernel
def _order_sets(
    data: Data, desk: Desk, column: int, classes: int, leading: int, criterion: int, per_bit: float
) -> int:
    """Categories from place 1, by how much they favour one class once their pointers are paid."""
    first, order, keys = data.first_bin[column], desk.order, desk.keys
    count = 0
    for code in range(1, data.first_bin[column + 1] - first - 1):
        if desk.filled[code]:
            size = 0.0
            for label in range(classes):
                size += desk.histogram[code * classes + label]
            lead = 2 * desk.histogram[code * classes + leading] - size
            lead -= per_bit * data.bits[first + code]
            count += 1
            order[count], keys[code] = code, lead if criterion == ERROR else lead / size
    _sort_falling(order[1 : count + 1], keys)
    pointers, typed = 0.0, False
    for place in range(1, count + 1):
        pointers += data.bits[first + order[place]]
        typed |= data.looks_typed[first + order[place]]
        desk.bits[place] = pointers + data.set_bits[place] + typed * _TYPED_BITS
    return count


@kernel
def _sort_falling(items: Integers, keys: Floats) -> None:
    """Shell's sort, which compiles in a tenth of the time that `np.argsort` takes."""
    stride = len(items)
    while stride > 1:
        stride = (stride + 1) // 3
        for start in range(stride, len(items)):
            item, at = items[start], start
            while at >= stride and keys[items[at - stride]] < keys[item]:
                items[at] = items[at - stride]
                at -= stride
            items[at] = item


@kernel
def _scan(
    desk: Desk, count: int, classes: int, criterion: int, prices: Prices, is_text: bool
) -> tuple[float, int, int]:
    """The best place in the order and route for gaps. Place 0 is the test "is missing"."""
    histogram, left, totals, order, bits = (
        desk.histogram,
        desk.left,
        desk.totals,
        desk.order,
        desk.bits,
    )
    best, best_place, best_gaps = np.inf, 0, 0
    order[0] = GAP_BIN
    for gaps in range(desk.filled[GAP_BIN], -1, -1):
        for label in range(classes):
            left[label] = 0
        for place in range(1 - gaps, count + 1):
            cell = order[place] * classes
            for label in range(classes):
                left[label] += histogram[np.uint64(cell + label)]
            if bits[place] == np.inf:
                continue
            price = prices.bit * (bits[place] + GAPS_YES_BITS * (gaps and place > 0))
            price += prices.pointer * (max(place, 1) if is_text else 1)
            value = loss(left, totals, classes, criterion) + price
            if value < best - TIE:
                best, best_place, best_gaps = value, place, gaps
    return best, best_place, best_gaps


@kernel
def _write(
    desk: Desk, column: int, bins: int, place: int, gaps: int, is_text: bool, split: Integers
) -> None:
    split[COLUMN], split[POINTERS] = column, max(place, 1) if is_text else 1
    split[BITS] = int((desk.bits[place] + GAPS_YES_BITS * (gaps and place > 0)) * BIT + 0.5)
    for word in range((bins + 63) // 64):
        split[MASK + word] = 0
    split[MASK] = gaps
    for at in range(1, 1 + (place if is_text or place == 0 else desk.cuts[place])):
        code = desk.order[at] if is_text else at
        split[MASK + (code >> 6)] |= 1 << (code & 63)
