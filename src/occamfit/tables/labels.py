"""The target column to class codes."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from occamfit.tables import limits
from occamfit.tables.cells import number_readings
from occamfit.tables.columns import ColumnParser
from occamfit.tables.source import Cell, Factorized, Unparsed, quoted
from occamfit.tables.suspicions import near_twins
from occamfit.tables.table import MISSING, Target, recode
from occamfit.tables.text import Label, plural, some_of

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_CONTINUOUS = (
    "is not a whole number, so the target looks continuous (Unknown label type: continuous). "
    "A classifier needs classes: group the values first."
)


def read_target(parser: ColumnParser, name: str, column: Unparsed, declared: bool) -> Target:
    """The labels of the rows that have one. Tells the parser which rows those are."""
    if not isinstance(column, Factorized) and column.dtype.kind == "f":
        # Refuse a continuous target before making a Python object of each of its values.
        fractional = np.flatnonzero(np.floor(column) < column)[:1]
        if fractional.size and not declared:
            codes = np.where(np.arange(len(column)) == fractional[0], 0, MISSING).astype(np.int32)
            raise parser.fault(Factorized(column[fractional].tolist(), codes), 0, name, _CONTINUOUS)
    cells, keys = parser.without_gaps(Factorized.of(column), name, position=None)
    if not declared and (cell := _fractional(cells.distinct, parser.source.typed)) is not None:
        raise parser.fault(cells, cell, name, _CONTINUOUS)
    advice = "Is it the right column?"
    limits.check(len(set(keys)), limits.CLASSES, f"The target {quoted(name)}", "classes", advice)

    label_of = _labels(parser, cells, keys, name)
    classes = tuple(sorted(label_of.values()))
    code_of = {label: code for code, label in enumerate(classes)}
    codes = recode(cells.codes, [code_of[label_of[key]] for key in keys])
    if (codes == MISSING).any():
        parser.rows = np.flatnonzero(codes != MISSING)
        codes = codes[parser.rows]
    return Target(name, codes, classes)


def unlabelled_notice(rows: int, target: Target) -> str:
    return f"{plural(rows, 'row has', 'rows have')} no label in {quoted(target.name)}: left out."


def gap_words_notice(parser: ColumnParser, name: str) -> Iterator[str]:
    """A word such as NA may be a class: North America, or no answer."""
    words = parser.gaps.words[name].most_common()
    if words:
        counts = some_of([f"{quoted(word)} in {plural(n, 'row')}" for word, n in words], 3)
        yield (
            f"The target {quoted(name)} has a word for a gap: {counts}. To keep it as a class, "
            'pass --na "", or --na with a list that lacks it. In Python, rename the class.'
        )


def _labels(
    parser: ColumnParser, cells: Factorized, keys: list[str], name: str
) -> dict[str, Label]:
    types = set(map(type, cells.distinct))
    typed = parser.source.typed
    if typed and types in ({bool}, {int}, {float}):
        pairs = zip(keys, cells.distinct, strict=True)
        return {key: cell for key, cell in pairs if isinstance(cell, int | float)}
    if (not typed or types <= {int, float}) and all(map(_INTEGER.fullmatch, keys)):
        return {key: int(key) for key in keys}
    spellings = parser.spellings(cells, keys, name)
    parser.notices += near_twins(name, spellings)
    commonest = {key: each[0] for key, each in spellings.items()}
    return {key: text if typed else text.strip() for key, text in commonest.items()}


def _fractional(cells: Sequence[Cell], typed: bool) -> int | None:
    """A label that is a fraction or infinite. In a text file, only if all labels are numbers."""
    first = None
    for position, cell in enumerate(cells):
        if isinstance(cell, str) and not typed:
            values = list(number_readings(cell).values())
            if cell.strip().lower().lstrip("+-") == "inf":
                values = [math.inf]
            if not values:
                return None
        else:
            values = [cell] if isinstance(cell, float) else []
        if first is None and not all(value.is_integer() for value in values):
            first = position
    return first
