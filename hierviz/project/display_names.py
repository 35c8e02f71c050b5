"""Giving a project's nodes display names after its first import."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

from hierviz.errors import InputError, quoted
from hierviz.project.editing import editing
from hierviz.project.folder import Folder
from hierviz.project.importing import stored_entry
from hierviz.project.loading import RunOnSplit, load_tree, run_on_split
from hierviz.project.staging import Staging


def import_names(folder: Folder, names: str, staging: Staging) -> None:
    """Gives the project's nodes display names. Columns and labels may go by name, and must not move."""
    reading = folder.also_reading(staging.path)
    with editing(folder) as edit:
        manifest = edit.present
        hierarchy = replace(manifest.hierarchy, names=names)
        load_tree(reading, hierarchy)
        for name, split in product(manifest.runs, manifest.splits):
            source = run_on_split(reading, manifest, name, split)
            before = _matched_nodes(source)
            if before is not None and before != _matched_nodes(replace(source, hierarchy=hierarchy)):
                raise InputError(
                    f"The columns or labels of {quoted(source.run.title)} would no longer name the same "
                    "nodes. Keep the names that they use, or give them as ids."
                )
        edit.set_hierarchy(replace(hierarchy, names=stored_entry(edit, staging, names)))


def _matched_nodes(source: RunOnSplit) -> tuple[bytes, bytes] | None:
    with suppress(InputError):
        inputs = source.inputs()
        return inputs.columns.nodes.tobytes(), inputs.labels.nodes.tobytes()
    return None
