"""Labels from a list, an array or a file."""

import os

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.io.records import Labels


def load_labels(source: object, tree: Hierarchy, *, column: str | None = None) -> Labels:
    if isinstance(source, Labels):
        return source
    values = np.load(source) if isinstance(source, str | os.PathLike) else np.asarray(source)
    return Labels(values.astype(np.int64 if values.dtype.kind in "iu" else object))
