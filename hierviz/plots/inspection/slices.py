"""Over all thresholds: how deep the answers go, and the curves of parts of the examples."""

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from hierviz.core.metrics import MetricLike
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.inspection.depths import depth_shares
from hierviz.inspection.groups import ALL, AVERAGES, grouped
from hierviz.inspection.naming import node_titles
from hierviz.inspection.subtrees import shared_subtree
from hierviz.plots.curves import curves_drawing
from hierviz.plots.drawing import Drawing
from hierviz.plots.inspection.looks import finished, threshold_shapes
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.style import NEUTRAL, as_text, colour_at

MOST_GROUPS = 12
_MOST_BANDS = 20
# No green or red: deeper is not more correct.
_DEEPER = ["#F6DCEB", "#E09BC8", "#B565A7", "#785EF0", "#3A2580"]


def plot_depths(evaluation: AnyRun, threshold: float | None = None, *, ranks: bool = True) -> go.Figure:
    """Draws `depth_shares`, stacked with the root on top. The deepest of many levels share a band.

    Args:
        evaluation, ranks: As for `inspection.depth_shares`.
        threshold: It is marked with a line.

    Returns:
        A Plotly figure.

    >>> [trace.name for trace in hierviz.plots.plot_depths(ev).data]
    ['depth 3', 'depth 2', 'depth 1', 'root']
    """
    shares = depth_shares(evaluation, ranks=ranks)
    shares = shares.loc[:, shares.any()]
    if shares.shape[1] > _MOST_BANDS:
        deepest = shares.iloc[:, _MOST_BANDS - 1 :]
        shares = shares.iloc[:, : _MOST_BANDS - 1].assign(
            **{f"{deepest.columns[0]} and below": deepest.sum(axis=1)}
        )
    colours = [NEUTRAL, *sample_colorscale(_DEEPER, np.linspace(0, 1, shares.shape[1] - 1).tolist())]
    bands = [
        {
            "x": shares.index.to_numpy("float32"),
            "y": shares.iloc[:, band].to_numpy("float32"),
            "name": as_text(name),
            "stackgroup": "answers",
            "mode": "lines",
            "fillcolor": colours[band],
            "line": {"width": 0.5, "color": "white"},
            "hovertemplate": "%{y:.1%}",
        }
        for band, name in enumerate(shares.columns)
    ]
    layout = {
        "xaxis": {"title": {"text": "Threshold τ"}, "hoverformat": ".3f"},
        "yaxis": {"title": {"text": "Share of answers"}, "tickformat": "~%", "range": [0, 1]},
        "shapes": threshold_shapes(threshold, "x"),
        "hovermode": "x unified",
        "legend": {"traceorder": "reversed"},
        "height": 420,
    }
    return finished(bands[::-1], layout, evaluation)


def plot_subtree_curve(
    evaluation: Evaluation,
    node: object,
    x: MetricLike = "recall",
    y: MetricLike = "correct",
    *,
    threshold: float | None = None,
    colour: str | None = None,
    ax: Where = None,
) -> Plotted:
    """Draws the curve of one node's examples, beside that of all in grey.

    Args:
        evaluation, node: As for `inspection.subtree`.
        x, y, threshold, ax: As for `plot_curves`.
        colour: Of the node's curve.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> [trace.name for trace in hierviz.plots.plot_subtree_curve(ev, "owl").data if trace.showlegend]
    ['All examples', 'owl']
    """
    return plotted(subtree_drawing(evaluation, node, x, y, threshold, colour), ax)


def subtree_drawing(
    evaluation: Evaluation,
    node: object,
    x: MetricLike,
    y: MetricLike,
    threshold: float | None,
    colour: str | None,
) -> Drawing:
    tree = checked(evaluation).tree
    position = tree.index(node)
    title = node_titles(tree, [position], [ALL])[position] if position else ALL
    curves = {ALL: evaluation, title: shared_subtree(evaluation, node)}
    return curves_drawing(curves, x, y, {ALL: NEUTRAL, title: colour or colour_at(0)}, threshold)


def plot_groups(
    evaluation: Evaluation,
    by: str | None = None,
    x: MetricLike = "recall",
    y: MetricLike = "correct",
    *,
    average: str = "example",
    threshold: float | None = None,
    ax: Where = None,
) -> Plotted:
    """Draws a curve for each of the 12 largest groups of examples.

    Args:
        evaluation: The run.
        by: A column of the table of examples. Without it there are two curves of all the examples: averaged
            by example, and by class.
        x, y, threshold, ax: As for `plot_curves`.
        average: As for `inspection.group_table`.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> [trace.name for trace in hierviz.plots.plot_groups(ev).data if trace.showlegend]
    ['By example', 'By class']
    """
    return plotted(groups_drawing(evaluation, by, x, y, average, threshold), ax)


def groups_drawing(
    evaluation: Evaluation,
    by: str | None,
    x: MetricLike,
    y: MetricLike,
    average: str,
    threshold: float | None,
) -> Drawing:
    if by is None:
        curves = {title: grouped(evaluation, None, name)[ALL] for name, title in AVERAGES.items()}
        return curves_drawing(curves, x, y, None, threshold)
    groups = grouped(evaluation, by, average, MOST_GROUPS)
    title = f"{by}, {AVERAGES[average].lower()}"
    return curves_drawing(groups, x, y, None, threshold, legend_title=title)
