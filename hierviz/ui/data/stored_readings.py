"""A project's files: how each is read, and confirming or changing that."""

from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from hierviz.core.reading import Reading
from hierviz.io.stating import reading_from
from hierviz.project.editing import editing
from hierviz.project.folder import Folder
from hierviz.project.manifest import FileKind, Manifest
from hierviz.project.revising import set_reading
from hierviz.project.sources import load_taxonomy
from hierviz.ui import controls
from hierviz.ui.data.reading import File, show_reading
from hierviz.ui.data.views import show_content
from hierviz.ui.messages import redraw_with_notice, showing_errors


def show_files(folder: Folder, manifest: Manifest) -> None:
    files = {f"{kind} {entry}": (kind, entry) for kind, entry in manifest.files() if kind != "names"}
    kind, entry = files[
        controls.select(
            "File", "file", {name: _title(manifest, *file) for name, file in files.items()}, width=560
        )
    ]
    trials: dict[tuple[str, str], Reading] = st.session_state.setdefault("trial readings", {})
    key = folder.key_of(kind, entry)
    tried = replace(folder, stated={key: trials[key]} if key in trials else {})
    is_restated = kind == "hierarchy" and key in trials
    hierarchy = (manifest.without_hierarchy_options() if is_restated else manifest).hierarchy
    file = File(tried, hierarchy, kind, entry, manifest.has_class_list(entry), manifest.allowed_by(entry))
    rows, understood = st.container(border=True).columns([3, 2], gap="medium")
    with rows:
        found = show_reading(file, lambda reading: trials.update({key: reading}))
    with understood, showing_errors():
        show_content(file.content(), load_taxonomy(tried, hierarchy))
    is_unsaved = key in trials or (kind, entry) not in manifest.readings
    with rows, showing_errors():
        if is_unsaved and st.button("Save this reading", type="primary", disabled=found is None) and found:
            with st.spinner("Checking the runs"), editing(folder) as draft:
                set_reading(
                    draft, kind, entry, replace(reading_from(found.settings()), guesses=found.guesses)
                )
            trials.pop(key, None)
            redraw_with_notice("The reading is saved.")


def _title(manifest: Manifest, kind: FileKind, entry: str) -> str:
    users = [
        run.title
        for run in manifest.runs.values()
        if entry in (*run.scores.values(), run.classes, *run.allowed_files().values())
    ]
    users += [split.title for split in manifest.splits.values() if entry in vars(split).values()]
    is_guessed = bool(manifest.readings.get((kind, entry), Reading()).guesses)
    title = f"{kind.capitalize()}: {PurePath(entry).name}"
    return title + (f", of {users[0]}" if users else "") + (" (guessed)" if is_guessed else "")
