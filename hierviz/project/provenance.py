"""What a result was computed from, so that it can be traced and repeated."""

import hashlib
import platform
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from hierviz import __version__
from hierviz.core.memo import Memo
from hierviz.project.loading import RunOnSplit
from hierviz.project.locations import MANIFEST

_digests: Memo[str] = Memo(1024)


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy", "pandas", "plotly")}
    return {"hierviz": __version__, "Python": platform.python_version(), **libraries}


def input_digests(sources: Iterable[RunOnSplit]) -> dict[str, str]:
    """The SHA-256 of every file behind these runs, by its path from the project's folder."""
    digests = {}
    for source in sources:
        tree, folder = source.hierarchy, source.folder
        for stamp in folder.stamp([MANIFEST, tree.path, tree.names, tree.class_set, *source.entries()]):
            path = Path(stamp[0])
            digests[folder.entry_for(path)] = _digests.get(stamp, partial(_digest, path))
    return digests


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
