"""The search for `min_recall`: the best recall on the other classes, given the levels.

Multipliers on the classes with a level turn it into weighted searches. Those reach only corners of
the trade-off, so thresholds are then slid until the levels are just met.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats
from occamfit.core.forms.tree import Tree
from occamfit.core.frequencies import cross_tabulate
from occamfit.core.issuing import Candidate
from occamfit.learners.binning import GAP_BIN
from occamfit.learners.cuts import GAPS_YES_BITS
from occamfit.learners.decisions.levels import RecallLevels
from occamfit.learners.portable import LN_2, exp
from occamfit.learners.task import Task
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.greedy.grower import Region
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
from occamfit.learners.tree.local.goals import Figures, RecallBounds, Slope
from occamfit.learners.tree.local.search import LocalSearch, PricedTree
from occamfit.learners.tree.tuning.cross_validation import most_accurate
from occamfit.learners.tree.tuning.recall_stumps import Stumps

# These bound the time that sliding takes.
_TREES_TO_SLIDE, _SLIDING_SWEEPS = 6, 3
# Factors on the misses allowed. The core may free pointers, and so certify a little more than is
# reckoned here. Held-out rows may turn out either way, so each candidate has a share of δ.
_MARGINS_ON_ALL_ROWS = 1.0, 1.02
_MARGINS_ON_HELD_OUT_ROWS = {1.0: 0.2, 1.2: 0.15, 0.8: 0.15, 0.55: 0.1}
_BALANCED_SHARE, _CONSTANTS_SHARE = 0.35, 0.05


class Effort(NamedTuple):
    rounds: int
    reach: float
    """The bisection starts where the last ended, but no further from 0 in a multiplier's log."""
    first_step: float
    scales: tuple[float, ...]
    """On the price of bits, for each pass of local search in a round."""
    budget: float
    """The share of a local search's work."""


# These steps reach any useful ratio in half of the rounds, and the rest settle it to a twentieth.
FULL = Effort(rounds=10, reach=0, first_step=1.5, scales=(0.5, 1), budget=1)


class Finding(NamedTuple):
    tree: Tree
    scores: tuple[float, ...]
    """As the search reckons them, for each margin."""


class _Remembering(RecallBounds):
    """Searches meet the same figures again and again, and the multipliers change no slope."""

    def __init__(self, task: Task, importance: Floats, known: dict[object, Slope]) -> None:
        super().__init__(task, importance)
        self._known = known

    def slopes(self, figures: Figures) -> Slope:
        if (key := (*figures.errors.tolist(), figures.bits, figures.pointers)) not in self._known:
            self._known[key] = super().slopes(figures)
        return self._known[key]


class _Entry(NamedTuple):
    found: PricedTree
    figures: Figures
    """Sliding leaves the nodes' own counts behind, but keeps these right."""


