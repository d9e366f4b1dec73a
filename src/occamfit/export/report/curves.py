"""The ROC curve and the calibration plot of a model of risks, from its certificate's counts."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import ndtri

from occamfit.arrays import Floats, Integers
from occamfit.core.certificate import Certificate
from occamfit.core.forms.model import Ranking
from occamfit.export.drawing.fonts import INK, MUTED
from occamfit.export.drawing.saving import styled

FEWEST_ROWS_FOR_A_DOT = 20  # With fewer, a share is mostly noise.


@styled()
def curves(certificate: Certificate) -> Figure:
    ranking = certificate.model.ranking
    assert ranking is not None
    figure = Figure((6.8, 3.7), layout="constrained")
    roc, calibration = figure.subplots(1, 2)
    _roc(roc, certificate)
    _calibration(calibration, certificate, ranking)
    for axes, title in (roc, "ROC curve"), (calibration, "Calibration"):
        axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.6, linestyle=":")
        axes.set_aspect("equal")
        style_panel(axes, title, in_percent=(axes.xaxis, axes.yaxis))
    return figure


def style_panel(axes: Axes, title: str, in_percent: Iterable[Axis]) -> None:
    axes.set_title(title, loc="left", fontweight="bold", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    for axis in in_percent:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1))


def _roc(axes: Axes, certificate: Certificate) -> None:
    flagged = np.cumsum([(0, 0), *(it[1:] for it in reversed(certificate.score_counts))], axis=0)
    false, true = (flagged / flagged[-1].clip(min=1)).T
    axes.plot(false, true, ".-", color=INK, linewidth=1, markersize=4, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="1 − specificity", ylabel="Sensitivity")


def risks_at(scores: Integers, ranking: Ranking) -> Floats:
    risk_of = dict(zip(ranking.scores.tolist(), ranking.risks, strict=True))
    return np.array([risk_of.get(score, np.nan) for score in scores])


def _calibration(axes: Axes, certificate: Certificate, ranking: Ranking) -> None:
    scores, controls, cases = np.array(certificate.score_counts).T
    rows, risks, top = controls + cases, risks_at(scores, ranking), 0.0
    for band, statement in zip(ranking.bands, certificate.bands, strict=True):
        if statement.rows and (within := np.isin(scores, ranking.scores[band])).any():
            risk, seen = np.average(risks[within], weights=rows[within]), statement.rate
            ends = [[max(seen - statement.lower, 0)], [max(statement.upper - seen, 0)]]
            axes.errorbar(
                risk, seen, ends, fmt="o", color=INK, capsize=2, ms=4, lw=1, clip_on=False
            )
            top = max(top, float(risk), statement.upper)
    if len(scores) > len(ranking.bands):
        dots = rows >= FEWEST_ROWS_FOR_A_DOT
        axes.plot(
            risks[dots], (cases / rows)[dots], "o", color="#999999", mfc="none", ms=3, mew=0.6
        )
        top = max(top, risks[dots].max(initial=0), (cases / rows)[dots].max(initial=0))
    limits = 0, min(1.05 * top, 1) or 1
    axes.set(xlim=limits, ylim=limits, xlabel="Estimated risk", ylabel="Observed risk")


def delong_interval(certificate: Certificate) -> tuple[float, float] | None:
    """The approximate interval for the AUC of DeLong, DeLong and Clarke-Pearson (1988)."""
    _, controls, cases = np.array(certificate.score_counts, dtype=np.float64).T
    if min(controls.sum(), cases.sum()) < 2:
        return None
    # At each score, the share of the other class that a row is rightly ordered against.
    of_cases = (controls.cumsum() - controls / 2) / controls.sum()
    of_controls = 1 - (cases.cumsum() - cases / 2) / cases.sum()
    auc = float(np.average(of_cases, weights=cases))
    variance = sum(
        np.average((shares - auc) ** 2, weights=rows) / (rows.sum() - 1)
        for shares, rows in ((of_cases, cases), (of_controls, controls))
    )
    margin = float(ndtri((1 + certificate.confidence) / 2) * np.sqrt(variance))
    return max(auc - margin, 0.0), min(auc + margin, 1.0)
