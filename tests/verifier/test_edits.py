"""Any one change to a certificate, its model or its table fails, and for the right reason."""

import copy
import math
from dataclasses import replace
from functools import cache, partial, reduce
from operator import getitem

import numpy as np
import polars as pl
import pytest

import occamfit
from occamfit.tables.frames import from_frame
from occamfit.verifier import request_for, verify_document
from occamfit.verifier.bounds import FALSE, LOOSE
from tests.verifier import cases

TREE = {
    "form": "tree",
    "nodes": [
        {"id": 0, "column": "count", "at_most": 0, "yes": 1, "no": 4},
        {"id": 1, "column": "colour", "in": ["red", "blue"], "yes": 2, "no": 3},
        {"id": 2, "label": "no"},
        {"id": 3, "label": "no"},
        {"id": 4, "label": "yes"},
    ],
}
SCORECARD = {
    "form": "scorecard",
    "bonuses": [{"column": "count", "at_most": 0, "answer": "no", "points": 2}],
    "rates": [{"column": "count", "points": 1, "per": 20}],
    "cutoff": 2,
    "above": "yes",
    "otherwise": "no",
}
ROUTES = ["all_rows", "holdout", "fresh", "all_rows grouped", "holdout grouped", "fresh grouped"]


@cache
def _issued(route):
    rng = np.random.default_rng(1)
    X, y = cases.random_table(rng, 1500, ["no", "yes"])
    groups = cases.random_groups(rng, len(y)) if "grouped" in route else None
    options = {"positive": "yes", "prevalence": 0.2, "fresh": "fresh" in route}
    if "holdout" in route:
        return cases.fitted(occamfit.OccamTreeClassifier(holdout=0.4), X, y, groups)
    model = SCORECARD if route == "scorecard" else TREE
    if route == "prototypes":
        model = {
            "form": "prototypes",
            "distance": "manhattan",
            "columns": [{"column": "count", "scale": 64}],
            "prototypes": [{"label": "no", "cells": [-10]}, {"label": "yes", "cells": [20]}],
        }
    return cases.certified(model, X, y, groups, **options)


def issued(route):
    case = _issued(route)
    return replace(case, document=copy.deepcopy(case.document))


def reasons(case):
    verdict = case.verify()
    assert not verdict
    return " ".join(verdict.reasons)


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))
    else:
        yield path


def changed(case, path, change):
    document = copy.deepcopy(case.document)
    holder = reduce(getitem, path[:-1], document["certificate"])
    holder[path[-1]] = change(holder[path[-1]])
    case = replace(case, document=document)
    case.reseal()
    return case


WORDS_FOR = {
    "error_bound": "The error bound",
    "replay_bound": "The replay bound",
    "replay": "The cost of the settings",
    "confidence": "The error bound",
    "errors": "The number of errors",
    "rows": "The number of counted rows|labelled rows, not",
    "leaf": "not the model's leaves",
    "bits": 'The size is|The cost of "pick"',
    "bit_costs": "The cost of",
    "recall_bounds": "The recall bound",
    "sensitivity": "The sensitivity",
    "specificity": "The specificity",
    "prevalence": "predictive value",
    "positive_predictive_value": "The positive predictive value",
    "negative_predictive_value": "The negative predictive value",
    "confusion": "rows predicted",
    "pointers": "The number of pointers",
    "free_pointers": "at cells|The recall bound",
    "holdout": "counted rows",
    "seed": "The number of",
}


@pytest.mark.parametrize("route", [*ROUTES, "scorecard", "prototypes"])
def test_every_figure_matters(route):
    case = issued(route)
    assert case.verify()
    certificate = case.document["certificate"]
    shuffled = "holdout" in route or "grouped" in route
    for path in paths(certificate):
        value = reduce(getitem, path, certificate)
        if (
            isinstance(value, str)
            or path == ("code_version",)
            or (path == ("seed",) and not shuffled)
        ):
            continue
        if path[:2] == ("replay", "candidates"):
            continue  # Only a replay can check them.
        key = path[-1] if path[0] in ("rules", "table") else path[0]
        words = WORDS_FOR[key].split("|")
        step = 1 if isinstance(value, int) else 0.01 if path == ("holdout",) else 1e-4
        for other in (value + step, value - step):
            if other >= 0:
                found = reasons(changed(case, path, lambda _, other=other: other))
                assert any(word in found for word in words), (path, other, found)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("path", "safe"),
    [(("error_bound",), 1), (("rules", 0, "error_bound"), 1), (("recall_bounds", "no"), -1)],
)
def test_a_bound_may_be_a_little_loose_but_never_tight(route, path, safe):
    case = issued(route)
    case.document["certificate"].pop("positive", None)
    assert "is false" in reasons(changed(case, path, lambda p: p - safe * 2e-9))
    assert changed(case, path, lambda p: p + safe * 2e-9).verify()
    assert "is true, but looser" in reasons(changed(case, path, lambda p: p + safe * 2e-6))


