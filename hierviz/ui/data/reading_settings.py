"""What can be stated of a file on the Data page: the roles of its columns, and its other settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import streamlit as st

from hierviz.core.reading import LIST_SETTINGS, ROLES, Reading
from hierviz.io.hierarchies import FORMATS
from hierviz.io.scores import SCORE_FORMATS
from hierviz.io.stating import reading_from
from hierviz.project.manifest import FileKind
from hierviz.ui.messages import showing_errors

_ROWS = {"id": "Example id", "label": "Label"}
ROLE_TITLES: dict[FileKind, dict[str, str]] = {
    "hierarchy": {
        **{"id": "Node id", "name": "Name", "parent": "Parent", "child": "Child", "children": "Children"},
        **{"ranks": "A rank", "path": "Path", "code": "Code", "depth": "Depth", "rank": "Rank name"},
        **{"aliases": "Alias", "ignore": "Not used"},
    },
    "scores": {
        **_ROWS,
        "prediction": "Class",
        "score": "Score",
        "ranks": "A rank",
        "path": "Lineage",
        "ignore": "Not used",
    },
    "labels": {**_ROWS, "score": "One-hot", "ignore": "Not used"},
    "classes": {"name": "Class", "position": "Position", "ignore": "Not used"},
    "allowed": {"name": "Class", "id": "Chooses the list", "ignore": "Not used"},
    "examples": {**_ROWS, "text": "Text", "image": "Image", "score": "Group", "ignore": "Not used"},
    "features": {**_ROWS, "score": "Feature", "ignore": "Not used"},
}


@dataclass(frozen=True)
class _Setting:
    title: str
    kinds: tuple[FileKind, ...] = get_args(FileKind)
    options: Mapping[Any, str] | None = None
    """Without these, it is typed."""


_WITH_LABELS: tuple[FileKind, ...] = ("scores", "labels", "examples", "features")
_SETTINGS = {
    "header": _Setting("The first row is", options={True: "a header", False: "data"}),
    "skip": _Setting("Lines to skip at the top"),
    "separator": _Setting("Between cells: a mark, tab or space"),
    "encoding": _Setting("Encoding"),
    "comments": _Setting("Lines that begin with # are", options={True: "comments", False: "data"}),
    "key": _Setting("Sheet, array or key"),
    "step_mark": _Setting("Between the steps of a path", ("hierarchy",)),
    "ranks": _Setting("Rank columns, from the top", ("hierarchy",)),
    "rank_names": _Setting("Names of the ranks, from the top", ("hierarchy",)),
    "fill_down": _Setting(
        "A blank at the start of a row is", ("hierarchy",), {True: "as above", False: "blank"}
    ),
    "values": _Setting(
        "In JSON or YAML, a key's values are its",
        ("hierarchy",),
        {one: one for one in ("children", "parents", "lineages", "names")},
    ),
    "prefix": _Setting("Before each class's name", ("scores", "classes", "allowed")),
    "suffix": _Setting("After each class's name", ("scores", "classes", "allowed")),
    "numbered": _Setting("Numbers in the header", ("scores",), {True: "count the columns", False: "are ids"}),
    "first": _Setting("Classes are numbered from", (*_WITH_LABELS, "classes"), {0: "0", 1: "1"}),
    "missing": _Setting("Values that mean none", (*_WITH_LABELS, "hierarchy")),
    "unknown": _Setting(
        "A label that is not in the tree",
        _WITH_LABELS,
        {"error": "is an error", "ancestor": "is unseen, at its nearest ancestor"},
    ),
}
_OF_NESTED = {
    "name": _Setting("Fields with a node's name"),
    "children": _Setting("Fields with its children"),
    "ignore": _Setting("Fields to leave out"),
}
_FORMATS = {"hierarchy": {name: known.title for name, known in FORMATS.items()}, "scores": SCORE_FORMATS}
_OF_THE_COLUMNS = (*ROLES, "format", "step_mark", "fill_down", "prefix", "suffix", "numbered")
_RESTS_ON = {
    **dict.fromkeys(("format", "header", "prefix", "suffix"), _OF_THE_COLUMNS),
    "skip": (*_OF_THE_COLUMNS, "header", "separator"),
    **dict.fromkeys(("separator", "key"), (*_OF_THE_COLUMNS, "header", "skip")),
}


def settings_form(kind: FileKind, reading: Reading, key: str, state: Callable[[Reading], None]) -> None:
    present = reading.settings()
    offered = {name: setting for name, setting in _SETTINGS.items() if kind in setting.kinds}
    if kind in _FORMATS:
        offered = {"format": _Setting("Format", options=_FORMATS[kind]), **offered}
    if reading.format == "nested":
        # It has no columns to give these roles to.
        offered = _OF_NESTED | offered
    with st.form(f"form {key}", border=False, width=560), showing_errors():
        with st.container(horizontal=True):
            is_applied = st.form_submit_button("Apply", type="primary")
            is_forgotten = st.form_submit_button("Work it all out again")
        sides, given = st.columns(2), {}
        for number, (name, setting) in enumerate(offered.items()):
            with sides[number % 2]:
                given[name] = _input(name, setting, present.get(name), f"{key} {name}")
        if is_applied or is_forgotten:
            changes = {
                name: value
                for name, value in given.items()
                if value != _shown(offered[name], present.get(name))
            }
            state(Reading() if is_forgotten else _changed(present, changes))
            st.rerun()


def _shown(setting: _Setting, value: Any) -> Any:
    if setting.options is not None:
        return value
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value).replace("\t", "tab")


def _input(name: str, setting: _Setting, value: Any, key: str) -> Any:
    if (options := setting.options) is None:
        hint = "With commas between" if name in LIST_SETTINGS else None
        return st.text_input(setting.title, _shown(setting, value), key=key, placeholder=hint)
    index = list(options).index(value) if value in options else None
    return st.selectbox(
        setting.title, options, index, options.__getitem__, key=key, placeholder="As the file suggests"
    )


def _changed(present: dict[str, Any], changes: dict[str, Any]) -> Reading:
    """What was found is forgotten where it rests on what has changed."""
    outdated = {name for changed in changes for name in _RESTS_ON.get(changed, ())}
    present = {name: value for name, value in present.items() if name not in outdated}
    for name, value in changes.items():
        if name in LIST_SETTINGS:
            value = [item.strip() for item in value.split(",") if item.strip()]
        present[name] = int(value) if name == "skip" and value.isdecimal() else None if value == "" else value
    return reading_from(present)
