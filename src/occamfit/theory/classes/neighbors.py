"""Nearest neighbours, as a rule and as a class."""

import math

import numpy as np
from numpy.typing import ArrayLike

from occamfit.theory.classes.base import EuclideanClass
from occamfit.theory.parameters import documented, whole
from occamfit.theory.samples import Labels, as_points, as_sample


@documented()
class NeighborVote:
    """The k-NN hypothesis: the majority of the k nearest rows in Euclidean distance.

    A tied vote is negative. Ties in distance are broken without looking at labels.
    """

    def __init__(self, points: ArrayLike, labels: ArrayLike, k: int = 1) -> None:
        from scipy.spatial import KDTree  # Slower to import than the rest of the toolbox together.

        sample = as_sample(points, labels)
        self.points, self.labels = sample[0].copy(), sample[1].copy()
        self.k = whole("k", k, most=len(self.points))
        self._index = KDTree(self.points)

    def __call__(self, points: ArrayLike) -> Labels:
        _, nearest = self._index.query(as_points(points, self.points.shape[1]), self.k)
        return np.asarray(2 * self.labels[nearest].reshape(-1, self.k).sum(axis=1) > self.k)

    def __repr__(self) -> str:
        return f"{self.k}-NN on {len(self.points):,} points"


@documented()
class NearestNeighbors(EuclideanClass):
    """1-NN on any labelled points. It shatters all distinct points: infinite VC dimension."""

    vc_dim = math.inf

    def __init__(self, dimensions: int) -> None:
        self.dimensions = whole("dimensions", dimensions)

    def erm(self, points: ArrayLike, labels: ArrayLike) -> NeighborVote:
        points, labels = as_sample(points, labels, self.dimensions)
        distinct, which = np.unique(points, axis=0, return_inverse=True)
        return NeighborVote(distinct, np.bincount(which.ravel(), 2 * labels - 1) > 0)
