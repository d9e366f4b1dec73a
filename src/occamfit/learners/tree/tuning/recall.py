"""The search for `min_recall`: the best recall on the other classes, given the levels.

Multipliers on the classes with a level turn it into weighted searches. Those reach only corners of
the trade-off, so thresholds are then slid until the levels are just met.
"""

from typing import NamedTuple

import numpy as np

from occamfit.core.forms.tree import Tree
from occamfit.core.frequencies import cross_tabulate
from occamfit.core.issuing import Candidate
from occamfit.learners.binning import GAP_BIN
from occamfit.learners.cuts import GAPS_YES_BITS
from occamfit.learners.decisions.levels import RecallLevels
from occamfit.learners.portable import LN_2, exp
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.greedy.nodes import (
    BIT,
    BITS,
    COLUMN,
    HIGH,
    LABEL,
    LEAF,
    LOW,
    Nodes,
    RowList,
    children,
    join,
)
from occamfit.learners.tree.greedy.splitter import GINI
from occamfit.learners.tree.local.goals import Figures, RecallBounds
from occamfit.learners.tree.local.moves import priced_growth
from occamfit.learners.tree.local.search import LocalSearch, PricedTree
from occamfit.learners.tree.tuning.cross_validation import most_accurate

# Bisection from steps of this much in a multiplier's logarithm reaches any useful ratio in half
# of the rounds, and settles it to within a twentieth in the rest.
_ROUNDS, _FIRST_STEP = 10, 1.5
# These bound the time that sliding takes.
_TREES_TO_SLIDE, _SLIDING_SWEEPS = 6, 3
# Factors on the misses allowed. The core may free pointers, and so certify a little more than is
# reckoned here. Held-out rows may turn out either way, so each candidate has a share of δ.
_MARGINS_ON_ALL_ROWS = {1.0: 1.0, 1.02: 1.0}
_MARGINS_ON_HELD_OUT_ROWS = {1.0: 0.2, 1.2: 0.15, 0.8: 0.15, 0.55: 0.1}
_BALANCED_SHARE, _CONSTANTS_SHARE = 0.35, 0.05


class _Entry(NamedTuple):
    found: PricedTree
    figures: Figures
    """Sliding leaves the nodes' own counts behind, but keeps these right."""