class RecallSearch:
    def __init__(self, local: LocalSearch, levels: RecallLevels) -> None:
        self._local, self._levels = local, levels
        self._known: dict[object, Slope] = {}
        self._bounds = _Remembering(local.task, levels.importance, self._known)
        self._logs = np.zeros(len(levels.allowed))
        self._slid: set[bytes] = set()
        margins = _MARGINS_ON_HELD_OUT_ROWS if local.task.held_out_rows else _MARGINS_ON_ALL_ROWS
        self._margins = [levels.loosened(margin) for margin in margins]

    def held_out_candidates(self) -> list[Candidate]:
        local, constants = self._local, self._constants()
        # These are quick, so they come first in case time runs out.
        stumps = self._stumps()
        _, met = self._explore(FULL)
        candidates = []
        for levels, share in zip(self._margins, _MARGINS_ON_HELD_OUT_ROWS.values(), strict=True):
            seeds = self._best(levels, constants + met), *met[:_TREES_TO_SLIDE], *stumps
            best = self._best(levels, [self._slide(entry, levels) for entry in seeds])
            candidates.append(Candidate(self._tree(best), share))
        share = _CONSTANTS_SHARE / len(constants)
        candidates += [Candidate(local.tree(entry.found), share) for entry in constants]
        # Forecasts from few cases are rough, and this tree does not rest on them.
        balanced = most_accurate(local, self._balanced_weights()).found
        return [*candidates, Candidate(local.tree(balanced), _BALANCED_SHARE)]

    def smallest(self) -> list[Finding]:
        """The constant answers, and the best single splits."""
        return [self._finding(entry) for entry in self._constants() + self._stumps()]

    def within(self, limits: Limits, effort: Effort) -> Iterator[Finding]:
        """Trees not given before. A `FULL` effort changes the bins, so it must come last."""
        local = self._local
        local.root = Region.of(np.arange(local.task.table.rows), limits)
        goal, met = self._explore(effort)
        seeds = *(self._best(levels, met) for levels in self._margins), *met[:_TREES_TO_SLIDE]
        for entry in seeds:
            if (key := entry.found.nodes[:, : -local.dataset.classes].tobytes()) not in self._slid:
                self._slid.add(key)
                yield from (self._finding(self._slide(entry, levels)) for levels in self._margins)
        if effort is FULL:
            yield self._finding(self._entry(local.polish(seeds[0].found, goal)))

    def _finding(self, entry: _Entry) -> Finding:
        scores = tuple(self._score(levels, entry.figures) for levels in self._margins)
        return Finding(self._tree(entry), scores)

    def _tree(self, entry: _Entry) -> Tree:
        nodes = self._reached(entry.found.nodes, self._local.root.rows)
        return self._local.tree(entry.found._replace(nodes=nodes))

    def _reached(self, nodes: Nodes, rows: RowList) -> Nodes:
        """Without the splits that no longer decide anything, since a threshold slid past them."""
        if nodes[0, COLUMN] == LEAF:
            return nodes
        sides = zip(children(nodes), self._local.grower.divide(nodes[0], rows), strict=True)
        kept = [self._reached(child, part) for child, part in sides if len(part)]
        alike = all(len(it) == 1 and it[0, LABEL] == kept[0][0, LABEL] for it in kept)
        return kept[0] if len(kept) == 1 or alike else join(nodes[0], *kept)

    def _explore(self, effort: Effort) -> tuple[RecallBounds, list[_Entry]]:
        """Bisects on each multiplier. Returns the last goal, and the trees met in its order."""
        local, has_level = self._local, self._levels.allowed < 1
        steps, last_ways = np.full(len(has_level), effort.first_step), np.zeros(len(has_level))
        work = effort.budget * local.budget / (effort.rounds * len(effort.scales))
        met: dict[tuple[bytes, float], _Entry] = {}
        self._logs = self._logs.clip(-effort.reach, effort.reach)
        for _ in range(effort.rounds):
            weights = self._levels.importance + has_level * exp(self._logs)
            goal = _Remembering(local.task, weights, self._known)
            trees = [local.start(goal)]
            for scale in () if local.greedy else effort.scales:
                costs = goal.tangent(local.figures(trees[-1])).scaled(scale)
                trees.append(local.improve(trees[-1], costs, work))
            for entry in map(self._entry, trees):
                met.setdefault((entry.figures.errors.tobytes(), entry.figures.bits), entry)
            if local.task.clock.expired():
                break
            misses = goal.slopes(local.figures(local.best_of(goal, *trees))).bound
            ways = np.where(misses > self._levels.allowed, 1, -1)
            steps[ways * last_ways < 0] /= 2
            self._logs, last_ways = self._logs + ways * steps, ways
        return goal, sorted(met.values(), key=lambda entry: goal.score(entry.figures))

    def _constants(self) -> list[_Entry]:
        has_level = np.flatnonzero(self._levels.allowed < 1).tolist()
        return [self._entry(self._always(label)) for label in has_level]

    def _always(self, label: int) -> PricedTree:
        rows = self._local.task.class_rows
        weights = (1 + (np.arange(len(rows)) == label)) * rows.max() / rows
        return self._local.leaf(Costs(tuple(weights.tolist())))

    def _balanced_weights(self) -> tuple[float, ...]:
        """Each class with a level weighs as much as all the others together."""
        rows = self._local.task.class_rows
        shares = self._levels.importance + (self._levels.allowed < 1)
        return tuple((shares / shares.sum() * rows.sum() / rows).tolist())

    def _stumps(self) -> list[_Entry]:
        local, costs = self._local, Costs(self._balanced_weights())
        if local.root.depth < 1 or local.root.leaves < 2:
            return []
        stumps = Stumps(local, self._bounds)
        best = (nodes for levels in self._margins for nodes in stumps.best(levels))
        return [self._entry(PricedTree(nodes, costs)) for nodes in best]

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
