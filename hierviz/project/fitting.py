"""Trying a change to a draft on the project's runs, before it is saved."""

from collections.abc import Iterable

from hierviz.errors import InputError, quoted
from hierviz.notes import Note
from hierviz.project.editing import Draft
from hierviz.project.loading import first_labelled, run_on_split
from hierviz.project.manifest import Run, checked_entry
from hierviz.project.run_problems import problem_with

Placed = tuple[str, str]
"""The names of a run and a split."""


def _problem(draft: Draft, name: str, split: str) -> InputError | None:
    try:
        run_on_split(draft.folder, draft.manifest, name, split).check()
    except InputError as error:
        return error
    return None


def fitting_runs(draft: Draft, splits: Iterable[str] | None = None) -> list[Placed]:
    """Those that fit their split's files now."""
    return [
        (name, split)
        for split in (draft.manifest.splits if splits is None else splits)
        for name in draft.manifest.runs_on(split)
        if _problem(draft, name, split) is None
    ]


def check_still_fit(draft: Draft, runs: Iterable[Placed], change: str) -> None:
    for name, split in runs:
        if problem := _problem(draft, name, split):
            raise InputError(f"{draft.manifest.runs[name].title} would not fit {change}: {problem}")


def put_run(draft: Draft, name: str, run: Run) -> None:
    """Refuses an entry that would be a broken run."""
    manifest = draft.manifest.with_run(name, checked_entry(run, "The run"))
    splits, listed = manifest.splits | manifest.broken_splits, manifest.runs | manifest.broken_runs
    if problem := problem_with(name, manifest.runs, splits, listed):
        raise InputError(f"The run {problem}")
    draft.manifest = manifest


def check_fits_a_split(draft: Draft, name: str) -> None:
    """No score is read. If the run fits none, the error is that of its usual split."""
    if all(_problem(draft, name, split) for split in draft.manifest.splits_of(name)):
        run_on_split(draft.folder, draft.manifest, name).check()


def try_run(draft: Draft, name: str) -> None:
    """It must work on some split. Any other, which may just lack a column, gets a note."""
    check_fits_a_split(draft, name)
    folder, manifest = draft.folder, draft.manifest
    problems = {split: _problem(draft, name, split) for split in manifest.splits_of(name)}
    fitting = [split for split, problem in problems.items() if problem is None]
    run_on_split(folder, manifest, name, first_labelled(folder, manifest, fitting)).result()
    for split in (split for split in problems if split not in fitting):
        text = f"It has no result on the split {quoted(manifest.splits[split].title)}: {problems[split]}"
        draft.notes.append(Note("split_unfit", text).about(manifest.runs[name].title))


def note_broken_ensembles(draft: Draft, name: str) -> None:
    """After a change to a member. It is not refused, as members can only be changed one at a time."""
    for other in draft.manifest.runs_made_of(name):
        try:
            run_on_split(draft.folder, draft.manifest, other).result()
        except InputError as error:
            note = Note("broken_run", f"It has no result now: {error}")
            draft.notes.append(note.about(draft.manifest.runs[other].title))
