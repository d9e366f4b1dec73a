"""The types of array that every layer passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view, so that a faulty learner cannot change what the core is about to count."""
    view = array.view()
    view.flags.writeable = False
    return view
