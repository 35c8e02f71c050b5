"""Changes to what a project's columns and classes mean. Each is tried on the runs before it is saved."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from hierviz.core.columns import named_nodes
from hierviz.errors import InputError, choose, quoted, some_of
from hierviz.io.class_lists import load_classes
from hierviz.io.matching.inputs import Inputs
from hierviz.project.editing import Edit
from hierviz.project.loading import RunOnSplit, load_taxonomy, run_on_split
from hierviz.project.manifest import Run


def name_columns(edit: Edit, name: str, classes: Any) -> None:
    source = run_on_split(edit.folder, edit.present, name)
    listed = load_classes(classes, load_taxonomy(edit.folder, source.hierarchy))
    _save_run(edit, name, source, replace(source.run, classes=edit.save_classes(listed), order=None))


def confirm_order(edit: Edit, name: str) -> None:
    """The order is written down, so that it still holds if the hierarchy's file is sorted later."""
    source = run_on_split(edit.folder, edit.present, name)
    if source.is_saved:
        edit.set_run(name, replace(source.run, order="confirmed"))
        return
    _save_run(edit, name, source, replace(_pinned(edit, source.run, source.inputs()), order="confirmed"))


def set_class_set(edit: Edit, classes: Any) -> None:
    manifest = edit.present
    taxonomy = load_taxonomy(edit.folder, manifest.hierarchy)
    nodes = taxonomy.leaves if classes is None else named_nodes(taxonomy, load_classes(classes, taxonomy))
    if len(set(nodes.tolist())) < 2:
        raise InputError("A class set needs at least two classes.")
    hierarchy = replace(manifest.hierarchy, class_set=edit.save_classes(taxonomy.ids[node] for node in nodes))

    if saved := [run.title for run in manifest.runs.values() if run.fronts]:
        raise InputError(
            f"The fronts of a saved run hold for one class set alone. Remove {some_of(saved, 3)} first."
        )
    working = {}
    for name in manifest.runs:
        with suppress(InputError):
            source = run_on_split(edit.folder, manifest, name)
            working[name] = source, source.inputs()
    for name, (source, inputs) in working.items():
        # Unnamed columns follow the class set, and must not move with it.
        run = _pinned(edit, source.run, inputs)
        try:
            _save_run(edit, name, replace(source, hierarchy=hierarchy), run)
        except InputError as error:
            raise InputError(f"{run.title} would not fit that class set: {error}") from None
    edit.set_hierarchy(hierarchy)


def set_images(edit: Edit, name: str | None, images: str | None) -> None:
    splits = edit.present.splits
    name = name or next(iter(splits), "")
    split = choose(splits, name, "split")
    if images is not None:
        if not (path := edit.folder.locate_start(images)).is_dir():
            raise InputError(f"There is no folder {quoted(images)}. Give the one that holds the images.")
        images = edit.folder.entry_for(path)
    edit.set_split(name, replace(split, images=images))


def _pinned(edit: Edit, run: Run, inputs: Inputs) -> Run:
    """The run with a class list that says what its columns are taken to be now."""
    top_k = inputs.columns.top_k
    has_positions = inputs.columns.assumed or inputs.labels.positions is not None
    if run.classes is not None or (inputs.scores.classes is not None and not (top_k and has_positions)):
        return run
    nodes = inputs.order.nodes if top_k else inputs.class_set.in_taxonomy[inputs.columns.nodes]
    classes = edit.save_classes(inputs.class_set.taxonomy.ids[node] for node in nodes)
    return replace(run, classes=classes, order="assumed" if inputs.order_assumed else run.order)


def _save_run(edit: Edit, name: str, source: RunOnSplit, run: Run) -> None:
    inputs = replace(source, run=run).inputs()
    inputs.kind.check_columns(inputs.tree, inputs.columns)
    if run.classes is not None and run.classes != source.run.classes:
        run = replace(run, uploads=[*run.uploads, run.classes])
    edit.set_run(name, run)
