"""The kernels against plain twins, and the search's own reckoning against the core's."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

from occamfit.core.bounds import confidence_nats
from occamfit.core.conditions import IsMissing, OneOf, holds
from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.learners.cuts import SortedColumn
from occamfit.learners.task import Task
from occamfit.learners.tree import engine as engine_module
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.engine import Engine, Growth
from occamfit.learners.tree.goals import ErrorBound, RecallBounds, figures_of, slope_at
from occamfit.learners.tree.nodes import COLUMN, LEAF, SIZE, UNLIMITED, children, count_leaves, join
from occamfit.learners.tree.problem import Problem
from occamfit.learners.tree.splitting import ENTROPY, ERROR, GINI, loss
from occamfit.tables.frames import from_frame

FREELY = Growth(GINI, thrift=0.0, patience=UNLIMITED)


def mixed_task(seed, rows=60, classes=2):
    random = np.random.default_rng(seed)
    x, day, kind = random.normal(size=rows).round(1), *random.integers(0, [[700], [4]], (2, rows))
    frame = pl.DataFrame(
        {
            "x": np.where(random.random(rows) < 0.2, np.nan, x),
            "day": np.datetime64("2023-01-01") + day.astype("m8[D]"),
            "kind": [None if random.random() < 0.15 else "abcd"[code] for code in kind],
        }
    )
    score = x + day / 350 + 1.5 * (kind % 2) + random.normal(size=rows) / 2
    return Task.of(from_frame(frame, score.argsort().argsort() * classes // rows))


def set_up(task, costs, limits=None):
    problem = Problem.of(task)
    engine = Engine(problem, task.clock)
    return problem, engine, engine.root(limits or Limits()), problem.prices(costs)


def true_cost(task, tree, costs):
    """By the core's count, without the bits and pointers that every tree pays alike."""
    figures, bare = task.appraise(tree), task.appraise(Tree(task.header, (Leaf(0),)))
    confusion = figures.counts.confusion[:-1]
    errors = (confusion.sum(axis=1) - confusion.diagonal()) @ costs.class_weights
    bits = figures.bits - bare.bits + bare.bit_costs["shape"] + bare.bit_costs["leaves"]
    prices = costs.per_bit * bits + costs.per_pointer * (figures.pointers - bare.pointers)
    return errors + prices + costs.per_leaf * tree.n_leaves


def every_condition(table):
    for column in table.columns:
        if column.gaps().any():
            yield IsMissing(column.name)
        for missing in False, True:
            if column.kind == "text":
                for size in range(1, len(column.categories) + 1):
                    for keys in combinations(column.categories, size):
                        yield OneOf(column.name, keys, missing)
            else:
                cuts = SortedColumn(column).cuts()
                yield from (cuts.condition(index, missing) for index in range(len(cuts)))


def test_losses_are_the_textbook_ones():
    left, right = np.array([3.0, 0, 2.5]), np.array([1.0, 4000, 2])
    twins = {
        ERROR: lambda shares: 1 - shares.max(),
        GINI: lambda shares: 1 - shares @ shares,
        ENTROPY: lambda shares: -shares[shares > 0] @ np.log2(shares[shares > 0]) / 2,
    }
    for criterion, impurity in twins.items():
        expected = sum(side.sum() * impurity(side / side.sum()) for side in (left, right))
        assert loss(left, left + right, 3, criterion) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_the_best_stump_is_that_of_brute_force(seed):
    task, costs = mixed_task(seed, rows=40), Costs((1.0, 1.5), 0.1, 0.2 * (seed % 3), 0.25)
    problem, engine, site, prices = set_up(task, costs, Limits(max_depth=1))
    found = engine.grow(engine.leaf, site, prices, Growth(ERROR, 1.0, UNLIMITED))
    trees = [Tree(task.header, (Leaf(label),)) for label in (0, 1)]
    for condition in every_condition(task.table):
        for label in 0, 1:
            trees.append(Tree(task.header, (Split(condition, 1, 2), Leaf(label), Leaf(1 - label))))
    assert found.cost == pytest.approx(min(true_cost(task, tree, costs) for tree in trees))
    assert found.cost == pytest.approx(true_cost(task, problem.tree(found.nodes), costs))


