"""Whether rows offered as fresh have already had a say in the model."""

import math
from collections.abc import Iterator

import numpy as np

from occamfit.core.certificate import Certificate
from occamfit.core.forms.model import Model
from occamfit.core.hashing import Fingerprint, Hashes, row_hashes
from occamfit.core.header import Header
from occamfit.core.notices import Doubt
from occamfit.core.record import Record
from occamfit.tables.table import InputError, Table

# Small enough that a tenth is nearly always seen in a sample of a hundred rows.
_LEAST_OVERLAP = 0.03
# With fewer sampled rows, an overlap of a tenth is missed more often than not.
_FEWEST_TO_COMPARE = 16


class SeenRows(InputError):
    """The rows shaped the model."""


def check_fresh(before: Record, certificate: Certificate, part: Table) -> Iterator[str]:
    header, same_counts = certificate.model.header, _same_leaf_counts(before.model, certificate)
    return check_unseen(before, header, certificate.fingerprint, part, same_counts)


def check_unseen(
    before: Record, header: Header, table: Fingerprint, part: Table, same_counts: bool = False
) -> Iterator[str]:
    """Refuse a table that shaped the model, and speak up about one that overlaps it.

    `part` is the table or a piece of it, and shows how often its rows recur by chance.
    """
    # Fingerprints match only over the same columns, and each certification may drop unused ones.
    recertified = before.certificate is None or bool(before.certificate.earlier_tables)
    comparable = len(header.columns) == header.columns_considered or (
        header.columns == before.model.header.columns and not recertified
    )
    hashes = row_hashes(header, part)
    overlaps = [_overlap(table, earlier, hashes) for earlier in before.shaped_by]
    if table in before.shaped_by or (same_counts and not (comparable and overlaps)):
        raise SeenRows(
            "The model was fitted or already checked on these rows, so they are not fresh. "
            "Give it new rows, or leave out --fresh (fresh=True) for the all-rows bound."
        )
    overlap = max(filter(None, overlaps), default=0.0)
    if overlap >= _LEAST_OVERLAP:
        yield Doubt(
            f"These rows overlap{' heavily' * (overlap >= 1 / 4)} with a table that shaped the "
            f"model: about {overlap:.0%} of the smaller one, beyond what chance would give. Rows "
            "that were used before are not fresh, and void the certificate. Remove them."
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


def _overlap(table: Fingerprint, earlier: Fingerprint, hashes: Hashes) -> float | None:
    """The share of the smaller table that recurs in the other, less chance. None if unknown."""
    ours, theirs = table.samples(earlier)
    distinct, counts = np.unique(hashes, return_counts=True)
    once, twice = (int((counts == times).sum()) for times in (1, 2))
    # Good and Turing's estimate of how often a row seen once would come in the earlier table.
    expected = 2 * twice / max(once, 1) * earlier.rows / max(len(hashes), 1)
    repeated = len(ours.intersection(distinct[counts > 1].tolist()))
    by_chance = repeated - (len(ours) - repeated) * math.expm1(-expected)
    sample, excess = min(len(ours), len(theirs)), len(ours & theirs) - by_chance
    if excess > 1 + 3 * math.sqrt(by_chance):
        return excess / sample
    return 0.0 if sample >= _FEWEST_TO_COMPARE and by_chance < len(ours) / 2 else None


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
