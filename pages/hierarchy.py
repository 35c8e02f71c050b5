"""Where in the tree a run does well or badly, or else where its answers fall."""

import streamlit as st

from hierviz.ui.hierarchy.focus import choose_focus
from hierviz.ui.hierarchy.overview import finding, show_treemap, show_ways_on
from hierviz.ui.hierarchy.unlabelled import show_where_answers_fall
from hierviz.ui.hierarchy.views import show_view
from hierviz.ui.messages import showing_errors
from hierviz.ui.selection import ask_of_runs, show_warnings_of
from hierviz.ui.shell import current_project

folder = current_project()
selection, answer = ask_of_runs(
    folder, "Where in the tree does the model go wrong?", "Where in the tree do the answers fall?"
)

if selection.has_labels:
    focus = choose_focus(selection)
    with st.container(), st.spinner("Finding the answers"):
        answer(finding(focus))
        show_ways_on(focus)
    if focus.examples:
        with st.container(), showing_errors():
            show_treemap(focus)
        with st.container(), showing_errors():
            show_view(focus)
    show_warnings_of(focus.run, focus.minus)
else:
    show_where_answers_fall(selection, answer)
