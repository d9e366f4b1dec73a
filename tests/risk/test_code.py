"""A risk score's price, against its page's formula and a plain enumeration of scores."""

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from occamfit.core.bounds import appraise
from occamfit.core.codes import total_nats
from occamfit.core.conditions import AtMost, Below, IsMissing
from occamfit.core.forms.criteria import Criterion
from occamfit.core.forms.risk import Line, RiskScore
from occamfit.core.header import Header
from tests.core.building import table_of

TABLE = table_of(list("xyyy"), a=[np.nan, 2, 2, 2], b=[1, np.nan, 1, 1])
HEADER = Header.of(TABLE)
START = 1 / 32 * (31 / 32 * 2 * 1 / 4 * 3 / 4) * 1 / 2
GAP, TWO = 31 / 32 * 1 / 4, 31 / 32 * 7 / 8 * 3 / 4
A, B = (Criterion(IsMissing(name), True) for name in "ab")


def score(*lines, cut=0):
    return RiskScore(
        HEADER, tuple(Line(criteria, points) for *criteria, points in lines), "x", "y", cut
    )


def weight(model):
    return math.exp(-appraise(model, TABLE, 0.95).nats)


def size(criteria):
    return 3 / (criteria + 3) / (criteria + 4)


@pytest.mark.parametrize(
    ("model", "columns", "constants", "points", "shape", "cuts"),
    [
        (score(), 1, 1, 1, 1, 2),
        (score((A, 1)), 2, GAP / 2, 2, 15 / 16, 3),
        (score((A, 3), (B, 1)), 3, (GAP / 2) ** 2, 12 * 5, 15 / 16, 6),
        (score((A, 3), (B, -1)), 3, (GAP / 2) ** 2, 12 * 5, 1 / 16 / 4**2 / 4, 6),
        (score((A, B, 2)), 3, (GAP / 2) ** 2, 6, 1 / 16 / 4**2 / 2, 4),
        (score((Criterion(AtMost("a", 2, True), False), 1)), 2, TWO * 7 / 8 / 2, 2, 15 / 16, 3),
        (score((Criterion(AtMost("a", 2), False), 1)), 2, TWO / 8 / 2, 2, 15 / 16, 3),
        (score((Criterion(Below("a", 2), True), 1)), 2, TWO * 7 / 8 / 2, 2, 1 / 16 / 2 / 2, 3),
    ],
)
def test_worked_examples(model, columns, constants, points, shape, cuts):
    expected = START * size(len(model.criteria)) / columns * constants / points * shape / cuts
    assert weight(model) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("count", [1, 2])
def test_all_scores_of_a_size_weigh_no_more_than_their_share(count):
    criteria = [Criterion(IsMissing(name), answer) for name in "ab" for answer in (False, True)]
    points, total = [-3, -2, -1, 1, 2, 3], 0.0
    apart = combinations_with_replacement(product(criteria, points), count)
    together = [(*it, at) for it in combinations_with_replacement(criteria, 2) for at in points]
    for lines in [*apart, *([it] for it in together if count == 2)]:
        totals = score(*lines).totals
        total += sum(weight(score(*lines, cut=cut)) for cut in [*totals, totals.stop])
    # Largest points of 1, 2 and 3 have three quarters of the weight.
    assert 1 / 2 < total / (START * size(count) * GAP**count * 3 / 4) <= 1


def test_all_bands_of_a_score_weigh_what_its_order_does():
    model = score((A, 3), (B, 1))
    frequencies = appraise(model, TABLE, 0.95).counts.frequencies
    (nats, _), order = next(model.band_codes(frequencies)), model.ranking_code(frequencies)
    runs = len(list(combinations_with_replacement(model.totals, 2)))
    assert nats - math.log(runs) == pytest.approx(total_nats(order, TABLE.rows))
    assert weight(model) * 6 == pytest.approx(math.exp(-total_nats(order, TABLE.rows)))
