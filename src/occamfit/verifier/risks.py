"""The statements of a model that ranks rows: the risk in each band, and the AUC."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from occamfit.verifier.binomial import ONE, is_kl_bound
from occamfit.verifier.code import Code, price
from occamfit.verifier.document import Json
from occamfit.verifier.statements import Claim

# Each end of a band's range bounds the error of one of these rules.
UPPER, LOWER = "calling each row a control", "calling each row a case"


def listed_in_order(statements: Sequence[Json], bands: int) -> bool:
    kinds = [(it["family"], it["metric"]) for it in statements]
    return kinds == [("bands", "risk")] * bands + [("auc", "auc")]


def band_claims(form: Any, code: Code, counts: Sequence[list[int]]) -> Iterator[Claim]:
    stated, equal = code.outline.certificate, [(ONE / len(form.bands), 0)] * len(form.bands)
    if not listed_in_order(stated["statements"], len(form.bands)):
        raise ValueError("the statements are not one for each band and one for the AUC")
    prices = form.band_prices(code) if stated["method"] == "all_rows" else equal
    for at, (band, (weight, r)) in enumerate(zip(form.bands, prices, strict=True)):
        k, n = sum(line[form.positive] for line in counts[band]), sum(map(sum, counts[band]))
        it = stated["statements"][at]
        said, paid = (it["hits"], it["rows"]), (weight / 2, r)
        yield Claim("bands", (at + 1, UPPER), Decimal(it["upper"]), said, (k, n), *paid)
        said = it["rows"] - it["hits"], it["rows"]
        yield Claim("bands", (at + 1, LOWER), 1 - Decimal(it["lower"]), said, (n - k, n), *paid)


def score_counts(form: Any, counts: Sequence[list[int]]) -> list[list[int]]:
    """Each score that a row has, lowest first, with its controls and its cases."""
    found = {score: [score, 0, 0] for score in sorted(form.scores)}
    for score, line in zip(form.scores, counts, strict=True):
        found[score][1] += sum(line) - line[form.positive]
        found[score][2] += line[form.positive]
    return [it for it in found.values() if it[1] or it[2]]


class PairsClaim(Claim):
    """Its errors are the pairs of a case and a control in the wrong order. Its rate is 1 - AUC."""

    def evidence(self, code: Code) -> tuple[Any, int, Decimal]:
        """q · N, N and the risk. A pointer at a cell may use up a row of either class."""
        outline, used = code.outline, self.pointers - self.free
        cases = code.labels[outline.positions[outline.key(outline.certificate["positive"])]]
        fewer, more = sorted([cases - used, sum(code.labels) - cases - used])
        return self.found[0] / max(more, 1), fewer, super().evidence(code)[2]


def auc_claims(form: Any, code: Code, counts: Sequence[list[int]]) -> Iterator[Claim]:
    outline, stated = code.outline, code.outline.certificate
    it, seen = stated["statements"][-1], stated["method"] == "all_rows"
    if it["upper"] != 1 or outline.positions[outline.key(stated["positive"])] != form.positive:
        raise ValueError("the AUC has an upper bound, or the positive label is not the model's")
    wrong, cases_below = Decimal(0), 0
    for _, controls, cases in score_counts(form, counts):
        wrong += controls * (cases_below + ONE * cases / 2)
        cases_below += cases
    terms = form.order_terms(code._replace(labels_given=True)) if seen else []
    at_labels = price([term for term in terms if term.heading == "classes"])[1]
    said = Decimal(it["rows"]) - Decimal(it["hits"]), Decimal(it["rows"])
    found = wrong, cases_below * (sum(code.labels) - cases_below)
    p, paid = 1 - Decimal(it["lower"]), price(terms)
    yield PairsClaim("auc", "ordering pairs", p, said, found, *paid, at_labels, is_kl_bound)
