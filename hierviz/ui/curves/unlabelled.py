"""The Curves page without labels: how many are answered, and how deep."""

from statistics import fmean

import streamlit as st

from hierviz.core.curves import THRESHOLD
from hierviz.core.metrics import METRICS
from hierviz.errors import counted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.wording import percentage, point_text, threshold_text
from hierviz.inspection.naming import example_noun
from hierviz.plots import plot_curves
from hierviz.ui.charts import show_threshold_chart
from hierviz.ui.depths import show_depths
from hierviz.ui.headings import bold
from hierviz.ui.messages import plain
from hierviz.ui.selection import Selection, ShownRun


def task(selection: Selection) -> str:
    split, run = selection.manifest.splits[selection.split], selection.runs[0].result
    size = counted(len(run), example_noun(run))
    return f"{plain(split.title)}: {size}. Without labels, nothing here says whether an answer is right."


def finding(selection: Selection) -> str:
    """Of the models that answer the most and the fewest. A group has the mean of its seeds."""
    point = point_text(selection.point)
    models = {
        title: runs for title, runs in selection.models().items() if all(run.has_answers for run in runs)
    }
    if not models:
        lowest = threshold_text(min(run.min_threshold for run in selection.runs))
        return f"There are no answers at {point}, as they were saved only down to {lowest}."

    def mean(title: str, metric: str = "answer_rate") -> float:
        return fmean(run.means[metric] for run in models[title])

    def name(title: str) -> str:
        return bold(marked(title, *(run.result for run in models[title])))

    most, fewest = max(models, key=mean), min(models, key=mean)
    if mean(most) == 0:
        return f"At {point}, {name(most) if len(models) == 1 else 'every run'} answers nothing."
    words = (
        f"At {point}, {name(most)} answers {percentage(mean(most))} of "
        f"{example_noun(models[most][0].result)}s, and names a leaf for {percentage(mean(most, 'leaf_rate'))}"
    )
    if mean(fewest) == mean(most):
        return f"{words}."
    return f"{words}; {name(fewest)} answers the fewest, {percentage(mean(fewest))}."


def show_how_deep(selection: Selection, run: ShownRun, shown: str) -> None:
    """`shown` is the metric that the page has drawn already."""
    metric = METRICS["answer_rate" if shown == "specificity" else "specificity"]
    st.subheader(f"{metric.title}, for each run", anchor=False)
    figure = plot_curves(
        {one.title: one.result for one in selection.runs},
        THRESHOLD,
        metric.name,
        threshold=selection.point,
        colours={one.title: one.colour for one in selection.runs},
    )
    show_threshold_chart(figure, "deep", f"{metric.title} against the threshold, for each run.", height=380)
    st.caption(f"**{metric.title}**: {metric.help}")
    st.subheader(f"Depth of answers, for {plain(run.title)}", anchor=False)
    show_depths(run.result, run.threshold)
