"""Signs that a column was not read as its writer meant. Each notice names its remedy."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.tables.cells import YEARS_FROM
from occamfit.tables.reading import PLAINLY, ColumnReading
from occamfit.tables.source import Cell, as_argument, quoted, written
from occamfit.tables.table import Column, Table, Target, ValueNotice
from occamfit.tables.text import TRUE_AND_FALSE

# These bound the work.
_MOST_CELLS, _MOST_ROWS = 1000, 10_000
_MANY_VALUES = 10
_SLIGHT = re.compile(r"(?<=\w)[.,;!]$|(?<=[^\W\d_])[-_ .](?=[^\W\d_])")
_FEWEST_ROWS, _ROWS_TO_A_CATEGORY, _MOST_SUBHEADINGS = 20, 4, 3
_FAR_YEAR = 2040  # Few tables look so far ahead, but many people were born in the 1940s.

_REPEATED = [float(digit * times) for digit in "789" for times in range(2, 8)]
_NINES = [9, 97, 98, 997, 998, 9997, 9998, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, *_REPEATED]
_NINES += np.array(_NINES, np.float32).tolist()  # As Stata holds 999.9
_DAYS = "0001-01-01 1753-01-01 1800-01-01 1899-12-30 1899-12-31 1900-01-01 1970-01-01"
_DAYS += " 2099-12-31 2999-12-31 9999-01-01 9999-12-31"
_SENTINELS = {
    "number": {*_NINES, *(-it for it in _NINES), -1, -7, -8},
    "date": set(np.array(_DAYS.split(), "datetime64[ms]").astype(float).tolist()),
}


def near_twins(name: str, spellings: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Categories, by key, that only a full stop, a hyphen or a space keeps apart."""
    seen: dict[str, str] = {}
    for key in sorted(spellings) if len(spellings) <= _MOST_CELLS else ():
        if (twin := seen.setdefault(_SLIGHT.sub("", key), key)) != key:
            both = " and ".join(quoted(spellings[it][0].strip()) for it in (twin, key))
            yield f"Column {quoted(name)}: {both} are two values. If meant as one, spell it so."
            return


def sentinels(column: Column, own: ColumnReading, from_model: bool) -> Iterator[str]:
    """Values such as -999 that lie far from the rest, and so may be codes for a gap."""
    if column.kind == "text" or own.levels or not len(column.values):
        return
    values, codes = column.values[:: len(column.values) // _MOST_ROWS + 1], _SENTINELS[column.kind]
    if codes.isdisjoint((np.fmin.reduce(values), np.fmax.reduce(values))):
        return
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    for inward in (slice(None), slice(None, None, -1)):
        if found := _outlying(distinct[inward], counts[inward], codes):
            shown = f"{_shown(found[0], column)} {own.unit}".strip()
            advice = f"add --also-na {as_argument(f'{column.name}={shown}')}"
            yield ValueNotice(
                f"Column {quoted(column.name)} has {shown}, far from its other values, and that is "
                "read as a value. If it marks a gap, "
                f"{'empty those cells' if from_model else advice}."
            )


def sentinel_labels(target: Target) -> Iterator[str]:
    if all(type(label) in (int, float) for label in target.classes):
        column = Column(target.name, "number", np.array(target.classes, float)[target.codes])
        yield from map(str, sentinels(column, PLAINLY, from_model=False))


def gap_among_codes(column: Column, gap_words: Mapping[str, int]) -> Iterator[str]:
    """NA may be North America, and Na is sodium."""
    others = [spellings[0].strip() for spellings in column.spellings[:_MOST_CELLS]]
    is_yes_or_no = any(set(column.categories) == set(pair) for pair in TRUE_AND_FALSE)
    are_codes = len(others) > 1 and all(re.fullmatch("[A-Z]{2,5}", it) for it in others)
    for word in gap_words:
        if word == "Na" or (word == "NA" and are_codes and not is_yes_or_no):
            yield (
                f"Column {quoted(column.name)}: {quoted(word)} is read as a gap. If it is a "
                'category, pass --na "", or --na with a list that lacks it.'
            )


def _outlying(distinct: Floats, counts: Indices, codes: set[float]) -> list[float]:
    """The codes that these values start with, if they stand apart."""
    values = distinct.tolist()
    for at, code in enumerate(values[:-2], start=1):
        if code not in codes:
            break
        step, span = abs(values[at] - code), abs(values[-1] - values[at])
        is_apart = step > span and (counts[at - 1] > 1 or abs(code) >= 99)
        is_only_negative = code < 0 <= values[at] and len(values) > _MANY_VALUES
        if is_apart or (is_only_negative and (step > 1 or counts[at - 1] > 3 * counts[at])):
            return list(values[:at])
    return []


def _shown(value: float, column: Column) -> str:
    if column.kind == "number":
        return written(value)
    return str(np.datetime64(int(value), "ms").astype("datetime64[D]"))


def two_digit_years(name: str, cells: Sequence[Cell], values: Sequence[float]) -> Iterator[str]:
    """Where they fall in two centuries, or far in the future."""
    short = [
        (value, cell)
        for cell, value in zip(cells, values, strict=True)
        if isinstance(cell, str) and not re.search(r"\d{4}", cell)
    ]
    if not short:
        return
    years = {
        cell: np.datetime64(int(it), "ms").item().year for it, cell in (min(short), max(short))
    }
    if min(years.values()) < 2000 <= max(years.values()) or max(years.values()) >= _FAR_YEAR:
        examples = " and ".join(f"{quoted(cell)} is in {year}" for cell, year in years.items())
        yield ValueNotice(
            f"Column {quoted(name)} has years of two digits, which are read as {YEARS_FROM} to "
            f"{YEARS_FROM + 99}: {examples}. If that is wrong, give the earliest possible year, "
            "as in --years-from 1920."
        )


def subheading_rows(table: Table) -> int:
    """How many of the first rows hold, in each column of a few categories, a word of their own."""
    if table.rows < _FEWEST_ROWS:
        return 0
    coded = [column.values for column in table.columns if column.kind == "text"]
    coded += [table.target.codes] if table.target else []
    measured = (column.values[0] for column in table.columns if column.kind != "text")
    if not all(map(np.isnan, measured)):
        return 0
    few = [it for it in coded if _ROWS_TO_A_CATEGORY * (it.max() + 1) <= table.rows and it[0] >= 0]
    for row in range(_MOST_SUBHEADINGS):
        if len(few) < 2 or any(np.count_nonzero(it == it[row]) > 1 for it in few):
            return row
    return _MOST_SUBHEADINGS
