"""Trying a change to a draft on the project's runs, before it is saved."""

from collections.abc import Iterable, Mapping

from hierviz.errors import InputError, listed, quoted
from hierviz.notes import Note
from hierviz.project.editing import Draft
from hierviz.project.loading import first_labelled, run_on_split
from hierviz.project.manifest import Run
from hierviz.project.manifest_file import checked_entry
from hierviz.project.run_problems import problem_with

Placed = tuple[str, str]
"""The names of a run and a split."""


def _problem(draft: Draft, name: str, split: str) -> str | None:
    try:
        run_on_split(draft.folder, draft.manifest, name, split).check()
    except InputError as error:
        return str(error)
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
    splits, runs = manifest.splits | manifest.broken_splits, manifest.runs | manifest.broken_runs
    if problem := problem_with(name, manifest.runs, splits, runs):
        raise InputError(f"The run {problem}")
    draft.manifest = manifest


def check_fits_a_split(draft: Draft, name: str) -> None:
    """No score is read."""
    problems = {}
    for split in draft.manifest.splits_of(name):
        if (problem := _problem(draft, name, split)) is None:
            return
        problems[split] = problem
    if len(set(problems.values())) > 1:
        raise InputError(" ".join(f"On {words}" for words in _by_problem(draft, problems)))
    # This raises the one problem, or that the run has no split at all.
    run_on_split(draft.folder, draft.manifest, name).check()


def try_run(draft: Draft, name: str) -> None:
    """It must work on some split. Any other, which may just lack a column, gets a note."""
    check_fits_a_split(draft, name)
    folder, manifest, splits = draft.folder, draft.manifest, draft.manifest.splits_of(name)
    problems = {split: problem for split in splits if (problem := _problem(draft, name, split))}
    fitting = [split for split in splits if split not in problems]
    run_on_split(folder, manifest, name, first_labelled(folder, manifest, fitting)).result()
    for words in _by_problem(draft, problems):
        draft.notes.append(
            Note("split_unfit", f"It has no result on {words}").about(manifest.runs[name].title)
        )


def _by_problem(draft: Draft, problems: Mapping[str, str]) -> list[str]:
    """Each problem once, as in "the splits 'Test' and 'June': …"."""
    titles: dict[str, list[str]] = {}
    for split, problem in problems.items():
        titles.setdefault(problem, []).append(quoted(draft.manifest.splits[split].title))
    return [
        f"the {'split' if len(these) == 1 else 'splits'} {listed(these)}: {problem}"
        for problem, these in titles.items()
    ]


def note_broken_ensembles(draft: Draft, name: str) -> None:
    """After a change to a member. It is not refused, as members can only be changed one at a time."""
    for other in draft.manifest.runs_made_of(name):
        try:
            run_on_split(draft.folder, draft.manifest, other).result()
        except InputError as error:
            note = Note("broken_run", f"It has no result now: {error}")
            draft.notes.append(note.about(draft.manifest.runs[other].title))
