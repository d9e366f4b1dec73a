"""A converted scikit-learn tree keeps its own probabilities, and no bound rests on them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import occamfit
from occamfit import InputError, certify, verify


def rows(seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, 4, (200, 3)).astype(float)
    return X, np.where(X[:, 0] + random.normal(0, 2, 200) > 2.5, "ill", "well")


def fitted(weights=None, **parameters):
    tree = DecisionTreeClassifier(max_leaf_nodes=30, random_state=0, **parameters)
    return tree.fit(*rows(0), sample_weight=weights)


def saved(certificate, path):
    occamfit.save(certificate, path)
    return json.loads(path.read_text())


@pytest.mark.parametrize(("seed", "fresh"), [(0, False), (1, False), (1, True)])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"class_weight": "balanced"},
        {"weights": np.random.default_rng(0).exponential(size=200)},
        {"monotonic_cst": [-1, 1, 0]},
    ],
    ids=["plain", "class_weight", "sample_weight", "monotonic"],
)
def test_its_probabilities_are_scikit_learns(tmp_path, settings, seed, fresh):
    theirs, (X, y) = fitted(**settings), rows(seed)
    certificate = certify(theirs, X, y, fresh=fresh)
    occamfit.save(certificate, tmp_path / "tree.json")
    for model in certificate.model, occamfit.load(tmp_path / "tree.json"):
        assert (model.predict_proba(X) == theirs.predict_proba(X)).all()
        assert (model.predict(X) == theirs.predict(X)).all()
    assert verify(tmp_path / "tree.json", X, y)
    bare = certify(replace(certificate.model, stated_shares=()), X, y, fresh=fresh)
    assert bare.statements == certificate.statements


def test_a_tie_stays_a_tie_when_the_table_brings_another_class():
    X = np.array([[0.0], [0], [1], [1]])
    theirs = DecisionTreeClassifier().fit(X, ["b", "c", "c", "c"])
    model = certify(theirs, X, ["c", "c", "a", "c"]).model
    assert model.predict_proba(X[1:3]).tolist() == [[0, 0.5, 0.5], [0, 0, 1]]
    assert model.predict(X[1:3]).tolist() == ["b", "c"]


def test_weighted_shares_are_not_passed_off_as_counts():
    plain, weighted = (
        certify(fitted(class_weight=it), *rows(1), fresh=True).model for it in (None, "balanced")
    )
    assert np.sum(plain.rule_counts()) == 200
    assert not any(weighted.rule_counts())


def test_edits(tmp_path):
    X, y = rows(0)
    document = saved(certify(fitted(class_weight={"ill": 3}), X, y), tmp_path / "tree.json")
    leaves = [it for it in document["model"]["nodes"] if "label" in it]
    for leaf in leaves:
        leaf["label"] = "well"
    model = certify(document, X, y).model
    assert model.predict_proba(X)[:, 0].mean() < fitted().predict_proba(X)[:, 0].mean() + 0.05
    for wrong in [1.0], [0.5, 0.6]:
        leaves[0]["probabilities"] = wrong
        with pytest.raises(InputError, match="one probability for each class"):
            certify(document, X, y)
