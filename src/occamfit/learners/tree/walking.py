"""Kernels that take rows down a tree, refitting its splits and growing its leaves on the way."""

from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats
from occamfit.learners.binning import Codes
from occamfit.learners.jit import kernel
from occamfit.learners.tree.nodes import (
    BIT,
    BITS,
    COLUMN,
    LABEL,
    LEAF,
    MASK,
    POINTERS,
    SIZE,
    Integers,
    Nodes,
    Prices,
    RowList,
)
from occamfit.learners.tree.splitting import ERROR, TIE, Data, Desk, best_split, loss

_WORK_BETWEEN_CHECKS = 30_000_000
_NEW = -1
"""In place of a line of the old tree, for rows that have passed its leaves."""


class Plan(NamedTuple):
    """What a walk does beside counting the rows at each node."""

    columns: Integers
    depth: int
    """The most splits on any path."""
    refit: bool
    patience: int
    """How many splits in a row may be grown that do not pay for themselves. -1 grows none."""
    criterion: int
    thrift: float
    """The share of a split's price that counts against its gain when growing."""
    window: int
    """How many of `columns` a growing node sees. The window moves on with each node."""


class Bench(NamedTuple):
    """Room for one entry a row."""

    rows: RowList
    spare: RowList
    labels: RowList
    weights: Floats
    answers: RowList
    stack: Integers
    """Room for `classify`, which needs an entry for each level of a tree."""


@kernel
def walk(
    whole: Data,
    nearby: Data,
    desk: Desk,
    bench: Bench,
    old: Nodes,
    rows: RowList,
    prices: Prices,
    plan: Plan,
    waiting: Integers,
    pending: int,
    new: Nodes,
    count: int,
) -> tuple[int, int, int]:
    """Adds nodes to `new`, all but their sizes, until it is full or the clock is due a look.

    Each pending line of `waiting` is a node to come: the start and stop of its rows, its line in
    `old`, its depth, the unprofitable splits just above it, and whether its rows are in `nearby`.
    They are copied there as soon as they fit, since a few rows scattered over a large table would
    miss the processor's cache at every level. Returns the nodes pending, the nodes in `new`, and
    the work done.
    """
    work = 0
    while 0 < pending < len(waiting) and count < len(new) and work < _WORK_BETWEEN_CHECKS:
        pending -= 1
        start, stop, at, depth, strikes, is_nearby = waiting[pending]
        here, node = rows[start:stop], new[count]
        if not is_nearby and len(here) <= len(nearby.labels) and depth + 1 < plan.depth:
            _bring_near(whole.codes, whole.labels, here, nearby.codes, nearby.labels)
            waiting[pending, 5] = is_nearby = 1
        data = nearby if is_nearby else whole
        first = second = _NEW
        node[COLUMN] = LEAF
        errors = _count(data.labels, here, prices.weights, bench, desk.totals, node)
        work += 200 + 5 * len(here)
        if depth >= plan.depth or errors <= prices.split + prices.leaf - prices.rebate + TIE:
            pass
        elif at != _NEW and old[at, COLUMN] != LEAF:
            first, second = at + 1, at + 1 + old[at + 1, SIZE]
            for field in range(len(node) - len(prices.weights)):
                if field != LABEL:
                    node[field] = old[at, field]
            if plan.refit:
                work += _refit(data, desk, bench, old, at, here, prices, plan.columns, node)
        elif strikes <= plan.patience:
            skipped = count * plan.window % (len(plan.columns) - plan.window + 1)
            columns = plan.columns[skipped : skipped + plan.window]
            pays, spent = _grow(data, desk, bench, here, prices, plan, columns, node)
            strikes, work = 0 if pays else strikes + 1, work + spent
            if strikes > plan.patience:
                node[COLUMN] = LEAF
        if node[COLUMN] != LEAF:
            middle = start + partition(data.codes, node, here, bench.spare)
            if start < middle < stop:
                waiting[pending] = middle, stop, second, depth + 1, strikes, is_nearby
                waiting[pending + 1] = start, middle, first, depth + 1, strikes, is_nearby
                pending += 2
            elif first != _NEW:
                waiting[pending, 2] = first if middle == stop else second
                pending += 1
                continue
            else:
                node[COLUMN] = LEAF
        count += 1
    return pending, count, work


@kernel
def partition(codes: Codes, split: Integers, rows: RowList, spare: RowList) -> int:
    """Moves the first child's rows to the front, and counts them. Both sides keep their order."""
    line, mask = codes[split[COLUMN]], split[MASK:]
    front = back = np.uint64(0)
    for row in rows:
        goes_first = np.uint64(mask[line[row] >> 6] >> (line[row] & 63) & 1)
        rows[front] = spare[back] = row
        front += goes_first
        back += np.uint64(1) - goes_first
    behind = rows[front:]
    for at in range(len(behind)):
        behind[at] = spare[at]
    return len(rows) - len(behind)


@kernel
def classify(
    codes: Codes, nodes: Nodes, root: int, rows: RowList, bench: Bench, answers: RowList
) -> int:
    """Sets `answers[row]` to the label that a subtree gives each row. Returns the work done."""
    mine, stops = bench.rows, bench.stack
    for at in range(len(rows)):
        mine[at] = rows[at]
    start, pending, work = 0, 0, 0
    stops[0] = len(rows)
    for at in range(root, root + nodes[root, SIZE]):
        here = mine[start : stops[pending]]
        work += 30 + 2 * len(here)
        if nodes[at, COLUMN] == LEAF:
            for row in here:
                answers[row] = nodes[at, LABEL]
            start, pending = stops[pending], pending - 1
        else:
            pending += 1
            stops[pending] = start + partition(codes, nodes[at], here, bench.spare)
    return work


