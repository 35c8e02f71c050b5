"""Where in the tree a run does well or badly."""

import streamlit as st

from hierviz.ui.hierarchy.overview import choose_focus, show_heading, show_icicle
from hierviz.ui.hierarchy.views import show_view
from hierviz.ui.messages import showing_errors
from hierviz.ui.selection import select_runs
from hierviz.ui.shell import current_project

selection = select_runs(current_project())

focus = choose_focus(selection)
with st.container(), st.spinner("Finding the answers"):
    examples = show_heading(focus)
if examples:
    with st.container(), showing_errors():
        show_icicle(focus)
    show_view(focus)
else:
    st.info("No example in this split has a label at or below this node. Choose another, or go back up.")
selection.show_warnings()
