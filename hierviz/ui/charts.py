"""Showing a figure, with what every chart offers."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.plots.style import chart_config
from hierviz.ui import choices

IMAGE_FORMAT = "image"
_SHORT_NAME = 22


def show_figure(figure: go.Figure, key: str, alt: str, *, wide: bool = False, **options: Any) -> None:
    """`alt` describes it to a screen reader. The other options are those of `st.plotly_chart`.

    A `wide` figure, with panels or names side by side, scrolls on a narrow screen rather than be squeezed.
    """
    config = chart_config("svg" if choices.chosen(IMAGE_FORMAT) == "svg" else "png", key)
    place = st.container(key=f"wide-{key}") if wide else st
    place.plotly_chart(figure, key=key, alt=alt, config=config, **options)


def show_threshold_chart(
    figure: go.Figure, key: str, alt: str, runs: Sequence[str] = (), **options: Any
) -> None:
    """A click on a point takes the threshold that it carries, and its run if `runs` names the curves."""

    def clicked() -> None:
        for point in st.session_state[key]["selection"]["points"]:
            if threshold := point.get("customdata", [""])[0]:
                choices.choose("threshold", threshold)
            if runs and point.get("legendgroup"):
                choices.choose(choices.RUN, runs[int(point["legendgroup"])])

    show_figure(
        figure, key, alt, wide=has_long_names(figure), on_select=clicked, selection_mode="points", **options
    )


def has_long_names(figure: go.Figure) -> bool:
    """Such that a legend beside it needs a wide figure."""
    return any(len(trace.name or "") > _SHORT_NAME for trace in figure.data)


def chart_columns(key: str, widths: list[int]) -> Sequence[DeltaGenerator]:
    """Side by side where each has room for a chart and its legend. Streamlit stacks them only on a phone."""
    st.html(f"<style>.st-key-{key} [data-testid=stColumn] {{ min-width: min(20rem, 100%) }}</style>")
    return st.container(key=key).columns(widths)


def choose_image_format() -> None:
    choices.select(
        "Save figures as",
        IMAGE_FORMAT,
        {"png": "PNG", "svg": "SVG"},
        help="What the camera button at the top of every chart saves.",
        width=130,
    )
