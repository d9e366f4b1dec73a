"""What SQL and Python have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from occamfit.core.conditions import Below, Condition, IsMissing, OneOf, Until, comparison
from occamfit.core.header import Header
from occamfit.core.record import Record
from occamfit.export import wording
from occamfit.tables.text import Label

Cases = Sequence[tuple[str, list[str]]]
Sum = Sequence[tuple[list[str], int]]
"""For each line of a score: a `when` for each criterion, and its points."""


class OutcomeCode(NamedTuple):
    """A model that gives more than a class, as a number and what its rising values mean."""

    name: str
    code: Callable[[Any], list[str]]
    labels: Mapping[float, Label]
    risks: Mapping[float, float]
    referred: Mapping[float, bool]
    """The last two may be empty."""


class CodeWriter(ABC):
    """The parts of a prediction. A name may hold a line break, so nothing splits their lines."""

    def __init__(self, header: Header) -> None:
        self.header = header

    def label(self, label: Label) -> str:
        return self.literal(self.header.spelled(label))

    def when(self, condition: Condition, answer: bool) -> str:
        """The start of a branch for the rows that give this answer."""
        if isinstance(condition, IsMissing):
            test = ""
        elif isinstance(condition, OneOf):
            test = self.among(condition.column, condition.categories, answer)
        elif isinstance(condition, Below):
            test = f"{'<' if answer else '>='} {self.number(condition.threshold)}"
        else:
            test = f"{'<=' if answer else '>'} {self.number(condition.limit)}"
        date = comparison(condition, answer, self.header) if isinstance(condition, Until) else ""
        return self.branch(self.tested(condition), test, condition.missing == answer, date)

    def tested(self, condition: Condition) -> str:
        """The cell that a condition asks about."""
        return self.cell(condition.column)

    def look_up(self, number: str, table: Mapping[float, Label]) -> list[str]:
        """Code for the entry of the least key that is at least the number."""
        *runs, (last, _) = ((it, [*keys][-1]) for it, keys in groupby(table, table.__getitem__))
        cases = [
            (self.branch_on(f"{number} <= {key:.0f}"), self.first_of([], self.literal(it)))
            for it, key in runs
        ]
        return self.first_of(cases, self.literal(last))

    @abstractmethod
    def branch_on(self, test: str) -> str: ...

    @abstractmethod
    def literal(self, value: Label) -> str: ...

    @abstractmethod
    def number(self, value: float) -> str:
        """Exactly this float."""

    @abstractmethod
    def cell(self, name: str) -> str:
        """The row's cell as occamfit reads it: a number, milliseconds, a category, or a gap."""

    @abstractmethod
    def among(self, name: str, keys: Iterable[str], answer: bool) -> str:
        """What follows a cell to ask whether it is one of these categories."""

    @abstractmethod
    def branch(self, cell: str, test: str, with_gaps: bool, remark: str) -> str:
        """For cells that pass the test. Without a test, for the gaps or else for the others."""

    @abstractmethod
    def first_of(self, cases: Cases, otherwise: str) -> list[str]:
        """The value from the first case that applies. Each has a `when`, and code for a value."""

    @abstractmethod
    def total_of(self, lines: Sum) -> list[str]: ...


def notes(record: Record) -> list[str]:
    """They hold none of the user's text, so they are safe in any comment."""
    claim = wording.NO_CERTIFICATE
    if (certificate := record.certificate) is not None:
        claim = (
            f"{certificate.claim}.{certificate.caveat} It is wrong on {certificate.errors:,} of "
            f"the {wording.rows_counted(certificate)} that its certificate counts."
        )
        claim += certificate.referral_claim and f" {certificate.referral_claim}."
        if certificate.positive is not None:  # The classes then go by the clinical words.
            claim = f"{claim} {wording.recalls(certificate)}".rstrip()
    return [claim, wording.HOLDS_ROWS] if record.model.holds_rows else [claim]
