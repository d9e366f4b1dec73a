"""What every form of model has in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Integers, Mask
from occamfit.core.codes import Term, choice
from occamfit.core.conditions import Condition, OneOf
from occamfit.core.forms import load_forms
from occamfit.core.frequencies import Frequencies, RowSet
from occamfit.core.header import Header
from occamfit.core.phrases import order_text
from occamfit.tables.frames import read_frame
from occamfit.tables.table import InputError, Request, Table
from occamfit.tables.text import Label, plural

Uses = Mapping[str, Collection[str]]

FORMS: dict[str, type["Model"]] = {}


@dataclass(frozen=True, eq=False)
class Ranking:
    """How a model of risks orders its outcomes."""

    event: Label
    """The class whose risk it is."""
    scores: Integers
    """For each outcome. The AUC is that of these."""
    risks: Floats
    """For each outcome, an estimate that never falls as the score rises."""
    bands: tuple[range, ...]
    """The outcomes in each band, in order."""

    def bands_of(self, outcomes: Indices) -> Indices:
        return np.searchsorted([band.stop for band in self.bands], outcomes, side="right")


@dataclass(frozen=True, repr=False)
class Model(ABC):
    """Plain, frozen data that predicts and prints itself.

    A form names classes by label, never by position, so that the header can gain classes.
    """

    form: ClassVar[str]
    """Its name in a model file."""
    noun: ClassVar[str]
    size_unit: ClassVar[tuple[str, str]] = "part", "parts"
    prior: ClassVar[float] = 0.0
    """Its share of the weight that all codes have together. Without one it has no code."""
    schema: ClassVar[Mapping[str, Any] | None] = None
    """The JSON Schema of its `model` object, unless `model.schema.json` has it."""
    holds_rows: ClassVar[bool] = False
    """Whether the model, and so its file, contains rows of the user's data."""
    is_wrapped: ClassVar[bool] = False
    """Whether it is another library's object, which reads X in its own way and has no file."""

    header: Header

    def __init_subclass__(cls) -> None:
        if vars(cls).keys() & {"form", "prior"}:
            # Were the shares to pass 1, every all-rows certificate would be false.
            if cls.form in FORMS or cls.prior + sum(it.prior for it in FORMS.values()) > 1:
                raise TypeError(f"The name or the prior of the form {cls.form!r} is taken.")
            FORMS[cls.form] = cls

    @property
    def size(self) -> int:
        """In `size_unit`."""
        return 1

    @abstractmethod
    def uses(self) -> Uses:
        """The columns that predictions read, each with the keys of the categories it names."""

    @abstractmethod
    def classify(self, table: Table) -> Indices:
        """Each row's class, as a position in `header.classes`. Other rows have no say in it."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The fields of the file's `model` object, beside `form`."""

    @classmethod
    @abstractmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        """From fields that fit the schema. Raises InputError for what the schema cannot see."""

    @abstractmethod
    def __str__(self) -> str:
        """The model for a person to read, safe to print in a terminal."""

    @property
    def footnote(self) -> list[str]:
        """What its conditions' phrases leave unsaid."""
        return []

    @property
    def order_notes(self) -> list[str]:
        """The levels of each ordered column in use, without which a threshold cannot be read."""
        owns = {name: self.header.reading.of(name) for name in self.uses()}
        return [order_text(name, own) for name, own in owns.items() if own.levels]

    @property
    def referral_note(self) -> list[str]:
        """Which rows it refers, if it is a model that may."""
        if (referred := self.referred) is None:
            return []
        which = "every row" if referred.all() else self.referral_text if referred.any() else ""
        return [f"It refers {which or 'no row'}."]

    def __repr__(self) -> str:
        size = plural(self.size, *self.size_unit)
        return f"<{self.noun} for {self.header.target!r}: {size}; print it to read it>"

    def probabilities(self, table: Table) -> Floats:
        return np.eye(len(self.header.classes))[self.classify(table)]

    def two_shares(self, label: Label, other: Label, risks: Floats) -> Floats:
        """Every class's probability, from that of the first of the two that the model answers."""
        shares = np.zeros((len(risks), len(self.header.classes)))
        shares[:, self.header.class_index(label)] = risks
        shares[:, self.header.class_index(other)] = 1 - risks
        return shares

    def explain(self, table: Table) -> list[str]:
        """For each row, in words, why it gets its class."""
        raise InputError(f"A model of the form {self.form!r} cannot explain its predictions.")

    def explain_with_gaps(self, table: Table) -> list[str]:
        """The same, but a row with a gap where the model saw none is told where that went."""
        sentences = self.explain(table)
        gaps = [table.by_name[name].gaps() for name in self._without_gaps()]
        rows = np.flatnonzero(np.any(gaps, axis=0))
        if len(rows):
            told = replace(self, header=self.header.with_gaps).explain(table.take(rows))
            for row, sentence in zip(rows.tolist(), told, strict=True):
                sentences[row] = sentence
        return sentences

    def outcomes(self, table: Table) -> Indices:
        """Where each row ends up: at its rule if the model has rules, or else at its class."""
        return self.classify(table)

    def outcome_classes(self) -> Indices:
        return np.arange(len(self.header.classes))

    def row_sets(self) -> Iterable[RowSet]:
        """The sets of rows whose frequencies `describe` needs."""
        return ()

    def describe(self, frequencies: Frequencies) -> list[Term]:
        """The message that tells this model from the others of its form."""
        raise NotImplementedError

    def code(self, frequencies: Frequencies) -> list[Term]:
        """All that the all-rows bound charges for."""
        return [self.form_term(), *self.describe(frequencies)]

    def form_term(self) -> Term:
        if not self.prior:
            raise InputError(
                f"This model, of the form {self.form!r}, is too large for an all-rows bound. "
                "Certify it on rows that it has never seen, with --fresh (fresh=True)."
            )
        load_forms()  # Only then have all shares of the prior been checked against each other.
        return choice("form", self.prior)

    def with_counts(self, counts: Integers, frozen: bool) -> Self:
        """With what it estimates from its fitting rows, by outcome and then by class.

        If it is `frozen`, the rows are fresh, and may change nothing that a statement is about.
        """
        return self

    @property
    def rule_ids(self) -> Sequence[int]:
        """What the file calls each rule. A form that has rules defines the next three as well."""
        return ()

    def rule_text(self, index: int) -> str:
        raise NotImplementedError

    def rule_codes(self, frequencies: Frequencies) -> Iterator[tuple[float, int]]:
        """For each rule, ln(1/W) and the pointers of a message that names it alone."""
        raise NotImplementedError

    def rule_counts(self) -> list[tuple[int, ...]]:
        """For each rule, the fitting rows of each class that it covered."""
        raise NotImplementedError

    @property
    def ranking(self) -> Ranking | None:
        """A form that has one defines the next three as well."""
        return None

    def band_text(self, index: int) -> str:
        raise NotImplementedError

    def band_codes(self, frequencies: Frequencies) -> Iterator[tuple[float, int]]:
        """For each band, ln(1/W) and the pointers of a message that names it and the event."""
        raise NotImplementedError

    def ranking_code(self, frequencies: Frequencies) -> list[Term]:
        """A message that gives the order of any two rows, and the event."""
        raise NotImplementedError

    def with_decisions(self, answers: Indices, referred: Mask | None) -> Self:
        """With these classes for its outcomes, and referring those. The outcomes stay the same.

        A form that has this defines the next four as well.
        """
        raise NotImplementedError

    def cut_text(self, label: Label) -> str:
        """Which rows get this class, if it ranks rows and not all or none of them do."""
        raise NotImplementedError

    @property
    def referred(self) -> Mask | None:
        """Whether it leaves each outcome undecided. None if it was never asked to refer."""
        return None

    @property
    def referral_text(self) -> str:
        """Words to follow "It refers", if it refers some outcomes and not all."""
        raise NotImplementedError

    def referral_term(self) -> Term:
        """What names the referred outcomes, once the rest of the model is known."""
        raise NotImplementedError

    @classmethod
    def implied(cls, fields: Mapping[str, Any]) -> tuple[list[Mapping[str, Any]], list[Label]]:
        """The conditions and labels of a model written by hand, from which its header follows."""
        raise InputError(f'the form "{cls.form}" needs "columns" and "classes"')

    def predict(self, X: Any) -> NDArray[Any]:
        return np.array(self.header.classes)[self.classify(self.table_of(X))]

    def predict_proba(self, X: Any) -> Floats:
        return self.probabilities(self.table_of(X))

    def decides(self, X: Any) -> Mask:
        table = self.table_of(X)
        if (referred := self.referred) is None:
            return np.ones(table.rows, dtype=np.bool_)
        return ~referred[self.outcomes(table)]

    def table_of(self, X: Any) -> Table:
        return X if isinstance(X, Table) else read_frame(X, self.request())

    def request(self) -> Request:
        """How to read a table for this model. Columns that it does not use may be absent."""
        kinds = {column.name: column.kind for column in self.header.columns}
        unused = frozenset(kinds.keys() - self.uses().keys())
        return Request(
            kinds=kinds, infer_others=False, optional=unused, reading=self.header.reading
        )

    def with_header(self, header: Header) -> Self:
        """The same predictor. The classes may be more, or spelled and ordered in another way."""
        return replace(self, header=header)

    def seen_in(self, table: Table) -> Self:
        """The same predictor, with the table's spellings of its categories in the header."""
        uses, reading = self.uses(), self.header.reading
        columns = tuple(
            column.seen_in(table.by_name[column.name], uses[column.name], reading)
            if column.name in uses
            else column
            for column in self.header.columns
        )
        return replace(self, header=replace(self.header, columns=columns))

    def count_unlisted(self, table: Table) -> dict[str, int]:
        """For each column in use, the rows whose category the header does not list."""
        counts = {}
        for name in self.uses():
            column = table.by_name[name]
            if column.kind == "text":
                listed = set(map(self.header.key, self.header.by_name[name].spellings))
                new = [code for key, code in column.code_of.items() if key not in listed]
                counts[name] = int(np.isin(column.values, new).sum())
        return counts

    def count_new_gaps(self, table: Table) -> dict[str, int]:
        """For each column in use that had no gaps, the rows that have one."""
        return {name: int(table.by_name[name].gaps().sum()) for name in self._without_gaps()}

    def _without_gaps(self) -> list[str]:
        return [name for name in self.uses() if self.header.by_name[name].has_gaps is False]


