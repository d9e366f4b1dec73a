import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import occamfit
from occamfit import InputError, Notice, OccamTreeClassifier, certify, verify
from occamfit.theory import binomial_bound
from tests.clinic import clinic, written_rule


@pytest.fixture(scope="module")
def fitted():
    return OccamTreeClassifier().fit(*clinic())


def test_a_written_tree_pays_for_every_column_of_the_table(tmp_path):
    X, y = clinic()
    certificate = certify(written_rule(), X, y, positive="YES", prevalence=0.1)
    predictions = np.where((X.glucose > 150) | (X.smoker == "Current"), "yes", "no")
    assert certificate.errors == (predictions != y).sum()
    assert certificate.bit_costs["columns"] == pytest.approx(2 * np.log2(4))
    occamfit.save(certificate, tmp_path / "rule.json")
    assert occamfit.load(tmp_path / "rule.json").certificate_ == certificate
    assert verify(tmp_path / "rule.json", X, y)


def test_certifying_a_fitted_model_again_gives_its_own_certificate(fitted):
    assert certify(fitted, *clinic()) == fitted.certificate_


def test_an_edit_voids_the_certificate_but_not_the_memory_of_the_table(fitted, tmp_path):
    X, y = clinic()
    occamfit.save(fitted, path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    next(node for node in document["model"]["nodes"] if "at_most" in node)["at_most"] += 7.5
    path.write_text(json.dumps(document))
    with pytest.warns(Notice, match="edited"):
        edited = occamfit.load(path)
    assert edited.certificate_ is None
    with pytest.raises(InputError, match="certify it first"):
        occamfit.save(edited, tmp_path / "again.json")
    with pytest.raises(InputError, match="not fresh"):
        certify(edited, X, y, fresh=True)
    assert certify(edited, X, y).error_bound > fitted.certificate_.error_bound


@pytest.mark.parametrize("seed", range(5))
def test_a_scikit_learn_tree_is_converted_exactly(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 3)) * [1, 1e-3, 1e8]
    y = (X[:, 0] > 0) + random.integers(0, 2, 300)
    X[(y == 2) | (random.random(300) < 0.05), 1] = np.nan
    theirs = DecisionTreeClassifier(max_leaf_nodes=25, random_state=0).fit(X, y)
    certificate = certify(theirs, X, y)
    rows = [X, np.where(random.random(X.shape) < 0.3, np.nan, X)]
    assert certificate.model.n_leaves == theirs.get_n_leaves() == 25
    for split in certificate.model.splits.values():
        threshold = getattr(split.condition, "threshold", 0.0)
        for value in np.nextafter(threshold, [-np.inf, threshold, np.inf]):
            rows.append(np.where(np.arange(3) == int(split.condition.column[1:]), value, X))
    rows = np.vstack(rows)
    assert (certificate.model.predict(rows) == theirs.predict(rows)).all()
    assert verify(certificate, X, y)


def test_fresh_rows_get_the_plain_binomial_bound(fitted):
    X, y = clinic(seed=1)
    with warnings.catch_warnings(action="error"):
        certificate = certify(fitted, X, y, fresh=True)
    errors = int((fitted.predict(X) != y).sum())
    assert certificate.error_bound == pytest.approx(binomial_bound(errors, 400, np.log(20)))
    assert (certificate.model, certificate.contradicts_earlier) == (fitted.model_, False)
    assert verify(certificate, X, y)


def test_fresh_rows_can_contradict_the_old_certificate(fitted):
    X, y = clinic(seed=1)
    with pytest.warns(Notice, match="contradict"):
        assert certify(fitted, X.assign(glucose=270 - X.glucose), y, fresh=True).contradicts_earlier


def test_the_fitted_table_is_never_fresh(fitted):
    X, y = clinic()
    validated = certify(fitted, *clinic(seed=1), fresh=True)
    used = X[list(fitted.model_.uses())]
    for model, rows in (fitted, X), (validated, X), (fitted.model_, X), (fitted, used):
        with pytest.raises(InputError, match="not fresh"):
            certify(model, rows[::-1], y[::-1], fresh=True)


@pytest.mark.parametrize("new_rows", [0, 300])
def test_a_heavy_overlap_is_noticed(fitted, new_rows):
    old, new = clinic(), clinic(seed=1)
    X, y = (pd.concat([a[:200], b[:new_rows]]) for a, b in zip(old, new, strict=True))
    with pytest.warns(Notice, match="overlap heavily"):
        certify(fitted, X, y, fresh=True)


