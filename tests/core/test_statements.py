"""A certificate is a list of statements, and its other fields are views of that list."""

import numpy as np
import pytest

import occamfit
from occamfit.core.forms import load_forms
from occamfit.core.forms.model import FORMS, Model
from tests.clinic import clinic, written_rule
from tests.core.counting import counts


@pytest.mark.parametrize("fresh", [False, True])
def test_each_statement_counts_the_rows_that_it_covers(fresh):
    X, y = clinic()
    certificate = occamfit.certify(written_rule(), X, y, fresh=fresh)
    predictions = certificate.model.predict(X)
    assert len(certificate.statements) == 6
    for statement in certificate.statements:
        assert (statement.hits, statement.rows) == counts(statement, X, y, predictions)
        assert statement.lower < statement.hits / statement.rows < statement.upper


def test_statements_name_their_rows_and_claim_one_side():
    statements = occamfit.certify(written_rule(), *clinic()).statements
    assert [(it.family, it.metric, it.label, it.where) for it in statements] == [
        ("overall", "error", None, None),
        ("classes", "recall", "no", None),
        ("classes", "recall", "yes", None),
        ("rules", "error", None, "glucose ≤ 150 and smoker = Current"),
        ("rules", "error", None, "glucose ≤ 150 and smoker ≠ Current"),
        ("rules", "error", None, "glucose > 150"),
    ]
    assert {it.upper for it in statements if it.metric == "recall"} == {1}
    assert {it.lower for it in statements if it.metric == "error"} == {0}


def test_covers_reads_rows_as_the_model_does():
    X, y = clinic()
    *_, high = occamfit.certify(written_rule(), X, y).statements
    new = X[["smoker", "glucose"]][:3].assign(glucose=[150, 151, np.nan])
    assert high.covers(new).tolist() == [False, True, True]


def test_the_older_fields_are_views_that_survive_a_file(tmp_path):
    X, y = clinic()
    certificate = occamfit.OccamTreeClassifier(holdout=0.3).fit(X, y).certificate_
    overall, no, yes, *rules = certificate.statements
    assert (certificate.error_bound, certificate.errors) == (overall.upper, overall.hits)
    assert certificate.rows == overall.rows == sum(rule.rows for rule in rules) == 120
    assert certificate.recall_bounds == {"no": no.lower, "yes": yes.lower}
    assert [rule.error_bound for rule in certificate.rules] == [rule.upper for rule in rules]
    occamfit.save(certificate, tmp_path / "model.json")
    loaded = occamfit.load(tmp_path / "model.json").certificate_.statements
    assert loaded == certificate.statements
    assert [it.where for it in loaded] == [it.where for it in certificate.statements]


@pytest.mark.parametrize(("form", "prior"), [("greedy", 1 / 8), ("tree", 0.0)])
def test_a_form_cannot_take_a_name_or_weight_that_is_spent(form, prior):
    load_forms()
    before = dict(FORMS)
    with pytest.raises(TypeError, match="taken"):
        type("Another", (Model,), {"form": form, "prior": prior})
    assert before == FORMS
