"""Risk scores and risk trees: what the core issues holds, and no edit of it does."""

import copy
import json
import math
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import occamfit
from occamfit.core.issuing import Candidate
from occamfit.verifier.bounds import FALSE, LOOSE
from tests.core.stub import Stub
from tests.verifier import cases, test_edits
from tests.verifier.test_edits import changed, reasons

MODELS = {
    "risk": {
        "form": "risk",
        "positive": "yes",
        "negative": "no",
        "lines": [
            {"column": "count", "above": 0, "points": 3},
            {"column": "colour", "not_in": ["red"], "missing": "yes", "points": -1},
            {
                "any": [{"column": "Real", "below": 0}, {"column": "when", "after": "1970-06"}],
                "points": 1,
            },
        ],
        "cut": 2,
        "bands": [1, 3],
    },
    "tree": test_edits.TREE | {"positive": "yes"},
}
ROUTES = ["all_rows", "holdout", "fresh", "all_rows grouped", "holdout grouped"]
each_form = pytest.mark.parametrize("form", MODELS)


def certified(model, X, y, route, groups=None, confidence=0.95):
    if "holdout" not in route:
        return cases.certified(model, X, y, groups, fresh="fresh" in route, confidence=confidence)
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        written = occamfit.certify(cases.certified(model, X, y).document, X, y).model
    stub = Stub(lambda _: [Candidate(written, 0.25)], confidence, holdout=0.4)
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        document = cases.saved(stub.fit(X, y, groups=groups).certificate_)
    return cases.Case(document, X, y, groups)


def random_case(form, route, seed):
    rng = np.random.default_rng(seed)
    X, y = cases.random_table(
        rng, cases.pick(rng, [12, 60, 400]), cases.pick(rng, cases.LABELS[:3])
    )
    groups = cases.random_groups(rng, len(y)) if rng.random() < 0.3 else None
    confidence = cases.pick(rng, [0.95, 0.95, 0.1, 1 - 1e-12])
    return certified(cases.RANKING_MODELS[form](rng, X, y), X, y, route, groups, confidence)


@cache
def _issued(form, route):
    rng = np.random.default_rng(1)
    X, y = cases.random_table(rng, 600, ["no", "yes"])
    groups = cases.random_groups(rng, len(y)) if "grouped" in route else None
    return certified(MODELS[form], X, y, route, groups)


def issued(form, route):
    case = _issued(form, route)
    return replace(case, document=copy.deepcopy(case.document))


@each_form
@pytest.mark.parametrize(("route", "seeds"), [("all_rows", 25), ("fresh", 20), ("holdout", 6)])
def test_random_models(form, route, seeds):
    for seed in range(seeds):
        case = random_case(form, route, seed)
        whole = case.verify()
        assert whole.reasons == (), seed
        assert seed % 4 or case.verify(cuts=[0, 1, 5, 5]) == whole, seed


@each_form
@pytest.mark.parametrize(
    "labels", [{"yes": "no"}, {"no": "yes"}, {"no": "other"}, {"yes": "other"}, {"rare": "other"}]
)
def test_fresh_rows_with_one_class_or_an_unknown_label(form, labels):
    X, y = cases.random_table(np.random.default_rng(2), 200, ["no", "yes", "rare"])
    y = [({"rare": "no"} | labels)[it] if it == "rare" else it for it in y]
    y = [labels.get(it, it) for it in y]
    earlier = issued(form, "all_rows").document
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        document = cases.saved(occamfit.certify(earlier, X, y, fresh=True))
    assert cases.Case(document, X, y).verify(cuts=[90]).reasons == ()
    assert document["certificate"]["statements"][-1]["rows"] == y.count("yes") * (
        200 - y.count("yes")
    )


def test_fresh_rows_have_no_say_in_the_order_of_the_leaves():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, y = cases.random_table(rng, 60, ["no", "yes"])
        tree = cases.random_risk_tree(rng, X, y)
        written, kept = (
            [it["counts"] for it in model["nodes"] if any(it.get("counts", ()))]
            for model in (tree, certified(tree, X, y, "fresh").document["model"])
        )
        assert sorted(written) == sorted(kept)


@pytest.mark.parametrize(
    ("test", "met"), [("at_most", 3), ("below", 1), ("above", 4), ("at_least", 6)]
)
@pytest.mark.parametrize("limit", [0.0, 2.5, -1e300])
@pytest.mark.parametrize("gaps", ["yes", "no"])
def test_a_cell_on_the_threshold_and_a_gap(test, met, limit, gaps):
    under, over = math.nextafter(limit, -math.inf), math.nextafter(limit, math.inf)
    X = pl.DataFrame({"x": [under, limit, limit, *[over] * 4, *[None] * 8]})
    line = {"column": "x", test: limit, "missing": gaps, "points": 1}
    model = MODELS["risk"] | {"lines": [line], "cut": 1, "bands": [1]}
    y = ["no", "yes", "no"] * 5
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        certificate = occamfit.certify({"format_version": 2, "target": "y", "model": model}, X, y)
    document = cases.saved(certificate)
    assert document["certificate"]["statements"][1]["rows"] == met + 8 * (gaps == "yes")
    assert cases.Case(document, X, y).verify().reasons == ()


