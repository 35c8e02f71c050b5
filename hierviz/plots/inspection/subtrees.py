"""The tree at one threshold: treemaps, and the confusion among a node's children."""

from textwrap import wrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from hierviz.core.arrays import Floats
from hierviz.core.metrics import Metric, MetricLike, metric_named
from hierviz.core.operating_points import OperatingPoint
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.wording import percentage
from hierviz.inspection.confusion import Heading, confusion_of
from hierviz.inspection.naming import example_noun
from hierviz.inspection.rates import means_at
from hierviz.inspection.subtrees import SubtreeTotals, subtree_totals
from hierviz.inspection.tiles import ALIKE, tiles, yardstick
from hierviz.plots.inspection.looks import finished
from hierviz.plots.style import NEUTRAL, Trace, as_text

# From worse to better, in hues that colour-blind readers can tell apart.
_SCALE = ["#B2400A", "#F0A860", "#F2EFE6", "#7FB8DC", "#0B5C96"]
# One hue, which stands for neither better nor worse.
_SPECIFICITY_SCALE = [[0, "#F3F0FA"], [0.5, "#B5A6E3"], [1, "#4B2E9E"]]
_TREEMAP_LAYOUT = {"uniformtext": {"mode": "hide", "minsize": 9}, "height": 420}
_LINE_LETTERS = 14
_MOSTLY, _WORDY_SHARE = 0.5, 0.006
REST = "+"
"""Ends the id of a tile that pools small children. An id is otherwise the node's position in the tree."""


def plot_hierarchy(
    evaluation: Evaluation,
    threshold: OperatingPoint | float,
    metric: MetricLike = "correct",
    *,
    node: object = None,
    minus: Evaluation | None = None,
    levels: int = 3,
    by: str = "label",
) -> go.Figure:
    """Draws `node_table` as a treemap, with each node sized by its examples and coloured by a metric.

    A node is red where it does worse than the top one, and blue where it does better. A difference is
    coloured around 0. Children too small to see are pooled, and a large node that does as its parent does
    gives way to its children. Under "correct", a node whose examples mostly get no answer is grey, and says
    so.

    Args:
        evaluation, threshold, metric, minus, by: As for `inspection.node_table`.
        node: The top one. By default, the root.
        levels: How many to draw below it.

    Returns:
        A Plotly figure.

    >>> hierviz.plots.plot_hierarchy(ev, 0.5, node="bird", levels=1).data[0].labels
    ('bird 85.8%', 'owl 83.7%', 'crow 88.4%')
    """
    tree, kind = checked(evaluation).tree, metric_named(metric)
    found = subtree_totals(evaluation, threshold, metric, minus, by)
    top = 0 if node is None else tree.index(node)
    shown = tiles(tree, found, top, levels)
    values = np.array([found.pooled(nodes) for nodes in shown["nodes"]])
    middle = float(np.nan_to_num(yardstick(tree, found, top, by)))
    number = ("" if minus is None else "+") + (".1%" if kind.is_fraction else ".2f")
    title = as_text(kind.title) + (" difference" if minus else "")
    bounds = _bounds(kind, values, is_difference=minus is not None)
    texts = ["n/a" if np.isnan(value) else f"{value:{number}}" for value in values]
    at_root = subtree_totals(evaluation, threshold, "root_rate", by=by)
    unanswered = np.array([at_root.pooled(nodes) for nodes in shown["nodes"]])
    # By answer, only the root has examples with none, and they are all that shows of its tile.
    is_silent = (unanswered > (_MOSTLY if by == "label" else 0)) & (kind.name == "correct" and minus is None)
    captions = [
        f"{percentage(share)} no answer" if silent else text
        for text, share, silent in zip(texts, unanswered, is_silent, strict=True)
    ]
    hover = f"{title}: %{{customdata[1]}}<br>Unanswered: %{{customdata[2]:.1%}}"
    colouring = {
        "colors": [
            NEUTRAL if np.isnan(value) else value for value in np.where(is_silent, np.nan, values).tolist()
        ],
        **_scale(values, middle, not kind.higher_is_better, bounds),
        "colorbar": _colour_bar(title, kind.is_fraction),
    }
    treemap = _treemap(evaluation, shown, found, captions, hover, [texts, unanswered.tolist()], colouring)
    return finished([treemap], _TREEMAP_LAYOUT, evaluation, minus)


