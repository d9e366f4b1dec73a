"""Each bound of a certificate, beside its evidence, which rests on recounted figures alone."""

import json
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from occamfit.verifier.binomial import ONE, is_bound
from occamfit.verifier.code import Code, Term, price
from occamfit.verifier.document import Json, Outline


class Claim(NamedTuple):
    """That a true rate of errors is at most p, with the (errors, rows) that were said and found."""

    family: str
    subject: Any
    p: Decimal
    said: tuple[Any, Any]
    found: tuple[Any, int]
    weight: Decimal
    pointers: int
    free: int = 0  # Pointers that use up none of these rows.
    holds: Any = is_bound

    def evidence(self, code: Code) -> tuple[Any, int, Decimal]:
        """The k, n and risk that `holds` takes after p. The risk is δ · W / Z."""
        stated, (k, n) = code.outline.certificate, self.found
        risk = (1 - Decimal(stated["confidence"])) * price(route_terms(stated))[0] * self.weight
        z = 1 + self.pointers * Decimal(sum(code.labels)).ln()
        return k, n - self.pointers + self.free, risk / z


def route_terms(stated: Json) -> list[Term]:
    """What every statement pays: for the pick among held-out candidates, or for a seed."""
    if stated["method"] == "holdout":
        return [Term("pick", 2 ** -Decimal(max(stated["bits"], 0)))]
    weight = ONE / (16 * s * (s + 1)) if (s := abs(int(stated["seed"]))) else ONE * 15 / 16
    return [Term("seed", weight)] if "group" in stated and stated["method"] == "all_rows" else []


def model_claims(form: Any, code: Code, counts: Sequence[list[int]]) -> Iterator[Claim]:
    """The error and each recall. `counts` has the counted rows of each outcome, by class."""
    stated, classes = code.outline.certificate, code.outline.classes
    right = [0] * len(classes)
    for line, answer in zip(counts, form.answers, strict=True):
        right[answer] += line[answer]
    figures = (stated["errors"], stated["rows"]), (sum(code.labels) - sum(right), sum(code.labels))
    yield Claim("overall", None, Decimal(stated["error_bound"]), *figures, *price(code.model(form)))
    if "replay" in stated:
        weight = 2 ** -Decimal(max(stated["replay"]["bits"], 0))
        yield Claim("replay", None, Decimal(stated["replay_bound"]), *figures, weight, 0)

    weight, r = price(terms := code._replace(labels_given=True).model(form))
    at_cells = [term.rows for term in terms if term.rows and term.heading != "classes"]
    for c, (label, said) in enumerate(zip(classes, stated["confusion"], strict=True)):
        # A pointer at a label, or at rows of other classes only, uses up none of this class's.
        shares = sorted((1 - ONE * rows[c] / sum(rows) for rows in at_cells), reverse=True)
        shares = shares[: int(stated["free_pointers"][c])]
        own, free = weight * math.prod(shares) / len(classes), r - len(at_cells) + len(shares)
        figures = (sum(said) - said[c], sum(said)), (code.labels[c] - right[c], code.labels[c])
        p = 1 - Decimal(stated["recall_bounds"][class_name(label)])
        yield Claim("classes", label, p, figures[0], figures[1], own, r, free)


def rule_claims(form: Any, code: Code, counts: Sequence[list[int]]) -> Iterator[Claim]:
    stated, equal = code.outline.certificate, [(ONE / len(counts), 0)] * len(counts)
    rules = {rule["leaf"]: rule for rule in stated["rules"]}
    prices = form.rule_prices(code) if stated["method"] == "all_rows" else equal
    for leaf, line, answer, paid in zip(form.rule_ids, counts, form.answers, prices, strict=True):
        rule = rules[leaf]
        figures = (rule["errors"], rule["rows"]), (sum(line) - line[answer], sum(line))
        yield Claim("rules", leaf, Decimal(rule["error_bound"]), *figures, *paid)


def class_name(label: Any) -> str:
    return label if isinstance(label, str) else json.dumps(label)


def clinical_figures(outline: Outline) -> Iterator[tuple[str, Decimal]]:
    """For a positive class, what follows from the two recall bounds, by its key in the file."""
    stated, positive = outline.certificate, outline.key(outline.certificate["positive"])
    labels = sorted(outline.classes, key=lambda label: outline.key(label) != positive)
    a, b = (Decimal(stated["recall_bounds"][class_name(label)]) for label in labels)
    yield from (("sensitivity", a), ("specificity", b))
    if v := Decimal(stated.get("prevalence", 0)):
        yield "positive_predictive_value", a and a * v / (a * v + (1 - b) * (1 - v))
        yield "negative_predictive_value", b and b * (1 - v) / (b * (1 - v) + (1 - a) * v)