def test_a_false_bound_is_told_beside_the_true_one():
    case = issued("all_rows")
    true = math.ceil(case.document["certificate"]["error_bound"] * 1e8) / 1e8
    assert reasons(changed(case, ("error_bound",), lambda _: 0.01)) == (
        f"The error bound 0.01 is false: it claims more than the rows prove. The rows give {true}."
    )


def test_each_family_names_its_statement_and_rounds_the_true_bound_outward():
    case = issued("all_rows")
    certificate = case.document["certificate"]
    for key in ("positive", "prevalence"):
        del certificate[key]
    recall = math.floor(certificate["recall_bounds"]["yes"] * 1e8) / 1e8
    assert reasons(changed(case, ("recall_bounds", "yes"), lambda _: 0.99)) == (
        f'The recall bound 0.99 for "yes" {FALSE}. The rows give {recall}.'
    )
    error = math.ceil(certificate["rules"][2]["error_bound"] * 1e8) / 1e8
    assert reasons(changed(case, ("rules", 2, "error_bound"), lambda _: 0.01)) == (
        f"The error bound 0.01 for leaf 4 {FALSE}. The rows give {error}."
    )


@pytest.mark.parametrize("route", ROUTES)
def test_a_bound_that_claims_nothing_is_not_the_one_issued(route):
    assert LOOSE in reasons(changed(issued(route), ("error_bound",), lambda _: 1.0))
    case = changed(issued(route), ("recall_bounds", "no"), lambda _: 0.0)
    assert f'for "no" {LOOSE}' in reasons(case)


def test_a_holdout_too_small_to_count_a_row():
    case = changed(issued("holdout"), ("holdout",), lambda _: 1e-9)
    assert reasons(case) == "The number of counted rows is 0, so no bound follows."


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda c: c.update(method="fresh"), "The size is 0 bits"),
        (lambda c: c.update(holdout=0.5), 'belongs to the method "holdout"'),
        (lambda c: c.update(earlier_bound=0.5), 'belongs to the method "fresh"'),
        (lambda c: c.update(positive="no"), "The sensitivity"),
        (lambda c: c.update(positive="maybe"), "not one of two classes"),
        (lambda c: c.update(model_sha256="0" * 64), "changed after it was certified"),
        (lambda c: c["table"].update(fingerprint="0" * 16), "by the fingerprint"),
        (lambda c: c["table"].update(sketch=c["table"]["sketch"][16:]), "The sketch"),
        (lambda c: c["confusion"][0].pop(), "a row and a column for each class"),
        (lambda c: c["rules"].pop(), "not the model's leaves"),
        (lambda c: c["recall_bounds"].update(maybe=0.9), "one entry for each class"),
        (lambda c: c["free_pointers"].pop(), "one entry for each class"),
        (lambda c: c.update(free_pointers=[4, 0]), "of only 3 at cells"),
        (lambda c: c["bit_costs"].pop("shape"), 'The cost of "shape"'),
        (lambda c: c["bit_costs"].update(refund=-1), 'The cost of "refund"'),
    ],
)
def test_other_edits_of_the_certificate(edit, words):
    case = issued("all_rows")
    edit(case.document["certificate"])
    assert words in reasons(case)


def first_leaf(document):
    return next(node for node in document["model"]["nodes"] if "label" in node)


def flip_leaf(document):
    leaf = first_leaf(document)
    leaf["label"] = "yes" if leaf["label"] == "no" else "no"


def move_threshold(document):
    next(
        it for it in document["model"]["nodes"] if it.get("column") == "count" and "at_most" in it
    )["at_most"] += 30


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("edit", [flip_leaf, move_threshold])
def test_an_edited_model(route, edit):
    case = issued(route)
    edit(case.document)
    assert reasons(case).startswith("The file was changed")
    case.reseal()
    assert reasons(case).startswith("The number of")  # Errors, or the confusion if those tie.


