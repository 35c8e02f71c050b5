"""Naming the folder that a split's images lie within."""

import streamlit as st

from hierviz.project.folder import Folder
from hierviz.project.manifest import Manifest
from hierviz.ui import controls
from hierviz.ui.data.files import as_project, typed_path
from hierviz.ui.messages import redraw_with_notice


def show_images(folder: Folder, manifest: Manifest) -> None:
    st.caption(
        "The Examples page shows images where the table of examples has a column of paths, such as `image` "
        "or `file`. They are read from within this folder, and from nowhere else."
    )
    if not manifest.splits:
        st.info("This project has no examples yet. Add a run in the first tab.")
        return
    titles = {name: split.title for name, split in manifest.splits.items()}
    name = controls.select("Images of the split", "split", titles, width=420)
    present = manifest.splits[name].images or ""
    with st.form(f"images {folder.path} {name} {present}", border=False):
        typed = st.text_input(
            "Folder of images",
            present,
            placeholder="On the server's machine: a full path, or one from the project's folder",
        )
        if st.form_submit_button("Save the folder"):
            entry = typed_path(typed)
            as_project(folder).set_images(folder.locate_start(entry) if entry else None, name)
            redraw_with_notice("The folder of images is saved." if entry else "No images are shown now.")