def plot_answer_counts(
    run: AnyRun, threshold: OperatingPoint | float, *, node: object = None, levels: int = 3
) -> go.Figure:
    """Draws `answer_counts` as a treemap. It needs no labels.

    A tile's size is the answers at or below it, and its bare part those that stop there. So the root's is the
    rows with no answer, and is grey. The darker a tile, the more specific its answers, right or wrong. Tiles
    are pooled and give way as in `plot_hierarchy`.

    Args:
        run, threshold: As for `inspection.answer_counts`.
        node, levels: As for `plot_hierarchy`.

    Returns:
        A Plotly figure.

    >>> hierviz.plots.plot_answer_counts(ev.predictions, 0.9, levels=1).data[0].labels
    ('animal 20% no answer', 'bird 40.7%', 'mammal 39.7%')
    """
    found, tree = subtree_totals(run, threshold, "specificity", by="answer"), run.tree
    shown = tiles(tree, found, 0 if node is None else tree.index(node), levels)
    values = [found.pooled(nodes) for nodes in shown["nodes"]]
    shares = [percentage(found.examples[nodes].sum() / len(run), 1) for nodes in shown["nodes"]]
    captions, colours = shares.copy(), list[float | str](values)
    if shown["position"][0] == 0:
        captions[0], colours[0] = f"{percentage(means_at(run, threshold)['root_rate'])} no answer", NEUTRAL
    colouring = {
        "colors": colours,
        "colorscale": _SPECIFICITY_SCALE,
        "cmin": 0,
        "cmax": 1,
        "colorbar": _colour_bar("Specificity", True),
    }
    hover = "Share of all: %{customdata[1]}<br>Specificity: %{customdata[2]:.1%}"
    return finished(
        [_treemap(run, shown, found, captions, hover, [shares, values], colouring)], _TREEMAP_LAYOUT, run
    )


def _treemap(
    run: AnyRun,
    shown: pd.DataFrame,
    found: SubtreeTotals,
    captions: list[str],
    hover: str,
    hovered: list[list[str] | list[float]],
    colouring: Trace,
) -> Trace:
    """`hover` ends the hover's template, and finds the two columns of `hovered` in customdata 1 and 2."""
    sizes = [int(found.examples[nodes].sum()) for nodes in shown["nodes"]]
    counting = f"{example_noun(run).capitalize()}s"
    return {
        "type": "treemap",
        "ids": [
            f"{n}{REST}" if is_rest else str(n)
            for n, is_rest in zip(shown["position"], shown["is_rest"], strict=True)
        ],
        "parents": ["", *map(str, shown["parent"][1:])],
        # A tile that holds others shows nothing but its label.
        "labels": [f"{as_text(name, 26)} {text}" for name, text in zip(shown["name"], captions, strict=True)],
        "values": sizes,
        "branchvalues": "total",
        "text": ["<br>".join(map(as_text, wrap(name, _LINE_LETTERS, max_lines=3))) for name in shown["name"]],
        "customdata": list(zip(map(as_text, shown["name"]), *hovered, captions, strict=True)),
        # The browser takes long over measuring words, even those that it then finds no room for.
        "texttemplate": [
            "%{text}<br>%{customdata[3]}" if size > _WORDY_SHARE * sizes[0] else " " for size in sizes
        ],
        "textfont": {"size": 12},
        "hovertemplate": f"<b>%{{customdata[0]}}</b><br>{counting}: %{{value:,}}<br>{hover}<extra></extra>",
        "marker": {
            **colouring,
            "line": {"width": 0.5, "color": "#555555"},
            "pad": {"t": 24, "l": 2, "r": 2, "b": 2},
        },
        "tiling": {"pad": 1, "squarifyratio": 1},
        "pathbar": {"visible": False},
        "sort": False,
    }


