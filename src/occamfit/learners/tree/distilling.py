"""A tree that imitates a forest, for when bits cost nothing because other rows will judge it.

A tree runs out of rows as it deepens. So a small forest labels many made-up rows, each a blend of
two real ones, and the tree learns from those too (Breiman and Shang's "born again trees", 1996).
"""

import math
from dataclasses import replace

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.learners.binning import Codes
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.engine import Engine, Growth
from occamfit.learners.tree.nodes import Nodes, RowList
from occamfit.learners.tree.search import Found, Searcher
from occamfit.learners.tree.splitting import ENTROPY

_TREES = 40
_FOREST_PER_BIT, _PUPIL_PER_BIT = 0.01, 0.15
_BLENDS_A_ROW, _MOST_BLENDS, _MOST_CELLS = 20, 80_000, 20_000_000
_SWAPPED_SHARE, _SAME_CLASS_SHARE = 0.3, 0.7
_OWN_LABEL_SHARE = 0.4
_WORTHWHILE_ERROR_RATIO = 0.95


def imitation(searcher: Searcher, tree_error: float) -> Found | None:
    """None if the table is too large to need it, or the forest is no better than a plain tree."""
    task, problem = searcher.task, searcher.problem
    affordable = _MOST_CELLS // (len(problem.binnings) + problem.classes)
    blends = min(_BLENDS_A_ROW * problem.rows, _MOST_BLENDS, affordable)
    if blends < 2 * problem.rows or tree_error == 0 or len(problem.columns) == 0:
        return None
    random = np.random.default_rng(task.seed)
    forest, out_of_bag = _forest(searcher, random)
    errors = np.mean(out_of_bag.argmax(axis=1) != problem.data.labels)
    if task.clock.expired() or errors > _WORTHWHILE_ERROR_RATIO * tree_error:
        return None
    codes = np.hstack([problem.data.codes, _blend(searcher, blends, random)])
    labels = np.zeros(codes.shape[1], dtype=np.uint32)
    pupil = Engine(
        replace(problem, data=problem.data._replace(codes=codes, labels=labels)), task.clock
    )
    # A real row keeps its label unless the trees that never saw it are firmly of another mind.
    own = np.arange(problem.rows), problem.data.labels
    out_of_bag[own] += _OWN_LABEL_SHARE * (out_of_bag.sum(axis=1) + 1)
    labels[: problem.rows] = out_of_bag.argmax(axis=1)
    labels[problem.rows :] = _vote(
        pupil, forest, np.arange(problem.rows, len(labels), dtype=np.uint32)
    )
    costs = Costs(task.class_weights, per_bit=_PUPIL_PER_BIT)
    site, prices = pupil.root(searcher.limits), problem.prices(costs)
    grown = pupil.grow(pupil.leaf, site, prices, Growth(ENTROPY, patience=2))
    nodes = pupil.refit(grown, site, prices, sweeps=2).nodes
    return None if task.clock.expired() else Found(nodes, costs)


def _forest(searcher: Searcher, random: np.random.Generator) -> tuple[list[Nodes], Floats]:
    """A random forest, and for each row and class the votes of the trees that left the row out."""
    task, problem, engine = searcher.task, searcher.problem, searcher.engine
    prices = problem.prices(Costs(task.class_weights, per_bit=_FOREST_PER_BIT))
    window = min(round(math.sqrt(len(problem.columns))) + 1, len(problem.columns))
    forest, votes = list[Nodes](), np.zeros((problem.rows, problem.classes))
    while len(forest) < _TREES and not task.clock.expired():
        task.clock.report("Growing a forest to imitate", len(forest) / _TREES)
        bag = np.sort(random.choice(task.order, problem.rows)).astype(np.uint32)
        columns = random.permuted(np.tile(problem.columns, (window * 8, 1)), axis=1).ravel()
        growth = Growth(ENTROPY, 1.0, 3, columns, window)
        forest.append(engine.grow(engine.leaf, engine.root(Limits(), bag), prices, growth).nodes)
        left_out = np.flatnonzero(np.bincount(bag, minlength=problem.rows) == 0).astype(np.uint32)
        votes[left_out, engine.answers(forest[-1], left_out)] += 1
    return forest, votes


def _blend(searcher: Searcher, count: int, random: np.random.Generator) -> Codes:
    """Copies of real rows, each with some cells from a partner, which is mostly of its class."""
    problem, shuffled = searcher.problem, searcher.task.order
    labels = problem.data.labels
    by_class, sizes = shuffled[np.argsort(labels[shuffled], kind="stable")], np.bincount(labels)
    bases = np.resize(shuffled, count)
    classmates = by_class[
        np.cumsum(sizes)[labels[bases]] - 1 - random.integers(sizes[labels[bases]])
    ]
    is_classmate = random.random(count) < _SAME_CLASS_SHARE
    partners = np.where(is_classmate, classmates, random.choice(shuffled, count))
    codes = np.zeros((len(problem.binnings), count), dtype=np.uint16)
    for column in problem.columns:
        donors = np.where(random.random(count) < _SWAPPED_SHARE, partners, bases)
        codes[column] = problem.data.codes[column, donors]
    return codes


def _vote(engine: Engine, forest: list[Nodes], rows: RowList) -> Indices:
    votes = np.zeros((len(rows), engine.problem.classes), dtype=np.uint8)
    for nodes in forest:
        votes[np.arange(len(rows)), engine.answers(nodes, rows)] += 1
    winners: Indices = votes.argmax(axis=1)
    return winners
