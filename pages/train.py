"""Fitting linear heads on features with any loss, and seeing what a hyper-parameter does."""

import streamlit as st

from hierviz.ui import controls
from hierviz.ui.devices import choose_device
from hierviz.ui.headings import show_question
from hierviz.ui.messages import show_notice, showing_errors
from hierviz.ui.shell import current_project
from hierviz.ui.train import features, heads, sweeps
from hierviz.ui.train.views import VIEW, VIEWS

folder = current_project()
answer = show_question("What would another loss or setting give?")
manifest = folder.manifest()
show_notice()

with st.container(horizontal=True, vertical_alignment="center"):
    view = controls.buttons("View", VIEW, VIEWS)
    st.space("stretch")
    wants_figure = sweeps.paper_button(folder, manifest)
with st.container(), showing_errors():
    if wants_figure:
        sweeps.start_paper_figure(folder, manifest)

finding = None
if view == "sweeps":
    finding = sweeps.show_sweeps(folder, manifest)
else:
    {"heads": heads.show_heads, "features": features.show_features}[view](folder, manifest)
answer(finding or heads.finding(folder, manifest))
with st.sidebar:
    choose_device()
