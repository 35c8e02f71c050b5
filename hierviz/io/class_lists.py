"""The names of a model's columns, from a list or a file."""

import os
from pathlib import Path
from typing import Any

from hierviz.core.hierarchy import Hierarchy


def load_classes(source: Any, tree: Hierarchy) -> tuple[str, ...]:
    if isinstance(source, str | os.PathLike):
        source = Path(source).read_text(encoding="utf-8").splitlines()
    return tuple(map(str, source))
