"""The real prices of both forms, against a plain enumeration of messages and pointers.

Each price must equal its enumerated mass, so a term that is dropped, or added, fails.
"""

import math
from collections import defaultdict
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest

from occamfit.core.bounds import appraise
from occamfit.core.codes import (
    column_set_term,
    points_term,
    signed_weight,
    size_weight,
    spelled_number_nats,
)
from occamfit.core.conditions import AtMost, IsMissing, OneOf
from occamfit.core.forms.prototypes import Axis, Prototype, Prototypes
from occamfit.core.forms.scorecard import Bonus, Rate, Scorecard
from occamfit.core.header import Header
from tests.core.building import table_of

DAY = 86_400_000.0
CELLS = {
    "day": [0.0, 0.0, 3 * DAY, DAY],
    "kind": ["a", "a", "7", None],
    "size": [2.0, 2.0, -7.0, None],
    "span": [30.0, 40.0, 50.0, 0.0],
}
LABELS = ["x", "x", "y", "x"]
TABLE = table_of(
    LABELS,
    day=np.array(CELLS["day"]).astype("datetime64[ms]"),
    kind=CELLS["kind"],
    size=np.array(CELLS["size"], dtype=float),
    span=CELLS["span"],
)
ROWS, CONSIDERED = len(LABELS), 6
HEADER = Header.of(TABLE, CONSIDERED)


def size(count):
    return 3 / (count + 2) - 3 / (count + 3)


def column_set(count):
    sizes = sum(map(size, range(1, CONSIDERED + 1)))
    return size(count) / sizes / len(list(combinations(range(CONSIDERED), count)))


def check(names):
    """Names are (model, π, pointers). Returns how many models they give."""
    masses, priors, pointers = defaultdict(float), defaultdict(list), defaultdict(set)
    for model, prior, count in names:
        masses[model] += prior / ROWS**count
        priors[model].append(prior)
        pointers[model].add(count)
    assert sum(masses.values()) <= 7 / 32
    for model, mass in masses.items():
        figures = appraise(model, TABLE, 0.95)
        assert -figures.nats == pytest.approx(math.log(mass), abs=1e-9), model
        assert -figures.nats <= math.log(min(priors[model])) + 1e-9
        assert {figures.pointers} == pointers[model]
    return len(masses)


def axes_from(name, rows):
    """Each reading and scale of a column, given the rows pointed at."""
    cells = [CELLS[name][row] for row in rows if CELLS[name][row] is not None]
    if name == "kind":
        reading, exponent = (1 if "a" in cells else 1 / 8), 0
    else:
        spread = max(cells, default=0) - min(cells, default=0)
        reading, exponent = 7 / 8, math.floor(math.log2(spread)) + 1 if spread else 0
    for away, weight in (0, 1 / 2), (-1, 1 / 6), (2, 1 / 24):
        yield Axis(name, 2.0 ** (exponent + away)), reading * weight


def prototype_names():
    for count, width in product((1, 2, 3), (1, 2)):
        pointed = product(range(ROWS), repeat=count)
        for rows, names in product(pointed, combinations(CELLS, width)):
            chosen = [Prototype(LABELS[r], tuple(CELLS[name][r] for name in names)) for r in rows]
            if len(set(chosen)) < count:
                continue
            prior = 7 / 32 * 1 / 2 * size(count) * column_set(width) * 31 / 32
            for ways in product(*(axes_from(name, rows) for name in names)):
                axes, weights = zip(*ways, strict=True)
                for distance in "manhattan", "euclidean":
                    model = Prototypes(HEADER, distance, axes, tuple(chosen))
                    yield model, prior * math.prod(weights), count


def test_prototypes_cost_what_their_names_weigh():
    assert check(prototype_names()) > 1000


def test_prototypes_that_no_row_gives_are_spelled():
    # The cells are those of a row, but the label is not.
    chosen = Prototype("y", ("a", 2.0)), Prototype("x", (None, None))
    model = Prototypes(HEADER, "manhattan", (Axis("kind", 1.0), Axis("size", 2.0)), chosen)
    weight = 7 / 32 / 2 * size(2) * column_set(2) / 2 / 6 / 32 / 3**2 / 2**4 / 257**6
    figures = appraise(model, TABLE, 0.95)
    assert figures.nats == pytest.approx(spelled_number_nats(2.0) - math.log(weight))
    assert figures.pointers == 0


