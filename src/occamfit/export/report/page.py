"""Fills the report's template."""

from occamfit.core.forms import load_forms
from occamfit.core.forms.model import FORMS
from occamfit.core.record import Record
from occamfit.core.rounding import percent_exact
from occamfit.export import statements, wording
from occamfit.export.audit import groups
from occamfit.export.audit.wording import together
from occamfit.export.figure import figure
from occamfit.export.forms import export_of
from occamfit.export.report import sections
from occamfit.export.report.curves import curves, delong_interval
from occamfit.export.report.decisions import cuts_figure, referral_figure
from occamfit.export.report.frontier import frontier
from occamfit.export.report.methods import flow, methods
from occamfit.export.report.templates import TEMPLATES
from occamfit.export.tradeoff import trade_off
from occamfit.tables.table import InputError

# Paper gets a figure of more inches than this as text, which can run over several pages.
_TALLEST_ON_PAPER = 12.5

TEMPLATES.globals.update(sections=sections, statements=statements, wording=wording)
TEMPLATES.globals.update(forms=FORMS)
TEMPLATES.globals.update(curves=curves, delong_interval=delong_interval, flow=flow, methods=methods)
TEMPLATES.globals.update(
    trade_off=trade_off, cuts_figure=cuts_figure, referral_figure=referral_figure
)


def page(record: Record, command: str | None) -> str:
    if (certificate := record.certificate) is None:
        raise InputError(
            "A report needs a certificate, and this model has none. Run `occamfit certify` first."
        )
    load_forms()  # A search may have compared it with others.
    export = export_of(record)
    by = certificate.groups
    drawn = figure(export, with_claim=False) if export.has_figure else None
    return TEMPLATES.get_template("report.html").render(
        record=record,
        model=record.model,
        certificate=certificate,
        export=export,
        confidence=percent_exact(certificate.confidence),
        figure=drawn,
        on_paper=drawn is not None and drawn.get_figheight() <= _TALLEST_ON_PAPER,
        frontier=frontier(record.search, certificate),
        groups=groups.sections(by, brief=False) if by else (),
        groups_claim=together(by) if by else "",
        command=command or "occamfit verify MODEL DATA" + " --replay" * bool(certificate.replay),
    )
