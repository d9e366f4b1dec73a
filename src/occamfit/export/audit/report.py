"""An audit as one HTML page, with no script and nothing to fetch."""

from occamfit.core.audit.result import Audit
from occamfit.export.audit import wording
from occamfit.export.audit.sections import sections
from occamfit.export.report.templates import TEMPLATES


def page(audit: Audit, command: str = "") -> bytes:
    """`command` is the one that rechecks it."""
    html = TEMPLATES.get_template("audit.html").render(
        audit=audit,
        subject=wording.subject(audit),
        families=wording.families(audit),
        sections=sections(audit, brief=False),
        command=command or "occamfit verify AUDIT DATA",
    )
    return html.encode()
