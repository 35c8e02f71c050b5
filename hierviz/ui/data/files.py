"""Getting a file from the user: uploaded, pasted, or by its path."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hierviz.project.folder import Folder
from hierviz.project.project import Project
from hierviz.project.staging import Staging, as_entry

_STAGING = "staging"
_UPLOAD, _PASTE, _PATH = "Upload", "Paste", "Path"


def staging() -> Staging:
    """Holds this visitor's uploads until they are added."""
    if _STAGING not in st.session_state:
        st.session_state[_STAGING] = Staging()
    kept: Staging = st.session_state[_STAGING]
    return kept


def as_project(folder: Folder) -> Project:
    """For changes, which may take this visitor's uploads."""
    return Project._at(folder.with_staging(staging()))


def discard_uploads() -> None:
    for key in (_STAGING, f"{_STAGING} paths"):
        st.session_state.pop(key, None)


def files_input(
    label: str, key: str, help: str, *, several: bool = False, paste: str | None = None
) -> list[str]:
    """Absolute entries. `paste` is a sample of what may be pasted, where that makes sense."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{label}**", help=help, width="content")
        st.space("stretch")
        st.session_state.setdefault(f"{key} way", _UPLOAD)
        ways = [_UPLOAD, _PATH] if paste is None else [_UPLOAD, _PASTE, _PATH]
        way = st.segmented_control(label, ways, key=f"{key} way", required=True, label_visibility="collapsed")

    if way == _PASTE:
        text = st.text_area(
            label, key=f"{key} text", placeholder=paste, height=140, label_visibility="collapsed"
        )
        return [staging().file(f"{label.lower()}.txt", text.encode("utf-8"))] if text.strip() else []
    if way == _PATH:
        hint = "A file, a folder of shards, or a glob" if several else "A file"
        typed = st.text_input(
            label,
            key=f"{key} path",
            placeholder=f"{hint}, on the server's machine",
            label_visibility="collapsed",
        )
        return [str(as_entry(path))] if (path := typed_path(typed)) else []
    given = st.file_uploader(
        label, key=f"{key} upload", accept_multiple_files=several, label_visibility="collapsed"
    )
    return [
        staged(upload) for upload in (given if isinstance(given, list) else [given]) if upload is not None
    ]


def typed_path(text: str) -> str:
    # File managers copy a path with quotes around it.
    return text.strip().strip("\"'")


def file_input(label: str, key: str, help: str, *, paste: str | None = None) -> str | None:
    return next(iter(files_input(label, key, help, paste=paste)), None)


def fill_in(key: str, name: str, content: bytes) -> None:
    """Makes this file the value of an input. For callbacks, which run before the input is drawn."""
    st.session_state[f"{key} way"] = _PATH
    st.session_state[f"{key} path"] = staging().file(name, content)


def staged(upload: UploadedFile) -> str:
    paths: dict[str, str] = st.session_state.setdefault(f"{_STAGING} paths", {})
    if upload.file_id not in paths:
        paths[upload.file_id] = staging().file(upload.name, upload.getvalue())
    return paths[upload.file_id]
