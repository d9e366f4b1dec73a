"""Weak spots: rules on which the model is proven worse than on all rows."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal

from occamfit.verifier.audit.partitions import rule_price
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.ranges import no_claim, risk_at, share_range
from occamfit.verifier.audit.rates import Name, name_of
from occamfit.verifier.audit.tally import Tally
from occamfit.verifier.document import Json


def spot_faults(plan: Plan, found: Tally, stated: Mapping[Name, Json]) -> Iterator[str]:
    if plan.stated_columns < found.width:
        yield (
            f"The weak spots pay for {plan.stated_columns:,} of the table's {found.width:,} "
            "columns beside the target: columns_considered is too small. If columns were added "
            "after the audit, remove them."
        )
    due = Name("weak_spots", "error" if plan.misses is None else "recall", plan.misses)
    overall = stated[due._replace(family="overall")]
    code, delta = found.code(plan), (1 - Decimal(plan.stated["confidence"])) / 2
    seen = set()
    for at, spot in enumerate(plan.spots):
        if name_of(plan, spot) != due:
            yield f"Weak spot {at + 1} is not about the rate that was searched."
            continue
        if (rule := frozenset(json.dumps(it, sort_keys=True) for it in spot["conditions"])) in seen:
            yield f"Weak spot {at + 1} is listed twice."
        seen.add(rule)
        words, (_, wrong, right) = f"the {due.metric} in weak spot {at + 1}", found["spot", at]
        paid = risk_at(delta, found["rows"], rule_price(code, spot["conditions"], plan.considered))
        if plan.misses is None:
            given = share_range(words, wrong, wrong + right, *paid)._replace(rate=no_claim)
            worse = spot["lower"] > overall["upper"]
        else:
            given = share_range(words, right, wrong + right, *paid)._replace(rest=no_claim)
            worse = spot["upper"] < overall["lower"]
        yield from given.miscounts(spot)
        yield from given.faults(spot)
        if not worse:
            yield f"Weak spot {at + 1} is not proven worse than all rows: their ranges meet."
