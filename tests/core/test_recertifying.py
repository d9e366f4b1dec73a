"""What the core remembers and charges when it certifies a model that exists."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from occamfit import InputError, certify
from tests.clinic import clinic, written_rule


def one_leaf():
    """It has no leaf counts to recognise a table by, so only the fingerprints can."""
    columns = [{"name": "glucose", "kind": "number"}, {"name": "bmi", "kind": "number"}]
    model = {"form": "tree", "nodes": [{"id": 0, "label": "no"}]}
    return written_rule() | {"model": model, "columns": columns}


def considered(*arguments, **options):
    return certify(*arguments, **options).model.header.columns_considered


def test_the_columns_paid_for_are_the_most_of_the_table_the_user_and_the_model():
    X, y = clinic()
    assert considered(written_rule(), X, y) == 4
    assert considered(written_rule(), X, y, columns_considered=3) == 4
    assert considered(written_rule(), X, y, columns_considered=9) == 9
    assert considered(written_rule() | {"columns_considered": 7}, X, y) == 7


def test_rows_are_taken_as_fresh_only_when_the_user_says_so():
    seen, fresh = (certify(written_rule(), *clinic(), fresh=it) for it in (False, True))
    assert (seen.method, fresh.method, fresh.bits) == ("all_rows", "fresh", 0)
    assert seen.error_bound > fresh.error_bound


def test_a_table_is_known_again_by_its_fingerprint():
    with pytest.raises(InputError, match="not fresh"):
        certify(certify(one_leaf(), *clinic()), *clinic(), fresh=True)


def test_a_table_is_remembered_through_later_certificates():
    later = certify(certify(one_leaf(), *clinic()), *clinic(seed=1), fresh=True)
    assert certify(later, *clinic(seed=2), fresh=True).doubts == ()
    with pytest.raises(InputError, match="not fresh"):
        certify(later, *clinic(), fresh=True)


def test_a_bare_tree_knows_its_table_by_its_leaf_counts():
    with pytest.raises(InputError, match="not fresh"):
        certify(certify(written_rule(), *clinic()).model, *clinic(), fresh=True)


def test_an_overlap_leaves_a_doubt_in_the_certificate():
    X, y = (pd.concat([a[:200], b]) for a, b in zip(clinic(), clinic(seed=1), strict=True))
    doubts = certify(certify(one_leaf(), *clinic()), X, y, fresh=True).doubts
    assert "overlap heavily" in " ".join(doubts)


def test_groups_count_once_and_are_asked_for_again():
    certificate = certify(written_rule(), *clinic(), groups=np.arange(400) // 4)
    assert certificate.rows == 100
    with pytest.raises(InputError, match="pass groups"):
        certify(certificate, *clinic(seed=1), fresh=True)


def test_every_statement_is_compared_with_its_earlier_range():
    earlier, (X, y) = certify(written_rule(), *clinic(4000)), clinic(4000, seed=1)
    assert certify(earlier, X, y, fresh=True).contradictions == []
    # Most of the cases are gone and the rest are missed, which leaves the overall error low.
    kept = np.where(y == "no", X.smoker != "Current", X.index % 20 == 0)
    X = X.assign(glucose=X.glucose.where(y == "no", 80))
    later = certify(earlier, X[kept], y[kept], fresh=True)
    assert later.errors / later.rows < earlier.error_bound
    (recall,) = [it for it in later.contradictions if it.family == "classes"]
    assert (recall.label, recall.lower) == ("yes", earlier.recall_bounds["yes"])
    assert "overall" not in {it.family for it in later.contradictions}
    assert later.contradicts_earlier


def test_a_family_shares_delta_when_it_is_compared():
    """Nothing right in five rows has a chance of 1 in 32, which is between δ/2 and δ."""
    certificate = certify(written_rule(), *clinic(), fresh=True)
    overall, first, second, *_ = certificate.statements

    def contradicted(rows):
        statements = overall, replace(first, hits=0, rows=rows), second
        ranges = (0, 1), (0.5, 1), (0, 1)
        edited = replace(certificate, statements=statements, earlier_bound=1, earlier_ranges=ranges)
        return edited.contradicts_earlier

    assert (contradicted(5), contradicted(6)) == (False, True)
