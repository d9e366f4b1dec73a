"""The statements of a model that may refer: its error among decided rows, and their share."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from occamfit.verifier.code import Code, price
from occamfit.verifier.statements import Claim

# The share decided is 1 minus the error of the second.
AMONG_DECIDED, REFERRED = "leaving out referred rows", "calling just the referred rows wrong"


def referral_claims(form: Any, code: Code, counts: Sequence[list[int]]) -> Iterator[Claim]:
    error, share = both = code.outline.certificate["referral"]
    kinds = [(it["family"], it["metric"]) for it in both], error["lower"], share["upper"]
    if kinds != ([("decided", "error"), ("decided", "decided")], 0, 1):
        raise ValueError("the referral is not one bound on the error and one on the share decided")
    outcomes = zip(counts, form.answers, form.referred, strict=True)
    decided = [(sum(line), line[answer]) for line, answer, referred in outcomes if not referred]
    m, n, right = sum(code.labels), sum(it[0] for it in decided), sum(it[1] for it in decided)
    weight, r = price(code.model(form))
    weight *= form.referral_weight() if code.outline.certificate["method"] == "all_rows" else 1
    p, said = Decimal(error["upper"]), (error["hits"], error["rows"])
    yield Claim("decided", AMONG_DECIDED, p, said, (n - right, n), weight * 9 / 10, r)
    p, said = 1 - Decimal(share["lower"]), (share["rows"] - share["hits"], share["rows"])
    yield Claim("decided", REFERRED, p, said, (m - n, m), weight / 10, r)
