"""From a score to an estimated risk. No certificate depends on it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from occamfit.arrays import Floats

# Enough for any risk that is printed, and few enough that every machine arrives at the same.
_DIGITS = 6
_MOST_STEPS, _LEAST_STEP = 100, 1e-12


@dataclass(frozen=True)
class Calibration:
    """The log odds of the event are `intercept` + `slope` × the score."""

    intercept: float
    slope: float

    def risks(self, scores: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):
            risks: Floats = expit(self.intercept + self.slope * np.asarray(scores, dtype=float))
        return risks

    @classmethod
    def fit(cls, scores: ArrayLike, rows: ArrayLike, cases: ArrayLike) -> Self:
        """Logistic regression on the rows and cases at each score. The slope is never negative.

        Platt's targets (1999) stand in for 0 and 1, so that separable classes get a finite slope.
        """
        x, rows, cases = (np.asarray(it, dtype=float) for it in (scores, rows, cases))
        controls = rows - cases
        events = cases * (cases.sum() + 1) / (cases.sum() + 2) + controls / (controls.sum() + 2)
        share, centre = events.sum() / rows.sum(), np.average(x, weights=rows)
        intercept, slope = logit(share), 0.0
        if np.ptp(x[rows > 0]) and ((x - centre) * events).sum() > _LEAST_STEP:
            intercept, slope = _newton(x - centre, rows, events, intercept)
        return cls(*(float(f"{it:.{_DIGITS}g}") for it in (intercept - slope * centre, slope)))

    @classmethod
    def fit_through(cls, even: float, scores: Floats, rows: ArrayLike, cases: ArrayLike) -> Self:
        """The same, with a risk of a half at the score `even`."""
        # With each row mirrored in that score and its class swapped, the best intercept is 0.
        mirrored = np.append(scores - even, even - scores)
        both = np.append(rows, rows), np.append(cases, np.subtract(rows, cases))
        slope = cls.fit(mirrored, *both).slope
        return cls(-slope * even, slope)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any] | None) -> Self | None:
        return None if fields is None else cls(float(fields["intercept"]), float(fields["slope"]))


def _newton(x: Floats, rows: Floats, events: Floats, intercept: float) -> Floats:
    design, fit = np.stack([np.ones_like(x), x]), np.array([intercept, 0.0])
    for _ in range(_MOST_STEPS):
        risks = expit(fit @ design)
        hessian = design * (rows * risks * (1 - risks)) @ design.T
        step = np.linalg.lstsq(hessian, design @ (events - rows * risks))[0]
        # The loss is convex along the step, so it has fallen for as long as it still falls.
        while (step @ design) @ (events - rows * expit((fit + step) @ design)) < 0:
            step /= 2
            if np.abs(step).max() < _LEAST_STEP:
                return fit
        fit += step
        if np.abs(step).max() < _LEAST_STEP:
            break
    return fit
