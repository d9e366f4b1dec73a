"""Turning a grown tree into conditions, at the price that the certificate will charge for them."""

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.core.conditions import Condition, IsMissing, OneOf
from occamfit.core.forms.tree import Leaf, Node, Split, Tree
from occamfit.learners.clock import Clock
from occamfit.learners.cuts import GAPS_YES_BITS, Cuts, SortedColumn, gap_bits, set_bits
from occamfit.learners.id3.growing import Grown
from occamfit.learners.id3.kernels import COLUMN, GAPS, HIGH, LABEL, LEAF, LOW, YES
from occamfit.learners.id3.levels import Levels
from occamfit.learners.id3.pruning import Mask
from occamfit.learners.task import Task
from occamfit.tables.table import Column

# So many nodes are named even after the clock has expired, so that there is a tree to certify.
_NODES_ALWAYS_NAMED = 256
_STEPS_OF_OVERHEAD = 200


class _Prices:
    """Prices a column's cuts as they are asked for, until it would be quicker to price them all."""

    def __init__(self, column: Column) -> None:
        self._ladder = SortedColumn(column)
        self._allowance = len(self._ladder.below) // 4
        self._all: Cuts | None = None

    def covering(self, start: int, stop: int) -> tuple[Cuts, int]:
        """Cuts on at least these steps, and the position among them of the first."""
        self._allowance -= stop - start + _STEPS_OF_OVERHEAD
        if self._allowance > 0:
            return self._ladder.priced(np.arange(start, stop)), 0
        self._all = self._all or self._ladder.cuts()
        return self._all, start


class Named:
    """Moves each cut to the cheapest threshold that parts the node's rows in the same way.

    If the clock expires, the splits that are not yet named become leaves.
    """

    def __init__(self, task: Task, levels: Levels, grown: Grown, clock: Clock) -> None:
        self._task, self._levels, self._grown = task, levels, grown
        self._counts: dict[int, Indices] = {}
        self._prices: dict[int, _Prices] = {}
        self._conditions: dict[int, Condition] = {}
        self.bits: Floats = np.zeros(len(grown.nodes))
        self.pointers: Floats = np.ones(len(grown.nodes))
        self.whole = grown.whole
        for at in np.flatnonzero(grown.nodes[:, COLUMN] != LEAF).tolist():
            if at >= _NODES_ALWAYS_NAMED and clock.expired():
                grown.nodes[at:, COLUMN], self.whole = LEAF, False
                break
            clock.report("Choosing thresholds", at / len(grown.nodes))
            self._name(at)

    def tree(self, splits: Mask) -> Tree:
        header = self._task.header
        leaves = [Leaf(label) for label in header.classes]
        lines = enumerate(self._grown.nodes[:, [YES, LABEL]].tolist())
        nodes: list[Node] = [
            Split(self._conditions[at], yes, yes + 1) if splits[at] else leaves[label]
            for at, (yes, label) in lines
        ]
        weights = zip(header.classes, self._task.class_weights, strict=True)
        return Tree(header, tuple(nodes), tuple(weights) if self._task.weighted else ())

    def _name(self, at: int) -> None:
        node, levels, rows = self._grown.nodes[at], self._levels, self._task.table.rows
        column, low, high = int(node[COLUMN]), int(node[LOW]), int(node[HIGH])
        if levels.grid.is_text[column]:
            members = self._grown.members[low:high]
            condition = levels.among(column, members.tolist())
        elif low == 0:
            condition = IsMissing(levels.columns[column].name)
        else:
            if column not in self._prices:
                self._prices[column] = _Prices(levels.columns[column])
            cuts, first = self._prices[column].covering(low - 1, high - 1)
            cheapest = int(cuts.bits[first : first + high - low].argmin())
            condition = cuts.condition(first + cheapest, bool(node[GAPS]))
            self.bits[at] = cuts.bits[first + cheapest]
            node[LOW], node[HIGH] = low + cheapest, low + cheapest + 1
        self._conditions[at] = condition
        if isinstance(condition, IsMissing):
            self.bits[at] = gap_bits(int(self._rows_by_level(column)[0]), rows)
            return
        if isinstance(condition, OneOf):
            counts = self._rows_by_level(column)[members[members > 0]].tolist()
            self.bits[at] = set_bits(condition.categories, counts, rows)
            self.pointers[at] = len(counts)
        self.bits[at] += GAPS_YES_BITS * condition.missing

    def _rows_by_level(self, column: int) -> Indices:
        if column not in self._counts:
            self._counts[column] = np.bincount(self._levels.grid.levels[column])
        return self._counts[column]
