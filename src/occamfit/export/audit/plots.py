"""An audit's figures, each with its caption: the groups' ranges, calibration, and the periods."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from occamfit.core.audit.result import Audit
from occamfit.core.rounding import percent_exact
from occamfit.core.statement import Statement
from occamfit.export.audit import wording
from occamfit.export.audit.groups import gaps_of, of_column
from occamfit.export.audit.parts import Plot
from occamfit.export.audit.periods import looks_at
from occamfit.export.audit.rates import by_rate, overall_rates
from occamfit.export.drawing.fonts import BOLD, INK, MUTED, PLAIN, Font, text_width
from occamfit.export.drawing.saving import styled
from occamfit.export.report.curves import style_panel
from occamfit.tables.text import printable

_INCHES_WIDE, _INCHES_A_GROUP, _INCHES_AROUND_A_PANEL = 6.8, 0.17, 0.55
# What fits on a sheet of paper.
_MOST_GROUPS, _MOST_PANELS, _PANELS_ACROSS = 20, 6, 3
_POINTS_FOR_A_NAME, _POINTS_FOR_A_PERIOD, _MOST_PERIODS_NAMED = 115, 65, 6
_MOST_PERIODS_WITH_FULL_MARKS = 80
_PANEL_GAPS = {"wspace": 0.08, "hspace": 0.08}
_PALE, _ALARM = "#e4e4e4", "#b3261e"


@styled()
def draw(audit: Audit, plot: Plot) -> tuple[Figure, str]:
    if plot.kind == "calibration":
        return _calibration(audit)
    return (_forest if plot.kind == "groups" else _periods)(audit, plot.at)


def _forest(audit: Audit, at: int) -> tuple[Figure, str]:
    rates, overall = by_rate(audit.question, of_column(audit, at)), overall_rates(audit)
    names = _panels(list(rates))
    everyone = next(iter(rates.values()))  # The error, if there is one, counts all their rows.
    shown = _groups_shown(audit, at, everyone)
    across = min(len(names), _PANELS_ACROSS)
    down = math.ceil(len(names) / across)
    height = down * (_INCHES_AROUND_A_PANEL + _INCHES_A_GROUP * max(len(shown), 2))
    figure = Figure((_INCHES_WIDE, height), layout="constrained")
    panels = figure.subplots(down, across, squeeze=False, gridspec_kw=_PANEL_GAPS)
    labels = [_fitted(wording.group_name(everyone[it]), _POINTS_FOR_A_NAME) for it in shown]
    for axes in panels.flat[len(names) :]:
        axes.remove()
    for place, (axes, name) in enumerate(zip(panels.flat, names, strict=False)):
        _ranges(axes, name, [rates[name][it] for it in shown], overall.get(name))
        axes.set_yticks(*((range(len(shown)), labels) if place % across == 0 else ([],)))
    caption = "Dots are the rates that were seen, and lines their certified ranges. "
    if overall:
        caption += "The dotted line is the rate seen on all rows, and the shade its range. "
    caption += "A gap is certified where two groups' lines do not overlap."
    if len(shown) < len(everyone):
        caption += (
            f" Drawn are {len(shown)} of the {len(everyone):,} groups: those with the widest gaps, "
            "and the largest. The tables have them all."
        )
    if len(names) < len(rates):
        caption += f" The tables have {len(rates) - len(names):,} more rates."
    return figure, caption


def _panels(names: list[str]) -> list[str]:
    """The first few rates, with each pair one above the other."""
    if len(names) <= _PANELS_ACROSS:
        return names
    whole = [it for it in names if it in ("error", "AUC")]
    by_class = [it for it in names if it not in whole][: _MOST_PANELS - 2]
    if len(whole) == 2:
        return [whole[0], *by_class[::2], whole[1], *by_class[1::2]]
    return [*by_class[::2], *whole, *by_class[1::2]]


def _groups_shown(audit: Audit, at: int, everyone: Sequence[Statement]) -> list[int]:
    place = {wording.subgroup(it).group: place for place, it in enumerate(everyone)}
    apart = (place[wording.subgroup(it).group] for gap in gaps_of(audit, at) for it in gap)
    largest = sorted(range(len(everyone)), key=lambda it: -everyone[it].rows)
    ranked = [*list(dict.fromkeys(apart))[: _MOST_GROUPS // 2], *largest]
    return sorted(list(dict.fromkeys(ranked))[:_MOST_GROUPS])


def _ranges(axes: Axes, name: str, groups: Sequence[Statement], overall: Statement | None) -> None:
    places = range(len(groups))
    if overall is not None and overall.rows:
        axes.axvspan(overall.lower, overall.upper, color=_PALE, linewidth=0)
        axes.axvline(overall.rate, color=MUTED, linewidth=0.8, linestyle=":")
    lowers, uppers = [it.lower for it in groups], [it.upper for it in groups]
    axes.hlines(places, lowers, uppers, color=INK, linewidth=1)
    axes.plot([it.rate for it in groups], places, "o", color=INK, ms=3.5, clip_on=False)
    left, right = axes.get_xlim()
    axes.set(xlim=(max(left, 0), min(right, 1)), ylim=(len(groups) - 0.4, -0.6))
    style_panel(axes, _fitted(name[0].upper() + name[1:], _POINTS_FOR_A_NAME, BOLD), in_percent=())
    _ticks(axes.xaxis, 4, in_percent=name != "AUC")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0, pad=6)


def _calibration(audit: Audit) -> tuple[Figure, str]:
    figure = Figure((4.2, 3.7), layout="constrained")
    axes, top = figure.subplots(), 0.0
    for pair in audit.calibration:
        risk, score = pair
        if risk.family == "overall" and risk.rows:
            color = _ALARM if pair.verdict else INK
            axes.vlines(score.rate, risk.lower, risk.upper, color=color, linewidth=1)
            axes.hlines(risk.rate, score.lower, score.upper, color=color, linewidth=1)
            mark = "D" if pair.verdict else "o"
            axes.plot(score.rate, risk.rate, mark, color=color, ms=3.5, clip_on=False)
            top = max(top, risk.upper, score.upper)
    axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.6, linestyle=":")
    limits = 0, min(1.05 * top, 1) or 1
    axes.set(xlim=limits, ylim=limits, xlabel="Mean score", ylabel="Risk", aspect="equal")
    style_panel(axes, "Calibration", in_percent=(axes.xaxis, axes.yaxis))
    return figure, (
        "Each mark is what was seen in one band, and its lines are the certified ranges. "
        "Calibrated probabilities lie on the diagonal. A red diamond is certified to lie off it."
    )


def _periods(audit: Audit, at: int) -> tuple[Figure, str]:
    looks, limit = looks_at(audit, at), audit.question.limits[at]
    name = wording.rate_name(audit.question, limit.metric, limit.label)
    figure = Figure((_INCHES_WIDE, 3), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(looks))
    size = 3.5 if len(looks) <= _MOST_PERIODS_WITH_FULL_MARKS else 1.5
    seen = [it.hits / it.rows if it.rows else math.nan for it in looks]
    bounds, alarms = np.array([it.bound for it in looks]), np.array([it.alarm for it in looks])
    side = "least" if limit.metric == "error" else "most"
    axes.plot(places, seen, "o", color="#888888", ms=size, mew=0, label="Seen")
    # Steps, so that a run of one period has a line too.
    edges, label = np.arange(len(looks) + 1) - 0.5, f"Certified at {side}"
    axes.stairs(bounds, edges, baseline=None, color=INK, linewidth=1, label=label)
    label = f"Limit, {percent_exact(limit.level)}"
    axes.axhline(limit.level, color=INK, linewidth=0.8, linestyle="--", label=label)
    if alarms.any():
        axes.plot(places[alarms], bounds[alarms], "D", color=_ALARM, ms=size, label="Alarm")
        axes.axvline(places[alarms][0], color=_ALARM, lw=0.8, linestyle=":", label="First alarm")
    named = places[:: math.ceil(len(looks) / _MOST_PERIODS_NAMED)]
    periods = (wording.period_name(looks[it].period) for it in named)
    axes.set_xticks(named, [_fitted(it, _POINTS_FOR_A_PERIOD) for it in periods])
    bottom, top = axes.get_ylim()
    axes.set(xlim=(edges[0], edges[-1]), ylim=(max(bottom, -0.01), min(top, 1.01)))
    title = _fitted(f"{name[0].upper()}{name[1:]} by period", 3 * _POINTS_FOR_A_NAME, BOLD)
    style_panel(axes, title, in_percent=())
    _ticks(axes.yaxis, 7, in_percent=True)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure, (
        f"The solid line is certified: in that period or a recent one, the true {name} was at "
        f"{side} this. An alarm is raised where it is beyond the limit."
    )


def _ticks(axis: Axis, most: int, in_percent: bool) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    if in_percent:
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")


def _fitted(text: str, width: float, font: Font = PLAIN) -> str:
    """On one line, with its middle left out if need be, since names often differ at the end."""
    text = printable(text)
    short, kept = text, min(len(text) // 2, int(width) // 4)
    while kept > 1 and text_width(short, font) > width:
        kept -= 1
        short = f"{text[:kept]}…{text[-kept:]}"
    return short
