"""The lines that a search may put on a scorecard, with their prices."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from occamfit.core import codes
from occamfit.core.codes import signed_weight
from occamfit.core.forms.scorecard import LARGEST_CELL, RUNGS, Bonus, Rate, unit, unit_drop
from occamfit.learners.binning import GAP_BIN, Binning, Bins
from occamfit.learners.cuts import GAPS_YES_BITS, set_size_bits
from occamfit.learners.scorecard.kernels import OFFER, Prices, Sample
from occamfit.tables.table import Column, Table
from occamfit.tables.text import looks_typed

Floats = NDArray[np.float64]

_LARGEST_SET = 8
_MOST_SINGLE_CATEGORIES = 32
_RUNGS_AROUND_SPREAD = range(-5, 3)
_WIDEST_SPREADS = 1e4
_UNITS = np.array([unit(rung) for rung in range(RUNGS[0] - 1, RUNGS[-1] + 4)])


@dataclass(frozen=True, eq=False)
class Menu:
    sample: Sample
    binnings: tuple[Binning, ...]
    places: tuple[NDArray[np.intp], ...]
    """For each column and bin, the number that stands for it in `sample.places`."""

    def line(self, index: int, points: int) -> Bonus | Rate:
        offer = self.sample.offers[index]
        column = offer["column"]
        if offer["per"]:
            return Rate(self.binnings[column].name, float(offer["per"]), points)
        says_yes = (offer["low"] <= self.places[column]) & (self.places[column] <= offer["high"])
        return Bonus(self.binnings[column].condition(says_yes), points > 0, abs(points))


def make_menu(table: Table, bins: Bins, labels: NDArray[np.uint8], prices: Prices) -> Menu:
    places, offers = [], []
    cells = np.zeros(bins.codes.shape, dtype=np.float32)
    for at, binning in enumerate(bins.columns):
        column = table.by_name[binning.name]
        if binning.cuts is None:
            place, tests = _category_tests(binning, bins.codes[at], labels)
        else:
            place, tests = np.arange(len(binning)), _threshold_tests(binning)
        if math.isfinite(binning.bits[GAP_BIN]):
            tests.append((GAP_BIN, GAP_BIN, binning.bits[GAP_BIN], 1))
        places.append(place)
        for low, high, bits, pointers in tests:
            offers.append((at, low, high, pointers, 0.0, 0.0, 0.0, (bits * math.log(2),) * 2))
        if column.kind == "number":
            offers += [(at, 0, 0, 1, *rate) for rate in _rates(column, cells[at])]
    listed = np.array(offers, dtype=OFFER)
    placed = np.array([place[line] for place, line in zip(places, bins.codes, strict=True)], "u2")
    sample = Sample(listed, _draws(listed), placed, cells, labels, prices)
    return Menu(sample, bins.columns, tuple(places))


def _threshold_tests(binning: Binning) -> list[tuple[int, int, float, int]]:
    """Each test's lowest and highest place, its bits and its pointers."""
    cuts = list(enumerate(binning.bits[1:-1].tolist(), start=1))
    tests = [(1, high, bits, 1) for high, bits in cuts]
    if math.isfinite(binning.bits[GAP_BIN]):
        tests += [(GAP_BIN, high, bits + GAPS_YES_BITS, 1) for high, bits in cuts]
    return tests


def _category_tests(
    binning: Binning, bins: NDArray[np.uint16], labels: NDArray[np.uint8]
) -> tuple[NDArray[np.intp], list[tuple[int, int, float, int]]]:
    """Categories are placed by the evidence for a class in them, so good sets lie at the ends."""
    rows = np.bincount(bins, minlength=len(binning))[1:-1]
    surplus = np.bincount(bins, labels - labels.mean(), len(binning))[1:-1]
    order = np.argsort(np.round(surplus / np.sqrt(rows), 6), kind="stable")
    place = np.arange(len(binning))
    place[order + 1] = np.arange(1, len(order) + 1)
    count = len(order)
    singles = np.sort(np.argsort(-rows[order], kind="stable")[:_MOST_SINGLE_CATEGORIES])
    sizes = range(2, min(count - 1, _LARGEST_SET + 1))
    runs = [(0, size) for size in reversed(sizes)] + [(at, at + 1) for at in singles.tolist()]
    runs += [(count - size, count) for size in sizes]
    tests = []
    for start, stop in runs if count > 1 else ():
        members = order[start:stop]
        typed = any(looks_typed(binning.categories[member]) for member in members)
        bits = set_size_bits(len(members), typed) + binning.bits[members + 1].sum()
        tests.append((start + 1, stop, bits, len(members)))
    return place, tests


def _rates(
    column: Column, out: NDArray[np.float32]
) -> list[tuple[float, float, float, tuple[float, float]]]:
    """Each unit near the column's spread: itself, and its gain, offset and nats as in `OFFER`.

    Fills `out` with the cells in spreads from their median, which float32 can hold.
    """
    values = np.nan_to_num(column.values).clip(-LARGEST_CELL, LARGEST_CELL)
    low, centre, high = np.quantile(values, [0.02, 0.5, 0.98], method="nearest")
    spread = (high - low or np.ptp(values)) / 4
    if not _UNITS[0] < spread < _UNITS[-1] or abs(centre) > 1e9 * spread:
        return []
    out[:] = ((values - centre) / spread).clip(-_WIDEST_SPREADS, _WIDEST_SPREADS)
    rows = np.bincount(_UNITS.searchsorted(np.abs(values)), minlength=len(_UNITS))
    middle = RUNGS[0] - 1 + int(_UNITS.searchsorted(spread))
    rates = []
    for rung in (middle + step for step in _RUNGS_AROUND_SPREAD if middle + step in RUNGS):
        shares = [
            rows[rung + unit_drop(mixed) - RUNGS[0] + 1] / len(out) for mixed in (False, True)
        ]
        alone, mixed = [codes.POINTED * it or codes.SPELLED * signed_weight(rung) for it in shares]
        per = unit(rung)
        rates.append((per, spread / per, centre / per % 1, (-math.log(alone), -math.log(mixed))))
    return rates


def _draws(offers: NDArray[np.void]) -> Floats:
    """Cumulative chances of proposing each offer: equal by column and kind, then by cheapness."""
    chances = np.exp(-offers["nats"].min(axis=1) / 2)
    groups = 2 * offers["column"] + (offers["per"] > 0)
    return np.cumsum(chances / np.bincount(groups, chances)[groups])
