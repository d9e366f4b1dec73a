"""What the guards share: the size of their sample, columns as ranks, and a notice's opening."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Indices
from occamfit.tables.text import some_of

# Enough to see a share to within a point or two, at a cost that does not grow with the table.
SAMPLE_ROWS = 8000
# In a smaller table any of these signs could be chance.
FEWEST_ROWS = 30


def ranks(values: NDArray[np.generic]) -> Indices:
    """Each value's position among the distinct ones. Gaps are one value."""
    return np.unique(values, return_inverse=True)[1]


def columns_look(names: Sequence[str]) -> str:
    if len(names) == 1:
        return f"Column {names[0]!r} looks"
    return f"Each of the columns {some_of(list(map(repr, names)), most=3)} looks"
