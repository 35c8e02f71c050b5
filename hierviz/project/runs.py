"""A run on a split: all that one curve depends on, and the way from there to its evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import torch

from hierviz.core.devices import resolve_device
from hierviz.core.engine import Hardware
from hierviz.core.progress import Progress
from hierviz.core.readout import ClassOrder, Readout, Settings
from hierviz.errors import InputError, quoted
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import predictions_of
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.saving import saved_evaluation
from hierviz.evaluation.score_sources import NO_SCORES
from hierviz.io.class_lists import load_classes
from hierviz.io.records import ClassList
from hierviz.io.stating import stored_settings
from hierviz.matching.columns import match_columns
from hierviz.matching.labels import LabelMatch, match_labels
from hierviz.matching.report import MatchReport, match_report
from hierviz.matching.rows import Rows
from hierviz.notes import Note
from hierviz.project import format_1
from hierviz.project.cache import Entry, cache_folder
from hierviz.project.folder import Folder
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, Split
from hierviz.project.sources import (
    ExampleFile,
    HeadOnFeatures,
    ScoreFile,
    hierarchy_key,
    load_class_set,
    load_order,
    load_taxonomy,
    open_labels,
    stated_class_set,
)

_MOST_EVALUATIONS = 256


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
    def _computed(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Evaluation: ...

    @abstractmethod
    def readout(self) -> Readout:
        """As far as the files decide it. No score is read."""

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
        key = self._key(settings, hardware)

        def load() -> Evaluation:
            entry = self._cache_entry(settings, hardware) if on_disk else None
            evaluation = entry.read(load_class_set(self.folder, self.hierarchy)) if entry else None
            if evaluation is None:
                evaluation = self._computed(settings, hardware, progress)
                # A file that changed meanwhile may no longer be what the entry is named after.
                if entry and self._key(settings, hardware) == key:
                    entry.write(evaluation)
            return self._in_project(evaluation, hardware)

        return self.folder.memory.evaluations.get(Evaluation, key, load, _MOST_EVALUATIONS)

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

    def cache(self, evaluation: Evaluation) -> None:
        """Puts on disk what was evaluated before the project could be written to."""
        if entry := self._cache_entry(self._settings(), Hardware()):
            entry.write(evaluation)

    def _in_project(self, evaluation: Evaluation, hardware: Hardware) -> Evaluation:
        truth, examples = evaluation._truth, None
        if (entry := self.split.examples) is not None:
            state = self.folder.state([entry])
            examples = ExampleFile(self.folder, self.hierarchy, entry, state, isinstance(self, SavedRun))
        notes = truth.notes
        if self.is_training_data and self.run.trained_on is None:
            text = (
                f"The split {quoted(self.split.title)} is taken for training data by its name. If it isn't, "
                "say what the run was trained on, in the Data page's Runs tab."
            )
            notes += (Note("training_by_name", text),)
        is_training_data = self.is_training_data or truth.is_training_data
        truth = replace(truth, notes=notes, examples=examples, is_training_data=is_training_data)
        predictions = self._attached(evaluation.predictions, hardware)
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
        training = self.is_training_data and (self.run.trained_on, self.split.title)
        return hierarchy, *entries, self.folder.state(entries), training, self._choices(settings, hardware)

    def _cache_entry(self, settings: Settings, hardware: Hardware) -> Entry | None:
        if (home := cache_folder(self.folder)) is None:
            return None
        tree = self.hierarchy
        options = replace(tree, path="", names=None, class_set=None)
        entries = [tree.path, tree.names, tree.class_set, *self.entries()]
        readings = [reading and stored_settings(reading) for reading in self.folder.stated_readings(entries)]
        return Entry(
            self.folder, home, entries, [repr(options), readings, repr(self._choices(settings, hardware))]
        )


@dataclass(frozen=True, kw_only=True)
class ScoredRun(RunOnSplit):
    """A run whose scores the project can read."""

    scores: ScoreFile | HeadOnFeatures
    label_order: ClassOrder | None = None
    """What the labels are positions in, in place of the split's class list or the run's own classes."""

    def entries(self) -> list[str | None]:
        split = self.split
        return [*self.scores.entries(), self.run.classes, split.labels, split.classes, split.examples]

    def _stated(self) -> tuple[object, ...]:
        return *super()._stated(), self.label_order

    def _attached(self, predictions: Predictions, hardware: Hardware) -> Predictions:
        return replace(predictions, _scores=(self.scores,), _hardware=hardware)

    def readout(self) -> Readout:
        return self._matched_columns()[0]

    def labels(self) -> LabelMatch:
        def match() -> LabelMatch:
            folder, split, readout = self.folder, self.split, self.readout()
            listed = None if split.classes is None else load_order(folder, self.hierarchy, split.classes)
            return match_labels(
                Rows.of(self.scores.open()),
                readout.class_set,
                self.label_order or listed or readout.label_order,
                open_labels(folder, split.labels, readout.class_set.taxonomy),
                examples=folder.source("examples", split.examples),
                labels_as=split.labels_as,
                unseen=split.unseen,
            )

        return self.folder.memory.inputs.get(
            LabelMatch, self._key(self._settings(), Hardware()), match, keep=4
        )

    def report(self) -> MatchReport:
        def make() -> MatchReport:
            listed = self._class_list()
            return match_report(
                self.readout(),
                self.scores.open().classes or (listed.names if listed else None),
                self.labels(),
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
        labels, (readout, notes) = self.labels(), self._matched_columns()
        readout = replace(readout, **vars(settings)).limited_to(settings.candidates)

        def infer() -> Predictions:
            return self._attached(
                predictions_of(self.scores.open(), readout, notes, hardware, progress), hardware
            )

        # The latest are kept, so that trying another meaning of the labels needs no second pass.
        key = self._columns_key(), *vars(settings).values(), hardware
        return self.folder.memory.inputs.get(Predictions, key, infer)._with(labels)


@dataclass(frozen=True, kw_only=True)
class SavedRun(RunOnSplit):
    """A run that has only its fronts here, and brings its own labels."""

    def entries(self) -> list[str | None]:
        return [self.run.fronts[self.split_name], self.split.examples]

    def readout(self) -> Readout:
        return self.evaluation(on_disk=False).predictions.readout

    def _computed(self, settings: Settings, hardware: Hardware, progress: Progress | None) -> Evaluation:
        path = self.folder.locate(self.run.fronts[self.split_name])
        saved = saved_evaluation(path, load_class_set(self.folder, self.hierarchy), self.folder.memory.inputs)
        readout, truth = saved.predictions.readout, saved._truth
        if (settings.parametrisation, settings.temperature) != (readout.parametrisation, readout.temperature):
            raise InputError(
                f"This run has only its fronts, which are those of {readout.parametrisation} at temperature "
                f"{readout.temperature:g}. Keep to those, or add its scores."
            )
        if settings.candidates is not None or settings.min_threshold > readout.min_threshold:
            raise InputError(NO_SCORES)
        if self.run.order == "confirmed":
            readout, truth = readout.with_order(assumed=False), replace(truth, order_assumed=False)
        truth = replace(truth, unseen=truth.unseen | self.split.unseen)
        return Evaluation(replace(saved.predictions, readout=readout), truth)


def as_listed(folder: Folder, manifest: Manifest, name: str, split_name: str) -> RunOnSplit:
    """From the run's and the split's own entries alone. `run_on_split` minds the split's other runs too."""
    run, split, tree = manifest.run(name), manifest.split(split_name), manifest.hierarchy
    shared: dict[str, Any] = {
        "folder": folder,
        "hierarchy": tree,
        "split_name": split_name,
        "split": split,
        "run": run,
    }
    shared["is_training_data"] = manifest.is_training_data(name, split_name)
    if split_name in run.scores:
        return ScoredRun(
            scores=ScoreFile(folder, tree, run.scores[split_name], run.classes is not None), **shared
        )
    if split_name in run.fronts:
        return SavedRun(**shared)
    if run.head is None or split.features is None:
        raise InputError(f"The run has no scores for the split {split_name!r}. Add them first.")
    return ScoredRun(scores=HeadOnFeatures(folder, tree, run.head, split.features), **shared)
