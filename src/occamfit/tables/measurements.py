"""Notices about numbers that come with a unit, a limit or other marks."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from occamfit.tables.cells import (
    Readings,
    date_readings,
    is_code,
    measurement_readings,
    plainly,
    split_unit,
    symbol_in,
    unit_key,
    without_limit,
)
from occamfit.tables.inference import first_unit
from occamfit.tables.reading import ColumnReading
from occamfit.tables.source import Cell, as_argument, quoted
from occamfit.tables.table import Column, ValueNotice
from occamfit.tables.text import some_of
from occamfit.tables.values import DIGIT

_MOST_CELLS = 1000  # This bounds the work.
# With no more values than this, "ward 3" or "2b" is a category like any other.
_FEW_VALUES = 10
_FEW_WORDS = 3
_LETTERED_CODE = re.compile(r"[^\W\d]{1,2}[-_]?[0-9.]+")  # Such as R09 or E11.9


def measurement_notices(
    name: str, cells: Sequence[Cell], own: ColumnReading, of_model: bool
) -> Iterator[str]:
    """For a column that is read as numbers."""
    texts, column = [cell for cell in cells if isinstance(cell, str)], f"Column {quoted(name)}"
    symbols = {symbol_in(text): text for text in texts if text.strip("0., ")}
    if len(symbols.keys() - {""}) > 1 or symbols.keys() == {"", "%"}:
        examples = some_of(sorted(map(quoted, symbols.values())), _FEW_WORDS)
        yield ValueNotice(
            f"{column} mixes units, as in {examples}. 12% is read as 0.12, and a currency's sign "
            "is dropped. Write them in one way."
        )
    if own.numeric and (limits := [it for it in texts if without_limit(it) != plainly(it)]):
        yield f"{column}: a limit, such as {quoted(min(limits))}, is read as a value."
    if not own.unit:
        return
    units = {split_unit(without_limit(text))[1] for text in texts}
    if other := min(
        (it for it in units if it != own.unit and it.lower() == own.unit.lower()), default=""
    ):
        yield ValueNotice(f"{column}: {quoted(other)} is taken for the unit {quoted(own.unit)}.")
    if not of_model and ("" in units or len(texts) < len(cells)):
        yield f"{column}: cells with no unit are taken to be in {quoted(own.unit)}."
    elif not of_model and len(cells) <= _FEW_VALUES:
        yield (
            f"{column} is read as numbers with the unit {quoted(own.unit)}. If they are "
            "categories, --categorical says so."
        )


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
    flag = f"--numeric {as_argument(name)}"
    units = {unit_key(split_unit(without_limit(cell))[1]): cell for cell in numbers}
    is_measured = len(numbers) > _FEW_VALUES or any(" " in cell for cell in units.values())
    if len(units.keys() - {""}) > 1:
        examples = some_of([quoted(cell) for unit, cell in units.items() if unit], _FEW_WORDS)
        return f"it mixes units, as in {examples}. Write them in one, or in none." * is_measured
    limits = [cell for cell in numbers if not measurement_readings(cell, None, limits=False)]
    if 0 < len(limits) < len(numbers):
        return f"{quoted(limits[0])} is a limit, not a value. {flag} reads it as that number."
    if len(units) > 1 and is_measured:
        examples = " and ".join(map(quoted, units.values()))
        is_usual = 2 * sum(bool(split_unit(cell)[1]) for cell in numbers) > len(numbers)
        remedy = f"{flag} reads them all in it." if is_usual else "Write them all as plain numbers."
        return f"only some cells have a unit, as in {examples}. {remedy}"
    if len(numbers) == len(cells) > _FEW_VALUES and (unit := first_unit(cells)):
        return f"{quoted(unit)} may be a unit or part of a code. {flag} reads them as numbers."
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
            flag = f"--also-na {as_argument(f'{name}={word}')}"
            return (
                f"{'most' if is_most else 'many'} cells are {kind}s, but {strays:,} are not, such "
                f"as {quoted(word)}. If that marks a gap, add {flag}. "
                "If they are all categories, --categorical says so."
            )
    return ""
