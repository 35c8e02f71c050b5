"""What a hierviz.toml says. Paths are kept as written, relative to the project's folder."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from hierviz.core.allowed import EVERYWHERE
from hierviz.core.graph import SeveralParents
from hierviz.core.reading import Reading
from hierviz.errors import InputError, choose
from hierviz.matching.integers import LabelsAs
from hierviz.project.locations import new_key

FORMAT = 2

FileKind = Literal["hierarchy", "names", "scores", "labels", "classes", "examples", "features", "allowed"]

_Entry = TypeVar("_Entry", "HierarchyEntry", "Split", "Run")
_TRAINING = re.compile(r"(?<![a-z])train(ing|val)?(set|data)?(?![a-z])")


@dataclass(frozen=True, kw_only=True)
class HierarchyEntry:
    path: str
    names: str | None = None
    format: str | None = None
    columns: list[str] | None = None
    separator: str | None = None
    several_parents: SeveralParents = "first"
    class_set: str | None = None
    """A class list that the hierarchy is cut down to, for every run."""


@dataclass(frozen=True, kw_only=True)
class Split:
    """A set of examples. It may have no labels."""

    title: str
    labels: str | None = None
    labels_as: LabelsAs | None = None
    classes: str | None = None
    """The class list that integer labels are positions in. `label_order.py` sets it, or does without."""
    unseen: bool = False
    examples: str | None = None
    images: str | None = None
    """The folder that the image paths in the table of examples lie within."""
    features: str | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    """One model: scores or a saved run for each split, a linear head on its features, or other runs."""

    title: str
    parametrisation: str = ""
    package: str | None = None
    """The one that offered the parametrisation, for whoever lacks it."""
    scores: dict[str, str] = field(default_factory=dict)
    fronts: dict[str, str] = field(default_factory=dict)
    head: str | None = None
    members: list[str] = field(default_factory=list)
    """The runs that it is the mean of. With one, it is that run with other settings."""
    classes: str | None = None
    order: Literal["assumed", "confirmed"] | None = None
    temperature: float = 1.0
    allowed: str | list[str] | dict[str, str | list[str]] | None = None
    """The allowed classes or their file, or one of those for each value of `allowed_by`."""
    allowed_by: str | None = None
    pool_by: str | None = None
    loss: str | None = None
    """The name of the loss that it was trained with."""
    trained_on: str | None = None
    """The split that it was fitted to, or "" for none of this project's."""
    group: str | None = None
    seed: int | None = None
    step: int | None = None
    """How far it had been trained. The runs of a group that have one are checkpoints of one model."""
    hyperparameters: dict[str, int | float | str | bool] = field(default_factory=dict)
    uploads: list[str] = field(default_factory=list)
    """The first release listed its copies here. They are now known by their place."""

    @property
    def masks_or_pools(self) -> bool:
        return (self.allowed, self.allowed_by, self.pool_by) != (None, None, None)

    @property
    def is_only_saved(self) -> bool:
        return not (self.scores or self.head or self.members)

    def allowed_lists(self) -> dict[str, str | list[str]]:
        """Each file or list, by the value that it is for. One for all is under `EVERYWHERE`."""
        if isinstance(self.allowed, dict):
            return self.allowed
        return {} if self.allowed is None else {EVERYWHERE: self.allowed}

    def allowed_files(self) -> dict[str, str]:
        return {site: entry for site, entry in self.allowed_lists().items() if isinstance(entry, str)}

    def allowed_without_paths(self) -> list[tuple[str, tuple[str, ...] | None]]:
        """What the entry says besides where its files are."""
        lists = self.allowed_lists().items()
        return [(site, None if isinstance(entry, str) else tuple(entry)) for site, entry in lists]

    def way_of_combining(self) -> Hashable:
        """Runs that differ in this are neither seeds of one model nor points of one sweep."""
        return len(self.members), self.allowed is None, self.allowed_by, self.pool_by


