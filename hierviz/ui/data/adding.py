"""Adding runs: everything is read, evaluated and shown before anything is saved."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from hierviz.errors import counted
from hierviz.evaluation.evaluation import Evaluation
from hierviz.project.example_files import example_archive, example_files
from hierviz.project.folder import Folder
from hierviz.project.importing import commit, plan_import
from hierviz.project.manifest import Manifest, Run
from hierviz.project.plans import Action, Plan
from hierviz.project.requests import Addition, Request, runs_in_files
from hierviz.project.run_names import step_words
from hierviz.project.scored import ScoredRun
from hierviz.project.sources import load_taxonomy
from hierviz.project.unlabelled import NO_LABELS
from hierviz.ui import choices
from hierviz.ui.data import steps
from hierviz.ui.data.destination import choose_new_title, fill_in_new_title
from hierviz.ui.data.files import discard_uploads, fill_in, staging
from hierviz.ui.data.views import show_match
from hierviz.ui.downloads import offer_file
from hierviz.ui.messages import plain, progress_bar, show_warnings, showing_errors
from hierviz.ui.projects import name_of, new_project
from hierviz.ui.shell import page_named
from hierviz.ui.tables import show_summary

_KIND, _SCORES, _SAVED = "kind of input", "Scores", "Saved runs"
_ICONS = {
    Action.START: ":material/add:",
    Action.JOIN: ":material/merge:",
    Action.CORRECT: ":material/edit:",
    Action.LABEL: ":material/label:",
    Action.PASS_OVER: ":material/block:",
}
_EXAMPLE_INPUTS = {
    "hierarchy": "hierarchy.txt",
    "scores": "logits.npy",
    "classes": "classes.txt",
    "labels": "labels.csv",
}


def show_adding(current: Folder, manifest: Manifest | None) -> None:
    """`manifest` is None where the current project can't be read."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = choose_new_title(current, is_readable=manifest is not None)
        if title is not None:
            manifest = None
        st.session_state.setdefault(_KIND, _SCORES)
        kind = st.segmented_control("From", [_SCORES, _SAVED], key=_KIND, required=True)
        st.space("stretch")
        st.button("Try the example files", on_click=_use_examples, args=[current])
        offer_file("Download them", "hierviz-examples.zip", example_archive)

    folder = current if title is None else new_project(title)
    reading = folder.with_staging(staging())
    if kind == _SAVED:
        hierarchy = None
        addition = steps.saved_step(reading, manifest)
    else:
        hierarchy = manifest.hierarchy if manifest else steps.hierarchy_step(reading)
        runs = steps.scores_step(reading, hierarchy)
        addition = Addition(steps.labels_step(reading, hierarchy, manifest), runs)
    if not addition.runs:
        return

    st.subheader("Check, and add", anchor=False)
    addition = replace(addition, runs=_named(_with_offered_steps(addition.runs)))
    request = Request([addition], staging(), None if manifest else hierarchy, title)
    with showing_errors():
        plan = _planned(folder, manifest, request)
        for placement in plan.placements:
            st.markdown(f"{_ICONS[placement.action]} {plain(placement.in_words())}")
        shown = load_taxonomy(reading, hierarchy).warnings if hierarchy and not manifest else ()
        show_warnings(warning for warning in plan.warnings() if warning not in shown)
        _show_results(plan)
        are_new = all(placement.action in (Action.START, Action.PASS_OVER) for placement in plan.placements)
        label = f"{'Add' if are_new else 'Save'} {counted(len(plan.results), 'run')}"
        if any(note.code == NO_LABELS for note in plan.notes):
            label += " with no labels"
        if st.button(label, type="primary", disabled=not plan.results):
            with st.spinner("Saving"):
                plan = commit(folder, request)
            _open_curves(folder, plan.placements[0].split, next(iter(plan.results)))


def _use_examples(current: Folder) -> None:
    files = example_files()
    for key, name in _EXAMPLE_INPUTS.items():
        fill_in(key, name, files[name])
    fill_in_new_title(current, "Example animals")
    st.session_state[_KIND] = _SCORES


def _with_offered_steps(found: Sequence[tuple[Run, str]]) -> Sequence[tuple[Run, str]]:
    """A number in a name is a step only once the user says so."""
    runs, entries = zip(*found, strict=True)
    if not (words := step_words([run.title for run in runs])):
        return found
    word = st.radio(
        "The names look like checkpoints. Is the number in each its step?",
        [None, *words],
        format_func=lambda word: "No" if word is None else f"Yes, the one after “{word}”",
        horizontal=True,
        key=f"step after {entries}",
        help=steps.STEP_HELP,
    )
    if word is not None:
        with showing_errors():
            shared = replace(runs[0], group=None, seed=None, hyperparameters={})
            return runs_in_files(entries, shared, staging(), word)
    return found


def _named(found: Sequence[tuple[Run, str]]) -> list[tuple[Run, str]]:
    table = pd.DataFrame(
        {
            "Title": [run.title for run, _ in found],
            "Group": pd.array([run.group for run, _ in found], dtype="string"),
            "Seed": pd.array([run.seed for run, _ in found], dtype="Int64"),
            "Step": pd.array([run.step for run, _ in found], dtype="Int64"),
        }
    )
    st.caption("Titles, groups and seeds come from the files' names. Double-click a cell to change it.")
    columns = {"Step": st.column_config.NumberColumn(help=steps.STEP_HELP, min_value=0, step=1)}
    # Edits are kept by row, so they must not outlive the files.
    key = f"titles {[(entry, run.step) for run, entry in found]}"
    edited = st.data_editor(table, hide_index=True, column_config=columns, placeholder="", key=key)
    rows = edited.astype(object).where(edited.notna(), None).itertuples(index=False)
    return [
        (
            replace(run, title=(title or "").strip() or run.title, group=group or None, seed=seed, step=step),
            entry,
        )
        for (run, entry), (title, group, seed, step) in zip(found, rows, strict=True)
    ]


def _planned(folder: Folder, manifest: Manifest | None, request: Request) -> Plan:
    key = repr((request, manifest, folder.with_staging(request.staging).state(request.entries())))
    if st.session_state.get("plan key") != key:
        with progress_bar("Checking runs") as progress, st.spinner("Evaluating"):
            st.session_state.update({"plan": plan_import(folder, request, progress), "plan key": key})
    plan: Plan = st.session_state["plan"]
    return plan


def _show_results(plan: Plan) -> None:
    titles = plan.manifest.run_titles()
    if evaluations := {
        titles[name]: one for name, one in plan.results.items() if isinstance(one, Evaluation)
    }:
        show_summary(evaluations)
    scored = {titles[name]: source for name, source in plan.sources.items() if isinstance(source, ScoredRun)}
    if scored:
        show_match(
            scored[st.selectbox("Look at", scored) if len(scored) > 1 else next(iter(scored))].report()
        )


def _open_curves(folder: Folder, split: str, run: str) -> None:
    discard_uploads()
    choices.open_project(name_of(folder))
    choices.choose(choices.SPLIT, split)
    choices.choose(choices.RUN, run)
    st.switch_page(page_named("Curves"))
