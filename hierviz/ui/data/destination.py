"""Choosing the project that something is added to."""

import streamlit as st

from hierviz.project.folder import Folder
from hierviz.ui.projects import is_demo

_NEW, _THIS = "A new project", "This project"
_TITLE, _USUAL_TITLE = "new title", "My project"


def choose_new_title(current: Folder, *, is_readable: bool = True) -> str | None:
    """The title of a new project, or None to add to the current one."""
    st.session_state.setdefault(_key(current), _THIS if is_readable and not is_demo(current) else _NEW)
    offered = [_NEW, _THIS] if is_readable else [_NEW]
    if st.segmented_control("Add to", offered, key=_key(current), required=True) == _THIS:
        return None
    return st.text_input("Its title", key=_TITLE, placeholder=_USUAL_TITLE, width=240).strip() or _USUAL_TITLE


def fill_in_new_title(current: Folder, title: str) -> None:
    """For callbacks, which run before the inputs are drawn."""
    st.session_state.update({_key(current): _NEW, _TITLE: title})


def _key(current: Folder) -> str:
    return f"target {current.path}"
