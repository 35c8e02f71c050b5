"""Adding runs: everything is read, evaluated and shown before anything is saved."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st

from hierviz.errors import counted
from hierviz.project import requests
from hierviz.project.example_files import example_archive, example_files
from hierviz.project.folder import Folder
from hierviz.project.importing import Plan, Request, import_runs, plan_import
from hierviz.project.loading import load_taxonomy
from hierviz.project.manifest import Manifest, Run, distinct_titles
from hierviz.project.saved_runs import import_saved, plan_saved
from hierviz.ui import choices
from hierviz.ui.data import steps
from hierviz.ui.data.files import discard_uploads, fill_in, staging
from hierviz.ui.data.views import show_match
from hierviz.ui.messages import progress_bar, show_warnings, showing_errors
from hierviz.ui.projects import is_demo, name_of, new_project
from hierviz.ui.shell import PER_PROJECT, page_named
from hierviz.ui.tables import show_summary

_NEW, _THIS = "A new project", "This project"
_KIND, _SCORES, _SAVED = "kind of input", "Scores", "Saved runs"
_EXAMPLE_INPUTS = {
    "hierarchy": "hierarchy.txt",
    "scores": "logits.npy",
    "classes": "classes.txt",
    "labels": "labels.csv",
}


def show_adding(current: Folder, manifest: Manifest | None) -> None:
    """`manifest` is None where the current project can't be read."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"target {current.path}"
        st.session_state.setdefault(key, _NEW if manifest is None or is_demo(current) else _THIS)
        target = st.segmented_control("Add to", [_NEW, *[_THIS] * bool(manifest)], key=key, required=True)
        title = None
        if target != _THIS:
            title = st.text_input("Its title", key="new title", placeholder="My project", width=240).strip()
            title, manifest = title or "My project", None
        st.session_state.setdefault(_KIND, _SCORES)
        kind = st.segmented_control("From", [_SCORES, _SAVED], key=_KIND, required=True)
        st.space("stretch")
        st.button("Try the example files", on_click=_use_examples, args=[key])
        st.download_button(
            "Download them", example_archive, "hierviz-examples.zip", icon=":material/download:"
        )

    folder = current if title is None else new_project(title)
    reading = folder.also_reading(staging().path)
    if kind == _SAVED:
        hierarchy = None
        scores, (split_name, split) = steps.saved_step(reading, manifest)
    else:
        hierarchy = manifest.hierarchy if manifest else steps.hierarchy_step(reading)
        scores = steps.scores_step(reading, hierarchy)
        split_name, split = steps.labels_step(manifest)
    planner, importer = (plan_saved, import_saved) if kind == _SAVED else (plan_import, import_runs)
    if scores is None:
        return

    st.subheader("Check, and add", anchor=False)
    found, shared = scores
    runs = _named([requests.run_entry(name, split_name, entry, shared) for name, entry in found])
    request = Request(
        runs=runs,
        split_name=split_name,
        split=split,
        staging=staging(),
        hierarchy=None if manifest else hierarchy,
        title=title,
    )
    with showing_errors():
        plan = _planned(folder, manifest, request, planner)
        shown = load_taxonomy(reading, hierarchy).warnings if hierarchy and not manifest else ()
        show_warnings(warning for warning in plan.warnings() if warning not in shown)
        _show_plan(plan)
        if st.button(f"Add {counted(len(plan.runs), 'run')}", type="primary", disabled=not plan.runs):
            with st.spinner("Saving"):
                importer(folder, request)
            _open_curves(folder, request.split_name)


def _use_examples(target_key: str) -> None:
    files = example_files()
    for key, name in _EXAMPLE_INPUTS.items():
        fill_in(key, name, files[name])
    st.session_state.update({target_key: _NEW, _KIND: _SCORES, "new title": "Example animals"})


def _named(runs: list[Run]) -> list[Run]:
    table = pd.DataFrame(
        {
            "Title": [run.title for run in runs],
            "Group": pd.array([run.group for run in runs], dtype="string"),
            "Seed": pd.array([run.seed for run in runs], dtype="Int64"),
        }
    )
    st.caption("Titles, groups and seeds come from the files' names. Double-click one to change it.")
    # Edits are kept by row, so they must not outlive the files.
    edited = st.data_editor(
        table, hide_index=True, placeholder="", key=f"titles {[run.scores for run in runs]}"
    )
    rows = edited.astype(object).where(edited.notna(), None).itertuples(index=False)
    return [
        replace(run, title=(title or "").strip() or run.title, group=group or None, seed=seed)
        for run, (title, group, seed) in zip(runs, rows, strict=True)
    ]


def _planned(
    folder: Folder, manifest: Manifest | None, request: Request, planner: Callable[..., Plan]
) -> Plan:
    key = repr((request, manifest, folder.also_reading(request.staging.path).stamp(request.entries())))
    if st.session_state.get("plan key") != key:
        with progress_bar("Checking runs") as progress, st.spinner("Evaluating"):
            st.session_state.update({"plan": planner(folder, request, progress), "plan key": key})
    plan: Plan = st.session_state["plan"]
    return plan


def _show_plan(plan: Plan) -> None:
    if not plan.runs:
        return
    titles = distinct_titles({planned.name: planned.run.title for planned in plan.runs})
    show_summary({titles[planned.name]: planned.evaluation for planned in plan.runs})
    reports = {titles[planned.name]: planned.report for planned in plan.runs if planned.report}
    if reports:
        show_match(reports[st.selectbox("Look at", reports) if len(reports) > 1 else next(iter(reports))])


def _open_curves(folder: Folder, split: str) -> None:
    discard_uploads()
    choices.forget(*PER_PROJECT)
    choices.choose("project", name_of(folder))
    choices.choose("split", split)
    st.switch_page(page_named("Curves"))
