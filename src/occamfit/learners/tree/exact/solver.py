"""Between a task and the branch and bound: prices the cuts, and turns the results into trees."""

import math
from functools import cached_property

import numpy as np

from occamfit.arrays import Indices, Mask
from occamfit.core.conditions import holds
from occamfit.core.forms.tree import Leaf, Node, Split, Tree, TreePrior
from occamfit.core.frequencies import cross_tabulate
from occamfit.learners.portable import dot, exp, log
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.exact.branch_and_bound import CALL_WORK, BranchAndBound
from occamfit.learners.tree.exact.depth_two import CutTree
from occamfit.learners.tree.exact.features import Feature, features_of
from occamfit.learners.tree.exact.sorted_rows import SortedRows, integer_costs, sort_rows
from occamfit.learners.tree.exact.stopping import Stopped, in_time

# Rough nanoseconds: to sort one cell, to price it for a search, and to start that search.
_SORTING_WORK, _PRICING_WORK, _STARTING_WORK = 150, 10, 1_000_000


class ExactSolver:
    """Finds a task's cheapest trees, under any number of costs, from one stock of work."""

    def __init__(self, task: Task, limits: Limits, work: float | None) -> None:
        self.task, self.prior, self._labels = task, TreePrior(task.header), task.table.labels.codes
        rows, columns = task.table.rows, len(task.table.columns)
        self._work = math.inf if work is None else work - _SORTING_WORK * rows * columns
        self._depth_is_free = limits.max_depth is None
        leaves = min(limits.max_leaves or rows, rows)
        self.depth = leaves - 1 if limits.max_depth is None else min(limits.max_depth, leaves - 1)
        # A limit that cannot bind is dropped, since sharing leaves out multiplies the work.
        self.leaves = 1 << self.depth if leaves == rows else min(leaves, 1 << self.depth)

    @cached_property
    def features(self) -> list[Feature]:
        table, clock = self.task.table, self.task.clock
        found = (it for column in table.columns for it in features_of(column, table.labels))
        return list(in_time(found, clock))

    @cached_property
    def fixed(self) -> tuple[float, int]:
        """The bits and pointers that every tree pays for its form and its classes' names."""
        leaf = Tree(self.task.header, (Leaf(self.task.header.classes[0]),))
        return self.prior.fixed_bits(self.task.class_rows), self.task.appraise(leaf).pointers

    def cost(self, tree: Tree, costs: Costs) -> float:
        """Without the fixed part."""
        wrong = self._labels[tree.classify(self.task.table) != self._labels]
        cost = float(
            dot(np.bincount(wrong, minlength=len(costs.class_weights)), costs.class_weights)
        )
        if costs.per_bit or costs.per_pointer:
            figures, (bits, pointers) = self.task.appraise(tree), self.fixed
            cost += costs.per_bit * (figures.bits - bits)
            cost += costs.per_pointer * (figures.pointers - pointers)
        return cost + costs.per_leaf * tree.n_leaves

    def could_finish(self, costs: Costs, best: Tree, searches: int = 1) -> bool:
        """An optimistic guess, which spares a hopeless search its sorting and compiling."""
        if self._work == math.inf:
            return True
        # A tree cannot outgrow the best one's cost. A condition takes about four bits, and the
        # deepest three tenths of the levels have too little budget left to take any time.
        bits, spare = self.prior.split_bits + self.prior.leaf_bits + 4, self.cost(best, costs)
        split = costs.per_leaf + costs.per_pointer + costs.per_bit * bits
        useful = 0.7 * spare / split if split else math.inf if spare else best.n_leaves / 2
        # Each level above the last two tries about six cuts a column.
        rows, columns = self.task.table.rows, len(self.task.table.columns)
        calls = exp(log(6 * columns) * min(max(min(self.depth, useful) - 2, 0), 30))
        return searches * calls * (CALL_WORK + (rows / 4 + 500) * columns**2) <= self._work

    def cheaper_trees(self, costs: Costs, depth: int, budget: float) -> tuple[list[Tree], bool]:
        """Ever cheaper trees that cost less than `budget`, and whether the search finished."""
        try:
            if not self.features:
                return [self.tree(None, costs)], True
            search = self._search(costs)
        except Stopped:
            return [], False
        finished = search.run(depth, self.leaves, budget, self.task.clock)
        self._work -= search.work
        return [self.tree(found, costs) for found in search.trees], finished

    def _search(self, costs: Costs) -> BranchAndBound:
        data, prior, clock = self._data, self.prior, self.task.clock
        split = costs.per_bit * prior.split_bits
        cuts = [(it.cuts, it.prices(costs) + split) for it in in_time(self.features, clock)]
        leaf = costs.per_leaf + costs.per_bit * prior.leaf_bits
        rebate = costs.per_bit * prior.sibling_bits
        whole = integer_costs(data, costs.class_weights, cuts, leaf, rebate, clock)
        self._work -= _STARTING_WORK + _PRICING_WORK * len(data.order)
        return BranchAndBound(data, whole, self._unavoidable(costs), self.task.n_jobs, self._work)

    @cached_property
    def _data(self) -> SortedRows:
        return sort_rows(self.features, self._labels, self.task.clock)

    def _unavoidable(self, costs: Costs) -> Mask:
        """Equivalent points share a leaf, where one class is right. This ends a deep search."""
        if not self._depth_is_free:
            return np.zeros(len(self._labels), np.bool_)
        groups, weights = self._equivalent_points, costs.class_weights
        counts = cross_tabulate(groups, self._labels, (groups.max() + 1, len(weights)))
        return np.asarray((counts * weights).argmax(axis=1)[groups] != self._labels)

    @cached_property
    def _equivalent_points(self) -> Indices:
        """Numbers the groups of rows that no cut separates."""
        groups = np.zeros(len(self._labels), np.intp)
        for feature in in_time(self.features, self.task.clock):
            groups *= len(feature.cuts) + 1
            groups[feature.order] += feature.cuts.searchsorted(np.arange(len(groups)), "right")
            distinct, groups = np.unique(groups, return_inverse=True)
            if len(distinct) == len(groups):
                break
        return groups

    def tree(self, cuts: CutTree, costs: Costs) -> Tree:
        header, size = self.task.header, self.task.table.rows
        parts: list[tuple[CutTree, Indices]] = [(cuts, np.arange(size))]
        nodes: list[Node] = []
        for part, rows in parts:
            if part is None:
                counts = np.bincount(self._labels[rows], minlength=len(header.classes))
                label = header.classes[(counts * costs.class_weights).argmax()]
                nodes.append(Leaf(label, tuple(counts.tolist())))
                continue
            cut, *below = part
            feature, is_left = self.features[cut // size], self._data.position[cut // size] < cut
            left, right = rows[is_left[rows]], rows[~is_left[rows]]
            condition = feature.condition(cut % size, costs, left, right)
            left_is_no = int(not holds(condition, feature.column, left[:1])[0])
            nodes.append(Split(condition, len(parts) + left_is_no, len(parts) + 1 - left_is_no))
            parts += zip(below, (left, right), strict=True)
        return Tree(header, tuple(nodes))
