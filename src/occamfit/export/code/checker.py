"""The lone checker: one short Python file, cut from the verifier, that rechecks a certificate."""

from occamfit.core.record import Record
from occamfit.export.code.bundle import bundle
from occamfit.tables.table import InputError

_FILE = '''\
"""Recheck an occamfit {noun}'s certificate, with Python 3.11+: python check.py MODEL DATA

DATA is UTF-8, with commas, a header, numbers like -1.5 and dates like 2024-03-25. The exit code is
0 if the certificate holds, 1 if not, and 2 if it cannot be checked here. Read from `main` upwards.

Each bound has a risk δ · W / Z of being wrong. On all rows, W is the product of the weights of the
model's choices. A constant is either spelled out or taken from a row by a "pointer", which uses up
that row and raises Z. occamfit's docs/certificate.md proves that all the W sum to at most 1.
"""

{imports}

{code}

sys.exit(main({parts}))
'''


def checker(record: Record, plain_form: str | None) -> str:
    """`plain_form` is the full name of the verifier's class that reads this form row by row."""
    if plain_form is None:
        raise InputError(
            f"There is no lone checker for this kind of model ({record.model.noun}), only for "
            "trees and scorecards. `occamfit verify` checks every kind."
        )
    module, _, form = plain_form.rpartition(".")
    families = ["model_claims", *["rule_claims"] * bool(record.model.rule_ids)]
    roots = [(module, form), *(("occamfit.verifier.statements", name) for name in families)]
    imports, definitions = bundle(*roots, ("occamfit.verifier.lone", "main"), compact=True)
    parts = ", ".join([form, *families])
    return _FILE.format(noun=record.model.noun, imports=imports, code=definitions, parts=parts)
