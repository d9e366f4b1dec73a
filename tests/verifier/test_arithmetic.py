"""The verifier's quick routines against slow, obvious ones and against known values."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import rel_entr

from occamfit.tables.frames import from_frame
from occamfit.tables.table import Request
from occamfit.verifier.binomial import PRECISE, is_bound, is_kl_bound, least_bound
from occamfit.verifier.document import Metadata
from occamfit.verifier.forms.neighbors import ParsedNeighbors
from tests.verifier import cases


@pytest.fixture(autouse=True)
def _precise():
    with localcontext(PRECISE):
        yield


def is_tail(chance, k, n, p):
    """The bound holds at a risk a hair above this chance, and not at the chance itself."""
    return is_bound(p, k, n, chance * (1 + Decimal("1e-20"))) and not is_bound(p, k, n, chance)


def test_the_tail_against_an_exact_sum():
    rng = np.random.default_rng(0)
    for _ in range(200):
        n = int(rng.integers(1, 60))
        k, p = int(rng.integers(n)), cases.pick(rng, [rng.random(), 1e-12, 1 - 1e-12])
        chances = (
            math.comb(n, i) * Fraction(p) ** i * (1 - Fraction(p)) ** (n - i) for i in range(k + 1)
        )
        exact = sum(chances)
        assert is_tail(Decimal(exact.numerator) / exact.denominator, k, n, Decimal(p))


def test_half_of_a_fair_coins_mass_on_ten_million_rows():
    assert is_tail(Decimal("0.5"), 5_000_000, 10_000_001, Decimal("0.5"))


@pytest.mark.parametrize(
    ("k", "n", "nats", "bound"),
    [
        (30, 10_000, 600, 0.06983884671610595),
        (30, 10_000, 700, 0.07947955470954723),
        (100, 10_000, 1000, 0.12755856878526892),
        (10_000, 10**6, 100_000, 0.12785113338009668),
    ],
)
def test_known_bounds(k, n, nats, bound):
    assert is_bound(Decimal(bound * (1 + 1e-13)), k, n, Decimal(-nats).exp())
    assert not is_bound(Decimal(bound * (1 - 1e-13)), k, n, Decimal(-nats).exp())
    assert -1e-15 < least_bound(k, n, Decimal(-nats).exp()) - Decimal(bound) < 1e-11


def test_the_last_bit_of_a_bound_counts():
    # F(0; 2, 1/2) is exactly 1/4.
    assert is_bound(Decimal(math.nextafter(0.5, 1)), 0, 2, Decimal("0.25"))
    assert not is_bound(Decimal(math.nextafter(0.5, 0)), 0, 2, Decimal("0.25"))


@pytest.mark.parametrize(("k", "n"), [(5, 5), (0, 0), (0, -2)])
def test_without_a_right_answer_only_one_is_a_bound(k, n):
    assert is_bound(Decimal(1), k, n, Decimal(0))
    assert not is_bound(Decimal(math.nextafter(1, 0)), k, n, Decimal("0.99"))


@pytest.mark.parametrize(("k", "n"), [(0, 1), (0, 50), (0.125, 3), (17.5, 60), (2e5, 10**6)])
def test_chernoffs_bound_solves_its_equation_and_is_above_the_binomial(k, n):
    risk = Decimal("0.05")
    p = least_bound(Decimal(k), n, risk, is_kl_bound)
    q = k / n
    assert n * (rel_entr(q, float(p)) + rel_entr(1 - q, float(1 - p))) == pytest.approx(
        math.log(20)
    )
    assert is_bound(p, int(k), n, risk)


@pytest.mark.parametrize(("k", "n"), [(5, 5), (6, 5), (0, 0), (0, -2), (90, 100)])
def test_chernoffs_bound_is_never_below_the_share_seen(k, n):
    assert is_kl_bound(Decimal(1), Decimal(k), n, Decimal(0))
    assert not is_kl_bound(Decimal("0.01"), Decimal(k), n, Decimal("0.99"))


def plain_distance(model, table, row, stored):
    squares, mismatches = 0.0, 0
    for entry in model["columns"]:
        column, b = table.by_name[entry["column"]], entry["cells"][stored]
        a = None if column.gaps()[row] else column.values[row].item()
        if column.kind == "text":
            a = None if a is None else column.categories[a]
            mismatches += a != (None if b is None else entry["categories"][b])
        else:
            mismatches += (a is None) != (b is None)
            a, b = (entry["fill"] if cell is None else cell for cell in (a, b))
            t = (a - b) / entry["unit"]
            squares += t * t
    return squares + mismatches


def test_skipping_far_rows_changes_no_vote():
    columns = [{"name": name, "kind": kind} for name, kind in cases.KINDS.items()]
    document = {
        "format_version": 2,
        "target": "y",
        "classes": [0, 1, 2],
        "columns": columns,
        "columns_considered": 6,
    }
    metadata = Metadata(document | {"reading": {"keep_case": False}, "certificate": {}})
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X, y = cases.random_table(rng, 12, [0, 1, 2])
        model = cases.random_neighbors(rng, X, y)
        table = from_frame(X, request=Request(kinds=cases.KINDS))
        expected = []
        for row in range(table.rows):
            ranked = sorted((plain_distance(model, table, row, at), at) for at in range(60))
            votes = [model["row_labels"][at] for _, at in ranked[: model["n_neighbors"]]]
            scores = [weight * votes.count(at) for at, weight in enumerate(model["weights"])]
            expected.append(scores.index(max(scores)))
        assert ParsedNeighbors(model, metadata).outcomes(table).tolist() == expected, seed
