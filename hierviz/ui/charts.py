"""Showing a figure, with what every chart offers."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from hierviz.plots.style import chart_config
from hierviz.ui import choices

IMAGE_FORMAT = "image"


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

    show_figure(figure, key, alt, on_select=clicked, selection_mode="points", **options)


def choose_image_format() -> None:
    choices.select(
        "Save figures as",
        IMAGE_FORMAT,
        {"png": "PNG", "svg": "SVG"},
        help="What the camera button at the top of every chart saves.",
        width=130,
    )
