"""Adding runs. A plan reads and evaluates everything and writes nothing; only a whole plan is saved."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hierviz.analysis.evaluation import Evaluation
from hierviz.core.arrays import Indices
from hierviz.core.engine import Progress, part_of
from hierviz.core.parametrisations import parametrisation_named
from hierviz.errors import InputError, merged_warnings, quoted
from hierviz.io.class_lists import load_classes
from hierviz.io.matching.inputs import Inputs
from hierviz.io.matching.report import MatchReport, match_report
from hierviz.project.editing import Edit, editing
from hierviz.project.folder import Folder
from hierviz.project.loading import RunOnSplit, covers, load_taxonomy, open_scores, run_on_split
from hierviz.project.locations import MANIFEST, new_key
from hierviz.project.manifest import HierarchyEntry, Manifest, Run, Split, checked, read_manifest
from hierviz.project.staging import Staging

NO_HIERARCHY = "A new project needs a hierarchy. Give its file (--hierarchy)."


@dataclass(frozen=True, kw_only=True)
class Request:
    """Entries with absolute paths. Each run has scores for `split_name` alone."""

    runs: Sequence[Run]
    split_name: str
    split: Split
    staging: Staging
    hierarchy: HierarchyEntry | None = None
    title: str | None = None
    """For a new project."""

    def entries(self) -> list[str | None]:
        """Every file that it names."""
        entries = [self.split.labels, self.split.examples]
        entries += [self.hierarchy.path, self.hierarchy.names] if self.hierarchy else []
        return [*entries, *(entry for run in self.runs for entry in (*run.scores.values(), run.classes))]


@dataclass(frozen=True)
class PlannedRun:
    name: str
    run: Run
    report: MatchReport | None
    """A saved run has no columns to report on."""
    evaluation: Evaluation


@dataclass
class Plan:
    hierarchy: HierarchyEntry
    split: Split
    runs: list[PlannedRun] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    """Titles of runs whose scores the project has already."""
    notes: list[str] = field(default_factory=list)

    def warnings(self) -> list[str]:
        repeated = (f"{title}: The project has these scores already." for title in self.already_there)
        titled = {planned.run.title: planned.evaluation.warnings for planned in self.runs}
        return [*repeated, *self.notes, *merged_warnings(titled)]


def plan_import(folder: Folder, request: Request, progress: Progress | None = None) -> Plan:
    manifest = read_manifest(folder.path) if (folder.path / MANIFEST).exists() else None
    return _Planner(folder, manifest, request).plan(progress)


def import_runs(folder: Folder, request: Request, progress: Progress | None = None) -> Plan:
    # The long work happens outside the lock. Planning again inside it sees what others have written since.
    plan_import(folder, request, progress)
    with editing(folder, new_title=request.title or folder.path.name) as edit:
        plan = _Planner(folder, edit.manifest, request).plan(None)
        save_plan(edit, plan, request)
    # Entries of the cache go by content, so the files' copies in the project find these.
    reading = folder.also_reading(request.staging.path)
    for planned in plan.runs:
        source = RunOnSplit(reading, plan.hierarchy, request.split_name, plan.split, planned.run)
        with suppress(InputError):
            source.through_cache(partial(source.evaluation, on_disk=False))
    return plan


class _Planner:
    def __init__(self, folder: Folder, manifest: Manifest | None, request: Request) -> None:
        folder = folder.also_reading(request.staging.path)
        self._folder, self._request, self._name = folder, request, request.split_name
        if manifest is None and request.hierarchy is not None:
            manifest = Manifest(title="", hierarchy=request.hierarchy)
        if manifest is None:
            raise InputError(NO_HIERARCHY)
        if self._name in manifest.broken_splits:
            raise InputError(manifest.broken_splits[self._name])
        self._manifest = manifest
        self._with_new_labels = self._relabelled()
        self._plan = Plan(self._hierarchy(), self._with_new_labels or self._present_split())
        self._taxonomy = load_taxonomy(folder, self._plan.hierarchy)

    def plan(self, progress: Progress | None) -> Plan:
        if not self._request.runs:
            raise InputError("There are no scores to add. Give at least one file.")
        self._keep_present_class_set()
        for number, run in enumerate(self._request.runs):
            advance = part_of(progress, number, len(self._request.runs))
            try:
                self._add(checked(run, "the run"), advance)
            except InputError as error:
                raise InputError(f"{run.title}: {error}") from None
            advance(1, 1)
        return self._plan

    def _on(self, run: Run, split: Split | None = None) -> RunOnSplit:
        return RunOnSplit(self._folder, self._plan.hierarchy, self._name, split or self._plan.split, run)

    def _hierarchy(self) -> HierarchyEntry:
        present, given = self._manifest.hierarchy, self._request.hierarchy
        if given is None or not (self._manifest.runs or self._manifest.broken_runs):
            return given or present
        old, new = load_taxonomy(self._folder, present), load_taxonomy(self._folder, given)
        if old.ids != new.ids or not np.array_equal(old.parents, new.parents):
            raise InputError(
                "The project already has another hierarchy, or this one in another order. "
                "Leave the hierarchy out to use the project's, or start a new project."
            )
        return present if present.names or not given.names else replace(present, names=given.names)

    def _users_of(self, split: Split) -> list[Run]:
        return [run for run in self._manifest.runs.values() if covers(run, self._name, split)]

    def _relabelled(self) -> Split | None:
        """The split with the given labels, if that changes no other run."""
        present, given = self._manifest.splits.get(self._name), self._request.split
        if present is None:
            return given
        # Saved runs have their own labels. A broken run may need the split's once it is mended.
        users = self._users_of(present)
        are_in_use = present.features is not None or any(self._name in run.scores for run in users)
        are_in_use |= bool(self._manifest.broken_runs and (present.labels or present.examples))
        if are_in_use or not (given.labels or given.examples) or (users and given.unseen > present.unseen):
            return None
        if users:
            given = replace(given, examples=present.examples or given.examples, unseen=present.unseen)
        return replace(given, images=present.images)

    def _present_split(self) -> Split:
        present, given = self._manifest.splits[self._name], self._request.split
        if given.unseen and not present.unseen:
            raise InputError(
                f"The labels of the split {quoted(self._name)} are not unseen. Name a new split."
            )
        if given.examples is None or present.examples is not None:
            return present
        extended = replace(present, examples=given.examples)
        for run in self._users_of(present):
            before = RunOnSplit(self._folder, self._manifest.hierarchy, self._name, present, run)
            if before.is_saved:
                continue
            if not _same_labels(before.inputs(), replace(before, split=extended).inputs()):
                raise InputError(
                    f"This table of examples would change {quoted(run.title)}. Name a new split."
                )
        return extended

    def _keep_present_class_set(self) -> None:
        """A project written by hand may have no class set yet. It gets the one that its runs agree on."""
        manifest = self._manifest
        if self._plan.hierarchy.class_set is not None:
            return
        found = {}
        for run in manifest.runs:
            with suppress(InputError):
                classes = run_on_split(self._folder, manifest, run).inputs().class_set.classes
                found[classes.tobytes()] = classes
        if len(found) == 1:
            self._set_class_set(*found.values())

    def _set_class_set(self, classes: Indices) -> None:
        self._plan.hierarchy = replace(self._plan.hierarchy, class_set=self._staged_list(classes))

    def _staged_list(self, nodes: Indices) -> str:
        return self._request.staging.classes([self._taxonomy.ids[node] for node in nodes], self._taxonomy)

    def _add(self, run: Run, progress: Progress) -> None:
        plan = self._plan
        if self._is_already_there(run):
            plan.already_there.append(run.title)
            return
        run = self._with_likely_classes(run)
        inputs = self._on(run).inputs()
        self._check_given_labels(run, inputs)

        if not plan.runs and not self._manifest.runs and plan.hierarchy.class_set is None:
            self._set_class_set(inputs.class_set.classes)
        # From now on, integer labels mean the same classes whatever order a later run's columns are in.
        if (
            plan.split is self._with_new_labels
            and inputs.labels.positions is not None
            and not inputs.order.assumed
        ):
            plan.split = replace(
                plan.split, classes=self._staged_list(inputs.order.nodes), labels_as="positions"
            )

        name, run = self._merged(run, inputs)
        plan.runs.append(
            PlannedRun(
                name, run, match_report(inputs), self._on(run).evaluation(progress=progress, on_disk=False)
            )
        )

    def _is_already_there(self, run: Run) -> bool:
        entry = self._folder.entry_for(Path(run.scores[self._name]))
        for other in self._manifest.runs.values():
            reading = other.scores.get(self._name), other.parametrisation, other.temperature
            if reading == (entry, run.parametrisation, run.temperature):
                with suppress(InputError):
                    if run.classes is None or _same_columns(self._on(run).inputs(), self._on(other).inputs()):
                        return True
        return False

    def _with_likely_classes(self, run: Run) -> Run:
        """Unnamed columns more likely follow the labels' class list than the hierarchy's file."""
        listed = self._plan.split.classes
        if run.classes or listed is None or not parametrisation_named(run.parametrisation).is_flat():
            return run
        scores = open_scores(self._folder, run.scores[self._name], self._taxonomy)
        classes = load_classes(self._folder.locate(listed), self._taxonomy)
        if scores.classes is not None or scores.shape[1] != len(classes):
            return run
        unnamed = None
        with suppress(InputError):
            unnamed = self._on(run).inputs().columns
        if unnamed is not None and not unnamed.assumed:
            return run
        return replace(run, classes=listed, order=run.order or "assumed")

    def _check_given_labels(self, run: Run, inputs: Inputs) -> None:
        given, split = self._request.split, self._plan.split
        if (given.labels or given.examples) is None or (given.labels, given.examples) == (
            split.labels,
            split.examples,
        ):
            return
        given = replace(
            given, labels=given.labels or split.labels, labels_as=given.labels_as or split.labels_as
        )
        if not _same_labels(inputs, self._on(run, given).inputs()):
            raise InputError(
                f"The split {quoted(self._name)} already has other labels. Leave the labels out to use "
                "those, or name a new split (--split)."
            )

    def _merged(self, run: Run, inputs: Inputs) -> tuple[str, Run]:
        """The same model's scores for a further split join its run. Anything else is a new run."""
        planned = [other.name for other in self._plan.runs]
        for name, other in self._manifest.runs.items():
            is_same = all(getattr(other, key) == getattr(run, key) for key in _SAME_MODEL)
            if is_same and name not in planned and not covers(other, self._name, self._plan.split):
                joined = replace(other, scores=other.scores | run.scores)
                with suppress(InputError):
                    if _same_columns(self._on(joined).inputs(), inputs):
                        return name, joined
        return new_key(run.title, {*self._manifest.runs, *self._manifest.broken_runs, *planned}), run


