"""What surrounds every page: the password, the navigation and the choice of project.

It shows the navigation before torch is imported, so none of the imports at its top may need that.
"""

from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

import streamlit as st

from hierviz.core.imports import import_quickly
from hierviz.project.locations import app_folder
from hierviz.ui import choices, controls
from hierviz.ui.browser import plotly_url, run_script, style
from hierviz.ui.messages import show_warnings, showing_errors
from hierviz.ui.sign_in import check_server_is_safe, is_signed_in, offer_sign_out

if TYPE_CHECKING:
    from hierviz.project.folder import Folder

_PAGES = {
    "Curves": ":material/show_chart:",
    "Compare": ":material/compare_arrows:",
    "Examples": ":material/search:",
    "Hierarchy": ":material/account_tree:",
    "Deploy": ":material/verified:",
    "Train": ":material/fitness_center:",
    "Data": ":material/folder_open:",
}
# Drawn here, as Streamlit would fetch a named icon from the internet.
_SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} 16">{}</svg>'
_CURVE = '<path d="M2 3 Q12 3 14 14" fill="none" stroke="#2B8CCB" stroke-width="2.5" stroke-linecap="round"/>'
_NAME = '<text x="20" y="13" font-family="sans-serif" font-size="13" fill="#2B8CCB">hierviz</text>'
_project: ContextVar["Folder | None"] = ContextVar("project", default=None)


def page_named(title: str) -> st.Page:
    path = app_folder() / "pages" / f"{title.lower()}.py"
    return st.Page(path, title=title, icon=_PAGES[title], default=title == next(iter(_PAGES)))


def show_dashboard() -> None:
    st.set_page_config(page_title="hierviz", page_icon=_SVG.format(16, _CURVE), layout="wide")
    st.logo(_SVG.format(72, _CURVE + _NAME))
    st.html(f"<style>{style()}</style>")
    page = st.navigation([page_named(title) for title in _PAGES])
    with showing_errors():
        check_server_is_safe()
        if is_signed_in():
            run_script("page", "page", {"plotly": plotly_url()})
            _import_the_engine()
            _show_page(page)


@st.cache_resource(show_spinner="Starting")
def _import_the_engine() -> None:
    """It takes seconds, in which the browser loads what it has been sent so far."""
    import_quickly("hierviz.ui.selection")


def _show_page(page: st.Page) -> None:
    from hierviz.evaluation.registering import plug_in_problems
    from hierviz.ui.projects import offered_projects, project_titles

    choices.begin(page.title)
    projects, notices = offered_projects(), st.container()
    with st.sidebar:
        titles = project_titles(projects)
        name = controls.select(
            "Project", choices.PROJECT, titles, on_change=lambda _, new: choices.open_project(new)
        )
    token, is_whole = _project.set(projects[name]), False
    try:
        with suppress(choices.PageEndedError), showing_errors():
            page.run()
            is_whole = True
    finally:
        _project.reset(token)
    with st.sidebar:
        offer_sign_out()
    with notices:
        show_warnings(plug_in_problems())
        choices.finish(is_whole)


def current_project() -> "Folder":
    """Every page calls this first.

    Until the navigation has run once, Streamlit runs a linked page by itself: it then starts over here.
    """
    if (folder := _project.get()) is None:
        show_dashboard()
        st.stop()
    return folder