class RecallSearch:
    def __init__(self, local: LocalSearch, levels: RecallLevels) -> None:
        self._local, self._levels = local, levels
        self._bounds = RecallBounds(local.task, levels.importance)

    def candidates(self) -> list[Candidate]:
        local, held_out = self._local, self._local.task.held_out_rows > 0
        has_level = np.flatnonzero(self._levels.allowed < 1).tolist()
        constants = [self._entry(self._always(label)) for label in has_level]
        # These are quick, so they come first in case time runs out.
        stumps = [self._slide(self._entry(found), self._levels) for found in self._stumps()]
        goal, met = self._explore()
        met.sort(key=lambda entry: goal.score(entry.figures))
        seeds = met[:_TREES_TO_SLIDE] + stumps
        margins = _MARGINS_ON_HELD_OUT_ROWS if held_out else _MARGINS_ON_ALL_ROWS
        candidates = [
            Candidate(self._meet(self._levels.loosened(margin), constants + met, seeds), share)
            for margin, share in margins.items()
        ]
        share = _CONSTANTS_SHARE / len(constants)
        candidates += [Candidate(local.tree(entry.found), share) for entry in constants]
        if held_out:
            # Forecasts from few cases are rough, and this tree does not rest on them.
            balanced = most_accurate(local, self._balanced_weights()).found
            candidates.append(Candidate(local.tree(balanced), _BALANCED_SHARE))
        else:
            polished = local.polish(self._best(self._levels, met).found, goal)
            candidates.append(Candidate(local.tree(polished)))
        return candidates

    def _meet(self, levels: RecallLevels, met: list[_Entry], seeds: list[_Entry]) -> Tree:
        slid = [self._slide(entry, levels) for entry in (self._best(levels, met), *seeds)]
        found = self._best(levels, slid).found
        nodes = self._reached(found.nodes, self._local.root.rows)
        return self._local.tree(PricedTree(nodes, found.costs))

    def _reached(self, nodes: Nodes, rows: RowList) -> Nodes:
        """Without the splits that no longer decide anything, since a threshold slid past them."""
        if nodes[0, COLUMN] == LEAF:
            return nodes
        sides = zip(children(nodes), self._local.grower.divide(nodes[0], rows), strict=True)
        kept = [self._reached(child, part) for child, part in sides if len(part)]
        alike = all(len(it) == 1 and it[0, LABEL] == kept[0][0, LABEL] for it in kept)
        return kept[0] if len(kept) == 1 or alike else join(nodes[0], *kept)

    def _explore(self) -> tuple[RecallBounds, list[_Entry]]:
        """Bisects on each multiplier. Returns the last weighted goal, and the trees met."""
        local, has_level = self._local, self._levels.allowed < 1
        logs, steps, last_ways = np.zeros((3, len(has_level)))
        steps += _FIRST_STEP
        met: dict[tuple[bytes, float], _Entry] = {}
        for _ in range(_ROUNDS):
            goal = RecallBounds(local.task, self._levels.importance + has_level * exp(logs))
            trees = [local.start(goal)]
            for scale in () if local.greedy else (0.5, 1):
                costs = goal.tangent(local.figures(trees[-1])).scaled(scale)
                trees.append(local.improve(trees[-1], costs, local.budget / (2 * _ROUNDS)))
            for entry in map(self._entry, trees):
                met.setdefault((entry.figures.errors.tobytes(), entry.figures.bits), entry)
            if local.task.clock.expired():
                break
            misses = goal.slopes(local.figures(local.best_of(goal, *trees))).bound
            ways = np.where(misses > self._levels.allowed, 1, -1)
            steps[ways * last_ways < 0] /= 2
            logs, last_ways = logs + ways * steps, ways
        return goal, list(met.values())

    def _always(self, label: int) -> PricedTree:
        rows = self._local.task.class_rows
        weights = (1 + (np.arange(len(rows)) == label)) * rows.max() / rows
        return self._local.leaf(Costs(tuple(weights.tolist())))

    def _balanced_weights(self) -> tuple[float, ...]:
        """Each class with a level weighs as much as all the others together."""
        rows = self._local.task.class_rows
        shares = self._levels.importance + (self._levels.allowed < 1)
        return tuple((shares / shares.sum() * rows.sum() / rows).tolist())

    def _stumps(self) -> list[PricedTree]:
        local, grower = self._local, self._local.grower
        costs, region = Costs(self._balanced_weights()), local.root
        if local.task.clock.expired():
            return []
        prices, region = local.dataset.prices(costs), region._replace(depth=min(region.depth, 1))
        growth = priced_growth(GINI)
        best = grower.ranked_columns(region, prices, growth)[:_TREES_TO_SLIDE, None]
        return [
            PricedTree(grower.fit(grower.leaf, region, prices, growth, it).nodes, costs)
            for it in best
        ]

    def _entry(self, found: PricedTree) -> _Entry:
        return _Entry(found, self._local.figures(found))

    def _score(self, levels: RecallLevels, figures: Figures) -> float:
        return float(levels.score(self._bounds.slopes(figures).bound))

    def _best(self, levels: RecallLevels, entries: list[_Entry]) -> _Entry:
        return min(entries, key=lambda entry: self._score(levels, entry.figures))

    def _slide(self, entry: _Entry, levels: RecallLevels) -> _Entry:
        """Moves each threshold in turn along its column, with the leaves' labels fixed."""
        local, figures = self._local, entry.figures
        nodes = entry.found.nodes.copy()
        for _ in range(_SLIDING_SWEEPS):
            before, waiting = figures, [(nodes, local.root.rows)]
            while waiting and not local.task.clock.expired():
                subtree, rows = waiting.pop()
                if subtree[0, COLUMN] != LEAF:
                    figures = self._slide_split(subtree, rows, figures, levels)
                    sides = local.grower.divide(subtree[0], rows)
                    waiting += zip(children(subtree), sides, strict=True)
            if figures is before:
                break
        return _Entry(PricedTree(nodes, entry.found.costs), figures)

    def _slide_split(
        self, nodes: Nodes, rows: RowList, figures: Figures, levels: RecallLevels
    ) -> Figures:
        """Changes the first line of `nodes` if that is better, and returns the tree's figures."""
        dataset, grower, split = self._local.dataset, self._local.grower, nodes[0]
        cuts = dataset.binnings[split[COLUMN]].cuts
        if not cuts or split[HIGH] == 0:
            return figures
        labels, codes = dataset.data.labels[rows], dataset.data.codes[split[COLUMN], rows]
        shape = len(cuts) + 2, dataset.classes
        wrongs = (grower.predict(child, rows) != labels for child in children(nodes))
        if_yes, if_no = (cross_tabulate(codes[it], labels[it], shape) for it in wrongs)
        more_errors = (if_yes - if_no)[1:-1].cumsum(axis=0)
        more_errors -= more_errors[split[HIGH] - 1]
        bits = cuts.bits + GAPS_YES_BITS * (split[LOW] == GAP_BIN)
        more_bits = bits - split[BITS] / BIT
        slopes = self._bounds.slopes(figures)
        misses = slopes.bound + more_errors * slopes.per_error
        cut = levels.score(misses + LN_2 * more_bits[:, None] * slopes.per_nat).argmin()
        moved = figures._replace(
            errors=figures.errors + more_errors[cut], bits=figures.bits + more_bits[cut]
        )
        if self._score(levels, moved) >= levels.score(slopes.bound) - 1e-9:
            return figures
        split[[HIGH, BITS]] = cut + 1, round(bits[cut] * BIT)
        return moved
