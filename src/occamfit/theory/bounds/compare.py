"""All the bounds that apply to one problem, side by side."""

import math
from contextlib import suppress
from typing import Any

from occamfit.tables.table import InputError
from occamfit.theory.bounds import textbook, tight
from occamfit.theory.bounds.margins import MarginBound
from occamfit.theory.bounds.theorem import Bound, BoundResult
from occamfit.theory.parameters import check, documented
from occamfit.theory.printing import count, rounded_up, table


class Comparison(dict[str, BoundResult]):
    """Each bound's result by its kind, the strongest first. It prints as a table."""

    def __str__(self) -> str:
        lines = [("bound", "rows", "epsilon", "error at most", "")]
        for kind, found in self.items():
            numbers = count(found.rows), rounded_up(found.epsilon), rounded_up(found.error_bound)
            lines.append((kind, *numbers, "vacuous" if found.vacuous else ""))
        return table(lines)


@documented("dict", "Each `statement` by its kind, strongest first. It prints as a table.")
def compare_bounds(
    rows: int | None = None,
    *,
    epsilon: float | None = None,
    delta: float = 0.05,
    training_error: float = 0.0,
    size: int | None = None,
    bits: float | None = None,
    nodes: int | None = None,
    features: int | None = None,
    vc_dim: int | None = None,
    kept: int | None = None,
    divergence: float | None = None,
    radius: float | None = None,
    margin: float | None = None,
    margin_error: float | None = None,
) -> Comparison:
    """Every bound that these facts allow, at `rows` or at the rows each needs for `epsilon`.

    Give the facts that you know. A bound whose conditions or limits rule it out is left out. Each
    line holds on its own: to pick the least after seeing the data, share `delta` among them.
    """
    if (rows is None) == (epsilon is None):
        raise InputError("Give either rows or epsilon.")
    check(**{"rows": rows} if epsilon is None else {"epsilon": epsilon})
    if (nodes is None) != (features is None):
        raise InputError("Give both nodes and features, or neither.")
    if (radius, margin, margin_error).count(None) in (1, 2):
        raise InputError("Give all of radius, margin and margin_error, or none.")
    shared: dict[str, Any] = {"delta": delta, "training_error": training_error}
    bounds: list[Bound] = []
    # The most specific description sets the length. The least would be an unpaid choice of code.
    length = None
    if size is not None:
        bounds.append(textbook.FiniteBound(size, **shared))
        if training_error == 0:
            bounds.append(textbook.RealizableBound(size, **shared))
        length = math.log2(size)
    if nodes is not None and features is not None:
        bounds.append(textbook.TreeBound(nodes, features, **shared))
        length = (nodes + 1) * math.log2(features + 3)
    if bits is not None:
        bounds.append(textbook.MDLBound(bits, **shared))
        length = bits
    if length is not None:
        bounds += [tight.BinomialBound(length, **shared), tight.KLBound(length, **shared)]
    if vc_dim is not None:
        bounds += [textbook.VCBound(vc_dim, **shared), tight.HypergeometricBound(vc_dim, **shared)]
    if kept is not None:
        bounds.append(tight.CompressionBound(kept, **shared))
    if divergence is not None:
        bounds.append(tight.PACBayesBound(divergence, **shared))
    if radius is not None and margin is not None and margin_error is not None:
        bounds.append(MarginBound(radius, margin, delta=delta, training_error=margin_error))
        if margin_error < training_error:
            raise InputError("The margin error counts the training errors, so it cannot be less.")
    if not bounds:
        raise InputError("Describe the class, for instance by its size or its VC dimension.")
    return _side_by_side(bounds, rows, epsilon or 0.0)


def _side_by_side(bounds: list[Bound], rows: int | None, epsilon: float) -> Comparison:
    results = []
    for bound in bounds:
        with suppress(InputError):
            results.append(bound.statement(rows or bound.rows(epsilon)))
    # With nothing to show, let the first bound say why.
    results = results or [bounds[0].statement(rows or bounds[0].rows(epsilon))]
    results.sort(key=lambda found: (found.rows, found.error_bound))
    return Comparison({found.kind: found for found in results})
