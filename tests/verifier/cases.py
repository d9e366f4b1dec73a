"""Seeded tables and models. The rest of the package is used only through its public functions."""

import json
import math
import pickle
import tempfile
import warnings
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import occamfit
from occamfit.tables.frames import from_frame
from occamfit.tables.text import label_key
from occamfit.verifier import request_for, verify_document
from occamfit.verifier.document import model_digest

NUMBERS = ("count", "Real", "wide")
TEXTS = ("colour", "ward")
KINDS = dict.fromkeys(NUMBERS, "number") | {"when": "date"} | dict.fromkeys(TEXTS, "text")
COLUMNS = tuple(KINDS)
LABELS = (["no", "Yes"], [0, 1], [False, True], ['a"b', "É", "c\\"], [-1.0, 2.0, 10.0, 3.0])
COLOURS = ["red", " Red", "GREEN", "blue", "Straße", "é", "e\u0301"]
WARDS = ["1", "2.0", "3 may", "<5", "icu", *(f"w{i}" for i in range(20))]
TESTS_LIKE = {
    "at_most": ["at_most", "below", "above", "at_least"],
    "until": ["until", "after"],
    "in": ["in", "not_in"],
    "is_missing": ["is_missing"],
}
ODD_NUMBERS = [0.0, -0.0, 100, -100, 1e300, -5e-324, 1.7976931348623157e308, 1 + 2**-24, 0.1 + 0.2]


@dataclass
class Case:
    document: dict
    X: pl.DataFrame
    y: list
    groups: list | None = None

    def verify(self, cuts=()):
        """The verdict, with the table cut into parts before these rows."""
        request = request_for(self.document)
        table = from_frame(self.X, self.y, groups=self.groups, request=request)
        spans = map(slice, [0, *cuts], [*cuts, table.rows])
        return verify_document(self.document, [partial(table.take, s) for s in spans], far_away)

    def reseal(self):
        """Hide an edit of the model, as someone who has read the format could."""
        self.document["certificate"]["model_sha256"] = model_digest(self.document)


def far_away(function, jobs):
    """A map whose work and results cross a pickle, as they do on a cluster."""

    def sent(thing):
        return pickle.loads(pickle.dumps(thing))

    return (sent(sent(function)(sent(job))) for job in jobs)


def saved(certified):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.json"
        occamfit.save(certified, path)
        return json.loads(path.read_text(encoding="utf-8"))


def certified(model, X, y, groups=None, **options):
    classes = sorted(set(y))
    document = {"format_version": 2, "target": "target", "classes": classes, "model": model}
    if model["form"] != "tree" or "positive" in model:
        document["columns"] = [{"name": name, "kind": kind} for name, kind in KINDS.items()]
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        return Case(saved(occamfit.certify(document, X, y, groups=groups, **options)), X, y, groups)


def fitted(estimator, X, y, groups=None):
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        return Case(saved(estimator.fit(X, y, groups=groups)), X, y, groups)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_table(rng, rows, labels):
    """Every kind of column, with gaps and ties, and labels that partly follow the first column."""
    start = datetime(1969, 6, 1)
    cells = {
        "count": (rng.integers(-12, 13, rows) * 10.0).tolist(),
        "Real": rng.normal(size=rows).round(pick(rng, [1, 2, 3, 16])).tolist(),
        "wide": (rng.normal(size=rows) * 10.0 ** rng.integers(-8, 9, rows)).tolist(),
        "when": [start + timedelta(milliseconds=int(t)) for t in rng.integers(0, 5e10, rows)],
        "colour": [pick(rng, COLOURS) for _ in range(rows)],
        "ward": [pick(rng, WARDS) for _ in range(rows)],
    }
    noisy = rng.random(rows) < 0.1
    codes = np.where(noisy, rng.integers(len(labels), size=rows), np.array(cells["count"]) > 0)
    codes[: len(labels)] = np.arange(len(labels))
    for column in cells.values():
        for row in np.flatnonzero(rng.random(rows) < pick(rng, [0, 0.1, 0.3])):
            column[row] = None if row else column[row]
    cells["colour"][0], cells["ward"][0] = "red", "icu"
    return pl.DataFrame(cells), [labels[code] for code in codes]


