"""A project, as scripts, commands and pages use it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import pandas as pd
import torch

from hierviz.comparison.checkpoints import Checkpoints, checked_step
from hierviz.core.figures import LEVELS, SUMMARY_FIGURES
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kinds import known_name
from hierviz.core.metrics import MetricLike
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.core.progress import Progress
from hierviz.core.reading import Reading
from hierviz.errors import InputError, expect, one_or_several, quoted, warn_of
from hierviz.evaluation.conditions import CONDITION_COLUMNS, condition_columns
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.predictions import Predictions
from hierviz.io.stating import Stated, reading_from, unwrapped
from hierviz.matching.integers import LabelsAs
from hierviz.project import requests, revising
from hierviz.project.checkpoints import default_split, evaluate_series, warnings_of_runs, with_steps
from hierviz.project.comparing import evaluate_split
from hierviz.project.editing import Draft, editing
from hierviz.project.folder import Folder
from hierviz.project.importing import commit
from hierviz.project.loading import run_on_split
from hierviz.project.locations import absolute
from hierviz.project.manifest import Manifest, Run, Split
from hierviz.project.readings import reading_of
from hierviz.project.requests import Addition, Request
from hierviz.project.sources import load_class_set, load_taxonomy
from hierviz.project.splitting import set_labels
from hierviz.project.staging import Staging, as_entry

_EDITABLE = ("title", "group", "seed", "step", "hyperparameters", "trained_on", *revising.DECIDING)


class Project:
    """A folder with a hierviz.toml: one hierarchy, splits of examples, and runs with scores.

    The file is read anew by every call, so edits by hand or by another program show at once. A method that
    changes the project does so wholly or not at all.

    Args:
        folder: It need not exist until something is added.
        readable: If given, only files in the project or in these folders are read.

    >>> hierviz.Project("demo").splits
    {'test': 'Test', 'unseen': 'Unseen classes', 'train': 'Training', 'field': 'Field (no labels)'}
    """

    def __init__(
        self, folder: str | os.PathLike[str], *, readable: Iterable[str | os.PathLike[str]] | None = None
    ) -> None:
        self._folder = Folder.at(folder, readable)
        self.folder = self._folder.path

    @classmethod
    def _at(cls, folder: Folder) -> Self:
        """With that folder's limits and memory."""
        project = cls(folder.path)
        project._folder = folder
        return project

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @property
    def _manifest(self) -> Manifest:
        return self._folder.manifest()

    @property
    def title(self) -> str:
        """Its name on the pages and in a report."""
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
        return load_class_set(self._folder, self._manifest.hierarchy).tree

    @property
    def readings(self) -> dict[tuple[str, str], Reading]:
        """How each file is read, by its kind, such as "scores", and its path as hierviz.toml has it."""
        manifest = self._manifest
        return {file: reading_of(self._folder, manifest, *file) for file in manifest.files()}

    def evaluate(
        self,
        run: str,
        split: str | None = None,
        *,
        parametrisation: ParametrisationLike | None = None,
        min_threshold: float = 0.0,
        device: str | torch.device = "auto",
        progress: Progress | None = None,
    ) -> Evaluation:
        """Judges one run on a split. The result is kept, on disk too, until a file or a setting changes.

        Args:
            run: A name in `runs`.
            split: A name in `splits`. By default it is the run's first with labels.
            parametrisation: Reads the scores another way than the run states, for this call only.
            min_threshold, device, progress: As in `hierviz.evaluate`.

        Returns:
            The evaluation. Whatever is in its `warnings` is also issued as an `InputWarning`.

        >>> hierviz.Project("demo").evaluate("flat-softmax", "unseen")
        <Evaluation: 2,000 examples, flat_softmax>
        """
        source = run_on_split(self._folder, self._manifest, run, split).viewed(parametrisation)
        evaluation = source.evaluation(min_threshold, device, progress)._unshared()
        warn_of(evaluation.warnings)
        return evaluation

    def infer(
        self,
        run: str,
        split: str | None = None,
        *,
        parametrisation: ParametrisationLike | None = None,
        min_threshold: float = 0.0,
        device: str | torch.device = "auto",
        progress: Progress | None = None,
    ) -> Predictions:
        """Finds a run's answers for every row of a split, which needs no labels.

        Args:
            run, split, parametrisation, min_threshold, device, progress: As in `evaluate`.

        Returns:
            The predictions, as from `hierviz.infer`.

        >>> len(hierviz.Project("demo").infer("flat-softmax", "field"))
        2000
        """
        source = run_on_split(self._folder, self._manifest, run, split).viewed(parametrisation)
        # A copy, so that what the user does to its table stays with it.
        predictions = replace(source.predictions(device, progress, min_threshold=min_threshold))
        warn_of(predictions.warnings)
        return predictions

    def summary(self, split: str | None = None, *, device: str | torch.device = "auto") -> pd.DataFrame:
        """The figures of every run that has scores for a split.

        Args:
            split: A name in `splits`. By default it is the first with labels.
            device: As in `hierviz.evaluate`.

        Returns:
            A row for each run, by name, with its settings, its conditions and the figures of
            `Evaluation.summary`. A broken run has its reason under `error`.

        >>> project = hierviz.Project("mine")
        >>> project.add_runs({"Mine": "logits.npy"}, "labels.csv", hierarchy=tree, **options)
        ['mine']
        >>> project.summary()["AC"].round(3).to_dict()
        {'mine': 0.814}
        """
        manifest = self._manifest
        results, titles = evaluate_split(self._folder, manifest, split, device=device), manifest.run_titles()
        warn_of(results.warnings(manifest))
        rows: dict[str, dict[str, object]] = {
            name: {
                "title": titles[name],
                "group": manifest.runs[name].group,
                "seed": manifest.runs[name].seed,
                "step": manifest.runs[name].step,
                "examples": len(evaluation),
                **evaluation.summary(),
                **condition_columns(evaluation),
            }
            for name, evaluation in results.evaluations.items()
        }
        rows |= {
            name: {"title": titles.get(name, name), "error": why} for name, why in results.errors.items()
        }
        about = ["title", "group", "seed", "examples"]
        columns = [*about, *SUMMARY_FIGURES, *CONDITION_COLUMNS, "step", "error"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="run"), columns)

    def checkpoints(
        self,
        split: str | None = None,
        *,
        levels: Iterable[float] = LEVELS,
        metrics: Iterable[MetricLike] = (),
        device: str | torch.device = "auto",
        progress: Progress | None = None,
    ) -> dict[str, Checkpoints]:
        """Evaluates the runs that have a step. A broken run is left out, with a warning.

        Args:
            split: By default, the first with labels that has such runs.
            levels, metrics: As in `Comparison`.
            device: As in `hierviz.evaluate`.
            progress: Called with the runs evaluated and their total.

        Returns:
            A series for each group, by its title.

        >>> project = hierviz.Project("mine")
        >>> _ = project.add_evaluations({"HXE epoch 1": ev, "HXE epoch 2": runs["Sharp"]}, step_after="epoch")
        >>> project.checkpoints()["HXE"].best("AC")
        1
        """
        manifest = self._manifest
        split = split or default_split(self._folder, manifest)
        names = with_steps(manifest, split)
        series, warnings = evaluate_series(
            self._folder, manifest, split, names, levels, metrics, device, progress
        )
        warn_of([*warnings, *warnings_of_runs(series)])
        return series

    def add_runs(
        self,
        scores: Any,
        labels: Any = None,
        *,
        parametrisation: ParametrisationLike,
        hierarchy: Hierarchy | str | os.PathLike[str] | Mapping[str, Any] | None = None,
        classes: Any = None,
        examples: Any = None,
        split: str | None = None,
        labels_as: LabelsAs | None = None,
        unseen: bool = False,
        temperature: float = 1.0,
        allowed: Any = None,
        allowed_by: str | None = None,
        pool_by: str | None = None,
        group: str | None = None,
        seed: int | None = None,
        step: int | None = None,
        step_after: str | None = None,
        hyperparameters: Mapping[str, float | str | bool] | None = None,
        shards: bool = False,
        progress: Progress | None = None,
    ) -> list[str]:
        """Checks runs and adds them. It starts the project if need be.

        Files stay where they are, and data in memory is saved in the project. Scores that the project has
        already are passed over, or correct their run if they come with another class list. Scores for a
        further split join the run with the same title, and need no class list, allowed classes or pooling
        of their own.

        Args:
            scores: {title: array or path}, or one or more paths or globs. Each file that a glob matches is a
                run, with its title, group and seed taken from its path.
            labels: As in `hierviz.evaluate`, once for each split. A split may have none, which is a warning,
                and get them later.
            parametrisation, classes, examples, labels_as, temperature: As in `hierviz.evaluate`.
            allowed, allowed_by, pool_by: As in `hierviz.evaluate`.
            hierarchy: Needed at first only: a `Hierarchy`, a path, or the settings of [hierarchy] in
                hierviz.toml as a mapping.
            split: Its name or title, which may be new. By default it is the first.
            unseen: Whether the split's true classes are not in the tree.
            group: Runs with the same group and step are seeds of one model.
            seed: Which of those seeds the run is.
            step: Makes the run a checkpoint of its group.
            step_after: A word, such as "epoch". Each run's step is the number after it in the run's path or
                title, and the rest of that gives its group.
            hyperparameters: The values by name, for sweeps and the report.
            shards: Whether the files are parts of one run.
            progress: Called with the rows checked and their total.

        Returns:
            The runs' names.

        >>> project = hierviz.Project("mine")
        >>> project.add_runs({"Mine": "logits.npy"}, "labels.csv", hierarchy=tree, **options)
        ['mine']
        """
        with Staging() as staging:
            folder = self._folder.with_staging(staging)
            given = requests.hierarchy_entry(hierarchy, staging)
            tree = requests.taxonomy_for(folder, given)
            shared = Run(
                title="",
                parametrisation=known_name(parametrisation),
                classes=requests.classes_entry(classes, staging, tree),
                temperature=temperature,
                allowed=requests.allowed_entry(allowed, allowed_by, staging, tree),
                allowed_by=allowed_by,
                pool_by=pool_by,
                group=group,
                seed=seed,
                step=_checked_step(step),
                hyperparameters=dict(hyperparameters or {}),
            )
            runs = requests.new_runs(
                scores,
                shared,
                folder,
                staging,
                lambda one: staging.scores(one, tree),
                shards=shards,
                step_after=step_after,
            )
            entry = requests.split_entry(self._split_title(split), labels, labels_as, examples, staging, tree)
            request = Request([Addition(replace(entry, unseen=unseen), runs)], staging, given)
            plan = commit(self._folder, request, progress)
        warn_of([*plan.surprises(), *plan.warnings()])
        return list(plan.results)

    def add_evaluations(
        self,
        evaluations: Any,
        *,
        hierarchy: Hierarchy | str | os.PathLike[str] | Mapping[str, Any] | None = None,
        split: str | None = None,
        group: str | None = None,
        seed: int | None = None,
        step: int | None = None,
        step_after: str | None = None,
        hyperparameters: Mapping[str, float | str | bool] | None = None,
    ) -> list[str]:
        """Adds runs that have only their fronts, as from an `Accumulator`. It starts the project if need be.

        Args:
            evaluations: {title: an `Evaluation` or `Predictions`, or the path of a saved one}, or one or more
                paths or globs. An evaluation brings its own labels. Predictions take the split's, if any.
            hierarchy: As in `add_runs`. Without it, a new project takes the first run's tree.
            split, group, seed, step, step_after, hyperparameters: As in `add_runs`.

        Returns:
            The runs' names.

        >>> hierviz.Project("mine").add_evaluations(runs)
        ['plain', 'sharp']
        """
        shared = Run(
            title="",
            parametrisation="",
            group=group,
            seed=seed,
            step=_checked_step(step),
            hyperparameters=dict(hyperparameters or {}),
        )
        with Staging() as staging:
            folder = self._folder.with_staging(staging)
            runs = requests.new_runs(
                evaluations, shared, folder, staging, staging.evaluation, step_after=step_after
            )
            addition = Addition(Split(title=self._split_title(split)), runs, are_saved=True)
            plan = commit(
                self._folder, Request([addition], staging, requests.hierarchy_entry(hierarchy, staging))
            )
        warn_of([*plan.surprises(), *plan.warnings()])
        return list(plan.results)

    def combine_runs(
        self,
        title: str,
        members: str | Iterable[str],
        *,
        allowed: Any = None,
        allowed_by: str | None = None,
        pool_by: str | None = None,
    ) -> str:
        """Adds a run that is made of other runs. They stay, to compare it with.

        It is on every split that all its members have scores for, and follows any change to them. The same
        call again adds nothing.

        Args:
            title: The new run's.
            members: Names in `runs`. Several give their ensemble, and one gives that run with other settings.
            allowed, allowed_by, pool_by: As in `hierviz.evaluate`. One that is left out is the members' own.

        Returns:
            The new run's name.

        >>> project = hierviz.Project("mine")
        >>> project.add_runs({"Mine": "logits.npy"}, "labels.csv", hierarchy=tree, **options)
        ['mine']
        >>> project.combine_runs("Birds only", "mine", allowed=["bird"])
        'birds-only'
        """
        with editing(self._folder) as draft:
            run = Run(title=_checked_title(title, "run"), members=_names_of(members))
            run = replace(
                run, allowed=_allowed(draft, allowed, allowed_by), allowed_by=allowed_by, pool_by=pool_by
            )
            name = revising.combine_runs(draft, run)
        warn_of(draft.notes)
        return name

    def rename(self, title: str) -> None:
        """Gives the project another title. Its folder stays.

        Args:
            title: Any text that is not blank.

        >>> project = hierviz.Project("demo")
        >>> project.rename("Definitions")
        >>> project.title
        'Definitions'
        """
        with editing(self._folder) as draft:
            draft.manifest = replace(draft.manifest, title=_checked_title(title, "project"))

    def update_run(self, run: str, **changes: Any) -> None:
        """Changes a run's settings. Its name stays.

        Args:
            run: A name in `runs`.
            **changes: Any of `title`, `group`, `seed`, `step`, `hyperparameters`, `parametrisation` and
                `temperature`, as in `add_runs`. `trained_on` is the name of the split that the model was
                fitted to, or "" for none of the project's. `members`, `allowed`, `allowed_by` and `pool_by`
                are as in `combine_runs`. None removes any of the last three, and `allowed_by` goes with
                `allowed`.

        >>> project = hierviz.Project("demo")
        >>> project.update_run("flat-softmax", title="Baseline")
        >>> project.runs["flat-softmax"]
        'Baseline'
        """
        if unknown := [key for key in changes if key not in _EDITABLE]:
            raise InputError(
                f"A run has no setting {quoted(unknown[0])}. Choose from: {', '.join(_EDITABLE)}."
            )
        with editing(self._folder) as draft:
            old = draft.manifest.run(run)
            if "step" in changes:
                changes["step"] = _checked_step(changes["step"])
            if "members" in changes:
                changes["members"] = _names_of(changes["members"])
            if "allowed" in changes:
                by = changes.setdefault("allowed_by", None if changes["allowed"] is None else old.allowed_by)
                changes["allowed"] = _allowed(draft, changes["allowed"], by)
            new = replace(old, **changes)
            _checked_title(new.title, "run")
            if changes.get("trained_on"):
                draft.manifest.split(changes["trained_on"])
            revising.change_run(draft, run, new)
        warn_of(draft.notes)

    def update_split(
        self,
        split: str,
        *,
        title: str | None = None,
        classes: Any = None,
        labels: Any = None,
        labels_as: LabelsAs | None = None,
        examples: Any = None,
    ) -> None:
        """Changes a split's settings. Those that are left out stay.

        Args:
            split: A name in `splits`.
            title: One that no other split has.
            classes: The list that its integer labels are positions in, or that list's path.
            labels, labels_as, examples: As in `add_runs`, in place of any that it has. Its runs must fit.

        >>> project = hierviz.Project("demo")
        >>> project.update_split("test", title="Held out")
        >>> project.splits["test"]
        'Held out'
        """
        with editing(self._folder) as draft:
            entry = draft.manifest.split(split)
            if title is not None:
                if draft.manifest.split_named(title) in draft.manifest.splits.keys() - {split}:
                    raise InputError(f"Another split is called {quoted(title)}. Choose another title.")
                draft.manifest = draft.manifest.with_split(
                    split, replace(entry, title=_checked_title(title, "split"))
                )
            if labels is not None or labels_as is not None or examples is not None:
                tree = load_taxonomy(draft.folder, draft.manifest.hierarchy)
                given = requests.split_entry(entry.title, labels, labels_as, examples, draft.staging, tree)
                set_labels(draft, split, given)
            if classes is not None:
                revising.set_label_classes(draft, split, _copied_list(draft, classes))

    def remove_run(self, run: str) -> None:
        """Removes a run and the copies that hierviz saved for it, but never a file given by its path.

        Args:
            run: A name in `runs`. A member of another run is refused.

        >>> project = hierviz.Project("demo")
        >>> project.remove_run("ensemble")
        >>> "ensemble" in project.runs
        False
        """
        with editing(self._folder) as draft:
            revising.remove_run(draft, run)

    def remove_split(self, split: str) -> None:
        """Removes a split, and the runs that have scores for no other. Files go as in `remove_run`.

        Args:
            split: A name in `splits`.

        >>> project = hierviz.Project("demo")
        >>> project.remove_split("field")
        >>> list(project.splits)
        ['test', 'unseen', 'train']
        """
        with editing(self._folder) as draft:
            revising.remove_split(draft, split)

    def relocate(self, old: str | os.PathLike[str], new: str | os.PathLike[str]) -> None:
        """Says where files that have moved are now.

        Args:
            old: Where one of the project's files was, or a folder that held some.
            new: Where that file or folder is now.

        >>> import os
        >>> project = hierviz.Project("mine")
        >>> project.add_runs({"Mine": "logits.npy"}, "labels.csv", hierarchy=tree, **options)
        ['mine']
        >>> os.rename("logits.npy", "moved.npy")
        >>> project.relocate("logits.npy", "moved.npy")
        >>> len(project.evaluate("mine"))
        300
        """
        with editing(self._folder) as draft:
            revising.relocate(draft, absolute(old), absolute(new))

    def name_columns(self, run: str, classes: Any) -> None:
        """Gives a run its class list. Labels that count its columns follow the list.

        Args:
            run: A name in `runs`.
            classes: The node of each column, as a list or a path.

        >>> project = hierviz.Project("mine")
        >>> project.add_runs({"Mine": "logits.npy"}, "labels.csv", hierarchy=tree, **options)
        ['mine']
        >>> project.name_columns("mine", "classes.txt")
        >>> project.evaluate("mine").order_assumed
        False
        """
        with editing(self._folder) as draft:
            revising.name_columns(draft, run, _copied_list(draft, classes))
        warn_of(draft.notes)

    def confirm_order(self, run: str) -> None:
        """States that the order assumed for a run's columns, and for its labels, is the right one.

        Args:
            run: A name in `runs`.

        >>> import numpy as np, warnings
        >>> project, scores = hierviz.Project("mine"), {"Mine": np.eye(12)}
        >>> with warnings.catch_warnings(action="ignore"):  # Of the assumed order.
        ...     project.add_runs(scores, np.arange(12), hierarchy=tree, parametrisation="leaf_probabilities")
        ['mine']
        >>> project.confirm_order("mine")
        >>> project.evaluate("mine").order_assumed
        False
        """
        with editing(self._folder) as draft:
            revising.confirm_order(draft, run)

    def set_reading(self, kind: str, path: str | os.PathLike[str], **settings: Any) -> None:
        """States how one of the project's files is read, in place of its stored reading.

        Args:
            kind, path: The file, as a key of `readings` has it.
            **settings: As in `read_as`. With none, it confirms the present reading, even a guess.

        >>> project = hierviz.Project("mine")
        >>> project.add_runs({"Mine": "logits.npy"}, "labels.csv", hierarchy=tree, **options)
        ['mine']
        >>> project.set_reading("labels", "labels.csv", id="id", label="label")
        >>> project.readings["labels", "../labels.csv"].grade
        'stated'
        """
        with editing(self._folder) as draft:
            folder, manifest = draft.folder, draft.manifest
            files = {folder.key_of(*file): file for file in manifest.files()}
            file = files.get(folder.key_of(kind, os.fspath(path))) or files.get((kind, str(absolute(path))))
            if file is None:
                raise InputError(
                    f"The project has no {kind} file {quoted(path)}. `readings` lists its files."
                )
            revising.set_reading(
                draft, *file, reading_from(settings or reading_of(folder, manifest, *file).settings())
            )

    def set_class_set(self, classes: Any = None) -> None:
        """Cuts the hierarchy down to some classes. Every run's figures change.

        Args:
            classes: Nodes, as a list or a class list's path. None keeps the whole hierarchy.

        >>> project = hierviz.Project("mine")
        >>> project.add_runs({"Mine": "logits.npy"}, "labels.csv", hierarchy=tree, **options)
        ['mine']
        >>> project.set_class_set(["lion", "lynx", "fox"])
        >>> len(project.tree.leaves)
        3
        """
        with editing(self._folder) as draft:
            revising.set_class_set(draft, None if classes is None else _copied_list(draft, classes))

    def set_images(self, images: str | os.PathLike[str] | None, split: str | None = None) -> None:
        """Names the folder that the image paths in a split's table of examples lie within.

        Args:
            images: The folder, or None for no folder.
            split: A name in `splits`. By default it is the first.

        >>> import os
        >>> os.mkdir("photos")
        >>> hierviz.Project("demo").set_images("photos", "test")
        """
        with editing(self._folder) as draft:
            revising.set_images(draft, split, as_entry(images))

    def _split_title(self, split: str | None) -> str:
        manifest = self._folder.manifest_if_any()
        return split or (manifest.split_named(None) if manifest else "test")


def _checked_title(title: object, what: str) -> str:
    if not isinstance(title, str) or not title.strip():
        raise InputError(f"A {what} needs a title.")
    return title


def _checked_step(step: object) -> int | None:
    return None if step is None else checked_step(step)


def _names_of(members: object) -> list[str]:
    names = one_or_several(members)
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError("Give one or more members, each by its name in `Project.runs`.")
    return list(map(str, names))


def _allowed(draft: Draft, allowed: Any, by: str | None) -> Any:
    tree = load_taxonomy(draft.folder, draft.manifest.hierarchy)
    return requests.allowed_entry(allowed, by, draft.staging, tree)


def _copied_list(draft: Draft, classes: Any) -> str:
    source, reading = unwrapped(classes)
    source = source if (entry := as_entry(source)) is None else draft.folder.locate(entry)
    return draft.staging.class_list(
        Stated(source, reading), load_taxonomy(draft.folder, draft.manifest.hierarchy)
    )


def checked_project(project: object) -> Project:
    return expect(project, Project, "a project, as in hierviz.Project(folder)")
