"""The trade-off curves of the chosen runs."""

import streamlit as st

from hierviz.project.checkpoints import with_steps
from hierviz.ui.curves import unlabelled, words
from hierviz.ui.curves.explorer import offer_curves_as_pdf, show_explorer
from hierviz.ui.curves.parametrisations import choose_parametrisation, show_parametrisation
from hierviz.ui.labels import offer_labels
from hierviz.ui.links import open_checkpoints, open_examples, open_mistakes, open_subtree
from hierviz.ui.operating_point import choose_point_kind, show_slider
from hierviz.ui.pickers import choose_axes, choose_run, choose_unlabelled_axes
from hierviz.ui.selection import ask_of_runs, show_warnings_of
from hierviz.ui.shell import current_project
from hierviz.ui.tables import show_summary

folder = current_project()
selection, answer = ask_of_runs(
    folder,
    "How specific can the answers be, and still be correct?",
    "How many examples get an answer, and how specific is it?",
    offers_point=False,
)
has_labels = selection.has_labels
wording = words if has_labels else unlabelled
answer(f"{wording.task(selection)}  \n{wording.finding(selection)}")

with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
    x, y = choose_axes() if has_labels else choose_unlabelled_axes()
    run = choose_run(selection, "Look into")
    choose_parametrisation(run)
with st.container(horizontal=True, vertical_alignment="center", key="point"):
    if has_labels:
        choose_point_kind(width=190, label_visibility="collapsed")
    show_slider(selection.point)
show_explorer(selection, run, x, y)
if has_labels:
    words.show_worked_example()

with st.container(horizontal=True):
    st.button(
        "See its mistakes" if has_labels else "See its answers",
        icon=":material/search:",
        on_click=open_mistakes if has_labels else open_examples,
        args=[run.name],
        key=f"mistakes {run.name}",
    )
    root = run.result.tree.ids[0]
    st.button(
        "Where in the tree",
        icon=":material/account_tree:",
        on_click=open_subtree,
        args=[run.name, root, "label" if has_labels else "answer"],
        key=f"tree {run.name}",
    )
    offer_curves_as_pdf(selection, x, y)
    if has_labels and with_steps(selection.manifest, selection.split):
        st.button("Checkpoints along the step", icon=":material/timeline:", on_click=open_checkpoints)
words.show_axes(x, y, has_labels=has_labels)
if not has_labels:
    unlabelled.show_how_deep(selection, run, y)
with st.container():
    show_warnings_of(*selection.runs)

# Only an open panel is worked out: the checks read the scores.
with (figures := st.expander("The paper's figures: AC, AP and more", key="figures", on_change="rerun")):
    if figures.open and has_labels:
        show_summary({run.title: run.evaluation for run in selection.runs})
    elif figures.open:
        st.info("These figures need labels, as do the curves of correctness against recall.")
        offer_labels(selection.split)
with (formula := st.expander("From scores to confidences", key="formula", on_change="rerun")):
    if formula.open:
        show_parametrisation(run)