def random_groups(rng, rows):
    return [f"p{group}" for group in rng.integers(rows // 2, size=rows)]


def random_condition(rng, X):
    name = pick(rng, COLUMNS)
    if rng.random() < 0.15:
        return {"column": name, "is_missing": True}
    cell = pick(rng, X[name].drop_nulls().to_list())
    if name in NUMBERS:
        rounded = float(f"{cell:.{rng.integers(9)}e}")
        test = {"at_most": pick(rng, [cell, rounded, rounded, pick(rng, ODD_NUMBERS)])}
    elif name == "when":
        moment = pick(rng, [cell, cell, datetime(2024, 2, 29)]).isoformat(timespec="milliseconds")
        test = {"until": moment[: pick(rng, [4, 7, 10, 13, 16, 19, 23])]}
    else:
        seen = [*X[name].drop_nulls().unique(maintain_order=True), "never seen"]
        test = {"in": [pick(rng, seen) for _ in range(rng.integers(1, 5))]}
    return {"column": name, **test, **pick(rng, [{}, {"missing": "yes"}, {"missing": "no"}])}


def random_tree(rng, X, y):
    ids = iter(rng.permutation(100).tolist())
    nodes = [{"id": next(ids)}]
    for _ in range(rng.integers(12)):
        node = pick(rng, [node for node in nodes if "column" not in node])
        node.update(random_condition(rng, X), yes=next(ids), no=next(ids))
        nodes += [{"id": node["no"]}, {"id": node["yes"]}]
    if len(nodes) > 1 and rng.random() < 0.5:
        nodes[0] = {key: nodes[0][key] for key in ("id", "yes", "no")}
        nodes[0].update(column="count", at_most=0)
    for node in nodes:
        if "column" not in node:
            node["label"] = pick(rng, y)
    return {"form": "tree", "nodes": nodes}


def _some_columns(rng, names, least):
    return rng.permutation(names)[: rng.integers(least, len(names) + 1)].tolist()


def _stored(X, name):
    return (X[name].dt.epoch("ms") if name == "when" else X[name]).to_list()


def random_prototypes(rng, X, y):
    names = _some_columns(rng, COLUMNS, 1)
    stored = [_stored(X, name) for name in names]
    prototypes = {}
    for row in rng.integers(len(y), size=rng.integers(1, 7)):
        label = y[row] if rng.random() < 0.85 else pick(rng, y)
        cells = [column[row] for column in stored]
        keys = [label_key(cell, False) for cell in cells]
        prototypes[label, *keys] = {"label": label, "cells": cells}
    return {
        "form": "prototypes",
        "distance": pick(rng, ["manhattan", "euclidean"]),
        "columns": [
            {"column": name, "scale": 2.0 ** pick(rng, [-1000, -1, 0, 1, 2, 7, 35])}
            for name in names
        ],
        "prototypes": list(prototypes.values()),
    }


def random_scorecard(rng, X, y):
    above, otherwise = rng.permutation(len(set(y)))[:2]
    return {
        "form": "scorecard",
        "bonuses": [
            random_condition(rng, X)
            | {"answer": pick(rng, ["yes", "no"]), "points": int(rng.integers(1, 4))}
            for _ in range(pick(rng, [0, 1, 3, 6]))
        ],
        "rates": [
            {
                "column": name,
                "points": pick(rng, [-3, -1, 1, 2]),
                "per": pick(rng, [1e-30, 0.1, 0.5, 2, 10, 50, 1e5, 1e30]),
            }
            for name in _some_columns(rng, NUMBERS, 0)
        ],
        "cutoff": int(rng.integers(-2, 5)),
        "above": sorted(set(y))[above],
        "otherwise": sorted(set(y))[otherwise],
    }


def random_criterion(rng, X):
    criterion = random_condition(rng, X)
    (test,) = criterion.keys() & TESTS_LIKE.keys()
    value = rng.random() < 0.5 if test == "is_missing" else criterion[test]
    del criterion[test]
    return criterion | {pick(rng, TESTS_LIKE[test]): value}


def random_risk_score(rng, X, y):
    choices = pick(rng, [[1], [1, 2, 3], [-3, -1, 1, 2], [-40, -2, 7, 100]])
    lines = []
    for _ in range(pick(rng, [0, 1, 1, 2, 3, 6])):
        some = [random_criterion(rng, X) for _ in range(rng.integers(1, 4))]
        lines.append({"any": some} if rng.random() < 0.2 else some[0])
    if (
        lines and rng.random() < 0.6
    ):  # A line that follows the labels, so that bounds say something.
        lines[0] = {"column": "count", pick(rng, ["above", "at_least"]): 0}
    points = [pick(rng, choices) for _ in lines]
    least, greatest = sum(min(it, 0) for it in points), sum(max(it, 0) for it in points)
    negative, positive = sorted(set(y))[:: pick(rng, [1, 1, -1])]
    model = {"form": "risk", "positive": positive, "negative": negative}
    model["lines"] = [line | {"points": it} for line, it in zip(lines, points, strict=True)]
    if rng.random() < 0.5:
        starts = rng.permutation(range(least + 1, greatest + 1))[: rng.integers(5)]
        model["bands"] = sorted(map(int, starts))
    return model | {"cut": int(rng.integers(least, greatest + 2))}


def random_risk_tree(rng, X, y):
    """Fresh rows keep the leaves' counts, so these have ties, and some have none."""
    tree = random_tree(rng, X, y)
    for leaf in (node for node in tree["nodes"] if "label" in node):
        if rng.random() < 0.8:
            leaf["counts"] = pick(rng, [[], [0, 0], [1, 2], [3, 6], [5, 0], [0, 1], [4, 1]])
    return tree | {"positive": pick(rng, y)}


def _election(rng, y):
    labels = [sorted(set(y))[at] for at in rng.permutation(len(set(y)))]
    return {"labels": labels, "weights": [pick(rng, [1.0, 1.0, 0.5, 1 / 3]) for _ in labels]}


def random_vote(rng, X, y):
    conditions = [random_condition(rng, X) for _ in range(8)]
    trees = []
    for _ in range(rng.integers(1, 7)):
        tree, unwritten = [], 1
        while unwritten:
            splits = rng.random() < 0.7 and len(tree) < 20
            tree.append(int(rng.integers(8) if splits else -1 - rng.integers(len(set(y)))))
            unwritten += 1 if splits else -1
        trees.append(tree)
    return {"form": "vote", **_election(rng, y), "conditions": conditions, "trees": trees}


def random_neighbors(rng, X, y):
    stored, labels = random_table(rng, 60, sorted(set(y)))
    election, columns = _election(rng, y), []
    for name in _some_columns(rng, COLUMNS, 1):
        if name in TEXTS:
            listed = ["red", "blue", "é"] if name == "colour" else WARDS[2:]
            cells = [listed.index(cell) if cell in listed else None for cell in stored[name]]
            columns.append({"column": name, "categories": listed, "cells": cells})
        else:
            unit = pick(rng, [1e-300, 0.3, 1.0, 10.0, 10.0, 1e10, 1e300])
            fill = pick(rng, [0.0, 5.0, math.pi, 1e15, -1.7e308])
            columns.append(
                {"column": name, "unit": unit, "fill": fill, "cells": _stored(stored, name)}
            )
    return {
        "form": "neighbors",
        **election,
        "n_neighbors": pick(rng, [1, 2, 5, 60]),
        "columns": columns,
        "row_labels": [election["labels"].index(label) for label in labels],
    }


RANDOM_MODELS = {
    "tree": random_tree,
    "prototypes": random_prototypes,
    "scorecard": random_scorecard,
    "vote": random_vote,
    "neighbors": random_neighbors,
}
RANKING_MODELS = {"risk": random_risk_score, "tree": random_risk_tree}