def conditions_from(name):
    """For each row pointed at, a test that it gives, with the weight of the steps after that."""
    for cell in CELLS[name]:
        if cell is None:
            yield IsMissing(name), 31 / 32
        elif name == "kind":
            yield OneOf(name, (cell,)), 31 / 32 * (1 if cell == "a" else 1 / 8) * 0.7 * 7 / 8
        else:
            yield AtMost(name, cell, missing=True), 31 / 32 * 7 / 8 * 1 / 8


def units_from(name, drop):
    ladder = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0]
    for cell in filter(None, CELLS[name]):
        yield ladder[min(at for at, top in enumerate(ladder) if abs(cell) <= top) - drop]


def points_for(count):
    """Some lists of signed points, with their weights."""
    for points in {(1, -1, 1)[:count], (-2, 1, 2)[:count]}:
        most = max(map(abs, points))
        alike = product([*range(-most, 0), *range(1, most + 1)], repeat=count)
        yield points, 1 / (most * (most + 1)) / sum(most in map(abs, it) for it in alike)


def bonus_lists(count):
    if count == 0:
        yield (), 1
        return
    for names in combinations_with_replacement(("kind", "size"), count):
        used = len(set(names))
        shares = sum(sum(it) == count for it in product(range(1, count + 1), repeat=used))
        prior = column_set(used) * size(count - used + 1) / shares
        for tests, (points, weight) in product(
            product(*map(conditions_from, names)), points_for(count)
        ):
            lines = (Bonus(it, n > 0, abs(n)) for (it, _), n in zip(tests, points, strict=True))
            yield tuple(lines), prior * weight * math.prod(weight for _, weight in tests)


def rate_lists(count, drop):
    if count == 0:
        yield (), 1
        return
    for names in combinations(("size", "span"), count):
        pointed = product(*(units_from(name, drop) for name in names))
        for units, (points, weight) in product(pointed, points_for(count)):
            prior = column_set(count) * weight * (31 / 32) ** count
            yield tuple(map(Rate, names, units, points)), prior


def scorecard_names(bonuses, rates, mix):
    lists = product(bonus_lists(bonuses), rate_lists(rates, 1 if bonuses else 3))
    for (first, first_prior), (second, second_prior) in lists:
        scores = Scorecard(HEADER, first, second, 0, "x", "y").scores(TABLE)
        prior = 7 / 32 * 31 / 32 * mix * first_prior * second_prior * 31 / 32
        for cutoff, labels in product(np.ceil(scores).tolist(), product(LABELS, repeat=2)):
            if len(set(labels)) == 2:
                for above, otherwise, order in ("y", "x", 15 / 16), ("x", "y", 1 / 16):
                    card = Scorecard(HEADER, first, second, int(cutoff), above, otherwise)
                    yield card, prior * order, bonuses + rates + 3


def test_scorecards_cost_what_their_names_weigh():
    mixes = [(0, 0, 1 / 16), (1, 1, 3 / 16)]
    mixes += [(*counts, 3 / 8) for counts in ((1, 0), (2, 0), (3, 0), (0, 1), (0, 2))]
    assert check(name for mix in mixes for name in scorecard_names(*mix)) > 1000


def test_units_and_cutoffs_that_no_row_gives_are_spelled():
    card = Scorecard(HEADER, (), (Rate("span", 0.5, 1),), 3, "y", "x")
    figures = appraise(card, TABLE, 0.95)
    assert figures.bit_costs["scales"] == pytest.approx(-math.log2(size(2) / 2 / 32))
    assert figures.bit_costs["cutoff"] == pytest.approx(-math.log2(size(3) / 2 / 32))
    assert figures.pointers == 2


def test_the_endless_codes_are_full_and_no_more():
    assert 0.99 < sum(map(size_weight, range(1, 1000))) < 1
    assert 0.99 < sum(map(signed_weight, range(-1000, 1000))) < 1
    sets = (
        math.comb(9, count) / math.exp(column_set_term(count, 9).nats) for count in range(1, 10)
    )
    assert sum(sets) == pytest.approx(1)
    lists = product(range(1, 31), repeat=2)
    assert sum(4 / math.exp(points_term(list(it)).nats) for it in lists) == pytest.approx(30 / 31)
