"""What a line of a risk score asks, in the words that a published score would use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from occamfit.arrays import Mask
from occamfit.core import conditions
from occamfit.core.conditions import AtMost, Below, Condition, IsMissing
from occamfit.core.header import Header
from occamfit.tables.table import InputError, Table

_OPPOSITES = {"at_most": "above", "below": "at_least", "until": "after", "in": "not_in"}
_KINDS = conditions.KIND_OF_TEST


@dataclass(frozen=True)
class Criterion:
    """Met by the rows that give this answer to a condition."""

    condition: Condition
    answer: bool

    @property
    def column(self) -> str:
        return self.condition.column

    @property
    def met_by_gaps(self) -> bool:
        return self.condition.missing == self.answer

    @property
    def is_strict(self) -> bool:
        return isinstance(self.condition, Below)

    @property
    def priced(self) -> Condition:
        """The condition that the code names, in which it is usual for a gap to score nothing."""
        match self.condition:
            case IsMissing():
                return self.condition
            case Below(column, threshold):
                return AtMost(column, threshold, self.met_by_gaps)
        return replace(self.condition, missing=self.met_by_gaps)

    def met(self, table: Table) -> Mask:
        answers = conditions.holds(self.condition, table.by_name[self.column])
        return answers if self.answer else ~answers

    def phrase(self, header: Header) -> str:
        return conditions.phrase(self.condition, self.answer, header.with_gaps)

    def to_json(self, header: Header) -> dict[str, Any]:
        fields = conditions.condition_to_json(self.condition, header)
        if isinstance(self.condition, IsMissing):
            return fields | {"is_missing": self.answer}
        del fields["missing"]
        if not self.answer:
            fields = {_OPPOSITES.get(key, key): value for key, value in fields.items()}
        return fields | {"missing": "yes"} if self.met_by_gaps else fields

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        column = header.by_name.get(fields["column"])
        for test, opposite in _OPPOSITES.items():
            if opposite in fields and column and column.kind != _KINDS[test]:
                fault = f"needs a {_KINDS[test]} column, but {column.name!r} is {column.kind}"
                raise InputError(f'"{opposite}" {fault}.')
        answer = fields.get("is_missing", fields.keys().isdisjoint(_OPPOSITES.values()))
        gaps = "yes" if (fields.get("missing") == "yes") == answer else "no"
        return cls(
            conditions.condition_from_json(as_asked(fields) | {"missing": gaps}, header), answer
        )


def as_asked(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of the condition that a criterion asks, whichever answer it wants."""
    tests = {opposite: test for test, opposite in _OPPOSITES.items()}
    return {tests.get(key, key): value for key, value in fields.items()}
