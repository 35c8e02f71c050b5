"""The treemap, what it comes to, and moving about in it."""

from functools import partial

import streamlit as st

from hierviz.core.metrics import metric_named
from hierviz.errors import counted
from hierviz.evaluation.wording import answers_in_words
from hierviz.inspection.naming import example_noun
from hierviz.inspection.subtrees import MIN_EXAMPLES
from hierviz.inspection.tiles import yardstick
from hierviz.plots import plot_hierarchy
from hierviz.ui.charts import show_figure
from hierviz.ui.headings import bold
from hierviz.ui.hierarchy.classes import class_in_words
from hierviz.ui.hierarchy.focus import Focus
from hierviz.ui.hierarchy.moving import open_tile, show_way_up
from hierviz.ui.links import open_examples, open_mistakes
from hierviz.ui.messages import plain
from hierviz.ui.pickers import metric_in_words


def finding(focus: Focus) -> str:
    tree, run = focus.evaluation.tree, focus.run
    name, opening = bold(tree.names[focus.position]), f"With {bold(run.marked_title)} at {run.point_words}"
    noun = example_noun(focus.evaluation)
    if not focus.examples:
        return f"{opening}, no {noun} has its {focus.by} at or below {name}."
    if focus.by == "answer" and focus.position:
        return f"{opening}, {class_in_words(focus)}."
    means = {one: focus.totals(one).means[focus.position] for one in ("root_rate", "answered_correct")}
    place = f"in {name} " if focus.position else ""
    words = f"{opening}, {place}{answers_in_words(means, noun)}"
    if focus.fork != focus.position or means["root_rate"] == 1:
        return f"{words}."
    by = f"by “{plain(metric_named(focus.metric).title)}”"
    against = f" against {plain(focus.minus.marked_title)}" if focus.minus else ""
    if (worst := _clearly_worst(focus)) is None:
        return f"{words}; {by}, no subtree clearly does worse{against}."
    return f"{words}; {by}, it does worst{against} on {bold(worst)}."


def _clearly_worst(focus: Focus) -> str | None:
    """The first in the list, if all its interval is worse than the whole, or than the other run."""
    tree = focus.evaluation.tree
    usual = 0 if focus.minus else yardstick(tree, focus.totals(focus.metric), focus.position, focus.by)
    first = focus.worst(MIN_EXAMPLES)[:1]
    is_worse = first["high"] < usual if metric_named(focus.metric).higher_is_better else first["low"] > usual
    return next(iter(first["name"][is_worse]), None)


def show_ways_on(focus: Focus) -> None:
    """Back up the tree, and to the node's examples."""
    tree, run = focus.evaluation.tree, focus.run.name
    wrong = focus.examples - round(focus.totals("correct").totals[focus.position])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="way-up"):
        show_way_up(tree, focus.position)
        for count, noun, action in (
            (focus.examples, example_noun(focus.evaluation), open_examples),
            (wrong, "mistake", open_mistakes),
        ):
            if count:
                st.button(
                    f"See its {counted(count, noun)}",
                    f"{noun}s {run} {focus.position}",
                    on_click=action,
                    args=[run],
                    kwargs=focus.filter_for(focus.node),
                )


def show_treemap(focus: Focus) -> None:
    tree, minus = focus.evaluation.tree, focus.minus
    figure = plot_hierarchy(
        focus.evaluation,
        focus.run.point,
        focus.metric,
        node=tree.ids[focus.fork],
        minus=minus.evaluation if minus else None,
        levels=2,
        by=focus.by,
    )
    alt = "The subtree's nodes, sized by their examples. The list of the worst subtrees has their figures."
    show_figure(figure, "hierarchy", alt, on_click=partial(open_tile, tree, focus.position))
    whole = f"all {'of' if focus.by == 'label' else 'answers given in'} {tree.names[focus.fork]}"
    baseline = minus.marked_title if minus else whole
    bare = "A tile's bare part has the answers that stop at that node. " if focus.by == "answer" else ""
    st.caption(
        f"{metric_in_words(metric_named(focus.metric))} Blue is better than {plain(baseline)}, red is worse, "
        "and grey has few answers or none. "
        f"{bare}Click on a node to open it, and on the top bar to go back up."
    )
