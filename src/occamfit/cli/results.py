"""What `fit`, `certify` and `audit` write and print once they have their result."""

import json

from occamfit.cli.terminal import tell
from occamfit.core.atomic import replacing
from occamfit.core.audit.audit_file import audit_document, write_audit
from occamfit.core.audit.result import Audit
from occamfit.core.model_file import to_document, write_record
from occamfit.core.record import Record
from occamfit.export.formats import render, render_audit
from occamfit.export.text import summary
from occamfit.learners.advice import RiskScoreAdvice
from occamfit.tables.text import printable

_MOST_MODEL_LINES = 60  # About a screen. The saved file has the rest.


def deliver(
    record: Record,
    output: str | None,
    report: str | None,
    as_json: bool,
    recheck: str,
    opening: str = "",
    risk_command: str = "",
) -> None:
    """The files come first, so that a closed pipe loses nothing."""
    closing = ["Nothing was saved. Add -o model.json to keep the model."]
    if output is not None:
        write_record(record, output)
        closing = [f"Wrote {output}. Anyone can recheck it: {recheck}"]
    if report is not None:
        closing.append(_write_report(render(record, "html", command=recheck), report))
    if as_json:
        print(json.dumps(to_document(record), allow_nan=False), flush=True)
    else:
        most_lines = None if output is None else _MOST_MODEL_LINES
        blocks = opening, summary(record, most_lines), "\n".join(map(printable, closing))
        print("\n\n".join(filter(None, blocks)), flush=True)
    tell(
        f"{it} Run: {risk_command}" if isinstance(it, RiskScoreAdvice) else it
        for it in record.notices
    )


def deliver_audit(
    audit: Audit, output: str | None, report: str | None, as_json: bool, recheck: str
) -> None:
    closing = []
    if output is not None:
        write_audit(audit, output)
        closing.append(f"Wrote {output}. Anyone can recheck it: {recheck}")
    if report is not None:
        closing.append(_write_report(render_audit(audit, "html", recheck), report))
    if as_json:
        print(json.dumps(audit_document(audit), allow_nan=False), flush=True)
    else:
        print(
            "\n\n".join(filter(None, [str(audit), "\n".join(map(printable, closing))])), flush=True
        )
    tell(audit.notices)


def _write_report(page: bytes, path: str) -> str:
    with replacing(path) as stream:
        stream.write(page)
    return f"Wrote the report to {path}."