def _colour_bar(title: str, is_fraction: bool) -> Trace:
    return {
        "title": {"text": title, "side": "right"},
        "tickformat": "~%" if is_fraction else "",
        "thickness": 12,
    }


def _bounds(metric: Metric, values: Floats, *, is_difference: bool) -> tuple[float, float]:
    """Of the colour bar. A user's metric may be negative, or a fraction above 1."""
    if is_difference or (values < 0).any():
        return -np.inf, np.inf
    return 0, 1 if metric.is_fraction and not (values > 1).any() else np.inf


def _scale(values: Floats, middle: float, lower_is_better: bool, bounds: tuple[float, float]) -> Trace:
    """Equal gaps from the middle are equally dark on either side, but the bar spans only the values."""
    low, high = np.nanmin([*values, middle]), np.nanmax([*values, middle])
    reach = max(middle - low, high - middle, ALIKE)
    if low == high:
        low, high = max(low - reach, bounds[0]), min(high + reach, bounds[1])
    stops = np.unique(np.clip(middle + reach * np.linspace(-1, 1, len(_SCALE)), low, high))
    places = (0.5 + (stops - middle) / reach / 2).clip(0, 1)
    colours = sample_colorscale(_SCALE, (1 - places if lower_is_better else places).tolist())
    shares = (stops - stops[0]) / (stops[-1] - stops[0])
    return {"colorscale": list(zip(shares.tolist(), colours, strict=True)), "cmin": low, "cmax": high}


def plot_confusion(evaluation: Evaluation, threshold: float, node: object = None) -> go.Figure:
    """Draws `confusion_matrix` as a grid of counts, shaded by their share of the row.

    Args:
        evaluation, threshold, node: As for `inspection.confusion_matrix`.

    Returns:
        A Plotly figure.

    >>> hierviz.plots.plot_confusion(ev, 0.8, "bird").layout.xaxis.ticktext
    ('owl', 'crow', 'stopped here or above', 'elsewhere')
    """
    found = confusion_of(evaluation, threshold, node)
    shares = found.counts / found.counts.sum(1, keepdims=True)
    rows, columns = np.nonzero(found.counts)
    counts, filled = found.counts[rows, columns], shares[rows, columns]
    shading = {
        "type": "heatmap",
        "z": shares,
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "rgba(43, 140, 203, 0.04)"], [1, "rgba(43, 140, 203, 0.8)"]],
        "showscale": False,
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    # A heat map can't be clicked, but invisible markers on it can.
    cells = {
        "x": columns.tolist(),
        "y": rows.tolist(),
        "text": [f"{count:,}" for count in counts],
        "customdata": [
            [as_text(found.rows[row].title), as_text(found.columns[column].title), float(share)]
            for row, column, share in zip(rows, columns, filled, strict=True)
        ],
        "mode": "markers+text",
        "textfont": {"size": 14},
        "marker": {"symbol": "square", "size": 26, "color": "rgba(0, 0, 0, 0)"},
        "hovertemplate": "Label: %{customdata[0]}<br>Answer: %{customdata[1]}<br>"
        f"{example_noun(evaluation).capitalize()}s: "
        "%{text} (%{customdata[2]:.1%} of the row)<extra></extra>",
    }
    is_crowded = len(found.columns) > 8
    layout = {
        "xaxis": _axis("Answer", found.columns) | ({"tickangle": -35} if is_crowded else {}),
        "yaxis": _axis("Label", found.rows) | {"range": [len(found.rows) - 0.5, -0.5]},
        "height": (180 if is_crowded else 110) + max(30 * len(found.rows), 110),
        "showlegend": False,
        "hoverdistance": 60,
    }
    return finished([shading, cells], layout, evaluation)


def _axis(title: str, headings: list[Heading]) -> Trace:
    return {
        "title": {"text": title},
        "tickvals": list(range(len(headings))),
        "ticktext": [as_text(heading.title, 28) for heading in headings],
        "range": [-0.5, len(headings) - 0.5],
        "automargin": True,
        "ticklabeloverflow": "allow",
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
    }
