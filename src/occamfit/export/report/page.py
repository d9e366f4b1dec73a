"""Fills the report's template."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from occamfit.core.forms import load_forms
from occamfit.core.forms.model import FORMS
from occamfit.core.record import Record
from occamfit.core.rounding import percent_exact, percent_up
from occamfit.export import statements, wording
from occamfit.export.drawing.saving import save
from occamfit.export.figure import figure
from occamfit.export.forms import export_of
from occamfit.export.report import sections
from occamfit.export.report.curves import curves, delong_interval
from occamfit.export.report.decisions import cuts_figure, referral_figure
from occamfit.export.report.frontier import frontier
from occamfit.export.report.methods import flow, methods
from occamfit.export.tradeoff import trade_off
from occamfit.release import RELEASE
from occamfit.tables.table import InputError
from occamfit.tables.text import plural, printable

# Paper gets a figure of more inches than this as text, which can run over several pages.
_TALLEST_ON_PAPER = 12.5

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    # Escaping leaves control characters alone, and some of them reverse a line's direction.
    finalize=lambda value: value if isinstance(value, Markup) else printable(value),
)
_TEMPLATES.globals.update(sections=sections, statements=statements, wording=wording)
_TEMPLATES.globals.update(forms=FORMS, plural=plural, version=RELEASE)
_TEMPLATES.globals.update(
    curves=curves, delong_interval=delong_interval, flow=flow, methods=methods
)
_TEMPLATES.globals.update(
    trade_off=trade_off, cuts_figure=cuts_figure, referral_figure=referral_figure
)
_TEMPLATES.filters["three"] = "{:.3f}".format
_TEMPLATES.filters.update(commas="{:,}".format, percent="{:.1%}".format, up=percent_up)
_TEMPLATES.filters["svg"] = lambda figure: Markup(save(figure, "svg").decode())


def page(record: Record, command: str | None) -> str:
    if (certificate := record.certificate) is None:
        raise InputError(
            "A report needs a certificate, and this model has none. Run `occamfit certify` first."
        )
    load_forms()  # A search may have compared it with others.
    export = export_of(record)
    drawn = figure(export, with_claim=False) if export.has_figure else None
    return _TEMPLATES.get_template("report.html").render(
        record=record,
        model=record.model,
        certificate=certificate,
        export=export,
        confidence=percent_exact(certificate.confidence),
        figure=drawn,
        on_paper=drawn is not None and drawn.get_figheight() <= _TALLEST_ON_PAPER,
        frontier=frontier(record.search, certificate),
        command=command or "occamfit verify MODEL DATA" + " --replay" * bool(certificate.replay),
    )
