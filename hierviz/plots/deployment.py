"""What a guarantee costs, where its answers fall, and how far confidences can be believed."""

from collections.abc import Mapping
from math import isnan

import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from hierviz.core.overview import GRID, points_at
from hierviz.core.readout import BY_VALUE
from hierviz.deployment import CostedDeployment, Deployment, Partition, Reliability, target_costs
from hierviz.deployment.costing import WAYS
from hierviz.deployment.deploying import TARGETS
from hierviz.deployment.held_out import ROOT
from hierviz.deployment.rounding import rounded_up
from hierviz.errors import check_titled, expect
from hierviz.evaluation.conditions import of_any, with_marks
from hierviz.evaluation.wording import threshold_text
from hierviz.plots.inspection.looks import LOOKS
from hierviz.plots.style import (
    NEUTRAL,
    Colours,
    as_distinct_texts,
    as_text,
    colour_at,
    colour_of,
    empty_figure,
    followed_by,
    marked_text,
)

_PRESENT = {"symbol": "star", "size": 14, "line": {"width": 1, "color": "white"}}
_MARGIN = {"l": 10, "r": 10, "t": 40, "b": 10}
_ABOVE = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"}
_BEYOND_TARGETS = 0.01
# These charts stand side by side, so long marks go on lines of their own.
_LEGEND_LETTERS, _AXIS_LETTERS = 34, 48


def plot_target_costs(
    partitions: Mapping[str, Partition],
    confidence_level: float = 0.95,
    *,
    among: str = "all",
    target: float | None = None,
    threshold: float | Mapping[str, float] | None = None,
    colours: Colours = None,
) -> go.Figure:
    """Draws the held-out recall that each guaranteed target from 80% to 99% leaves.

    Args:
        partitions: {title: what `partition` returns}.
        confidence_level, among: As for `deploy`.
        target: It is marked with a line.
        threshold: One that you use today, or {title: threshold}. A star marks the share correct that it is
            measured to have on the same held-out examples, before any fitted temperature. That share is not
            guaranteed. One that is off the chart gets an arrow at the edge.
        colours: {title: colour}, for any of the runs.

    Returns:
        A Plotly figure.

    >>> figure = hierviz.plots.plot_target_costs({"Mine": hierviz.deployment.partition(ev)}, target=0.9)
    >>> figure.data[0].x[-1]  # The highest that 150 examples can promise.
    0.98
    """
    check_titled(partitions, Partition, "partitions", "partition(evaluation)")
    lowest = min(TARGETS[0], target or 1) - _BEYOND_TARGETS
    metric, of = ("answered_correct", ", of the answers given") if among == "answered" else ("correct", "")
    figure = empty_figure(
        {
            "xaxis": _shares(f"Target share correct{of}") | {"range": [lowest, 1 + _BEYOND_TARGETS / 2]},
            "yaxis": _shares("Recall") | {"rangemode": "tozero"},
            "margin": _MARGIN,
            "legend": {"tracegroupgap": 0},
            "legend2": _ABOVE | {"itemclick": False, "itemdoubleclick": False},
        }
    )
    names = as_distinct_texts(partitions, _LEGEND_LETTERS)
    for position, (title, parts) in enumerate(partitions.items()):
        name = marked_text(names[title], parts.calibration, parts.held_out, letters=_LEGEND_LETTERS)
        colour = colour_of(title, position, colours)
        shared = {"name": name, "legendgroup": str(position), "cliponaxis": False}
        costs = target_costs(parts, confidence_level, among=among).dropna(subset="threshold")
        figure.add_scatter(
            x=costs["target"].tolist(),
            y=costs["recall"].tolist(),
            customdata=list(
                zip(map(rounded_up, costs["threshold"]), costs["correct"], costs["unanswered"], strict=True)
            ),
            mode="lines+markers",
            line={"color": colour, "width": 2.5},
            hovertemplate=f"<b>{name}</b><br>Target: %{{x:.0%}}<br>Threshold: %{{customdata[0]}}<br>"
            "Correct: %{customdata[1]:.1%}<br>Unanswered: %{customdata[2]:.1%}<br>"
            "Recall: %{y:.1%}<extra></extra>",
            showlegend=True,
            **shared,
        )
        own = threshold.get(title) if isinstance(threshold, Mapping) else threshold
        if own is not None and own >= parts.held_out_before.min_threshold:
            means = parts.held_out_before.at(own)
            off_chart = {"symbol": "triangle-left"} if means[metric] < lowest else {}
            figure.add_scatter(
                x=[max(means[metric], lowest)],
                y=[means["recall"]],
                mode="markers",
                marker=_PRESENT | {"color": colour} | off_chart,
                hovertemplate=f"<b>{marked_text(names[title], parts.held_out_before)}</b><br>"
                f"Threshold: {threshold_text(own)}<br>Correct: {means[metric]:.1%}, with no guarantee<br>"
                f"Unanswered: {means['root_rate']:.1%}<br>Recall: %{{y:.1%}}<extra></extra>",
                showlegend=False,
                **shared,
            )
    if threshold is not None:
        marker = _PRESENT | {"color": NEUTRAL}
        key = "Your threshold, as measured"
        figure.add_scatter(x=[None], y=[None], mode="markers", name=key, marker=marker, legend="legend2")
    if target is not None:
        figure.add_vline(target, line={"color": NEUTRAL, "dash": "dot", "width": 1.5})
    return figure


