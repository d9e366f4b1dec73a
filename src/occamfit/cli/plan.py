"""`occamfit plan`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Context, Option

from occamfit.cli import options


def run(
    context: Context,
    expected: Annotated[float, Option(help="The true error or recall that you expect.")],
    error: Annotated[float | None, Option(help="The error to certify, such as 0.15.")] = None,
    recall: Annotated[float | None, Option(help="The recall to certify, such as 0.85.")] = None,
    prevalence: Annotated[float | None, Option(help="The share of rows in that class.")] = None,
    power: Annotated[float, Option(help="The chance of success that you want.")] = 0.8,
    confidence: options.Confidence = 0.95,
    leaves: Annotated[int | None, Option(help="Plan to learn a tree of this size too.")] = None,
    columns: Annotated[int | None, Option(help="The columns that it will choose from.")] = None,
    bits: Annotated[float | None, Option(help="Or its bits, from a pilot study.")] = None,
    classes: Annotated[int, Option(help="The number of classes.")] = 2,
    as_json: options.Json = False,
) -> None:
    """Find how many rows a study needs, to validate a frozen rule or to learn one."""
    from occamfit.api.planning import plan
    from occamfit.core.rounding import percent_exact

    study = {name: value for name, value in context.params.items() if name != "as_json"}
    asked = plan(**study)
    if as_json:
        print(json.dumps(asdict(asked)))
        return
    goal = "an error of at most" if recall is None else "a recall of at least"
    print(
        f"To certify {goal} {percent_exact(recall or error or 0)} with "
        f"{percent_exact(confidence)} confidence, if it is truly {percent_exact(expected)}:\n"
    )
    study.update(leaves=None, columns=None, bits=None)
    plans = {"Validating a frozen rule": asked if leaves is None else plan(**study)}
    if leaves is not None:
        plans[f"Learning a tree of {leaves:,} leaves ({asked.bits:,.0f} bits)"] = asked
    for task, it in plans.items():
        print(f"{task} takes {it.rows:,} rows, for a power of {it.power:.1%}.")
        if it.cases is None:
            print(f"  The certificate allows up to {it.most_errors:,} errors.")
        else:
            print(f"  Or {it.cases:,} cases of that class, with up to {it.most_errors:,} missed.")
    if leaves is None:
        print("\nTo learn the rule from the same rows, add --leaves and --columns.")
