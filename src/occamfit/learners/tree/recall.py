"""The search for `min_recall`: the best recall on the other classes, given the levels.

Multipliers on the classes with a level turn it into weighted searches. Those reach only corners of
the trade-off, so thresholds are then slid until the levels are just met.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamfit.core.forms.tree import Tree
from occamfit.core.frequencies import cross_tabulate
from occamfit.core.issuing import Candidate
from occamfit.learners.binning import GAP_BIN
from occamfit.learners.cuts import GAPS_YES_BITS
from occamfit.learners.tree.costs import Costs
from occamfit.learners.tree.engine import Growth
from occamfit.learners.tree.goals import Figures, RecallBounds
from occamfit.learners.tree.labelling import reweighted
from occamfit.learners.tree.levels import Levels
from occamfit.learners.tree.nodes import (
    BIT,
    BITS,
    COLUMN,
    LEAF,
    Nodes,
    RowList,
    children,
    mask_of,
    set_mask,
)
from occamfit.learners.tree.search import Found, Searcher, scaled
from occamfit.learners.tree.validation import most_accurate

_ROUNDS, _STUMPS, _TREES_TO_SLIDE, _SLIDING_SWEEPS = 10, 6, 6, 3
# Factors on the misses allowed. The core may free pointers, and so certify a little more than is
# reckoned here. Held-out rows may turn out either way, so each candidate has a share of δ.
_MARGINS_ON_ALL_ROWS = {1.0: 1.0, 1.02: 1.0}
_MARGINS_ON_HELD_OUT_ROWS = {1.0: 0.2, 1.2: 0.15, 0.8: 0.15, 0.55: 0.1}
_BALANCED_SHARE, _CONSTANTS_SHARE = 0.35, 0.05


class _Entry(NamedTuple):
    found: Found
    figures: Figures
    """Sliding leaves the nodes' own counts behind, but keeps these right."""


