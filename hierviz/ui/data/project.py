"""A project as a whole: its title, its splits, where its files are, and removing it."""

import os
from contextlib import suppress

import streamlit as st

from hierviz.errors import InputError, counted, some_of
from hierviz.io.formats.files import split_key
from hierviz.project.editing import delete_project
from hierviz.project.folder import Folder, is_there
from hierviz.project.loading import lacks_labels
from hierviz.project.manifest import Manifest, distinct_titles
from hierviz.project.project import Project
from hierviz.ui import choices, controls
from hierviz.ui.data.files import as_project, file_input, typed_path
from hierviz.ui.data.steps import LABEL_READINGS
from hierviz.ui.headings import bold
from hierviz.ui.messages import confirmation, plain, redraw_with_notice, showing_errors
from hierviz.ui.projects import is_served


def finding(manifest: Manifest) -> str:
    runs, splits = counted(len(manifest.runs), "run"), counted(len(manifest.splits), "split")
    return f"{bold(manifest.title)} has {runs} and {splits}, which you can add to or correct below."


def show_missing_files(folder: Folder, manifest: Manifest) -> None:
    missing = []
    for entry in manifest.paths():
        with suppress(InputError):
            if not is_there(folder.locate_start(entry)):
                missing.append(folder.earlier_places().get(entry) or os.path.normpath(folder.path / entry))
    if not missing:
        return
    with st.container(border=True), showing_errors():
        st.warning(f"The project can't find {counted(len(missing), 'file')}.", icon=":material/warning:")
        files = [split_key(path)[0] for path in missing]
        places = list(dict.fromkeys([*files, *(file.parent for file in files)]))
        old = st.selectbox("The file or folder that moved", places, format_func=str)
        new = typed_path(st.text_input("Where it is now", placeholder="A full path, on the server's machine"))
        if st.button("Use this path", type="primary", disabled=not new):
            as_project(folder).relocate(old, new)
            redraw_with_notice("The project has the new path.")


def show_project(folder: Folder, manifest: Manifest) -> None:
    whole, splits = st.columns(2, gap="medium")
    with whole, showing_errors():
        st.subheader("This project", anchor=False)
        if (title := _new_title("Project title", manifest.title, str(folder.path))) is not None:
            as_project(folder).rename(title)
            redraw_with_notice("The project is renamed.")
        _offer_removal(folder, manifest)
    with splits, showing_errors():
        st.subheader("Its splits", anchor=False)
        titles = {name: split.title for name, split in manifest.splits.items()}
        titles |= {name: f"{name} (broken)" for name in manifest.broken_splits}
        if titles:
            name = controls.select("Change a split", "split.changed", distinct_titles(titles))
            _show_split(folder, manifest, name, titles[name])
        else:
            st.info("There are none yet. Add a run in the first tab.")


def _new_title(label: str, present: str, key: str) -> str | None:
    with (
        st.form(f"{label} {key} {present}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        title = st.text_input(label, present).strip()
        return title if st.form_submit_button("Rename") else None


def _offer_removal(folder: Folder, manifest: Manifest) -> None:
    if is_served(folder):
        st.caption("The server was started on this project, so it can't be removed from here.")
        return
    with confirmation("Remove this project", str(folder.path)):
        st.markdown(
            f"Remove {bold(manifest.title)}, with its {counted(len(manifest.runs), 'run')}? Its "
            "uploads and heads are deleted. Files given by path stay."
        )
        if st.button("Remove the project", type="primary", key=f"remove {folder.path}"):
            delete_project(folder)
            choices.open_project(None)
            redraw_with_notice(f"Removed {manifest.title}.")


def _offer_labels(project: Project, name: str, key: str, *, has_none: bool) -> None:
    if has_none:
        st.info("This split has no labels, so the pages show only what is answered.")
    title = "Give it labels" if has_none else "Replace its labels"
    with st.expander(f"{title}, or a table of examples", expanded=has_none), showing_errors():
        about = "One for each row, or some of them with their ids. Every run of the split follows."
        labels = file_input("Labels of the split", f"labels of split {name}", about, paste="owl\ncat\nowl")
        labels_as = st.selectbox("Whole numbers in these are", LABEL_READINGS, key=f"labels as {key}")
        about = "Ids, text, image paths and columns such as a site. It may have a label column."
        examples = file_input("Table of the split", f"examples of split {name}", about)
        if st.button("Use these for the split", f"use labels {key}", disabled=not (labels or examples)):
            with st.spinner("Checking the runs"):
                project.update_split(
                    name, labels=labels, labels_as=LABEL_READINGS[labels_as], examples=examples
                )
            redraw_with_notice("The split is changed.")


def _show_split(folder: Folder, manifest: Manifest, name: str, title: str) -> None:
    project, key, lost = as_project(folder), f"{folder.path} {name}", []
    if name in manifest.splits:
        if (new := _new_title("Split title", title, key)) is not None:
            project.update_split(name, title=new)
            redraw_with_notice("The split is renamed.")
        _offer_labels(project, name, key, has_none=lacks_labels(folder, manifest, name))
        with st.expander("Correct the class list of its labels"):
            about = (
                "If the labels are whole numbers: the class that each stands for, from 0. Every run follows."
            )
            classes = file_input("Classes of the labels", f"classes of split {name}", about, paste="")
            if st.button("Use this list for the labels", f"use list {key}", disabled=classes is None):
                project.update_split(name, classes=classes)
                redraw_with_notice("The labels follow the new list.")
        lost = [entry.title for run, entry in manifest.runs.items() if manifest.goes_with(run, name)]
    with confirmation("Remove this split", key):
        st.markdown(f"Remove {bold(title)}? Uploads for it are deleted. Files given by path stay.")
        if lost:
            st.markdown(plain(f"These runs have no other split, and go with it: {some_of(lost)}."))
        if st.button("Remove the split", type="primary", key=f"remove split {key}"):
            project.remove_split(name)
            choices.forget(choices.SPLIT, choices.RUNS, "split.changed")
            redraw_with_notice(f"Removed {title}.")
