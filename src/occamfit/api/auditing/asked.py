"""An audit as its user asks for it, checked as far as that is possible without the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isfinite
from numbers import Real
from typing import Any

from occamfit.core.audit.partition import UNITS, Unit
from occamfit.core.parameters import check_number
from occamfit.core.record import Record
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Kind, Reading, Request
from occamfit.tables.text import Label, text_key


@dataclass(frozen=True)
class Grouping:
    """A column, with the cuts of its numbers or the unit of its dates if those were given."""

    column: str
    cuts: tuple[float, ...] = ()
    unit: Unit | None = None

    @classmethod
    def of(cls, text: str) -> "Grouping":
        """From "race", "age=40,65" or "admitted=week". Any other ending is part of the name."""
        column, _, ending = text.rpartition("=")
        if column and (unit := next((it for it in UNITS if it == ending), None)):
            return cls(column, unit=unit)
        try:
            cuts = sorted({float(cut) + 0.0 for cut in ending.split(",")})
        except ValueError:
            return cls(text)
        return cls(column, tuple(cuts)) if column and all(map(isfinite, cuts)) else cls(text)


@dataclass(frozen=True)
class Asked:
    target: str | None
    predictions: str | None = None
    scores: str | None = None
    record: Record | None = None
    """The model, if it gives the predictions."""
    threshold: float | None = None
    positive: Label | None = None
    against: str | None = None
    by: tuple[Grouping, ...] = ()
    search: bool = False
    misses: Label | None = None
    period: Grouping | None = None
    max_error: float | None = None
    min_recall: Mapping[Label, float] = field(default_factory=dict)
    confidence: float = 0.95
    ignore: tuple[str, ...] = ()
    """Left out of the search. They are still read if something else needs them."""
    categorical: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    beside: Mapping[str, Any] = field(default_factory=dict)
    """The columns that were given as arrays."""
    doubts: tuple[str, ...] = ()
    """Raised while they were made."""

    def check(self) -> None:
        check_number("confidence", self.confidence, Real, above=0, below=1)
        check_number("threshold", self.threshold, Real, optional=True)
        check_number("max_error", self.max_error, Real, above=0, below=1, optional=True)
        for level in self.min_recall.values():
            check_number("min_recall", level, Real, above=0, below=1)
        has_columns = self.predictions is not None or self.scores is not None
        if has_columns == (self.record is not None):
            raise InputError("Give either a model, or its --predictions, its --scores or both.")
        if self.threshold is not None and (self.scores is None or self.predictions is not None):
            raise InputError("--threshold makes predictions from --scores, so give those alone.")
        predicts = self.record or self.predictions is not None or self.threshold is not None
        if not predicts and (self.search or self.period or self.against is not None):
            raise InputError(
                "--search, --period and --against count errors, and scores alone make none. "
                "Add --threshold or --predictions."
            )
        if bool(self.period) != (self.max_error is not None or bool(self.min_recall)):
            raise InputError("Monitoring needs --period together with --max-error or --min-recall.")
        if self.period and self.period.cuts:
            raise InputError(
                f"--period takes COLUMN or COLUMN=UNIT, with one of {', '.join(UNITS)}."
            )
        if self.scores is not None and self.scores in (self.predictions, self.against):
            raise InputError(f"Column {quoted(self.scores)} cannot be both scores and predictions.")

    def request(self) -> Request:
        """For the first reading, which settles the kinds that are still open."""
        model = self.record.model.request() if self.record else Request(reading=self.reading)
        groupings = (*self.by, *filter(None, [self.period]))
        kinds: dict[str, Kind | None] = dict.fromkeys(it.column for it in groupings)
        kinds |= dict.fromkeys(self.categorical, "text")
        roles: list[tuple[str | None, Kind | None]] = [(self.scores, None)]
        roles += [(self.predictions, "text"), (self.against, "text")]
        kinds |= {name: kind for name, kind in roles if name is not None}
        for name in (kinds.keys() - self.categorical) | (model.kinds.keys() - model.optional):
            if self.target and text_key(name, False) == text_key(self.target, False):
                raise InputError(f"Column {quoted(name)} is the target, so it can be nothing else.")
        kinds.pop(self.target or "", None)
        optional = model.optional.difference(kinds)
        kinds = {**model.kinds, **kinds, **model.kinds}
        needed = {text_key(name, False) for name in kinds}
        return Request(
            self.target,
            kinds,
            infer_others=self.search,
            optional=optional,
            ignore=tuple(it for it in self.ignore if text_key(it, False) not in needed),
            with_others=True,
            reading=model.reading,
            from_flags=self.record is None,
        )