class RecallSearch:
    def __init__(self, searcher: Searcher, levels: Levels) -> None:
        self._searcher, self._levels = searcher, levels
        task = searcher.task
        ratio = task.held_out_rows / task.table.rows
        self._bounds = RecallBounds(task.confidence, levels.importance, ratio)

    def candidates(self) -> list[Candidate]:
        searcher, held_out = self._searcher, self._searcher.task.held_out_rows > 0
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
        candidates += [Candidate(searcher.tree(entry.found), share) for entry in constants]
        if held_out:
            # Forecasts from few cases are rough, and this tree does not rest on them.
            balanced = most_accurate(searcher, self._balanced_weights()).found
            candidates.append(Candidate(searcher.tree(balanced), _BALANCED_SHARE))
        else:
            polished = searcher.polish(self._best(self._levels, met).found, goal)
            candidates.append(Candidate(searcher.tree(polished)))
        return candidates

    def _meet(self, levels: Levels, met: list[_Entry], seeds: list[_Entry]) -> Tree:
        searcher, best = self._searcher, self._best(levels, met)
        slid = [self._slide(entry, levels) for entry in (best, *seeds)]
        slid.sort(key=lambda entry: self._score(levels, entry.figures))
        trees = (reweighted(searcher.tree(entry.found), searcher.task) for entry in slid)
        winner = next(filter(None, trees), None)
        return winner or searcher.tree(best.found)

    def _explore(self) -> tuple[RecallBounds, list[_Entry]]:
        """Bisects on each multiplier. Returns the last weighted goal, and the trees met."""
        searcher, has_level = self._searcher, self._levels.allowed < 1
        logs, steps, last_ways = np.zeros((3, len(has_level)))
        steps += 1.5
        met: dict[tuple[bytes, float], _Entry] = {}
        for _ in range(_ROUNDS):
            goal = replace(
                self._bounds, importance=self._levels.importance + has_level * np.exp(logs)
            )
            trees = [searcher.start(goal)]
            for scale in () if searcher.greedy else (0.5, 1):
                costs = scaled(goal.tangent(searcher.figures(trees[-1])), scale)
                trees.append(searcher.improve(trees[-1], costs, searcher.budget / (2 * _ROUNDS)))
            for entry in map(self._entry, trees):
                met.setdefault((entry.figures.errors.tobytes(), entry.figures.bits), entry)
            if searcher.task.clock.expired():
                break
            misses = goal.slopes(searcher.figures(searcher.best_of(goal, *trees))).bound
            ways = np.where(misses > self._levels.allowed, 1, -1)
            steps[ways * last_ways < 0] /= 2
            logs, last_ways = logs + ways * steps, ways
        return goal, list(met.values())

    def _always(self, label: int) -> Found:
        rows = np.bincount(self._searcher.task.table.labels.codes)
        weights = (1 + (np.arange(len(rows)) == label)) * rows.max() / rows
        return self._searcher.leaf(Costs(tuple(weights.tolist())))

    def _balanced_weights(self) -> tuple[float, ...]:
        """Each class with a level weighs as much as all the others together."""
        rows = np.bincount(self._searcher.task.table.labels.codes)
        shares = self._levels.importance + (self._levels.allowed < 1)
        return tuple((shares / shares.sum() * rows.sum() / rows).tolist())

    def _stumps(self) -> list[Found]:
        searcher, engine = self._searcher, self._searcher.engine
        costs, site = Costs(self._balanced_weights()), searcher.site
        if searcher.task.clock.expired():
            return []
        prices, site = searcher.problem.prices(costs), site._replace(depth=min(site.depth, 1))
        best = engine.ranked_columns(site, prices, Growth())[:_STUMPS, None]
        return [
            Found(engine.grow(engine.leaf, site, prices, Growth(columns=it)).nodes, costs)
            for it in best
        ]

    def _entry(self, found: Found) -> _Entry:
        return _Entry(found, self._searcher.figures(found))

    def _score(self, levels: Levels, figures: Figures) -> float:
        return float(levels.score(self._bounds.slopes(figures).bound))

    def _best(self, levels: Levels, entries: list[_Entry]) -> _Entry:
        return min(entries, key=lambda entry: self._score(levels, entry.figures))

    def _slide(self, entry: _Entry, levels: Levels) -> _Entry:
        """Moves each threshold in turn along its column, with the leaves' labels fixed."""
        searcher, figures = self._searcher, entry.figures
        nodes = entry.found.nodes.copy()
        for _ in range(_SLIDING_SWEEPS):
            before, waiting = figures, [(nodes, searcher.site.rows)]
            while waiting and not searcher.task.clock.expired():
                subtree, rows = waiting.pop()
                if subtree[0, COLUMN] != LEAF:
                    figures = self._slide_split(subtree, rows, figures, levels)
                    sides = searcher.engine.divide(subtree[0], rows)
                    waiting += zip(children(subtree), sides, strict=True)
            if figures is before:
                break
        return _Entry(Found(nodes, entry.found.costs), figures)

    def _slide_split(
        self, nodes: Nodes, rows: RowList, figures: Figures, levels: Levels
    ) -> Figures:
        """Changes the first line of `nodes` if that is better, and returns the tree's figures."""
        problem, engine, split = self._searcher.problem, self._searcher.engine, nodes[0]
        binning = problem.binnings[split[COLUMN]]
        if not binning.cuts:
            return figures
        mask = mask_of(split, len(binning))
        flipped = mask[-1]
        says_yes = mask ^ flipped
        labels, codes = problem.data.labels[rows], problem.data.codes[split[COLUMN], rows]
        shape = len(binning), problem.classes
        wrongs = (engine.answers(child, rows) != labels for child in children(nodes))
        first, second = (cross_tabulate(codes[it], labels[it], shape) for it in wrongs)
        if_yes = second - first if flipped else first - second
        more_errors = if_yes[1:-1].cumsum(axis=0) - if_yes[1:][says_yes[1:]].sum(axis=0)
        bits = binning.cuts.bits + GAPS_YES_BITS * says_yes[GAP_BIN]
        more_bits = bits - split[BITS] / BIT
        slopes = self._bounds.slopes(figures)
        misses = slopes.bound + more_errors * slopes.per_error
        cut = levels.score(misses + math.log(2) * more_bits[:, None] * slopes.per_nat).argmin()
        moved = figures._replace(
            errors=figures.errors + more_errors[cut], bits=figures.bits + more_bits[cut]
        )
        if self._score(levels, moved) >= levels.score(slopes.bound) - 1e-9:
            return figures
        says_yes[1:] = np.arange(len(binning) - 1) <= cut
        set_mask(split, says_yes ^ flipped)
        split[BITS] = round(bits[cut] * BIT)
        return moved
