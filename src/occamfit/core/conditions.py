"""The yes-or-no questions that a model can ask about one cell."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

from occamfit.arrays import Mask
from occamfit.core.header import Header
from occamfit.core.phrases import category_text, value_text
from occamfit.tables.table import MISSING, Column, InputError, Kind, Rows

ALL_ROWS = slice(None)
_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d(\.\d{3})?)?)?)?)?)?", re.ASCII)


@dataclass(frozen=True)
class AtMost:
    """A number is at most the threshold. `missing` is the answer for a gap."""

    column: str
    threshold: float
    missing: bool = False

    def __post_init__(self) -> None:
        if not math.isfinite(self.threshold):
            raise InputError(f"The threshold on {self.column!r} must be a finite number.")

    @property
    def limit(self) -> float:
        """The largest cell that answers "yes"."""
        return self.threshold


@dataclass(frozen=True)
class Below(AtMost):
    """A number is less than the threshold. Only a risk score's code can name this."""

    @property
    def limit(self) -> float:
        return math.nextafter(self.threshold, -math.inf)


@dataclass(frozen=True)
class Until:
    """A date falls in or before a period, written as the start of an ISO date: "2024-03"."""

    column: str
    period: str
    missing: bool = False

    def __post_init__(self) -> None:
        try:
            valid = _PERIOD.fullmatch(self.period) and self.start < self.end
        except ValueError:
            valid = False
        if not valid:
            raise InputError(f"{self.period!r} on {self.column!r} is not the start of an ISO date.")

    @property
    def unit(self) -> str:
        return np.datetime_data(np.datetime64(self.period).dtype)[0]

    @property
    def start(self) -> int:
        """The period's first millisecond."""
        return _milliseconds(np.datetime64(self.period))

    @property
    def end(self) -> int:
        """The first millisecond after the period."""
        return _milliseconds(np.datetime64(self.period) + 1)

    @property
    def limit(self) -> float:
        return self.end - 1


@dataclass(frozen=True)
class OneOf:
    """A category is in a set of keys. Any other category, seen before or not, gives "no"."""

    column: str
    categories: tuple[str, ...]
    missing: bool = False

    def __post_init__(self) -> None:
        if not self.categories:
            raise InputError(f"The set of categories on {self.column!r} is empty.")
        object.__setattr__(self, "categories", tuple(sorted(set(self.categories))))


@dataclass(frozen=True)
class IsMissing:
    column: str
    missing: ClassVar[bool] = True


Condition = AtMost | Until | OneOf | IsMissing
Path = tuple[tuple[Condition, bool], ...]
"""Conditions, each with its answer."""

KIND_OF_TEST: dict[str, Kind] = {
    "at_most": "number",
    "below": "number",
    "until": "date",
    "in": "text",
}
_AS_A_GAP = {"number": "above any threshold", "date": "after any date", "text": "a new category"}


def holds(condition: Condition, column: Column, rows: Rows = ALL_ROWS) -> Mask:
    """The answer on each of these rows."""
    values = column.values[rows]
    answers: Mask
    if isinstance(condition, IsMissing):
        answers = values == MISSING if column.kind == "text" else np.isnan(values)
    elif isinstance(condition, OneOf):
        codes = [column.code_of[key] for key in condition.categories if key in column.code_of]
        answers = np.isin(values, [*codes, MISSING] if condition.missing else codes)
    else:
        answers = ~(values > condition.limit) if condition.missing else values <= condition.limit
    return answers


def phrase(condition: Condition, answer: bool, header: Header) -> str:
    """In words, the rows that give this answer."""
    name = condition.column
    if isinstance(condition, IsMissing):
        return f"{name} is missing" if answer else f"{name} is not missing"
    words = f"{name} {comparison(condition, answer, header)}"
    if not mentions_gaps(condition, answer, header):
        return words
    # Without the comma, "≠ red or missing" would read as "neither".
    return f"{words}{',' * (isinstance(condition, OneOf) and not answer)} or missing"


