"""Growing a tree level by level, and sending rows down it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats
from occamfit.learners.id3.entries import (
    TIE,
    Bench,
    Small,
    Words,
    best_cut,
    list_entries,
    list_members,
    order_by_share,
    rotate_gaps,
)
from occamfit.learners.jit import kernel

COLUMN, LOW, HIGH, GAPS, YES, LABEL, DEPTH, START, STOP = range(9)
"""A node's fields. On an ordered column the node's rows have no level between LOW and HIGH, and the
cut lies midway. On a text column the levels that say "yes" are `members[LOW:HIGH]`, rising. GAPS is
the answer for a gap. The "no" child follows the YES child. Its rows are `rows[START:STOP]`."""
FIELDS = 9
DONE, NODES, MEMBERS, RANDOM = range(4)
"""A grower's state: the nodes searched, the nodes made, the members listed, and the last draw."""
LEAF = -1
RANDOM_MODULUS = 2**31 - 1


class Grid(NamedTuple):
    """A table as whole numbers. Level 0 is a gap; a text column's last level is "any other"."""

    levels: Small
    """For each column and row."""
    sizes: Words
    is_text: NDArray[np.bool_]
    labels: Small
    regular: int
    """Columns from here on are searched only if no earlier one can split the node."""


class Rule(NamedTuple):
    gain: int
    max_depth: int
    drawn: int
    """How many random columns to search at a node. Zero means all of them, in order."""


@kernel
def grow_some(
    grid: Grid,
    rule: Rule,
    bench: Bench,
    rows: Small,
    masses: Floats,
    nodes: Small,
    members: Small,
    state: Words,
    work: int,
) -> None:
    """Searches nodes in order, until the work is spent or `members` may be too short."""
    room = len(members) - len(rows)
    while state[DONE] < state[NODES] and work > 0 and state[MEMBERS] <= room:
        node = nodes[state[DONE]]
        state[DONE] += 1
        own = rows[node[START] : node[STOP]]
        classes = _gather(grid.labels, own, masses, bench, node)
        if classes == 1 or node[DEPTH] == rule.max_depth:
            continue
        work -= len(own) * _choose_split(grid, rule, bench, own, classes, node, members, state)
        if node[COLUMN] == LEAF:
            continue
        node[YES] = state[NODES]
        state[NODES] += 2
        yes, no = nodes[node[YES]], nodes[node[YES] + 1]
        yes[DEPTH] = no[DEPTH] = node[DEPTH] + 1
        yes[LABEL] = no[LABEL] = node[LABEL]
        _hand_down(grid, nodes, state[DONE] - 1, members, own, bench.spare)


@kernel
def descend(
    grid: Grid,
    nodes: Small,
    members: Small,
    rows: Small,
    masses: Floats,
    spare: Words,
    ballots: NDArray[np.int16],
    losses: Floats,
) -> None:
    """Gives each of these rows its leaf's label, and each node the mass that it would mislabel."""
    nodes[0, STOP] = len(rows)
    for at in range(len(nodes)):
        node = nodes[at]
        own, label, loss = rows[node[START] : node[STOP]], node[LABEL], 0.0
        for index in range(len(own)):
            loss += masses[own[index]] * (grid.labels[own[index]] != label)
        losses[at] = loss
        if node[COLUMN] != LEAF:
            _hand_down(grid, nodes, at, members, own, spare)
            continue
        for index in range(len(own)):
            ballots[own[index]] = label


@kernel
def _is_member(level: int, members: Small, low: int, high: int) -> bool:
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if members[middle] <= level else (low, middle)
    found: bool = members[low] == level
    return found


@kernel
def _hand_down(grid: Grid, nodes: Small, at: int, members: Small, own: Small, spare: Words) -> None:
    """Shares a split's rows between its children, keeping their order."""
    node, ahead = nodes[at], 0
    levels, is_text = grid.levels[node[COLUMN]], grid.is_text[node[COLUMN]]
    low, high, gaps = node[LOW], node[HIGH], node[GAPS]
    for index in range(len(own)):
        row = own[np.uint32(ahead)] = spare[np.uint32(index - ahead)] = own[index]
        level = levels[np.uint32(row)]
        if is_text:
            ahead += _is_member(level, members, low, high)
        else:
            ahead += (level <= (low + high) // 2) & ((level > 0) | (gaps > 0))
    for index in range(ahead, len(own)):
        own[index] = spare[index - ahead]
    yes, no, middle = nodes[node[YES]], nodes[node[YES] + 1], node[START] + ahead
    yes[START], yes[STOP], no[START], no[STOP] = node[START], middle, middle, node[STOP]


@kernel
def _gather(labels: Small, own: Small, masses: Floats, bench: Bench, node: Small) -> int:
    """Labels the node, lays out its rows with that label as class 0, and counts its classes."""
    sums, numbering = bench.sums, bench.numbering
    sums[:] = 0.0
    for index in range(len(own)):
        bench.masses[index] = masses[own[index]]
        sums[labels[own[index]]] += masses[own[index]]
    heaviest, classes = 0, 1
    for label in range(len(sums)):
        if sums[label] > sums[heaviest] * (1 + TIE):
            heaviest = label
    for label in range(len(sums)):
        numbering[label] = 0 if label == heaviest else classes
        classes += label != heaviest and sums[label] > 0
    for index in range(len(own)):
        bench.labels[index] = numbering[labels[own[index]]]
    node[LABEL] = heaviest
    return classes


@kernel
def _choose_split(
    grid: Grid,
    rule: Rule,
    bench: Bench,
    own: Small,
    classes: int,
    node: Small,
    members: Small,
    state: Words,
) -> int:
    """Writes the best split into the node, if it has any. Returns how many columns were read."""
    columns, entries = bench.columns, bench.entries
    best, searched, read = -math.inf, 0, 0
    while read < len(columns) and not (
        searched and (searched == rule.drawn or read == grid.regular)
    ):
        if rule.drawn:
            # The generator of Park, Miller and Stockmeyer (1993).
            state[RANDOM] = state[RANDOM] * 48271 % RANDOM_MODULUS
            other = read + state[RANDOM] % (len(columns) - read)
            columns[read], columns[other] = columns[other], columns[read]
        column, read = columns[read], read + 1
        size = grid.sizes[column]
        count = list_entries(grid.levels[column], size, own, classes, bench)
        if entries[0] >> 32 == entries[count - 1] >> 32:
            continue
        searched += 1
        has_gaps = entries[0] >> 32 == 0 and not grid.is_text[column]
        if grid.is_text[column]:
            order_by_share(count, bench)
        for gaps_say_yes in range(1 + has_gaps):
            if has_gaps:
                rotate_gaps(entries, count, bench.spare)
            score, cut, lean, tie = best_cut(count, classes, rule.gain, bench)
            if score <= best + tie:
                continue
            best, node[COLUMN] = score, column
            node[LOW], node[HIGH] = entries[cut - 1] >> 32, entries[cut] >> 32
            node[GAPS] = gaps_say_yes if has_gaps else rule.drawn > 0 and lean > 0
            if grid.is_text[column]:
                node[LOW] = state[MEMBERS]
                listed = list_members(cut, count, lean, size - 1, bench)
                node[HIGH] = node[LOW] + listed
                for index in range(listed):
                    members[node[LOW] + index] = entries[index] >> 32
            elif node[LOW] == 0 or node[HIGH] == 0:
                node[LOW], node[HIGH], node[GAPS] = 0, 1, 1
    if searched and grid.is_text[node[COLUMN]]:
        state[MEMBERS] = node[HIGH]
    return read
