"""The examples at the threshold, and one of them at every threshold."""

import streamlit as st

from hierviz.ui.examples.example import show_example
from hierviz.ui.examples.filters import choose_filters
from hierviz.ui.examples.listing import Listing, chosen_example, show_listing
from hierviz.ui.pickers import choose_run
from hierviz.ui.selection import select_runs
from hierviz.ui.shell import current_project

selection = select_runs(current_project())

with st.container(horizontal=True, vertical_alignment="bottom"):
    run = choose_run(selection)
    listing = Listing(run, selection.threshold, choose_filters(selection, run))

with st.container():
    example = chosen_example(listing)
show_listing(listing, example)
if example is not None:
    show_example(selection, listing, example)
selection.show_warnings()