def plot_answer_ranks(deployment: Deployment, *, colour: str | None = None) -> go.Figure:
    """Draws the share of held-out examples left at the root and answered at each rank, correctly or not.

    Args:
        deployment: What `deploy` returns for one threshold.
        colour: Of the correct answers.

    Returns:
        A Plotly figure.

    >>> deployment = hierviz.deployment.deploy(hierviz.deployment.partition(ev))
    >>> hierviz.plots.plot_answer_ranks(deployment).layout.yaxis.ticktext
    ('root', 'depth 1', 'depth 2', 'depth 3')
    """
    answers = expect(deployment, Deployment, "what `deploy` returns for one threshold").answers
    ranks, rows = [as_text(rank, 24) for rank in answers["rank"]], list(range(len(answers)))
    unanswered = answers["share"].where(answers["rank"] == ROOT, 0)
    answered = answers["share"] - unanswered
    right = answered * answers["correct"].fillna(0)
    figure = empty_figure(
        {
            "barmode": "stack",
            "xaxis": _shares(marked_text("Share of held-out examples", deployment, letters=_AXIS_LETTERS)),
            "yaxis": {"autorange": "reversed", "automargin": True, "tickvals": rows, "ticktext": ranks},
            "margin": _MARGIN,
            "legend": _ABOVE | {"traceorder": "normal"},
        }
    )
    figure.update_yaxes(showgrid=False, zeroline=False)
    for name, shares, marker in (
        ("Correct", right, {"color": colour or colour_at(0)}),
        ("Wrong", answered - right, {"color": LOOKS["wrong"].colour, "pattern": {"shape": "/", "size": 5}}),
        ("No answer", unanswered, {"color": LOOKS["root"].colour}),
    ):
        figure.add_bar(
            x=shares.tolist(),
            y=rows,
            orientation="h",
            name=name,
            marker=marker,
            customdata=list(zip(ranks, answers["share"], strict=True)),
            hovertemplate=f"<b>%{{customdata[0]}}</b>: %{{customdata[1]:.1%}} of examples<br>{name}: "
            "%{x:.1%} of examples<extra></extra>",
        )
    return figure


