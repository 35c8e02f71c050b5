"""The trade-off curves of the chosen runs."""

import streamlit as st

from hierviz.ui.curves import words
from hierviz.ui.curves.explorer import show_explorer
from hierviz.ui.curves.parametrisations import choose_parametrisation, show_parametrisation
from hierviz.ui.headings import show_question
from hierviz.ui.links import open_mistakes, open_subtree
from hierviz.ui.operating_point import choose_kind, show_slider
from hierviz.ui.pickers import choose_axes, choose_run
from hierviz.ui.selection import select_runs, show_warnings_of
from hierviz.ui.shell import current_project
from hierviz.ui.tables import show_summary

folder = current_project()
answer = show_question("How specific can the answers be, and still be correct?")
selection = select_runs(folder, offers_point=False)
answer(f"{words.task(selection)}  \n{words.finding(selection)}")

with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
    x, y = choose_axes()
    run = choose_run(selection, "Look into")
    choose_parametrisation(run)
with st.container(horizontal=True, vertical_alignment="center", key="point"):
    choose_kind(width=190, label_visibility="collapsed")
    show_slider(selection.point)
show_explorer(selection, run, x, y)
words.show_worked_example()

with st.container(horizontal=True):
    st.button(
        "See its mistakes",
        icon=":material/search:",
        on_click=open_mistakes,
        args=[run.name],
        key=f"mistakes {run.name}",
    )
    root = run.evaluation.tree.ids[0]
    st.button(
        "Where in the tree",
        icon=":material/account_tree:",
        on_click=open_subtree,
        args=[run.name, root],
        key=f"tree {run.name}",
    )
words.show_axes(x, y)
with st.container():
    show_warnings_of(*selection.runs)

# Only an open panel is worked out: the checks read the scores.
with (figures := st.expander("The paper's figures: AC, AP and more", key="figures", on_change="rerun")):
    if figures.open:
        show_summary({run.title: run.evaluation for run in selection.runs})
with (formula := st.expander("From scores to confidences", key="formula", on_change="rerun")):
    if formula.open:
        show_parametrisation(run)
