"""What to know about a certified model, and what to try if it is not yet useful.

Advice names only what this estimator has, and what could help with this table.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from occamfit.core.certificate import Certificate
from occamfit.core.rounding import percent_down
from occamfit.core.statement import Statement

# A class this small beside the commonest can be mostly missed without showing in the overall error.
_RARE_SHARE, _POOR_RECALL = 0.15, 0.6
_REQUIREMENTS = "min_recall", "max_error"


class RiskScoreAdvice(str):
    """A notice that recommends a risk score. The command line adds the command for it."""


def neglected_classes(recalls: Sequence[Statement]) -> list[Statement]:
    """The rare classes that a model mostly misses."""
    commonest = max(it.rows for it in recalls)
    return [it for it in recalls if it.rows < _RARE_SHARE * commonest and it.lower < _POOR_RECALL]


def advice(
    certificate: Certificate, parameters: Mapping[str, Any], needs_holdout: bool
) -> Iterator[str]:
    if certificate.model.holds_rows:
        yield "This model contains rows of your data, and so will its file."
    if certificate.auc_bound is not None:
        yield from _about_risks(certificate)
        return
    if parameters.get("class_weight") is not None or any(map(parameters.get, _REQUIREMENTS)):
        return
    again = ""
    if certificate.method != "all_rows":
        # Trying something else on the same held-out rows voids all but the next replay bound.
        again = f" Do so on new rows{', or with no holdout' * (not needs_holdout)}."
    neglected = neglected_classes(certificate.family("classes"))
    if neglected and len(certificate.confusion) == 2:
        yield RiskScoreAdvice(
            f"{_neglect(neglected, parameters)} To sort the rows by its risk, fit a risk score, "
            f"with RiskScoreClassifier or --model risk.{again}"
        )
        return
    commonest, baseline_error = certificate.baseline
    if certificate.error_bound >= baseline_error:
        remedies = ["more rows", "more telling columns"]
        remedies += [
            f"no {it}" for it in ("max_depth", "max_leaves") if parameters.get(it) is not None
        ]
        yield (
            f"No model found here is certified to beat always answering {commonest!r}. Try "
            f"{', '.join(remedies)} or another --model.{again}"
        )
    if neglected:
        yield _neglect(neglected, parameters) + again


def _neglect(neglected: Sequence[Statement], parameters: Mapping[str, Any]) -> str:
    flags = {"class_weight": "--balanced (class_weight)"}
    if parameters.get("objective", "certificate") == "certificate":
        flags["min_recall"] = "--min-recall (min_recall)"
    offered = " or ".join(flag for name, flag in flags.items() if name in parameters)
    rare = max(neglected, key=lambda it: it.rows)
    others = f" ({len(neglected) - 1:,} more like it)" * (len(neglected) > 1)
    return (
        f"The class {rare.label!r} is rare, and its certified recall is only "
        f"{percent_down(rare.lower)}{others}: a low overall error can hide that. To miss fewer, "
        f"use {offered or 'class weights'}."
    )


def _about_risks(certificate: Certificate) -> Iterator[str]:
    (auc,) = certificate.family("auc")
    if auc.lower > 1 / 2 or not certificate.model.uses():
        return
    events = min(map(sum, certificate.confusion))
    if certificate.method == "all_rows":
        remedy = "A smaller model pays fewer bits, and a holdout pays none."
    else:
        remedy = "It takes more such rows, or more telling columns."
    yield (
        "The model is not certified to rank the rows better than chance. The bound on the AUC "
        f"rests on the {events:,} counted rows of the smaller class. {remedy}"
    )
