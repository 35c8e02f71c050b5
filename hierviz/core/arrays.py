"""Names for the NumPy array types that cross module borders, and indexing texts with one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def texts_at(texts: Sequence[str], positions: Indices) -> list[str]:
    """Makes no array of all the texts, so that a few of a million are quick to take."""
    return list(map(texts.__getitem__, positions.tolist()))
