"""What surrounds every page: the password, the navigation and the choice of project."""

from contextvars import ContextVar

import streamlit as st

from hierviz.project.folder import Folder
from hierviz.project.locations import app_folder
from hierviz.ui import choices
from hierviz.ui.messages import showing_errors
from hierviz.ui.projects import offered_projects, project_titles
from hierviz.ui.sign_in import check_server_is_safe, is_signed_in

PER_PROJECT = ("split", "run", "example", "node", "only")
"""How the names begin of choices that mean nothing in another project."""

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
_STYLE = """<style>
/* The usual margin would push the chart off a laptop's first screen. */
[data-testid=stMainBlockContainer] { padding: 3.75rem 2rem 3rem }
/* A table's own download leaves a name like =1+1 for a spreadsheet to run. Our exports don't. */
[data-testid=stElementToolbar] [aria-label="Download as CSV"] { display: none }
/* More of what is chosen is on show, and each title whole: runs often differ only at the end. */
[data-testid=stMultiSelect] :is([role=group], [data-testid=stMultiSelectTagsContainer]) { max-height: 50vh }
[data-testid=stMultiSelect] [data-tag] { height: auto; min-height: 1.75rem; padding-block: .2rem }
[data-testid=stMultiSelect] [data-tag] > span {
    max-width: none; white-space: normal; overflow-wrap: anywhere; line-height: 1.2
}
/* Wide figures. */
@media (max-width: 1100px) {
    [class*=st-key-wide-] { overflow: auto hidden }
    [class*=st-key-wide-] > div { min-width: 760px }
}
</style>"""
_project: ContextVar[Folder | None] = ContextVar("project", default=None)


def page_named(title: str) -> st.Page:
    path = app_folder() / "pages" / f"{title.lower()}.py"
    return st.Page(path, title=title, icon=_PAGES[title], default=title == next(iter(_PAGES)))


def show_dashboard() -> None:
    st.set_page_config(page_title="hierviz", page_icon=_SVG.format(16, _CURVE), layout="wide")
    st.logo(_SVG.format(72, _CURVE + _NAME))
    st.html(_STYLE)
    page = st.navigation([page_named(title) for title in _PAGES])
    with showing_errors():
        check_server_is_safe()
        if not is_signed_in():
            return
        projects = offered_projects()
        with st.sidebar:
            name = choices.select("Project", "project", project_titles(projects), resets=PER_PROJECT)
        choices.write_to_url()
        token = _project.set(projects[name])
        try:
            page.run()
        finally:
            _project.reset(token)
        choices.write_to_url()


def current_project() -> Folder:
    """Every page calls this first.

    Until the navigation has run once, Streamlit runs a linked page by itself: it then starts over here.
    """
    if (folder := _project.get()) is None:
        show_dashboard()
        st.stop()
    return folder
