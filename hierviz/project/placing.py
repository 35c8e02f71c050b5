"""Where an imported file goes: it starts a run, joins one, corrects one, or is passed over."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hierviz.core.readout import Readout
from hierviz.errors import InputError, listed
from hierviz.evaluation.saving import saved_run
from hierviz.matching.rows import Rows
from hierviz.project.editing import Draft
from hierviz.project.fitting import put_run
from hierviz.project.folder import is_there
from hierviz.project.label_order import assume_order_of_labels, settle
from hierviz.project.loading import as_listed, lacks_labels, run_on_split, stated_order
from hierviz.project.locations import new_key
from hierviz.project.manifest import Manifest, Run
from hierviz.project.plans import Action, Placement
from hierviz.project.requests import Addition
from hierviz.project.revising import is_combined_alike, name_columns
from hierviz.project.scored import ScoredRun
from hierviz.project.sources import ScoreFile
from hierviz.project.splitting import check_given_labels


def place_run(draft: Draft, split: str, addition: Addition, given: Run, entry: str) -> Placement:
    """Changes the draft, and says how."""
    if addition.are_saved:
        own = saved_run(draft.folder.locate(entry))[0].readout
        given = replace(
            given, parametrisation=own.parametrisation, temperature=own.temperature, fronts={split: entry}
        )
    else:
        given = replace(given, scores={split: entry})
    before = draft.manifest
    placement = (
        _repeat(draft, split, given, entry) or _join(draft, split, given) or _start(draft, split, given)
    )
    if placement.action in (Action.START, Action.JOIN):
        settle(draft, before, placement.name, split)
    source = run_on_split(draft.folder, draft.manifest, placement.name, split)
    if not source.has_labels():
        if not lacks_labels(draft.folder, draft.manifest, split):
            raise InputError(
                "There are no labels for these, and the split's other runs bring their own. Add a label "
                "column to the scores' table, or name a new split (--split)."
            )
    elif isinstance(source, ScoredRun):
        readout, rows = source.readout(), Rows.of(source.scores.open())
        check_given_labels(
            draft, split, addition.split, rows, readout.class_set, readout.label_order, source.labels()
        )
    return placement


def _repeat(draft: Draft, split: str, given: Run, entry: str) -> Placement | None:
    """The same file, or the same content under the same title, as when a notebook's cell is run again."""
    folder, before = draft.folder, draft.manifest
    for name, run in before.runs.items():
        present = run.scores.get(split) or run.fronts.get(split)
        if present is None or not _is_read_alike(draft, given, run):
            continue
        is_same_file = present in (entry, folder.entry_for(Path(entry)))
        if not is_same_file and _are_at_other_steps(given, run):
            continue
        if given.title == run.title and not is_there(folder.locate_start(present)):
            draft.manifest = before.with_run(name, _with_files_of(given, run))
            if given.classes is not None:
                name_columns(draft, name, given.classes)
            return Placement(
                Action.CORRECT, run.title, name, split, "That run's own file is no longer there."
            )

        # A run keeps its name when it is given another title.
        is_namesake = given.title == run.title or new_key(given.title, ()) == name != new_key(run.title, ())
        if not (is_namesake or is_same_file) or not folder.is_same_content(entry, present):
            continue
        if given.classes is not None:
            if not (is_namesake or _have_same_columns(draft, split, given, run)):
                continue
            name_columns(draft, name, given.classes)
        if given.step not in (None, run.step):
            put_run(draft, name, _at_step_of(given, draft.manifest.runs[name]))
            reason = f"That run has these scores already, and is now at step {given.step:,}."
            if run.step is not None:
                reason += " If this is another checkpoint, give each a file of its own."
            return Placement(Action.CORRECT, run.title, name, split, reason)
        if draft.manifest != before:
            return Placement(
                Action.CORRECT,
                run.title,
                name,
                split,
                "The scores are the same, so only the class list is taken.",
            )
        return Placement(Action.PASS_OVER, given.title, name, split, "The project has these scores already.")
    return None