@pytest.mark.parametrize("seed", range(4))
def test_refitting_finds_the_best_root_for_its_subtrees(seed):
    task, costs = mixed_task(seed, classes=3), Costs((1.0, 2.0, 0.5))
    problem, engine, site, prices = set_up(task, costs, Limits(max_depth=2))
    grown = engine.grow(engine.leaf, site, prices, FREELY)
    labels = task.table.labels.codes
    first, second = (
        (problem.tree(child).classify(task.table) != labels) * prices.weights[labels]
        for child in children(grown.nodes)
    )
    sides = [holds(it, task.table.by_name[it.column]) for it in every_condition(task.table)]
    best = min(
        np.where(side ^ flip, first, second).sum() for side in sides for flip in (False, True)
    )
    refitted = engine.refit(grown, site, prices, sweeps=1)
    assert refitted.cost <= best + 1e-9
    assert refitted.cost == pytest.approx(true_cost(task, problem.tree(refitted.nodes), costs))


def prunings(nodes):
    leaf = nodes[:1].copy()
    leaf[0, [COLUMN, SIZE]] = LEAF, 1
    yield leaf
    if len(nodes) > 1:
        first, second = (list(prunings(child)) for child in children(nodes))
        yield from (join(nodes[0], yes, no) for yes in first for no in second)


@pytest.mark.parametrize("most", [None, 1, 2, 3, 5])
@pytest.mark.parametrize("seed", range(2))
def test_pruning_is_the_best_of_all_prunings(seed, most):
    task, costs = mixed_task(seed, rows=120, classes=3), Costs((1.0,) * 3, 0.2, 0.05, 0.1)
    problem, engine, site, prices = set_up(task, costs, Limits(3))
    full = engine.grow(engine.leaf, site, problem.prices(Costs(costs.class_weights)), FREELY).nodes
    pruned = engine.prune(full, site._replace(leaves=most or UNLIMITED), prices)
    allowed = [nodes for nodes in prunings(full) if count_leaves(nodes) <= (most or 8)]
    assert pruned.cost == pytest.approx(
        min(true_cost(task, problem.tree(it), costs) for it in allowed)
    )
    assert pruned.cost == pytest.approx(true_cost(task, problem.tree(pruned.nodes), costs))


@pytest.mark.parametrize("classes", [2, 4])
def test_the_search_reckons_as_the_core_does(classes):
    task = mixed_task(7, rows=400, classes=classes)
    problem, engine, site, prices = set_up(task, Costs((1.0,) * classes, per_bit=0.1))
    nodes = engine.refit(engine.grow(engine.leaf, site, prices, FREELY), site, prices, 3).nodes
    figures, tree = figures_of(problem, nodes), problem.tree(nodes)
    counted = task.appraise(tree)
    assert tree.n_leaves > 8
    assert (engine.answers(nodes, site.rows) == tree.classify(task.table)).all()
    assert (figures.errors.sum(), figures.pointers + classes) == (counted.errors, counted.pointers)
    assert figures.bits == pytest.approx(counted.bits)
    assert ErrorBound(0.95).score(figures) == pytest.approx(counted.error_bound)
    # The core may do better, by freeing pointers.
    recalls = 1 - RecallBounds(0.95, np.ones(classes)).slopes(figures).bound
    gains = np.array(list(counted.recall_bounds.values())) - recalls
    assert -1e-7 < gains.min() <= gains.max() < 0.05


@pytest.mark.parametrize(("errors", "rows", "nats"), [(50, 1000, 40), (900, 10_000, 700)])
def test_slopes_match_differences_of_the_bound(errors, rows, nats):
    here = slope_at(errors, rows, nats + confidence_nats(0.95))
    for rate, step in zip(here[1:], [(1, 0, 0), (0, 0, 1), (0, -1, 0)], strict=True):
        there = slope_at(errors + step[0], rows + step[1], nats + step[2] + confidence_nats(0.95))
        assert rate == pytest.approx(there.bound - here.bound, rel=0.05)


def test_copying_rows_nearer_changes_nothing(monkeypatch):
    task, costs = mixed_task(3, rows=2000), Costs((1.0, 1.0), per_bit=0.1)
    trees = []
    for cells in 0, 600:
        monkeypatch.setattr(engine_module, "_CELLS_IN_CACHE", cells)
        problem, engine, site, prices = set_up(task, costs)
        grown = engine.grow(engine.leaf, site, prices, FREELY)
        trees.append(problem.tree(engine.refit(grown, site, prices, sweeps=2).nodes))
    assert trees[0] == trees[1]


def test_growing_the_top_first_gives_the_same_tree(monkeypatch):
    problem, engine, site, prices = set_up(mixed_task(4, rows=500), Costs((1.0, 1.0)))
    depth_first = engine.grow(engine.leaf, site, prices, FREELY)
    monkeypatch.setattr(engine_module, "_CELLS_THAT_TAKE_A_WHILE", 0)
    top_first = engine.grow(engine.leaf, site, prices, FREELY)
    assert problem.tree(top_first.nodes) == problem.tree(depth_first.nodes)
