"""A file's first rows, with a role above each column that the user can change."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import streamlit as st

from hierviz.core.reading import ROLES, Reading
from hierviz.errors import InputError
from hierviz.io.previews import Column, Preview, preview_of, preview_of_hierarchy
from hierviz.io.stating import reading_from
from hierviz.project.folder import Folder
from hierviz.project.manifest import FileKind, HierarchyEntry
from hierviz.project.readings import Content, content_of
from hierviz.project.sources import load_taxonomy
from hierviz.ui.data.reading_settings import ROLE_TITLES, settings_form
from hierviz.ui.messages import plain

_MOST_COLUMNS = 24
# In pixels. A few columns share the table's width, and more of them scroll.
_TABLE_WIDTH, _LEAST_WIDTH, _LETTER_WIDTH = 540, 124, 8
_UNUSED = "ignore"
# Where no column has one of these, it is left to the reader. Any other role then has no column.
_FOUND_IF_UNSAID = ("parent", "child", "children", "path", "code", "depth", "ranks", "prediction", "score")
_OF_ONE_COLUMN = ("id", "label", "parent", "child", "path", "code", "depth", "position")
_BADGES = {
    "stated": ":blue-badge[Stated]",
    "evident": ":green-badge[Evident]",
    "guessed": ":orange-badge[Guessed]",
}

State = Callable[[Reading], None]


@dataclass(frozen=True)
class File:
    folder: Folder
    hierarchy: HierarchyEntry
    kind: FileKind
    entry: str
    has_class_list: bool = False
    allowed_by: str | None = None

    def content(self) -> Content:
        return content_of(
            self.folder,
            self.hierarchy,
            self.kind,
            self.entry,
            has_class_list=self.has_class_list,
            allowed_by=self.allowed_by,
        )

    def preview(self, reading: Reading) -> Preview:
        folder, path = self.folder, self.folder.locate(self.entry)

        def make() -> Preview:
            if self.kind == "hierarchy":
                return preview_of_hierarchy(path, reading, _MOST_COLUMNS)
            return preview_of(path, reading, load_taxonomy(folder, self.hierarchy), _MOST_COLUMNS)

        return folder.memory.inputs.get(
            Preview, (self.kind, self.entry, folder.stamp([self.entry]), reading), make, keep=8
        )


def show_reading(file: File, state: State) -> Reading | None:
    """`state` is given what the user states. Why a file can't be read is for the caller to show."""
    found, preview = None, Preview([], [])
    with suppress(InputError), st.spinner("Reading the file"):
        found = file.content().reading
    reading = found or file.folder.stated_reading(file.kind, file.entry)
    try:
        file.folder.stamp([file.entry])
    except InputError:
        return None
    with suppress(InputError):
        preview = file.preview(reading)
    # A widget starts afresh with each reading, so that it always shows the one in use.
    key = f"reading {file.kind} {file.entry} {reading.as_dict()}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_BADGES[found.grade] if found else ":red-badge[Not read]", width="content")
        if found and found.guesses:
            st.button(
                "This is right",
                key=f"confirm {key}",
                type="primary",
                on_click=state,
                args=[reading_from(found.settings())],
            )
        st.space("stretch")
        with st.popover("Settings", key=f"settings {file.kind} {file.entry}"):
            settings_form(file.kind, reading, key, state)
    if preview.lines:
        st.code("\n".join(preview.lines), language=None)
    if preview.columns:
        _show_columns(file.kind, reading, preview.columns, key, state)
    if found and found.left_out:
        st.caption(plain(f"Left out: {'; '.join(found.left_out[:8])}{'; …' if found.left_out[8:] else '.'}"))
    return found


def _show_columns(
    kind: FileKind, reading: Reading, columns: Sequence[Column], key: str, state: State
) -> None:
    titles, usual = ROLE_TITLES[kind], _usual_role(kind, reading)
    width = max(_LEAST_WIDTH, _TABLE_WIDTH // len(columns))

    def change(column: Column, widget: str) -> None:
        state(_with_role(kind, reading, columns, column, st.session_state[widget]))

    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        for column in columns:
            role, widget = column.role or usual, f"{key} {column.reference!r}"
            name = plain(_short(column.name or f"column {column.reference}", width))
            cells = [plain(_short(cell, width)) or "&nbsp;" for cell in column.cells]
            if role == _UNUSED:
                cells = [f":gray[{cell}]" for cell in cells]
            with st.container(width=width, gap="xsmall"):
                st.selectbox(
                    f"Role of {name}",
                    titles,
                    index=list(titles).index(role if role in titles else _UNUSED),
                    format_func=titles.__getitem__,
                    key=widget,
                    on_change=change,
                    args=[column, widget],
                    label_visibility="collapsed",
                )
                st.markdown("  \n".join([f"**{name}**", *cells]))


def _short(text: str, width: int) -> str:
    letters = width // _LETTER_WIDTH
    return text if len(text) <= letters else text[: letters - 1] + "…"


def _usual_role(kind: FileKind, reading: Reading) -> str:
    """Of the columns that a reading doesn't name. That of a wide table names those that are no scores."""
    has_classes = reading.prefix is not None and kind in ("scores", "labels")
    is_wide = (has_classes or reading.format == "wide" or kind == "features") and reading.ignore is not None
    return "score" if kind == "examples" or (is_wide and not reading.score) else _UNUSED


def _with_role(
    kind: FileKind, reading: Reading, columns: Sequence[Column], changed: Column, role: str
) -> Reading:
    """What is shown, with one column's role changed. The roles decide the format."""
    roles = {
        name: [one for one in getattr(reading, name) or () if one != changed.reference] for name in ROLES
    }
    is_wide = _usual_role(kind, reading) == "score"
    if role in _OF_ONE_COLUMN and (kind, role) != ("scores", "id"):
        roles[role] = [changed.reference]
    elif not (is_wide and role == "score"):
        # Among the others as it stands in the file, which ranks and pairs of columns go by.
        earlier = [column.reference for column in columns[: columns.index(changed)]]
        roles[role].insert(sum(one in earlier for one in roles[role]), changed.reference)
    outdated = ["fill_down", *ROLES, *([] if roles["path"] else ["step_mark"])]
    if not is_wide or roles["prediction"] or roles["ranks"] or roles["path"]:
        outdated += ["format", *(["prefix", "suffix", "numbered"] if kind == "scores" else [])]
    settings = {name: value for name, value in reading.settings().items() if name not in outdated}
    emptied = [name for name in ROLES if name not in _FOUND_IF_UNSAID and getattr(reading, name) is not None]
    return reading_from(settings | {name: found for name, found in roles.items() if found or name in emptied})
