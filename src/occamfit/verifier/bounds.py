"""What is wrong with a certificate's claims, in words."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_CEILING, Decimal
from itertools import zip_longest

from occamfit.tables.source import quoted
from occamfit.tables.text import plural, some_of
from occamfit.verifier.binomial import least_bound
from occamfit.verifier.code import Code
from occamfit.verifier.document import Metadata
from occamfit.verifier.forms import Form
from occamfit.verifier.referral import AMONG_DECIDED, REFERRED
from occamfit.verifier.risks import LOWER, listed_in_order, score_counts
from occamfit.verifier.statements import Claim, class_name, clinical_figures

FALSE = "is false: it claims more than the rows prove"
LOOSE = "is true, but looser than the rows give, so it is not the one issued"


def layout_faults(metadata: Metadata, form: Form) -> Iterator[str]:
    """Why the claims cannot be read."""
    certificate, size = metadata.certificate, len(metadata.classes)
    if list(map(len, certificate["confusion"])) != [size] * size:
        yield "The confusion table does not have a row and a column for each class."
    names = set(map(class_name, metadata.classes))
    if certificate["recall_bounds"].keys() != names or len(certificate["free_pointers"]) != size:
        yield "The recall bounds and free_pointers do not have one entry for each class."
    if [rule["leaf"] for rule in certificate["rules"]] != list(form.rule_ids):
        leaves = some_of(list(map(str, form.rule_ids)), 8) or "this form has none"
        yield f"The certificate's rules are not the model's leaves, depth first: {leaves}."
    if form.bands:
        yield from _ranking_faults(metadata, form)
    elif "statements" in certificate:
        yield "The certificate has statements about risks, but the model does not rank rows."
    if form.referred is None and "referral" in certificate:
        yield "The certificate has statements about referral, but the model may not refer."
    if form.referred is not None and "referral" not in certificate:
        yield "The model may refer, but the certificate has no statements about referral."


def _ranking_faults(metadata: Metadata, form: Form) -> Iterator[str]:
    certificate, bands = metadata.certificate, len(form.bands)
    if not listed_in_order(certificate.get("statements", ()), bands):
        yield (
            "The certificate's statements are not one for each band and then one for the AUC: "
            f"the model has {plural(bands, 'band')}."
        )
    elif (upper := certificate["statements"][-1]["upper"]) != 1:
        yield f"The AUC's upper bound {upper} {FALSE}. The rows give 1."
    label = metadata.classes[form.positive]
    if (named := certificate.get("positive")) is None or metadata.key(named) != metadata.key(label):
        yield f"The certificate's positive label is not the model's, {quoted(label)}."


def check_claims(claims: Iterable[Claim], code: Code) -> tuple[list[str], dict[str, list[str]]]:
    """What is wrong with the counts, and for each family what is wrong with its bounds."""
    miscounts: list[str] = []
    by_family: dict[str, list[str]] = {}
    for claim in claims:
        p, evidence, faults = claim.p, claim.evidence(code), by_family.setdefault(claim.family, [])
        noun, where, is_lower = _words(claim)
        miscounts += _miscounts(claim, where)
        if (holds := claim.holds(p, *evidence)) and not claim.holds(p - slack(p), *evidence):
            continue
        # A lower bound on a share is an upper bound on the rest.
        bound = float(1 - p if is_lower else p)
        fault = f"The {noun} bound {bound}{where} {LOOSE if holds else FALSE}."
        if not faults:  # Finding the true figure is slow, so only the first fault has it.
            least = least_bound(*evidence, claim.holds).quantize(Decimal("1e-8"), ROUND_CEILING)
            fault += f" The rows give {float(1 - least if is_lower else least)}."
        faults.append(fault)
    return list(dict.fromkeys(miscounts)), by_family


def _words(claim: Claim) -> tuple[str, str, bool]:
    """What the file calls the bound, what it is for, and whether the file states 1 - p."""
    match claim.family, claim.subject:
        case "classes", label:
            return "recall", f" for {quoted(class_name(label))}", True
        case "rules", leaf:
            return "error", f" for leaf {leaf}", False
        case "bands", (band, end):
            return f"{'lower' if end == LOWER else 'upper'} risk", f" for band {band}", end == LOWER
        case "auc", _:
            return "AUC", "", True
        case "decided", subject if subject == AMONG_DECIDED:
            return "error", " among decided rows", False
        case "decided", _:
            return "lower", " on the share decided", True
    return "replay" if claim.family == "replay" else "error", "", False


def _miscounts(claim: Claim, where: str) -> Iterator[str]:
    (said_k, said_n), (k, n) = claim.said, claim.found
    if claim.family == "auc":
        yield from differs("pairs of a case and a control", said_n, n)
        yield from differs("pairs in the right order", float(said_n - said_k), float(n - k))
        return
    if claim.family == "decided":
        if claim.subject == REFERRED:
            yield from differs("counted rows", said_n, n)
            yield from differs("decided rows", said_n - said_k, n - k)
        else:
            yield from differs("decided rows", said_n, n)
            yield from differs(f"errors{where}", said_k, k)
        return
    yield from differs(f"counted rows{where}", said_n, n)
    if claim.family != "bands":
        yield from differs(f"errors{where}", said_k, k)
    elif claim.subject[1] != LOWER:  # Both ends rest on the same two figures.
        yield from differs(f"cases{where}", said_k, k)


def score_faults(metadata: Metadata, form: Form, counts: Sequence[list[int]]) -> Iterator[str]:
    both = zip_longest(metadata.certificate["score_counts"], score_counts(form, counts))
    for stated, found in both:
        if stated != found:
            yield (
                "By score, controls and cases, the rows give "
                f"{found or 'no more'} where score_counts has {stated or 'no more'}."
            )
            return  # After a missing entry, all that follow would differ.


def clinical_faults(metadata: Metadata) -> Iterator[str]:
    certificate, classes = metadata.certificate, metadata.positions
    if metadata.key(certificate["positive"]) not in classes or len(classes) != 2:
        yield f"The positive label {quoted(certificate['positive'])} is not one of two classes."
        return
    for key, proven in clinical_figures(metadata):
        if not proven - slack(proven) <= (stated := certificate[key]) <= proven:
            yield f"The {key.replace('_', ' ')} {stated} {FALSE if stated > proven else LOOSE}."


def slack(value: Decimal) -> Decimal:
    """How much looser than the rows give a bound may be, since the issuer works in floats."""
    return max(value / 10**6, Decimal("1e-9"))


def differs(subject: str, stated: float, found: float) -> Iterator[str]:
    if stated != found:
        yield f"The number of {subject} is {found:,}, but the file says {stated:,}."
