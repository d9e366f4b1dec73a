"""The plots of a model's cuts, its net benefit and its referral, from its certificate's counts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from occamfit.core.certificate import Certificate
from occamfit.core.decision import Decision
from occamfit.export.drawing.fonts import INK, MUTED
from occamfit.export.drawing.saving import styled
from occamfit.export.report.curves import FEWEST_ROWS_FOR_A_DOT, risks_at, style_panel
from occamfit.export.tradeoff import Cut, TradeOff

# Few would act only at a risk of several times the prevalence, or at one near certainty.
_PREVALENCES_SHOWN, _HIGHEST_THRESHOLD = 5, 0.8


@styled()
def cuts_figure(cuts: TradeOff) -> Figure:
    figure = Figure((6.8, 6.6), layout="constrained")
    (rates, values), (ratios, benefit) = figure.subplots(2, 2)
    flagged = [it.flagged for it in cuts.cuts]
    panels = {
        rates: {
            "Sensitivity": [it.sensitivity for it in cuts.cuts],
            "Specificity": [it.specificity for it in cuts.cuts],
        },
        values: _pair("PPV", "NPV", [it.predictive_values for it in cuts.cuts]),
        ratios: _pair("LR+", "LR−", [it.likelihood_ratios for it in cuts.cuts]),
    }
    for axes, lines in panels.items():
        for (name, line), style in zip(lines.items(), ("-", "--"), strict=True):
            axes.plot(flagged, line, style, color=INK, linewidth=1, label=name)
        axes.axvline(cuts.own.flagged, color=MUTED, linewidth=0.8, linestyle=":")
        axes.set(xlim=(0, 1), xlabel="Share of rows flagged")
    bounds = cuts.certificate.sensitivity_and_specificity(cuts.event)
    rates.plot([cuts.own.flagged] * 2, bounds, "^", color=INK, ms=5, label="Certified at least")
    for axes in rates, values:
        axes.set_ylim(0, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    ratios.set_yscale("log", nonpositive="mask")
    ratios.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    _net_benefit(benefit, cuts)
    titles = "Sensitivity and specificity", "Predictive values", "Likelihood ratios", "Net benefit"
    for axes, title in zip((rates, values, ratios, benefit), titles, strict=True):
        _finish(axes, title)
    return figure


def _pair(first: str, second: str, pairs: list[tuple[float, float]]) -> dict[str, list[float]]:
    return {first: [it[0] for it in pairs], second: [it[1] for it in pairs]}


def _net_benefit(axes: Axes, cuts: TradeOff) -> None:
    own, certificate = cuts.own, cuts.certificate
    prevalence = own.cases / certificate.rows
    thresholds = np.linspace(0, min(_PREVALENCES_SHOWN * prevalence, _HIGHEST_THRESHOLD), 101)

    def flagging(true: int, false: int) -> Cut:
        return Cut(str, true, false, own.cases, own.controls)

    if ranking := certificate.model.ranking:
        scores, controls, cases = np.array(certificate.score_counts).T
        acts = risks_at(scores, ranking) >= thresholds[:, None]
        by_risk = map(Cut.net_benefit, map(flagging, acts @ cases, acts @ controls), thresholds)
        axes.plot(thresholds, list(by_risk), color=INK, linewidth=1, label="By estimated risk")
    for name, cut, style, color in (
        ("At the model's cut", own, "--", INK),
        ("Flag every row", flagging(own.cases, own.controls), "-", "#999999"),
    ):
        benefits = list(map(cut.net_benefit, thresholds))
        axes.plot(thresholds, benefits, style, color=color, linewidth=1, label=name)
    axes.axhline(0, color=MUTED, linewidth=0.8, linestyle=":", label="Flag no row")
    axes.set(xlim=(0, thresholds[-1]), ylim=(-0.1 * prevalence, 1.1 * prevalence))
    axes.set_xlabel("Risk at which one would act")


@styled()
def referral_figure(certificate: Certificate, decision: Decision) -> Figure:
    figure = Figure((6.4, 2.8), layout="constrained")
    axes, (error, share) = figure.add_subplot(), certificate.family("decided")
    counts = [it for it in decision.counts if it.rows >= FEWEST_ROWS_FOR_A_DOT]
    shares, errors = (
        [it.rows / certificate.rows for it in counts],
        [it.errors / it.rows for it in counts],
    )
    axes.plot(shares, errors, ".-", color=INK, linewidth=1, ms=2, label="Estimate")
    axes.axhline(decision.requirement.max_error or 0, color=MUTED, lw=0.8, ls="--", label="Limit")
    if error.rows:
        own = share.rate, error.rate
        axes.plot(*own, "o", color=INK, mfc="none", ms=9, clip_on=False, label="This model")
    axes.set(xlim=(0, 1), ylim=(0, None), xlabel="Share of rows decided")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes, "Error among decided rows")
    return figure


def _finish(axes: Axes, title: str) -> None:
    style_panel(axes, title, in_percent=[axes.xaxis])
    axes.legend(frameon=False, fontsize="small")