def _join(draft: Draft, split: str, given: Run) -> Placement | None:
    """One model's files for several splits go by one title, and a checkpoint's by its step too."""
    before, notes = draft.manifest, list(draft.notes)
    steps = {run.step for run in before.runs.values() if run.title == given.title}
    if given.step is None and len(steps) > 1:
        raise InputError("Several checkpoints have that title. Give this one its step, or another title.")
    for name, run in before.runs.items():
        if (
            run.title != given.title
            or run.head
            or _are_at_other_steps(given, run)
            or name in before.runs_on(split)
            or not _is_read_alike(draft, given, run)
        ):
            continue
        draft.manifest = before.with_run(name, _with_files_of(given, run))
        if given.fronts:
            return Placement(Action.JOIN, given.title, name, split)
        with suppress(InputError):
            if _share_columns(draft, split, given, name, before):
                inherits = given.classes is None and draft.manifest.runs[name].classes is not None
                taken = ["class list"] if inherits else []
                if run.masks_or_pools and not given.masks_or_pools:
                    taken.append("way of allowing classes or pooling")
                reason = f"It takes that run's {listed(taken)}." if taken else ""
                return Placement(Action.JOIN, given.title, name, split, reason)
        draft.manifest, draft.notes[:] = before, notes
    return None


def _share_columns(draft: Draft, split: str, given: Run, name: str, before: Manifest) -> bool:
    """Gives the joined run whichever class list is known. False if the two files name different columns."""
    joined, theirs = draft.manifest.runs[name], run_on_split(draft.folder, before, name).readout()
    if given.classes is None:
        has_header = ScoreFile(draft.folder, before.hierarchy, given.scores[split]).open().classes is not None
        if (
            joined.classes is None
            and theirs.columns
            and not (has_header or theirs.order_assumed or theirs.top_k)
        ):
            joined = replace(joined, classes=draft.staging.classes(theirs.columns))
            draft.manifest = draft.manifest.with_run(name, joined)
        # This raises if the scores don't fit that list.
        _readout_of(draft, split, joined)
        return True
    if joined.classes is None or theirs.order_assumed:
        name_columns(draft, name, given.classes)
    is_unmoved = (
        run_on_split(draft.folder, draft.manifest, name, before.splits_of(name)[0]).readout().columns
        == theirs.columns
    )
    return (theirs.order_assumed or is_unmoved) and _have_same_columns(
        draft, split, given, draft.manifest.runs[name]
    )


def _start(draft: Draft, split: str, given: Run) -> Placement:
    before = draft.manifest
    name = new_key(given.title, before.runs | before.broken_runs)
    put_run(draft, name, given)
    if given.classes is None and (order := stated_order(draft.folder, before, split)):
        assume_order_of_labels(draft, name, split, order)
    if not before.runs and before.hierarchy.class_set is None:
        class_set = as_listed(draft.folder, draft.manifest, name, split).readout().class_set
        draft.manifest = draft.manifest.with_hierarchy(class_set=draft.staging.classes(class_set.ids))

    reason = ""
    for other in (other for other, run in before.runs.items() if run.title == given.title):
        if _are_at_other_steps(given, before.runs[other]):
            continue
        if other in before.runs_on(split):
            reason = "The run of that title has other scores for this split, or reads them in another way."
            if given.step is not None and given.group and given.group == before.runs[other].group:
                reason += " The two are now seeds of one model: if they are not, give them different groups."
        else:
            reason = (
                "The run of that title has another parametrisation, temperature or class list, or is "
                "combined in another way."
            )
    return Placement(Action.START, given.title, name, split, reason)


def _is_read_alike(draft: Draft, given: Run, run: Run) -> bool:
    if (given.parametrisation, given.temperature) != (run.parametrisation, run.temperature):
        return False
    # As with its class list, a run's further scores need not repeat its allowed classes and pooling.
    if given.title == run.title and given.scores and not given.masks_or_pools:
        return True
    return is_combined_alike(draft, given, run)


def _with_files_of(given: Run, run: Run) -> Run:
    scores = {split: entry for split, entry in run.scores.items() if split not in given.fronts}
    fronts = {split: entry for split, entry in run.fronts.items() if split not in given.scores}
    return replace(_at_step_of(given, run), scores=scores | given.scores, fronts=fronts | given.fronts)


def _are_at_other_steps(given: Run, run: Run) -> bool:
    return given.step is not None and run.step is not None and given.step != run.step


def _at_step_of(given: Run, run: Run) -> Run:
    """A run that is given a step joins that series, and one that has its step stays where it is."""
    if given.step in (None, run.step):
        return run
    return replace(run, step=given.step, group=given.group or run.group)


def _readout_of(draft: Draft, split: str, run: Run) -> Readout:
    return as_listed(draft.folder, draft.manifest.with_run("", run), "", split).readout()


def _have_same_columns(draft: Draft, split: str, one: Run, other: Run) -> bool:
    ours, theirs = (_readout_of(draft, split, run) for run in (one, other))
    return (ours.columns, ours.order_assumed) == (theirs.columns, theirs.order_assumed)
