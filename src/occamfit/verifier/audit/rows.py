"""The counted rows of one part, with their labels, predictions and scores."""

from collections.abc import Iterable

import numpy as np

from occamfit.arrays import Indices
from occamfit.tables.source import quoted
from occamfit.tables.table import Column
from occamfit.verifier.audit.partitions import Partition
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.recount import Job, read_job
from occamfit.verifier.shuffle import COUNTED


class Counted:
    """A class is its position. `faults` says why some rows have none, or no score."""

    def __init__(self, plan: Plan, job: Job) -> None:
        table, roles = read_job(job)
        self.plan, self.faults = plan, set[str]()
        self.table = table if job[1] is None else table.take(np.flatnonzero(roles == COUNTED))
        for it in plan.stated["columns"]:  # A rule's words rely on this.
            if it.get("has_gaps") is False and self.table.by_name[it["name"]].gaps().any():
                self.faults.add(f"The column {quoted(it['name'])} has gaps, but the file says not.")
        labels = self.table.labels
        self.labels = self._classes(map(plan.key, labels.classes), "label")[labels.codes]
        self.outcomes = np.zeros(0, dtype=np.intp)
        if plan.form and self.table.rows:
            self.outcomes = plan.form.outcomes(self.table)
        if plan.scores is None:
            self.scores = np.zeros(0)
        elif plan.form:
            self.scores = np.array(plan.risks)[self.outcomes]
        else:
            self.scores = self._filled(plan.scores).values

    def predictions(self) -> Indices:
        plan = self.plan
        if plan.threshold is not None and plan.positive is not None:
            return np.where(self.scores >= plan.threshold, plan.positive, 1 - plan.positive)
        if plan.form:
            return np.array(plan.answers, dtype=np.intp)[self.outcomes]
        return self.predicted_in(plan.stated["predictions"])

    def predicted_in(self, name: str) -> Indices:
        column = self._filled(name)
        return self._classes(column.categories, "prediction").take(column.values)

    def cells(self, partition: Partition | None) -> Indices:
        if partition is None:
            return np.zeros(self.table.rows, dtype=np.intp)
        if partition is self.plan.bands:
            return partition.positions(Column(partition.column, "number", self.scores))
        return partition.positions(self.table.by_name[partition.column])

    def _filled(self, name: str) -> Column:
        if (column := self.table.by_name[name]).gaps().any():
            self.faults.add(f"The column {quoted(name)} has gaps, so its rates are not defined.")
        return column

    def _classes(self, keys: Iterable[str], noun: str) -> Indices:
        """With a last entry for a gap. Where there is a fault, any class will do."""
        found = {key: self.plan.positions.get(key) for key in keys}
        if unknown := [key for key, at in found.items() if at is None]:
            self.faults.add(f"The table's {noun} {quoted(min(unknown))} is none of the classes.")
        return np.array([at or 0 for at in (*found.values(), 0)], dtype=np.intp)