@pytest.mark.parametrize(
    ("route", "edit", "words"),
    [
        # No row lies between the two thresholds, so only the bits can tell.
        ("all_rows", lambda d: d["model"]["nodes"][0].update(at_most=1.5), "The size is"),
        ("all_rows", lambda d: d.update(columns_considered=7), "The size is"),
        ("all_rows", lambda d: d["reading"]["na"].append("red"), "by the fingerprint"),
        ("all_rows", lambda d: first_leaf(d).update(counts=[1, 1]), "The counts of leaf"),
        ("all_rows", lambda d: first_leaf(d).pop("counts"), "The counts of leaf"),
        ("holdout", lambda d: first_leaf(d).update(counts=[1, 1]), "The counts of leaf"),
        ("holdout", lambda d: d.update(columns_considered=5), "The file lists 6 columns"),
        ("scorecard", lambda d: d.update(columns_considered=1), "The file lists 6 columns"),
        ("scorecard", lambda d: d["model"].update(cutoff=5), "The number of errors"),
        ("prototypes", lambda d: d["model"]["columns"][0].update(scale=2), 'cost of "scales"'),
    ],
)
def test_a_resealed_edit(route, edit, words):
    case = issued(route)
    edit(case.document)
    case.reseal()
    assert words in reasons(case)


@pytest.mark.parametrize("route", ROUTES)
def test_one_changed_label_or_cell(route):
    case = issued(route)
    other = "yes" if case.y[0] == "no" else "no"
    tables = [replace(case, y=[other, *case.y[1:]])]
    for name in (column["name"] for column in case.document["columns"]):
        blanked = pl.when(pl.int_range(pl.len()) > 0).then(name).alias(name)
        tables.append(replace(case, X=case.X.with_columns(blanked)))
    for table in tables:
        assert reasons(table).startswith("This is not the table that was certified: a cell or")


def test_a_changed_label_is_found_without_the_fingerprint():
    case = issued("all_rows")
    forged = replace(case, y=["yes" if case.y[0] == "no" else "no", *case.y[1:]])
    table = cases.certified(TREE, forged.X, forged.y).document["certificate"]["table"]
    forged.document["certificate"]["table"] = table
    forged.reseal()
    assert reasons(forged).startswith("The number of errors")


def test_a_missing_row_and_an_unknown_label():
    case = issued("all_rows")
    assert "1,499 labelled rows, not 1,500" in reasons(replace(case, X=case.X[1:], y=case.y[1:]))
    assert '"maybe" is none of the classes' in reasons(replace(case, y=["maybe", *case.y[1:]]))


def test_a_table_without_rows():
    case = issued("holdout")
    request = request_for(case.document)
    table = from_frame(case.X, case.y, request=request)
    verdict = verify_document(case.document, [partial(table.take, slice(0))])
    assert "0 labelled rows" in verdict.reasons[0]


def test_other_groups():
    case = issued("all_rows grouped")
    assert "counted rows" in reasons(replace(case, groups=list(range(len(case.y)))))
    with pytest.raises(occamfit.InputError, match="group"):
        replace(case, groups=None).verify()


def test_an_earlier_table_is_not_fresh():
    case = issued("fresh")
    certificate = case.document["certificate"]
    certificate["earlier_tables"] = [dict(certificate["table"])]
    case.reseal()
    assert reasons(case).startswith("The rows are not fresh")
    certificate["earlier_tables"][0]["fingerprint"] = "0" * 16
    assert "211 of 211 sampled rows" in " ".join(case.verify().unchecked)


def test_held_out_bits_are_paid_and_never_negative():
    case = issued("holdout")
    certificate = case.document["certificate"]
    more = certificate["bits"] + 1
    certificate.update(bits=more, bit_costs={"pick": more})
    assert "is false" in reasons(case)
    certificate.update(bits=1e308, bit_costs={"pick": 1e308})
    assert "is false" in reasons(case)
    certificate.update(bits=-1, bit_costs={"pick": -1})
    case.reseal()
    assert reasons(case).startswith("The size is 0 bits")


@pytest.mark.parametrize("form", ["vote", "neighbors"])
def test_forms_without_a_code_cannot_claim_all_rows_or_rules(form):
    rng = np.random.default_rng(0)
    X, y = cases.random_table(rng, 50, ["no", "yes"])
    case = cases.certified(cases.RANDOM_MODELS[form](rng, X, y), X, y, fresh=True)
    assert "cannot claim all_rows" in reasons(changed(case, ("method",), lambda _: "all_rows"))
    rule = {"leaf": 0, "rows": 50, "errors": 0, "error_bound": 0.0}
    assert "this form has none" in reasons(changed(case, ("rules",), lambda _: [rule]))
