"""What a result was computed from, so that it can be traced and repeated."""

import platform
from collections.abc import Iterable
from importlib.metadata import version

from hierviz import __version__
from hierviz.project.cache import digests_of
from hierviz.project.locations import MANIFEST
from hierviz.project.runs import RunOnSplit


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy", "pandas", "plotly")}
    return {"hierviz": __version__, "Python": platform.python_version(), **libraries}


def input_digests(sources: Iterable[RunOnSplit]) -> dict[str, str]:
    """The SHA-256 of every file behind these runs, by its path from the project's folder."""
    digests = {}
    for source in sources:
        tree, folder = source.hierarchy, source.folder
        entries = [MANIFEST, tree.path, tree.names, tree.class_set, *source.entries()]
        for path, digest in digests_of(folder, entries).items():
            digests[folder.entry_for(path)] = digest
    return digests
