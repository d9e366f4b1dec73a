"""The lone checker: one short Python file, cut from the verifier, that rechecks a certificate."""

from occamfit.core.record import Record
from occamfit.export.code.bundle import bundle
from occamfit.tables.table import InputError

_FILE = '''\
"""Recheck an occamfit {noun}'s certificate, with Python 3.11+: python check.py MODEL DATA

DATA is UTF-8, with commas, a header, numbers like -1.5 and dates like 2024-03-25. The exit code is
0 if the certificate holds, 1 if not, and 2 if it cannot be checked here. Read from `main` upwards.

{about}
"""

{imports}

{code}

sys.exit(main({parts}))
'''
_EVERY_ROUTE = """\
Each bound has a risk δ · W / Z of being wrong. On all rows, W is the product of the weights of the
model's choices. A constant is either spelled out or taken from a row by a "pointer", which uses up
that row and raises Z. occamfit's docs/certificate.md proves that all the W sum to at most 1."""
_UNSEEN_ROWS = """\
Each bound has a risk δ · W of being wrong, where W is its share of δ: see docs/certificate.md in
occamfit. This checker is for held-out and fresh rows, which need no "pointers" and no price for the
model. It leaves out the methods that give that price, and refuses a certificate on all rows."""
_RISKS = """

A band's risk is at most the error of calling each of its rows a control, and at least 1 minus that
of calling each a case. The AUC is 1 minus the error of ordering pairs of a case and a control."""

_PRICING = "encode", "rule_prices", "band_prices", "order_terms", "constants", "classes", "test"


def checker(record: Record, plain_form: str | None) -> str:
    """`plain_form` is the full name of the verifier's class that reads this form row by row."""
    model, certificate = record.model, record.certificate
    if plain_form is None:
        raise InputError(
            f"There is no lone checker for this kind of model ({model.noun}), only for "
            "trees, scorecards and risk scores. `occamfit verify` checks every kind."
        )
    module, _, form = plain_form.rpartition(".")
    families = {"model_claims": "statements"}
    if model.rule_ids:
        families["rule_claims"] = "statements"
    about, covers, without = _EVERY_ROUTE, 'lambda it: "statements" not in it', tuple[str, ...]()
    if model.ranking is not None:
        families |= {"band_claims": "risks", "auc_claims": "risks"}
        covers = 'lambda it: "statements" in it'
        # Leaving out the model's price is what keeps this one within 400 lines.
        if certificate is not None and certificate.method != "all_rows":
            about, covers, without = _UNSEEN_ROWS, 'lambda it: it["method"] != "all_rows"', _PRICING
        about += _RISKS
    roots = [(f"occamfit.verifier.{home}", name) for name, home in families.items()]
    imports, code = bundle(
        (module, form), *roots, ("occamfit.verifier.lone", "main"), compact=True, without=without
    )
    parts = ", ".join([form, *families])
    gap = " " if model.ranking is None else "\n" + " " * len("sys.exit(main(")
    parts += f",{gap}covers={covers}"
    return _FILE.format(noun=model.noun, about=about, imports=imports, code=code, parts=parts)
