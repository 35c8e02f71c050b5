"""The trade-off curves of the chosen runs."""

import streamlit as st

from hierviz.ui import curves
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.pickers import choose_axes
from hierviz.ui.selection import select_runs
from hierviz.ui.shell import current_project
from hierviz.ui.tables import show_summary

selection = select_runs(current_project())

with st.container(horizontal=True, vertical_alignment="bottom"):
    x, y = choose_axes()
    with showing_errors():
        curves.show_links(selection)
curves.show_chart(selection, x, y)
curves.show_operating_points(selection)
selection.show_warnings()

st.subheader("Summary", anchor=False)
show_summary({run.title: run.evaluation for run in selection.runs})

st.subheader("From scores to confidences", anchor=False)
st.caption(
    "θ is a row of scores, and r the root. A(y), D(y) and L(y) are y's ancestors, descendants and leaves."
)
for run in selection.runs:
    title, is_first = plain(selection.manifest.run_titles()[run.name]), run is selection.runs[0]
    # The checks read the scores, so only an open panel runs them.
    with (panel := st.expander(title, expanded=is_first, key=f"panel {run.name}", on_change="rerun")):
        if panel.open:
            curves.show_parametrisation(run)
