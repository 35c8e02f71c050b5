"""The warning about leaves that a file of display names leaves out."""

from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import counted, some_of

_LEFT_OUT = "The names leave out"


def with_unnamed_recounted(tree: Hierarchy) -> Hierarchy:
    """For a tree that was cut down: the leaves that are gone need no names."""
    others = tuple(warning for warning in tree.warnings if not warning.startswith(_LEFT_OUT))
    if others == tree.warnings:
        return tree
    unnamed = [tree.ids[leaf] for leaf in tree.leaves.tolist() if tree.names[leaf] == tree.own_names[leaf]]
    return replace(tree, warnings=(*others, left_out(unnamed)) if unnamed else others)


def left_out(unnamed: list[str]) -> str:
    listed = some_of(unnamed)
    return f"{_LEFT_OUT} {counted(len(unnamed), 'leaf', 'leaves')}: {listed}" + "." * (listed[-1] != "…")
