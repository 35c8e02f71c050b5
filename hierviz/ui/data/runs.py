"""A project's runs: renaming, regrouping, settling the order of columns, and removing."""

import re
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd
import streamlit as st

from hierviz.analysis.order_checks import ORDER_ASSUMED
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.errors import InputError, quoted
from hierviz.project.folder import Folder
from hierviz.project.loading import run_on_split
from hierviz.project.manifest import Manifest, Run
from hierviz.project.project import Project
from hierviz.ui import choices
from hierviz.ui.data.files import file_input, staging
from hierviz.ui.data.steps import temperature_input
from hierviz.ui.data.views import show_match
from hierviz.ui.messages import finish, plain, show_warnings, showing_errors
from hierviz.ui.selection import reading_choice

Settings = dict[str, float | str | bool]


def as_project(folder: Folder) -> Project:
    """For changes, which may take this visitor's uploads."""
    return Project(folder.path, readable=folder.also_reading(staging().path).readable)


def show_runs(folder: Folder, manifest: Manifest) -> None:
    titles = manifest.run_titles() | {name: f"{name} (broken)" for name in manifest.broken_runs}
    if not titles:
        st.info("This project has no runs yet. Add some in the first tab.")
        return
    st.dataframe(_overview(manifest), hide_index=True, height="content", placeholder="")
    name = choices.select("Change a run", "run", titles, width=420)
    project = as_project(folder)
    with st.container(border=True):
        if name in manifest.runs:
            _show_settings(project, name, manifest.runs[name])
        with showing_errors():
            source = run_on_split(folder, manifest, name)
            if not source.is_saved:
                show_match(source.report())
            if (source.evaluation() if source.is_saved else source.report()).order_assumed:
                show_warnings([ORDER_ASSUMED])
                if st.button("I confirm that this order is right"):
                    project.confirm_order(name)
                    finish("The order is confirmed.")
        if name in manifest.runs and not manifest.runs[name].fronts:
            _show_class_list(project, name)
        with st.popover("Remove this run", icon=":material/delete:"), showing_errors():
            st.markdown(
                f"Remove **{plain(titles[name])}**? Its uploads are deleted. Files given by path stay."
            )
            if st.button("Remove", type="primary", key=f"remove {name}"):
                project.remove_run(name)
                finish(f"Removed {titles[name]}.")


def _overview(manifest: Manifest) -> pd.DataFrame:
    rows = [
        {
            "Run": run.title,
            "Parametrisation": getattr(
                PARAMETRISATIONS.get(run.parametrisation), "title", run.parametrisation
            ),
            "Group": run.group or "",
            "Seed": "" if run.seed is None else str(run.seed),
            "Hyper-parameters": _as_text(run.hyperparameters),
            "Scores": ", ".join([*run.scores.values(), *run.fronts.values(), *filter(None, [run.head])]),
        }
        for run in manifest.runs.values()
    ]
    return pd.DataFrame(rows)


def _show_settings(project: Project, name: str, run: Run) -> None:
    # The run is in the keys, so that the form starts afresh when another tab has changed it.
    key = f"{project.folder} {name} {run}"
    with st.form(f"settings {key}", border=False):
        first, second, third = st.columns(3)
        kinds = list(dict.fromkeys([*PARAMETRISATIONS, run.parametrisation]))
        changes: dict[str, object] = {
            "title": first.text_input("Title", run.title, key=f"title {key}").strip(),
            "group": second.text_input("Group", run.group or "", key=f"group {key}").strip() or None,
            "seed": third.number_input("Seed", value=run.seed, step=1, key=f"seed {key}"),
            "parametrisation": first.selectbox(
                "Parametrisation",
                kinds,
                kinds.index(run.parametrisation),
                format_func=lambda kind: getattr(PARAMETRISATIONS.get(kind), "title", kind),
                key=f"parametrisation {key}",
            ),
        }
        with second:
            changes["temperature"] = temperature_input(run.temperature, f"temperature {key}")
        shown = _as_text(run.hyperparameters)
        typed = third.text_input(
            "Hyper-parameters", shown, placeholder="alpha = 5, lr = 0.01", key=f"hyper {key}"
        )
        with showing_errors():
            if st.form_submit_button("Save"):
                if typed != shown:
                    changes["hyperparameters"] = _as_settings(typed)
                project.update_run(name, **{k: v for k, v in changes.items() if v != getattr(run, k)})
                choices.forget(reading_choice(name))
                finish("Saved.")


def _show_class_list(project: Project, name: str) -> None:
    with st.expander("Give this run a class list"), showing_errors():
        classes = file_input(
            "Class list", f"classes of {name}", "The node of each column, in order.", paste=""
        )
        if st.button("Use this list", disabled=classes is None):
            project.name_columns(name, classes)
            finish("The columns are named.")


def _as_text(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in settings.items())


def _as_settings(text: str) -> Settings:
    settings: Settings = {}
    for part in filter(str.strip, text.split(",")):
        if not (found := re.fullmatch(r"\s*([^=]+?)\s*=\s*(.+?)\s*", part)):
            raise InputError(f"{quoted(part.strip())} is not a setting. Write them as: alpha = 5, lr = 0.01")
        key, value = found.groups()
        settings[key] = {"true": True, "false": False}.get(value.lower(), value)
        for number in (float, int):
            with suppress(ValueError):
                settings[key] = number(value)
    return settings