@kernel
def _bring_near(
    codes: Codes, labels: RowList, rows: RowList, near_codes: Codes, near_labels: RowList
) -> None:
    """Copies the rows, and renumbers them as their copies."""
    for column in range(len(codes)):
        line, near_line = codes[column], near_codes[column]
        for at in range(len(rows)):
            near_line[at] = line[rows[at]]
    for at in range(len(rows)):
        near_labels[at], rows[at] = labels[rows[at]], at


@kernel
def _count(
    labels: RowList, rows: RowList, weights: Floats, bench: Bench, totals: Floats, node: Integers
) -> float:
    """Fills in a node's counts and label, and lays out its rows' labels. Returns its errors."""
    counts, gathered = node[len(node) - len(weights) :], bench.labels
    for label in range(len(weights)):
        counts[label] = 0
    for at in range(len(rows)):
        gathered[at] = labels[rows[at]]
        counts[gathered[at]] += 1
    size, best = 0.0, 0
    for label in range(len(weights)):
        totals[label] = counts[label] * weights[label]
        size += totals[label]
        if totals[label] > totals[best]:
            best = label
    node[LABEL] = best
    return float(size - totals[best])


@kernel
def _grow(
    data: Data,
    desk: Desk,
    bench: Bench,
    rows: RowList,
    prices: Prices,
    plan: Plan,
    columns: Integers,
    node: Integers,
) -> tuple[bool, int]:
    """Makes a leaf its best split. Returns whether that pays for itself, and the work done."""
    classes, weights, thrift = len(prices.weights), prices.weights, plan.thrift
    labels, gathered = bench.labels, bench.weights
    for at in range(len(rows)):
        gathered[at] = weights[labels[at]]
    unsplit = loss(desk.totals, desk.totals, classes, plan.criterion)
    eased = Prices(weights, 0.0, 0.0, prices.bit * thrift, prices.pointer * thrift, 0.0)
    value, work = best_split(
        data,
        desk,
        rows,
        labels,
        gathered,
        classes,
        columns,
        plan.criterion,
        eased,
        np.inf,
        node,
    )
    return value + thrift * (prices.split + prices.leaf) <= unsplit + TIE, work


@kernel
def _refit(
    data: Data,
    desk: Desk,
    bench: Bench,
    old: Nodes,
    at: int,
    rows: RowList,
    prices: Prices,
    columns: Integers,
    node: Integers,
) -> int:
    """Makes a split the best one for its two subtrees, or has it send every row to one of them.

    This is the step of tree alternating optimisation (Carreira-Perpiñán and Tavallali, 2018): only
    rows that just one subtree gets right have a say, so it is a stump on two classes.
    """
    first, second = at + 1, at + 1 + old[at + 1, SIZE]
    work = classify(data.codes, old, first, rows, bench, bench.answers[0])
    work += classify(data.codes, old, second, rows, bench, bench.answers[1])
    voters = _gather_voters(data.labels, rows, prices.weights, bench, desk.totals)
    for_first, for_second = desk.totals[0], desk.totals[1]
    bar = _misrouted(data.codes, node, voters, bench) + constant_price(node, prices)
    # As literals, these two would have `best_split` compiled a second time.
    two, errors = int(np.int64(2)), int(np.int64(ERROR))
    sides, weights = bench.labels, bench.weights
    value, spent = best_split(
        data, desk, voters, sides, weights, two, columns, errors, prices, bar, node
    )
    only_first = for_second - _subtree_price(old, second, prices) - prices.split
    only_second = for_first - _subtree_price(old, first, prices) - prices.split
    words = node[MASK : len(node) - len(prices.weights)]
    if min(only_first, only_second) < value - TIE:
        for word in range(len(words)):
            words[word] = -1 if only_first <= only_second else 0
    elif value < bar and 2 * _misrouted(data.codes, node, voters, bench) > for_first + for_second:
        for word in range(len(words)):
            words[word] = ~words[word]
    return work + spent + 6 * len(rows)


@kernel
def _gather_voters(
    labels: RowList, rows: RowList, weights: Floats, bench: Bench, totals: Floats
) -> RowList:
    """The rows that just one subtree gets right. Their labels become 0 or 1, for that subtree."""
    voters, sides, gathered, answers = bench.rows, bench.labels, bench.weights, bench.answers
    count = np.uint64(0)
    for row in rows:
        second_is_right = answers[1, row] == labels[row]
        voters[count], sides[count], gathered[count] = row, second_is_right, weights[labels[row]]
        count += np.uint64((answers[0, row] == labels[row]) != second_is_right)
    size, for_second = 0.0, 0.0
    for at in range(count):
        size += gathered[at]
        for_second += gathered[at] * sides[at]
    totals[0], totals[1] = size - for_second, for_second
    return voters[:count]


@kernel
def _misrouted(codes: Codes, split: Integers, voters: RowList, bench: Bench) -> float:
    line, mask, sides, weights = codes[split[COLUMN]], split[MASK:], bench.labels, bench.weights
    total = 0.0
    for at in range(len(voters)):
        code = line[voters[at]]
        total += weights[at] * (mask[code >> 6] >> (code & 63) & 1 == sides[at])
    return total


@kernel
def constant_price(split: Integers, prices: Prices) -> float:
    return float(prices.bit * split[BITS] / BIT + prices.pointer * split[POINTERS])


@kernel
def _subtree_price(nodes: Nodes, root: int, prices: Prices) -> float:
    total = prices.leaf
    for at in range(root, root + nodes[root, SIZE]):
        if nodes[at, COLUMN] != LEAF:
            total += prices.split + prices.leaf + constant_price(nodes[at], prices)
    return total
