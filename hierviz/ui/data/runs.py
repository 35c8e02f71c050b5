"""A project's runs: renaming, regrouping, settling the order of columns, and removing."""

import re
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd
import streamlit as st

from hierviz.core.kinds import offered_parametrisations, parametrisation_named
from hierviz.errors import InputError, listed, quoted
from hierviz.evaluation.conditions import ORDER_ASSUMED
from hierviz.evaluation.order_checks import SIGNS_AGAINST_ORDER
from hierviz.project.combined import CombinedRun
from hierviz.project.editing import editing
from hierviz.project.folder import Folder
from hierviz.project.loading import run_on_split
from hierviz.project.manifest import Manifest, Run
from hierviz.project.project import Project
from hierviz.project.revising import name_columns
from hierviz.project.runs import RunOnSplit
from hierviz.project.scored import ScoredRun
from hierviz.ui import choices, controls
from hierviz.ui.data.combining import show_way_of_combining
from hierviz.ui.data.files import as_project, file_input, staging
from hierviz.ui.data.steps import STEP_HELP, temperature_input
from hierviz.ui.data.views import show_match
from hierviz.ui.headings import bold
from hierviz.ui.messages import confirmation, redraw_with_notice, show_warnings, showing_errors
from hierviz.ui.selection import parametrisation_choice

Hyperparameters = dict[str, float | str | bool]


def show_runs(folder: Folder, manifest: Manifest) -> None:
    titles = manifest.run_titles() | {name: f"{name} (broken)" for name in manifest.broken_runs}
    if not titles:
        st.info("This project has no runs yet. Add some in the first tab.")
        return
    st.dataframe(_overview(manifest), hide_index=True, height="content", placeholder="")
    name = controls.select("Change a run", choices.RUN, titles, width=420)
    project = as_project(folder)
    # Every widget below has this in its key. So a click that was meant for a run that has since gone or
    # changed, as in a stale tab, does nothing, and no confirmation stays open for the next run.
    key = f"{project.folder} {name} {manifest.runs.get(name)}"
    with st.container(border=True):
        # What is in doubt comes first, as other pages send the user here for it.
        is_assumed = False
        with showing_errors():
            source = run_on_split(folder, manifest, name)
            report = source.report() if isinstance(source, ScoredRun) else None
            # The order of a member's columns is settled on that member.
            if not isinstance(source, CombinedRun):
                is_assumed = report.order_assumed if report else _is_assumed(source)
            if is_assumed:
                _settle_order(project, name, source, key)
            if report is not None:
                show_match(report)
            source.check()
        if name in manifest.runs:
            if not is_assumed and (manifest.runs[name].scores or manifest.runs[name].head):
                with st.expander("Give this run a class list"):
                    _show_class_list(project, name, key)
            if not manifest.runs[name].fronts:
                _offer_combining(folder, manifest, name, key)
            _show_settings(project, manifest, name, key)
        with confirmation("Remove this run", key), showing_errors():
            st.markdown(f"Remove {bold(titles[name])}? Its uploads are deleted. Files given by path stay.")
            if st.button("Remove", type="primary", key=f"remove {key}"):
                project.remove_run(name)
                choices.withdraw(name, choices.RUNS, choices.RUN)
                redraw_with_notice(f"Removed {titles[name]}.")


def _offer_combining(folder: Folder, manifest: Manifest, name: str, key: str) -> None:
    run = manifest.runs[name]
    title = "Members, allowed classes and pooling" if run.members else "Allowed classes and pooling"
    box = st.expander(
        title, bool(run.members or run.masks_or_pools), key=f"combining {key}", on_change="rerun"
    )
    if box.open:
        with box, showing_errors():
            show_way_of_combining(folder, manifest, name, key)


def _is_assumed(source: RunOnSplit) -> bool:
    return any(condition.code == ORDER_ASSUMED for condition in source.result().conditions)


def _overview(manifest: Manifest) -> pd.DataFrame:
    rows = [
        {
            "Run": run.title,
            "Parametrisation": _parametrisation_of(manifest, run),
            "Group": run.group or "",
            "Seed": "" if run.seed is None else str(run.seed),
            "Step": "" if run.step is None else f"{run.step:,}",
            "Hyper-parameters": _as_text(run.hyperparameters),
            "Scores": _source_of(manifest, run),
        }
        for run in manifest.runs.values()
    ]
    return pd.DataFrame(rows)


def _parametrisation_of(manifest: Manifest, run: Run) -> str:
    if len(run.members) > 1:
        return f"Mean of {len(run.members)} runs"
    if run.members:
        return _parametrisation_of(manifest, manifest.runs[run.members[0]])
    return _title_of(run.parametrisation)


def _title_of(parametrisation: str) -> str:
    """Or its name, if its plug-in is missing."""
    try:
        return parametrisation_named(parametrisation).title
    except InputError:
        return parametrisation


