import itertools
import math

import numpy as np
import pandas as pd
import pytest

import occamfit
from occamfit import ID3Classifier, InputError
from occamfit.core.conditions import holds
from occamfit.core.forms.tree import Leaf, Tree
from occamfit.learners.tree.greedy import grower
from tests.classic.tables import mixed, task_of

pytestmark = pytest.mark.filterwarnings("ignore::occamfit.Notice")
every_gain = pytest.mark.parametrize("gain", ["entropy", "gini", "error"])


def impurity(y, gain, weights=None):
    masses = np.bincount(y, weights=None if weights is None else weights[y])
    shares = masses[masses > 0] / masses.sum()
    each = {
        "entropy": -(shares * np.log(shares)).sum(),
        "gini": 1 - (shares**2).sum(),
        "error": 1 - shares.max(),
    }
    return masses.sum() * each[gain]


def left_over(y, yes, gain, weights=None):
    return impurity(y[yes], gain, weights) + impurity(y[~yes], gain, weights)


def textbook(X, y, unused, gain, depth):
    unused = [column for column in unused if 0 < X[:, column].sum() < len(y)]
    if len(set(y)) == 1 or not unused or depth == 0:
        return int(np.bincount(y).argmax())
    best = min(unused, key=lambda column: round(left_over(y, X[:, column] == 0, gain), 8))
    rest, sides = [it for it in unused if it != best], (X[:, best] == 0, X[:, best] == 1)
    return f"x{best}", *(textbook(X[side], y[side], rest, gain, depth - 1) for side in sides)


def nested(tree, at=0):
    node = tree.nodes[at]
    if isinstance(node, Leaf):
        return node.label
    return node.condition.column, nested(tree, node.yes), nested(tree, node.no)


def prunings(tree):
    def cut_sets(at):
        node = tree.nodes[at]
        if isinstance(node, Leaf):
            return [()]
        return [
            (at,),
            *(a + b for a, b in itertools.product(cut_sets(node.yes), cut_sets(node.no))),
        ]

    def counts(at):
        node = tree.nodes[at]
        return (
            np.array(node.counts) if isinstance(node, Leaf) else counts(node.yes) + counts(node.no)
        )

    leaves = [Leaf(tree.header.classes[counts(at).argmax()]) for at in range(len(tree.nodes))]
    for cut in cut_sets(0):
        nodes = (leaves[at] if at in cut else node for at, node in enumerate(tree.nodes))
        yield Tree(tree.header, tuple(nodes))


@every_gain
@pytest.mark.parametrize("seed", range(12))
def test_on_binary_columns_it_is_the_textbook_recursion(gain, seed):
    random = np.random.default_rng(seed)
    X = (random.random((random.integers(20, 200), 7)) < random.uniform(0.2, 0.8, 7)).astype(int)
    y = np.where(random.random(len(X)) < 0.7, X[:, 1] ^ X[:, 4], random.integers(0, 2 + seed % 3))
    depth = None if seed % 4 else 3
    fitted = ID3Classifier(gain, prune=None, max_depth=depth).fit(X, y)
    assert nested(fitted.model_) == textbook(X, y, range(7), gain, depth or math.inf)


def every_question(column):
    gaps = column.gaps()
    if column.kind == "text":
        sizes = range(len(column.categories) + 1)
        sets = (it for size in sizes for it in itertools.combinations(sizes, size))
        answers = [np.isin(column.values, chosen) for chosen in sets]
    else:
        answers = [column.values <= value for value in np.unique(column.values)]
    return [yes for it in answers for yes in (it, it | gaps) if 0 < yes.sum() < len(yes)]


@every_gain
@pytest.mark.parametrize("name", ["real", "whole", "day", "colour"])
@pytest.mark.parametrize(("rows", "classes"), [(14, 2), (60, 2), (400, 2), (400, 5)])
def test_a_split_has_the_greatest_gain_of_any_question(gain, name, rows, classes):
    X, y = mixed(rows, rows, 2 if name == "colour" else classes)
    weights = np.arange(1.0, y.max() + 2)
    fitted = ID3Classifier(gain, prune=None, max_depth=1, class_weight=dict(enumerate(weights)))
    condition = fitted.fit(X[[name]], y).model_.nodes[0].condition
    column = task_of(X, y).table.by_name[name]
    least = min(left_over(y, yes, gain, weights) for yes in every_question(column))
    assert left_over(y, holds(condition, column), gain, weights) == pytest.approx(least)


def adjacent(start, count):
    return (np.float64(start).view(np.int64) + np.arange(count)).view(np.float64)


