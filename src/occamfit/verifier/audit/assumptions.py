"""What an audit and a table cannot show."""

from collections.abc import Iterator

from occamfit.verifier.assumptions import unchecked_in_reading
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.verdict import DOUBT


def unchecked_in_audit(plan: Plan) -> Iterator[str]:
    yield from (DOUBT + it for it in plan.doubts)
    yield "That the rows are independent and come from the population of later use."
    yield "That these rows played no part in making the model or in choosing it from others."
    yield (
        "That the questions, the positive class, the confidence and the way cells are read were "
        "fixed in advance."
    )
    yield from unchecked_in_reading(plan.reading)
    yield from _cuts(plan)
    if plan.stated.get("search"):
        yield "That the search missed no weak spot, and that each condition earns its price."
    yield "The file's assumptions and notices."


def unchecked_in_groups(plan: Plan) -> Iterator[str]:
    yield "That the columns of the groups were fixed in advance."
    yield from unchecked_in_reading(plan.reading)
    yield from _cuts(plan)


def _cuts(plan: Plan) -> Iterator[str]:
    for it in plan.partitions:
        if it.role != "bands" and (it.split == "cuts" or it.kind == "date"):
            noun = "cuts" if it.cuts else "calendar periods"
            yield f"That the {noun} of {it.name} were fixed in advance."
