"""The models that a search compared, and their chart: size against training error and bound."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from occamfit.core.certificate import Certificate
from occamfit.core.record import FrontierPoint, Search
from occamfit.export.drawing.fonts import INK, MUTED
from occamfit.export.drawing.saving import styled

_WIDEST_LINEAR_RANGE = 24  # Beyond it the small sizes, which matter most, would crowd together.


def frontier(search: Search | None, certificate: Certificate) -> dict[str, Any] | None:
    if search is None or len(search.frontier) < 2 or certificate.method == "fresh":
        return None
    across_forms = len({point.form for point in search.frontier}) > 1
    points = search.frontier if across_forms else sorted(search.frontier, key=lambda it: it.leaves)
    own = (it for it in points if it.form == certificate.model.form)
    chosen = next((it for it in own if across_forms or _is_chosen(it, certificate)), None)
    has_chart = not across_forms and points[0].leaves < points[-1].leaves
    chart = _chart(points, chosen, certificate) if has_chart else None
    return {"points": points, "chosen": chosen, "chart": chart, "across_forms": across_forms}


def _is_chosen(point: FrontierPoint, certificate: Certificate) -> bool:
    if certificate.method == "holdout":
        return point.leaves == certificate.model.size
    return point.errors == certificate.errors and abs(point.bits - certificate.bits) < 0.1


def _fitting_rows(certificate: Certificate) -> int:
    """Of groups held out, the certificate keeps the share and not the total, so that is close."""
    route = certificate.route
    if route.method != "holdout":
        return certificate.rows
    if route.group is None:
        return certificate.fingerprint.rows - certificate.rows
    return max(1, round(certificate.rows * (1 - route.holdout) / route.holdout))


@styled()
def _chart(
    points: Sequence[FrontierPoint], chosen: FrontierPoint | None, certificate: Certificate
) -> Figure:
    figure, rows = Figure((6.4, 2.8), layout="constrained"), _fitting_rows(certificate)
    axes, sizes = figure.add_subplot(), [it.leaves for it in points]
    bounds, errors = [100 * it.bound for it in points], [100 * it.errors / rows for it in points]
    axes.plot(sizes, bounds, ".-", color=INK, label="bound on the true error")
    axes.plot(sizes, errors, ".--", color=MUTED, mfc="white", label="error on the fitting rows")
    if chosen is not None:
        ring = chosen.leaves, 100 * chosen.bound
        axes.plot(*ring, "o", color=INK, mfc="none", markersize=10, label="this model")
    unit = certificate.model.size_unit[1].capitalize()
    axes.set(xlabel=unit, ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if sizes[0] > 0 and sizes[-1] - sizes[0] > _WIDEST_LINEAR_RANGE:
        axes.set(xscale="log", xlabel=f"{unit} (log scale)")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:g}%")
    axes.grid(axis="y", color="#dddddd")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
