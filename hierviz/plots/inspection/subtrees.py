"""The tree at one threshold: a treemap, and the confusion among a node's children."""

from textwrap import wrap

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from hierviz.core.arrays import Floats
from hierviz.core.metrics import metric_named
from hierviz.core.operating_points import OperatingPoint
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.wording import percentage
from hierviz.inspection.confusion import Heading, confusion_of
from hierviz.inspection.subtrees import subtree_totals
from hierviz.inspection.tiles import ALIKE, tiles, yardstick
from hierviz.plots.inspection.looks import finished
from hierviz.plots.style import NEUTRAL, Trace, as_text

# From worse to better, in hues that colour-blind readers can tell apart.
_SCALE = ["#B2400A", "#F0A860", "#F2EFE6", "#7FB8DC", "#0B5C96"]
_LINE_LETTERS = 14
_MOSTLY, _WORDY_SHARE = 0.5, 0.006
REST = "+"
"""Ends the id of a tile that pools small children. An id is otherwise the node's position in the tree."""


def plot_hierarchy(
    evaluation: Evaluation,
    threshold: OperatingPoint | float,
    metric: str = "correct",
    *,
    node: object = None,
    minus: Evaluation | None = None,
    levels: int = 3,
    by: str = "label",
) -> go.Figure:
    """A treemap of some levels below a node, by default the root, sized by their examples.

    The colour is the metric's mean: red where it is worse than the top node's, and blue where better. With
    `minus` it is this run's mean less the other's, around 0. `by` is as in `inspection.node_table`. Children
    too small to see are pooled, and a large node that does as its parent does gives way to its children.
    Under "correct", a node whose examples mostly get no answer is grey, and says so.
    """
    tree, kind = checked(evaluation).tree, metric_named(metric)
    found = subtree_totals(evaluation, threshold, metric, minus, by)
    top = 0 if node is None else tree.index(node)
    shown = tiles(tree, found, top, levels)
    values = np.array([found.pooled(nodes) for nodes in shown["nodes"]])
    middle = float(np.nan_to_num(yardstick(tree, found, top, by)))
    number = ("" if minus is None else "+") + (".1%" if kind.is_fraction else ".2f")
    title = kind.title + (" difference" if minus else "")
    bounds = (-np.inf, np.inf) if minus else (0, 1 if kind.is_fraction else np.inf)
    texts = ["n/a" if np.isnan(value) else f"{value:{number}}" for value in values]
    at_root = subtree_totals(evaluation, threshold, "root_rate", by=by)
    unanswered = np.array([at_root.pooled(nodes) for nodes in shown["nodes"]])
    # By answer, only the root has examples with none, and they are all that shows of its tile.
    is_silent = (unanswered > (_MOSTLY if by == "label" else 0)) & (metric == "correct" and minus is None)
    captions = [
        f"{percentage(share)} no answer" if silent else text
        for text, share, silent in zip(texts, unanswered, is_silent, strict=True)
    ]
    sizes = [int(found.examples[nodes].sum()) for nodes in shown["nodes"]]
    treemap = {
        "type": "treemap",
        "ids": [
            f"{n}{REST * is_rest}" for n, is_rest in zip(shown["position"], shown["is_rest"], strict=True)
        ],
        "parents": ["", *map(str, shown["parent"][1:])],
        # A tile that holds others shows nothing but its label.
        "labels": [f"{as_text(name, 26)} {text}" for name, text in zip(shown["name"], captions, strict=True)],
        "values": sizes,
        "branchvalues": "total",
        "text": ["<br>".join(map(as_text, wrap(name, _LINE_LETTERS, max_lines=3))) for name in shown["name"]],
        "customdata": list(
            zip(map(as_text, shown["name"]), texts, unanswered.tolist(), captions, strict=True)
        ),
        # The browser takes long over measuring words, even those that it then finds no room for.
        "texttemplate": [
            "%{text}<br>%{customdata[3]}" if size > _WORDY_SHARE * sizes[0] else " " for size in sizes
        ],
        "textfont": {"size": 12},
        "hovertemplate": f"<b>%{{customdata[0]}}</b><br>Examples: %{{value:,}}<br>"
        f"{title}: %{{customdata[1]}}<br>"
        "Unanswered: %{customdata[2]:.1%}<extra></extra>",
        "marker": {
            "colors": [
                NEUTRAL if np.isnan(value) else value
                for value in np.where(is_silent, np.nan, values).tolist()
            ],
            **_scale(values, middle, not kind.higher_is_better, bounds),
            "line": {"width": 0.5, "color": "#555555"},
            "pad": {"t": 24, "l": 2, "r": 2, "b": 2},
            "colorbar": {
                "title": {"text": title, "side": "right"},
                "tickformat": "~%" if kind.is_fraction else "",
                "thickness": 12,
            },
        },
        "tiling": {"pad": 1, "squarifyratio": 1},
        "pathbar": {"visible": False},
        "sort": False,
    }
    return finished(
        [treemap], {"uniformtext": {"mode": "hide", "minsize": 9}, "height": 420}, evaluation, minus
    )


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
    """`inspection.confusion_matrix` as a grid of counts, shaded by their share of the row."""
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
        "Examples: %{text} (%{customdata[2]:.1%} of the row)<extra></extra>",
    }
    is_crowded = len(found.columns) > 8
    layout = {
        "xaxis": _axis("Answer", found.columns) | ({"tickangle": -35} if is_crowded else {}),
        "yaxis": _axis("Label", found.rows) | {"range": [len(found.rows) - 0.5, -0.5]},
        "height": 110 + 70 * is_crowded + max(30 * len(found.rows), 110),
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
