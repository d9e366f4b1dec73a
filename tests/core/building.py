"""Small tables and trees for the tests of the core."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.core.header import Header
from occamfit.core.issuing import Candidate, issue
from occamfit.core.sampling import Route
from occamfit.tables.frames import from_frame

ALL_ROWS, FRESH = Route(), Route("fresh")


def table_of(labels, groups=None, **columns):
    return from_frame(pd.DataFrame(columns), np.asarray(labels), groups=groups)


def stump(header, condition, yes, no):
    return Tree(header, (Split(condition, 1, 2), Leaf(yes), Leaf(no)))


def chain(header, conditions, labels):
    """The label of the first condition that holds, or else the last label."""
    nodes = []
    for condition, label in zip(conditions, labels, strict=False):
        nodes += Split(condition, len(nodes) + 1, len(nodes) + 2), Leaf(label)
    return Tree(header, (*nodes, Leaf(labels[-1])))


def header_of(table, classes=None):
    return Header.of(table).with_classes(classes or ())


def certified(model, table, route=ALL_ROWS, confidence=0.95):
    return issue([Candidate(model)], [table], route, confidence)


def most_failures(trials, delta):
    """A count that a bound which fails with probability δ exceeds once in a thousand seeds."""
    return binom.isf(1e-3, trials, delta)
