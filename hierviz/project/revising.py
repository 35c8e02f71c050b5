"""Changes to a project's draft besides imports. Each is tried on the runs before it is saved."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hierviz.core.columns import ids_of, nodes_with_ids
from hierviz.core.reading import Reading
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats.files import split_key
from hierviz.io.text import with_home
from hierviz.project.editing import Draft
from hierviz.project.fitting import check_still_fit, fitting_runs, note_broken_ensembles, put_run, try_run
from hierviz.project.folder import is_there
from hierviz.project.label_order import follow_labels, settle, store
from hierviz.project.loading import run_on_split, scored_runs, stated_order
from hierviz.project.locations import new_key
from hierviz.project.manifest import FileKind, Manifest, Run
from hierviz.project.readings import reading_of
from hierviz.project.scored import ScoredRun
from hierviz.project.sources import load_class_set, load_order, load_taxonomy

DECIDING = ("parametrisation", "temperature", "members", "allowed", "allowed_by", "pool_by")
"""The settings of a run that change its answers."""


def name_columns(draft: Draft, name: str, classes: str) -> None:
    """The labels that were in step with the run's columns follow them."""
    before, old = draft.manifest, None
    run = before.run(name)
    _check_has_columns(run)
    if run.is_only_saved:
        raise InputError("A saved run's columns can't be named afterwards. Save it again, with `classes`.")
    split = next(iter(run.scores), None)
    with suppress(InputError):
        old = run_on_split(draft.folder, before, name, split).readout()
    draft.manifest = before.with_run(name, replace(run, classes=classes, order=None))

    if (
        old
        and [other for other, entry in before.runs.items() if not entry.members] == [name]
        and not run.fronts
        and _has_own_class_set(draft, before, name, split)
    ):
        # The class set came from this run's list alone, and so is corrected with it.
        own = run_on_split(draft.folder, draft.manifest.with_hierarchy(class_set=None), name, split).readout()
        if own.class_set.ids != old.class_set.ids:
            draft.manifest = draft.manifest.with_hierarchy(class_set=draft.staging.classes(own.class_set.ids))
    new = run_on_split(draft.folder, draft.manifest, name, split).readout()
    if old and (old.columns, old.order_assumed, old.label_order) == (
        new.columns,
        new.order_assumed,
        new.label_order,
    ):
        draft.manifest = before
    for split in before.splits_of(name):
        settle(draft, before, name, split)


def _check_has_columns(run: Run) -> None:
    if run.members:
        raise InputError("This run is made of others, and has no columns of its own. Do that for a member.")


def _has_own_class_set(draft: Draft, manifest: Manifest, name: str, split: str | None) -> bool:
    with suppress(InputError):
        own = run_on_split(draft.folder, manifest.with_hierarchy(class_set=None), name, split).readout()
        return own.class_set.ids == load_class_set(draft.folder, manifest.hierarchy).ids
    return False


def confirm_order(draft: Draft, name: str) -> None:
    """The order is written down, so that it still holds if the hierarchy's file is sorted later."""
    before = draft.manifest
    _check_has_columns(before.run(name))
    if isinstance(source := run_on_split(draft.folder, before, name), ScoredRun):
        _write_down_columns(draft, name, source)
    draft.manifest = draft.manifest.with_run(name, replace(draft.manifest.runs[name], order="confirmed"))
    for split in before.splits_of(name):
        source = run_on_split(draft.folder, draft.manifest, name, split)
        if isinstance(source, ScoredRun) and (order := source.order_of_labels()):
            store(draft, split, replace(order, assumed=False), source)


def _write_down_columns(draft: Draft, name: str, source: ScoredRun) -> None:
    """Gives the run a class list that says what its columns are taken to be now."""
    run, readout, of_labels = source.run, source.readout(), source.order_of_labels()
    counts_classes = readout.top_k is not None and (readout.order_assumed or of_labels is not None)
    if run.classes is not None or (source.scores.open().classes is not None and not counts_classes):
        return
    order = of_labels or readout.label_order
    classes = draft.staging.classes(order.ids if readout.top_k and order else readout.known_columns())
    is_assumed = readout.order_assumed or (of_labels is not None and of_labels.assumed)
    draft.manifest = draft.manifest.with_run(
        name, replace(run, classes=classes, order="assumed" if is_assumed else run.order)
    )


