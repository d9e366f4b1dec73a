"""Cross-validation: how much a bit should weigh for accuracy, and whether a tree is too small."""

import math
from typing import NamedTuple

import numpy as np

from occamfit.learners.clock import Clock
from occamfit.learners.portable import steady
from occamfit.learners.task import Fold
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.greedy.dataset import Dataset, Prices
from occamfit.learners.tree.greedy.grower import Grower, Region
from occamfit.learners.tree.greedy.nodes import Nodes
from occamfit.learners.tree.greedy.splitter import ENTROPY, Growth
from occamfit.learners.tree.local.goals import Figures
from occamfit.learners.tree.local.search import LocalSearch, PricedTree
from occamfit.tables.parts import job, workers

# In errors a bit. At the low end a split has to put right just one row.
_PRICES = tuple(steady(2.75 / 1.6**step) for step in range(9))
# A tree that was searched harder fits noise better, so it needs dearer bits than the folds did.
_AFTER_SEARCH = 1.5
# Unless the folds made this many times the errors at the next dearer price: that lost a real rule.
_CLIFF = 1.25
_GROWTH = Growth(ENTROPY, thrift=1.0, patience=2)
# With fewer errors no gain could be told from chance. With more rows the advice takes too long.
_FEWEST_ERRORS_TO_TELL, _MOST_ROWS_TO_ADVISE_ON = 20, 1_000_000


class Validated(NamedTuple):
    found: PricedTree
    error: float | None
    """The cross-validated share of weighted errors, unless time ran out."""


class _Choice(NamedTuple):
    per_bit: float
    error: float
    may_be_dearer: bool
    """Whether the next dearer price was tried, and lost no rule of importance."""


def most_accurate(local: LocalSearch, weights: tuple[float, ...]) -> Validated:
    task, dataset, grower = local.task, local.dataset, local.grower

    def grown(per_bit: float) -> PricedTree:
        costs = Costs(weights, per_bit=per_bit)
        return PricedTree(_grow(grower, local.root, dataset.prices(costs), local.greedy), costs)

    fallback = grown(_PRICES[len(_PRICES) // 2])
    choice = None if task.clock.expired() else _choose_per_bit(local, weights)
    if choice is None:
        return Validated(fallback, None)
    found = grown(choice.per_bit)
    if task.clock.expired():
        return Validated(fallback, None)
    if not local.greedy:
        costs = found.costs.scaled(_AFTER_SEARCH if choice.may_be_dearer else 1)
        found = local.improve(found, costs, local.budget / 4)
    return Validated(found, choice.error)


def gain_from_growing(local: LocalSearch, found: PricedTree) -> float:
    """The share of rows that a larger tree gets right on top, or 0 if that could be chance.

    Each fold grows a tree at the found one's prices and another at lower ones. The found tree was
    searched harder than those, so its own errors, raised by their optimism, must be beaten too.
    """
    dataset, grower, clock = local.dataset, local.grower, local.task.clock
    errors = int(local.figures(found).errors.sum())
    too_few_or_many = errors < _FEWEST_ERRORS_TO_TELL or dataset.rows > _MOST_ROWS_TO_ADVISE_ON
    if too_few_or_many or clock.expired():
        return 0.0
    cheaper = float(np.clip(found.costs.per_bit / 5, _PRICES[-1], _PRICES[3]))
    both_costs = found.costs, Costs(found.costs.class_weights, per_bit=cheaper)
    judged, fitted_errors = [], []
    for fitting, left_out in local.task.folds(4):
        region, labels = Region.of(fitting, local.limits), dataset.data.labels[left_out]
        trees = [_grow(grower, region, dataset.prices(costs), False) for costs in both_costs]
        if clock.expired():
            return 0.0
        judged.append([grower.predict(nodes, left_out) != labels for nodes in trees])
        fitted_errors.append(
            Figures.of(trees[0], dataset.prior, dataset.classes).errors.sum() / len(fitting)
        )
    small, large = np.hstack(judged)
    lead = small.mean() - large.mean()
    gain = min(lead, lead + errors / dataset.rows - np.mean(fitted_errors))
    noise = math.sqrt((small != large).sum()) / len(small)
    # Advice should seldom be wrong, and be about a gain of at least 3% of the errors.
    return float(gain) if lead > 2.5 * noise and gain > max(noise, 0.03 * small.mean()) else 0.0


def _choose_per_bit(local: LocalSearch, weights: tuple[float, ...]) -> _Choice | None:
    """Lowers the price until cheaper bits plainly do harm."""
    task, dataset = local.task, local.dataset
    clock = task.clock.share(0.6)  # The rest is for the final tree.
    folds, losses = task.folds(5), list[float]()
    with workers(task.n_jobs) as parallel:
        for step, per_bit in enumerate(_PRICES):
            clock.report("Cross-validating", step / len(_PRICES))
            prices = dataset.prices(Costs(weights, per_bit=per_bit))
            shared = dataset, local.limits, prices, local.greedy, clock
            loss = sum(parallel(job(_loss, *shared, fold) for fold in folds))
            if clock.expired():
                break
            losses.append(loss)
            if min(losses[-2:]) > min(losses) + 2 * math.sqrt(min(losses)):
                break
    if not losses:
        return None
    padded = np.pad(losses, 1, mode="edge")
    smooth = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4
    # The dearest bits that are within a quarter of a standard error of the best.
    step = int(np.argmax(smooth <= smooth.min() + math.sqrt(smooth.min()) / 4))
    error = losses[step] / sum(len(left_out) for _, left_out in folds)
    may_be_dearer = step > 0 and losses[step - 1] <= _CLIFF * losses[step]
    return _Choice(_PRICES[step], error, may_be_dearer)


def _loss(
    dataset: Dataset, limits: Limits, prices: Prices, greedy: bool, clock: Clock, fold: Fold
) -> float:
    """One fold's weighted errors. Its arguments can be pickled, to run on another machine."""
    if clock.expired():
        return math.inf
    grower, (fitting, left_out) = Grower(dataset, clock), fold
    nodes = _grow(grower, Region.of(fitting, limits), prices, greedy)
    labels = dataset.data.labels[left_out]
    return float(prices.weights[labels[grower.predict(nodes, left_out) != labels]].sum())


def _grow(grower: Grower, region: Region, prices: Prices, greedy: bool) -> Nodes:
    tree = grower.fit(grower.leaf, region, prices, _GROWTH)
    return grower.refit(tree, region, prices, sweeps=0 if greedy else 2).nodes
