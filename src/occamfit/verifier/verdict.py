"""The verifier's answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from occamfit.tables.text import printable

DOUBT = "A doubt raised when it was issued: "
_MOST_REASONS = 8  # Later ones mostly follow from the first.


@dataclass(frozen=True)
class Verdict:
    """Whether a certificate holds on a table. It is true exactly if it does."""

    holds: bool
    reasons: tuple[str, ...]
    """Why it does not hold, the most telling first."""
    checked: tuple[str, ...]
    """What was rechecked and found right."""
    unchecked: tuple[str, ...]
    """What the file and the table cannot show."""

    _success: ClassVar[str] = "The certificate holds."
    _failure: ClassVar[str] = "The certificate does not hold."

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        if self.holds:
            doubted = any(it.startswith(DOUBT) for it in self.unchecked)
            caveat = " But it may be void: see the doubt below." * doubted
            lines = [self._success + caveat, "", "Checked:", *_bullets(self.checked)]
            return "\n".join([*lines, "", "Not checked:", *_bullets(self.unchecked)])
        lines = [self._failure, "", *_bullets(self.reasons[:_MOST_REASONS])]
        if (more := len(self.reasons) - _MOST_REASONS) > 0:
            lines.append(f"  ... and {more:,} more.")
        return "\n".join(lines)


class AuditVerdict(Verdict):
    _success, _failure = "The audit holds.", "The audit does not hold."


class FailedReplay(Verdict):
    _failure = (
        "The fit does not replay, so the replay bound does not hold. The file's other figures are "
        "right, but hold only if nobody peeked at the held-out rows or retried."
    )


def _bullets(sentences: Sequence[str]) -> list[str]:
    return [f"  - {printable(sentence)}" for sentence in sentences]
