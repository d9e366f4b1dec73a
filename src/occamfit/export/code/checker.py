"""The lone checker: one short Python file, cut from the verifier, that rechecks a certificate."""

from textwrap import fill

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
{call}
    covers=lambda it: {covers}{choice}))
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
_REFERRAL = """

A model that may refer has a bound on its error among the rows that it decides, and one on the share
that it refers. They split their δ nine to one: see docs/decisions.md."""
_DECISION = """

The held-out rows chose one of the model's operating points. This checker counts them all, chooses
again, and charges each bound for the choice: see docs/decisions.md. It refuses fresh rows."""

_PRICING = (
    "encode",
    "rule_prices",
    "band_prices",
    "order_terms",
    "referral_weight",
    "constants",
    "classes",
    "test",
)
_REFERRING = {
    "PlainTree": "ReferringTree",
    "PlainRiskTree": "ReferringRiskTree",
    "PlainRiskScore": "ReferringRiskScore",
    "PlainScorecard": "ReferringScorecard",
}


def checker(record: Record, plain_form: str | None) -> str:
    """`plain_form` is the full name of the verifier's class that reads this form row by row."""
    model, certificate = record.model, record.certificate
    ranks, refers = model.ranking is not None, model.referred is not None
    chose = certificate is not None and certificate.decision is not None
    module, _, form = (plain_form or "").rpartition(".")
    if refers or chose:
        form = _REFERRING.get(form, "")
    if not form:
        raise InputError(
            f"There is no lone checker for this kind of model ({model.noun}), only for "
            "trees, scorecards and risk scores. `occamfit verify` checks every kind."
        )
    families = {"model_claims": "statements"}
    if model.rule_ids:
        families["rule_claims"] = "statements"
    if ranks:
        families |= {"band_claims": "risks", "auc_claims": "risks"}
    if refers:
        families["referral_claims"] = "referral"
    roots = [(f"occamfit.verifier.{home}", name) for name, home in families.items()]

    # A file must have just those of these keys that this checker knows what to do with.
    keys = {"statements": ranks, "refer": refers, "referral": refers, "decision": chose}
    has = [f'"{key}"' for key in keys if keys[key]]
    lacks = [f'"{key}"' for key in keys if not keys[key]]
    covers = [f"it.keys() >= {{{', '.join(has)}}}"] * bool(has)
    covers += [f"not it.keys() & {{{', '.join(lacks)}}}"] * bool(lacks)
    about, without = _EVERY_ROUTE, tuple[str, ...]()
    # Leaving out the model's price is what keeps the longer ones short.
    if has and certificate is not None and certificate.method != "all_rows":
        about, without = _UNSEEN_ROWS, _PRICING
        covers.append('it["method"] == "holdout"' if chose else 'it["method"] != "all_rows"')
    if chose:
        roots.append(("occamfit.verifier.lone", "chosen_point"))
        without += () if refers else ("within_limit",)
    imports, code = bundle(
        (module, form), *roots, ("occamfit.verifier.lone", "main"), compact=True, without=without
    )
    return _FILE.format(
        noun=model.noun,
        about=about + _RISKS * ranks + _REFERRAL * refers + _DECISION * chose,
        imports=imports,
        code=code,
        call=fill(f"sys.exit(main({', '.join([form, *families])},", 100, subsequent_indent="    "),
        covers="\n    and ".join(covers),
        choice=", choice=chosen_point" * chose,
    )
