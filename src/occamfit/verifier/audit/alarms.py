"""The look at each period, for each limit."""

from collections.abc import Iterator
from decimal import Decimal

from occamfit.verifier.audit.partitions import Partition
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.ranges import at_most, exact
from occamfit.verifier.audit.tally import Tally
from occamfit.verifier.bounds import FALSE, LOOSE, differs, slack
from occamfit.verifier.document import Json


def look_faults(plan: Plan, found: Tally) -> Iterator[str]:
    looks, limits = plan.stated.get("looks", []), len(plan.limits)
    periods = len(plan.period.cells) if plan.period else 0
    if [it["limit"] for it in looks] != [*range(limits)] * periods:
        yield "The looks are not one for each period and then each limit."
        return
    words = [it["period"] for it in looks]
    if words != [it for it in dict.fromkeys(words) for _ in range(limits)]:
        yield "The looks do not give each period one name of its own."
    for at, look in enumerate(looks):
        if plan.period:
            yield from _faults(plan, plan.period, found, look, at // limits + 1)
    raised = dict.fromkeys(it["period"] for it in looks if it["alarm"])
    if plan.stated.get("alarms", []) != list(raised):
        yield "The alarms are not the periods of the looks that raised one."


def _faults(plan: Plan, periods: Partition, found: Tally, look: Json, t: int) -> Iterator[str]:
    """Both kinds of limit rest on an upper bound p on the share of right answers."""
    at = int(look["limit"])
    (label, level), counts = plan.limits[at], found.counts["limit", at][:t, 1:]
    words = f"the {'error' if label is None else 'recall'} in the period {periods.words(t - 1)}"
    wrong, right = counts[-1].tolist()
    yield from differs(f"rows for {words}", look["rows"], wrong + right)
    yield from differs(f"hits for {words}", look["hits"], wrong if label is None else right)

    lengths, bound = [2**it for it in range(t.bit_length())], look["bound"]
    shares = len(plan.limits) * t * (t + 1) * len(lengths)
    risk = (1 - Decimal(plan.stated["confidence"])) / shares
    windows = {
        length: at_most(int(counts[-length:, 1].sum()), int(counts[-length:].sum()), risk)
        for length in lengths
    }
    p = 1 - exact(bound) if label is None else exact(bound)
    if look["window"] not in windows:
        yield f"The look at {words} has no window of {look['window']}."
    elif not windows[look["window"]](p):
        yield f"The bound {bound} on {words} {FALSE}."
    elif any(holds(p - slack(p)) for holds in windows.values()):
        yield f"The bound {bound} on {words} {LOOSE}."
    if look["alarm"] != (bound > level if label is None else bound < level):
        said = "raises an alarm" if look["alarm"] else "hides an alarm"
        yield f"The look at {words} {said}: its bound is {bound}, and the limit {level}."
