"""From what a user hands over, paths or data in memory, to the entries of an import."""

import glob
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.files import expand, in_natural_order, split_key
from hierviz.io.labels import load_labels
from hierviz.io.matching.integers import LabelsAs
from hierviz.project.folder import Folder
from hierviz.project.locations import new_key
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, Split, parsed
from hierviz.project.run_names import RunName, names_from_paths
from hierviz.project.staging import Staging, as_entry


def hierarchy_entry(hierarchy: object, staging: Staging) -> HierarchyEntry | None:
    """From a Hierarchy, a path, or a mapping with the settings of [hierarchy]."""
    if hierarchy is None:
        return None
    if isinstance(hierarchy, Hierarchy):
        return HierarchyEntry(path=staging.hierarchy(hierarchy))
    settings = dict(hierarchy) if isinstance(hierarchy, Mapping) else {"path": hierarchy}
    if as_entry(settings.get("path")) is None:
        raise InputError('Give the hierarchy as a Hierarchy, a path, or {"path": ..., "names": ...}.')
    paths = {key: as_entry(settings.get(key)) for key in ("path", "names", "class_set")}
    return parsed(
        HierarchyEntry, {k: v for k, v in (settings | paths).items() if v is not None}, "the hierarchy"
    )


def split_named(manifest: Manifest | None, split: str | None) -> tuple[str, str]:
    """The name and title of the split that the user means: a present one, the first, or a new one."""
    splits = manifest.splits if manifest else {}
    split = split or next(iter(splits), "test")
    for name, entry in splits.items():
        if split.casefold() in (name.casefold(), entry.title.casefold()):
            return name, entry.title
    return new_key(split, splits), split


def split_entry(
    title: str, labels: Any, labels_as: LabelsAs | None, examples: Any, staging: Staging, tree: Hierarchy
) -> Split:
    labels_entry = as_entry(labels)
    if labels is not None and labels_entry is None:
        given = load_labels(labels, tree)
        labels_entry = staging.labels(given)
        # Once in a file, the text "3" and a one-hot row would look like any other integer.
        if given.one_hot_width is not None:
            labels_as = "positions"
        elif given.values.dtype == object and all(str(value).isdecimal() for value in given.values):
            labels_as = labels_as or "ids"
    examples_entry = as_entry(examples)
    if examples is not None and examples_entry is None:
        examples_entry = staging.table(pd.DataFrame(examples), "examples")
    return Split(title=title, labels=labels_entry, labels_as=labels_as, examples=examples_entry)


def named_scores(
    scores: Any, folder: Folder, staging: Staging, tree: Hierarchy, *, shards: bool
) -> list[tuple[RunName, str]]:
    """Each run's name and the entry of its scores, from {title: scores}, paths or globs."""
    if isinstance(scores, Mapping):
        return [
            (RunName(str(title)), as_entry(source) or staging.scores(source, tree))
            for title, source in scores.items()
        ]
    return named_paths(scores, folder, staging, shards=shards)


def named_evaluations(evaluations: Any, folder: Folder, staging: Staging) -> list[tuple[RunName, str]]:
    if isinstance(evaluations, Mapping):
        return [
            (RunName(str(title)), as_entry(source) or staging.evaluation(source))
            for title, source in evaluations.items()
        ]
    return named_paths(evaluations, folder, staging)


def named_paths(
    paths: Any, folder: Folder, staging: Staging, *, shards: bool = False
) -> list[tuple[RunName, str]]:
    entries = score_entries(paths if isinstance(paths, list | tuple) else [paths], folder, shards=shards)
    names = names_from_paths([_telling_part(entry, staging) for entry in entries])
    return list(zip(names, entries, strict=True))


def score_entries(sources: Iterable[object], folder: Folder, *, shards: bool) -> list[str]:
    """An entry for each run."""
    entries = []
    for source in map(as_entry, sources):
        if source is None:
            raise InputError('Results in memory need a title. Give them as {"My model": results}.')
        entries += [source] if shards else _runs_in(source, folder)
    if shards and len(entries) > 1:
        raise InputError("Give the shards as one folder, or as one glob in quotes.")
    return list(dict.fromkeys(entries))


def _telling_part(entry: str, staging: Staging) -> PurePath:
    """An upload is named after its file alone, and a glob of shards after its folder."""
    path = PurePath(entry)
    if staging.holds(entry):
        return PurePath(path.name)
    return path.parent if "*" in path.name else path


def _runs_in(source: str, folder: Folder) -> list[str]:
    """A glob gives a run for each file that it matches, or else for each folder."""
    path, key = split_key(folder.locate_start(source))
    if os.path.exists(path):  # noqa: PTH110 (pathlib raises on a name that is too long)
        return [source]
    try:
        found = expand(path)
    except InputError:
        found = in_natural_order(Path(name) for name in glob.glob(str(path), recursive=True))  # noqa: PTH207
        if not found:
            raise
    folder.check_may_read(found, source)
    return [f"{file}:{key}" if key else str(file) for file in found]


def run_entry(name: RunName, split: str, scores: str, shared: Run) -> Run:
    """What the user stated for all the runs wins over what a path suggests."""
    return replace(
        shared,
        title=name.title,
        scores={split: scores},
        group=shared.group or name.group,
        seed=name.seed if shared.seed is None else shared.seed,
        hyperparameters=name.hyperparameters | shared.hyperparameters,
    )
