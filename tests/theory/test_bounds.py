"""Reference values, exact inverses, outward rounding and refusals."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from occamfit.theory import (
    BinomialBound,
    CompressionBound,
    FiniteBound,
    HypergeometricBound,
    KLBound,
    MarginBound,
    MDLBound,
    NeighborsBound,
    OracleBound,
    PACBayesBound,
    RealizableBound,
    SRMBound,
    TreeBound,
    VCBound,
    binomial_bound,
    compare_bounds,
    curse_rows,
    perceptron_mistakes,
)
from occamfit.theory.printing import rounded_up

REFERENCES = [
    (RealizableBound(1024), 1000, "0.009927204079"),
    (FiniteBound(1024, one_sided=True), 1000, "0.07045283557"),
    (FiniteBound(1024), 1000, "0.07287095189"),
    (VCBound(10), 1000, "1.398592157"),
    (VCBound(3), 10**5, "0.1121686064"),
    (VCBound(1), 1000, "0.645"),
    (MDLBound(20), 1000, "0.09367983525"),
    (OracleBound(MDLBound(20)), 1000, "0.1873596705"),
    (SRMBound(VCBound(3), 3), 10**5, "0.1159490070"),
    (TreeBound(7, 10), 1000, "0.1100192581"),
    (TreeBound(7, 10, log2=True), 1000, "0.1290201480"),
    (NeighborsBound(2, 1, bayes_error=0.1), 10**6, "0.2565685425"),
    (NeighborsBound(2, 1, k=10, bayes_error=0.1), 10**6, "0.3742955328"),
    (BinomialBound(training_error=0.05), 1000, "0.06286340351"),
]


@pytest.mark.parametrize(("bound", "rows", "digits"), REFERENCES)
def test_reference_values(bound, rows, digits):
    value = bound.error_bound(rows)
    assert type(value) is float
    assert f"{value:.{len(digits) - 2}f}" == digits


@pytest.mark.parametrize(
    ("bound", "rows"),
    [
        (OracleBound(MDLBound(20)), 3511),
        (NeighborsBound(2, 1), 181_020),
        (NeighborsBound(2, 1, k=10), 6_316_525),
    ],
)
def test_reference_rows(bound, rows):
    assert bound.rows(0.1) == rows


def test_the_price_of_not_knowing_the_class():
    bound = SRMBound(FiniteBound(1024), 3)
    assert bound.extra_rows(0.1) in (134, 135)
    # At a hundredth of the ε the price is 10,000 times larger, and rounding no longer hides it.
    assert f"{bound.extra_rows(0.001) / 10**4:.2f}" == "134.75"


def test_srm_takes_a_weight_and_the_oracle_doubles_it():
    bound = SRMBound(FiniteBound(8), 7, weight=0.25)
    assert bound.epsilon(100) == pytest.approx(FiniteBound(32).epsilon(100))
    assert OracleBound(bound, 0.2).error_bound(100) == pytest.approx(0.2 + 2 * bound.epsilon(100))


def test_curse_and_perceptron():
    assert [curse_rows(d, 2) for d in (1, 2, 3)] == [1, 4, 13]
    assert curse_rows(100, 1) == 2**99
    assert perceptron_mistakes(0.3, 0.1) == 9
    assert perceptron_mistakes(1, 0.3) == 11


SMOOTH = [bound for bound, _, _ in REFERENCES[:-1]] + [
    KLBound(20, training_error=0.1),
    PACBayesBound(7, training_error=0.1),
    MarginBound(2, 0.5),
]


@pytest.mark.parametrize("bound", SMOOTH)
@pytest.mark.parametrize("epsilon", [0.5, 0.07, 0.001])
def test_inverses_give_the_fewest_rows(bound, epsilon):
    rows = bound.rows(epsilon)
    assert bound.epsilon(rows) <= epsilon < bound.epsilon(rows - 1)


def test_inverses_are_exact_at_ties_and_beyond_the_reach_of_floats():
    assert NeighborsBound(1, 1).rows(0.1) == 1600
    assert NeighborsBound(1, 0.75).rows(0.3) == 100
    assert NeighborsBound(25, 1).rows(0.1) == 200**26
    assert VCBound(10).rows(100) == OracleBound(SRMBound(VCBound(10), 2)).rows(100) == 10


@pytest.mark.parametrize("training_error", [0, 0.013, 0.3])
@pytest.mark.parametrize(
    ("kind", "size", "least"),
    [(BinomialBound, 6, 1), (CompressionBound, 2, 3), (HypergeometricBound, 2, 2)],
)
def test_inverses_of_bounds_that_jump_agree_with_a_scan(kind, size, least, training_error):
    bound = kind(size, training_error=training_error)
    values = np.array([bound.epsilon(rows) for rows in range(least, 500)])
    for epsilon in [*values[::23], *np.linspace(values.min(), 1, 30)]:
        assert bound.rows(float(epsilon)) == least + np.flatnonzero(values <= epsilon)[0]


@settings(max_examples=60)
@given(st.integers(1, 50), st.integers(50, 10**9), st.floats(1e-12, 0.9))
def test_values_round_up_by_no_more_than_a_float(vc_dim, rows, delta):
    with mpmath.workdps(60):
        growth = vc_dim * mpmath.log(mpmath.e * rows / vc_dim)
        exact = mpmath.sqrt(32 * (growth + mpmath.log(8 / mpmath.mpf(repr(delta)))) / rows)
        assert 0 <= mpmath.mpf(repr(VCBound(vc_dim, delta=delta).epsilon(rows))) / exact - 1 < 1e-15


@given(st.floats(1e-12, 1e6))
def test_printed_bounds_round_up(value):
    assert value <= float(rounded_up(value)) <= value * 1.001


@pytest.mark.parametrize(
    ("errors", "rows", "vc_dim"), [(0, 30, 1), (3, 40, 2), (20, 200, 5), (150, 400, 3), (9, 10, 2)]
)
def test_hypergeometric_bound_against_whole_number_arithmetic(errors, rows, vc_dim):
    pooled = 5 * rows
    level = Fraction(0.05 / (4 * (math.e * pooled / vc_dim) ** vc_dim)) * math.comb(pooled, rows)

    def ways(wrong):
        terms = range(errors + 1)
        return sum(math.comb(wrong, j) * math.comb(pooled - wrong, rows - j) for j in terms)

    found = HypergeometricBound(vc_dim, training_error=errors / rows).error_bound(rows)
    least = round(found * 4 * rows) + 1 + errors
    assert ways(least) <= level < ways(least - 1)


def test_compression_bound_against_scipy():
    level = 0.05 * 2**-3 / (500 * math.comb(500, 4))
    found = CompressionBound(4, bits=3, training_error=0.02).error_bound(500)
    assert stats.binom.cdf(10, 496, found) == pytest.approx(level, rel=1e-6, abs=0)


@pytest.mark.parametrize("error", [0, 0.001, 0.2, 0.9])
def test_kl_bounds_against_scipy(error):
    def root(nats):
        def excess(p):
            return special.rel_entr(error, p) + special.rel_entr(1 - error, 1 - p) - nats / 1000

        return optimize.brentq(excess, error, 1 - 1e-12, xtol=1e-15)

    for bound, nats in (
        (KLBound(20, training_error=error), math.log(2**20 / 0.05)),
        (PACBayesBound(7, training_error=error), 7 + math.log(2 * math.sqrt(1000) / 0.05)),
    ):
        assert root(nats) <= bound.error_bound(1000) <= root(nats) * (1 + 1e-9)


@pytest.mark.parametrize("rows", [1, 2, 3, 7, 8, 100, 5000])
def test_the_moment_behind_pac_bayes_holds_for_few_rows_too(rows):
    counts = np.arange(rows + 1)
    assert stats.binom.pmf(counts, rows, counts / rows).sum() <= 2 * math.sqrt(rows)


def test_margin_bound():
    expected = 0.1 + 2 * 4 / math.sqrt(1000) + math.sqrt(math.log(20) / 2000)
    assert MarginBound(2, 0.5, training_error=0.1).error_bound(1000) == pytest.approx(expected)


def test_a_share_of_rows_becomes_a_count_that_is_never_too_small():
    nats = math.log(20)
    for errors in range(49):
        found = BinomialBound(training_error=errors / 49).error_bound(49)
        assert found == binomial_bound(errors, 49, nats)
    assert BinomialBound(training_error=0.033).error_bound(30) == binomial_bound(1, 30, nats)


@settings(max_examples=40)
@given(st.integers(1, 5000), st.floats(0, 1), st.floats(0, 200))
def test_each_relaxation_is_looser(rows, share, bits):
    error = int(share * rows) / rows
    tail, kl, root = (
        kind(bits, training_error=error).error_bound(rows)
        for kind in (BinomialBound, KLBound, MDLBound)
    )
    assert error <= tail <= kl * (1 + 1e-10) <= root * (1 + 1e-9)


def test_a_statement_says_when_it_is_vacuous():
    statement = VCBound(10).statement(1000)
    assert statement.vacuous
    assert "+ 1.399. That is vacuous" in str(statement)
    assert not MDLBound(20).statement(1000).vacuous
    assert MDLBound(20, training_error=0.95).statement(1000).vacuous
    assert "its share of rows short" in str(SRMBound(MarginBound(1, 1), 2).statement(1000))
    assert "0.07046" in str(FiniteBound(1024, one_sided=True).statement(1000))


def test_comparison_holds_just_the_bounds_that_apply():
    found = compare_bounds(1000, size=1024, vc_dim=1)
    assert list(found) == ["binomial", "kl", "realizable", "hypergeometric", "finite", "vc"]
    assert found["finite"].epsilon == FiniteBound(1024).epsilon(1000)
    assert set(compare_bounds(50, size=4, vc_dim=99, training_error=0.1)) == {
        "binomial",
        "kl",
        "finite",
    }
    facts = {"kept": 3, "divergence": 5, "radius": 1, "margin": 0.5, "margin_error": 0.1}
    found = compare_bounds(epsilon=0.1, nodes=7, features=10, bits=20, **facts)
    assert set(found) == {"binomial", "kl", "tree", "mdl", "compression", "pac-bayes", "margin"}
    assert found["mdl"].rows == MDLBound(20).rows(0.1)


def test_numpy_numbers_are_accepted():
    assert VCBound(np.int64(3), delta=np.float64(0.05)).epsilon(1e5) == VCBound(3).epsilon(10**5)
    assert FiniteBound(np.int64(4)).rows(np.float64(0.1)) == FiniteBound(4).rows(0.1)
    assert TreeBound(np.int64(7), np.int32(10)).epsilon(10) == TreeBound(7, 10).epsilon(10)
    assert NeighborsBound(np.int64(2), np.int64(1), k=np.int64(10)).rows(0.1) == 6_316_525


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: VCBound(10).epsilon(9), "as many rows as the VC dimension"),
        (lambda: SRMBound(VCBound(10), 2).epsilon(9), "as many rows as the VC dimension"),
        (lambda: VCBound(math.inf), "vc_dim must be a whole number"),
        (lambda: NeighborsBound(2, 1, k=5), "k = 1 or k ≥ 10"),
        (lambda: NeighborsBound(2, 1, bayes_error=0.6), "bayes_error"),
        (lambda: NeighborsBound(200, 1).rows(0.1), "the limit"),
        (lambda: RealizableBound(4, training_error=0.1), "training error of 0"),
        (lambda: MDLBound(1, training_error=1.5), "training_error is limited to 1"),
        (lambda: TreeBound(0, 3), "nodes"),
        (lambda: FiniteBound(None), "size"),
        (lambda: SRMBound(VCBound(1), 0), "index"),
        (lambda: SRMBound(VCBound(1), 1, weight=1.5), "weight"),
        (lambda: OracleBound(VCBound(1), -0.1), "best_error"),
        (lambda: OracleBound(SRMBound(KLBound(), 1)), "two-sided"),
        (lambda: compare_bounds(100, nodes=3), "nodes and features"),
        (lambda: MDLBound(-1), "bits"),
        (lambda: MDLBound(math.nan), "bits"),
        (lambda: MDLBound(1, delta=1), "delta"),
        (lambda: MDLBound(1).epsilon(2.5), "rows"),
        (lambda: MDLBound(1).rows(0), "epsilon"),
        (lambda: OracleBound(FiniteBound(4, one_sided=True)), "two-sided"),
        (lambda: SRMBound(NeighborsBound(2, 1), 1), "delta"),
        (lambda: CompressionBound(5).epsilon(5), "at least 6 rows"),
        (lambda: BinomialBound(training_error=0.3).rows(1e-5), "kl bound"),
        (lambda: MarginBound(1, 2), "cannot exceed"),
        (lambda: curse_rows(2, 1.5), "whole number"),
        (lambda: curse_rows(10**9, 2), "the limit"),
        (lambda: compare_bounds(100), "Describe the class"),
        (lambda: compare_bounds(5, vc_dim=9), "VC dimension"),
        (lambda: compare_bounds(100, radius=1, margin=1), "margin_error"),
    ],
)
def test_a_refusal_names_the_condition(call, words):
    with pytest.raises(ValueError, match=words):
        call()
