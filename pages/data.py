"""Bringing in a hierarchy, scores and labels, and looking after a project's runs."""

import streamlit as st

from hierviz.ui import controls
from hierviz.ui.data.adding import show_adding
from hierviz.ui.data.combining import show_combining
from hierviz.ui.data.hierarchy import show_hierarchy
from hierviz.ui.data.images import show_images
from hierviz.ui.data.project import finding, show_missing_files, show_project
from hierviz.ui.data.runs import show_runs
from hierviz.ui.data.stored_readings import show_files
from hierviz.ui.headings import show_question
from hierviz.ui.links import DATA_TAB
from hierviz.ui.messages import plain, show_notice, showing_errors
from hierviz.ui.shell import current_project

TABS = {
    "add": "Add runs",
    "runs": "Runs",
    "combine": "Combine",
    "files": "Files",
    "hierarchy": "Hierarchy",
    "images": "Images",
    "project": "Project",
}

folder = current_project()
answer = show_question("What is in this project?")
st.sidebar.caption(plain(f"Saved in {folder.path}"))

manifest = None
with st.container(), showing_errors():
    show_notice()
    manifest = folder.manifest()
    answer(finding(manifest))
    show_missing_files(folder, manifest)

adding, runs, combining, files, hierarchy, images, project = controls.tabs("Tab", DATA_TAB, TABS)
with adding, showing_errors():
    show_adding(folder, manifest)
if manifest is not None:
    with runs, showing_errors():
        show_runs(folder, manifest)
    # Reading a large file takes long, so these wait until their tab is open.
    if combining.open:
        with combining, showing_errors():
            show_combining(folder, manifest)
    if files.open:
        with files, showing_errors():
            show_files(folder, manifest)
    with hierarchy, showing_errors():
        show_hierarchy(folder, manifest)
    with images, showing_errors():
        show_images(folder, manifest)
    with project, showing_errors():
        show_project(folder, manifest)
