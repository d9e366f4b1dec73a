"""A task in the kernels' terms, and the way back from nodes to a tree."""

import math
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from occamfit.core.forms.tree import Leaf, Node, Split, Tree, TreePrior
from occamfit.core.header import Header
from occamfit.learners.binning import Binning, Bins, bin_columns
from occamfit.learners.cuts import set_size_bits
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.nodes import (
    COLUMN,
    LABEL,
    LEAF,
    MASK,
    SIZE,
    Integers,
    Nodes,
    Prices,
    mask_of,
)
from occamfit.learners.tree.splitting import Data
from occamfit.tables.text import looks_typed

_FEWEST_CUTS, _MOST_CUTS = 255, 4095
# Weights are multiples of this, so that their sums are exact and row order changes nothing.
_WEIGHT_STEP = 2.0**-20


@dataclass(frozen=True, eq=False)
class Problem:
    header: Header
    binnings: tuple[Binning, ...]
    data: Data
    columns: Integers
    """Those worth searching: not constant, and no copy of an earlier one."""

    @classmethod
    def of(cls, task: Task, scan_work: float = 1e7) -> "Problem":
        """Small tables get more cuts: as many as a full tree scans in about `scan_work` steps."""
        table = task.table
        affordable = int(scan_work / (table.rows * task.header.columns_considered))
        most_cuts = min(max(affordable, _FEWEST_CUTS), _MOST_CUTS)
        bins = bin_columns(table.columns, most_cuts, task.clock)
        return cls.on(task, bins, _distinct_columns(bins))

    @classmethod
    def on(cls, task: Task, bins: Bins, columns: Integers) -> "Problem":
        first_bin = np.cumsum([0, *map(len, bins.columns)])
        typed = np.zeros(first_bin[-1], dtype=np.bool_)
        for first, binning in zip(first_bin, bins.columns, strict=False):
            if keys := binning.categories:
                typed[first + 1 : first + 1 + len(keys)] = list(map(looks_typed, keys))
        largest_set = max(len(binning.categories) for binning in bins.columns)
        data = Data(
            bins.codes,
            task.table.labels.codes.astype(np.uint32),
            first_bin,
            np.array([binning.cuts is None for binning in bins.columns]),
            np.concatenate([binning.bits for binning in bins.columns]),
            typed,
            np.array([set_size_bits(size, False) for size in range(largest_set + 1)]),
        )
        return cls(task.header, bins.columns, data, columns)

    @property
    def rows(self) -> int:
        return len(self.data.labels)

    @property
    def classes(self) -> int:
        return len(self.header.classes)

    @property
    def most_bins(self) -> int:
        return int(np.diff(self.data.first_bin).max())

    @property
    def node_width(self) -> int:
        return MASK + (self.most_bins + 63) // 64 + self.classes

    @property
    def shape_bits(self) -> tuple[float, float, float]:
        """A leaf's bits, a split's beside its constant, and what two unlike sibling leaves save."""
        twins = math.log2(self.classes * TreePrior(self.header).second_sibling(False))
        return 1 + math.log2(self.classes), 1 + math.log2(self.header.columns_considered), twins

    def prices(self, costs: Costs) -> Prices:
        leaf, split, twins = (costs.per_bit * bits for bits in self.shape_bits)
        steps = np.rint(np.array(costs.class_weights) / _WEIGHT_STEP).clip(min=1)
        per_bit, per_pointer = float(costs.per_bit), float(costs.per_pointer)
        return Prices(
            steps * _WEIGHT_STEP, costs.per_leaf + leaf, split, per_bit, per_pointer, twins
        )

    def tree(self, nodes: Nodes) -> Tree:
        classes = self.header.classes
        built: list[Node] = []
        for at, node in enumerate(nodes):
            if node[COLUMN] == LEAF:
                built.append(Leaf(classes[node[LABEL]]))
                continue
            binning = self.binnings[node[COLUMN]]
            mask, ways = mask_of(node, len(binning)), (at + 1, at + 1 + int(nodes[at + 1, SIZE]))
            # No condition holds on the last bin, so a mask that has it is the "no" side.
            if mask[-1]:
                mask, ways = ~mask, ways[::-1]
            built.append(Split(binning.condition(mask), *ways))
        return Tree(self.header, tuple(built))


def _distinct_columns(bins: Bins) -> Integers:
    earlier: dict[bytes, list[int]] = {}
    kept = []
    for index, (binning, codes) in enumerate(zip(bins.columns, bins.codes, strict=True)):
        alike = earlier.setdefault(
            blake2b(binning.bits.tobytes() + codes[:999].tobytes()).digest(), []
        )
        if codes.min() < codes.max() and not any((bins.codes[it] == codes).all() for it in alike):
            alike.append(index)
            kept.append(index)
    return np.array(kept, dtype=np.int64)