@each_form
@pytest.mark.parametrize("route", ROUTES)
def test_every_figure_of_the_statements_matters(form, route):
    case = issued(form, route)
    assert case.verify().reasons == ()
    for at, statement in enumerate(case.document["certificate"]["statements"]):
        is_auc, band = statement["family"] == "auc", f"for band {at + 1}"
        edits = [
            ("hits", 0.5, "pairs in the right order is" if is_auc else f"cases {band} is"),
            ("rows", 1, "pairs of a case and a control" if is_auc else f"counted rows {band} is"),
            ("lower", 2e-9, FALSE if is_auc else f"{band} {FALSE}"),
            ("upper", -2e-9, FALSE if is_auc else f"{band} {FALSE}"),
        ]
        for key, step, words in edits:
            edited = changed(case, ("statements", at, key), lambda it, by=step: it + by)
            assert words in reasons(edited), (at, key)


@pytest.mark.parametrize(("form", "route"), [("risk", "holdout"), ("tree", "all_rows")])
def test_a_bound_is_told_beside_the_true_one(form, route):
    case = issued(form, route)
    _, _, band, auc = case.document["certificate"]["statements"]
    for at, key, name, where, true in [
        (-1, "lower", "AUC", "", math.floor(auc["lower"] * 1e8)),
        (-2, "lower", "lower risk", " for band 3", math.floor(band["lower"] * 1e8)),
        (-2, "upper", "upper risk", " for band 3", math.ceil(band["upper"] * 1e8)),
    ]:
        for bound in 0.0, 1.0:
            fault = LOOSE if bound == (key == "upper") else FALSE
            assert reasons(changed(case, ("statements", at, key), lambda _, to=bound: to)) == (
                f"The {name} bound {bound}{where} {fault}. The rows give {true / 1e8}."
            )
    assert LOOSE in reasons(changed(case, ("statements", -1, "lower"), lambda it: it - 2e-6))


@each_form
def test_every_score_count_matters(form):
    case = issued(form, "fresh")
    for path in test_edits.paths(case.document["certificate"]["score_counts"], ("score_counts",)):
        assert "where score_counts has" in reasons(changed(case, path, lambda it: it + 1))
    for edit in (lambda it: it[:-1], lambda it: [*it, [9, 0, 0]], lambda it: it[::-1]):
        assert "where score_counts has" in reasons(changed(case, ("score_counts",), edit))


@each_form
@pytest.mark.parametrize("route", ["all_rows", "fresh"])
def test_whole_numbers_may_be_written_as_floats(form, route):
    case = issued(form, route)
    case.document = json.loads(json.dumps(case.document), parse_int=float)
    assert case.verify().reasons == ()
    assert "pairs of a" in reasons(changed(case, ("statements", -1, "rows"), lambda _: 3.0))


def without(*keys):
    return lambda certificate: [certificate.pop(key) for key in keys]


@each_form
@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (without("statements", "score_counts"), "the model has 3 bands"),
        (lambda c: c["statements"].pop(0), "one for each band"),
        (lambda c: c["statements"].pop(), "one for each band"),
        (lambda c: c["statements"].append(c["statements"][-1]), "one for each band"),
        (lambda c: c["statements"].reverse(), "one for each band"),
        (lambda c: c["statements"][0].update(metric="auc"), "one for each band"),
        (lambda c: c["statements"].insert(0, c["statements"].pop(1)), "for band 1"),
        (lambda c: c.update(positive="no"), 'not the model\'s, "yes"'),
        (without("positive", "sensitivity", "specificity"), "not the model's"),
    ],
)
def test_a_ranking_model_has_exactly_its_statements(form, edit, words):
    case = issued(form, "all_rows")
    edit(case.document["certificate"])
    case.reseal()
    assert words in reasons(case)


def test_no_other_model_has_any():
    case = issued("tree", "all_rows")
    del case.document["model"]["positive"]
    case.reseal()
    assert "does not rank rows" in reasons(case)


@pytest.mark.parametrize(
    ("form", "route", "edit", "words"),
    [
        ("risk", "all_rows", lambda m: m["lines"][0].update(points=4), "The number of"),
        ("risk", "all_rows", lambda m: m["lines"][1].pop("missing"), "The number of"),
        ("risk", "holdout", lambda m: m.update(bands=[1, 4]), "rows for band 2"),
        ("risk", "fresh", lambda m: m.update(cut=4), "The number of errors"),
        ("risk", "fresh", lambda m: m.update(positive="no", negative="yes"), "not the model's"),
        ("tree", "fresh", lambda m: m["nodes"][2].update(counts=[0, 9]), "right order"),
        ("tree", "holdout", lambda m: m["nodes"][2].update(counts=[0, 9]), "counts of leaf 2"),
    ],
)
def test_a_resealed_edit_of_the_model(form, route, edit, words):
    case = issued(form, route)
    edit(case.document["model"])
    case.reseal()
    assert words in reasons(case)


@each_form
def test_the_verdict_rounds_the_auc_down_and_says_what_it_left(form):
    case = issued(form, "all_rows")
    verdict, lower = case.verify(), case.document["certificate"]["statements"][-1]["lower"]
    auc = f"With 95% confidence the true AUC is at least {str(lower)[:5]}."
    assert {auc, "The range of each band's risk."} <= set(verdict.checked)
    left = " ".join(verdict.unchecked)
    assert ("The calibration" in left, "The flow" in left) == (form == "risk", True)
    assert "AUC on random rows of new groups" in str(issued(form, "all_rows grouped").verify())