CONSISTENT = {
    "xor": (np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]),
    "text xor": (pd.DataFrame({"a": list("ppqq"), "b": list("rsrs")}), [0, 1, 1, 0]),
    "gaps": (np.array([[4], [4], [np.nan], [np.nan]]), [0, 0, 1, 1]),
    "gaps between": (np.array([[1], [2], [3], [np.nan]]), [0, 1, 0, 1]),
    "adjacent floats": (adjacent(0.1, 12)[:, None], [0, 1] * 6),
    "tiny": (adjacent(0.0, 12)[:, None], [0, 1] * 6),
    "huge": (np.array([[-1.7e308], [-1.6e308], [1.6e308], [1.7e308]]), [0, 1, 0, 1]),
    "milliseconds": (pd.DataFrame({"t": np.arange(12).astype("datetime64[ms]")}), [0, 1] * 6),
    "ids": (pd.DataFrame({"id": [f"id{n}" for n in range(300)]}), [0, 1, 2] * 100),
    "noise": (mixed(600, 0)[0].assign(real=np.arange(600) % 301), np.arange(600) % 7),
}


@every_gain
@pytest.mark.parametrize("name", CONSISTENT)
def test_unpruned_it_fits_any_consistent_table(gain, name):
    assert ID3Classifier(gain, prune=None).fit(*CONSISTENT[name]).certificate_.errors == 0


def test_a_tree_thousands_of_levels_deep_is_saved_and_printed(tmp_path):
    X, y = np.arange(2100.0)[:, None], np.arange(2100) % 2
    fitted = ID3Classifier(prune=None).fit(X, y)
    assert (fitted.model_.depth, fitted.certificate_.errors) == (2099, 0)
    occamfit.save(fitted, tmp_path / "deep.json")
    assert str(occamfit.load(tmp_path / "deep.json").model_) == str(fitted.model_)


@pytest.mark.parametrize("seed", range(4))
def test_no_pruning_has_a_smaller_bound(seed):
    X, y = mixed(500, seed, 2 + seed % 2)
    whole = ID3Classifier(prune=None, max_depth=3).fit(X, y).model_
    least = min(task_of(X, y).appraise(tree).error_bound for tree in prunings(whole))
    assert ID3Classifier(max_depth=3).fit(X, y).certificate_.error_bound == pytest.approx(least)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_prices_a_tree_as_the_certificate_does(seed):
    fitted = ID3Classifier().fit(*mixed(1500 + 2000 * seed, seed, 4, gaps=0.1 * seed))
    point, certificate = min(fitted.search_.frontier, key=lambda it: it.bound), fitted.certificate_
    assert (point.leaves, point.errors) == (fitted.model_.n_leaves, certificate.errors)
    assert (point.bits, point.bound) == pytest.approx((certificate.bits, certificate.error_bound))


@pytest.mark.parametrize("seed", range(4))
def test_reduced_error_keeps_the_smallest_pruning_that_is_best_on_the_other_rows(seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, 2, (150, 4))
    y = (X[:, 0] & X[:, 1]) ^ (random.random(150) < 0.25)
    judging, learning = np.split(task_of(X, y).order, [50])
    whole = ID3Classifier(prune=None).fit(X[learning], y[learning]).model_

    def merit(tree):
        return (tree.predict(X[judging]) != y[judging]).sum(), tree.n_leaves

    pruned = ID3Classifier(prune="reduced_error").fit(X, y).model_
    assert merit(pruned) == min(map(merit, prunings(whole)))


def test_a_threshold_is_the_cheapest_in_its_gap():
    X = np.concatenate([np.linspace(21.3, 29.87, 50), np.linspace(30.21, 39, 50)])[:, None]
    assert ID3Classifier().fit(X, X[:, 0] > 30).model_.nodes[0].condition.threshold == 30


def test_of_equal_cuts_the_most_even_wins():
    X, y = np.arange(40.0)[:, None], np.arange(40) % 5 == 2
    tree = ID3Classifier("error", prune=None, max_depth=1).fit(X, y).model_
    assert [sum(leaf.counts) for leaf in tree.leaves.values()] == [20, 20]


def test_a_column_of_ids_does_not_hide_the_signal():
    X, y = mixed(400, 0, 2, gaps=0)
    X.insert(0, "id", [f"id{n}" for n in range(400)])
    assert "id" not in ID3Classifier(prune=None).fit(X, y).model_.uses()


def test_slices_of_work_change_nothing(monkeypatch):
    X, y = mixed(400, 1)
    at_once = ID3Classifier(prune=None).fit(X, y).model_
    monkeypatch.setattr(grower, "_WORK_BETWEEN_CHECKS", 1)
    assert ID3Classifier(prune=None).fit(X, y).model_ == at_once


def test_a_stopped_tree_is_certified_and_says_so(monkeypatch):
    X, y = mixed(400, 1)
    monkeypatch.setattr(grower, "_WORK_BETWEEN_CHECKS", 1)
    fitted = ID3Classifier(prune=None, time_limit=0).fit(X, y)
    assert fitted.model_.n_leaves == 2
    assert any("stopped" in notice for notice in fitted.notices_)
    assert occamfit.verify(fitted, X, y)


@pytest.mark.parametrize("bad", [{"gain": "twoing"}, {"prune": True}, {"max_depth": -1}], ids=str)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        ID3Classifier(**bad).fit(*mixed(30, 0))