def _source_of(manifest: Manifest, run: Run) -> str:
    words = [*run.scores.values(), *run.fronts.values(), *filter(None, [run.head])]
    if run.members:
        words.append(f"From {listed([manifest.runs[member].title for member in run.members])}")
    if run.allowed is not None:
        words.append("allowed classes" + (f" by {run.allowed_by}" if run.allowed_by else ""))
    if run.pool_by is not None:
        words.append(f"pooled by {run.pool_by}")
    return ", ".join(words)


def _show_settings(project: Project, manifest: Manifest, name: str, key: str) -> None:
    run = manifest.runs[name]
    with st.form(f"settings {key}", border=False):
        first, second, third = st.columns(3)
        seed, step = third.columns(2)
        kinds = list(dict.fromkeys([*offered_parametrisations(), run.parametrisation]))
        changes: dict[str, object] = {
            "title": first.text_input("Title", run.title, key=f"title {key}").strip(),
            "group": second.text_input("Group", run.group or "", key=f"group {key}").strip() or None,
            "seed": seed.number_input("Seed", value=run.seed, step=1, key=f"seed {key}"),
            "step": step.number_input("Step", 0, value=run.step, step=1, key=f"step {key}", help=STEP_HELP),
        }
        if not run.members:
            changes["parametrisation"] = first.selectbox(
                "Parametrisation",
                kinds,
                kinds.index(run.parametrisation),
                format_func=_title_of,
                key=f"parametrisation {key}",
            )
            with second:
                changes["temperature"] = temperature_input(run.temperature, f"temperature {key}")
        shown = _as_text(run.hyperparameters)
        typed = third.text_input(
            "Hyper-parameters", shown, placeholder="alpha = 5, lr = 0.01", key=f"hyper {key}"
        )
        splits = {None: "Not stated", "": "None of this project's splits"}
        splits |= {split: entry.title for split, entry in manifest.splits.items()}
        splits.setdefault(run.trained_on, str(run.trained_on))
        changes["trained_on"] = list(splits)[
            first.selectbox(
                "Trained on",
                range(len(splits)),
                list(splits).index(run.trained_on),
                format_func=list(splits.values()).__getitem__,
                key=f"trained on {key}",
                help="Its figures on that split are marked. If not stated, so are those on any split that is "
                "called training.",
            )
        ]
        with showing_errors():
            if st.form_submit_button("Save"):
                if typed != shown:
                    changes["hyperparameters"] = _as_settings(typed)
                project.update_run(name, **{k: v for k, v in changes.items() if v != getattr(run, k)})
                choices.forget(parametrisation_choice(name))
                redraw_with_notice("Saved.")


def _settle_order(project: Project, name: str, source: RunOnSplit, key: str) -> None:
    with st.spinner("Checking the order"):
        notes = source.result().warnings
    signs = [note for note in notes if note.code in SIGNS_AGAINST_ORDER]
    show_warnings([*(note for note in notes if note.code == ORDER_ASSUMED), *signs])
    naming, confirming = st.columns(2, gap="medium")
    with naming:
        if not isinstance(source, ScoredRun):
            st.markdown("A saved run's columns can't be named afterwards. Save it again, with `classes`.")
        else:
            _show_class_list(project, name, key)
    with confirming, showing_errors():
        st.markdown("**Or confirm the order**")
        st.caption("Only if you have checked it against the model's own. This removes the mark.")
        is_sure = not signs or st.checkbox(
            "The data speaks against this order, but I have checked it",
            key=f"checked {key}",
        )
        if st.button("I confirm that this order is right", f"confirm {key}", disabled=not is_sure):
            project.confirm_order(name)
            redraw_with_notice("The order is confirmed.")


def _show_class_list(project: Project, name: str, key: str) -> None:
    classes = file_input("Class list", f"classes of {name}", "The node of each column, in order.", paste="")
    with showing_errors():
        if st.button("Use this list", f"use list {key}", type="primary", disabled=classes is None):
            with editing(project._folder, staging()) as draft:
                name_columns(draft, name, str(classes))
            redraw_with_notice(" ".join(["The columns are named.", *draft.notes]))


def _as_text(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in settings.items())


def _as_settings(text: str) -> Hyperparameters:
    settings: Hyperparameters = {}
    for part in filter(str.strip, text.split(",")):
        if not (found := re.fullmatch(r"\s*([^=]+?)\s*=\s*(.+?)\s*", part)):
            raise InputError(f"{quoted(part.strip())} is not a setting. Write them as: alpha = 5, lr = 0.01")
        key, value = found.groups()
        settings[key] = {"true": True, "false": False}.get(value.lower(), value)
        for number in (float, int):
            with suppress(ValueError):
                settings[key] = number(value)
    return settings
