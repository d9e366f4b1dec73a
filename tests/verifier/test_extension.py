"""Forms from outside the package."""

from decimal import Decimal
from functools import partial

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta

from occamfit.tables.frames import from_frame
from occamfit.verifier import forms, request_for, verify_document
from occamfit.verifier.bounds import FALSE
from occamfit.verifier.code import Term
from tests.verifier import cases

X, Y = pl.DataFrame({"x": range(100)}), ["a"] * 80 + ["b"] * 20


@pytest.fixture(autouse=True)
def _only_the_packages_forms(monkeypatch):
    own = {name: it for name, it in forms.FORMS.items() if it.__module__.startswith("occamfit.")}
    monkeypatch.setattr(forms, "FORMS", own)


def always_a(**options):
    return cases.certified({"form": "tree", "nodes": [{"id": 0, "label": "a"}]}, X, Y, **options)


def register(name, prior):
    return type("Extra", (forms.Form,), {"name": name, "prior": prior})


def test_each_module_registers_its_form():
    assert set(cases.RANDOM_MODELS) <= forms.FORMS.keys()


def test_a_form_from_outside_is_checked_with_its_own_prior():
    class Constant(forms.Form):
        name, prior = "constant", 1 / 64

        def __init__(self, model, metadata):
            self.answers = [metadata.position(model["label"])]

        def outcomes(self, table):
            return np.zeros(table.rows, dtype=np.intp)

        def encode(self, code):
            return [Term("leaves", Decimal("0.5"))]

    case = always_a()
    case.document["model"] = {"form": "constant", "label": "a"}
    # Seven bits and no pointer, with Clopper and Pearson's bound from another library.
    risk, outward = 0.05 / 128, 1e-10
    case.document["certificate"] |= {
        "bits": 7,
        "bit_costs": {"form": 6, "leaves": 1},
        "pointers": 0,
        "rules": [],
        "error_bound": beta.isf(risk, 21, 80) + outward,
        "recall_bounds": {"a": (risk / 2) ** (1 / 80) - outward, "b": 0.0},
    }
    case.reseal()
    parts = [partial(from_frame, X, Y, request=request_for(case.document))]
    assert verify_document(case.document, parts).reasons == ()
    Constant.prior /= 2
    assert FALSE in " ".join(verify_document(case.document, parts).reasons)


def test_priors_may_not_sum_to_more_than_one():
    left = 1 - sum(form.prior for form in forms.FORMS.values())
    for prior in (left + 2**-50, -left):
        with pytest.raises(ValueError, match="sum to at most 1"):
            register("extra", prior)
    assert "extra" not in forms.FORMS
    assert register("extra", left) is forms.FORMS["extra"]


def test_a_name_is_registered_once():
    with pytest.raises(ValueError, match='already a form "tree"'):
        register("tree", 0)
