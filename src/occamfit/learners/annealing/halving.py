"""Successive halving: many short chains, then ever fewer and longer ones from the best states."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from occamfit.learners.clock import Clock
from occamfit.learners.portable import steady
from occamfit.learners.rng import RandomState
from occamfit.learners.task import Task

Annealer = Callable[[Any, float, int, RandomState], tuple[Any, Any, float]]
"""From a state, a temperature and a count of steps to the last state, the best, and its bound."""

HOTTEST = 6.0
"""A temperature is the rise in nats that a chain accepts with probability 1/e."""
MOST_SLICES = 160
"""Calls of a kernel in a round of the longest search. The clock is read between them."""

_FEWEST_SLICES = 6  # The temperature falls between slices, so even a short run needs several.
# As shares of the first temperature. Later rounds start cooler, to keep some of what was found.
_REHEATED, _COLDEST = 0.75, 0.14
_MOST_CHAINS, _KEEP_ONE_IN = 18, 3  # So at most four rounds, of 18, 6, 2 and 1 chains.


@dataclass
class Chain:
    best: Any
    """The state with the least bound so far."""
    random: RandomState
    bound: float = 1.0


def restarts(affordable_chains: float, kinds: int) -> int:
    """How many chains to start of each kind."""
    return int(np.clip(affordable_chains / kinds, 1, _MOST_CHAINS // kinds))


def successive_halving(
    task: Task,
    name: str,
    anneal: Annealer,
    starts: Sequence[Any],
    steps: float,
    slices: float,
    hottest: float = HOTTEST,
) -> list[Chain]:
    """The chains that found a bound below 1, the best first. All rounds get equal work and time."""
    if not starts:
        return []
    seeds = (np.array([task.seed << 8 | at], dtype=np.uint64) for at in range(len(starts)))
    chains, sizes, done = list(map(Chain, starts, seeds)), [len(starts)], 0.0
    while sizes[-1] > 1:
        sizes.append(math.ceil(sizes[-1] / _KEEP_ONE_IN))
    for stage, size in enumerate(sizes):
        share, count = 1 / (len(sizes) * size), max(_FEWEST_SLICES, round(slices / size))
        schedule = hottest * steady(np.geomspace(_REHEATED if stage else 1.0, _COLDEST, count))
        for chain in chains[:size]:
            clock = task.clock.share(share / (1 - done))
            clock.report(f"Searching {name}", done)
            _cool(chain, anneal, schedule.tolist(), math.ceil(steps * (share / count)), clock)
            done += share
        chains.sort(key=lambda chain: chain.bound)
    return [chain for chain in chains if chain.bound < 1]


def _cool(chain: Chain, anneal: Annealer, schedule: list[float], steps: int, clock: Clock) -> None:
    """A chain that is short of time skips temperatures, so that it still ends cold."""
    state, seconds = chain.best, clock.seconds_left()
    for done, temperature in enumerate(schedule, start=1):
        if clock.expired():
            return
        if done == len(schedule) or clock.seconds_left() >= seconds * (1 - done / len(schedule)):
            state, best, bound = anneal(state, temperature, steps, chain.random)
            if bound < chain.bound:
                chain.best, chain.bound = best, bound
        else:
            clock.cut_short.set()
