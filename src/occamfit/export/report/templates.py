"""The templates of both reports, a model's and an audit's."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from occamfit.core.rounding import percent_up
from occamfit.export.audit.plots import draw
from occamfit.export.drawing.saving import save
from occamfit.release import RELEASE
from occamfit.tables.text import plural, printable

TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader(f"occamfit.export.{it}", "") for it in ("report", "audit")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    # Escaping leaves control characters alone, and some of them reverse a line's direction.
    finalize=lambda value: value if isinstance(value, Markup) else printable(value),
)
TEMPLATES.globals.update(draw=draw, plural=plural, version=RELEASE)
TEMPLATES.filters["three"] = "{:.3f}".format
TEMPLATES.filters.update(commas="{:,}".format, percent="{:.1%}".format, up=percent_up)
TEMPLATES.filters["svg"] = lambda figure: Markup(save(figure, "svg").decode())
