"""The figure of a model: its form's picture, with the certificate and a key below."""

from typing import TYPE_CHECKING, Any

from occamfit.export import wording
from occamfit.export.drawing.fonts import SMALL
from occamfit.export.drawing.saving import styled
from occamfit.export.forms import FormExport

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_STATEMENTS_OF_A_FAMILY = 4  # More would bury the claim in the footer.


@styled()
def figure(export: FormExport[Any], with_claim: bool = True) -> "Figure":
    canvas, certificate = export.picture(), export.certificate
    key = [*export.key(), *export.model.order_notes]
    if certificate is None:
        canvas.paragraph([wording.NO_CERTIFICATE])
    elif with_claim:
        statements = [
            f'For "{it.subject}": {it.certified()}.'
            for family in export.other_families.values()
            for it in family
            # The claim has just given the first.
            if len(family) <= _MOST_STATEMENTS_OF_A_FAMILY
            and it.statement is not certificate.statements[0]
            and not it.is_vacuous
        ]
        canvas.paragraph([" ".join(wording.claim(certificate)), " ".join(statements)])
        key.append(wording.trust(certificate))
    canvas.paragraph([" ".join(key)], SMALL)
    return canvas.finished()
