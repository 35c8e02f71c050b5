"""Adding score files, saved runs and features. A plan reads and evaluates everything, and writes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from hierviz.core.class_set import ClassSet, lowest
from hierviz.core.columns import nodes_with_ids
from hierviz.core.progress import Progress, part_of
from hierviz.errors import InputError, quoted
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.pairing import alignment, counterparts
from hierviz.evaluation.saving import saved_run
from hierviz.io.archives import is_archive
from hierviz.matching.rows import Rows, table_for
from hierviz.notes import Note
from hierviz.project.editing import Draft, editing
from hierviz.project.features import SplitFeatures, check_alike, read_rows, split_features
from hierviz.project.folder import Folder
from hierviz.project.loading import lacks_labels, run_on_split, scored_runs
from hierviz.project.manifest import HierarchyEntry, Manifest, is_called_training
from hierviz.project.manifest_file import checked_entry
from hierviz.project.placing import place_run
from hierviz.project.plans import Action, Placement, Plan
from hierviz.project.readings import check_readings_stay
from hierviz.project.requests import NO_HIERARCHY, Addition, Request
from hierviz.project.revising import name_nodes
from hierviz.project.saved import SavedRun
from hierviz.project.sources import load_order, load_taxonomy, open_examples
from hierviz.project.splitting import check_given_labels, merge_split
from hierviz.project.unlabelled import no_labels


def plan_import(folder: Folder, request: Request, progress: Progress | None = None) -> Plan:
    manifest = folder.manifest_if_any() or _new_project(folder, request)
    return _planned(Draft(folder, request.staging, manifest), request, progress)


def commit(folder: Folder, request: Request, progress: Progress | None = None) -> Plan:
    # The long work happens outside the lock. Planning again inside it sees what others have written since.
    plan_import(folder, request, progress)
    new = None if folder.manifest_if_any() else _new_project(folder, request)
    with editing(folder, request.staging, new=new) as draft:
        plan = _planned(draft, request, None)
    # Entries of the cache go by content, so the files' copies in the project find these.
    for name, source in plan.sources.items():
        with suppress(InputError):
            replace(source, hierarchy=draft.manifest.hierarchy).cache(plan.results[name])
    return plan


def are_saved_runs(folder: Folder, entries: list[str]) -> bool:
    found = [is_archive(folder.locate_start(entry)) for entry in entries]
    if any(found) and not all(found):
        raise InputError("Some of these files are saved runs, and some are scores. Add each kind by itself.")
    return any(found)


def _new_project(folder: Folder, request: Request) -> Manifest:
    hierarchy = request.hierarchy
    if hierarchy is None:
        saved = [entry for addition in request.additions if addition.are_saved for _, entry in addition.runs]
        if not saved:
            raise InputError(NO_HIERARCHY)
        taxonomy = _class_set_of_saved(folder.with_staging(request.staging), saved[0]).taxonomy
        hierarchy = HierarchyEntry(path=request.staging.hierarchy(taxonomy))
    return Manifest(title=request.title or folder.path.name, hierarchy=hierarchy)


def _class_set_of_saved(folder: Folder, entry: str) -> ClassSet:
    return saved_run(folder.locate(entry))[0].readout.class_set


def _planned(draft: Draft, request: Request, progress: Progress | None) -> Plan:
    if not request.additions or not all(one.runs or one.split.features for one in request.additions):
        raise InputError("There is nothing to add. Give at least one file.")
    if draft.manifest.splits:
        check_readings_stay(draft.folder, draft.manifest)
    _take_hierarchy(draft, request.hierarchy)
    _keep_class_set(draft)
    # Pages open on a project's first split, which should not be the one that heads are fitted to.
    additions: dict[str, Addition] = {}
    newly_labelled = []
    for addition in sorted(request.additions, key=lambda one: is_called_training(one.split.title)):
        split = draft.manifest.split_named(addition.split.title)
        if split in additions:
            raise InputError(f"The split {quoted(addition.split.title)} is given twice.")
        additions[split] = addition
        _start_class_set(draft, addition)
        had_no_labels = lacks_labels(draft.folder, draft.manifest, split)
        merge_split(draft, split, checked_entry(addition.split, "The split"))
        if had_no_labels and not lacks_labels(draft.folder, draft.manifest, split):
            newly_labelled.append(split)

    plan = Plan(draft.manifest, notes=draft.notes)
    for split, addition in additions.items():
        for run, entry in addition.runs:
            with _about(run.title):
                placement = place_run(draft, split, addition, checked_entry(run, "The run"), entry)
            if placement.action is Action.PASS_OVER and split in newly_labelled:
                placement = replace(placement, action=Action.LABEL, reason="The split had none.")
            plan.placements.append(placement)
        if addition.split.features is not None:
            with _about(addition.split.title):
                plan.features[split] = _checked_features(draft, split, addition)
        if lacks_labels(draft.folder, draft.manifest, split):
            plan.notes.append(no_labels(draft.manifest.splits[split]))

    plan.manifest, placements = (
        draft.manifest,
        [placement for placement in plan.placements if placement.action is not Action.PASS_OVER],
    )
    for number, placement in enumerate(placements):
        advance = part_of(progress, number, len(placements))
        source = plan.sources[placement.name] = run_on_split(
            draft.folder, draft.manifest, placement.name, placement.split
        )
        with _about(placement.title):
            source.check()
            plan.results[placement.name] = source.result(progress=advance, on_disk=False)
        if isinstance(source, SavedRun) or not source.has_labels():
            plan.notes += _unpaired(draft, placement)
        advance(1, 1)
    return plan


@contextmanager
def _about(title: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{title}: {error}") from None


def _take_hierarchy(draft: Draft, given: HierarchyEntry | None) -> None:
    manifest = draft.manifest
    if given is None:
        return
    if not (
        manifest.runs or manifest.broken_runs or any(split.features for split in manifest.splits.values())
    ):
        draft.manifest = replace(manifest, hierarchy=given)
        return
    old, new = load_taxonomy(draft.folder, manifest.hierarchy), load_taxonomy(draft.folder, given)
    if old.ids != new.ids or not np.array_equal(old.parents, new.parents):
        raise InputError(
            "The project already has another hierarchy, or this one in another order. "
            "Leave the hierarchy out to use the project's, or start a new project."
        )
    if old.names == old.own_names and new.names != new.own_names:
        name_nodes(draft, given.names or draft.staging.names(new))


def _keep_class_set(draft: Draft) -> None:
    """A project written by hand may have no class set yet. It gets the one that its runs agree on."""
    manifest = draft.manifest
    if manifest.hierarchy.class_set is None:
        runs = (run for split in manifest.splits for _, run in scored_runs(draft.folder, manifest, split))
        if len(found := {run.readout().class_set.ids for run in runs}) == 1:
            draft.manifest = manifest.with_hierarchy(class_set=draft.staging.classes(found.pop()))


def _start_class_set(draft: Draft, addition: Addition) -> None:
    """From what comes first. A file of scores sets it once its columns are matched."""
    if draft.manifest.runs or draft.manifest.hierarchy.class_set is not None:
        return
    if addition.are_saved:
        ids = _class_set_of_saved(draft.folder, addition.runs[0][1]).ids
    elif addition.split.classes is not None:
        taxonomy = load_taxonomy(draft.folder, draft.manifest.hierarchy)
        order = load_order(draft.folder, draft.manifest.hierarchy, addition.split.classes)
        ids = ClassSet(taxonomy, lowest(taxonomy, nodes_with_ids(taxonomy, order.ids))).ids
    else:
        return
    draft.manifest = draft.manifest.with_hierarchy(class_set=draft.staging.classes(ids))


def _checked_features(draft: Draft, split: str, addition: Addition) -> SplitFeatures:
    folder, entry = draft.folder, draft.manifest.splits[split]
    found = split_features(folder, draft.manifest, split)
    rows = Rows.of(found.features, "features")
    if found.labels is not None:
        check_given_labels(draft, split, addition.split, rows, found.class_set, found.order, found.labels)
        rows = found.labels.rows
    elif entry.examples is not None:
        table_for(rows, open_examples(folder, entry.examples, found.class_set.taxonomy))
    check_alike(folder, draft.manifest, found)
    key = folder.state([entry.features]), addition.split.features, rows.numbers.tobytes()
    # Reading them shows any value that can't be trained on.
    folder.memory.inputs.get(read_rows, key, lambda: len(read_rows(found.features, rows.numbers)), keep=8)
    return found


def _unpaired(draft: Draft, placement: Placement) -> list[Note]:
    """For a run that the split's labels don't vouch for, as it brings its own or there are none."""
    runs, pool_by = draft.manifest.runs, draft.manifest.runs[placement.name].pool_by
    first = next(
        name for name in draft.manifest.own_runs_on(placement.split) if runs[name].pool_by == pool_by
    )
    with suppress(InputError):
        ours, theirs = (
            run_on_split(draft.folder, draft.manifest, name, placement.split)
            for name in (placement.name, first)
        )
        if not _are_paired(theirs.result(on_disk=False), ours.result(on_disk=False)):
            text = (
                f"Its examples or labels differ from those of {quoted(theirs.run.title)}, so the two are "
                "never paired. If it was evaluated on other data, give it a split of its own."
            )
            return [Note("unpaired", text).about(placement.title)]
    return []


def _are_paired(first: AnyRun, second: AnyRun) -> bool:
    if isinstance(first, Evaluation) and isinstance(second, Evaluation):
        return alignment(first, second) is not None
    is_alike = type(first) is type(second) and len(first) == len(second)
    return is_alike and bool((counterparts(first, second) >= 0).all())
