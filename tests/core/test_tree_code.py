"""The real prices, against a plain enumeration of every message and pointer."""

import math
from collections import defaultdict
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occamfit.core import codes
from occamfit.core.bounds import appraise
from occamfit.core.conditions import AtMost, IsMissing, OneOf, Until
from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.core.frequencies import Category, Span, count_frequencies
from occamfit.core.model_file import FORMS
from occamfit.core.rounding import round_up, significant_digits
from tests.core.building import chain, header_of, stump, table_of

CELLS = {
    "size": [2.0, 1.25, 1.3, np.nan],
    "kind": ["a", "b", "7", "a"],
    "day": np.array(["2024-03-01", "2024-03-09", "2024-03-09", "2025-01-01"], "datetime64[ms]"),
}
LABELS = ["x", "y", "y", "y"]
TABLE = table_of(LABELS, **CELLS)
HEADER = header_of(TABLE)
ROWS = len(LABELS)
DIGITS = [0.37, 0.36, 0.16, 0.05, 0.03, 0.015, 0.005]
UNITS = {"Y": 0.4, "M": 0.3, "D": 0.2, "h": 0.04, "m": 0.03, "s": 0.02, "ms": 0.01}


def ways_from(name, cell):
    """Each way to go on from a pointed cell: (how to build the test, its mass)."""
    if name == "size":
        digits = significant_digits(cell)
        for kept, weight in enumerate([*DIGITS[: digits - 1], 1 - sum(DIGITS[: digits - 1])], 1):
            yield (AtMost, round_up(cell, kept)), 7 / 8 * weight
    elif name == "day":
        for unit, weight in UNITS.items():
            yield (Until, str(np.datetime_as_string(cell, unit=unit))), 7 / 8 * weight
    else:
        for size in 1, 2, 3:
            weight = (1 / 8 if cell == "7" else 1) * (0.7 if size == 1 else 0.6 / 2**size)
            for more in product(CELLS[name], repeat=size - 1):
                if len({cell, *more}) == size:
                    yield (OneOf, (cell, *more)), weight / ROWS ** (size - 1)


def enumerated_conditions():
    masses = defaultdict(float)
    for name, cells in CELLS.items():
        for cell in cells:
            pointed = 1 / len(CELLS) * 31 / 32 / ROWS
            if cell != cell:
                masses[IsMissing(name)] += pointed
                continue
            for (test, constant), mass in ways_from(name, cell):
                masses[test(name, constant, False)] += pointed * mass * 7 / 8
                masses[test(name, constant, True)] += pointed * mass / 8
    return masses


CONDITIONS = enumerated_conditions()
FREQUENCIES = count_frequencies(
    [probe for condition in CONDITIONS for probe in codes.condition_row_sets(condition)],
    TABLE,
    TABLE.labels.codes,
    3,
)


def enumerated_trees():
    names = sum(ROWS**-2 for pair in permutations(LABELS, 2) if len(set(pair)) == 2)
    start = 1 / 2 * 1 / 2 * 31 / 32 * names
    for label in "xy":
        yield Tree(HEADER, (Leaf(label),)), start / 2 / 2
    for (first, mass), (yes, no) in product(CONDITIONS.items(), product("xy", repeat=2)):
        twins = 1 / 2 * (1 / 32 if yes == no else 31 / 32)
        yield stump(HEADER, first, yes, no), start / 2**3 * mass * twins
        for (root, root_mass), other in product(list(CONDITIONS.items())[::7], "xy"):
            total = start / 2**5 * mass * root_mass * twins / 2
            yield chain(HEADER, [root, first], [other, yes, no]), total
            nodes = Split(root, 1, 4), Split(first, 2, 3), Leaf(yes), Leaf(no), Leaf(other)
            yield Tree(HEADER, nodes), total


def weight(terms):
    return math.exp(-codes.total_nats(terms, ROWS))


