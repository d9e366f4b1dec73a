"""Recounting a model's mistakes from the rows. No figure ever comes from a search."""

from dataclasses import dataclass

from occamfit.arrays import Integers, read_only
from occamfit.core.forms.model import Model
from occamfit.core.frequencies import Frequencies, count_frequencies, cross_tabulate
from occamfit.tables.table import Table


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts by true class. One more class, at the end, takes labels that the model lacks."""

    outcomes: Integers
    """A line for each of the model's outcomes."""
    frequencies: Frequencies

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.outcomes + other.outcomes, self.frequencies + other.frequencies)


def tally(model: Model, table: Table, with_pointers: bool) -> Tally:
    shape = len(model.outcome_classes()), len(model.header.classes) + 1
    labels = model.header.class_indices(table.labels)
    row_sets = model.row_sets() if with_pointers else ()
    return Tally(
        read_only(cross_tabulate(model.outcomes(table), labels, shape)),
        count_frequencies(row_sets, table, labels, shape[1]),
    )
