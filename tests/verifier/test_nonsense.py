"""Files that fit the schema but mean nothing are refused in one line."""

import copy

import pytest

from occamfit.tables.table import InputError
from occamfit.verifier import request_for, verify_document

ELECTION = {"labels": ["a", "b"], "weights": [1, 1]}
MODELS = {
    "tree": {
        "nodes": [
            {"id": 0, "column": "t", "until": "2024", "yes": 1, "no": 2},
            {"id": 1, "label": "a"},
            {"id": 2, "label": "b"},
        ]
    },
    "prototypes": {
        "distance": "manhattan",
        "columns": [{"column": "t", "scale": 1}, {"column": "c", "scale": 1}],
        "prototypes": [{"label": "a", "cells": [0, "u"]}, {"label": "a", "cells": [0, None]}],
    },
    "scorecard": {
        "bonuses": [],
        "rates": [{"column": "x", "points": 1, "per": 5}],
        "cutoff": 0,
        "above": "a",
        "otherwise": "b",
    },
    "risk": {
        "positive": "a",
        "negative": "b",
        "lines": [
            {"column": "x", "above": 0, "points": 2},
            {"any": [{"column": "t", "after": "2024"}], "points": -1},
        ],
        "cut": 1,
        "bands": [0, 2],
    },
    "vote": {**ELECTION, "conditions": [{"column": "x", "at_most": 0}], "trees": [[0, -1, -2]]},
    "neighbors": {
        **ELECTION,
        "n_neighbors": 1,
        "columns": [
            {"column": "x", "unit": 1, "fill": 0, "cells": [0]},
            {"column": "c", "categories": ["u", "v"], "cells": [1]},
        ],
        "row_labels": [0],
    },
}


def document(form):
    kinds = {"x": "number", "t": "date", "c": "text"}
    return {
        "format_version": 1,
        "target": "y",
        "classes": ["a", "b"],
        "columns": [{"name": name, "kind": kind} for name, kind in kinds.items()],
        "columns_considered": 3,
        "reading": {"na": ["-"], "keep_case": False},
        "model": {"form": form, **copy.deepcopy(MODELS[form])},
        "certificate": {"group": "patient"},
    }


