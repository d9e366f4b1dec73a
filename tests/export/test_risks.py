"""A model of risks as SQL, as Python, on its card and in its report."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import occamfit
from occamfit.api.files import as_record
from occamfit.export.formats import render
from occamfit.export.report.curves import delong_interval
from tests.export.databases import SQL_TYPES
from tests.export.examples import cases
from tests.export.test_report import text_of
from tests.risk.making import admissions, curb_65, pneumonia

pytestmark = pytest.mark.filterwarnings("ignore::occamfit.core.notices.Notice")
each_form = pytest.mark.parametrize("form", ["risk_score", "risk_tree"])


def expected(case):
    """The name of the number that the risk depends on, its values, and the risks."""
    model, X = case.record.model, pd.DataFrame(case.columns, dtype=object)
    risks = model.predict_proba(X)[:, model.header.class_index(model.positive)].tolist()
    if model.form == "risk":
        return "total", model.scores(X).tolist(), risks
    return "leaf", np.array(model.rule_ids)[model.outcomes(model.table_of(X))].tolist(), risks


@each_form
@settings(max_examples=20)
@given(data=st.data())
def test_sql_gives_the_models_total_risk_and_class(database, form, data):
    case = data.draw(cases(form))
    database.load(case.columns, {name: SQL_TYPES[kind] for name, kind in case.kinds.items()})
    found, (name, values, risks) = database.run(case.record), expected(case)
    assert (found[name], found["prediction"]) == (values, case.expected())
    assert found["risk"] == pytest.approx(risks, rel=1e-14)


@each_form
@settings(max_examples=30)
@given(data=st.data())
def test_python_gives_the_models_total_risk_and_class(form, data):
    case, module = data.draw(cases(form)), {}
    exec(render(case.record, "python"), module)
    name, values, risks = expected(case)
    found = [list(map(module[it], case.rows)) for it in (name, "risk", "predict")]
    assert found == [values, risks, case.expected()]


def test_a_tables_own_total_and_risk_do_not_pass_for_the_scores(database):
    lines = [
        {"column": "total", "above": 5, "points": 2},
        {"column": "risk", "below": 1, "points": 1},
    ]
    record = as_record(curb_65(lines=lines))
    columns = {"total": [9, 2, 0], "risk": [0, 3, 0]}
    database.load(columns, dict.fromkeys(columns, "INTEGER"))
    found = database.run(record)
    assert (found["total"], found["prediction"]) == ([3, 0, 1], ["died", "lived", "lived"])


def test_the_card_has_every_item_band_and_estimate():
    certificate = occamfit.certify(curb_65(bands=[2, 3]), *pneumonia()[:2], fresh=True)
    card = ElementTree.fromstring(occamfit.render(certificate, "svg"))
    cells = [it.text for it in card.iter("{http://www.w3.org/2000/svg}text")]
    words = " ".join(" ".join(cells).split())
    assert "breaths ≥ 30 +1 ☐ any of sbp < 90; dbp ≤ 60 +1 ☐" in words
    for band in certificate.bands:
        counts = f"{band.where} {band.rows:,} {band.hits:,} {band.rate:.1%}"
        lower, upper = map(float, re.search(rf"{counts} (\S+)% to (\S+)%", words).groups())
        assert 0 <= 100 * band.lower - lower < 0.1
        assert 0 <= upper - 100 * band.upper < 0.1
    assert "Total 0 1 2 3 4 5 Estimate" in words
    assert "not certified" in words


def test_delongs_interval_is_that_of_all_the_pairs():
    X, y, totals = pneumonia(300)
    cases_, controls = totals[y == "died"], totals[y == "lived"]
    ordered = (np.sign(cases_[:, None] - controls) + 1) / 2
    variance = sum(ordered.mean(axis).var(ddof=1) / ordered.shape[1 - axis] for axis in (0, 1))
    interval = ordered.mean() + np.array([-1, 1]) * 1.959964 * np.sqrt(variance)
    assert delong_interval(occamfit.certify(curb_65(), X, y)) == pytest.approx(interval)


@pytest.mark.parametrize(
    ("estimator", "noun"),
    [
        (occamfit.RiskScoreClassifier(), "risk score"),
        (occamfit.OccamTreeClassifier("risk", holdout=0.3), "risk tree"),
    ],
)
def test_the_report_leads_with_risks_and_marks_its_estimates(estimator, noun):
    X, y, _ = admissions(2000)
    fitted = estimator.fit(X, y.mask(y.index < 100))
    text, certificate = text_of(as_record(fitted)), fitted.certificate_
    in_order = "true AUC is at least", "ROC curve", "Calibration", "Flow of rows", "Methods"
    places = [text.index(words) for words in in_order]
    assert places == sorted(places)
    assert text.count("Cross-validated (estimate)") == 4
    assert f"{fitted.search_.estimates['cross-validated risk of band 1']:.1%}" in text
    held_out, events = sum(it.hits for it in certificate.bands), (y[100:] == "died").sum()
    assert (
        f"Rows in the table 2,000 Left out: no label 100 Used to fit the model 1,330 "
        f"{events - held_out} Held out, and counted for the bounds 570 {held_out}"
    ) in text
    assert f"We fitted a {noun} for" in text
    assert "= auto" not in text


@pytest.mark.parametrize(
    ("parameters", "lead"),
    [
        ({"min_recall": {"died": 0.8}}, "certify a recall of 80% for"),
        ({"class_weight": "balanced"}, "every class count alike"),
    ],
)
def test_the_report_of_another_model_leads_with_what_the_fit_was_for(parameters, lead):
    text = text_of(as_record(occamfit.OccamTreeClassifier(**parameters).fit(*admissions()[:2])))
    assert text.index(lead) < text.index("the recall of") < text.index("true error")
