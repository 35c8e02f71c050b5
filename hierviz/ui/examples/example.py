"""The chosen example: its front three ways, and what other runs make of it."""

import html

import streamlit as st

from hierviz.evaluation.conditions import marked
from hierviz.evaluation.wording import threshold_text
from hierviz.inspection import example_across_runs, example_table, ladder
from hierviz.inspection.ladders import rung_at, threshold_within
from hierviz.inspection.naming import example_title
from hierviz.inspection.outcomes import OUTCOMES, OUTCOMES_HELP
from hierviz.plots import plot_example_tree, plot_front, plot_ladders
from hierviz.plots.inspection.looks import LOOKS
from hierviz.plots.style import shortened
from hierviz.ui import choices
from hierviz.ui.charts import chart_columns, show_figure, show_threshold_chart
from hierviz.ui.examples.listing import Listing, image_of
from hierviz.ui.links import open_subtree
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.selection import Selection
from hierviz.ui.shell import page_named
from hierviz.ui.tables import OUTCOME_COLUMN, OUTCOME_TEXTS, show_rows

_LONGEST_TEXT = 2000
_RUNGS_ON_SHOW = 12


def show_example(selection: Selection, listing: Listing, example: int) -> None:
    evaluation, threshold = listing.run.evaluation, listing.threshold
    _show_heading(listing, example)
    front, rungs = chart_columns("front-and-ladder", [3, 2])
    with rungs:
        _show_ladder(listing, example)
    with front, showing_errors():
        with st.spinner("Reading this example's scores"):
            figure = plot_front(evaluation, example, threshold)
        show_threshold_chart(
            figure, "front", "The example's front. The ladder beside it says the same in words."
        )
    if not evaluation.predictions.has_scores:
        st.caption("This run was saved without its scores, so nodes off the front have no confidences.")

    with showing_errors():
        st.markdown(
            "**In the tree**",
            help="The thick path leads to the label. Filled nodes are on the front, and the others are on "
            "the way or the strongest rivals. Numbers are confidences, and a dotted edge has folded nodes.",
        )
        figure = plot_example_tree(evaluation, example, threshold)
        show_figure(
            figure,
            "example-tree",
            "The label's path, the front and the strongest rivals, as a tree.",
            wide=True,
        )
    with showing_errors():
        _show_runs(selection, listing, example)


def _show_heading(listing: Listing, example: int) -> None:
    run, place = listing.run, listing.place_of(example)
    row = example_table(run.evaluation, listing.threshold, example).iloc[0]
    look, text = LOOKS[row["outcome"]], str(row.get("text", ""))
    title, label, prediction, text = map(
        html.escape,
        (
            example_title(run.evaluation, example),
            row["label"],
            row["prediction"],
            f"{text[:_LONGEST_TEXT]}…" if len(text) > _LONGEST_TEXT else text,
        ),
    )
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        if "image" in row and run.source.split.images is not None:
            st.image(image_of(run, row["image"], 480), width=120)
        elif "image" in row:
            st.page_link(page_named("Data"), label="Name the folder of images", icon=":material/image:")
        heading = f"<b>{title}</b>: {text}" if text else f"<b>{title}</b>"
        st.html(
            f'<div style="overflow-wrap: anywhere">{heading}<br>'
            f"Labelled <b>{label}</b>. At {threshold_text(listing.threshold)} the answer is "
            f"<b>{prediction}</b>, "
            f'<span style="color: {look.colour}">{look.sign}</span>&nbsp;{OUTCOMES[row["outcome"]]}.</div>'
        )
        last = len(listing.found) - 1
        before, after = (-1, 0) if place is None else (place - 1, place + 1)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.button("Previous", disabled=before < 0, on_click=listing.open, args=[before])
            st.caption(
                "Not in the list" if place is None else f"{place + 1:,} of {last + 1:,}", width="content"
            )
            st.button("Next", disabled=after > last, on_click=listing.open, args=[after])
            st.button(
                "Its label",
                icon=":material/account_tree:",
                help="Show the label in the hierarchy",
                on_click=open_subtree,
                args=[row["label_id"]],
            )


def _show_ladder(listing: Listing, example: int) -> None:
    rungs = ladder(listing.run.evaluation, example)
    current = rung_at(listing.run.evaluation, example, listing.threshold)
    st.markdown("**The answer at each threshold**", help=f"Click on a range to go there. {OUTCOMES_HELP}")
    st.html("<style>.st-key-ladder button { min-height: 1.7rem; text-align: left }</style>")
    with st.container(key="ladder", gap=None, height="content" if len(rungs) <= _RUNGS_ON_SHOW else 320):
        for number, rung in enumerate(rungs.to_dict("records")):
            look = LOOKS[rung["outcome"]]
            words = plain(rung["words"])
            st.button(
                f':color[{look.sign}]{{foreground="{look.colour}"}} '
                + (f":orange-background[**{words}**]" if number == current else words),
                key=f"rung {number}",
                type="tertiary",
                wrap=True,
                on_click=choices.choose,
                args=["threshold", repr(threshold_within(rung["low"], rung["high"]))],
            )


def _show_runs(selection: Selection, listing: Listing, example: int) -> None:
    st.markdown("**Under each run**")
    if len(selection.runs) == 1:
        st.caption("Choose more runs in the sidebar, to see what they make of this example.")
        return
    runs = {run.title: run.evaluation for run in (listing.run, *selection.runs)}
    table = example_across_runs(runs, example, listing.threshold)
    table["run"] = [marked(short, runs[title]) for title, short in shortened(runs, 40).items()]
    table["outcome"] = table["outcome"].map(OUTCOME_TEXTS).fillna("lacks this example")
    config = st.column_config
    columns = {
        "run": config.TextColumn("Run"),
        "prediction": config.TextColumn("Answer"),
        "outcome": OUTCOME_COLUMN,
        "confidence": config.NumberColumn("Confidence", format="%.3f"),
    }
    figure = plot_ladders(runs, example, listing.threshold)
    show_figure(figure, "ladders", "Each run's answer to this example at every threshold.", wide=True)
    show_rows(table, columns, "runs")