def class_shares(counts: Sequence[int], answer: int, classes: int, by_majority: bool) -> Floats:
    """From the fitting rows by class, of a leaf or prototype that gives the class `answer`."""
    if len(counts) != classes or not any(counts):
        return np.eye(1, classes, answer).ravel()
    votes = np.array(counts, dtype=np.float64)
    lead, noise = votes.max() - votes[answer], np.sqrt(votes.max() + votes[answer])
    # That class wins a near tie, so that probabilities and predictions agree.
    if by_majority and votes.argmax() != answer and lead <= 2 * noise:
        votes[answer] = votes.max() * (1 + 1e-6)
    votes /= votes.sum()
    return votes


def check_two_classes(header: Header, noun: str) -> None:
    if (classes := len(header.classes)) > 2:
        # scikit-learn's checks look for the first sentence.
        raise InputError(
            f"Only binary classification is supported. A {noun} is about one event, but "
            f"{header.target!r} has {classes:,} classes. Recode it as two, or use an ordinary tree."
        )


def check_whole(subject: str, numbers: Iterable[float]) -> None:
    """A file, and a code, can hold no others. An infinity stands for an open end."""
    if (odd := next((it for it in numbers if it != np.floor(it)), None)) is not None:
        raise InputError(f"{subject} must be whole numbers; got {odd}.")


def uses_of(conditions: Iterable[Condition]) -> dict[str, set[str]]:
    uses: dict[str, set[str]] = {}
    for condition in conditions:
        named = uses.setdefault(condition.column, set())
        if isinstance(condition, OneOf):
            named.update(condition.categories)
    return uses
