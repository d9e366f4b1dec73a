"""A toy form, in the core: one condition, and a label for each answer."""

from dataclasses import dataclass

import numpy as np

from occamfit.core import codes
from occamfit.core.conditions import (
    Condition,
    condition_from_json,
    condition_to_json,
    holds,
    phrase,
)
from occamfit.core.forms.model import Model, uses_of
from occamfit.tables.text import Label, printable


@dataclass(frozen=True)
class Flag(Model):
    form = noun = "flag"
    prior = 1 / 64
    schema = {"required": ["condition", "labels"]}  # noqa: RUF012

    condition: Condition
    labels: tuple[Label, Label]
    """For "no", and for "yes"."""

    def uses(self):
        return uses_of([self.condition])

    def classify(self, table):
        no, yes = map(self.header.class_index, self.labels)
        return np.where(holds(self.condition, table.by_name[self.condition.column]), yes, no)

    def row_sets(self):
        return codes.condition_row_sets(self.condition)

    def describe(self, frequencies):
        return [
            codes.label_term(self.labels, self.header, frequencies),
            codes.choice("leaves", 1 / 2),  # Which of the two labels goes with "yes".
            *codes.condition_terms(self.condition, self.header, frequencies),
        ]

    def to_json(self):
        condition = condition_to_json(self.condition, self.header)
        return {"condition": condition, "labels": list(self.labels)}

    @classmethod
    def from_json(cls, fields, header):
        return cls(header, condition_from_json(fields["condition"], header), (*fields["labels"],))

    def __str__(self):
        no, yes = self.labels
        return printable(f"{yes} if {phrase(self.condition, True, self.header)}, otherwise {no}")
