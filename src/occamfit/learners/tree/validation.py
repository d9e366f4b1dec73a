"""Cross-validation: how much a bit should weigh for accuracy, and whether a tree is too small."""

import math
from typing import NamedTuple

import numpy as np
from joblib import Parallel

from occamfit.learners.clock import Clock
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.engine import Engine, Growth, Site
from occamfit.learners.tree.goals import figures_of
from occamfit.learners.tree.nodes import Nodes, Prices, RowList
from occamfit.learners.tree.problem import Problem
from occamfit.learners.tree.search import Found, Searcher, scaled
from occamfit.learners.tree.splitting import ENTROPY
from occamfit.tables.parts import job

Fold = tuple[RowList, RowList]

# In errors a bit. At the low end a split has to put right just one row.
_LADDER = tuple(2.75 / 1.6**rung for rung in range(9))
_TYPICAL_PER_BIT = _LADDER[5]
# A tree that was searched harder fits noise better, so it needs dearer bits than the folds did.
_AFTER_SEARCH = 1.5
_CLIFF = 1.25
_GROWTH = Growth(ENTROPY, thrift=1.0, patience=2)
_ENOUGH_LEFT_OUT = 50_000
_FEWEST_ERRORS_TO_TELL = 20
_MOST_ROWS_TO_SHUFFLE = 1_000_000


class Validated(NamedTuple):
    found: Found
    error: float | None
    """The cross-validated share of weighted errors, unless time ran out."""


class _Choice(NamedTuple):
    per_bit: float
    error: float
    may_be_dearer: bool
    """Whether the next dearer rung was tried, and lost no rule of importance."""


def most_accurate(searcher: Searcher, weights: tuple[float, ...]) -> Validated:
    task, problem, engine = searcher.task, searcher.problem, searcher.engine

    def grown(per_bit: float) -> Found:
        costs = Costs(weights, per_bit=per_bit)
        return Found(_grow(engine, searcher.site, problem.prices(costs), searcher.greedy), costs)

    fallback = grown(_TYPICAL_PER_BIT)
    choice = None if task.clock.expired() else _choose_per_bit(searcher, weights)
    if choice is None:
        return Validated(fallback, None)
    found = grown(choice.per_bit)
    if task.clock.expired():
        return Validated(fallback, None)
    if not searcher.greedy:
        costs = scaled(found.costs, _AFTER_SEARCH if choice.may_be_dearer else 1)
        found = searcher.improve(found, costs, searcher.budget / 4)
    return Validated(found, choice.error)


def gain_from_growing(searcher: Searcher, found: Found) -> float:
    """The share of rows that a larger tree gets right on top, or 0 if that could be chance.

    Each fold grows a tree at the found one's prices and another at lower ones. The found tree was
    searched harder than those, so its own errors, raised by their optimism, must be beaten too.
    """
    problem, engine, clock = searcher.problem, searcher.engine, searcher.task.clock
    errors = int(searcher.figures(found).errors.sum())
    too_few_or_many = errors < _FEWEST_ERRORS_TO_TELL or problem.rows > _MOST_ROWS_TO_SHUFFLE
    if too_few_or_many or clock.expired():
        return 0.0
    cheaper = float(np.clip(found.costs.per_bit / 5, _LADDER[-1], _LADDER[3]))
    both_costs = found.costs, Costs(found.costs.class_weights, per_bit=cheaper)
    judged, fitted_errors = [], []
    for fitting, left_out in _folds(searcher.task, 4):
        site, labels = engine.root(searcher.limits, fitting), problem.data.labels[left_out]
        trees = [_grow(engine, site, problem.prices(costs), False) for costs in both_costs]
        if clock.expired():
            return 0.0
        judged.append([engine.answers(nodes, left_out) != labels for nodes in trees])
        fitted_errors.append(figures_of(problem, trees[0]).errors.sum() / len(fitting))
    small, large = np.hstack(judged)
    lead = small.mean() - large.mean()
    gain = min(lead, lead + errors / problem.rows - np.mean(fitted_errors))
    noise = math.sqrt((small != large).sum()) / len(small)
    return float(gain) if lead > 2.5 * noise and gain > max(noise, 0.03 * small.mean()) else 0.0


def _choose_per_bit(searcher: Searcher, weights: tuple[float, ...]) -> _Choice | None:
    """Goes down the ladder until cheaper bits plainly do harm."""
    task, problem = searcher.task, searcher.problem
    clock = task.clock.limited(0.6 * task.clock.seconds_left())
    folds, losses = _folds(task, 5), list[float]()
    with Parallel(n_jobs=task.n_jobs, prefer="threads") as parallel:
        for rung, per_bit in enumerate(_LADDER):
            clock.report("Cross-validating", rung / len(_LADDER))
            prices = problem.prices(Costs(weights, per_bit=per_bit))
            shared = problem, searcher.limits, prices, searcher.greedy, clock
            loss = sum(parallel(job(_loss, *shared, fold) for fold in folds))
            if clock.expired():
                break
            losses.append(loss)
            if min(losses[-2:]) > min(losses) + 2 * math.sqrt(min(losses)):
                break
    if not losses:
        return None
    smooth = np.convolve(np.pad(losses, 1, mode="edge"), (0.25, 0.5, 0.25), "valid")
    # The dearest bits that are within a quarter of a standard error of the best.
    rung = int(np.argmax(smooth <= smooth.min() + math.sqrt(smooth.min()) / 4))
    error = losses[rung] / sum(len(left_out) for _, left_out in folds)
    may_be_dearer = rung > 0 and losses[rung - 1] <= _CLIFF * losses[rung]
    return _Choice(_LADDER[rung], error, may_be_dearer)


def _loss(
    problem: Problem, limits: Limits, prices: Prices, greedy: bool, clock: Clock, fold: Fold
) -> float:
    """One fold's weighted errors. Its arguments can be pickled, to run on another machine."""
    if clock.expired():
        return math.inf
    engine, (fitting, left_out) = Engine(problem, clock), fold
    nodes = _grow(engine, engine.root(limits, fitting), prices, greedy)
    labels = problem.data.labels[left_out]
    return float(prices.weights[labels[engine.answers(nodes, left_out) != labels]].sum())


def _grow(engine: Engine, site: Site, prices: Prices, greedy: bool) -> Nodes:
    tree = engine.grow(engine.leaf, site, prices, _GROWTH)
    return engine.refit(tree, site, prices, sweeps=0 if greedy else 2).nodes


def _folds(task: Task, count: int) -> list[Fold]:
    """Rows to fit on and rows to judge by. A large table needs only the first fold or two."""
    parts = np.array_split(task.order.astype(np.uint32), count)
    used = min(count, task.table.rows, math.ceil(_ENOUGH_LEFT_OUT / len(parts[0])))
    return [
        (np.sort(np.concatenate(parts[:at] + parts[at + 1 :])), np.sort(parts[at]))
        for at in range(used)
    ]
