"""A model as a notebook shows it."""

from html import escape

from occamfit.core.record import Record
from occamfit.export.formats import render
from occamfit.export.forms import export_of
from occamfit.export.text import summary

_MOST_LINES = 40


def html(record: Record) -> str:
    if not export_of(record).has_figure:
        return f"<pre>{escape(summary(record, _MOST_LINES))}</pre>"
    return f'<div style="overflow-x: auto; zoom: 1.25">{render(record, "svg").decode()}</div>'
