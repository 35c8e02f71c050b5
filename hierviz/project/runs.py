"""A run on a split: all that one curve depends on, and the way from there to its evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self, TypeVar

import torch

from hierviz.core.devices import resolve_device
from hierviz.core.engine import Hardware
from hierviz.core.kinds import known_name
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.core.progress import Progress
from hierviz.core.readout import ClassOrder, Readout, Settings
from hierviz.errors import quoted
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.predictions import Predictions
from hierviz.io.stating import stored_settings
from hierviz.matching.labels import LabelMatch, match_labels
from hierviz.matching.rows import Rows
from hierviz.notes import Note
from hierviz.project.cache import Entry, ResampleCache, cache_folder
from hierviz.project.folder import Folder
from hierviz.project.manifest import HierarchyEntry, Run, Split
from hierviz.project.sources import (
    ExampleFile,
    hierarchy_key,
    load_class_set,
    load_order,
    open_examples,
    open_labels,
)
from hierviz.project.unlabelled import split_needs_labels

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
    _ids_may_count_rows: ClassVar[bool] = False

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

    def viewed(
        self, parametrisation: ParametrisationLike | None = None, candidates: tuple[str, ...] | None = None
    ) -> Self:
        """Read in another way, for the moment."""
        run = replace(self.run, parametrisation=known_name(parametrisation or self.run.parametrisation))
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
        folder, split, taxonomy = self.folder, self.split, readout.class_set.taxonomy
        if not self.has_labels():
            raise split_needs_labels(split)
        listed = None if split.classes is None else load_order(folder, self.hierarchy, split.classes)
        return match_labels(
            rows,
            readout.class_set,
            order or listed or readout.label_order,
            open_labels(folder, split.labels, taxonomy),
            examples=None if split.examples is None else open_examples(folder, split.examples, taxonomy),
            labels_as=split.labels_as,
            unseen=split.unseen,
        )

    def _example_file(self) -> ExampleFile | None:
        if (entry := self.split.examples) is None:
            return None
        state = self.folder.state([entry])
        return ExampleFile(self.folder, self.hierarchy, entry, state, self._ids_may_count_rows)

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
        truth = replace(
            truth,
            notes=notes,
            examples=examples,
            is_training_data=is_training_data,
            resample_store=ResampleCache(self.folder.path),
        )
        predictions = replace(self._attached(evaluation.predictions, hardware), _examples=examples)
        return Evaluation(predictions, truth, evaluation._overview(), self.folder.memory.workings)

    def _settings(self, min_threshold: float = 0.0) -> Settings:
        return Settings.of(
            self.run.parametrisation,
            self.run.package,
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

    def _has_own_code(self) -> bool:
        """Such a run is not kept on disk: nothing shows that a plug-in's code and weights are unchanged."""
        return self.run.parametrisation not in PARAMETRISATIONS

    def _cache_entry(self, kind: type, settings: Settings, hardware: Hardware) -> Entry | None:
        if self._has_own_code() or (home := cache_folder(self.folder)) is None:
            return None
        tree = self.hierarchy
        options = replace(tree, path="", names=None, class_set=None)
        entries = [tree.path, tree.names, tree.class_set, *self.entries()]
        readings = [reading and stored_settings(reading) for reading in self.folder.stated_readings(entries)]
        choices = repr(self._choices(settings, hardware))
        return Entry(self.folder, home, entries, [kind.__name__, repr(options), readings, choices])