@dataclass(frozen=True, kw_only=True)
class Manifest:
    title: str
    description: str = ""
    hierarchy: HierarchyEntry
    splits: dict[str, Split] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    broken_splits: dict[str, str] = field(default_factory=dict)
    broken_runs: dict[str, str] = field(default_factory=dict)
    """Why each of these could not be read. They don't stop the others."""
    readings: dict[tuple[FileKind, str], Reading] = field(default_factory=dict)
    """By the kind of file and its entry."""
    started_in_format: int = FORMAT

    def run_titles(self) -> dict[str, str]:
        """Checkpoints that share a title are told apart by their steps."""
        counts = Counter(run.title for run in self.runs.values())
        return distinct_titles(
            {
                name: at_step(run.title, run.step) if counts[run.title] > 1 else run.title
                for name, run in self.runs.items()
            }
        )

    def run(self, name: str) -> Run:
        if name in self.broken_runs:
            raise InputError(self.broken_runs[name])
        return choose(self.runs, name, "run")

    def split(self, name: str) -> Split:
        if name in self.broken_splits:
            raise InputError(self.broken_splits[name])
        return choose(self.splits, name, "split")

    def runs_on(self, split: str) -> list[str]:
        scored = set(self.scored_on(split))
        return [name for name, run in self.runs.items() if name in scored or split in run.fronts]

    def own_runs_on(self, split: str) -> list[str]:
        """Without those that are made of other runs."""
        return [name for name in self.runs_on(split) if not self.runs[name].members]

    def scored_on(self, split: str) -> list[str]:
        """The runs whose scores can be read, and so may be members there."""
        has_features = self.split(split).features is not None

        def has_scores(run: Run) -> bool:
            if run.members:
                return all(has_scores(self.runs[member]) for member in run.members)
            return split in run.scores or (run.head is not None and has_features)

        return [name for name, run in self.runs.items() if has_scores(run)]

    def runs_made_of(self, name: str) -> list[str]:
        return [other for other, run in self.runs.items() if name in run.members]

    def goes_with(self, name: str, split: str) -> bool:
        """Whether the run, or a member of it, has files for no other split."""
        run = self.runs[name]
        if run.members:
            return any(self.goes_with(member, split) for member in run.members)
        return run.head is None and {*run.scores, *run.fronts} == {split}

    def splits_of(self, run: str) -> list[str]:
        return [split for split in self.splits if run in self.runs_on(split)]

    def split_named(self, title: str | None) -> str:
        """The name of the split that the user means: a present one, the first, or a new one."""
        title = title or next(iter(self.splits), "test")
        for name, split in self.splits.items():
            if title.casefold() in (name.casefold(), split.title.casefold()):
                return name
        return new_key(title, self.splits)

    def is_training_data(self, run: str, split: str) -> bool:
        """Where the run doesn't say what it was trained on, only the split's name can tell."""
        trained_on, members, entry = self.runs[run].trained_on, self.runs[run].members, self.splits[split]
        if any(self.is_training_data(member, split) for member in members):
            return True
        if trained_on is None:
            return not members and is_called_training(split, entry.title)
        fitted_to = self.splits.get(trained_on)
        has_its_features = (
            fitted_to is not None and entry.features is not None and entry.features == fitted_to.features
        )
        return trained_on == split or has_its_features

    def with_run(self, name: str, run: Run) -> "Manifest":
        return replace(self, runs=self.runs | {name: run})

    def with_split(self, name: str, split: Split) -> "Manifest":
        return replace(self, splits=self.splits | {name: split})

    def with_hierarchy(self, **changes: Any) -> "Manifest":
        return replace(self, hierarchy=replace(self.hierarchy, **changes))

    def without_hierarchy_options(self) -> "Manifest":
        """For when the hierarchy has a reading, which says all that these do."""
        return self.with_hierarchy(format=None, columns=None, separator=None)

    def has_class_list(self, scores: str) -> bool:
        """Whether a run names the columns of this file of scores with a list."""
        return any(run.classes and scores in run.scores.values() for run in self.runs.values())

    def allowed_by(self, entry: str) -> str | None:
        """The column that chooses among the lists in this file of allowed classes, if it has several."""
        return next((run.allowed_by for run in self.runs.values() if run.allowed == entry), None)

    def with_paths(self, change: Callable[[str], str]) -> "Manifest":
        """With every entry that names a file or a folder put through `change`."""

        def changed(entry: _Entry, *keys: str) -> _Entry:
            paths: dict[str, Any] = {key: change(path) for key in keys if (path := getattr(entry, key))}
            return replace(entry, **paths)

        def changed_run(run: Run) -> Run:
            scores, fronts = (
                {split: change(path) for split, path in each.items()} for each in (run.scores, run.fronts)
            )
            if isinstance(run.allowed, dict):
                files = {site: change(path) for site, path in run.allowed_files().items()}
                run = replace(run, allowed=run.allowed | files)
            elif isinstance(run.allowed, str):
                run = changed(run, "allowed")
            return replace(changed(run, "head", "classes"), scores=scores, fronts=fronts)

        of_a_split = "labels", "classes", "examples", "images", "features"
        return replace(
            self,
            hierarchy=changed(self.hierarchy, "path", "names", "class_set"),
            splits={name: changed(split, *of_a_split) for name, split in self.splits.items()},
            runs={name: changed_run(run) for name, run in self.runs.items()},
            readings={(kind, change(entry)): reading for (kind, entry), reading in self.readings.items()},
        )

    def files(self) -> list[tuple[FileKind, str]]:
        """Every entry that has a reading, with its kind."""
        tree = self.hierarchy
        found: list[tuple[FileKind, str | None]] = [
            ("hierarchy", tree.path),
            ("names", tree.names),
            ("classes", tree.class_set),
        ]
        for split in self.splits.values():
            found += [
                ("labels", split.labels),
                ("classes", split.classes),
                ("examples", split.examples),
                ("features", split.features),
            ]
        for run in self.runs.values():
            found += [("scores", entry) for entry in run.scores.values()]
            found.append(("classes", run.classes))
            found += [("allowed", entry) for entry in run.allowed_files().values()]
        return [(kind, entry) for kind, entry in dict.fromkeys(found) if entry]

    def paths(self) -> list[str]:
        found: dict[str, str] = {}
        replace(self, readings={}).with_paths(lambda path: found.setdefault(path, path))
        return list(found)


def is_called_training(*names: str) -> bool:
    """
    >>> [is_called_training(name) for name in ("Training", "train_2024", "New strains")]
    [True, True, False]
    """
    return any(_TRAINING.search(name.lower()) for name in names)


def at_step(title: str, step: int | None) -> str:
    """
    >>> at_step("HXE", 1000), at_step("HXE", None), at_step("HXE, step 1,000", 1000), at_step("", 0)
    ('HXE, step 1,000', 'HXE', 'HXE, step 1,000', 'Step 0')
    """
    if step is None or title.lower().endswith(f"step {step:,}"):
        return title
    return f"{title}, step {step:,}" if title else f"Step {step:,}"


def distinct_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Each name's title, with the name added where another has the same."""
    counts = Counter(titles.values())
    return {name: f"{title} ({name})" if counts[title] > 1 else title for name, title in titles.items()}
