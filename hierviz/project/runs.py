"""A run on a split: all that one curve depends on, and the way from there to its evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import torch

from hierviz.core.devices import resolve_device
from hierviz.core.engine import Hardware
from hierviz.core.progress import Progress
from hierviz.core.readout import ClassOrder, Readout, Settings
from hierviz.errors import InputError, quoted
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import predictions_of
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.saving import saved_run
from hierviz.evaluation.score_sources import NO_SCORES
from hierviz.evaluation.truth import Truth
from hierviz.io.class_lists import load_classes
from hierviz.io.records import ClassList, Examples
from hierviz.io.stating import stored_settings
from hierviz.matching.columns import about_file, match_columns
from hierviz.matching.combining import Combination, combination_for
from hierviz.matching.labels import LabelMatch, match_labels
from hierviz.matching.report import MatchReport, match_report
from hierviz.matching.rows import Rows, with_table
from hierviz.notes import Note, as_notes
from hierviz.project import format_1
from hierviz.project.cache import Entry, cache_folder
from hierviz.project.folder import Folder
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, Split
from hierviz.project.sources import (
    ExampleFile,
    HeadOnFeatures,
    ScoreFile,
    allowed_source,
    has_own_labels,
    hierarchy_key,
    load_class_set,
    load_order,
    load_taxonomy,
    open_examples,
    open_labels,
    stated_class_set,
)
from hierviz.project.unlabelled import needs_labels

_MOST_EVALUATIONS = 256
_Result = TypeVar("_Result", Evaluation, Predictions)


@dataclass(frozen=True, kw_only=True)
class RunOnSplit(ABC):
    """A subclass for each kind of source says which files it has, and how they are evaluated."""

    folder: Folder
    hierarchy: HierarchyEntry
    split_name: str
    split: Split
    run: Run
    is_training_data: bool = False
    candidates: tuple[str, ...] | None = None
    """The ids of the nodes that may be the answer, in place of the usual ones."""

    @abstractmethod
    def entries(self) -> list[str | None]:
        """The files of the run and the split."""

    @abstractmethod
    def has_labels(self) -> bool:
        """Whether any example has one. Without, there are `predictions` and no `evaluation`."""

    @abstractmethod
    def _inferred(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Predictions:
        """Of every row."""

    @abstractmethod
    def _computed(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Evaluation: ...

    @abstractmethod
    def readout(self) -> Readout:
        """As far as the files decide it. No score is read."""

    def check(self) -> None:
        """Raises where the run doesn't fit the split's labels or its table of examples."""
        result, table = self.result(on_disk=False), self._example_file()
        if table is not None:
            predictions_in(result)._table(table)

    def _attached(self, predictions: Predictions, hardware: Hardware) -> Predictions:
        """With what the cache can't hold."""
        return predictions

    def _stated(self) -> tuple[object, ...]:
        """What else the manifest says that a result depends on."""
        return self.run.order, self.split.labels_as, self.split.unseen

    def viewed(self, parametrisation: str | None = None, candidates: tuple[str, ...] | None = None) -> Self:
        """Read in another way, for the moment."""
        run = replace(self.run, parametrisation=parametrisation or self.run.parametrisation)
        return replace(self, run=run, candidates=candidates)

    def evaluation(
        self,
        min_threshold: float = 0.0,
        device: str | torch.device = "auto",
        progress: Progress | None = None,
        *,
        on_disk: bool = True,
    ) -> Evaluation:
        """From memory, else from the project's cache unless `on_disk` is off, else from the files.

        The result is shared: never change it.
        """
        settings, hardware = self._settings(min_threshold), Hardware(device)

        def load() -> Evaluation:
            compute = partial(self._computed, settings, hardware, progress)
            evaluation = self._cached(Evaluation, settings, hardware, compute) if on_disk else compute()
            return self._in_project(evaluation, hardware)

        key = self._key(settings, hardware)
        return self.folder.memory.evaluations.get(Evaluation, key, load, _MOST_EVALUATIONS)

    def predictions(
        self,
        device: str | torch.device = "auto",
        progress: Progress | None = None,
        *,
        min_threshold: float = 0.0,
        on_disk: bool = True,
    ) -> Predictions:
        """Of every row, with a label or without. They are kept and shared as an `evaluation` is."""
        settings, hardware = self._settings(min_threshold), Hardware(device)

        def load() -> Predictions:
            compute = partial(self._inferred, settings, hardware, progress)
            predictions = self._cached(Predictions, settings, hardware, compute) if on_disk else compute()
            return replace(self._attached(predictions, hardware), _examples=self._example_file())

        key = self._key(settings, hardware)
        return self.folder.memory.predictions.get(Predictions, key, load, _MOST_EVALUATIONS)

    def result(
        self, device: str = "auto", progress: Progress | None = None, *, on_disk: bool = True
    ) -> AnyRun:
        """The evaluation where there are labels, and else the predictions."""
        find = self.evaluation if self.has_labels() else self.predictions
        return find(device=device, progress=progress, on_disk=on_disk)

    def predictions_at_hand(self, device: str) -> Predictions | None:
        key = self._key(self._settings(), Hardware(device))
        predictions: Predictions | None = self.folder.memory.predictions.at_hand(Predictions, key)
        return predictions

    def evaluation_at_hand(self, device: str) -> Evaluation | None:
        key = self._key(self._settings(), Hardware(device))
        evaluation: Evaluation | None = self.folder.memory.evaluations.at_hand(Evaluation, key)
        return evaluation

    def area(self, device: str, progress: Progress | None = None) -> float:
        """Its AC, which is kept for far more runs than their evaluations can be."""
        return self.folder.memory.inputs.get(
            "area",
            self._key(self._settings(), Hardware(device)),
            lambda: self.evaluation(device=device, progress=progress).summary()["AC"],
            keep=4096,
        )

    def cache(self, result: AnyRun) -> None:
        """Puts on disk what was worked out before the project could be written to."""
        if entry := self._cache_entry(type(result), self._settings(), Hardware()):
            entry.write(result)

    def _cached(
        self, kind: type[_Result], settings: Settings, hardware: Hardware, compute: Callable[[], _Result]
    ) -> _Result:
        key, entry = self._key(settings, hardware), self._cache_entry(kind, settings, hardware)
        if entry and isinstance(found := entry.read(load_class_set(self.folder, self.hierarchy)), kind):
            return found
        result = compute()
        # A file that changed meanwhile may no longer be what the entry is named after.
        if entry and self._key(settings, hardware) == key:
            entry.write(result)
        return result

    def _matched_labels(self, rows: Rows, readout: Readout, order: ClassOrder | None = None) -> LabelMatch:
        """`order` is what the labels are positions in, in place of the split's list or the run's classes."""
        folder, split = self.folder, self.split
        if not self.has_labels():
            raise needs_labels(split)
        listed = None if split.classes is None else load_order(folder, self.hierarchy, split.classes)
        return match_labels(
            rows,
            readout.class_set,
            order or listed or readout.label_order,
            open_labels(folder, split.labels, readout.class_set.taxonomy),
            examples=folder.source("examples", split.examples),
            labels_as=split.labels_as,
            unseen=split.unseen,
        )

    def _example_file(self) -> ExampleFile | None:
        if (entry := self.split.examples) is None:
            return None
        state = self.folder.state([entry])
        return ExampleFile(self.folder, self.hierarchy, entry, state, isinstance(self, SavedRun))

    def _in_project(self, evaluation: Evaluation, hardware: Hardware) -> Evaluation:
        truth, examples = evaluation._truth, self._example_file()
        notes = truth.notes
        if self.is_training_data and self.run.trained_on is None:
            text = (
                f"The split {quoted(self.split.title)} is taken for training data by its name. If it isn't, "
                "say what the run was trained on, in the Data page's Runs tab."
            )
            notes += (Note("training_by_name", text),)
        is_training_data = self.is_training_data or truth.is_training_data
        truth = replace(truth, notes=notes, examples=examples, is_training_data=is_training_data)
        predictions = replace(self._attached(evaluation.predictions, hardware), _examples=examples)
        return Evaluation(predictions, truth, evaluation._overview(), self.folder.memory.workings)

    def _settings(self, min_threshold: float = 0.0) -> Settings:
        return Settings(
            parametrisation=self.run.parametrisation,
            temperature=float(self.run.temperature),
            candidates=self.candidates,
            min_threshold=min_threshold,
        )

    def _choices(self, settings: Settings, hardware: Hardware) -> tuple[object, ...]:
        # Devices round differently.
        return *vars(settings).values(), *self._stated(), resolve_device(hardware.device).type

    def _key(self, settings: Settings, hardware: Hardware) -> Hashable:
        entries, hierarchy = self.entries(), hierarchy_key(self.folder, self.hierarchy)
        choices = self._training(), self._choices(settings, hardware)
        return hierarchy, *entries, self.folder.state(entries), choices

    def _training(self) -> Hashable:
        return self.is_training_data and (self.run.trained_on, self.split.title)

    def _cache_entry(self, kind: type, settings: Settings, hardware: Hardware) -> Entry | None:
        if (home := cache_folder(self.folder)) is None:
            return None
        tree = self.hierarchy
        options = replace(tree, path="", names=None, class_set=None)
        entries = [tree.path, tree.names, tree.class_set, *self.entries()]
        readings = [reading and stored_settings(reading) for reading in self.folder.stated_readings(entries)]
        choices = repr(self._choices(settings, hardware))
        return Entry(self.folder, home, entries, [kind.__name__, repr(options), readings, choices])


