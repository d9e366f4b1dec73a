"""What the core does around a learner, which it does not trust."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from occamfit import InputError
from occamfit.core.fitting import Learned, fit_and_certify
from occamfit.core.issuing import Candidate
from occamfit.core.record import Search
from occamfit.tables.frames import from_frame
from occamfit.tables.table import Request
from tests.core.counting import assert_counted_on
from tests.core.stub import Stub, halves


def sample(rows=300):
    random = np.random.default_rng(0)
    X = random.random((rows, 4))
    return X, (X[:, 0] > 0.5) ^ (random.random(rows) < 0.3)


def was_handed(fitted, X):
    return np.isin(X[:, 0], fitted.task_.table.columns[0].values)


def column_bits(certificate):
    return certificate.bit_costs["columns"]


def fit_table(table, holdout=None, columns_considered=None):
    """The certificate, and what the learner was told, with no estimator in between."""
    told = []

    def learn(rows):
        told.append(rows)
        return Learned((Candidate(halves(rows.header)),), Search(False, "one stump"))

    settings = {"holdout": holdout, "columns_considered": columns_considered}
    record, _ = fit_and_certify(table, learn, confidence=0.95, random_state=0, **settings)
    return record.certificate, *told


def test_the_learner_is_handed_exactly_the_rows_that_are_not_counted():
    X, y = sample()
    fitted = Stub(holdout=0.3).fit(X, y)
    handed = was_handed(fitted, X)
    assert (handed.sum(), fitted.task_.table.rows, fitted.task_.held_out_rows) == (210, 210, 90)
    assert_counted_on(fitted, X[~handed], y[~handed])


def test_no_group_is_both_learned_from_and_counted():
    """The rows of a group differ, but not in anything that the model reads."""
    X, y = sample()
    groups = np.repeat(np.arange(300), 3)
    noise = np.random.default_rng(1).random(900)
    fitted = Stub(holdout=0.3).fit(np.c_[X[groups, :3], noise], y[groups], groups)
    handed = was_handed(fitted, X)
    assert handed.sum() == fitted.task_.table.rows == 210
    assert_counted_on(fitted, X[~handed], y[~handed])


def test_on_all_rows_the_learner_is_handed_the_row_of_each_group_that_is_counted():
    X, y = sample()
    fitted = Stub().fit(X, y, np.arange(300) // 3)
    handed = was_handed(fitted, X)
    assert handed.reshape(100, 3).sum(axis=1).tolist() == [1] * 100
    assert_counted_on(fitted, X[handed], y[handed])


def test_a_learner_sees_nothing_that_only_held_out_rows_have():
    X = pd.DataFrame({"x": np.arange(200.0), "name": [f"name {n}" for n in range(200)]})
    certificate, told = fit_table(from_frame(X, np.minimum(np.arange(200), 30)), holdout=0.5)
    assert len(told.table.by_name["name"].categories) == told.table.rows == 100
    assert len(told.header.classes) == len(set(told.table.labels.codes)) < 31
    assert len(certificate.model.header.classes) == 31


def test_held_out_spellings_have_no_say_in_the_order_of_the_learners_classes():
    X, _ = sample()
    for spelling in "b", "B":
        fitted = Stub(holdout=0.3).fit(X, ["a", spelling] * 150)
        assert fitted.task_.header.classes == ("a", spelling)


def test_a_held_out_row_may_not_decide_a_columns_kind():
    X = pd.DataFrame({"x": np.arange(100.0), "code": ["007", *map(str, range(100, 199))]})
    refusals = []
    for seed in range(8):
        try:
            fitted = Stub(holdout=0.5, random_state=seed).fit(X, [0, 1] * 50)
        except InputError as error:
            refusals.append(str(error))
        else:
            assert "007" in fitted.task_.table.by_name["code"].categories
    assert 0 < len(refusals) < 8
    assert all("Only held-out rows show that 'code' is text" in text for text in refusals)


def test_a_learners_own_header_is_not_believed():
    def understate(task):
        header = replace(task.header, columns=task.header.columns[:1], columns_considered=1)
        return [Candidate(halves(header))]

    assert Stub(understate).fit(*sample()).certificate_ == Stub().fit(*sample()).certificate_


@pytest.mark.parametrize(("stated", "bits"), [(None, 2), (4, 2), (64, 6)])
def test_every_column_considered_is_paid_for(stated, bits):
    certificate = Stub(columns_considered=stated).fit(*sample()).certificate_
    assert column_bits(certificate) == pytest.approx(bits)


def test_an_ignored_column_is_paid_for_and_cannot_be_disowned():
    table = from_frame(*sample(), request=Request(ignore=("x2", "x3")))
    certificate, _ = fit_table(table)
    assert list(certificate.model.header.by_name) == ["x0", "x1"]
    assert column_bits(certificate) == pytest.approx(2)
    with pytest.raises(InputError, match="columns_considered is 3, but the table has 4"):
        fit_table(table, columns_considered=3)


def test_the_confidence_asked_for_is_the_one_certified():
    usual, surer = (Stub(confidence=it).fit(*sample()).certificate_ for it in (0.95, 0.999))
    assert (usual.confidence, surer.confidence) == (0.95, 0.999)
    assert usual.error_bound < surer.error_bound


def test_weights_that_add_up_to_more_than_one_are_scaled_down():
    fitted = Stub(lambda task: [Candidate(halves(task.header), 3.0)] * 8, holdout=0.3)
    assert fitted.fit(*sample()).certificate_.bits == pytest.approx(3)


def test_copied_rows_leave_a_doubt_in_the_certificate():
    X, y = sample()
    assert Stub().fit(X, y).certificate_.doubts == ()
    assert "duplicates" in " ".join(Stub().fit(np.r_[X, X], np.r_[y, y]).certificate_.doubts)


def test_columns_picked_earlier_cannot_go_with_a_holdout():
    assert Stub(holdout=0.3, columns_considered=4).fit(*sample()).certificate_.rows == 90
    with pytest.raises(InputError, match=r"whole pipeline.*inside HoldoutClassifier"):
        Stub(holdout=0.3, columns_considered=5).fit(*sample())


def test_the_learner_gets_rows_and_columns_in_an_order_of_the_cores_own():
    X, y = sample()
    frame = pd.DataFrame(X, columns=["bb", "A", "c", "ab"])
    tasks = [Stub(holdout=0.3).fit(frame.iloc[::it, ::it], y[::it]).task_ for it in (1, -1)]
    for task in tasks:
        assert list(task.header.by_name) == list(task.table.by_name) == ["A", "c", "ab", "bb"]
    assert tasks[0].table.columns[0].values.tolist() == tasks[1].table.columns[0].values.tolist()
