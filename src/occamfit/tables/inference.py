"""Which kind a column has, judging by its cells."""

import re
from collections.abc import Iterable, Mapping

from occamfit.tables.cells import (
    date_readings,
    is_code,
    measurement_readings,
    split_unit,
    unit_key,
)
from occamfit.tables.reading import ColumnReading
from occamfit.tables.source import Cell, Factorized
from occamfit.tables.table import Column, Kind
from occamfit.tables.values import DIGIT, ValueParser

_MOST_WORDS, _FEWEST_VALUES = 3, 20


def infer(
    cells: Factorized, parsers: Mapping[Kind, ValueParser], own: ColumnReading
) -> tuple[Kind, list[dict[str, float]]]:
    """The kind that every cell has, or that all but a few strays have. Also the readings."""
    if not cells.distinct:
        return "number", []
    texts = [cell for cell in cells.distinct if isinstance(cell, str)]
    only_words = len(texts) == len(cells.distinct) and not any(map(DIGIT.search, texts))
    if only_words or any(map(is_code, texts)):
        return "text", []
    counts = cells.counts().tolist()
    filled = sum(counts)
    for kind, parser in parsers.items():
        readings, strays = [], 0
        for cell, count in zip(cells.distinct, counts, strict=True):
            readings.append(parser.readings(cell, own))
            strays += 0 if readings[-1] else count
            if 2 * strays >= filled:
                break
        else:
            # So few that they are more likely slips than categories, as docs/tables.md says.
            few_words = readings.count({}) <= _MOST_WORDS and len(readings) > _FEWEST_VALUES
            if strays <= max(2, filled // 10) or few_words:
                return kind, readings
    return "text", []


def first_unit(texts: Iterable[str]) -> str:
    return next(filter(None, (split_unit(text)[1] for text in texts)), "")


def common_unit(cells: Iterable[Cell]) -> str:
    """The unit that follows the number in every cell, or none."""
    spellings: set[str] = set()
    for cell in cells:
        number, unit = split_unit(cell) if isinstance(cell, str) else ("", "")
        if not unit or is_code(number) or not measurement_readings(number, "", False):
            return ""
        if re.search(r"[0-9][a-zA-Z]$", str(cell).strip()):  # More often a seat or a stage
            return ""
        if spellings and unit not in spellings and unit_key(unit) != unit_key(max(spellings)):
            return ""
        spellings.add(unit)
    return max(spellings, default="")


def could_be_typed(column: Column, even_codes: bool = False) -> bool:
    """Whether this column of categories might, by these cells alone, be one of numbers or dates.

    A code such as 007 is never inferred to be a number, and nor is a column in which only some
    cells have the unit. But a model file can say that they are.
    """
    if column.kind != "text":
        return False
    keys = column.categories
    unit = first_unit(keys) if even_codes else common_unit(keys)
    are_numbers = all(measurement_readings(key, unit, limits=False) for key in keys)
    are_numbers = are_numbers and (even_codes or not any(map(is_code, keys)))
    return are_numbers or all(map(date_readings, keys))
