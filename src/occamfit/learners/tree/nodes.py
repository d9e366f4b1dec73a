"""A tree under search: one line of integers a node, depth first, so that a subtree is a slice.

A split sends a row to its first child if the row's bin is in the split's mask. The first child is
the next line, and the second child follows the first child's subtree.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats

Nodes = NDArray[np.int64]
Integers = NDArray[np.int64]
RowList = NDArray[np.uint32]

COLUMN, SIZE, LABEL, POINTERS, BITS, MASK = range(6)
"""A line's fields. The mask takes several words, and the line ends with each class's rows."""

LEAF = -1
"""The column of a leaf."""
BIT = 1 << 24
"""The field BITS holds the bits of the split's constant, times this."""
UNLIMITED = 1 << 40


class Prices(NamedTuple):
    """`Costs` as the kernels need them, in errors."""

    weights: Floats
    leaf: float
    split: float
    """A split's node and column, without its constant."""
    bit: float
    pointer: float
    rebate: float
    """Comes off a split between two leaves of different classes."""


def children(nodes: Nodes) -> tuple[Nodes, Nodes]:
    second = 1 + nodes[1, SIZE]
    return nodes[1:second], nodes[second:]


def join(split: Integers, first: Nodes, second: Nodes) -> Nodes:
    nodes = np.concatenate((split[None], first, second))
    nodes[0, SIZE] = len(nodes)
    return nodes


def count_leaves(nodes: Nodes) -> int:
    return (len(nodes) + 1) // 2


def mask_of(node: Integers, bins: int) -> NDArray[np.bool_]:
    """For each bin, whether it goes to the first child."""
    every = np.arange(bins)
    return ((node[MASK + (every >> 6)] >> (every & 63)) & 1).astype(np.bool_)


def set_mask(node: Integers, goes_first: NDArray[np.bool_]) -> None:
    padded = np.append(goes_first, np.zeros(-len(goes_first) % 64, dtype=np.bool_))
    words = np.packbits(padded, bitorder="little").view("<i8")
    node[MASK : MASK + len(words)] = words
