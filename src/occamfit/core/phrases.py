"""A column's values as a model prints them."""

import re

from occamfit.core.rounding import number_text
from occamfit.tables.cells import LARGEST
from occamfit.tables.reading import ColumnReading

# What joins categories, or conditions, in a phrase.
_PUNCTUATION = re.compile(r'[,;{}"]|\s(?:and|or)\s|\Amissing\Z', re.IGNORECASE)


def category_text(name: str) -> str:
    """Quoted if it could be taken for two categories, or for part of the phrase around it."""
    return '"' + name.replace('"', '""') + '"' if _PUNCTUATION.search(name) else name


def value_text(value: float, own: ColumnReading) -> str:
    """A number with its unit, or the ordered level that it stands for."""
    if value in range(1, len(own.levels) + 1):
        return category_text(own.levels[int(value) - 1].strip())
    if abs(value) == LARGEST:
        return "∞" if value > 0 else "-∞"
    return f"{number_text(value)} {own.unit}".rstrip()


def order_text(name: str, own: ColumnReading) -> str:
    return f"{name} is ordered: {' < '.join(category_text(it.strip()) for it in own.levels)}."
