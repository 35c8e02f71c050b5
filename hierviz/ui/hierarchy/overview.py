"""The icicle, and moving about in it."""

import html
from dataclasses import dataclass

import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.errors import counted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.wording import percentage, threshold_text
from hierviz.inspection import find_examples
from hierviz.plots import plot_hierarchy
from hierviz.plots.inspection.subtrees import REST
from hierviz.ui import choices
from hierviz.ui.charts import show_figure
from hierviz.ui.links import NODE, open_examples, open_mistakes
from hierviz.ui.messages import plain
from hierviz.ui.pickers import METRIC_TITLES, METRICS_HELP, choose_node, choose_other_run, choose_run
from hierviz.ui.selection import Selection, ShownRun

_CHART = "hierarchy"
_MOST_STEPS = 12


@dataclass(frozen=True)
class Focus:
    """What the page is about."""

    run: ShownRun
    threshold: float
    metric: str
    minus: ShownRun | None
    position: int

    @property
    def evaluation(self) -> Evaluation:
        return self.run.evaluation

    @property
    def node(self) -> str:
        return self.evaluation.tree.ids[self.position]

    @property
    def fork(self) -> int:
        """The node, or for a leaf its parent: a leaf is seen among its siblings."""
        tree = self.evaluation.tree
        return self.position if tree.child_counts[self.position] else int(tree.parents[self.position])


def choose_focus(selection: Selection) -> Focus:
    with st.container(horizontal=True):
        run = choose_run(selection)
        metric = choices.select("Colour by", "colour", METRIC_TITLES, help=METRICS_HELP, width=150)
        difference = (
            "Colours the tree by the first run's mean less this one's, on the examples that both have."
        )
        minus = choose_other_run(
            selection, run, "Difference from", f"{NODE}.minus", help=difference, width=180
        )
        position = choose_node("Subtree", NODE, run.evaluation.tree, width=200)
    return Focus(run, selection.threshold, metric, minus, position or 0)


def show_heading(focus: Focus) -> int:
    """The way back up, and the way to the node's examples. Returns how many there are."""
    tree = focus.evaluation.tree
    *above, _ = tree.lineage(focus.position)
    if above:
        with st.container(horizontal=True, gap="xsmall", key="way-up"):
            st.html("<style>.st-key-way-up button { min-height: 0 }</style>")
            for step in dict.fromkeys([0, *above[-_MOST_STEPS:]]):
                label = f"{plain(tree.names[step])} ›"
                st.button(
                    label, f"up {step}", type="tertiary", on_click=choices.choose, args=[NODE, tree.ids[step]]
                )
    count, wrong = (
        len(find_examples(focus.evaluation, focus.threshold, label=focus.node, outcome=outcome))
        for outcome in ((), "wrong")
    )
    if count:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(
                f"<b>{html.escape(tree.names[focus.position])}</b>: at {threshold_text(focus.threshold)}, "
                f"{percentage(1 - wrong / count)} of answers are correct."
            )
            inside = {"label": focus.node} if focus.position else {}
            st.button(f"See its {counted(count, 'example')}", on_click=open_examples, kwargs=inside)
            if wrong:
                label = f"See its {counted(wrong, 'mistake')}"
                st.button(label, type="primary", on_click=open_mistakes, kwargs=inside)
    return count


def show_icicle(focus: Focus) -> None:
    tree, minus = focus.evaluation.tree, focus.minus

    def clicked() -> None:
        for point in st.session_state[_CHART]["selection"]["points"]:
            is_top = point["id"] == str(focus.fork) == str(focus.position)
            node = max(tree.parents[focus.fork], 0) if is_top else int(point["id"].removesuffix(REST))
            choices.choose(NODE, tree.ids[node])

    figure = plot_hierarchy(
        focus.evaluation,
        focus.threshold,
        focus.metric,
        node=tree.ids[focus.fork],
        minus=minus.evaluation if minus else None,
    )
    alt = "The subtree's nodes, sized by their examples. The list of the worst subtrees has their figures."
    show_figure(figure, _CHART, alt, on_select=clicked, selection_mode="points", wide=True)
    metric = METRICS[focus.metric]
    baseline = marked(minus.title, minus.evaluation) if minus else f"all of {tree.names[focus.fork]}"
    st.caption(
        f"**{metric.title}**: {metric.help} Blue is better than {plain(baseline)}, and red is worse. "
        "Click on a node to open it, and on the leftmost to go back up."
    )
