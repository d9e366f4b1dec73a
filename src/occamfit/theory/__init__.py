"""The learning-theory toolbox: bounds, hypothesis classes, codes and learning rules.

The figures load Matplotlib, so they are a separate import: `occamfit.theory.figures`.
"""

from occamfit.core.binomial import binomial_bound
from occamfit.theory import codes, problems
from occamfit.theory.bounds.compare import compare_bounds
from occamfit.theory.bounds.margins import MarginBound, perceptron_mistakes
from occamfit.theory.bounds.selection import OracleBound, SRMBound
from occamfit.theory.bounds.textbook import (
    FiniteBound,
    MDLBound,
    NeighborsBound,
    RealizableBound,
    TreeBound,
    VCBound,
    curse_rows,
)
from occamfit.theory.bounds.theorem import Bound
from occamfit.theory.bounds.tight import (
    BinomialBound,
    CompressionBound,
    HypergeometricBound,
    KLBound,
    PACBayesBound,
)
from occamfit.theory.classes.base import FiniteClass, HypothesisClass
from occamfit.theory.classes.halfspaces import Halfspaces
from occamfit.theory.classes.neighbors import NearestNeighbors, NeighborVote
from occamfit.theory.classes.polynomials import Polynomials
from occamfit.theory.classes.rectangles import Rectangles
from occamfit.theory.classes.trees import BinaryTrees, Leaf, Split, Stumps, TreeLabellings
from occamfit.theory.programs.learner import learn_program
from occamfit.theory.rules import erm, mdl, srm
from occamfit.theory.shattering import find_shattered, shatter, vc_dimension

__all__ = [
    "BinaryTrees",
    "BinomialBound",
    "Bound",
    "CompressionBound",
    "FiniteBound",
    "FiniteClass",
    "Halfspaces",
    "HypergeometricBound",
    "HypothesisClass",
    "KLBound",
    "Leaf",
    "MDLBound",
    "MarginBound",
    "NearestNeighbors",
    "NeighborVote",
    "NeighborsBound",
    "OracleBound",
    "PACBayesBound",
    "Polynomials",
    "RealizableBound",
    "Rectangles",
    "SRMBound",
    "Split",
    "Stumps",
    "TreeBound",
    "TreeLabellings",
    "VCBound",
    "binomial_bound",
    "codes",
    "compare_bounds",
    "curse_rows",
    "erm",
    "find_shattered",
    "learn_program",
    "mdl",
    "perceptron_mistakes",
    "problems",
    "shatter",
    "srm",
    "vc_dimension",
]
