"""ID3's two ways to choose a pruning."""

import numpy as np

from occamfit.core.frequencies import cross_tabulate
from occamfit.core.record import FrontierPoint
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.greedy.dataset import Dataset
from occamfit.learners.tree.greedy.grower import Grower
from occamfit.learners.tree.greedy.nodes import LABEL, SIZE, Nodes, RowList
from occamfit.learners.tree.greedy.pruner import prune
from occamfit.learners.tree.local.goals import ErrorBound, Figures


def by_reduced_error(grower: Grower, nodes: Nodes, rows: RowList, costs: Costs) -> Nodes:
    """The smallest of the prunings with the fewest errors on these other rows."""
    dataset, positions = grower.dataset, np.arange(len(nodes))
    numbered = nodes.copy()
    numbered[:, LABEL] = positions
    shape, prices = (len(nodes) + 1, dataset.classes), dataset.prices(costs)
    leaves = grower.predict(numbered, rows)
    before = cross_tabulate(leaves + 1, dataset.data.labels[rows], shape).cumsum(axis=0)
    weights = (before[positions + nodes[:, SIZE]] - before[:-1]) * prices.weights
    errors = weights.sum(axis=1) - weights[positions, nodes[:, LABEL]]
    return prune(nodes, prices, errors=errors).nodes


def by_bound(task: Task, dataset: Dataset, nodes: Nodes) -> tuple[Nodes, list[FrontierPoint]]:
    """The pruning with the least bound among the vertices of the hull of errors and bits, and the
    vertices that were met. Each chord's slope gives the price of a bit that finds the next."""
    goal, met = ErrorBound(task), dict[int, tuple[Nodes, Figures]]()

    def pruned(nodes: Nodes, per_bit: float) -> int:
        nodes = prune(nodes, dataset.prices(Costs(task.class_weights, per_bit=per_bit))).nodes
        figures = Figures.of(nodes, dataset.prior, dataset.classes)
        errors = np.multiply(figures.errors, task.class_weights)
        met.setdefault(figures.leaves, (nodes, figures._replace(errors=errors)))
        return figures.leaves

    # No split saves as many errors as there are rows.
    chords, least = [(pruned(nodes, dataset.rows), pruned(nodes, 0.0))], 1.0
    while chords:
        sizes = chords.pop()
        (_, small), (nodes, large) = map(met.__getitem__, sizes)
        least = min(least, goal.score(small), goal.score(large))
        if small is large or goal.score(small._replace(errors=large.errors)) >= least:
            continue
        slope = (small.errors - large.errors).sum() / (large.bits - small.bits)
        if sizes[0] < (between := pruned(nodes, slope)) < sizes[1]:
            chords += (between, sizes[1]), (sizes[0], between)
    points = [goal.point(met[leaves][1]) for leaves in sorted(met)]
    return met[min(points, key=lambda point: point.bound).leaves][0], points
