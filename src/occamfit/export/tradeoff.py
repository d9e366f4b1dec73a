"""Sensitivity against specificity at each cut of a model, from its certificate's counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from occamfit.core.certificate import Certificate
from occamfit.core.decision import Decision
from occamfit.core.forms.model import Ranking
from occamfit.core.rounding import percent_down, percent_exact
from occamfit.export.wording import rows_counted
from occamfit.tables.text import Label


@dataclass(frozen=True)
class Cut:
    """The counted rows that it flags, and how many there are in all."""

    words: Callable[[], str]
    true: int
    false: int
    cases: int
    controls: int

    @property
    def sensitivity(self) -> float:
        return self.true / self.cases

    @property
    def specificity(self) -> float:
        return 1 - self.false / self.controls

    @property
    def flagged(self) -> float:
        return (self.true + self.false) / (self.cases + self.controls)

    @property
    def predictive_values(self) -> tuple[float, float]:
        cleared = self.controls - self.false
        negative = _ratio(cleared, cleared + self.cases - self.true)
        return _ratio(self.true, self.true + self.false), negative

    @property
    def likelihood_ratios(self) -> tuple[float, float]:
        found, cleared = self.sensitivity, self.specificity
        return _ratio(found, 1 - cleared), _ratio(1 - found, cleared)

    def net_benefit(self, threshold: float) -> float:
        """Of Vickers and Elkin (2006), for someone who would act at this risk."""
        return (self.true - self.false * threshold / (1 - threshold)) / (self.cases + self.controls)

    def cells(self) -> list[str]:
        shares = self.flagged, self.sensitivity, self.specificity, *self.predictive_values
        figures = [(it, ".1%") for it in shares] + [(it, ".2f") for it in self.likelihood_ratios]
        return [format(it, style) if math.isfinite(it) else "–" for it, style in figures]


@dataclass(frozen=True)
class TradeOff:
    certificate: Certificate
    event: Label
    cuts: list[Cut]
    """From the one that flags the most."""
    own: Cut
    """The model's, which is among them."""

    headings = "flagged", "sensitivity", "specificity", "PPV", "NPV", "LR+", "LR−"

    def some(self, most: int) -> list[Cut]:
        """The model's own cut, and others that are evenly spread along the ROC curve."""
        useful = [it for it in self.cuts if 0 < it.flagged < 1 or it is self.own]
        along = np.array([it.sensitivity + 1 - it.specificity for it in useful])
        nearest = {int(abs(along - it).argmin()) for it in np.linspace(0, 2, most + 1)[1:-1]}
        kept = range(len(useful)) if len(useful) <= most else nearest
        return [it for at, it in enumerate(useful) if at in kept or it is self.own]

    def certified_cells(self) -> list[str]:
        bounds = self.certificate.sensitivity_and_specificity(self.event)
        return ["", *(f"≥ {percent_down(it)}" if it else "–" for it in bounds), "", "", "", ""]

    def key(self) -> str:
        confidence, rows = (
            percent_exact(self.certificate.confidence),
            rows_counted(self.certificate),
        )
        if self.certificate.method == "all_rows":
            rows += " that shaped the model, and so are optimistic"
        return (
            f"The two certified figures hold together, with {confidence} confidence. All the "
            f"others are estimates from the {rows}."
        )


def trade_off(certificate: Certificate) -> TradeOff | None:
    """None unless the model has a cut between two classes, and both were counted."""
    model, decision, confusion = certificate.model, certificate.decision, certificate.confusion
    if len(confusion) != 2 or not all(map(sum, confusion)) or np.sum(confusion) < certificate.rows:
        return None
    if model.ranking:
        event, flagged = model.ranking.event, _by_score(certificate, model.ranking)
    elif decision and decision.requirement.label is not None and model.referred is None:
        event = model.header.spelled(decision.requirement.label)
        flagged = _by_point(certificate, decision, event)
    else:
        return None
    at = model.header.class_index(event)
    cut = partial(Cut, cases=sum(confusion[at]), controls=sum(confusion[1 - at]))
    own = cut(partial(model.cut_text, event), confusion[at][at], confusion[1 - at][at])
    cuts = {counts: cut(words, *counts) for counts, words in flagged.items()}
    cuts[own.true, own.false] = own
    return TradeOff(certificate, event, sorted(cuts.values(), key=lambda it: -it.flagged), own)


Flagged = dict[tuple[int, int], Callable[[], str]]
"""For the cases and controls that a cut flags, its name. Few are named, and naming can be slow."""


def _by_score(certificate: Certificate, ranking: Ranking) -> Flagged:
    model, event = certificate.model, certificate.model.header.class_index(ranking.event)

    def words(score: int) -> str:
        answers = np.where(ranking.scores >= score, event, 1 - event)
        return model.with_decisions(answers, None).cut_text(ranking.event)

    flagged, true, false = Flagged(), 0, 0
    for score, controls, cases in reversed(certificate.score_counts):
        true, false = true + cases, false + controls
        flagged[true, false] = partial(words, score)
    return flagged


def _by_point(certificate: Certificate, decision: Decision, event: Label) -> Flagged:
    model = certificate.model
    cases = sum(certificate.confusion[model.header.class_index(event)])

    def words(point: int) -> str:
        return decision.points.model_at(model, point).cut_text(event)

    return {
        (cases - misses, certificate.rows - cases - (rows - misses)): partial(words, point)
        for point, (rows, _, misses) in enumerate(decision.counts)
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