def set_label_classes(draft: Draft, split: str, classes: str) -> None:
    present = None
    with suppress(InputError):
        present = stated_order(draft.folder, draft.manifest, split)
    draft.manifest = draft.manifest.with_split(split, replace(draft.manifest.split(split), classes=classes))
    follow_labels(draft, split, present)
    for _, source in scored_runs(draft.folder, draft.manifest, split):
        source.labels_if_any()


def set_class_set(draft: Draft, classes: str | None) -> None:
    before = draft.manifest
    taxonomy = load_taxonomy(draft.folder, before.hierarchy)
    nodes = (
        taxonomy.leaves
        if classes is None
        else nodes_with_ids(taxonomy, load_order(draft.folder, before.hierarchy, classes).ids)
    )
    if len(set(nodes.tolist())) < 2:
        raise InputError("A class set needs at least two classes.")
    if saved := [run.title for run in before.runs.values() if run.fronts]:
        raise InputError(
            f"The fronts of a saved run hold for one class set alone. Remove {some_of(saved, 3)} first."
        )

    fitting = fitting_runs(draft)
    for (name, _), source in _working_runs(draft).items():
        # Unnamed columns follow the class set, and must not move with it.
        _write_down_columns(draft, name, source)
    draft.manifest = draft.manifest.with_hierarchy(class_set=draft.staging.classes(ids_of(taxonomy, nodes)))
    check_still_fit(draft, fitting, "that class set")


def name_nodes(draft: Draft, names: str) -> None:
    """Gives the nodes display names. Columns and labels may go by name, and must not move."""
    working = _working_runs(draft)
    fitting = fitting_runs(draft)
    draft.manifest = draft.manifest.with_hierarchy(names=names)
    load_taxonomy(draft.folder, draft.manifest.hierarchy)
    for (name, split), old in working.items():
        with suppress(InputError):
            new = _again(draft, name, split)
            if old.readout().columns == new.readout().columns and (
                not old.has_labels() or (old.labels().nodes == new.labels().nodes).all()
            ):
                continue
        raise InputError(
            f"The columns or labels of {quoted(old.run.title)} would no longer name the same nodes. Keep the "
            "names that they use, or give them as ids."
        )
    check_still_fit(draft, fitting, "those names")


def set_reading(draft: Draft, kind: FileKind, entry: str, reading: Reading) -> None:
    """States how one of the project's files is read. The runs that worked must still do."""
    fitting, before = fitting_runs(draft), draft.manifest
    was_whole = False
    with suppress(InputError):
        class_set = load_class_set(draft.folder, before.hierarchy)
        was_whole = len(class_set.tree) == len(class_set.taxonomy) and not class_set.tree.inner_classes
    draft.staging.readings[draft.folder.key_of(kind, entry)] = reading
    if kind == "hierarchy":
        draft.manifest = before.without_hierarchy_options()
        taxonomy = load_taxonomy(draft.folder, draft.manifest.hierarchy)
        ids = ids_of(taxonomy, taxonomy.leaves)
        if was_whole and before.hierarchy.class_set and set(ids) != set(class_set.ids):
            draft.manifest = draft.manifest.with_hierarchy(class_set=draft.staging.classes(ids))
    reading_of(draft.folder, draft.manifest, kind, entry)
    check_still_fit(draft, fitting, "that reading")


def _working_runs(draft: Draft) -> dict[tuple[str, str], ScoredRun]:
    """By run and split."""
    working = {}
    for split in draft.manifest.splits:
        for name, source in scored_runs(draft.folder, draft.manifest, split):
            with suppress(InputError):
                source.labels_if_any()
                working[name, split] = source
    return working


def _again(draft: Draft, name: str, split: str) -> ScoredRun:
    source = run_on_split(draft.folder, draft.manifest, name, split)
    assert isinstance(source, ScoredRun)
    return source


