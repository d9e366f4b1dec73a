"""How mixed some groups of rows are, from their rows and their cases."""

import numpy as np

from occamfit.arrays import Floats
from occamfit.learners.portable import log


def entropy(rows: Floats | float, cases: Floats | float) -> Floats:
    """The log loss, in nats, of giving each group its own share of cases as its risk."""
    counts = np.array([rows, cases, rows - cases])
    terms = counts * log(counts.clip(min=1e-9))
    return np.asarray(terms[0] - terms[1] - terms[2])


def impurity(rows: Floats, cases: Floats) -> Floats:
    """Kearns and Mansour's (1996). Unlike entropy it ignores the classes' shares, so it still
    tells low risks apart when the event is rare."""
    return np.asarray(np.sqrt((cases * (rows - cases)).clip(min=0)))
