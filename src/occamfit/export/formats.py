"""Every format that a model or an audit can be exported in."""

from occamfit.core.audit.result import Audit
from occamfit.core.record import Record
from occamfit.export.audit.text import summary as audit_summary
from occamfit.export.code import checker, python, sql
from occamfit.export.drawing.fonts import fonts_for
from occamfit.export.drawing.saving import save
from occamfit.export.figure import figure
from occamfit.export.forms import export_of
from occamfit.export.text import summary
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError

FORMATS = ("text", "sql", "python", "check", "svg", "png", "pdf", "html")


def render(
    record: Record,
    format: str,
    *,
    dialect: str = "sqlite",
    table: str = "data",
    recount: bool = False,
    command: str | None = None,
) -> bytes:
    """`dialect`, `table` and `recount` are for SQL; `command` is the report's recheck command."""
    if format not in FORMATS:
        raise InputError(f"The format is one of {', '.join(FORMATS)}; not {quoted(format)}.")
    if recount and format != "sql":
        raise InputError("Only SQL has a query that recounts the errors.")
    if format == "text":
        return f"{summary(record)}\n".encode()
    export = export_of(record)
    if format == "sql":
        return sql.query(record, export.sql, export.outcome(), dialect, table, recount).encode()
    if format == "python":
        return python.module(record, export.python, export.outcome()).encode()
    if format == "check":
        return checker.checker(record, export.plain_form).encode()
    if format == "html":
        from occamfit.export.report.page import page  # It loads Matplotlib.

        return page(record, command).encode()
    with fonts_for(format):
        return save(figure(export), format)


def render_audit(audit: Audit, format: str, command: str = "") -> bytes:
    if format == "text":
        return f"{audit_summary(audit)}\n".encode()
    if format != "html":
        raise InputError(f"The format of an audit is text or html; not {quoted(format)}.")
    from occamfit.export.audit.report import page  # It loads Matplotlib.

    return page(audit, command)
