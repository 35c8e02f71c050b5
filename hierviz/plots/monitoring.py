"""A policy's answers at calibration and now."""

from itertools import pairwise

import plotly.graph_objects as go

from hierviz.deployment import Monitoring
from hierviz.deployment.monitoring.aspects import BRANCH, CONFIDENCE, RANK
from hierviz.deployment.monitoring.shifts import Shift
from hierviz.errors import InputError, choose, expect
from hierviz.plots.style import (
    LEGEND_BELOW,
    NEUTRAL,
    Trace,
    as_distinct_texts,
    axis_number,
    colour_at,
    figure_of,
)

_TITLES = {
    RANK: "Rank, of examples",
    BRANCH: "Branch, of answers",
    CONFIDENCE: "Confidence, of answers",
}
_MOST_ROWS, _ROW_PIXELS, _FRAME_PIXELS = 16, 20, 130
_LABEL_ROOM = 0.11


def plot_monitoring(
    monitoring: Monitoring, value: str | None = None, *, colour: str | None = None
) -> go.Figure:
    """Draws each share of a policy's answers, at calibration and now.

    A ring is the share at calibration, and a disc the new one. A share that moved has a diamond instead. A
    panel has at most 16 shares: those that moved, and then the largest.

    Args:
        monitoring: What `monitor` returns.
        value: One value of the column that it went by. By default, the whole.
        colour: Of the new shares.

    Returns:
        A Plotly figure.

    >>> from hierviz.deployment import deploy, monitor, partition
    >>> found = monitor(deploy(partition(ev), 0.9).policy(), "logits.npy")
    >>> hierviz.plots.plot_monitoring(found).layout.yaxis.ticktext
    ('depth 1', 'depth 2', 'depth 3')
    """
    findings = expect(monitoring, Monitoring, "what `monitor` returns")._findings
    by_value = {one.value: one for one in findings if one.value is not None}
    finding = findings[0] if value is None else choose(by_value, value, "value")
    panels = {name: _shown([one for one in finding.shifts if one.aspect.name == name]) for name in _TITLES}
    panels = {name: shifts for name, shifts in panels.items() if shifts}
    if not panels:
        raise InputError("No row has scores, so there are no answers to draw.")

    height = _FRAME_PIXELS + _ROW_PIXELS * max(4, *map(len, panels.values()))
    layout: dict[str, object] = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10},
        "legend": LEGEND_BELOW,
    }
    traces = []
    for position, (name, shifts) in enumerate(panels.items()):
        suffix, room = axis_number(position), _LABEL_ROOM if position else 0
        titles = as_distinct_texts((shift.share.title for shift in shifts), 20)
        labels = [titles[shift.share.title] for shift in shifts]
        layout[f"xaxis{suffix}"] = {
            "domain": [position / len(panels) + room, (position + 1) / len(panels)],
            "anchor": f"y{suffix}",
            "title": {"text": _TITLES[name]},
            "tickformat": "~%",
            "rangemode": "tozero",
            "showgrid": True,
        }
        layout[f"yaxis{suffix}"] = {
            "anchor": f"x{suffix}",
            "tickvals": list(range(len(shifts))),
            "ticktext": labels,
            "ticklabelstandoff": 10,
            "range": [len(shifts) - 0.5, -0.5],
            "automargin": True,
            "showgrid": False,
            "zeroline": False,
        }
        axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        traces += [trace | axes for trace in _traces(shifts, labels, colour or colour_at(0))]
    named = set()
    for trace in traces:
        trace["showlegend"] = "name" in trace and trace["name"] not in named
        named.add(trace.get("name"))
    return figure_of(traces, layout)


def _shown(shifts: list[Shift]) -> list[Shift]:
    """Without what says nothing new. Of many, those that moved and then the largest."""
    if shifts and shifts[0].aspect.name == CONFIDENCE:
        # Below the threshold, every edge has all the answers above it.
        shifts = [a for a, b in pairwise(shifts) if min(b.before, b.after) < 1] + shifts[-1:]
    spans = [one for one in shifts if one.aspect.name == RANK and one.share.stop > one.share.start + 1]
    widest = max((one for one in spans if one.moved), key=lambda one: one.size, default=None)
    shifts = [one for one in shifts if (one.before or one.after) and (one not in spans or one is widest)]
    order = sorted(
        range(len(shifts)), key=lambda n: (not shifts[n].moved, -max(shifts[n].before, shifts[n].after))
    )
    return [shifts[n] for n in sorted(order[:_MOST_ROWS])]


def _traces(shifts: list[Shift], labels: list[str], colour: str) -> list[Trace]:
    rows = list(range(len(shifts)))
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": [x for shift in shifts for x in (shift.before, shift.after, None)],
            "y": [y for row in rows for y in (row, row, None)],
            "line": {"color": NEUTRAL, "width": 1.5},
            "hoverinfo": "skip",
        }
    ]
    moved = [row for row in rows if shifts[row].moved]
    for name, side, chosen, marker in (
        ("At calibration", "before", rows, {"symbol": "circle-open", "color": NEUTRAL, "size": 11}),
        ("Now", "after", [row for row in rows if row not in moved], {"color": colour, "size": 7}),
        ("Now, and moved", "after", moved, {"symbol": "diamond", "color": colour, "size": 12}),
    ):
        if chosen:
            trace = {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "legendgroup": name,
                "marker": marker,
                "cliponaxis": False,
            }
            traces.append(
                trace
                | {
                    "x": [getattr(shifts[row], side) for row in chosen],
                    "y": chosen,
                    "customdata": [[labels[row], shifts[row].before, shifts[row].after] for row in chosen],
                    "hovertemplate": "<b>%{customdata[0]}</b><br>At calibration: %{customdata[1]:.1%}<br>"
                    "Now: %{customdata[2]:.1%}<extra></extra>",
                }
            )
    return traces
