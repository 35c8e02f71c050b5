"""From what a user hands over, paths or data in memory, to the entries of an import."""

import glob
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.allowed import load_allowed
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.files import expand, in_natural_order, split_key
from hierviz.io.labels import load_labels
from hierviz.io.stating import Stated, reading_from, unwrapped
from hierviz.matching.integers import LabelsAs
from hierviz.project.folder import Folder
from hierviz.project.manifest import FileKind, HierarchyEntry, Run, Split, at_step
from hierviz.project.manifest_file import parsed
from hierviz.project.run_names import RunName, names_from_paths, step_in, without_step
from hierviz.project.sources import load_taxonomy
from hierviz.project.staging import Staging, as_entry

NO_HIERARCHY = "A new project needs a hierarchy. Give its file (--hierarchy)."


@dataclass(frozen=True)
class Addition:
    """What is to be added to one split, which goes by its title. Entries are full paths."""

    split: Split
    runs: Sequence[tuple[Run, str]] = ()
    """Each run's settings, and its file."""
    are_saved: bool = False
    """Whether those files are saved runs, and not scores."""


@dataclass(frozen=True)
class Request:
    additions: Sequence[Addition]
    staging: Staging
    hierarchy: HierarchyEntry | None = None
    title: str | None = None
    """For a new project."""

    def entries(self) -> list[str | None]:
        """Every file that it names."""
        entries = [self.hierarchy.path, self.hierarchy.names] if self.hierarchy else []
        for addition in self.additions:
            split = addition.split
            entries += [split.labels, split.classes, split.examples, split.features]
            entries += [
                entry
                for run, file in addition.runs
                for entry in (file, run.classes, *run.allowed_files().values())
            ]
        return entries


def taxonomy_for(folder: Folder, given: HierarchyEntry | None) -> Hierarchy:
    """The tree that an import's files are read with."""
    manifest = folder.manifest_if_any()
    if (entry := given or (manifest.hierarchy if manifest else None)) is None:
        raise InputError(NO_HIERARCHY)
    return load_taxonomy(folder, entry)


def classes_entry(classes: object, staging: Staging, tree: Hierarchy) -> str | None:
    return staging.entry("classes", classes, lambda listed: staging.class_list(listed, tree))


def allowed_entry(allowed: object, by: str | None, staging: Staging, tree: Hierarchy) -> Any:
    """A path stays, and so does each of {value: path}. Lists in memory are saved."""
    if (
        by is not None
        and isinstance(allowed, Mapping)
        and any(as_entry(unwrapped(one)[0]) for one in allowed.values())
    ):
        return {text_of(site): allowed_entry(listed, None, staging, tree) for site, listed in allowed.items()}
    source, reading = unwrapped(allowed)
    if source is None:
        return None
    entry = as_entry(source)
    return (
        staging.allowed(load_allowed(allowed, tree, by))
        if entry is None
        else staging.stating("allowed", entry, reading)
    )


def hierarchy_entry(hierarchy: object, staging: Staging) -> HierarchyEntry | None:
    """From a Hierarchy, a path, or a mapping with the settings of [hierarchy]."""
    if hierarchy is None:
        return None
    if isinstance(hierarchy, Hierarchy):
        return HierarchyEntry(path=staging.hierarchy(hierarchy))
    settings = dict(hierarchy) if isinstance(hierarchy, Mapping) else {"path": hierarchy}
    if as_entry(unwrapped(settings.get("path"))[0]) is None:
        raise InputError('Give the hierarchy as a Hierarchy, a path, or {"path": ..., "names": ...}.')
    kinds: dict[str, FileKind] = {"path": "hierarchy", "names": "names", "class_set": "classes"}
    given = {key: unwrapped(settings.get(key)) for key in kinds}
    paths = {
        key: (entry := as_entry(path)) and staging.stating(kinds[key], entry, reading)
        for key, (path, reading) in given.items()
    }
    return parsed(
        HierarchyEntry, {k: v for k, v in (settings | paths).items() if v is not None}, "The hierarchy"
    )


def split_entry(
    title: str, labels: Any, labels_as: LabelsAs | None, examples: Any, staging: Staging, tree: Hierarchy
) -> Split:
    source, reading = unwrapped(labels)
    if (labels_entry := as_entry(source)) is not None:
        staging.stating("labels", labels_entry, reading)
    elif labels is not None:
        given = load_labels(labels, tree)
        labels_entry = staging.labels(given)
        # Once in a file, the text "3" and a one-hot row would look like any other integer.
        if given.one_hot_width is not None:
            labels_as = "positions"
        elif given.values.dtype == object and all(str(value).isdecimal() for value in given.values):
            labels_as = labels_as or "ids"
    table, reading = unwrapped(examples)
    table = table if table is None or as_entry(table) else pd.DataFrame(table)
    examples_entry = staging.entry("examples", Stated(table, reading), str)
    return Split(title=title, labels=labels_entry, labels_as=labels_as, examples=examples_entry)


def new_runs(
    sources: Any,
    shared: Run,
    folder: Folder,
    staging: Staging,
    stage: Callable[[Any], str],
    *,
    shards: bool = False,
    step_after: str | None = None,
) -> list[tuple[Run, str]]:
    """From {title: source}, paths or globs. `stage` makes a file of a source that is in memory."""
    if step_after is not None and shared.step is not None:
        raise InputError("Give either the step, or the word that it follows in each name, and not both.")
    if isinstance(sources, Mapping):
        return [
            (_run_titled(str(title), shared, step_after), staging.entry("scores", one, stage) or stage(one))
            for title, one in sources.items()
        ]
    sources, of_all = unwrapped(sources)
    given = list(map(unwrapped, sources if isinstance(sources, list | tuple) else [sources]))
    for source, own in given:
        if settings := of_all.settings() | own.settings():
            for entry in score_entries([source], folder, shards=shards):
                staging.stating("scores", entry, reading_from(settings))
    entries = score_entries([source for source, _ in given], folder, shards=shards)
    return runs_in_files(entries, shared, staging, step_after)


def runs_in_files(
    entries: Sequence[str], shared: Run, staging: Staging, step_after: str | None = None
) -> list[tuple[Run, str]]:
    """What `shared` states for all the runs wins over what a path suggests."""
    paths = [_telling_part(entry, staging) for entry in entries]
    if step_after is None:
        runs = [_run_named(name, shared) for name in names_from_paths(paths)]
    else:
        steps = [step_in(path.as_posix(), step_after) for path in paths]
        models = names_from_paths([PurePath(without_step(path.as_posix(), step_after)) for path in paths])
        runs = [_checkpoint_of(model, step, shared) for model, step in zip(models, steps, strict=True)]
    return list(zip(runs, entries, strict=True))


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


def _run_named(name: RunName, shared: Run) -> Run:
    return replace(
        shared,
        title=name.title,
        group=shared.group or name.group,
        seed=name.seed if shared.seed is None else shared.seed,
        hyperparameters=name.hyperparameters | shared.hyperparameters,
    )


def _checkpoint_of(model: RunName, step: int, shared: Run) -> Run:
    run, title = _run_named(model, shared), model.title.strip(", ")
    return replace(
        run, title=at_step(title or shared.group or "", step), group=run.group or title or None, step=step
    )


def _run_titled(title: str, shared: Run, step_after: str | None) -> Run:
    if step_after is None:
        return replace(shared, title=title)
    step = step_in(title, step_after)
    group = shared.group or without_step(title, step_after).strip("-_. ,:") or None
    return replace(shared, title=title, group=group, step=step)