def test_conditions_weigh_no_more_than_their_names():
    assert 0.5 < sum(CONDITIONS.values()) <= 31 / 32
    for condition, mass in CONDITIONS.items():
        assert (
            mass / 8
            <= weight(codes.condition_terms(condition, HEADER, FREQUENCIES))
            <= mass + 1e-15
        )


def test_trees_weigh_no_more_than_their_names():
    total = 0
    for tree, mass in enumerated_trees():
        total += mass
        assert weight(tree.code(FREQUENCIES)) <= mass * (1 + 1e-12)
    assert total <= 1 / 2


def test_rules_weigh_no_more_than_their_names():
    for condition, mass in CONDITIONS.items():
        prices = stump(HEADER, condition, "x", "y").rule_codes(FREQUENCIES)
        for (nats, pointers), label in zip(prices, "xy", strict=True):
            rule = 2**-2 * mass / 2 * 31 / 32 * LABELS.count(label) / ROWS
            assert math.exp(-nats) <= rule * (1 + 1e-12)
            assert pointers == 1 + len(getattr(condition, "categories", "1"))


def test_the_choices_at_each_step_sum_to_at_most_one():
    assert sum(form.prior for form in FORMS.values()) <= 1
    assert sum(math.exp(-codes.seed_term(seed).nats) for seed in range(5000)) <= 1
    sets = [math.exp(-codes.set_nats(size, False)) / math.factorial(size) for size in range(1, 40)]
    assert sum(sets) <= 1


def test_spelled_numbers_leave_room_for_all_the_others():
    numbers = {float(f"{digits}e{power}") for digits in range(-99, 100) for power in range(-9, 9)}
    decimals = [x for x in numbers if codes.spelled_number_nats(x) < 33 * math.log(2)]
    # One and two digits have 1/2 and 1/6 of the half that goes to decimals.
    assert sum(math.exp(-codes.spelled_number_nats(x)) for x in decimals) <= (1 / 2 + 1 / 6) / 2


@pytest.mark.parametrize(
    ("condition", "spelled"),
    [
        (AtMost("size", 12.5), 7 / 8 / 2 / 2 / 12 / 1000 / 12),
        (AtMost("size", 120.50000381469727), 7 / 8 / 2 / 2**32),
        (OneOf("kind", ("a", "é")), 7 / 8 / 4 / 257**5),
        (Until("day", "1999"), 7 / 8 * 0.4 * 365 / 3_652_425),
        (IsMissing("kind"), 1),
    ],
)
def test_what_no_row_gives_is_spelled(condition, spelled):
    figures = appraise(stump(HEADER, condition, "x", "y"), TABLE, 0.95)
    assert figures.pointers == 2
    assert 2 ** -figures.bit_costs["constants"] == pytest.approx(spelled / 32 / 4, rel=1e-9, abs=0)


def test_a_class_that_no_row_has_is_spelled():
    tree = Tree(header_of(TABLE, ["zz"]), (Leaf("x"),))
    figures = appraise(tree, TABLE, 0.95)
    assert figures.pointers == 0
    assert figures.bit_costs["classes"] == pytest.approx(math.log2(6 * 32 * 257**7))


@given(st.lists(st.tuples(st.sampled_from([-1, 0, 0.5, 2, np.nan]), st.integers(0, 2)), min_size=1))
def test_frequencies_agree_with_counting_row_by_row(rows):
    values, labels = map(np.array, zip(*rows, strict=True))
    words = [None if np.isnan(value) else f"w{value}x" for value in values]
    table = table_of(labels, number=values, word=[word or "NA" for word in words])
    probes = [Span("number", -1, 0.5), Span("number", -5, -1), Category("word", "w0.5x")]
    wanted = [(values > -1) & (values <= 0.5), values == -1, values == 0.5]
    if not any(words):
        probes, wanted = probes[:2], wanted[:2]
    frequencies = count_frequencies(probes, table, labels.astype(np.int32), 3)
    for probe, matches in zip(probes, wanted, strict=True):
        assert frequencies.counts[probe].tolist() == [
            sum(matches & (labels == c)) for c in range(3)
        ]
