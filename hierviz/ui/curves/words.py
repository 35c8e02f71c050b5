"""What the page says before and after its chart."""

from statistics import fmean

import streamlit as st

from hierviz.comparison.comparisons import group_title
from hierviz.core.curves import THRESHOLD
from hierviz.core.metrics import metric_named
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import counted
from hierviz.evaluation.wording import percentage, point_text
from hierviz.inspection.naming import example_noun
from hierviz.plots.inspection.looks import LOOKS
from hierviz.ui.headings import bold
from hierviz.ui.messages import plain
from hierviz.ui.operating_point import POINT_HELP
from hierviz.ui.pickers import metric_in_words
from hierviz.ui.selection import Selection

_USUAL_TARGET = OperatingPoint("correct", 0.95)
WORKED_EXAMPLE = {
    "exact": ("owl", 1),
    "coarser": ("bird", 0.5),
    "root": ("no answer", 0),
    "wrong": ("crow", 0.5),
}
"""For an owl, among two birds and two mammals: an answer with each outcome, and its recall."""


def task(selection: Selection) -> str:
    manifest, evaluation = selection.manifest, selection.runs[0].evaluation
    classes = counted(len(evaluation.tree.leaves), "class", "classes")
    size = f"{counted(len(evaluation), example_noun(evaluation))} in {classes}"
    about = manifest.description or f"{manifest.title}: {size}."
    return f"{plain(about)} A model that is unsure can name a broader class, or give no answer."


def finding(selection: Selection) -> str:
    """Of the model with the highest recall at the usual target. A group has the mean of its seeds."""
    models = {title: [run.evaluation for run in runs] for title, runs in selection.models().items()}

    def mean(title: str, metric: str) -> float:
        return fmean(seed._quickly_at(_USUAL_TARGET)[metric] for seed in models[title])

    best = max(models, key=lambda title: mean(title, "recall"))
    name, target = bold(group_title(best, models[best])), point_text(_USUAL_TARGET)
    if mean(best, "root_rate") == 1:
        return f"To stay {target}, {name if len(models) == 1 else 'every run'} has to answer nothing."
    subject = f"{name} reaches" if len(models) == 1 else f"{name} says the most: it reaches"
    return (
        f"Held to {target}, {subject} {percentage(mean(best, 'recall'))} recall, and leaves "
        f"{percentage(mean(best, 'root_rate'))} of {example_noun(models[best][0])}s unanswered."
    )


def show_worked_example() -> None:
    cases = "".join(
        f'<span><span style="color: {LOOKS[outcome].colour}">{LOOKS[outcome].sign}</span> <b>{answer}</b>: '
        f"{'wrong' if outcome == 'wrong' else 'correct'}, {recall:.0%} recall</span>"
        for outcome, (answer, recall) in WORKED_EXAMPLE.items()
    )
    st.html(
        '<div class="hv-worked"><p><b>Correct</b> means not wrong, and <b>recall</b> is how much of the '
        "truth the answer tells. Say the classes are owl, crow, cat and fox, and the truth is owl:</p>"
        f"{cases}</div>"
    )


def show_axes(x: str, y: str, *, has_labels: bool) -> None:
    explained = (metric_in_words(metric_named(name)) for name in dict.fromkeys((y, x)) if name != THRESHOLD)
    how = (
        "Drag along a curve to move the point, and anywhere else to zoom. Lines are dashed below the "
        "majority, τ = 0.5, where a model may think its own answer more likely wrong than right."
    )
    st.caption(" ".join([*explained, how]))
    if has_labels:
        st.caption(POINT_HELP)