def mentions_gaps(condition: Condition, answer: bool, header: Header) -> bool:
    """Where a column had no gaps, their usual way is left to `gap_footnote`."""
    had_none = header.by_name[condition.column].has_gaps is False
    return condition.missing == answer and (condition.missing or not had_none)


def gap_footnote(conditions: Iterable[Condition], header: Header) -> list[str]:
    """One sentence, if the phrases of these conditions leave anything unsaid."""
    unsaid = (it.column for it in conditions if not mentions_gaps(it, it.missing, header))
    kinds = {header.by_name[name].kind for name in unsaid}
    ways = " or as ".join(words for kind, words in _AS_A_GAP.items() if kind in kinds)
    return [f"Unless stated, a missing value counts as {ways}."] if ways else []


def comparison(condition: AtMost | Until | OneOf, answer: bool, header: Header) -> str:
    """The part of a phrase that follows the column's name, gaps aside."""
    if isinstance(condition, AtMost):
        signs = "≥<" if isinstance(condition, Below) else ">≤"
        own, threshold = header.reading.of(condition.column), condition.threshold
        if own.levels:
            threshold = (math.ceil if isinstance(condition, Below) else math.floor)(threshold)
        return f"{signs[answer]} {value_text(threshold, own)}"
    if isinstance(condition, Until):
        moment = np.datetime_as_string(np.datetime64(condition.end, "ms"), unit="auto")
        return f"{'before' if answer else 'on or after'} {str(moment).replace('T', ' ')}"
    names = [category_text(header.spelling(condition.column, it)) for it in condition.categories]
    if len(names) == 1:
        return f"{'=' if answer else '≠'} {names[0]}"
    return f"{'in' if answer else 'not in'} {{{', '.join(names)}}}"


def condition_to_json(condition: Condition, header: Header) -> dict[str, Any]:
    test: dict[str, Any]
    match condition:
        case IsMissing():
            return {"column": condition.column, "is_missing": True}
        case AtMost():
            key = "below" if isinstance(condition, Below) else "at_most"
            test = {key: float(condition.threshold) + 0.0}
        case Until():
            test = {"until": condition.period}
        case OneOf():
            test = {"in": [header.spelling(condition.column, key) for key in condition.categories]}
    return {"column": condition.column, **test, "missing": "yes" if condition.missing else "no"}


def condition_from_json(fields: Mapping[str, Any], header: Header) -> Condition:
    name, missing = fields["column"], fields.get("missing") == "yes"
    if name not in header.by_name:
        raise InputError(f"A condition tests {name!r}, which is not among the columns.")
    kind = header.by_name[name].kind
    for test, needed in KIND_OF_TEST.items():
        if test in fields and kind != needed:
            raise InputError(f'"{test}" needs a {needed} column, but {name!r} is {kind}.')
    if "at_most" in fields:
        return AtMost(name, float(fields["at_most"]), missing)
    if "below" in fields:
        return Below(name, float(fields["below"]), missing)
    if "until" in fields:
        return Until(name, fields["until"], missing)
    if "in" in fields:
        return OneOf(name, tuple(header.key(category) for category in fields["in"]), missing)
    return IsMissing(name)


def _milliseconds(moment: np.datetime64) -> int:
    return int(moment.astype("datetime64[ms]").astype(np.int64))


def simplified(path: Path) -> Path:
    """The same rows, by the tightest limits, and with gaps only where they can get through."""
    no_gaps = {test.column for test, answer in path if test.missing != answer}
    kept: dict[object, tuple[Condition, bool]] = {}
    for test, answer in path:
        if not isinstance(test, IsMissing) and test.column in no_gaps:
            test = replace(test, missing=not answer)
        if isinstance(test, AtMost | Until):
            rival, _ = kept.get((test.column, answer), (test, answer))
            tightest = (min if answer else max)(rival, test, key=attrgetter("limit"))
            kept[test.column, answer] = tightest, answer
        else:
            kept[test, answer] = test, answer
    return tuple(kept.values())
