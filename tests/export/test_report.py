"""The report, as a browser shows it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.dummy import DummyClassifier

import occamfit
from occamfit.api.files import as_record
from occamfit.core.conditions import AtMost, holds, simplified
from occamfit.core.record import FrontierPoint, Search
from occamfit.core.sampling import Route
from occamfit.export import notebook
from occamfit.export.formats import render
from occamfit.tables.frames import from_frame
from occamfit.tables.table import InputError
from tests.export.examples import cases, random_tree, risk_models, small_models

PLAIN = ("kind", "day", "age", "bmi")
MARKUP = (
    "<script>oops()</script>",
    "<img src=x onerror=oops()>",
    '"></svg></pre><b id=x>',
    "{{ 7 * 7 }} &amp; $x$",
)


@pytest.fixture
def show(browser, tmp_path):
    def show(page):
        path = tmp_path / "page.html"
        path.write_bytes(page)
        return browser.visit(path)

    return show


def cells(browser, table):
    rows = f"[...document.querySelectorAll('#{table} tbody tr')]"
    return browser.evaluate(f"{rows}.map(row => [...row.cells].map(it => it.textContent.trim()))")


def text_of(record):
    return " ".join(re.sub("<[^>]*>", " ", render(record, "html").decode()).split())


def with_search(record):
    certificate = record.certificate
    own = FrontierPoint(5, certificate.errors, certificate.bits, certificate.error_bound)
    frontier = FrontierPoint(1, 200, 5.0, 0.6), own, FrontierPoint(90, 3, 900.0, 1.0)
    return replace(record, search=Search(False, MARKUP[0], frontier, {MARKUP[1]: 0.5}))


def test_the_browser_would_notice_a_request_and_an_error(show):
    visit = show(b"<img src=absent.png><script>oops()</script>")
    assert [url.rsplit("/")[-1] for url in visit.requests] == ["absent.png"]
    assert any("oops" in complaint for complaint in visit.complaints)


@pytest.mark.parametrize(
    "build",
    [
        lambda: with_search(random_tree(5, MARKUP, MARKUP, MARKUP)),
        lambda: random_tree(60, MARKUP, MARKUP, MARKUP),
        lambda: small_models(MARKUP, MARKUP[:2])[0],
        lambda: small_models(MARKUP, MARKUP[:2])[1],
        lambda: risk_models(MARKUP, MARKUP[:2])[0],
        lambda: risk_models(MARKUP, MARKUP[:2])[1],
    ],
)
def test_it_fetches_nothing_runs_nothing_and_shows_names_as_text(browser, show, build):
    record = replace(build(), notices=(*MARKUP, "right\u202eto left"))
    model = replace(record.model, header=replace(record.model.header, target="</title><img src=y>"))
    record = replace(record, model=model, certificate=replace(record.certificate, model=model))
    visit = show(render(record, "html", command=f"occamfit verify {MARKUP[1]} data.csv"))
    assert (visit.requests, visit.complaints) == ([], [])
    assert browser.evaluate("document.querySelectorAll('script, img, #x').length") == 0
    assert "</title><img src=y>" in browser.evaluate("document.title")
    assert [row[0] for row in cells(browser, "classes")] == list(model.header.classes)
    columns = " ".join(row[0] for row in cells(browser, "columns"))
    assert all(column.name in columns for column in model.header.columns)
    text = browser.evaluate("document.body.innerText")
    assert f"occamfit verify {MARKUP[1]} data.csv" in text
    assert "right\\u202eto left" in text

    visit = show(f"<meta charset=utf-8>{notebook.html(record)}".encode())
    assert (visit.requests, visit.complaints) == ([], [])


@pytest.mark.parametrize(
    "classes", [("a", "W" * 90), tuple(f"class number {n}" for n in range(26))]
)
def test_nothing_runs_off_a_printed_page(browser, show, classes):
    show(render(random_tree(60, ("W" * 150, *PLAIN), classes), "html"))
    # A4, within the report's margins.
    size = {"width": 672, "height": 986, "deviceScaleFactor": 1, "mobile": False}
    browser.call("Emulation.setDeviceMetricsOverride", **size)
    browser.call("Emulation.setEmulatedMedia", media="print")
    try:
        assert browser.evaluate("document.documentElement.scrollWidth") <= size["width"]
    finally:
        browser.call("Emulation.setEmulatedMedia", media="")
        browser.call("Emulation.clearDeviceMetricsOverride")


def test_its_tables_hold_the_certificate_with_bounds_rounded_outward(browser, show):
    record = with_search(random_tree(5, PLAIN))
    overall, a, b, *rules = record.certificate.statements
    recalls = replace(a, lower=0.49999), replace(b, lower=0.25)
    rules = [replace(rule, upper=0.20001) for rule in rules]
    certificate = replace(record.certificate, statements=(overall, *recalls, *rules))
    show(render(replace(record, certificate=certificate), "html"))
    assert [tuple(map(int, row[1:])) for row in cells(browser, "confusion")] == [
        *certificate.confusion
    ]
    assert [row[-1] for row in cells(browser, "classes")] == [
        "recall at least 49.9%",
        "recall at least 25.0%",
    ]
    assert [int(row[2]) for row in cells(browser, "classes")] == [a.rows - a.hits, b.rows - b.hits]
    assert cells(browser, "overall")[0][:3] == ["all rows", "400", str(overall.hits)]
    assert [[*row[:4], row[-1]] for row in cells(browser, "rules")] == [
        [rule.where, leaf.label, str(rule.rows), str(rule.hits), "error at most 20.1%"]
        for rule, leaf in zip(rules, record.model.leaves.values(), strict=True)
    ]
    bits = [float(row[1]) for row in cells(browser, "bits")]
    assert sum(bits) == pytest.approx(certificate.bits, abs=0.05 * len(bits))
    assert [row[0] for row in cells(browser, "frontier")] == ["tree", "tree (this one)", "tree"]


def test_it_states_the_claim_the_baseline_the_assumptions_and_the_command():
    record = random_tree(3, PLAIN)
    text = text_of(record)
    assert str(record.certificate) in text
    assert "not certified to do better" in text
    assert all(assumption in text for assumption in record.certificate.assumptions)
    assert "occamfit verify MODEL DATA" in text


def test_it_names_sensitivity_and_predictive_values_when_asked():
    record = random_tree(3, PLAIN, route=Route("holdout", 0.5))
    text = text_of(replace(record, certificate=record.certificate.naming("b", 0.1)))
    assert re.search(r" a [0-9 .%]+ specificity at least [0-9.]+% b [0-9 .%]+ sensitivity", text)
    assert "At a prevalence of 10%" in text
    assert "200 held-out rows" in text


@settings(max_examples=30)
@given(cases("tree"))
def test_a_simplified_rule_covers_the_rows_of_its_leaf(case):
    tree = case.record.model
    table = from_frame(pd.DataFrame(case.columns, dtype=object), request=tree.request())
    for leaf, path in enumerate(map(tree.path, range(tree.n_leaves))):
        covered = np.ones(table.rows, dtype=bool)
        for test, answer in simplified(path):
            covered &= holds(test, table.by_name[test.column]) == answer
        assert covered.tolist() == (tree.leaf_of_rows(table) == leaf).tolist()


def test_a_rule_drops_what_its_other_conditions_imply():
    path = (AtMost("x", 1), False), (AtMost("x", 9), True), (AtMost("x", 4), False)
    assert simplified(path) == ((AtMost("x", 4, missing=True), False), (AtMost("x", 9), True))


def test_a_choice_among_forms_is_a_table_on_the_counted_rows():
    points = FrontierPoint(3, 90, 1.0, 0.5), FrontierPoint(50, 95, 2.0, 0.6, "vote")
    record = random_tree(3, PLAIN, route=Route("holdout", 0.5))
    text = text_of(replace(record, search=Search(False, "all kinds", points)))
    assert "compared on the 200 held-out rows" in text
    assert "tree (this one) 3 leaves 90 1.0 50.0% forest 50 trees 95 2.0 60.0%" in text


def test_the_chart_of_the_frontier_is_labelled_and_the_same_each_time():
    record = with_search(random_tree(5, PLAIN))
    page = render(record, "html")
    words = {b"Leaves (log scale)", b"bound on the true error", b"this model", b"100%", b"50"}
    assert words <= set(re.findall(b">([^<]*)</text>", page))
    assert page == render(record, "html")
    ids = re.findall(rb' id="([^"]*)"', page)
    assert len(set(ids)) == len(ids)
    assert set() < set(re.findall(rb'(?:href="|url\()#(\w+)', page)) <= set(ids)


def test_a_frontier_may_name_a_form_that_this_release_lacks():
    points = FrontierPoint(3, 90, 1.0, 0.5), FrontierPoint(7, 95, 2.0, 0.6, "net")
    record = replace(random_tree(3, PLAIN), search=Search(False, "all kinds", points))
    assert "net 7 95 2.0 60.0%" in text_of(record)


def test_of_many_rules_it_lists_the_busiest_and_then_the_whole_tree(browser, show):
    record = random_tree(60, PLAIN)
    show(render(record, "html"))
    rows = sorted(rule.rows for rule in record.certificate.family("rules"))
    assert sorted(int(row[2]) for row in cells(browser, "rules")) == rows[-40:]
    assert browser.evaluate("document.querySelector('details pre').textContent").count("→") == 60


def test_very_many_classes_give_a_list_of_mistakes():
    record = random_tree(3, PLAIN, tuple(range(45)))
    text, confusion = text_of(record), np.array(record.certificate.confusion)
    np.fill_diagonal(confusion, 0)
    true, given = np.unravel_index(confusion.argmax(), confusion.shape)
    assert "commonest mistakes" in text
    assert f"True class Answer Rows {true} {given} {confusion.max()} " in text
    recalls = record.certificate.family("classes")
    assert [it for it in recalls if f" {it.label} {it.rows} {it.rows - it.hits} " not in text] == []


def test_a_model_without_a_certificate_gets_no_report():
    with pytest.raises(InputError, match="occamfit certify"):
        render(replace(random_tree(2, PLAIN), certificate=None), "html")


@pytest.mark.filterwarnings("ignore::occamfit.core.notices.Notice")
@pytest.mark.parametrize(
    ("build", "name"),
    [
        (lambda: occamfit.ForestClassifier(n_estimators=3), "forest"),
        (lambda: occamfit.NeighborsClassifier(n_neighbors=1), "nearest-neighbour rule"),
        (lambda: occamfit.HoldoutClassifier(DummyClassifier()), "wrapped estimator"),
    ],
)
def test_other_forms_get_a_report_and_are_refused_by_name_elsewhere(build, name):
    x = np.arange(60.0)
    record = as_record(build().fit(pd.DataFrame({MARKUP[0]: x}), x > 30))
    assert str(record.certificate) in text_of(record)
    assert ("cannot recheck" in text_of(record)) == (name == "wrapped estimator")
    assert "<script>" not in render(record, "html").decode() + notebook.html(record)
    for format in "sql", "python", "svg", "png", "pdf":
        with pytest.raises(InputError, match=f"A {name} has no"):
            render(record, format)
