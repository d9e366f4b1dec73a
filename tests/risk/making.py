"""Tables with known risks, and a published score."""

import numpy as np
import pandas as pd
from scipy.special import expit


def admissions(rows=6000, seed=0):
    """X, y and the true risks: 2 points past 60 and 2 more past 75, 3 for shock, 1 for no test."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(30, 95, rows),
            "state": random.choice(["stable", "weak", "shock"], rows, p=[0.5, 0.3, 0.2]),
            "test": np.where(random.random(rows) < 0.3, np.nan, random.normal(size=rows)),
            "noise": random.normal(size=rows),
        }
    )
    total = 2 * (X.age > 60) + 2 * (X.age > 75) + 3 * (X.state == "shock") + X.test.isna()
    risks = expit(0.6 * total - 3.8)
    return X, pd.Series(np.where(random.random(rows) < risks, "died", "lived"), name="fate"), risks


def curb_65(**changes):
    lines = [
        {"column": "confusion", "in": ["yes"], "points": 1},
        {"column": "urea", "above": 7, "points": 1},
        {"column": "breaths", "at_least": 30, "points": 1},
        {"any": [{"column": "sbp", "below": 90}, {"column": "dbp", "at_most": 60}], "points": 1},
        {"column": "age", "at_least": 65, "points": 1},
    ]
    model = {"form": "risk", "positive": "died", "negative": "lived", "lines": lines, "cut": 2}
    return {"format_version": 2, "target": "fate", "model": model | changes}


def pneumonia(rows=1500):
    """X, y and each row's CURB-65. Many cells lie on a threshold."""
    random = np.random.default_rng(0)
    cells = {"urea": [6, 7, 8], "breaths": [29, 30, 31], "sbp": [89, 90, 120, np.nan]}
    cells |= {"dbp": [60, 61, 80], "age": [64, 65, 66], "confusion": ["no", "no", "Yes"]}
    X = pd.DataFrame({name: random.choice(values, rows) for name, values in cells.items()})
    signs = X.confusion == "Yes", X.urea > 7, X.breaths >= 30, (X.sbp < 90) | (X.dbp <= 60)
    total = np.sum([*signs, X.age >= 65], axis=0)
    died = random.random(rows) < expit(total - 4.0)
    return X, pd.Series(np.where(died, "died", "lived"), name="fate"), total