@dataclass(frozen=True, kw_only=True)
class ScoredRun(RunOnSplit):
    """A run whose scores the project can read."""

    scores: ScoreFile | HeadOnFeatures
    label_order: ClassOrder | None = None
    """What the labels are positions in, in place of the split's class list or the run's own classes."""

    def entries(self) -> list[str | None]:
        split = self.split
        own = [*self.scores.entries(), self.run.classes, *self.run.allowed_files().values()]
        return [*own, split.labels, split.classes, split.examples]

    def _stated(self) -> tuple[object, ...]:
        run = self.run
        return *super()._stated(), self.label_order, tuple(run.allowed_files()), run.allowed_by, run.pool_by

    def _attached(self, predictions: Predictions, hardware: Hardware) -> Predictions:
        return replace(predictions, _scores=(self.scores,), _hardware=hardware)

    def readout(self) -> Readout:
        return self._matched_columns()[0]

    def has_labels(self) -> bool:
        def stand_beside_scores() -> bool:
            # A cached evaluation tells without opening the scores, which can take long.
            entry = self._cache_entry(Evaluation, self._settings(), Hardware())
            return (entry is not None and entry.is_there()) or self.scores.open().labels is not None

        if has_own_labels(self.folder, self.hierarchy, self.split):
            return True
        return self.split.labels is None and self.folder.memory.inputs.get(
            "has labels", self._columns_key(), stand_beside_scores, keep=4096
        )

    def labels(self) -> LabelMatch:
        def match() -> LabelMatch:
            readout = self.readout()
            return self._matched_labels(Rows.of(self.scores.open()), readout, self.label_order)

        return self.folder.memory.inputs.get(
            LabelMatch, self._key(self._settings(), Hardware()), match, keep=4
        )

    def labels_if_any(self) -> LabelMatch | None:
        """It raises where the columns or the labels don't fit."""
        self.readout()
        return self.labels() if self.has_labels() else None

    def check(self) -> None:
        # No score need be read.
        labels = self.labels_if_any()
        self._combined(self.readout(), self._rows()[0] if labels is None else labels.given_rows)

    def order_of_labels(self) -> ClassOrder | None:
        """What the labels are positions in, if there are any and they are positions."""
        labels = self.labels_if_any()
        return None if labels is None else labels.order

    def report(self) -> MatchReport:
        def make() -> MatchReport:
            listed = self._class_list()
            return match_report(
                self.readout(),
                self.scores.open().classes or (listed.names if listed else None),
                self.labels_if_any(),
            )

        return self.folder.memory.inputs.get(
            MatchReport, self._key(self._settings(), Hardware()), make, keep=16
        )

    def _class_list(self) -> ClassList | None:
        if (entry := self.run.classes) is None:
            return None
        listed = load_classes(
            self.folder.source("classes", entry), load_taxonomy(self.folder, self.hierarchy)
        )
        notes = format_1.class_list_notes(listed) if self.folder.predates_readings("classes", entry) else []
        return replace(listed, warnings=(*listed.warnings, *notes))

    def _columns_key(self) -> Hashable:
        run, entries = self.run, [*self.scores.entries(), self.run.classes]
        stated = run.parametrisation, run.order, self.split.labels_as
        return hierarchy_key(self.folder, self.hierarchy), *entries, self.folder.state(entries), stated

    def _matched_columns(self) -> tuple[Readout, list[Note]]:
        def match() -> tuple[Readout, list[Note]]:
            readout, notes = match_columns(
                load_taxonomy(self.folder, self.hierarchy),
                self.scores.open(),
                Settings(parametrisation=self.run.parametrisation),
                self._class_list(),
                stated_class_set(self.folder, self.hierarchy),
                self.split.labels_as,
            )
            # It is kept for the import, which stores it after many other files have been opened.
            if isinstance(self.scores, ScoreFile):
                self.scores.reading()
            order = self.run.order
            return readout if order is None else readout.with_order(assumed=order == "assumed"), notes

        return self.folder.memory.inputs.get(Readout, self._columns_key(), match, keep=64)

    def _computed(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Evaluation:
        # Before the engine's pass, so that a bad label doesn't wait for it.
        labels = self.labels()
        return self._read(labels.given_rows, settings, hardware, progress)._with(labels)

    def _inferred(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Predictions:
        rows, notes = self._rows()
        predictions = self._read(rows, settings, hardware, progress)
        if self.run.pool_by is None:
            predictions = replace(predictions, _rows=rows)
        return replace(predictions, _notes=tuple(as_notes([*predictions._notes, *notes])))

    def _examples(self) -> Examples | None:
        entry = self.split.examples
        return None if entry is None else open_examples(self.folder, entry, self.readout().class_set.taxonomy)

    def _rows(self) -> tuple[Rows, list[Note]]:
        """Of the scores, with any ids that the table of examples gives them."""
        rows = Rows.of(self.scores.open())
        if (examples := self._examples()) is None:
            return rows, []
        rows, _, joining = with_table(rows, examples)
        return rows, [*about_file("examples", examples.warnings), *joining]

    def _combined(self, readout: Readout, rows: Rows) -> tuple[Readout, Combination | None, list[Note]]:
        run, allowed = self.run, allowed_source(self.folder, self.run)
        if (column := run.allowed_by or run.pool_by) is None:
            return combination_for(readout, rows, None, allowed)
        if (examples := self._examples()) is None:
            raise InputError(
                f"This needs each row's {quoted(column)}, and the split {quoted(self.split.title)} has no "
                "table of examples. Give it one with that column: in the Data page's Project tab, with "
                "`Project.update_split`, or as `examples` when you add the scores."
            )
        return combination_for(readout, rows, examples, allowed, run.allowed_by, run.pool_by)

    def _read(
        self, rows: Rows, settings: Settings, hardware: Hardware, progress: Progress | None
    ) -> Predictions:
        plain, notes = self._matched_columns()
        readout, combination, combining = self._combined(
            replace(plain, **vars(settings)).limited_to(settings.candidates), rows
        )

        def infer() -> Predictions:
            scores = self.scores.open()
            found = predictions_of(
                scores, readout, [*notes, *combining], hardware, progress, combination=combination
            )
            return self._attached(found, hardware)

        if combination is not None:
            return infer()
        # The latest are kept, so that trying another meaning of the labels needs no second pass.
        key = self._columns_key(), *vars(settings).values(), hardware
        return self.folder.memory.inputs.get(Predictions, key, infer)


@dataclass(frozen=True, kw_only=True)
class SavedRun(RunOnSplit):
    """A run that has only its fronts here. An evaluation brings its labels; predictions take the split's."""

    def entries(self) -> list[str | None]:
        split = self.split
        return [self.run.fronts[self.split_name], split.labels, split.classes, split.examples]

    def readout(self) -> Readout:
        return self._inferred(self._settings(), Hardware(), None).readout

    def has_labels(self) -> bool:
        return self.brings_labels() or has_own_labels(self.folder, self.hierarchy, self.split)

    def brings_labels(self) -> bool:
        key = self.folder.stamp([self.run.fronts[self.split_name]])
        return self.folder.memory.inputs.get(
            "brings labels", key, lambda: self._opened()[1] is not None, keep=4096
        )

    def _opened(self) -> tuple[Predictions, Truth | None]:
        folder, entry = self.folder, self.run.fronts[self.split_name]
        class_set, memo = load_class_set(folder, self.hierarchy), folder.memory.inputs
        key = class_set, folder.stamp([entry])
        return memo.get(SavedRun, key, lambda: saved_run(folder.locate(entry), class_set, memo))

    def _inferred(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Predictions:
        predictions, _ = self._opened()
        readout = predictions.readout
        if (settings.parametrisation, settings.temperature) != (readout.parametrisation, readout.temperature):
            raise InputError(
                f"This run has only its fronts, which are those of {readout.parametrisation} at temperature "
                f"{readout.temperature:g}. Keep to those, or add its scores."
            )
        if settings.candidates is not None or settings.min_threshold > readout.min_threshold:
            raise InputError(NO_SCORES)
        if self.run.order == "confirmed":
            return replace(predictions, readout=readout.with_order(assumed=False))
        return predictions

    def _computed(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Evaluation:
        predictions, (_, truth) = self._inferred(settings, hardware, progress), self._opened()
        if truth is None:
            return predictions._with(self._matched_labels(predictions._rows, predictions.readout))
        if self.run.order == "confirmed":
            truth = replace(truth, order_assumed=False)
        return Evaluation(predictions, replace(truth, unseen=truth.unseen | self.split.unseen))


def placed(folder: Folder, manifest: Manifest, name: str, split_name: str) -> dict[str, Any]:
    """What every kind of `RunOnSplit` is made with."""
    return {
        "folder": folder,
        "hierarchy": manifest.hierarchy,
        "split_name": split_name,
        "run": manifest.run(name),
        "split": manifest.split(split_name),
        "is_training_data": manifest.is_training_data(name, split_name),
    }


def as_listed(folder: Folder, manifest: Manifest, name: str, split_name: str) -> RunOnSplit:
    """From the run's and the split's own entries alone. `run_on_split` minds other runs too."""
    run, split, tree = manifest.run(name), manifest.split(split_name), manifest.hierarchy
    shared = placed(folder, manifest, name, split_name)
    if split_name in run.scores:
        return ScoredRun(
            scores=ScoreFile(folder, tree, run.scores[split_name], run.classes is not None), **shared
        )
    if split_name in run.fronts:
        return SavedRun(**shared)
    if run.head is None or split.features is None:
        raise InputError(f"The run has no scores for the split {split_name!r}. Add them first.")
    return ScoredRun(scores=HeadOnFeatures(folder, tree, run.head, split.features), **shared)
