"""Between the table and the arrays: turns costs into prices, and shapes into trees."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from occamfit.arrays import Indices
from occamfit.core.conditions import holds
from occamfit.core.forms.tree import Leaf, Node, Split, Tree, TreePrior
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.exact.candidates import Family, families_of
from occamfit.learners.tree.exact.engine import Engine
from occamfit.learners.tree.exact.grid import Prices
from occamfit.learners.tree.exact.search import Shape
from occamfit.learners.tree.exact.stopping import Stopped, check

_WORK_PER_CELL = 150


class Prover:
    """Finds a task's cheapest trees, under any number of costs, from one stock of work."""

    def __init__(self, task: Task, work: float | None) -> None:
        self.task = task
        self.setup_work = _WORK_PER_CELL * task.table.rows * len(task.table.columns)
        self._work = None if work is None else work - self.setup_work
        self._labels, self._classes = task.table.labels.codes, len(task.header.classes)
        self.leaf_bits = 1 + math.log2(self._classes)
        self.split_bits = 1 + math.log2(max(task.header.columns_considered, 1))
        """Beside those of its condition."""

    @cached_property
    def families(self) -> list[Family]:
        found = []
        for column in self.task.table.columns:
            check(self.task.clock)
            found += families_of(column, self.task.table.labels)
        return found

    @cached_property
    def engine(self) -> Engine:
        axes, task = [family.axis for family in self.families], self.task
        return Engine(axes, self._labels, self._classes, task.clock, task.n_jobs, self._work)

    def lone_leaf(self, costs: Costs) -> Tree:
        return self._tree(None, costs)

    def cost(self, tree: Tree, costs: Costs) -> float:
        wrong = self._labels[tree.classify(self.task.table) != self._labels]
        cost = float(np.bincount(wrong, minlength=self._classes) @ costs.class_weights)
        if costs.per_bit or costs.per_pointer:
            figures = self.task.appraise(tree)
            cost += costs.per_bit * figures.bits + costs.per_pointer * figures.pointers
        return cost + costs.per_leaf * tree.n_leaves

    def cheaper_trees(self, costs: Costs, limits: Limits, budget: float) -> tuple[list[Tree], bool]:
        """Ever cheaper trees that cost less than `budget`, and whether the search finished."""
        try:
            prices = self._prices(costs)
            # Every tree pays the same for its form and class names, so the search leaves that out.
            budget -= self.fixed_cost(costs)
            outcome = self.engine.solve(prices, limits, budget)
        except Stopped:
            return [], False
        return [self._tree(shape, costs) for shape in outcome.shapes], outcome.finished

    def fixed_cost(self, costs: Costs) -> float:
        bits, pointers = self.overhead if costs.per_bit or costs.per_pointer else (0, 0)
        return costs.per_bit * bits + costs.per_pointer * pointers

    @cached_property
    def overhead(self) -> tuple[float, int]:
        """The bits and pointers of a tree with no nodes."""
        figures = self.task.appraise(Tree(self.task.header, (Leaf(self.task.header.classes[0]),)))
        return figures.bits - self.leaf_bits, figures.pointers

    def _prices(self, costs: Costs) -> Prices:
        cuts = []
        for family in self.families:
            check(self.task.clock)
            cuts.append(family.prices(costs) + costs.per_bit * self.split_bits)
        leaf = costs.per_leaf + costs.per_bit * self.leaf_bits
        return Prices(costs.class_weights, cuts, leaf, costs.per_bit * self.twig_bits)

    @property
    def twig_bits(self) -> float:
        """What two sibling leaves save by having different classes."""
        return math.log2(self._classes * TreePrior(self.task.header).second_sibling(False))

    def _tree(self, shape: Shape, costs: Costs) -> Tree:
        table = self.task.table
        parts: list[tuple[Shape, Indices]] = [(shape, np.arange(table.rows))]
        nodes: list[Node] = []
        for part, rows in parts:
            if part is None:
                nodes.append(self._leaf(rows, costs.class_weights))
                continue
            cut, *below = part
            axis = cut // table.rows
            family, goes_left = self.families[axis], self.engine.layout.position[axis, rows] < cut
            left, right = rows[goes_left], rows[~goes_left]
            condition = family.condition(cut % table.rows, costs, left, right)
            left_is_no = int(not holds(condition, family.column, left[:1])[0])
            nodes.append(Split(condition, len(parts) + left_is_no, len(parts) + 1 - left_is_no))
            parts += zip(below, (left, right), strict=True)
        return Tree(self.task.header, tuple(nodes))

    def _leaf(self, rows: Indices, weights: Sequence[float]) -> Leaf:
        counts = np.bincount(self._labels[rows], minlength=self._classes)
        return Leaf(self.task.header.classes[(counts * weights).argmax()], tuple(counts.tolist()))
