"""Fitting linear heads on features with any loss, and seeing what a hyper-parameter does."""

import streamlit as st

from hierviz.ui import choices
from hierviz.ui.devices import choose_device
from hierviz.ui.messages import show_notice, showing_errors
from hierviz.ui.shell import current_project
from hierviz.ui.train import features, heads, sweeps
from hierviz.ui.train.views import VIEW, VIEWS

folder = current_project()
manifest = folder.manifest()
show_notice()

with st.container(horizontal=True, vertical_alignment="center"):
    view = choices.buttons("View", VIEW, VIEWS)
    st.space("stretch")
    wants_figure = sweeps.paper_button(folder, manifest)
with st.container(), showing_errors():
    if wants_figure:
        sweeps.start_paper_figure(folder, manifest)

{"heads": heads.show_heads, "sweeps": sweeps.show_sweeps, "features": features.show_features}[view](
    folder, manifest
)
with st.sidebar:
    choose_device()