def combine_runs(draft: Draft, run: Run) -> str:
    """The name of the new run, or of one that is the same already."""
    before = draft.manifest
    for name, other in before.runs.items():
        if (other.title, other.members) == (run.title, run.members) and is_combined_alike(draft, run, other):
            return name
    name = new_key(run.title, before.runs | before.broken_runs)
    put_run(draft, name, run)
    if len(run.members) == 1 and not run.masks_or_pools:
        raise InputError("That is the same run again. Give it allowed classes, pooling or a second member.")
    try_run(draft, name)
    return name


def change_run(draft: Draft, name: str, new: Run) -> None:
    old = draft.manifest.run(name)
    put_run(draft, name, new)
    if any(getattr(new, key) != getattr(old, key) for key in DECIDING):
        try_run(draft, name)
        note_broken_ensembles(draft, name)


def is_combined_alike(draft: Draft, one: Run, other: Run) -> bool:
    """Whether the two have the same allowed classes and pooling."""
    ours, theirs = one.allowed_files(), other.allowed_files()
    stated = [(run.allowed_by, run.pool_by, dict(run.allowed_without_paths())) for run in (one, other)]
    if stated[0] != stated[1]:
        return False
    return all(draft.folder.is_same_content(entry, theirs[site]) for site, entry in ours.items())


def remove_run(draft: Draft, name: str) -> None:
    before = draft.manifest
    if name not in before.broken_runs:
        before.run(name)
    if users := [before.runs[other].title for other in before.runs_made_of(name)]:
        raise InputError(
            f"This run is a member of {some_of(users, 3)}. Remove that first, or take this one out of it."
        )
    draft.manifest = replace(
        before, runs=_without(before.runs, name), broken_runs=_without(before.broken_runs, name)
    )
    # The labels keep their meaning when the run that gave it goes.
    for split in before.splits_of(name):
        with suppress(InputError):
            if order := stated_order(draft.folder, before, split):
                store(draft, split, order)


def remove_split(draft: Draft, split: str) -> None:
    """Runs that have files for no other split go with it, and so do those that are made of them."""
    before, runs = draft.manifest, {}
    if split not in before.broken_splits:
        before.split(split)

    for name, run in before.runs.items():
        trained_on = "" if run.trained_on == split else run.trained_on
        run = replace(
            run, scores=_without(run.scores, split), fronts=_without(run.fronts, split), trained_on=trained_on
        )
        if not before.goes_with(name, split):
            runs[name] = run
    draft.manifest = replace(
        before,
        runs=runs,
        splits=_without(before.splits, split),
        broken_splits=_without(before.broken_splits, split),
    )


def _without(entries: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: entry for key, entry in entries.items() if key != name}


def set_images(draft: Draft, name: str | None, images: str | None) -> None:
    name = name or next(iter(draft.manifest.splits), "")
    split = draft.manifest.split(name)
    if images is not None and not draft.folder.locate_start(images).is_dir():
        raise InputError(f"There is no folder {quoted(images)}. Give the one that holds the images.")
    draft.manifest = draft.manifest.with_split(name, replace(split, images=images))


def relocate(draft: Draft, old: Path, new: Path) -> None:
    """Points the entries for a file, or for those within a folder, to where it is now."""
    moved = {}
    for entry in draft.manifest.paths():
        here = os.path.normpath(draft.folder.path / with_home(entry))
        for path, key in map(split_key, [here, draft.folder.earlier_places().get(entry, here)]):
            if path.is_relative_to(old):
                moved[entry] = str(new / path.relative_to(old)) + (f":{key}" if key else "")
    if not moved:
        raise InputError(f"The project has no file at {old}. Give the path that it had.")
    for entry in moved.values():
        if not is_there(draft.folder.locate_start(entry)):
            raise InputError(f"There is no file {entry}. Check the new path.")
    draft.manifest = draft.manifest.with_paths(lambda entry: moved.get(entry, entry))
    for (kind, entry), reading in draft.manifest.readings.items():
        if entry in moved.values():
            draft.staging.stating(kind, entry, reading)
