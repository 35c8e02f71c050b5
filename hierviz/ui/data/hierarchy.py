"""A project's hierarchy: its display names, and the classes that it is cut down to."""

import streamlit as st

from hierviz.project.editing import editing
from hierviz.project.folder import Folder
from hierviz.project.manifest import Manifest
from hierviz.project.revising import name_nodes
from hierviz.project.sources import load_class_set, load_taxonomy
from hierviz.ui.data.files import as_project, file_input, staging
from hierviz.ui.data.views import show_tree
from hierviz.ui.messages import redraw_with_notice, showing_errors


def show_hierarchy(folder: Folder, manifest: Manifest) -> None:
    taxonomy, tree = (
        load_taxonomy(folder, manifest.hierarchy),
        load_class_set(folder, manifest.hierarchy).tree,
    )
    view, changing = st.columns(2, gap="medium")
    with view:
        show_tree(tree, height=480)
    with changing, showing_errors():
        st.subheader("Display names", anchor=False)
        names = file_input("New names", "new names", "An id and its name on each line, or JSON.", paste="")
        if st.button("Use these names", disabled=names is None) and names:
            with st.spinner("Checking the names"), editing(folder, staging()) as draft:
                name_nodes(draft, names)
            redraw_with_notice("The display names are changed.")
    with changing, showing_errors():
        st.subheader("Class set", anchor=False)
        state = f"is cut down from {taxonomy.describe()}" if len(tree) < len(taxonomy) else "is used whole"
        st.markdown(
            f"The hierarchy {state}. All runs are measured on these {tree.sizes[0]:,} classes, so "
            "adding a run never changes another's figures. **Changing the class set changes them all.**"
        )
        classes = file_input("New class set", "class set", "A class list: text, JSON or a table.", paste="")
        with st.container(horizontal=True):
            to_list = st.button("Change to this list", disabled=classes is None)
            to_whole = st.button("Change to the whole hierarchy", disabled=tree is taxonomy)
        if to_list or to_whole:
            as_project(folder).set_class_set(classes if to_list else None)
            redraw_with_notice("The class set is changed.")
