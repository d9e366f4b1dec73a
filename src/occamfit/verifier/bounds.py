"""What is wrong with a certificate's claims, in words."""

from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING, Decimal

from occamfit.tables.source import quoted
from occamfit.tables.text import some_of
from occamfit.verifier.binomial import is_bound, least_bound
from occamfit.verifier.code import Code
from occamfit.verifier.document import Metadata
from occamfit.verifier.forms import Form
from occamfit.verifier.statements import Claim, class_name, clinical_figures

FALSE = "is false: it claims more than the rows prove"
LOOSE = "is true, but looser than the rows give, so it is not the one issued"
_NOUNS = {"overall": "error", "replay": "replay", "classes": "recall", "rules": "error"}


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


def check_claims(claims: Iterable[Claim], code: Code) -> tuple[list[str], dict[str, list[str]]]:
    """What is wrong with the counts, and for each family what is wrong with its bounds."""
    miscounts: list[str] = []
    by_family: dict[str, list[str]] = {}
    for claim in claims:
        (family, subject, p, stated, found), evidence = claim[:5], claim.evidence(code)
        faults, is_recall = by_family.setdefault(family, []), family == "classes"
        which = quoted(class_name(subject)) if is_recall else f"leaf {subject}"
        where = "" if subject is None else f" for {which}"
        miscounts += differs(f"counted rows{where}", stated[1], found[1])
        miscounts += differs(f"errors{where}", stated[0], found[0])
        if (holds := is_bound(p, *evidence)) and not is_bound(p - _slack(p), *evidence):
            continue
        # A lower bound on a recall is an upper bound on the share that is missed.
        bound = float(1 - p if is_recall else p)
        fault = f"The {_NOUNS[family]} bound {bound}{where} {LOOSE if holds else FALSE}."
        if not faults:  # Finding the true figure is slow, so only the first fault has it.
            least = least_bound(*evidence).quantize(Decimal("1e-8"), ROUND_CEILING)
            fault += f" The rows give {float(1 - least if is_recall else least)}."
        faults.append(fault)
    return list(dict.fromkeys(miscounts)), by_family


def clinical_faults(metadata: Metadata) -> Iterator[str]:
    certificate, classes = metadata.certificate, metadata.positions
    if metadata.key(certificate["positive"]) not in classes or len(classes) != 2:
        yield f"The positive label {quoted(certificate['positive'])} is not one of two classes."
        return
    for key, proven in clinical_figures(metadata):
        if not proven - _slack(proven) <= (stated := certificate[key]) <= proven:
            yield f"The {key.replace('_', ' ')} {stated} {FALSE if stated > proven else LOOSE}."


def _slack(value: Decimal) -> Decimal:
    """How much looser than the rows give a bound may be, since the issuer works in floats."""
    return max(value / 10**6, Decimal("1e-9"))


def differs(subject: str, stated: float, found: int) -> Iterator[str]:
    if stated != found:
        yield f"The number of {subject} is {found:,}, but the file says {stated:,}."
