"""Ordered levels that were listed from the rows, and not in advance."""

from collections.abc import Iterable, Iterator

import numpy as np

from occamfit.core.notices import Doubt
from occamfit.tables.table import Table

# The share of rows alone at their level is the Good–Turing estimate of the share at new levels.
_FEWEST_ALONE, _LEAST_SHARE = 5, 0.02
# A list that lacks no level is suspect. So is a long one, which may come from a larger table.
_MOST_LISTED_BY_HAND = 100


def level_doubts(table: Table, used: Iterable[str]) -> Iterator[str]:
    for name in used:
        if levels := len(table.reading.of(name).levels):
            column = table.by_name[name]
            counts = np.bincount(column.values[~column.gaps()].astype(np.intp))
            alone = int((counts == 1).sum())
            is_collected = np.count_nonzero(counts) == levels or levels > _MOST_LISTED_BY_HAND
            if is_collected and alone >= max(_FEWEST_ALONE, _LEAST_SHARE * table.rows):
                yield Doubt(
                    f"{alone:,} of the ordered levels of {name!r} have one row each, so they seem "
                    "to have been listed from these rows. New rows would have others, which count "
                    "as gaps, and the bound would not hold. Give the column as numbers, as dates "
                    "or as unordered categories."
                )