def plot_value(deployment: CostedDeployment, *, colour: str | None = None) -> go.Figure:
    """Draws the mean value of an example at each threshold, and under "expected_value" as a level line.

    A disc marks the threshold that is worth the most on the calibration examples.

    Args:
        deployment: What `deploy_for_costs` returns.
        colour: Of the held-out values.

    Returns:
        A Plotly figure.

    >>> from hierviz.deployment import Costs, deploy_for_costs, partition
    >>> deployment = deploy_for_costs(partition(ev), Costs({"leaves": 3, "*": 1}, 5))
    >>> [trace.name for trace in hierviz.plots.plot_value(deployment).data]
    ['Calibration', 'Held out', 'Best', 'Expected value']
    """
    expect(deployment, CostedDeployment, "what `deploy_for_costs` returns")
    colour, ways = colour or colour_at(0), deployment.table.set_index("rule")
    conditions = (one for one in deployment.conditions if one.value != BY_VALUE)
    axis = {"showgrid": True, "automargin": True}
    figure = empty_figure(
        {
            "xaxis": axis
            | {
                "title": {"text": followed_by("Threshold", with_marks("", conditions), _AXIS_LETTERS)},
                "range": [0, 1.01],
            },
            "yaxis": axis | {"title": {"text": "Value of an example"}},
            "margin": _MARGIN,
            "legend": _ABOVE,
        }
    )
    for part, name, line in (
        ("calibration", "Calibration", {"color": NEUTRAL, "width": 1.5}),
        ("held_out", "Held out", {"color": colour, "width": 2.5}),
    ):
        curve = deployment.curves[part]
        grid = GRID[curve.thresholds[-1] <= GRID]
        figure.add_scatter(
            x=grid.astype("float32"),
            y=curve.y[points_at(curve.ceilings, grid)].astype("float32"),
            name=name,
            mode="lines",
            line=line,
            hovertemplate="Threshold: %{x:.4~g}<br>Value: %{y:,.3~f}",
        )
    best = ways.iloc[0]
    marker = {"color": colour, "size": 11, "line": {"width": 1, "color": "white"}}
    figure.add_scatter(x=[best["threshold"]], y=[best["value"]], name="Best", mode="markers", marker=marker)
    if BY_VALUE in ways.index:
        level, line = [ways["value"][BY_VALUE]] * 2, {"color": colour, "dash": "dash", "width": 2}
        figure.add_scatter(x=[0, 1], y=level, name=WAYS[BY_VALUE], mode="lines", line=line)
    return figure


def plot_reliability(
    diagrams: Mapping[str, Reliability] | Mapping[int, Reliability],
    *,
    colours: Colours = None,
) -> go.Figure:
    """Draws reliability diagrams: the share correct against the confidence.

    Below the diagonal, confidences are too high. A marker grows with its bin's share of the examples, and the
    legend gives each calibration error.

    Args:
        diagrams: {title: what `reliability_at` returns}, or what `reliability_by_depth` returns.
        colours: {title: colour}, for any of the diagrams.

    Returns:
        A Plotly figure.

    >>> figure = hierviz.plots.plot_reliability(hierviz.deployment.reliability_by_depth(ev))
    >>> [trace.name for trace in figure.data]
    ['Depth 1: 6.5%', 'Depth 2: 16.9%', 'Depth 3: 9.8%']
    """
    check_titled(diagrams, Reliability, "diagrams", "reliability_at(evaluation, 0.5)")
    every = diagrams.values()
    shared = [one for one in of_any(*every) if all(one in diagram.conditions for diagram in every)]
    figure = empty_figure(
        {
            "xaxis": _shares(followed_by("Confidence", with_marks("", shared), _AXIS_LETTERS))
            | {"range": [0, 1.02]},
            "yaxis": _shares("Correct") | {"range": [0, 1.02]},
            "margin": _MARGIN | {"t": 20},
            "legend": {"title": {"text": "Calibration error"}, "itemsizing": "constant"},
            "showlegend": True,
        }
    )
    figure.add_shape(
        type="line", x0=0, y0=0, x1=1, y1=1, line={"color": NEUTRAL, "dash": "dot", "width": 1.5}
    )
    for position, (title, diagram) in enumerate(diagrams.items()):
        if isinstance(title, int):
            name = f"Depth {title}"
            # The ends of the scale vanish on a dark or a light page.
            colour = sample_colorscale("Viridis", 0.2 + 0.7 * position / len(diagrams))[0]
        else:
            name, colour = as_text(str(title)), colour_of(str(title), position, colours)
        own = with_marks("", (one for one in diagram.conditions if one not in shared))
        name, bins = followed_by(name, own, _LEGEND_LETTERS), diagram.bins
        figure.add_scatter(
            x=bins["confidence"].tolist(),
            y=bins["correct"].tolist(),
            customdata=bins["examples"].tolist(),
            name=f"{name}: {'no answers' if isnan(diagram.error) else f'{diagram.error:.1%}'}",
            mode="lines+markers",
            line={"color": colour, "width": 2},
            marker={
                "size": (4 + 12 * (bins["examples"] / diagram.examples) ** 0.5).tolist(),
                "line": {"width": 0},
            },
            cliponaxis=False,
            hovertemplate=f"<b>{name}</b><br>Confidence: %{{x:.1%}}<br>Correct: %{{y:.1%}}<br>"
            "Examples: %{customdata:,}<extra></extra>",
        )
    return figure


def _shares(title: str) -> dict[str, object]:
    return {
        "title": {"text": title},
        "tickformat": "~%",
        "showgrid": True,
        "zeroline": False,
        "automargin": True,
    }
