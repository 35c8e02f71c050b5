"""A project, as scripts, commands and pages use it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import torch

from hierviz.analysis.evaluation import SUMMARY_FIGURES, Evaluation
from hierviz.analysis.wording import marks
from hierviz.core.engine import Progress
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, choose, merged_warnings, quoted, warn_of
from hierviz.io.matching.integers import LabelsAs
from hierviz.project import requests, revising
from hierviz.project.comparing import evaluate_split
from hierviz.project.editing import editing
from hierviz.project.folder import Folder
from hierviz.project.importing import NO_HIERARCHY, Request, import_runs
from hierviz.project.loading import load_taxonomy, load_tree, run_on_split
from hierviz.project.locations import MANIFEST
from hierviz.project.manifest import Manifest, Run, Split, read_manifest
from hierviz.project.saved_runs import import_saved
from hierviz.project.staging import Staging, as_entry

_EDITABLE = ("title", "group", "seed", "hyperparameters", "parametrisation", "temperature")


class Project:
    """A folder with a hierviz.toml: one hierarchy, splits with labels, and runs with scores.

    The file is read anew by every call, so edits by hand or by another program show at once. A method that
    changes the project does so wholly or not at all. The folder need not exist until `add_runs`.
    With `readable`, only files in the project or in those folders are read.
    """

    def __init__(
        self, folder: str | os.PathLike[str], *, readable: Iterable[str | os.PathLike[str]] | None = None
    ) -> None:
        self._folder = Folder.at(folder, readable)
        self.folder = self._folder.path

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @property
    def _manifest(self) -> Manifest:
        return read_manifest(self.folder)

    @property
    def title(self) -> str:
        return self._manifest.title

    @property
    def runs(self) -> dict[str, str]:
        """Each run's name, which the methods take, and its title."""
        return self._manifest.run_titles()

    @property
    def splits(self) -> dict[str, str]:
        """Each split's name and title."""
        return {name: split.title for name, split in self._manifest.splits.items()}

    @property
    def tree(self) -> Hierarchy:
        """The hierarchy, cut down to the project's class set."""
        return load_tree(self._folder, self._manifest.hierarchy)

    def evaluate(
        self,
        run: str,
        split: str | None = None,
        *,
        parametrisation: str | None = None,
        min_threshold: float = 0.0,
        device: str | torch.device = "auto",
        progress: Progress | None = None,
    ) -> Evaluation:
        """One run on a split: by default, its first. The result is kept until one of its files changes."""
        source = run_on_split(self._folder, self._manifest, run, split).read_as(parametrisation)
        evaluation = source.evaluation(min_threshold, device, progress)
        warn_of(evaluation.warnings)
        return evaluation

    def summary(self, split: str | None = None, *, device: str | torch.device = "auto") -> pd.DataFrame:
        """A row for each run with scores for the split. A broken run has its reason under `error`."""
        manifest = self._manifest
        results, titles = evaluate_split(self._folder, manifest, split, device=device), manifest.run_titles()
        warn_of(
            merged_warnings({titles[name]: found.warnings for name, found in results.evaluations.items()})
        )
        rows: dict[str, dict[str, object]] = {
            name: {
                "title": titles[name],
                "group": manifest.runs[name].group,
                "seed": manifest.runs[name].seed,
                "examples": len(evaluation),
                **evaluation.summary(),
                **marks(evaluation),
            }
            for name, evaluation in results.evaluations.items()
        }
        rows |= {
            name: {"title": titles.get(name, name), "error": why} for name, why in results.errors.items()
        }
        columns = ["title", "group", "seed", "examples", *SUMMARY_FIGURES]
        columns += ["order_assumed", "partial", "answers_limited", "error"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="run"), columns)

    def add_runs(
        self,
        scores: Any,
        labels: Any = None,
        *,
        parametrisation: str,
        hierarchy: Hierarchy | str | os.PathLike[str] | Mapping[str, Any] | None = None,
        classes: Any = None,
        examples: Any = None,
        split: str | None = None,
        labels_as: LabelsAs | None = None,
        unseen: bool = False,
        temperature: float = 1.0,
        group: str | None = None,
        seed: int | None = None,
        hyperparameters: Mapping[str, float | str | bool] | None = None,
        shards: bool = False,
        progress: Progress | None = None,
    ) -> list[str]:
        """Checks and adds runs, starts the project if need be, and returns the runs' names.

        `scores` is {title: array or path}, or one or more paths or globs. Each file that a glob matches is a
        run, with its title, group and seed taken from its path; with `shards`, they are one run together.
        Files stay where they are, and data in memory is saved in the project. Scores that the project has
        already are passed over, and a run's scores for a further split join the run with the same title.

        `hierarchy` is needed at first only: a Hierarchy, a path, or the settings of [hierarchy] as a mapping.
        `labels` is needed once for each split, which is by default the first. The rest is as in `evaluate`.
        """
        manifest = self._manifest if (self.folder / MANIFEST).exists() else None
        with Staging() as staging:
            folder = self._folder.also_reading(staging.path)
            given = requests.hierarchy_entry(hierarchy, staging)
            if (entry := given or (manifest.hierarchy if manifest else None)) is None:
                raise InputError(NO_HIERARCHY)
            tree = load_taxonomy(folder, entry)
            name, title = requests.split_named(manifest, split)
            shared = Run(
                title="",
                parametrisation=parametrisation,
                classes=None if classes is None else as_entry(classes) or staging.classes(classes, tree),
                temperature=temperature,
                group=group,
                seed=seed,
                hyperparameters=dict(hyperparameters or {}),
            )
            found = requests.named_scores(scores, folder, staging, tree, shards=shards)
            request = Request(
                runs=[requests.run_entry(run_name, name, source, shared) for run_name, source in found],
                split_name=name,
                split=replace(
                    requests.split_entry(title, labels, labels_as, examples, staging, tree), unseen=unseen
                ),
                staging=staging,
                hierarchy=given,
            )
            plan = import_runs(self._folder, request, progress)
        warn_of(plan.warnings())
        return [planned.name for planned in plan.runs]

    def add_evaluations(
        self,
        evaluations: Any,
        *,
        hierarchy: Hierarchy | str | os.PathLike[str] | Mapping[str, Any] | None = None,
        split: str | None = None,
        group: str | None = None,
        seed: int | None = None,
        hyperparameters: Mapping[str, float | str | bool] | None = None,
    ) -> list[str]:
        """As `add_runs`, for runs that have only their fronts and labels, as from an Accumulator.

        `evaluations` is {title: an Evaluation, or the path of a saved one}, or one or more paths or globs.
        A new project takes the first one's tree, unless `hierarchy` is given.
        """
        manifest = self._manifest if (self.folder / MANIFEST).exists() else None
        with Staging() as staging:
            name, title = requests.split_named(manifest, split)
            shared = Run(
                title="",
                parametrisation="",
                group=group,
                seed=seed,
                hyperparameters=dict(hyperparameters or {}),
            )
            found = requests.named_evaluations(evaluations, self._folder.also_reading(staging.path), staging)
            request = Request(
                runs=[requests.run_entry(run_name, name, source, shared) for run_name, source in found],
                split_name=name,
                split=Split(title=title),
                staging=staging,
                hierarchy=requests.hierarchy_entry(hierarchy, staging),
            )
            plan = import_saved(self._folder, request)
        warn_of(plan.warnings())
        return [planned.name for planned in plan.runs]

    def update_run(self, run: str, **changes: Any) -> None:
        """Sets a run's title, group, seed, hyperparameters, parametrisation or temperature."""
        if unknown := [key for key in changes if key not in _EDITABLE]:
            raise InputError(
                f"A run has no setting {quoted(unknown[0])}. Choose from: {', '.join(_EDITABLE)}."
            )
        with editing(self._folder) as edit:
            source = run_on_split(self._folder, edit.present, run)
            changed = replace(source.run, **changes)
            if not str(changed.title or "").strip():
                raise InputError("A run needs a title.")
            edit.set_run(run, changed)
            if (changed.parametrisation, changed.temperature) != (
                source.run.parametrisation,
                source.run.temperature,
            ):
                replace(source, run=changed).evaluation()

    def remove_run(self, run: str) -> None:
        """Deletes the copies that hierviz saved for the run, and never a file that was given by its path."""
        with editing(self._folder) as edit:
            manifest = edit.present
            uploads = [] if run in manifest.broken_runs else choose(manifest.runs, run, "run").uploads
            edit.remove_run(run, uploads)

    def name_columns(self, run: str, classes: Any) -> None:
        """Gives a run its class list, as a list or a path."""
        with editing(self._folder) as edit:
            revising.name_columns(edit, run, self._located(classes))

    def confirm_order(self, run: str) -> None:
        """States that the order assumed for a run's columns is the right one."""
        with editing(self._folder) as edit:
            revising.confirm_order(edit, run)

    def set_class_set(self, classes: Any = None) -> None:
        """Cuts the hierarchy down to these classes; None keeps all of it. Every run's figures change."""
        with editing(self._folder) as edit:
            revising.set_class_set(edit, self._located(classes))

    def set_images(self, images: str | os.PathLike[str] | None, split: str | None = None) -> None:
        """Names the folder that the image paths of a split, by default the first, lie within."""
        with editing(self._folder) as edit:
            revising.set_images(edit, split, as_entry(images))

    def _located(self, source: Any) -> Any:
        return source if (entry := as_entry(source)) is None else self._folder.locate(entry)


def folder_of(project: Project) -> Folder:
    """With its limits on what may be read, for the package's own use."""
    if not isinstance(project, Project):
        raise InputError(
            f"That is a {type(project).__name__}. Give a project, as in hierviz.Project(folder)."
        )
    return project._folder
