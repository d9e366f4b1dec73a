"""The gaps between groups, which follow from ranges that are checked elsewhere."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from heapq import nlargest, nsmallest
from typing import Any

from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.ranges import exact
from occamfit.verifier.audit.rates import Name
from occamfit.verifier.bounds import FALSE, LOOSE, slack
from occamfit.verifier.document import Json

_MOST = 50


def gap_faults(plan: Plan, names: Sequence[Name]) -> Iterator[str]:
    """`names` are those of the file's statements."""
    compared = ((at, it) for at, it in enumerate(names) if it.metric != "score")
    rates = {at: it._replace(group=it.group[:1]) for at, it in compared if it.group}
    listed = defaultdict[Name, dict[Any, Decimal]](dict)
    for gap in plan.stated.get("gaps", ()):
        pair = higher, lower = gap["higher"], gap["lower"]
        words = f"gap of {gap['at_least']} between statements {higher} and {lower}"
        if higher not in rates or rates[higher] != rates.get(lower):
            yield f"The {words} is not between one column's groups, in one rate."
            continue
        if pair in listed[rates[higher]]:
            yield f"The {words} is listed twice."
        width = _width(plan.statements[int(higher)], plan.statements[int(lower)])
        listed[rates[higher]][pair] = width
        if width <= 0 or exact(gap["at_least"]) > width:
            yield f"The {words} {FALSE}."
        elif exact(gap["at_least"]) < width - slack(width):
            yield f"The {words} {LOOSE}."

    groups = defaultdict[Name, list[Json]](list)
    for at, rate in rates.items():
        groups[rate].append(plan.statements[at])
    for rate, each in groups.items():
        said, due = sorted(listed[rate].values(), reverse=True), _widest(each)
        # The issuer ranks them in floats.
        if len(said) != len(due) or any(a < b - slack(b) for a, b in zip(said, due, strict=True)):
            column = plan.by[int((rate.group or [0])[0])].name
            yield f"The gaps in the {rate.metric} by {column} are not the widest that there are."


def _width(higher: Json, lower: Json) -> Decimal:
    return exact(higher["lower"]) - exact(lower["upper"])


def _widest(each: Sequence[Json]) -> list[Decimal]:
    highest = nlargest(_MOST, each, key=lambda it: it["lower"])
    lowest = nsmallest(_MOST, each, key=lambda it: it["upper"])
    return nlargest(
        _MOST, (_width(a, b) for a in highest for b in lowest if a["lower"] > b["upper"])
    )
