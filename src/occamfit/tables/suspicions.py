"""Signs that a column was not read as its writer meant. Each notice names its remedy."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.tables.cells import (
    YEARS_FROM,
    Readings,
    date_readings,
    is_code,
    measurement_readings,
    plainly,
    split_unit,
    unit_key,
    without_limit,
)
from occamfit.tables.inference import first_unit
from occamfit.tables.reading import ColumnReading
from occamfit.tables.source import Cell, quoted, written
from occamfit.tables.table import Column, Table, ValueNotice
from occamfit.tables.text import some_of
from occamfit.tables.values import DIGIT

# These bound the work.
_MOST_CELLS, _MOST_ROWS = 1000, 10_000
# With no more values than this, "ward 3" or "2b" is a category like any other.
_FEW_VALUES = 10
_FEW_WORDS = 3
_SLIGHT = re.compile(r"(?<=\w)[.,;!]$|(?<=[^\W\d_])[-_ .](?=[^\W\d_])")
_LETTERED_CODE = re.compile(r"[^\W\d]{1,2}[-_]?[0-9.]+")  # Such as R09 or E11.9
_FEWEST_ROWS, _ROWS_TO_A_CATEGORY, _MOST_SUBHEADINGS = 20, 4, 3
_FAR_YEAR = 2040  # Few tables look so far ahead, but many people were born in the 1940s.

_REPEATED = [float(digit * times) for digit in "789" for times in range(2, 8)]
_NINES = [9, 97, 98, 997, 998, 9997, 9998, 99.9, 99.99, 999.9, 999.99, 9999.9, *_REPEATED]
_DAYS = "0001-01-01 1753-01-01 1800-01-01 1899-12-30 1899-12-31 1900-01-01 1970-01-01"
_DAYS += " 2099-12-31 2999-12-31 9999-01-01 9999-12-31"
_SENTINELS = {
    "number": {*_NINES, *(-it for it in _NINES), -1, -7, -8},
    "date": set(np.array(_DAYS.split(), "datetime64[ms]").astype(float).tolist()),
}


def numbers_as_categories(column: Column) -> Iterator[str]:
    """For a column that was inferred to be categories, though most of its cells hold numbers."""
    step = len(column.categories) // _MOST_CELLS + 1
    cells = [spellings[0].strip() for spellings in column.spellings[::step]]
    with_digit = [cell for cell in cells if DIGIT.search(cell)]
    if len(with_digit) < 2 or 2 * len(with_digit) < len(cells):
        return
    counts = np.bincount(column.values + 1, minlength=len(column.categories) + 1)[1::step]
    reason = _marked_numbers(cells, column.name) or _words_among(
        dict(zip(cells, counts.tolist(), strict=True)), column.name
    )
    if not reason and sum(not _LETTERED_CODE.fullmatch(it) for it in with_digit) > _FEW_VALUES:
        reason = (
            f"most of its cells hold a number, but with something more, as in "
            f"{quoted(with_digit[len(with_digit) // 2])}. If they are measurements or dates, "
            "write them plainly. If not, --categorical says so."
        )
    if reason:
        yield f"Column {quoted(column.name)} is read as categories: {reason}"


def _marked_numbers(cells: Sequence[str], name: str) -> str:
    """Why nearly all cells are numbers to a person, but not to the reader."""
    numbers = [cell for cell in cells if measurement_readings(cell, None, limits=True)]
    if len(cells) - len(numbers) > min(_FEW_WORDS, len(numbers) - 1):
        return ""
    flag = f"--numeric {quoted(name)}"
    units = {unit_key(split_unit(without_limit(cell))[1]): cell for cell in numbers}
    is_measured = len(numbers) > _FEW_VALUES or any(" " in cell for cell in units.values())
    if len(units.keys() - {""}) > 1:
        examples = some_of([quoted(cell) for unit, cell in units.items() if unit], _FEW_WORDS)
        return f"it mixes units, as in {examples}. Convert them to one." * is_measured
    limits = [cell for cell in numbers if not measurement_readings(cell, None, limits=False)]
    if 0 < len(limits) < len(numbers):
        return f"{quoted(limits[0])} is a limit, not a value. {flag} reads it as that number."
    if len(units) > 1 and is_measured:
        examples = " and ".join(map(quoted, units.values()))
        return f"only some cells have a unit, as in {examples}. {flag} reads them all in it."
    if code := next((cell for cell in numbers if is_code(split_unit(cell)[0])), None):
        return (
            f"{quoted(code)} has a leading zero, as codes do. If they are amounts, {flag} reads "
            "them as numbers."
        )
    return ""


def _words_among(counts: dict[str, int], name: str) -> str:
    unit = first_unit(counts) if len(counts) > _FEW_VALUES else ""
    as_number = partial(measurement_readings, unit=unit, limits=False)
    readers: dict[str, Callable[[str], Readings]] = {"number": as_number, "date": date_readings}
    for kind, read in readers.items():
        words = {cell: count for cell, count in counts.items() if not read(cell)}
        strays, typed = sum(words.values()), len(counts) - len(words)
        is_most = 2 * strays < sum(counts.values())
        if words and (is_most or typed > max(2, len(words))):
            word = max(words, key=words.__getitem__)
            return (
                f"{'most' if is_most else 'many'} cells are {kind}s, but {strays:,} are not, such "
                f"as {quoted(word)}. If that marks a gap, add --also-na {quoted(f'{name}={word}')}."
            )
    return ""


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
            advice = f"add --also-na {quoted(f'{column.name}={shown}')}"
            yield ValueNotice(
                f"Column {quoted(column.name)} has {shown}, far from its other values, and that is "
                f"read as a {column.kind}. If it marks a gap, "
                f"{'empty those cells' if from_model else advice}."
            )


def _outlying(distinct: Floats, counts: Indices, codes: set[float]) -> list[float]:
    """The codes that these values start with, if they stand apart."""
    values = distinct.tolist()
    for at, code in enumerate(values[:-2], start=1):
        if code not in codes:
            break
        step, span = abs(values[at] - code), abs(values[-1] - values[at])
        is_apart = step > span and (counts[at - 1] > 1 or abs(code) >= 99)
        is_only_negative = code < 0 <= values[at] and len(values) > _FEW_VALUES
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
    ends = min(short), max(short)
    first, last = (np.datetime64(int(value), "ms").item().year for value, _ in ends)
    if first < 2000 <= last or last >= _FAR_YEAR:
        yield ValueNotice(
            f"Column {quoted(name)} has years of two digits, which are read as {YEARS_FROM} to "
            f"{YEARS_FROM + 99}: {quoted(ends[0][1])} is in {first} and {quoted(ends[1][1])} in "
            f"{last}. --years-from 1930 would read them as 1930 to 2029."
        )


def limits_read(name: str, cells: Sequence[Cell]) -> Iterator[str]:
    limits = [it for it in cells if isinstance(it, str) and without_limit(it) != plainly(it)]
    if limits:
        yield f"Column {quoted(name)}: a limit, such as {quoted(min(limits))}, is read as a value."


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
