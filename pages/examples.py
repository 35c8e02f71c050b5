"""The examples at the threshold, and one of them at every threshold."""

import streamlit as st

from hierviz.evaluation.wording import answers_in_words
from hierviz.inspection.naming import example_noun
from hierviz.ui.charts import chart_columns
from hierviz.ui.examples.example import show_example
from hierviz.ui.examples.filters import OTHER_RUN, choose_filters
from hierviz.ui.examples.listing import Listing, chosen_example, show_listing
from hierviz.ui.headings import bold, show_question
from hierviz.ui.pickers import choose_run
from hierviz.ui.selection import select_runs, show_warnings_of
from hierviz.ui.shell import current_project

folder = current_project()
answer = show_question("What does the model answer, example by example?")
selection = select_runs(folder, needs_labels=False)

with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
    run = choose_run(selection, swaps_with=OTHER_RUN)
    listing = Listing(run, choose_filters(selection, run))
run.check_has_answers()
words = answers_in_words(run.means, example_noun(run.result))
unchecked = "" if selection.has_labels else " Whether they are right needs labels."
answer(f"With {bold(run.marked_title)} at {run.point_words}, {words}.{unchecked}")

with st.container():
    example = chosen_example(listing)
left, right = chart_columns("examples", [5, 6])
with left:
    show_listing(listing, example)
if example is not None:
    with right:
        show_example(selection, listing, example)
show_warnings_of(run, listing.filters.other)