def test_groups_are_remembered_through_an_edit():
    X, y = clinic()
    groups = np.arange(400) // 2
    fitted = OccamTreeClassifier().fit(X, y, groups)
    assert "random row of a new group" in str(fitted.certificate_)
    assert certify(fitted, X, y, groups=groups).rows == 200
    fitted.model_ = certify(written_rule(), X, y).model
    assert fitted.certificate_ is None
    with pytest.raises(InputError, match="pass groups"):
        certify(fitted, X, y)


def test_a_doubt_goes_wherever_the_certificate_goes(fitted, tmp_path):
    X, y = (pd.concat([part] * 3) for part in clinic())
    occamfit.save(certify(fitted, X, y), path := tmp_path / "model.json")
    with pytest.warns(Notice, match="duplicates"):
        occamfit.load(path)
    assert "duplicates" in str(verify(path, X, y))
    for export in "text", "sql", "python", "html":
        assert re.search(rb"\bvoid\b", occamfit.render(path, export))
        assert not re.search(rb"\bvoid\b", occamfit.render(fitted, export))


def test_altered_copies_of_the_fitting_rows_are_doubted(fitted):
    X, y = clinic()
    assert "exactly as the fitting" in certify(fitted, X.assign(bmi=0), y, fresh=True).doubts[0]


def test_too_few_rows_to_compare_are_said_to_be(fitted):
    with pytest.warns(Notice, match="could not be compared"):
        certify(fitted, *clinic(4, seed=1), fresh=True)


def test_a_third_label_rules_out_predictive_values(fitted):
    X, y = clinic(seed=1)
    with pytest.raises(InputError, match="others too"):
        certify(
            fitted, X, y.where(X.bmi < 35, "unsure"), fresh=True, positive="yes", prevalence=0.1
        )


def test_labels_and_categories_that_do_not_match_are_named(fitted):
    X, y = clinic(seed=1)
    with pytest.raises(InputError, match="none of the model's classes"):
        certify(fitted, X, (y == "yes").astype(int), fresh=True)
    misspelt = json.loads(json.dumps(written_rule()).replace("Current", "Curent"))
    with pytest.warns(Notice, match="No row has the model's category 'curent' in 'smoker'"):
        certify(misspelt, X, y)


def test_a_scikit_learn_tree_on_boolean_columns():
    X, y = clinic()
    X = pd.get_dummies(X[["glucose", "smoker"]])
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y)
    certificate = certify(theirs, X, y, columns_considered=np.int64(9))
    assert (certificate.model.predict(X) == theirs.predict(X)).all()
    assert verify(certificate, X, y)


def test_labels_named_like_a_column_still_verify():
    X, _ = clinic()
    assert verify(OccamTreeClassifier().fit(X, X.glucose > 120), X, X.glucose > 120)


def test_any_fitted_classifier_can_be_certified_on_fresh_rows_only():
    (X, y), (new_X, new_y) = clinic(), clinic(seed=1)
    model = LogisticRegression().fit(X[["glucose"]], y)
    certificate = certify(model, new_X[["glucose"]], new_y, fresh=True)
    assert certificate.errors == (model.predict(new_X[["glucose"]]) != new_y).sum()
    with pytest.raises(InputError, match="LogisticRegression has no all-rows bound"):
        certify(model, X[["glucose"]], y)


def test_a_tree_of_any_depth_saves_loads_prints_and_verifies(tmp_path):
    nodes = [{"id": 6000, "label": 0}]
    for at in range(0, 6000, 2):
        split = {"id": at, "column": "x0", "at_most": at, "yes": at + 1, "no": at + 2}
        nodes[-1:-1] = split, {"id": at + 1, "label": at // 2 % 2}
    X, y = np.arange(0, 6000, 2.0)[:, None], np.arange(3000) % 2
    rule = {"format_version": 1, "target": "y", "model": {"form": "tree", "nodes": nodes}}
    occamfit.save(certify(rule, X, y), tmp_path / "deep.json")
    deep = occamfit.load(tmp_path / "deep.json")
    assert (deep.model_.depth, deep.score(X, y)) == (3000, 1)
    assert len(str(deep.model_).splitlines()) == 6000 + len(deep.model_.footnote)
    assert verify(deep, X, y)
