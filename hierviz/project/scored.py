"""A run whose scores the project can read: a file of them, or a head on the split's features."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from hierviz.core.engine import Hardware
from hierviz.core.progress import Progress
from hierviz.core.readout import ClassOrder, Readout, Settings
from hierviz.errors import InputError, quoted
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import predictions_of
from hierviz.evaluation.predictions import Predictions
from hierviz.io.class_lists import load_classes
from hierviz.io.records import ClassList, Examples
from hierviz.matching.columns import about_file, match_columns
from hierviz.matching.combining import Combination, combination_for
from hierviz.matching.labels import LabelMatch
from hierviz.matching.report import MatchReport, match_report
from hierviz.matching.rows import Rows, with_table
from hierviz.notes import Note, as_notes
from hierviz.project import format_1
from hierviz.project.runs import RunOnSplit
from hierviz.project.sources import (
    HeadOnFeatures,
    ScoreFile,
    allowed_source,
    has_own_labels,
    hierarchy_key,
    load_taxonomy,
    open_examples,
    stated_class_set,
)


@dataclass(frozen=True, kw_only=True)
class ScoredRun(RunOnSplit):
    scores: ScoreFile | HeadOnFeatures
    label_order: ClassOrder | None = None
    """What the labels are positions in, in place of the split's class list or the run's own classes."""

    def entries(self) -> list[str | None]:
        split = self.split
        own = [*self.scores.entries(), self.run.classes, *self.run.allowed_files().values()]
        return [*own, split.labels, split.classes, split.examples]

    def _stated(self) -> tuple[object, ...]:
        run = self.run
        return (
            *super()._stated(),
            self.label_order,
            tuple(run.allowed_without_paths()),
            run.allowed_by,
            run.pool_by,
        )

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
        stated = self._settings().kind, run.order, self.split.labels_as
        return hierarchy_key(self.folder, self.hierarchy), *entries, self.folder.state(entries), stated

    def _matched_columns(self) -> tuple[Readout, list[Note]]:
        def match() -> tuple[Readout, list[Note]]:
            readout, notes = match_columns(
                load_taxonomy(self.folder, self.hierarchy),
                self.scores.open(),
                Settings.of(self.run.parametrisation, self.run.package),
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