_SAME_MODEL = ("title", "parametrisation", "temperature", "head")


def _same_columns(first: Inputs, second: Inputs) -> bool:
    """Top-k rows of one model mention other classes in each split."""
    nodes = [
        inputs.order.nodes if inputs.columns.top_k else inputs.columns.nodes for inputs in (first, second)
    ]
    return np.array_equal(nodes[0], nodes[1]) and first.columns.assumed == second.columns.assumed


def _same_labels(first: Inputs, second: Inputs) -> bool:
    """The same nodes for the same rows, or the same positions whatever they are taken to mean."""
    if not np.array_equal(first.rows.score_rows, second.rows.score_rows):
        return False
    positions = first.labels.positions, second.labels.positions
    if positions[0] is not None and positions[1] is not None and np.array_equal(positions[0], positions[1]):
        return True
    return np.array_equal(first.labels.nodes, second.labels.nodes)


def stored_entry(edit: Edit, staging: Staging, entry: str) -> str:
    if not Path(entry).is_absolute():
        return entry
    return edit.save_copy(Path(entry)) if staging.holds(entry) else edit.folder.entry_for(Path(entry))


def save_plan(edit: Edit, plan: Plan, request: Request) -> None:
    kept = partial(stored_entry, edit, request.staging)

    def files(entry: object, *keys: str) -> dict[str, Any]:
        return {key: kept(path) for key in keys if (path := getattr(entry, key)) is not None}

    edit.set_hierarchy(replace(plan.hierarchy, **files(plan.hierarchy, "path", "names", "class_set")))
    edit.set_split(
        request.split_name, replace(plan.split, **files(plan.split, "labels", "classes", "examples"))
    )
    for planned in plan.runs:
        run = planned.run
        entries = (*run.scores.values(), *run.fronts.values(), run.classes)
        staged = [entry for entry in entries if entry and request.staging.holds(entry)]
        edit.set_run(
            planned.name,
            replace(
                run,
                scores={split: kept(entry) for split, entry in run.scores.items()},
                fronts={split: kept(entry) for split, entry in run.fronts.items()},
                uploads=[*run.uploads, *map(kept, staged)],
                **files(run, "classes"),
            ),
        )
