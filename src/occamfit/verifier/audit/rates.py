"""The statements of the families `overall` and `groups` that the rows call for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from occamfit.tables.source import quoted
from occamfit.verifier.audit.partitions import Price
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.ranges import Range, auc_range, mean_range, risk_at, share_range
from occamfit.verifier.audit.tally import MILLION, Tally
from occamfit.verifier.binomial import ONE
from occamfit.verifier.document import Json

Risk = Callable[..., tuple[Decimal, int]]


class Name(NamedTuple):
    """What a statement is about."""

    family: str
    metric: str
    label: int | None = None
    band: int | None = None
    group: tuple[int, ...] | None = None


def name_of(plan: Plan, stated: Json) -> Name:
    label = plan.position(stated["label"]) if "label" in stated else None
    if stated["metric"] in ("risk", "score", "auc") and label == plan.positive:
        label = None  # It goes without saying.
    group = tuple(stated["group"]) if "group" in stated else None
    return Name(stated["family"], stated["metric"], label, stated.get("band"), group)


def rates(
    plan: Plan, found: Tally, pairs: Mapping[int | None, Sequence[Decimal]], paid: Price
) -> Iterator[tuple[Name, Range]]:
    """`paid` is the model's price, and `pairs` are those in the right order."""
    code, metrics = found.code(plan), 3 * plan.predicts + 2 * bool(plan.bands)
    delta = (1 - Decimal(plan.stated["confidence"])) / (2 * metrics)
    risk = partial(risk_at, delta, found["rows"], paid)
    bands = plan.bands.prices(code) if plan.bands else []

    def on(at: int | None, cell: int, where: str, risk: Risk) -> Iterator[tuple[Name, Range]]:
        family, group = ("overall", None) if at is None else ("groups", (at, cell))
        each = [*_of_predictions(plan, found, at, cell, risk)] if plan.predicts else []
        if plan.bands:
            each += _of_scores(plan, found, at, cell, risk, bands, pairs[at][cell])
        for about, it in each:
            yield Name(family, *about, group), it._replace(words=it.words + where)

    if plan.whole:
        yield from on(None, 0, "", risk)
    for at, partition in enumerate(plan.by):
        for cell, own in enumerate(partition.prices(code)):
            where = f" among rows with {partition.words(cell)}"
            yield from on(at, cell, where, partial(risk, (ONE / len(plan.by), 0), own))


_Rates = Iterator[tuple[tuple[str, int | None, int | None], Range]]


def _of_predictions(plan: Plan, found: Tally, at: int | None, cell: int, risk: Risk) -> _Rates:
    labels, predicted = (found.counts[it, at][cell].tolist() for it in ("labels", "predicted"))
    errors, each = sum(wrong for wrong, _ in labels), risk((ONE / len(labels), 0))
    yield ("error", None, None), share_range("the error", errors, sum(predicted), *risk())
    for c, (wrong, right) in enumerate(labels):
        for metric, rows in ("recall", wrong + right), ("precision", predicted[c]):
            words = f"the {metric} of {quoted(plan.classes[c])}"
            yield (metric, c, None), share_range(words, right, rows, *each)


def _of_scores(
    plan: Plan,
    found: Tally,
    at: int | None,
    cell: int,
    risk: Risk,
    prices: Sequence[Price],
    right: Decimal,
) -> _Rates:
    counts, sums = (found.counts[it, at][cell] for it in ("cases", "sums"))
    for band, price in enumerate(prices):
        controls, cases = counts[band].tolist()
        if not (n := controls + cases):
            continue
        yield ("risk", None, band), share_range(f"the risk in band {band}", cases, n, *risk(price))
        if plan.bands and plan.bands.split == "cuts":
            first, s = int(plan.bands.cells[band]), Decimal(int(sums[band])) / MILLION
            ends = [Decimal(it) for it in [0, *plan.bands.cuts, 1][first : first + 2]]
            words = f"the mean score in band {band}"
            yield ("score", None, band), mean_range(words, s, n, ends, *risk(price))
    yield ("auc", None, None), auc_range("the AUC", right, counts.sum(axis=0).tolist(), *risk())
