"""A fault in a learner may cost accuracy, or raise an error, but never falsify a certificate."""

import math
from contextlib import suppress

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from occamfit import HoldoutClassifier, InputError
from occamfit.core.forms.tree import Tree
from occamfit.core.issuing import Candidate
from tests.core.counting import assert_counted_on
from tests.core.stub import Stub, halves


def noise():
    random = np.random.default_rng(0)
    return random.integers(0, 2, (300, 1)), random.integers(0, 2, 300)


@pytest.mark.parametrize("weight", [math.nan, math.inf])
def test_a_weight_that_is_no_share_is_refused(weight):
    with pytest.raises(ValueError, match="weights"):
        Stub(lambda task: [Candidate(halves(task.header), weight)] * 8, holdout=0.3).fit(*noise())


@pytest.mark.parametrize("part", ["labels", "cells"])
def test_a_learner_cannot_overwrite_the_rows_that_are_counted(part):
    def overwrite(task):
        arrays = task.table.labels.codes, task.table.columns[0].values
        changed, other = arrays if part == "labels" else arrays[::-1]
        with suppress(ValueError):
            changed[:] = other
        return [Candidate(halves(task.header))]

    assert_counted_on(Stub(overwrite).fit(*noise()), *noise())


def test_a_learner_cannot_overwrite_the_counts_that_it_ranks():
    class Overwriting(Stub):
        def _preference(self, task, appraisal):
            with suppress(ValueError):
                appraisal.confusion[0] = appraisal.confusion[0].sum(), 0
            return 0

    assert Overwriting().fit(*noise()).certificate_ == Stub().fit(*noise()).certificate_


def test_a_subclass_of_a_form_cannot_raise_its_prior():
    with pytest.raises(TypeError, match="prior"):
        type("Cheap", (Tree,), {"prior": 1.0})


def test_a_frozen_estimator_in_a_searchs_grid_is_refused():
    X, y = noise()
    grid = {"model": [FrozenEstimator(KNeighborsClassifier(1).fit(X, y))]}
    search = GridSearchCV(Pipeline([("model", KNeighborsClassifier())]), grid)
    with pytest.raises(InputError, match="FrozenEstimator"):
        HoldoutClassifier(search).fit(X, y)
