"""Each claimed statement against its evidence, which rests on recounted figures alone."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from occamfit.verifier.binomial import Real, is_bound, least_bound, mp, real
from occamfit.verifier.claims import Claim
from occamfit.verifier.code import ONE, Codeword
from occamfit.verifier.document import Metadata
from occamfit.verifier.forms import Form
from occamfit.verifier.recount import Recount
from occamfit.verifier.shuffle import COUNTED

FALSE = "is false: it claims more than the rows prove"
LOOSE = "is true, but looser than the rows give, so it is not the one issued"
_HITS = {"error": "errors", "recall": "right answers"}


@dataclass(frozen=True)
class Evidence:
    hits: int
    rows: int
    used: int
    """The rows that pointers use up."""
    risk: Real
    """exp(-c), which is δ · W / Z."""


class EvidenceSource:
    """The model's code and its counts, from which the evidence for any claim follows."""

    def __init__(self, metadata: Metadata, form: Form, found: Recount) -> None:
        certificate, self.counted = metadata.certificate, found.counts[COUNTED]
        wrong = np.not_equal.outer(form.answers, np.arange(self.counted.shape[1]))
        self._hits = {"error": self.counted * wrong, "recall": self.counted * ~wrong}
        self._delta = 1 - mp.mpf(certificate["confidence"])
        self.code = code = Codeword(metadata, self.counted.sum(axis=0), found.cells)
        if certificate["method"] == "all_rows":
            code.pay("form", real(form.prior))
            form.encode(code)
            if "group" in certificate:
                s = int(certificate["seed"])
                code.pay("seed", ONE * 15 / 16 if s == 0 else ONE / (16 * s * (s + 1)))
            rules = form.rule_codes(code) if form.rule_ids else ()
            self._rules = [(weight * code.factors.get("seed", ONE), r) for weight, r in rules]
        else:
            bits = max(certificate["bits"], 0) if certificate["method"] == "holdout" else 0
            code.pay("pick", mp.mpf(2) ** -bits)
            self._rules = [(code.weight / len(form.rule_ids), 0) for _ in form.rule_ids]

    def evidence(self, claim: Claim) -> Evidence:
        where = tuple(slice(None) if at is None else at for at in (claim.outcome, claim.label))
        hits, rows = self._hits[claim.metric][where].sum(), self.counted[where].sum()
        weight, pointers, used = self._weight(claim)
        risk = self._delta * weight / (1 + pointers * mp.log(self.code.m))
        return Evidence(int(hits), int(rows), used, risk)

    def _weight(self, claim: Claim) -> tuple[Real, int, int]:
        """Its W within its family, the pointers in its Z, and how many of them use up a row."""
        match claim:
            case Claim("overall", label=None, outcome=None):
                return self.code.weight, self.code.pointers, self.code.pointers
            case Claim("classes", label=int(c), outcome=None):
                weight, pointers, used = self.code.for_class(c, claim.free_pointers)
                return weight / len(self.code.metadata.classes), pointers, used
            case Claim("rules", label=None, outcome=int(at)):
                weight, pointers = self._rules[at]
                return weight, pointers, pointers
        raise ValueError(f"No theorem covers {claim}.")


def check_claims(
    claims: Iterable[Claim], source: EvidenceSource
) -> tuple[list[str], dict[str, list[str]]]:
    """What is wrong with the counts, and for each family what is wrong with its bounds."""
    miscounts: list[str] = []
    by_family: dict[str, list[str]] = {}
    for claim in claims:
        found, faults = source.evidence(claim), by_family.setdefault(claim.family, [])
        miscounts += differs(f"counted rows{claim.where}", claim.rows, found.rows)
        miscounts += differs(_HITS[claim.metric] + claim.where, claim.hits, found.hits)
        sides = [(claim.lower, True), (claim.upper, False)]
        claimed = [(bound, is_lower) for bound, is_lower in sides if bound is not None]
        for bound, is_lower in claimed:
            # A lower bound on a rate is an upper bound on the rate of the other rows.
            p = 1 - Fraction(bound) if is_lower else Fraction(bound)
            k = found.rows - found.hits if is_lower else found.hits
            n, risk = found.rows - found.used, found.risk / len(claimed)
            if verdict := _fault(p, k, n, risk):
                fault = f"The {claim.metric} bound {bound}{claim.where} {verdict}."
                if not faults:  # Finding the true figure is slow, so only the first fault has it.
                    least = Fraction(math.ceil(least_bound(k, n, risk) * 10**8), 10**8)
                    fault += f" The rows give {float(1 - least if is_lower else least)}."
                faults.append(fault)
    return miscounts, by_family


def _fault(p: Fraction, k: int, n: int, risk: Real) -> str | None:
    if not is_bound(p, k, n, risk):
        return FALSE
    return LOOSE if is_bound(p - slack(p), k, n, risk) else None


def slack(value: Fraction) -> Fraction:
    """How much looser than the rows give a bound may be, since the issuer works in floats."""
    return max(value / 10**6, Fraction(1, 10**9))


def differs(subject: str, stated: float, found: int) -> Iterator[str]:
    if stated != found:
        yield f"The number of {subject} is {found:,}, but the file says {stated:,}."
