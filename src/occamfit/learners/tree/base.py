"""What scikit-learn's users expect of any estimator whose model is a tree."""

from typing import Any

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.core.forms.tree import Tree
from occamfit.learners.base import CertifiedClassifier, documented


class TreeClassifier(CertifiedClassifier):
    @documented
    def apply(self, X: Any) -> Indices:
        """The id of each row's leaf, as in the model file and `model_.nodes`.

        Parameters
        ----------
        $shared

        Returns
        -------
        ndarray of int
        """
        table, tree = self._read(X), self._tree()
        return np.array(tree.rule_ids)[tree.leaf_of_rows(table)]

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in Gini impurity on the fitting rows."""
        tree = self._tree()
        no_rows = (0,) * len(tree.header.classes)
        counts = {at: np.array(leaf.counts or no_rows, float) for at, leaf in tree.leaves.items()}
        falls = dict.fromkeys(tree.header.by_name, 0.0)
        for at, split in reversed(tree.splits.items()):
            yes, no = counts[split.yes], counts[split.no]
            counts[at] = yes + no
            falls[split.condition.column] += max(_purity(yes) + _purity(no) - _purity(yes + no), 0)
        return np.divide(list(falls.values()), sum(falls.values()) or 1, dtype=np.float64)

    def _tree(self) -> Tree:
        model = self._current_record().model
        assert isinstance(model, Tree)
        return model


def _purity(counts: Floats) -> float:
    return float((counts**2).sum() / max(counts.sum(), 1))
