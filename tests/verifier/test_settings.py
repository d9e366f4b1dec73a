"""The price of settings, against weights worked out from docs/certificate.md."""

import numpy as np
import pytest

import occamfit
from occamfit.tables.reading import USUAL_GAPS
from occamfit.verifier.document import Metadata
from occamfit.verifier.settings import settings_weight
from tests.verifier import cases, test_nonsense

USUAL = 1 / 8 * 3 / 4 * 7 / 8  # The learner `risk`, the share 0.3 and the seed 0.
DIRECTION = 1 / 40 / 3 * 3 / 8  # For one of three columns.


@pytest.mark.parametrize(
    ("parameters", "changes"),
    [
        ({}, 3 / 4),
        ({"max_lines": 5}, 1 / 8 / 40 * 3 / 4 / 9),
        ({"max_points": 10}, 1 / 8 / 40 * 3 / 4 / 6),
        ({"min_leaf": 25}, 1 / 8 / 40 * 3 / 4 / 8),
        ({"min_leaf": 7}, 1 / 8 / 40 / 8 * (1 / 2 * 1 / 2 * 1 / 2 / 10 / 4)),
        ({"objective": "risk"}, 1 / 8 / 40 / 4),
        ({"positive": "a"}, 1 / 8 / 40 / 2),
        ({"monotone": [["x", -1]]}, 1 / 8 * DIRECTION),
        ({"monotone": [["x", 1], ["t", -1]]}, 1 / 16 * 2 * DIRECTION**2),
        ({"class_weight": [["a", 2]]}, 1 / 8 / 40 / 2 / 8),
    ],
)
def test_each_kind_of_change(parameters, changes):
    assert weight(parameters) / (USUAL * changes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("reading", "change"),
    [
        ({"na": [*USUAL_GAPS, "999"]}, 1 / 16),
        ({"na": ["999"]}, 1 / 16),
        ({"columns": {"x": {"na": ["999"]}}}, 1 / 4 / 16),
        ({"columns": {"x": {"numeric": True, "unit": "mg"}}}, 1 / 4),
        ({"columns": {"x": {"levels": ["a"]}}}, 1 / 4),
    ],
)
def test_each_change_to_the_reading(reading, change):
    assert weight({}, **reading) / (USUAL / 8 / 40 * change) == pytest.approx(1)


def weight(parameters, **reading):
    document = test_nonsense.document("risk")
    document["reading"] |= {"na": list(USUAL_GAPS), **reading}
    replay = {"learner": "risk", "parameters": parameters, "ignored": 0, "categorical": 0}
    document["certificate"] = {"holdout": 0.3, "seed": 0, "replay": replay}
    return float(settings_weight(Metadata(document)))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("RiskScore", {}),
        ("RiskScore", {"positive": "no", "monotone": {"count": -1, "Real": 1}, "max_lines": 4}),
        ("OccamTree", {"objective": "risk", "positive": "no", "min_leaf": 25}),
    ],
)
def test_the_core_charges_the_same(name, parameters):
    X, y = cases.random_table(np.random.default_rng(0), 200, ["no", "yes"])
    case = cases.fitted(getattr(occamfit, f"{name}Classifier")(holdout=0.3, **parameters), X, y)
    assert case.document["certificate"]["replay"]["parameters"].keys() == parameters.keys()
    assert case.verify().reasons == ()
