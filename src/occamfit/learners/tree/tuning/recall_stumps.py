"""The best single split for `min_recall`, by branch and bound over the candidate splits."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import product
from typing import NamedTuple

import numpy as np

from occamfit.arrays import Floats, Integers
from occamfit.core.frequencies import cross_tabulate
from occamfit.learners.binning import GAP_BIN
from occamfit.learners.cuts import GAPS_YES_BITS, set_size_bits
from occamfit.learners.decisions.levels import RecallLevels
from occamfit.learners.tree.greedy.dataset import Dataset
from occamfit.learners.tree.greedy.nodes import (
    BIT,
    BITS,
    COLUMN,
    HIGH,
    LABEL,
    LOW,
    MASK,
    POINTERS,
    SET,
    Nodes,
    join,
)
from occamfit.learners.tree.local.goals import Figures, RecallBounds
from occamfit.learners.tree.local.search import LocalSearch


class _Chain(NamedTuple):
    """Conditions on one column. Each says "yes" to one more of `bins` than the last."""

    column: int
    bins: Integers
    first: int
    """How many bins the first takes."""
    yes: Integers
    """By condition and class."""
    bits: Floats
    pointers: Integers


class Stumps:
    def __init__(self, local: LocalSearch, bounds: RecallBounds) -> None:
        self._local, self._bounds = local, bounds
        self._chains = [
            chain
            for column in local.dataset.columns.tolist()
            if not local.task.clock.expired()
            for chain in _chains(local.dataset, column)
        ]

    def best(self, levels: RecallLevels) -> Iterator[Nodes]:
        """Gives none if there is no split, or no time."""
        waiting: list[tuple[float, int, int, int, tuple[int, int]]] = []
        parts = [(at, 0, len(chain.bits)) for at, chain in enumerate(self._chains)]
        while (parts or waiting) and not self._local.task.clock.expired():
            if parts:
                at, start, stop = parts.pop()
                score, labels = self._at_best(self._chains[at], slice(start, stop), levels)
                heappush(waiting, (score, at, start, stop, labels))
                continue
            _, at, start, stop, labels = heappop(waiting)
            if stop - start == 1:
                yield self._nodes(self._chains[at], start, labels)
                return
            parts = [(at, start, middle := (start + stop) // 2), (at, middle, stop)]

    def _at_best(
        self, chain: _Chain, part: slice, levels: RecallLevels
    ) -> tuple[float, tuple[int, int]]:
        """A score that none of these conditions beats, and the two leaves' labels for it."""
        prior, yes = self._local.dataset.prior, chain.yes[part]
        bits = 2 * prior.leaf_bits + prior.split_bits - prior.sibling_bits + chain.bits[part].min()
        sides = [
            self._bounds.slopes(Figures(2, errors, bits, int(chain.pointers[part.start]))).bound
            for errors in (self._local.task.class_rows - yes[-1], yes[0])
        ]
        # A side takes the class that gains most by it, or the next if the other side has that one.
        gains = [((it - 1) * levels.importance, np.maximum(it, levels.allowed) - 1) for it in sides]
        leading = (np.lexsort(gain)[:2].tolist() for gain in gains)
        pairs = [(one, other) for one, other in product(*leading) if one != other]
        misses = np.ones((len(pairs), len(levels.allowed)))
        for line, (one, other) in zip(misses, pairs, strict=True):
            line[one], line[other] = sides[0][one], sides[1][other]
        return min(zip(levels.score(misses).tolist(), pairs, strict=True))

    def _nodes(self, chain: _Chain, at: int, labels: tuple[int, int]) -> Nodes:
        dataset, bins = self._local.dataset, chain.bins[: chain.first + at]
        nodes = np.repeat(self._local.grower.leaf, 3, axis=0)
        split, rows = nodes[0], self._local.task.class_rows
        split[[COLUMN, LOW, HIGH]] = chain.column, bins[0] != GAP_BIN, bins[-1]
        split[[POINTERS, BITS]] = chain.pointers[at], round(chain.bits[at] * BIT)
        if dataset.data.is_text[chain.column] and bins[-1] != GAP_BIN:
            split[HIGH] = SET
            np.bitwise_or.at(split, MASK + (bins >> 6), 1 << (bins & 63))
        nodes[1:, LABEL] = labels
        nodes[:, -dataset.classes :] = rows, chain.yes[at], rows - chain.yes[at]
        return join(split, nodes[1:2], nodes[2:])


def _chains(dataset: Dataset, column: int) -> Iterator[_Chain]:
    data, bits = dataset.data, dataset.binnings[column].bits
    counts = cross_tabulate(data.codes[column], data.labels, (len(bits), dataset.classes))
    bins, gaps = np.arange(1, len(bits) - 1), counts[GAP_BIN]
    orders = [(bins, bits[bins], np.ones_like(bins))]
    if data.is_text[column]:
        # Each category takes a pointer, so rare ones are ranked lower than their rows suggest.
        shares = counts[bins] / (counts[bins].sum(axis=1) + bits[bins])[:, None]
        looks_typed = data.looks_typed[data.first_bin[column] :]
        typed_bits = set_size_bits(1, True) - set_size_bits(1, False)
        orders = []
        for order in bins[np.argsort(-shares.T, kind="stable")]:
            own = data.set_bits[bins] + typed_bits * (looks_typed[order].cumsum() > 0)
            orders.append((order, bits[order].cumsum() + own, bins))
    if gaps.any():
        yield _Chain(column, np.array([GAP_BIN]), 1, gaps[None], bits[:1], np.array([1]))
    for order, price, pointers in orders if len(bins) else ():
        yes = counts[order].cumsum(axis=0)
        yield _Chain(column, order, 1, yes, price, pointers)
        if gaps.any():
            with_gaps = np.append(GAP_BIN, order)
            yield _Chain(column, with_gaps, 2, yes + gaps, price + GAPS_YES_BITS, pointers)