@pytest.mark.parametrize(
    ("form", "path", "value", "words"),
    [
        ("tree", "classes", ["a", "b", " A"], "class is listed twice"),
        ("tree", "classes", ["a", "b", 1], "classes mix"),
        ("tree", "columns 0 name", "t", "column is listed twice"),
        ("tree", "target", "x", "among its columns"),
        ("tree", "model form", "hedge", 'form "hedge" is none of .*tree'),
        ("tree", "model nodes 0 no", 0, "node 0 is reached twice"),
        ("tree", "model nodes 0 no", 1, "node 1 is reached twice"),
        ("tree", "model nodes 0 no", 9, "no node 9"),
        ("tree", "model nodes 2 id", 1, "same id"),
        ("tree", "model nodes 0", {"id": 0, "label": "a"}, "cannot be reached"),
        ("tree", "model nodes 0 column", "z", "none of its columns"),
        ("tree", "model nodes 0 column", "x", "does not apply"),
        ("tree", "model nodes 0 until", "2023-02-29", "no year or ISO date"),
        ("tree", "model nodes 0 until", "2024-01-01T24", "no year or ISO date"),
        ("tree", "model nodes 0 until", "today", "no year or ISO date"),
        ("tree", "model nodes 1 label", "z\n", "none of its classes"),
        ("tree", "model nodes 1 counts", [1], "one count for each class"),
        ("tree", "model class_weights", [{"label": "z", "weight": 1}], "none of its classes"),
        ("tree", "model positive", "z", "none of its classes"),
        ("risk", "model positive", "z", "none of its classes"),
        ("risk", "model negative", " A", "same label"),
        ("risk", "classes", ["a", "b", "c"], "just two classes"),
        ("risk", "model lines 0 points", 0, "0 points"),
        ("risk", "model lines 0 points", 10_000, "differ by more than 10,000"),
        ("risk", "model lines 0 column", "z", "none of its columns"),
        ("risk", "model lines 0 column", "c", '"above" does not apply to the text'),
        ("risk", "model lines 0 above", 10**400, "too large"),
        ("risk", "model lines 1 any 0 column", "x", '"after" does not apply'),
        ("risk", "model lines 1 any 0 after", "2023-02-29", "no year or ISO date"),
        ("risk", "model cut", -2, "cut is not from -1 to 3"),
        ("risk", "model cut", 4, "cut is not from -1 to 3"),
        ("risk", "model bands", [-1], "bands do not rise"),
        ("risk", "model bands", [3], "bands do not rise"),
        ("risk", "model bands", [1, 1], "bands do not rise"),
        ("risk", "model bands", [2, 1], "bands do not rise"),
        ("prototypes", "model columns 0 scale", 3, "power of two"),
        ("prototypes", "model columns 0 scale", 2.0**1001, "power of two"),
        ("prototypes", "model prototypes 0 cells", [0], "one cell for each column"),
        ("prototypes", "model prototypes 0 cells", [0.5, "u"], "does not suit"),
        ("prototypes", "model prototypes 0 cells", [1e15, "u"], "does not suit"),
        ("prototypes", "model prototypes 0 cells", ["u", "u"], "does not suit"),
        ("prototypes", "model prototypes 0 cells", [0, 0], "does not suit"),
        ("prototypes", "model prototypes 1 cells", [0.0, " U"], "listed twice"),
        ("scorecard", "model rates 0 per", 3, "power of ten"),
        ("scorecard", "model rates 0 column", "t", "no number column"),
        ("scorecard", "model rates", MODELS["scorecard"]["rates"] * 2, "two rates"),
        ("scorecard", "model above", "B", "same label"),
        ("vote", "model conditions 0 at_most", 10**400, "too large"),
        ("vote", "model labels", ["a", "A"], "distinct labels"),
        ("vote", "model weights", [1], "one weight for each"),
        ("vote", "model trees", [[0, -1]], "is no tree"),
        ("vote", "model trees", [[-1, 0, -1]], "is no tree"),
        ("vote", "model trees", [[1, -1, -1]], "not listed"),
        ("vote", "model trees", [[0, -1, -3]], "not listed"),
        ("neighbors", "model n_neighbors", 2, "more than its stored rows"),
        ("neighbors", "model row_labels", [2], "label that is not listed"),
        ("neighbors", "model columns 0 column", "c", "stored twice"),
        ("neighbors", "model columns 1 column", "t", "another kind"),
        ("neighbors", "model columns 0 cells", [], "one cell for each stored row"),
        ("neighbors", "model columns 1 cells", [2], "category is not listed"),
        ("neighbors", "model columns 1 categories", ["u", "U"], "category twice"),
    ],
)
def test_a_senseless_model(form, path, value, words):
    holder = edited = document(form)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split())
    for step in steps:
        holder = holder[step]
    holder[last] = value
    with pytest.raises(InputError, match=f"^The model makes no sense: .*{words}.*\\.$"):
        verify_document(edited, [])


@pytest.mark.parametrize("form", MODELS)
def test_the_unedited_models_make_sense_and_need_a_table(form):
    with pytest.raises(InputError, match="no table"):
        verify_document(document(form), [])


def test_a_ranking_model_needs_its_bands_and_two_classes():
    score, tree = document("risk"), document("tree")
    del score["model"]["bands"]
    tree["model"]["positive"], tree["classes"] = "a", ["a", "b", "c"]
    for edited, words in (score, "lists no bands"), (tree, "just two classes"):
        with pytest.raises(InputError, match=words):
            verify_document(edited, [])


def test_a_file_without_a_certificate():
    bare = {"format_version": 1, "target": "y", "model": document("tree")["model"]}
    for call in (lambda: request_for(bare), lambda: verify_document(bare, [])):
        with pytest.raises(InputError, match="no certificate"):
            call()


def test_the_request_follows_the_file():
    request = request_for(document("tree"))
    assert (request.target, request.group, request.reading.na) == ("y", "patient", ("-",))
    assert list(request.kinds.items()) == [("x", "number"), ("t", "date"), ("c", "text")]
    assert not request.infer_others
