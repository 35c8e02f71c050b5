"""Adding runs that have only their fronts, as an Accumulator gives them."""

import filecmp
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from hierviz.analysis.comparison.pairing import alignment
from hierviz.analysis.evaluation import Evaluation, model_of
from hierviz.analysis.saving import saved_evaluation
from hierviz.core.engine import Progress
from hierviz.errors import InputError, quoted
from hierviz.io.archives import is_archive
from hierviz.project.editing import editing
from hierviz.project.folder import Folder
from hierviz.project.importing import Plan, PlannedRun, Request, save_plan
from hierviz.project.loading import RunOnSplit, covers, load_taxonomy
from hierviz.project.locations import MANIFEST, new_key
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, checked, read_manifest

_SAME_MODEL = ("title", "parametrisation", "temperature")


def are_saved_runs(folder: Folder, entries: Sequence[str]) -> bool:
    found = [is_archive(folder.locate_start(entry)) for entry in entries]
    if any(found) and not all(found):
        raise InputError("Some of these files are saved runs, and some are scores. Add each kind by itself.")
    return any(found)


def plan_saved(folder: Folder, request: Request, progress: Progress | None = None) -> Plan:
    """Each run of the request has its file under `scores`, and the file says all the rest."""
    manifest = read_manifest(folder.path) if (folder.path / MANIFEST).exists() else None
    return _plan(folder.also_reading(request.staging.path), manifest, request, progress)


def import_saved(folder: Folder, request: Request) -> Plan:
    plan_saved(folder, request)
    with editing(folder, new_title=request.title or folder.path.name) as edit:
        plan = _plan(folder.also_reading(request.staging.path), edit.manifest, request)
        save_plan(edit, plan, request)
    return plan


def _plan(
    folder: Folder, manifest: Manifest | None, request: Request, progress: Progress | None = None
) -> Plan:
    name = request.split_name
    if not request.runs:
        raise InputError("There are no runs to add. Give at least one.")
    saved = [saved_evaluation(folder.locate(run.scores[name])) for run in request.runs]
    manifest = manifest or Manifest(title="", hierarchy=_first_hierarchy(folder, request, saved[0]))
    if name in manifest.broken_splits:
        raise InputError(manifest.broken_splits[name])
    plan = Plan(manifest.hierarchy, manifest.splits.get(name, request.split))
    present = [run for run in manifest.runs.values() if covers(run, name, plan.split)]

    def evaluated(run: Run) -> Evaluation:
        return RunOnSplit(folder, plan.hierarchy, name, plan.split, run).evaluation(on_disk=False)

    for given, own in zip(request.runs, saved, strict=True):
        path = given.scores[name]
        if any(_is_repeat(folder, given, run, name) for run in present):
            plan.already_there.append(given.title)
            continue
        run = replace(given, parametrisation=own.parametrisation, temperature=model_of(own).temperature)
        run = checked(replace(run, scores={}, fronts={name: path}), "the run")
        evaluation = evaluated(run)
        if others := [*present, *(planned.run for planned in plan.runs)]:
            plan.notes += _unpaired(run, evaluation, others[0], evaluated)
        plan.runs.append(PlannedRun(*_merged(manifest, plan, name, run), None, evaluation))
        if progress:
            progress(len(plan.runs), len(saved))
    return plan


def _is_repeat(folder: Folder, given: Run, present: Run, split: str) -> bool:
    """The same file, or the same title and content, as when a notebook's cell is run again."""
    path, saved = Path(given.scores[split]), present.fronts.get(split)
    if saved is None:
        return False
    if saved == folder.entry_for(path):
        return True
    with suppress(InputError, OSError):
        return given.title == present.title and filecmp.cmp(path, folder.locate(saved), shallow=False)
    return False


def _first_hierarchy(folder: Folder, request: Request, evaluation: Evaluation) -> HierarchyEntry:
    tree = evaluation.tree
    entry = request.hierarchy or HierarchyEntry(path=request.staging.hierarchy(tree))
    classes = [tree.ids[node] for node in np.flatnonzero(tree.is_class)]
    return replace(entry, class_set=request.staging.classes(classes, load_taxonomy(folder, entry)))


def _unpaired(
    run: Run, evaluation: Evaluation, other: Run, evaluated: Callable[[Run], Evaluation]
) -> list[str]:
    """A saved run brings its own labels, which nothing else holds against the split's."""
    with suppress(InputError):
        if alignment(evaluated(other), evaluation) is None:
            return [
                f"{run.title}: Its examples or labels differ from those of {quoted(other.title)}, so the two "
                "are never paired. If it was evaluated on other data, give it a split of its own."
            ]
    return []


def _merged(manifest: Manifest, plan: Plan, split: str, run: Run) -> tuple[str, Run]:
    """The same model's fronts for a further split join its run."""
    planned = [other.name for other in plan.runs]
    for name, other in manifest.runs.items():
        is_same = other.fronts and all(getattr(other, key) == getattr(run, key) for key in _SAME_MODEL)
        if is_same and name not in planned and not covers(other, split, plan.split):
            return name, replace(other, fronts=other.fronts | run.fronts)
    return new_key(run.title, {*manifest.runs, *manifest.broken_runs, *planned}), run
