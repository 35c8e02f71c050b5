"""Giving a project's splits their features. Everything is read and checked before anything is saved."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from filecmp import cmp
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hierviz.core.columns import named_nodes
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, merged_warnings, quoted, warn_of
from hierviz.io.class_lists import load_classes
from hierviz.io.features import load_features
from hierviz.io.matching.class_set import lowest
from hierviz.io.matching.integers import LabelsAs
from hierviz.project import requests
from hierviz.project.editing import Edit, editing
from hierviz.project.folder import Folder
from hierviz.project.importing import NO_HIERARCHY
from hierviz.project.loading import covers, load_taxonomy, open_features, run_on_split
from hierviz.project.locations import MANIFEST
from hierviz.project.manifest import HierarchyEntry, Manifest, Split, checked, read_manifest
from hierviz.project.project import Project, folder_of
from hierviz.project.staging import Staging, as_entry
from hierviz.training.examples import LabelledFeatures, is_called_training, labelled_features, read_rows


@dataclass(frozen=True, kw_only=True)
class FeatureRequest:
    """Entries with absolute paths. Each split has its title, its features and perhaps labels and classes."""

    splits: list[Split]
    staging: Staging
    hierarchy: HierarchyEntry | None = None
    title: str | None = None
    """For a new project."""


@dataclass(frozen=True)
class FeaturePlan:
    manifest: Manifest
    """The project as it will be."""
    splits: dict[str, LabelledFeatures]

    def warnings(self) -> list[str]:
        return merged_warnings({self.manifest.splits[k].title: v.warnings for k, v in self.splits.items()})


def add_features(
    project: Project,
    features: Mapping[str, Any],
    labels: Mapping[str, Any] | None = None,
    *,
    hierarchy: Hierarchy | str | os.PathLike[str] | Mapping[str, Any] | None = None,
    classes: Any = None,
    labels_as: LabelsAs | None = None,
) -> list[str]:
    """Checks and adds features, starts the project if need be, and returns the splits' names.

    `features` and `labels` are {split: array or path}, such as {"train": ..., "test": ...}. A split needs no
    labels if it has them already, or if they stand beside its features. `classes` is the list that integer
    labels are positions in; a new project's hierarchy is cut down to it. The rest is as in `add_runs`.
    """
    labels = {} if labels is None else labels
    if not (isinstance(features, Mapping) and isinstance(labels, Mapping) and set(labels) <= set(features)):
        raise InputError('Give features and labels by split, each as in {"train": ..., "test": ...}.')
    with Staging() as staging:
        folder = folder_of(project).also_reading(staging.path)
        given = requests.hierarchy_entry(hierarchy, staging)
        tree = load_taxonomy(folder, given or _present(folder, None).hierarchy)
        listed = None if classes is None else as_entry(classes) or staging.classes(classes, tree)
        splits = [
            replace(
                requests.split_entry(str(title), labels.get(title), labels_as, None, staging, tree),
                features=as_entry(source) or _staged(source, staging, tree),
                classes=listed,
            )
            for title, source in features.items()
        ]
        plan = import_features(folder, FeatureRequest(splits=splits, staging=staging, hierarchy=given))
    warn_of(plan.warnings())
    return [requests.split_named(plan.manifest, split.title)[0] for split in splits]


def _staged(source: Any, staging: Staging, tree: Hierarchy) -> str:
    if isinstance(source, pd.DataFrame):
        return staging.table(source, "features")
    return staging.scores(load_features(source, tree), tree)


def import_features(folder: Folder, request: FeatureRequest) -> FeaturePlan:
    # The long work happens outside the lock. Planning again inside it sees what others have written since.
    for found in plan_features(folder, request).splits.values():
        read_rows(found.features, found.rows.score_rows)
    with editing(folder, new_title=request.title or folder.path.name) as edit:
        plan = plan_features(folder, request)
        edit.set_hierarchy(_kept(edit, request, plan.manifest.hierarchy, "path", "names", "class_set"))
        for name in plan.splits:
            edit.set_split(
                name, _kept(edit, request, plan.manifest.splits[name], "features", "labels", "classes")
            )
    return plan


def _kept(edit: Edit, request: FeatureRequest, entry: Any, *keys: str) -> Any:
    """With uploads copied into the project, and other files left where they are."""
    paths = {key: Path(path) for key in keys if (path := getattr(entry, key)) and Path(path).is_absolute()}
    keep = {True: edit.save_copy, False: edit.folder.entry_for}
    return replace(
        entry, **{key: keep[request.staging.holds(str(path))](path) for key, path in paths.items()}
    )


def plan_features(folder: Folder, request: FeatureRequest) -> FeaturePlan:
    folder = folder.also_reading(request.staging.path)
    if not request.splits:
        raise InputError("There are no features to add. Give those of at least one split.")
    before = after = _present(folder, request.hierarchy)
    taxonomy = load_taxonomy(folder, before.hierarchy)
    listed = request.splits[0].classes
    if listed is not None and not before.runs and before.hierarchy.class_set is None:
        nodes = lowest(taxonomy, named_nodes(taxonomy, load_classes(folder.locate(listed), taxonomy)))
        class_set = request.staging.classes([taxonomy.ids[node] for node in np.unique(nodes)], taxonomy)
        after = replace(after, hierarchy=replace(after.hierarchy, class_set=class_set))

    given: dict[str, Split] = {}
    # Pages open on a project's first split, which should not be the one that heads are fitted to.
    for split in sorted(request.splits, key=lambda split: is_called_training(split.title)):
        name, title = requests.split_named(after, split.title)
        if name in before.broken_splits or name in given:
            raise InputError(before.broken_splits.get(name, f"The split {quoted(title)} is given twice."))
        given[name] = checked(replace(split, title=title), "the split")
        after = replace(after, splits=after.splits | {name: _merged(folder, before, name, given[name])})

    plan = FeaturePlan(after, {})
    for name, split in given.items():
        try:
            plan.splits[name] = labelled_features(folder, after, name)
            _check_labels(folder, before, plan, name, split)
            _check_alike(folder, after, plan.splits[name])
        except InputError as error:
            raise InputError(f"{split.title}: {error}") from None
    return plan


def _present(folder: Folder, hierarchy: HierarchyEntry | None) -> Manifest:
    if not (folder.path / MANIFEST).exists():
        if hierarchy is None:
            raise InputError(NO_HIERARCHY)
        return Manifest(title="", hierarchy=hierarchy)
    manifest = read_manifest(folder.path)
    if hierarchy is not None:
        old, new = load_taxonomy(folder, manifest.hierarchy), load_taxonomy(folder, hierarchy)
        if old.ids != new.ids or not np.array_equal(old.parents, new.parents):
            raise InputError("The project has another hierarchy. Leave this one out, or start a new project.")
    return manifest


def _merged(folder: Folder, manifest: Manifest, name: str, given: Split) -> Split:
    """A split that no run uses yet is replaced. Any other only gains what it lacks."""
    if (present := manifest.splits.get(name)) is None:
        return given
    if not any(covers(run, name, present) for run in manifest.runs.values()):
        return replace(present, **{key: value for key, value in vars(given).items() if value})
    if present.features is not None and not _is_same_file(folder, present.features, str(given.features)):
        raise InputError(
            f"The split {quoted(present.title)} has other features, and runs that use it. "
            "Name a new split, or start a new project."
        )
    lacking = (key for key in ("features", "labels", "labels_as", "classes") if getattr(present, key) is None)
    return replace(present, **{key: getattr(given, key) for key in lacking})


def _is_same_file(folder: Folder, first: str, second: str) -> bool:
    one, other = (folder.locate(entry).resolve() for entry in (first, second))
    return one == other or (one.is_file() and other.is_file() and cmp(one, other, shallow=False))


def _check_labels(folder: Folder, before: Manifest, plan: FeaturePlan, name: str, given: Split) -> None:
    """Given labels are never passed over in silence, and never change a run that is there already."""
    after = plan.manifest
    stated = {key: value for key in ("labels", "labels_as", "classes") if (value := getattr(given, key))}
    as_given = replace(after, splits=after.splits | {name: replace(after.splits[name], **stated)})
    if not np.array_equal(
        labelled_features(folder, as_given, name).labels.nodes, plan.splits[name].labels.nodes
    ):
        raise InputError("This split has other labels. Leave these out to use those, or name a new split.")
    for run, title in before.run_titles().items():
        try:
            old = run_on_split(folder, before, run, name).inputs().labels.nodes
        except InputError:
            continue
        if not np.array_equal(old, run_on_split(folder, after, run, name).inputs().labels.nodes):
            raise InputError(
                f"These labels or classes would change {quoted(title)}. Remove that run, or name a new split."
            )


def _check_alike(folder: Folder, manifest: Manifest, found: LabelledFeatures) -> None:
    """Every head is applied to every split with features."""
    own = found.features
    for split in manifest.splits.values():
        other = own
        with suppress(InputError):
            if split.features is not None:
                other = open_features(folder, split.features, found.class_set.taxonomy)
        if own.shape[1] != other.shape[1]:
            raise InputError(
                f"The features have {own.shape[1]:,} columns, and those of {quoted(split.title)} have "
                f"{other.shape[1]:,}. Use one encoder for all splits, or start a new project."
            )
        if own.classes and other.classes and own.classes != other.classes:
            raise InputError(
                f"The features' columns differ from those of {quoted(split.title)} in name or order. "
                "Save all splits with the same columns."
            )
