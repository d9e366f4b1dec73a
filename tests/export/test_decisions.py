"""Referral as SQL, as Python, in CSV and in figures, and the trade-off at each cut."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import class_likelihood_ratios, precision_score, recall_score

import occamfit
from occamfit.api.files import as_record
from occamfit.core.record import Record
from occamfit.export.formats import render
from occamfit.export.predictions import PredictionWriter
from occamfit.export.tradeoff import trade_off
from tests.decisions.test_estimators import fitted, patients
from tests.export.databases import SQL_TYPES
from tests.export.examples import cases
from tests.export.test_report import text_of

each_form = pytest.mark.parametrize("form", ["tree", "risk_tree", "risk_score", "scorecard"])


def referring(data, form):
    """A random model that refers random outcomes, and which of its rows those are."""
    case = data.draw(cases(form))
    model, X = case.record.model, pd.DataFrame(case.columns, dtype=object)
    if form == "scorecard":
        away = st.sampled_from([0, 1, 4, np.inf])
        low, high = model.cutoff - data.draw(away), model.cutoff + data.draw(away)
        model = replace(model, refer=(low, high))
        referred = (low < model.scores(X)) & (model.scores(X) <= high)
    elif form == "risk_score":
        run = model.totals[data.draw(st.integers(0, 5)) :][: data.draw(st.integers(0, 9))]
        model, referred = replace(model, refer=run), np.isin(model.scores(X), run)
    else:
        leaves = data.draw(st.frozensets(st.integers(0, model.n_leaves - 1)))
        model = replace(model, refer=leaves)
        referred = np.isin(model.leaf_of_rows(model.table_of(X)), list(leaves))
    assert model.decides(X).tolist() == (~referred).tolist()
    return case, Record(model), referred.tolist()


@each_form
@settings(max_examples=10)
@given(data=st.data())
def test_sql_refers_the_models_rows(database, form, data):
    case, record, referred = referring(data, form)
    database.load(case.columns, {name: SQL_TYPES[kind] for name, kind in case.kinds.items()})
    found = database.run(record)
    assert (found["refer"], found["prediction"]) == (referred, case.expected())


@each_form
@settings(max_examples=15)
@given(data=st.data())
def test_python_refers_the_models_rows(form, data):
    (case, record, referred), module = referring(data, form), {}
    exec(render(record, "python"), module)
    assert [not module["decides"](row) for row in case.rows] == referred
    assert list(map(module["predict"], case.rows)) == case.expected()


@pytest.mark.parametrize("name", ["score", "tree", "forest"])
def test_predictions_have_a_column_refer(name):
    estimator, (X, _), stream = fitted(name, "both"), patients(200, seed=3), io.BytesIO()
    PredictionWriter(as_record(estimator), stream).write(estimator.model_.table_of(X))
    expected = {"prediction": estimator.predict(X), "refer": ~estimator.decides(X)}
    assert pl.read_csv(stream.getvalue()).equals(pl.DataFrame(expected))


@pytest.mark.parametrize("name", ["score", "risk tree", "scorecard", "tree on all rows"])
def test_the_text_the_figure_and_the_report_show_the_referral(name):
    estimator = fitted(name, "limit")
    claim = estimator.certificate_.referral_claim
    drawn = re.findall(r">([^<]*)</text>", occamfit.render(estimator, "svg").decode())
    text = occamfit.render(estimator, "text").decode()
    for shown in " ".join(drawn), " ".join(text.split()), text_of(as_record(estimator)):
        assert claim in shown
        assert re.search(r"\b(It refers a total|Refer|refer \()", shown)


@pytest.mark.parametrize("name", ["score", "risk tree", "scorecard", "forest", "probabilities"])
def test_the_trade_off_is_that_of_a_plain_count(name):
    estimator = fitted(name, "recall")
    cuts = trade_off(estimator.certificate_)
    assert sum(it is cuts.own for it in cuts.some(8)) == 1 < len(cuts.some(8)) <= 9
    assert len({it.words() for it in cuts.some(8)}) == len(cuts.some(8))
    (true, missed), (false, cleared) = estimator.certificate_.confusion
    y, flagged = (
        np.repeat(it, [true, missed, false, cleared]) for it in ([1, 1, 0, 0], [1, 0, 1, 0])
    )
    assert [cuts.own.specificity, cuts.own.sensitivity] == pytest.approx(
        recall_score(y, flagged, average=None)
    )
    assert cuts.own.predictive_values[::-1] == pytest.approx(
        precision_score(y, flagged, average=None)
    )
    assert cuts.own.likelihood_ratios == pytest.approx(class_likelihood_ratios(y, flagged))
    assert cuts.own.net_benefit(0.2) == pytest.approx((true - false / 4) / len(y))
    assert f"{cuts.own.words()} {cuts.own.flagged:.1%}" in text_of(as_record(estimator))


def test_each_cut_of_a_score_flags_the_rows_with_that_total():
    (X, y), score = patients(seed=4), fitted("score", "recall").model_
    totals = score.scores(X)
    for cut in trade_off(occamfit.certify(score, X, y, fresh=True)).cuts:
        flagged = totals >= int(cut.words().split()[3])
        assert (cut.true, cut.false) == (sum(flagged & (y == "ill")), sum(flagged & (y != "ill")))


def test_the_report_leads_with_the_cut_and_tells_estimates_from_bounds():
    page = text_of(as_record(fitted("score", "recall")))
    assert page.index("sensitivity is at least 80.0%") < page.index("the true AUC")
    for words in "certified ≥ 80.0%", "All the others are estimates", "Net benefit", "Tong":
        assert words in page
