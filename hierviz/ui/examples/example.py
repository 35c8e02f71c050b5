"""The chosen example: its answer at each threshold, and closer looks at why."""

import html
from collections.abc import Callable
from typing import Any

import streamlit as st

from hierviz.errors import counted
from hierviz.evaluation.wording import threshold_text
from hierviz.inspection import example_across_runs, ladder
from hierviz.inspection.examples import RESULT_COLUMNS
from hierviz.inspection.ladders import range_texts, rung_at, threshold_within
from hierviz.inspection.naming import example_title
from hierviz.inspection.one_row import has_failed, rows_pooled
from hierviz.inspection.outcomes import OUTCOME_WORDS, given_at, outcomes_help
from hierviz.plots import plot_example_tree, plot_front, plot_ladders
from hierviz.plots.inspection.looks import LOOKS
from hierviz.ui import controls
from hierviz.ui.charts import show_figure, show_threshold_chart
from hierviz.ui.examples.listing import Listing
from hierviz.ui.images import image_of
from hierviz.ui.links import open_data, open_subtree
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.operating_point import choose_threshold
from hierviz.ui.selection import Selection, ShownRun
from hierviz.ui.tables import Cell, Column, answer_cell, confidence_text, show_rows

_LONGEST_TEXT, _LONGEST_VALUE = 2000, 100
_SHOWN_OTHERWISE = {"id", "row", "text", "image", *RESULT_COLUMNS}


def show_example(selection: Selection, listing: Listing, example: int) -> None:
    with st.container(border=True, gap="xsmall"):
        _show_heading(listing, example)
        _show_ways_on(listing, example)
    _show_ladder(listing.run, example)
    name = controls.buttons("View", "example", {name: title for name, (title, _) in _VIEWS.items()})
    with showing_errors(), st.spinner("Reading this example's scores"):
        _VIEWS[name][1](selection, listing.run, example)


def _cut(text: object, longest: int) -> str:
    return html.escape(f"{str(text)[:longest]}…" if len(str(text)) > longest else str(text))


def _show_heading(listing: Listing, example: int) -> None:
    run, row = listing.run, listing.table([example]).iloc[0]
    look, title = LOOKS[row["outcome"]], html.escape(example_title(run.result, example))
    heading = f"<b>{title}</b>: {_cut(row['text'], _LONGEST_TEXT)}" if row.get("text") else f"<b>{title}</b>"
    sign = f'<span style="color: {look.colour}">{look.sign}</span>'
    result = (
        f"the answer is <b>{html.escape(row['prediction'])}</b>, {sign}&nbsp;{OUTCOME_WORDS[row['outcome']]}"
    )
    facts: dict[Any, Any] = {
        "confidence": confidence_text(row["confidence"]),
        "severity": row.get("severity"),
    }
    if row["outcome"] == "root":
        result, facts = f"there is {sign}&nbsp;<b>no answer</b>", {}
    if has_failed(run.result, example):
        result += ", as the model gave it no scores"
    facts |= {key: value for key, value in row.items() if key not in _SHOWN_OTHERWISE}
    label = f"Labelled <b>{html.escape(row['label'])}</b>. " if run.has_labels else ""
    details = " · ".join(
        f"{html.escape(key)}: {_cut(value, _LONGEST_VALUE)}" for key, value in facts.items() if value
    )
    image = image_of(run, row.get("image"), 720)
    picture = (
        f'<img src="{image}" alt="" style="width: 100%; height: 16rem; object-fit: contain">' if image else ""
    )
    st.html(
        f'<div style="overflow-wrap: anywhere; line-height: 1.35">{picture}{heading}<br>'
        f"{label}At τ = {threshold_text(run.threshold)} {result}.<br>"
        f"<small>{details}</small></div>"
    )
    if (count := rows_pooled(run.result, example)) is not None:
        pooled = f"{counted(count, 'row')} with this {run.predictions.readout.pool_by}"
        st.caption(plain(f"This is the mean of {pooled}. Any text, image or other column is the first's."))
    if "image" in row and image is None:
        st.button(
            "Name the folder of images",
            icon=":material/image:",
            on_click=open_data,
            args=[run.stored_name, "images"],
        )


