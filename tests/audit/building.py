"""Tables to audit, and the mathematics again from SciPy."""

import math

import numpy as np
import pandas as pd
from scipy.stats import beta

DELTA = 0.05


def upper(hits, rows, ways):
    """Clopper and Pearson's bound at δ / ways."""
    return 1.0 if hits >= rows else beta.isf(DELTA / ways, hits + 1, rows - hits)


def both(hits, rows, ways, used=0):
    return 1 - upper(rows - hits, rows - used, ways), upper(hits, rows - used, ways)


def z(pointers, rows):
    return 1 + pointers * math.log(rows)


def ends(statement):
    return statement.lower, statement.upper


def find(result, metric, where=None, label=None):
    (found,) = (
        it for it in result.statements if (it.metric, it.where, it.label) == (metric, where, label)
    )
    return found


def from_counts(names, counts):
    """A frame with each row repeated as often as `counts` says."""
    return pd.DataFrame([row for row, times in counts.items() for _ in range(times)], columns=names)


def patients(rows=3000, seed=0):
    """`risk` is calibrated, `said` cuts it at a half, and `rival` is wrong more often."""
    random = np.random.default_rng(seed)
    age, risk = random.integers(20, 90, rows), random.beta(1, 2, rows).round(4)
    frame = pd.DataFrame({"age": age, "site": random.choice(["Leeds", "York", "Hull"], rows)})
    days = pd.to_timedelta(random.integers(0, 365, rows), unit="D")
    said = np.where(risk > 0.5, "yes", "no")
    frame = frame.assign(day=pd.Timestamp("2024-01-01") + days, risk=risk, said=said)
    frame["rival"] = np.where(random.random(rows) < 0.3, "yes", said)
    return frame, pd.Series(np.where(random.random(rows) < risk, "yes", "no"), name="ill")


def erring(chances, seed):
    """Labels, and predictions that are wrong with these chances."""
    random, chances = np.random.default_rng([seed, 1]), np.asarray(chances)
    labels = random.integers(0, 2, len(chances))
    return labels, labels ^ (random.random(len(chances)) < chances)
