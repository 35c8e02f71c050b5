"""From a project's entries to its tree and evaluations. Results are kept until a file or an entry changes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from hierviz.analysis.evaluating import evaluate_model
from hierviz.analysis.evaluation import Evaluation, labelled_of, model_of
from hierviz.analysis.example_ids import ids_serve
from hierviz.analysis.model import Model, no_scores
from hierviz.analysis.order_checks import ORDER_ASSUMED
from hierviz.analysis.properties import PropertyCheck, check_properties
from hierviz.analysis.saving import saved_evaluation
from hierviz.analysis.suggestions import other_readings
from hierviz.core.columns import named_nodes
from hierviz.core.devices import resolve_device
from hierviz.core.engine import Options, Progress
from hierviz.core.fronts import checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.memo import Memo
from hierviz.core.parametrisations import parametrisation_named
from hierviz.errors import InputError, choose
from hierviz.io.class_lists import load_classes
from hierviz.io.examples import load_examples
from hierviz.io.features import load_features
from hierviz.io.files import split_key
from hierviz.io.hierarchies import load_hierarchy
from hierviz.io.matching.class_set import ClassSet
from hierviz.io.matching.inputs import Inputs, Sources, match_inputs
from hierviz.io.matching.report import MatchReport, match_report
from hierviz.io.matching.rows import rows_of_table
from hierviz.io.records import Scores
from hierviz.io.scores import load_scores
from hierviz.project.cache import Entry, cache_folder
from hierviz.project.folder import Folder
from hierviz.project.heads import head_scores
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, Split

_taxonomies: Memo[Hierarchy] = Memo(4)
_class_sets: Memo[ClassSet] = Memo(4)
# Some formats are held whole in memory.
_scores: Memo[Scores] = Memo(1)
_features: Memo[Scores] = Memo(3)
_inputs: Memo[Inputs] = Memo(4)
_reports: Memo[MatchReport] = Memo(16)
_evaluations: Memo[Evaluation] = Memo(256, 2 * 2**30, lambda evaluation: labelled_of(evaluation).fronts)
_properties: Memo[list[PropertyCheck]] = Memo(256)
_fitting: Memo[list[str]] = Memo(256)


def load_taxonomy(folder: Folder, entry: HierarchyEntry) -> Hierarchy:
    """The whole hierarchy, before any cut."""
    return _taxonomies.get(
        _hierarchy_key(folder, replace(entry, class_set=None)),
        lambda: load_hierarchy(
            folder.locate(entry.path),
            format=entry.format,
            columns=entry.columns,
            separator=entry.separator,
            names=folder.locate_if_set(entry.names),
            several_parents=entry.several_parents,
        ),
    )


def load_class_set(folder: Folder, entry: HierarchyEntry) -> ClassSet | None:
    if entry.class_set is None:
        return None
    taxonomy, path = load_taxonomy(folder, entry), folder.locate(entry.class_set)
    return _class_sets.get(
        _hierarchy_key(folder, entry),
        lambda: ClassSet(taxonomy, named_nodes(taxonomy, load_classes(path, taxonomy))),
    )


def load_tree(folder: Folder, entry: HierarchyEntry) -> Hierarchy:
    class_set = load_class_set(folder, entry)
    return load_taxonomy(folder, entry) if class_set is None else class_set.tree


def open_scores(folder: Folder, entry: str, taxonomy: Hierarchy) -> Scores:
    return _scores.get(
        (taxonomy, entry, folder.stamp([entry])), lambda: load_scores(folder.locate(entry), taxonomy)
    )


def open_features(folder: Folder, entry: str, taxonomy: Hierarchy) -> Scores:
    return _features.get(
        (taxonomy, entry, folder.stamp([entry])), lambda: load_features(folder.locate(entry), taxonomy)
    )


def _hierarchy_key(folder: Folder, entry: HierarchyEntry) -> Hashable:
    return repr(entry), folder.stamp([entry.path, entry.names, entry.class_set])


def run_on_split(folder: Folder, manifest: Manifest, run: str, split: str | None = None) -> "RunOnSplit":
    """Without a split, it is the first that the run has scores for."""
    for name, broken in ((run, manifest.broken_runs), (split, manifest.broken_splits)):
        if name in broken:
            raise InputError(broken[name])
    entry = choose(manifest.runs, run, "run")
    if split is None:
        covered = [name for name, other in manifest.splits.items() if covers(entry, name, other)]
        if not (covered := covered or [*entry.scores, *entry.fronts]):
            raise InputError("The run has a head, but no split has features. Add `features` to one.")
        return run_on_split(folder, manifest, run, covered[0])
    return RunOnSplit(folder, manifest.hierarchy, split, choose(manifest.splits, split, "split"), entry)


def covers(run: Run, split_name: str, split: Split) -> bool:
    return split_name in run.scores | run.fronts or (run.head is not None and split.features is not None)


@dataclass(frozen=True)
class RunOnSplit:
    """All that one curve depends on."""

    folder: Folder
    hierarchy: HierarchyEntry
    split_name: str
    split: Split
    run: Run
    candidates: tuple[str, ...] | None = None
    """The ids of the nodes that may be predicted, in place of the usual ones."""

    def inputs(self) -> Inputs:
        return _inputs.get(self._key(), self._matched)

    def _matched(self) -> Inputs:
        folder, run, split = self.folder, self.run, self.split
        taxonomy = load_taxonomy(folder, self.hierarchy)
        if self.is_saved:
            no_scores()
        if self.split_name in run.scores:
            scores = open_scores(folder, run.scores[self.split_name], taxonomy)
        elif run.head is not None and split.features is not None:
            scores = head_scores(folder.locate(run.head), open_features(folder, split.features, taxonomy))
        else:
            raise InputError(f"The run has no scores for the split {self.split_name!r}. Add them first.")
        sources = Sources(
            scores=scores,
            labels=folder.locate_if_set(split.labels),
            classes=folder.locate_if_set(run.classes),
            examples=folder.locate_if_set(split.examples),
            labels_as=split.labels_as,
            label_classes=folder.locate_if_set(split.classes),
            columns_assumed=None if run.order is None else run.order == "assumed",
        )
        kind = parametrisation_named(run.parametrisation)
        return match_inputs(taxonomy, sources, kind, load_class_set(folder, self.hierarchy))

    def read_as(self, parametrisation: str | None) -> "RunOnSplit":
        return replace(
            self, run=replace(self.run, parametrisation=parametrisation or self.run.parametrisation)
        )

    @property
    def is_saved(self) -> bool:
        """Whether it has only its fronts here."""
        return self.split_name in self.run.fronts and self.split_name not in self.run.scores

    def evaluation(
        self,
        min_threshold: float = 0.0,
        device: str | torch.device = "auto",
        progress: Progress | None = None,
        *,
        on_disk: bool = True,
    ) -> Evaluation:
        """From memory, else from the project's cache unless `on_disk` is off, else from the scores."""
        options = Options(checked_threshold(min_threshold, "minimum threshold"), device=device)

        def compute() -> Evaluation:
            if on_disk:
                return self.through_cache(lambda: self._computed(options, progress), options)
            return self._computed(options, progress)

        return _evaluations.get((self._key(), self._choices(options)), compute)

    def evaluation_at_hand(self, device: str) -> Evaluation | None:
        return _evaluations.at_hand((self._key(), self._choices(Options(device=device))))

    def through_cache(self, compute: Callable[[], Evaluation], options: Options | None = None) -> Evaluation:
        folder, hierarchy, options = self.folder, self.hierarchy, options or Options()
        if (home := cache_folder(folder)) is None:
            return compute()
        key, entries = self._key(), [hierarchy.path, hierarchy.names, hierarchy.class_set, *self.entries()]
        reading = repr(replace(hierarchy, path="", names=None, class_set=None))
        parts = [split_key(folder.locate(entry))[1] for entry in entries if entry is not None]
        settings = [reading, parts, self._settings(), self._choices(options)]
        entry = Entry(home, [folder.stamp([entry]) for entry in entries], settings)

        tree = load_tree(folder, hierarchy)
        model = Model(no_scores if self.is_saved else self.inputs, self.run.temperature, options)
        if (evaluation := entry.read(tree, model, self._examples_of)) is None:
            evaluation = compute()
            # A file that changed meanwhile may no longer be what the entry is named after.
            if self._key() == key:
                entry.write(evaluation, tree)
        return evaluation

    def _computed(self, options: Options, progress: Progress | None) -> Evaluation:
        if self.is_saved:
            return self._saved(options)
        if self.candidates is not None:
            options = replace(
                options, candidates=named_nodes(self.inputs().tree, self.candidates, "Candidate")
            )
        return evaluate_model(Model(self.inputs, self.run.temperature, options), self.split.unseen, progress)

    def _saved(self, options: Options) -> Evaluation:
        run, tree = self.run, load_tree(self.folder, self.hierarchy)
        evaluation = saved_evaluation(
            self.folder.locate(run.fronts[self.split_name]), tree, self._examples_of, self.split.unseen
        )
        own = evaluation.parametrisation, model_of(evaluation).temperature
        if (run.parametrisation, run.temperature) != own:
            raise InputError(
                f"This run has only its fronts, which are those of {own[0]} at temperature {own[1]:g}. "
                "Keep to those, or add its scores."
            )
        if self.candidates is not None or options.min_threshold > evaluation.min_threshold:
            no_scores()
        if run.order == "confirmed":
            evaluation.order_assumed = False
            evaluation.warnings = [note for note in evaluation.warnings if note != ORDER_ASSUMED]
        return evaluation

    def _examples_of(self, evaluation: Evaluation) -> pd.DataFrame | None:
        if self.split.examples is None:
            return None
        if not self.is_saved:
            rows = self.inputs().rows
            if rows.ids != evaluation.ids or not np.array_equal(rows.score_rows, evaluation.rows):
                raise InputError("The project's files have changed since this was evaluated. Evaluate again.")
            return rows.examples
        table = load_examples(
            self.folder.locate(self.split.examples), load_taxonomy(self.folder, self.hierarchy)
        )
        ids = evaluation.ids if ids_serve(evaluation, table.ids) else None
        return rows_of_table(table, ids, evaluation.rows, evaluation.row_count)

    def report(self) -> MatchReport:
        return _reports.get(self._key(), lambda: match_report(self.inputs()))

    def properties(self) -> list[PropertyCheck]:
        return _properties.get(self._key(), lambda: check_properties(self.inputs(), self.run.temperature))

    def fitting_parametrisations(self) -> list[str]:
        """The run's own, and the others that take scores of its width."""
        return _fitting.get(self._key(), lambda: other_readings(self.inputs()))

    def entries(self) -> list[str | None]:
        """The files of the run and the split."""
        run, split = self.run, self.split
        if self.is_saved:
            return [run.fronts[self.split_name], split.examples]
        scores = (
            [run.scores[self.split_name]] if self.split_name in run.scores else [run.head, split.features]
        )
        return [*scores, run.classes, split.labels, split.classes, split.examples]

    def _settings(self) -> tuple[object, ...]:
        run, split = self.run, self.split
        return run.parametrisation, run.order, float(run.temperature), split.labels_as, split.unseen

    def _choices(self, options: Options) -> tuple[object, ...]:
        # Devices round differently.
        return self.candidates, options.min_threshold, resolve_device(options.device).type

    def _key(self) -> Hashable:
        entries, hierarchy = self.entries(), _hierarchy_key(self.folder, self.hierarchy)
        return hierarchy, self._settings(), *entries, self.folder.stamp(entries)
