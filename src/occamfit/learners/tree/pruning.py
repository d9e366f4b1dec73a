"""The cheapest pruning of a tree. It needs only the nodes' counts, never the rows."""

import numpy as np

from occamfit.arrays import Floats
from occamfit.learners.jit import kernel
from occamfit.learners.tree.nodes import (
    COLUMN,
    LABEL,
    LEAF,
    SIZE,
    Integers,
    Nodes,
    Prices,
    count_leaves,
)
from occamfit.learners.tree.splitting import TIE
from occamfit.learners.tree.walking import constant_price


def prune(nodes: Nodes, prices: Prices, most_leaves: int) -> tuple[Nodes, float]:
    """A new tree, relabelled under the prices' weights, and its cost. Ties go to the leaf."""
    nodes = nodes.copy()
    as_leaves, costs = np.empty(len(nodes)), np.empty(len(nodes))
    _relabel(nodes, prices, as_leaves)
    _cut_back(nodes, prices, as_leaves, costs)
    nodes = nodes[: _compact(nodes)]
    if count_leaves(nodes) <= most_leaves:
        return nodes, float(costs[0])
    _relabel(nodes, prices, as_leaves)
    room = np.minimum((nodes[:, SIZE] + 1) // 2, most_leaves)
    starts = np.cumsum(np.append(0, room))
    costs, shares = np.empty(starts[-1]), np.zeros(starts[-1], dtype=np.int64)
    _tabulate(nodes, prices, as_leaves, starts, costs, shares)
    room[0] = 1 + np.argmax(costs[: room[0]] <= costs[: room[0]].min() + TIE)
    _hand_down(nodes, starts, shares, room)
    return nodes[: _compact(nodes)], float(costs[room[0] - 1])


@kernel
def _relabel(nodes: Nodes, prices: Prices, as_leaves: Floats) -> None:
    """Sets every node's label and size, and works out what it would cost as a leaf."""
    weights = prices.weights
    for at in range(len(nodes) - 1, -1, -1):
        total, most = 0.0, -1.0
        for label in range(len(weights)):
            weight = weights[label] * nodes[at, label - len(weights)]
            total += weight
            if weight > most:
                most, nodes[at, LABEL] = weight, label
        as_leaves[at] = total - most + prices.leaf
        _set_size(nodes, at)


@kernel
def _set_size(nodes: Nodes, at: int) -> None:
    nodes[at, SIZE] = 1
    if nodes[at, COLUMN] != LEAF:
        nodes[at, SIZE] += nodes[at + 1, SIZE] + nodes[at + 1 + nodes[at + 1, SIZE], SIZE]


@kernel
def _cut_back(nodes: Nodes, prices: Prices, as_leaves: Floats, costs: Floats) -> None:
    for at in range(len(nodes) - 1, -1, -1):
        costs[at] = as_leaves[at]
        if nodes[at, COLUMN] == LEAF:
            continue
        first, second = at + 1, at + 1 + nodes[at + 1, SIZE]
        below = costs[first] + costs[second]
        twig = as_leaves[first] + as_leaves[second] - prices.rebate
        if nodes[first, LABEL] != nodes[second, LABEL] and twig <= below:
            below = twig
            nodes[first, COLUMN] = nodes[second, COLUMN] = LEAF
        below += prices.split + constant_price(nodes[at], prices)
        if below < costs[at] - TIE:
            costs[at] = below
        else:
            nodes[at, COLUMN] = LEAF


@kernel
def _compact(nodes: Nodes) -> int:
    """Drops what lies under the new leaves, and returns how many nodes remain."""
    at = count = 0
    while at < len(nodes):
        for field in range(nodes.shape[1]):
            nodes[count, field] = nodes[at, field]
        at += nodes[at, SIZE] if nodes[at, COLUMN] == LEAF else 1
        count += 1
    for at in range(count - 1, -1, -1):
        _set_size(nodes, at)
    return count


@kernel
def _tabulate(
    nodes: Nodes,
    prices: Prices,
    as_leaves: Floats,
    starts: Integers,
    costs: Floats,
    shares: Integers,
) -> None:
    """For each node and number of leaves: the least cost, and its first child's share of them."""
    for at in range(len(nodes) - 1, -1, -1):
        costs[starts[at]] = as_leaves[at]
        for leaves in range(2, starts[at + 1] - starts[at] + 1):
            first, second = at + 1, at + 1 + nodes[at + 1, SIZE]
            best, entry = np.inf, starts[at] + leaves - 1
            fewest = max(1, leaves - (starts[second + 1] - starts[second]))
            for share in range(fewest, min(leaves - 1, starts[first + 1] - starts[first]) + 1):
                cost = costs[starts[first] + share - 1] + costs[starts[second] + leaves - share - 1]
                if cost < best - TIE:
                    best, shares[entry] = cost, share
            if leaves == 2 and nodes[first, LABEL] != nodes[second, LABEL]:
                best -= prices.rebate
            costs[entry] = best + prices.split + constant_price(nodes[at], prices)


@kernel
def _hand_down(nodes: Nodes, starts: Integers, shares: Integers, leaves: Integers) -> None:
    at = 0
    while at < len(nodes):
        if leaves[at] == 1:
            nodes[at, COLUMN] = LEAF
            at += nodes[at, SIZE]
        else:
            leaves[at + 1] = shares[starts[at] + leaves[at] - 1]
            leaves[at + 1 + nodes[at + 1, SIZE]] = leaves[at] - leaves[at + 1]
            at += 1
