"""Fitted scikit-learn classifiers as forms: a tree exactly, and anything else wrapped."""

import math
import sys
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from occamfit.core.conditions import AtMost, IsMissing, OneOf
from occamfit.core.foreign.wrapped import Foreign, RawTable
from occamfit.core.forms.model import Model
from occamfit.core.forms.tree import Leaf, Node, Split, Tree
from occamfit.core.header import ColumnType, Header
from occamfit.tables.frames import has_column_names
from occamfit.tables.table import InputError


def converted(estimator: Any, X: Any, y: Any, fresh: bool) -> Model:
    check_is_fitted(estimator)
    if isinstance(estimator, DecisionTreeClassifier):
        return _tree(estimator, X, y)
    if not fresh and isinstance(estimator, Pipeline):
        raise InputError(
            "A Pipeline has no all-rows bound, since nothing pays for what its earlier steps took "
            "from these rows. Fit the whole of it inside HoldoutClassifier, or certify it on rows "
            "that it has never seen with fresh=True."
        )
    if not fresh or not hasattr(estimator, "classes_"):
        raise InputError(
            f"A {type(estimator).__name__} has no all-rows bound. Certify a classifier on rows "
            "that it has never seen with fresh=True, or fit it inside HoldoutClassifier."
        )
    header = Header.of(RawTable.of(X, y, None))
    return Foreign(header.with_classes(estimator.classes_.tolist()), estimator)


def _tree(estimator: Any, X: Any, y: Any) -> Tree:
    if estimator.n_outputs_ != 1 or np.any(getattr(estimator, "is_categorical_", None)):
        raise InputError("Only a tree with one target and numeric splits can be converted.")
    names = [f"x{at}" for at in range(estimator.n_features_in_)]
    if hasattr(estimator, "feature_names_in_"):
        names = estimator.feature_names_in_.tolist()
    elif has_column_names(X) and len(X.columns) == len(names):
        names = list(X.columns)
    booleans = _booleans(X, names)
    header = Header(
        tuple(ColumnType(name, "text" if name in booleans else "number") for name in names),
        str(getattr(y, "name", "") or "target"),
        tuple(estimator.classes_.tolist()),
        len(names),
    )
    tree = estimator.tree_
    nodes = tuple(_node(tree, at, header) for at in range(tree.node_count))
    # Counts cannot give these: scikit-learn's rows may have had weights, or been other rows.
    shares = zip(nodes, tree.value[:, 0].tolist(), strict=True)
    stated = tuple(tuple(it) if isinstance(node, Leaf) else () for node, it in shares)
    return Tree(header, nodes, stated_shares=stated)


def _booleans(X: Any, names: list[str]) -> set[str]:
    """scikit-learn reads these as 0 and 1, and occamfit as categories."""
    if has_column_names(X):
        return {name for name in names if name in X.columns and X[name].to_numpy().dtype == bool}
    return set(names) if getattr(X, "dtype", None) == np.bool_ else set()


def _node(tree: Any, at: int, header: Header) -> Node:
    left, right = int(tree.children_left[at]), int(tree.children_right[at])
    if left == right:
        return Leaf(header.classes[int(tree.value[at, 0].argmax())], _counts(tree, at))
    name, gaps_go_left = header.columns[tree.feature[at]].name, bool(tree.missing_go_to_left[at])
    if header.by_name[name].kind == "text" and 0 <= tree.threshold[at] < 1:
        return Split(OneOf(name, ("false",), gaps_go_left), left, right)
    if header.by_name[name].kind == "text":
        raise InputError(f"The tree was fitted on numbers in {name!r}, which here holds booleans.")
    if tree.threshold[at] < math.inf:
        return Split(AtMost(name, _in_float64(tree.threshold[at]), gaps_go_left), left, right)
    if gaps_go_left:
        return Split(AtMost(name, sys.float_info.max, True), left, right)
    return Split(IsMissing(name), right, left)


def _counts(tree: Any, at: int) -> tuple[int, ...]:
    """The fitting rows of each class, unless weights or a monotonic constraint hide them."""
    rows = tree.n_node_samples[at]
    counts = tree.value[at, 0] * rows
    whole = np.rint(counts)
    known = tree.weighted_n_node_samples[at] == rows and np.abs(counts - whole).max() < 1e-6
    return tuple(whole.astype(int).tolist()) if known else ()


def _in_float64(threshold: np.float64) -> float:
    """The largest float64 that goes left. scikit-learn rounds a cell to float32 to compare it."""
    below = np.float32(threshold)
    if below > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    halfway = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return halfway if np.float32(halfway) == below else math.nextafter(halfway, -math.inf)
