"""Whether rows offered as fresh have already had a say in the model."""

from collections.abc import Iterator

from occamfit.core.certificate import Certificate
from occamfit.core.forms.model import Model
from occamfit.core.notices import Doubt
from occamfit.core.record import Record
from occamfit.tables.table import InputError

# Tables of a few coarse columns share some rows by chance.
_HEAVY_OVERLAP = 0.25


def check_fresh(before: Record, certificate: Certificate) -> Iterator[str]:
    """Refuse a table that shaped the model, and speak up about one that overlaps it."""
    header, table = certificate.model.header, certificate.fingerprint
    # Fingerprints match only over the same columns, and each certification may drop unused ones.
    recertified = before.certificate is None or bool(before.certificate.earlier_tables)
    comparable = len(header.columns) == header.columns_considered or (
        header.columns == before.model.header.columns and not recertified
    )
    overlaps = list(map(table.overlap, before.shaped_by))
    same_counts = _same_leaf_counts(before.model, certificate)
    if table in before.shaped_by or (same_counts and not (comparable and overlaps)):
        raise InputError(
            "The model was fitted or already checked on these rows, so they are not fresh. "
            "Give it new rows, or leave out --fresh (fresh=True) for the all-rows bound."
        )
    overlap = max(filter(None, overlaps), default=0.0)
    if overlap >= _HEAVY_OVERLAP:
        yield Doubt(
            f"These rows overlap heavily with a table that shaped the model: about {overlap:.0%} "
            "of the smaller one. Unless they match by chance, as when there are few possible rows, "
            "they are not fresh and the certificate is void. Remove the rows that were used before."
        )
    elif same_counts:
        yield Doubt(
            "These rows fall into the leaves exactly as the fitting rows did. If they are the same "
            "rows, rounded or retyped, they are not fresh and the certificate is void."
        )
    elif not (comparable and overlaps) or None in overlaps:
        yield (
            "These rows could not be compared with all those that shaped the model. "
            "Make sure that none is the same."
        )


def _same_leaf_counts(model: Model, certificate: Certificate) -> bool:
    """A tree remembers its fitting rows' counts, even where no fingerprint can be compared."""
    if len(model.rule_ids) < 2:
        return False
    rules = zip(model.rule_counts(), model.outcome_classes(), certificate.rules, strict=True)
    return all(
        len(counts) == len(certificate.confusion)
        and (sum(counts), counts[answer]) == (rule.rows, rule.rows - rule.errors)
        for counts, answer, rule in rules
    )
