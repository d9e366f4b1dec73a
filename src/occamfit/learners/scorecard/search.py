"""From a task to walks over scorecards, and from their states back to models."""

import math
from dataclasses import replace

import numpy as np

from occamfit.core.bounds import confidence_nats
from occamfit.core.forms.scorecard import LARGEST_CUTOFF, Bonus, Rate, Scorecard
from occamfit.core.frequencies import cross_tabulate
from occamfit.learners.annealing import error_nats
from occamfit.learners.binning import bin_columns
from occamfit.learners.scorecard.kernels import BONUSES, BOTH, RATES, Prices, anneal
from occamfit.learners.scorecard.menu import Menu, make_menu
from occamfit.learners.screening import screened
from occamfit.learners.task import Task
from occamfit.learners.tournament import Field, Walk, classes_by_key, costliest_class, message_price

_MOST_LINES = 24
_MOST_CUTS = 32
_MOST_WORK = 5e9
"""In rows visited."""
_ROWS_A_STEP_COSTS = 1000
_MOST_STEPS = 2e6
_STEPS_A_WALK = 8000
_MOST_SLICES = 160
_MOST_WALKS = 18


class ScorecardWalk(Walk):
    def __init__(self, task: Task, menu: Menu, kinds: int, steps: float, seed: int) -> None:
        self._task, self._menu, self._kinds, self._steps = task, menu, kinds, steps
        self._cards = np.zeros((3, _MOST_LINES, 2), dtype=np.int64)
        self._dice = np.array([seed], dtype=np.uint64)

    def advance(self, heat: float, share: float) -> None:
        sample, steps = self._menu.sample, math.ceil(self._steps * share)
        self.least = anneal(sample, self._cards, self._kinds, self.least, heat, steps, self._dice)

    def rewind(self) -> None:
        self._cards[0] = self._cards[1]

    def best(self) -> tuple[Scorecard, int]:
        offered = sorted(self._cards[1].tolist(), key=lambda line: (-abs(line[1]), line))
        lines = [self._menu.line(index, points) for index, points in offered if points]
        bonuses = tuple(line for line in lines if isinstance(line, Bonus))
        rates = tuple(line for line in lines if isinstance(line, Rate))
        header = self._task.header
        otherwise, above = sorted(header.classes, key=header.key)
        card = Scorecard(header, bonuses, rates, 0, above, otherwise)
        return replace(card, cutoff=self._cutoff(card)), len(lines)

    def _cutoff(self, card: Scorecard) -> int:
        """Found again from the true scores, as the kernel's are shifted and less precise."""
        table, prices = self._task.table, self._menu.sample.prices
        scores = np.ceil(card.scores(table)).clip(-LARGEST_CUTOFF, LARGEST_CUTOFF)
        levels, level_of_row = np.unique(scores, return_inverse=True)
        is_above = table.labels.codes == card.header.class_index(card.above)
        counts = cross_tabulate(level_of_row, is_above.astype(np.intp), (len(levels), 2))
        under = counts.cumsum(axis=0) * prices.errors
        errors = under[:, 1] + under[-1, 0] - under[:, 0]
        slope = error_nats(float(errors.min()), float(table.rows), self.least) / prices.nat
        return int(levels[(slope * errors - np.log(counts.sum(axis=1))).argmin()])


def scorecard_field(task: Task) -> Field:
    header, usual = task.header, costliest_class(task)
    constant = Scorecard(header, (), (), 0, header.classes[1 - usual], header.classes[usual])
    menu = _menu(task)
    is_rate = menu.sample.offers["per"] > 0
    mixes = [kinds for kinds, offered in ((BONUSES, ~is_rate), (RATES, is_rate)) if offered.any()]
    mixes += [BOTH] * (len(mixes) == 2)
    width, rows = menu.sample.cells.shape
    most_steps = _MOST_WORK / (rows + _ROWS_A_STEP_COSTS)
    steps = min(most_steps, _MOST_STEPS, rows**2 * min(width, 10) / 4)
    mixes *= int(np.clip(steps / (3 * _STEPS_A_WALK), 1, _MOST_WALKS // 3))
    walks = [
        ScorecardWalk(task, menu, kinds, steps, task.seed << 8 | number)
        for number, kinds in enumerate(mixes)
    ]
    return Field("scorecards", walks, _MOST_SLICES * steps / most_steps, (constant, 0))


def _menu(task: Task) -> Menu:
    table, header = screened(task), task.header
    order = classes_by_key(header)
    low, high = np.bincount(task.table.labels.codes) / task.table.rows
    fixed = confidence_nats(task.confidence) - math.log(Scorecard.prior)
    prices = Prices(
        np.array(task.class_weights)[order],
        header.columns_considered,
        fixed - math.log(2 * low * high),
        message_price(task),
    )
    labels = (table.labels.codes == order[1]).astype(np.uint8)
    return make_menu(table, bin_columns(table.columns, _MOST_CUTS, task.clock), labels, prices)