def _show_ways_on(listing: Listing, example: int) -> None:
    run, place, last = listing.run, listing.place_of(example), len(listing.found) - 1
    before, after = (-1, 0) if place is None else (place - 1, place + 1)
    if run.has_labels:
        side, node = "label", int(run.evaluation._truth.labels[example])
    else:
        side, node = "answer", int(given_at(run.result, run.point).nodes[example])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Previous", disabled=before < 0, on_click=listing.open_at, args=[before])
        st.caption("Not in the list" if place is None else f"{place + 1:,} of {last + 1:,}", width="content")
        st.button("Next", disabled=after > last, on_click=listing.open_at, args=[after])
        st.space("stretch")
        st.button(
            f"Its {side} in the tree",
            icon=":material/account_tree:",
            on_click=open_subtree,
            args=[run.name, run.result.tree.ids[node], side],
        )


def _show_ladder(run: ShownRun, example: int) -> None:
    rungs = ladder(run.result, example)
    answers = [
        answer_cell(name, outcome) for name, outcome in zip(rungs["name"], rungs["outcome"], strict=True)
    ]
    outcomes = [OUTCOME_WORDS[outcome] for outcome in rungs["outcome"]]
    columns = [
        Column("At a threshold of", range_texts(rungs), "Click on a range to go there."),
        Column("The answer is", [answer | {"note": ""} for answer in answers]),
        Column("Outcome" if run.has_labels else "Which is", outcomes, outcomes_help(run.result)),
    ]
    show_rows(
        columns,
        "ladder",
        "The answer at each threshold",
        values=list(map(threshold_within, rungs["low"], rungs["high"])),
        on_click=lambda threshold: choose_threshold(float(threshold)),
        current=rung_at(run.result, example, run.threshold),
        height=240,
    )


def _show_front(_: Selection, run: ShownRun, example: int) -> None:
    if run.predictions.readout.is_given:
        st.caption(run.predictions.readout.kind.help)
        return
    figure = plot_front(run.result, example, run.threshold)
    show_threshold_chart(figure, "front", "The example's front. The table above says the same in words.")
    if not run.predictions.has_scores:
        st.caption("This run was saved without its scores, so nodes off the front have no confidences.")


def _show_tree(_: Selection, run: ShownRun, example: int) -> None:
    figure = plot_example_tree(run.result, example, run.threshold)
    alt = "The front, the strongest rivals and any label's path, as a tree."
    show_figure(figure, "example-tree", alt, wide=True)
    path = "The thick path leads to the label. " if run.has_labels else ""
    st.caption(
        f"{path}Filled nodes are on the front, and the others are on the way "
        "or the strongest rivals. Numbers are confidences, and a dotted edge has folded nodes."
    )


def _show_runs(selection: Selection, run: ShownRun, example: int) -> None:
    if len(selection.runs) == 1:
        st.caption("Choose more runs in the sidebar, to see what they make of this example.")
        return
    runs = {one.title: one for one in (run, *selection.runs)}
    paired = {title: one.result for title, one in runs.items() if run.pairs_with(one)}
    figure = plot_ladders(paired, example, run.point)
    show_figure(figure, "ladders", "Each run's answer to this example at every threshold.")

    able = {title: result for title, result in paired.items() if runs[title].has_answers}
    table = example_across_runs(able, example, run.point).dropna(subset="prediction")
    rows = table.set_index("run").to_dict("index")

    def answer(title: str) -> Cell:
        if title in rows:
            return answer_cell(rows[title]["prediction"], rows[title]["outcome"])
        if title not in paired:
            return "not pooled alike, so it has other examples"
        return "lacks this example" if title in able else "stops above this threshold"

    confidences = [confidence_text(rows[title]["confidence"]) if title in rows else "" for title in runs]
    columns = [
        Column("Run", [one.marked_title for one in runs.values()]),
        Column("Answer", list(map(answer, runs))),
        Column("Confidence", confidences, is_number=True),
    ]
    show_rows(columns, "runs", "Each run's answer")


_VIEWS: dict[str, tuple[str, Callable[[Selection, ShownRun, int], None]]] = {
    "front": ("Its front", _show_front),
    "tree": ("In the tree", _show_tree),
    "runs": ("Under each run", _show_runs),
}
