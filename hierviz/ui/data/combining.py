"""Making a run of other runs, and changing a run's members, allowed classes and pooling."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from hierviz.errors import InputError, counted, listed, quoted, some_of
from hierviz.io.allowed import load_allowed
from hierviz.project import revising
from hierviz.project.editing import Draft, editing
from hierviz.project.fitting import check_fits_a_split, put_run
from hierviz.project.folder import Folder
from hierviz.project.locations import MANIFEST, new_key
from hierviz.project.manifest import Manifest, Run
from hierviz.project.sources import allowed_source, example_columns, load_taxonomy
from hierviz.ui import choices
from hierviz.ui.data.files import file_input, staging
from hierviz.ui.data.reading import File
from hierviz.ui.data.steps import show_staged_reading
from hierviz.ui.messages import plain, redraw_with_notice, show_error, show_warnings, showing_errors
from hierviz.ui.shell import page_named

_ADDED = "combined run"
_ALLOWED = (
    "The classes that can occur, as in a region's checklist. The others are masked before the scores are "
    "normalised. For a list at each site: a table with the site's column and a column of classes, or JSON or "
    "YAML with a list for each site."
)
_POOLED = (
    "Rows with one value, such as the frames of a sequence, become one example with the mean of their "
    "confidences. Figures and promises then count those."
)


def show_combining(folder: Folder, manifest: Manifest) -> None:
    key = f"combine {folder.path} {list(manifest.runs)}"
    if not (titles := _possible_members(manifest)):
        st.info("Combining needs runs with scores, which saved runs lack. Add some in the first tab.")
        return
    _show_added(manifest)
    st.caption(
        "Several runs make an ensemble. One or several can be given allowed classes or pooling. The result "
        "is a new run, which you can compare with its members."
    )
    members = _members_input(titles, [], key)
    if not members:
        return
    run, fits = _with_settings(folder, manifest, Run(title="", members=members), key)
    usual = _usual_title(manifest, run)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.text_input("Title of the new run", placeholder=usual, key=f"title {key}", width=560)
        is_wanted = st.button(
            "Add this run", type="primary", disabled=not (fits and (len(members) > 1 or run.masks_or_pools))
        )
    if is_wanted:
        run = replace(run, title=title.strip() or usual)
        with st.spinner("Evaluating"), editing(folder, staging()) as draft:
            name = revising.combine_runs(draft, run)
        st.session_state[_ADDED] = name, draft.notes
        st.rerun()


def _show_added(manifest: Manifest) -> None:
    name, notes = st.session_state.pop(_ADDED, (None, ()))
    if name in manifest.runs:
        st.success(plain(f"Added {manifest.runs[name].title}."), icon=":material/check:")
        show_warnings(notes)
        st.button("Compare it with its members", on_click=_compare, args=[name, manifest.runs[name].members])


def _compare(name: str, members: list[str]) -> None:
    choices.choose(choices.RUNS, *members, name)
    st.switch_page(page_named("Compare"))


def show_way_of_combining(folder: Folder, manifest: Manifest, name: str, key: str) -> None:
    """For a run that the project has."""
    old = run = manifest.runs[name]
    if run.members:
        titles = _possible_members(manifest)
        titles.pop(name)
        if not (members := _members_input(titles, run.members, key)):
            return
        run = replace(run, members=members)
    else:
        st.caption("This changes the run itself. To keep the plain one beside it, use the Combine tab.")
    run, fits = _with_settings(folder, manifest, run, key)
    with showing_errors():
        if st.button("Save these settings", f"save combining {key}", disabled=not fits or run == old):
            with st.spinner("Evaluating"), editing(folder, staging()) as draft:
                revising.change_run(draft, name, run)
            redraw_with_notice(" ".join(["Saved.", *draft.notes]))


def _usual_title(manifest: Manifest, run: Run) -> str:
    """Short, as the marks that follow a title give the details."""
    words = [manifest.runs[run.members[0]].title if len(run.members) == 1 else "Ensemble"]
    if run.allowed is not None:
        words.append("masked")
    if run.pool_by is not None:
        words.append("pooled")
    return ", ".join(words)


def _possible_members(manifest: Manifest) -> dict[str, str]:
    return {
        name: title for name, title in manifest.run_titles().items() if not manifest.runs[name].is_only_saved
    }


def _members_input(titles: dict[str, str], present: list[str], key: str) -> list[str]:
    return st.multiselect(
        "Members",
        list(titles),
        present,
        format_func=titles.__getitem__,
        key=f"members {key}",
        placeholder="Choose one run, or several",
        help="An ensemble has the mean of its members' confidences, whatever their parametrisations.",
        wrap=True,
    )


def _with_settings(folder: Folder, manifest: Manifest, run: Run, key: str) -> tuple[Run, bool]:
    """The run with what the user chose, and whether it fits. Each problem stands beside its control."""
    folder, plain_run = (
        folder.with_staging(staging()),
        replace(run, allowed=None, allowed_by=None, pool_by=None),
    )
    if not _fits(folder, manifest, plain_run):
        return run, False
    columns = _columns(folder, manifest)
    allowing, pooling = st.columns([3, 2], gap="medium", border=True)
    with allowing:
        run = _with_allowed(folder, manifest, run, columns, key)
        lists_fit = run.allowed is None or _fits(folder, manifest, replace(run, pool_by=None))
        if run.allowed is not None and lists_fit:
            _show_lists(folder, manifest, run)
    with pooling:
        st.markdown("**Pooling**", help=_POOLED)
        pool_by = _column_input("Pool by", columns, run.pool_by, "No pooling", key)
        pool_fits = pool_by is None or _fits(folder, manifest, replace(plain_run, pool_by=pool_by))
        if not columns:
            st.caption(
                "Both need a table of examples with such a column. A split gets one in the Project tab."
            )
    return replace(run, pool_by=pool_by), lists_fit and pool_fits


def _with_allowed(folder: Folder, manifest: Manifest, run: Run, columns: Sequence[str], key: str) -> Run:
    given = file_input("Allowed classes", f"allowed {key}", _ALLOWED, paste="owl\njay\ncat")
    allowed = given or run.allowed
    if given is None and run.allowed is not None:
        names = some_of((PurePath(entry).name for entry in run.allowed_files().values()), 3) or MANIFEST
        if not st.checkbox(plain(f"Keep the present lists, from {names}"), True, key=f"keep allowed {key}"):
            allowed = None
    by = _column_input("A list for each value of", columns, run.allowed_by, "One list for all", key)
    if given is not None:
        show_staged_reading(File(folder, manifest.hierarchy, "allowed", given, allowed_by=by), [given])
    return replace(run, allowed=allowed, allowed_by=None if allowed is None else by)


def _show_lists(folder: Folder, manifest: Manifest, run: Run) -> None:
    lists = load_allowed(
        allowed_source(folder, run), load_taxonomy(folder, manifest.hierarchy), run.allowed_by
    )
    sizes = [
        counted(len(one.names), "name") + (f" for {quoted(site)}" if run.allowed_by else "")
        for site, one in lists.items()
    ]
    shown = sizes if len(sizes) < 5 else [*sizes[:3], f"{len(sizes) - 3:,} more"]
    st.caption(plain(f"{counted(len(lists), 'list')}: {listed(shown)}."))


def _columns(folder: Folder, manifest: Manifest) -> list[str]:
    found: list[str] = []
    for split in manifest.splits.values():
        with suppress(InputError):
            if split.examples is not None:
                found += example_columns(folder, manifest.hierarchy, split.examples)
    return list(dict.fromkeys(found))


def _column_input(label: str, columns: Sequence[str], present: str | None, none: str, key: str) -> str | None:
    options = list(dict.fromkeys(["", *columns, present or ""]))
    chosen = st.selectbox(
        label,
        options,
        options.index(present or ""),
        format_func=lambda column: column or none,
        key=f"{label} {key}",
        help="A column of the table of examples.",
    )
    return chosen or None


def _fits(folder: Folder, manifest: Manifest, run: Run) -> bool:
    """Tries it without saving or reading scores, and shows here what is wrong."""
    draft, name = Draft(folder, staging(), manifest), new_key("trial", manifest.runs | manifest.broken_runs)
    try:
        put_run(draft, name, run)
        check_fits_a_split(draft, name)
    except InputError as error:
        show_error(error)
        return False
    return True
