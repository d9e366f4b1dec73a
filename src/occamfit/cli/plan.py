"""`occamfit plan`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from occamfit.cli import options
from occamfit.core.rounding import percent_exact

if TYPE_CHECKING:
    from occamfit.api.planning import Plan


def run(
    context: Context,
    expected: Annotated[float, Option(help="The true error, recall or risk that you expect.")],
    error: Annotated[float | None, Option(help="The error to certify, such as 0.15.")] = None,
    recall: Annotated[float | None, Option(help="The recall to certify, such as 0.85.")] = None,
    specificity: Annotated[float | None, Option(help="A specificity to certify with it.")] = None,
    expected_specificity: Annotated[
        float | None, Option(help="The true specificity that you expect.")
    ] = None,
    prevalence: Annotated[
        float | None, Option(help="The share of rows in the recall's class.")
    ] = None,
    width: Annotated[
        float | None, Option(help="The widest range for a band's risk, such as 0.1.")
    ] = None,
    bands: Annotated[int | None, Option(help="The number of bands. By default 5.")] = None,
    max_error: Annotated[
        float | None, Option(help="The error to certify among the rows that are not referred.")
    ] = None,
    share: Annotated[
        float | None, Option(help="The share of rows in the band, or decided.")
    ] = None,
    power: Annotated[float, Option(help="The chance of success that you want.")] = 0.8,
    confidence: options.Confidence = 0.95,
    holdout: Annotated[float | None, Option(help="Plan to hold out this share of rows.")] = None,
    leaves: Annotated[int | None, Option(help="Plan to learn a tree of this size too.")] = None,
    columns: Annotated[int | None, Option(help="The columns that it will choose from.")] = None,
    bits: Annotated[float | None, Option(help="Or its bits, from a pilot study.")] = None,
    classes: Annotated[int, Option(help="The number of classes.")] = 2,
    as_json: options.Json = False,
) -> None:
    """Find how many rows a study needs, to validate a frozen rule or to learn one."""
    from occamfit.api.planning import plan

    study = {name: value for name, value in context.params.items() if name != "as_json"}
    asked = plan(**study)
    if as_json:
        print(json.dumps(asked.to_dict()))
        return
    if holdout is not None:
        plans = {f"Holding out {percent_exact(holdout)}": asked}
    elif leaves is not None:
        frozen: dict[str, Any] = study | dict.fromkeys(("leaves", "columns", "bits"))
        plans = {
            "Validating a frozen rule": plan(**frozen),
            f"Learning a tree of {leaves:,} leaves ({asked.bits:,.0f} bits)": asked,
        }
    else:
        plans = {"Validating a frozen rule": asked}
    print(f"{_goal(study)}:\n")
    for task, it in plans.items():
        print(f"{task} takes {it.rows:,} rows, for a power of {it.power:.1%}.")
        for line in _details(it, of_band=width is not None):
            print(f"  {line}")
    if holdout is not None:
        print("\nThis does not tell whether the fitting rows suffice to learn so good a model.")
    elif share is not None:
        print("\nTo learn the rule from a part of the rows, add --holdout.")
    elif leaves is None:
        print("\nTo learn the rule from the same rows, add --leaves and --columns.")


def _goal(study: dict[str, Any]) -> str:
    if study["specificity"] is not None:
        goal = "a sensitivity of at least {recall} and a specificity of at least {specificity}"
        truth = "they are truly {expected} and {expected_specificity}"
    elif study["recall"] is not None:
        goal, truth = "a recall of at least {recall}", "it is truly {expected}"
    elif study["width"] is not None:
        goal = "a range at most {width} wide for a band's risk"
        truth = "it is truly {expected} and the band has {share} of the rows"
    elif study["max_error"] is not None:
        goal = "an error of at most {max_error} among the rows decided"
        truth = "it is truly {expected} and {share} of the rows are decided"
    else:
        goal, truth = "an error of at most {error}", "it is truly {expected}"
    shares = {name: percent_exact(it) for name, it in study.items() if isinstance(it, float)}
    return f"To certify {goal} with {{confidence}} confidence, if {truth}".format_map(shares)


def _details(plan: "Plan", *, of_band: bool) -> Iterator[str]:
    kind, most = "" if plan.held_out is None else "held-out ", f"up to {plan.most_errors:,}"
    if plan.held_out is not None:
        yield f"That is {plan.held_out:,} held out and {plan.rows - plan.held_out:,} for fitting."
    if plan.controls is not None:
        flagged = plan.most_false_positives
        yield f"Or {plan.cases:,} {kind}cases, with {most} missed,"
        yield f"and {plan.controls:,} {kind}controls, with up to {flagged:,} flagged."
    elif plan.cases is not None:
        yield f"Or {plan.cases:,} {kind}cases of that class, with {most} missed."
    elif of_band:
        yield f"Or {plan.subset_rows:,} {kind}rows in that band."
    elif plan.subset_rows is not None:
        yield f"Or {plan.subset_rows:,} {kind}rows that are decided, with {most} wrong."
    else:
        yield f"The certificate allows {most} errors."
