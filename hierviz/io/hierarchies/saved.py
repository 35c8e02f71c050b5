"""The file in which a project keeps a tree that it was given in memory."""

import json

import msgspec

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies.source import Source
from hierviz.io.stored_trees import StoredTree, stored_tree, tree_from

_MARK = '"hierviz_tree"'


class _File(msgspec.Struct, forbid_unknown_fields=True):
    hierviz_tree: StoredTree


def file_of(tree: Hierarchy) -> bytes:
    # In ASCII, so that no character is tidied on the way back in.
    return json.dumps(msgspec.to_builtins(_File(stored_tree(tree)))).encode("ascii")


def find(source: Source, insist: bool) -> Table | None:
    return source.no_table() if insist or _MARK in source.text[:200] else None


def build(table: Table, source: Source) -> Hierarchy:
    try:
        return tree_from(msgspec.json.decode(source.text, type=_File).hierviz_tree)
    except msgspec.DecodeError as error:
        raise InputError(f"The saved tree is damaged: {error}. Give the hierarchy's own file.") from None
