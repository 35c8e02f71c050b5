"""A `Drawing` as a Plotly figure."""

import plotly.graph_objects as go

from hierviz.plots.drawing import Dots, Drawing, Marks
from hierviz.plots.on_screen.layouts import layout_of
from hierviz.plots.on_screen.traces import PanelTraces, key_to
from hierviz.plots.style import Trace, as_distinct_texts, figure_of, followed_by


def plotly_figure(drawing: Drawing) -> go.Figure:
    every = {part.series for part in drawing.parts()}
    short = as_distinct_texts(series.name.text for series in sorted(every, key=lambda one: one.number))
    names = {series: followed_by(short[series.name.text], series.name.marks) for series in every}
    below: list[Trace] = []
    on_top: list[Trace] = []
    for position, panel in enumerate(drawing.panels):
        traces = PanelTraces(drawing, position, names)
        for part in panel.parts:
            (on_top if isinstance(part, Dots | Marks) else below).append(traces.of(part))
    keys = list(map(key_to, drawing.meanings())) if drawing.arrangement == "single" else []
    return figure_of([*below, *keys, *on_top], layout_of(drawing, names))
