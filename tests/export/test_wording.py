"""Every statement is worded in one way, wherever it is printed."""

import re
from dataclasses import replace

import pytest

from occamfit.core.statement import Statement
from occamfit.export import forms
from occamfit.export.formats import render
from occamfit.export.statements import Wording
from occamfit.tables.table import InputError
from tests.export.examples import random_tree, small_models

NAMES = ("kind", "day", "age")


def printed(record, format):
    text = render(record, format).decode()
    return " ".join((text if format == "text" else re.sub("<[^>]*>", " ", text)).split())


@pytest.mark.parametrize(
    ("lower", "upper", "words"),
    [
        (0.0, 0.12301, "risk at most 12.4%"),
        (0.12399, 1.0, "risk at least 12.3%"),
        (0.12399, 0.99501, "risk 12.3% to 99.6%"),
        (0.0, 0.995, "–"),
        (0.0, 1.0, "–"),
    ],
)
def test_a_range_is_rounded_outward(lower, upper, words):
    statement = Statement("bands", "risk", 1, 8, lower, upper)
    assert Wording(statement, random_tree(2, NAMES).certificate).certified() == words


@pytest.mark.parametrize("format", ["text", "svg", "html"])
def test_a_family_that_export_has_never_heard_of_is_printed(format):
    record = small_models(NAMES, ("ill", "well"))[0]
    new = Statement("answers", "precision", 17, 20, 0.60009, 0.97001, label="ill")
    certificate = replace(record.certificate, statements=(*record.certificate.statements, new))
    assert "precision 60.0% to 97.1%" in printed(replace(record, certificate=certificate), format)


def test_the_text_has_each_statement_once_and_rules_beside_their_leaves():
    record = random_tree(4, NAMES, (False, True))
    statements = [
        replace(it, lower=(at + 1) / 100, upper=0.9)
        for at, it in enumerate(record.certificate.statements)
    ]
    certificate = replace(record.certificate, statements=tuple(statements))
    text = printed(replace(record, certificate=certificate), "text")
    overall, no, yes, *rules = statements
    assert text.count("to 90.0%") == len(statements)
    assert f"all rows 400 {overall.hits} error 1.0% to" in text
    assert f"False {no.rows} {no.rows - no.hits} recall 2.0% to" in text
    assert f"True {yes.rows} {yes.rows - yes.hits} recall 3.0% to" in text
    for at, (rule, leaf) in enumerate(zip(rules, record.model.leaves.values(), strict=True)):
        assert f"→ {leaf.label} {rule.rows} {rule.hits} error {at + 4}.0% to" in text


def test_a_form_that_registers_only_sql_gets_text_and_a_report_with_its_rules(monkeypatch):
    record = random_tree(3, NAMES)
    forms.export_of(record)
    monkeypatch.setattr(forms, "_EXPORTS", {})

    class OnlySql(forms.FormExport):
        form = "tree"

        def sql(self, sql):
            return [sql.label("b")]

    assert "'b' AS prediction" in render(record, "sql", dialect="duckdb").decode()
    rule = record.certificate.family("rules")[1]
    label = list(record.model.leaves.values())[1].label
    assert f"{rule.where} → {label} {rule.rows} {rule.hits} " in printed(record, "text")
    assert 'id="rules"' in render(record, "html").decode()
    for format, what in ("python", "Python export"), ("svg", "figure"):
        with pytest.raises(InputError, match=f"A tree has no {what}"):
            render(record, format)
