"""Showing a figure, with what every chart offers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.plots.drawing import Drawing
from hierviz.plots.on_screen import plotly_figure
from hierviz.plots.pdf import WIDTHS, pdf_of
from hierviz.plots.style import PORTABLE_FONT, chart_config
from hierviz.ui import choices, controls
from hierviz.ui.browser import plotly_url, run_script
from hierviz.ui.downloads import offer_file
from hierviz.ui.operating_point import choose_threshold

Click = dict[str, Any]
"""The x, y, id and customdata of a point, as far as it has them."""


def show_figure(
    figure: go.Figure,
    key: str,
    alt: str,
    *,
    wide: bool = False,
    height: int | None = None,
    on_click: Callable[[Click], None] | None = None,
) -> None:
    """`alt` describes it to a screen reader. Its zoom lasts until a choice other than the threshold changes.

    A `wide` figure, with panels or names side by side, scrolls on a narrow screen rather than be squeezed.
    """
    options = {"view": choices.view(), "isWide": wide, "isClickable": on_click is not None}
    chart = chart_data(figure.to_json(validate=False), key, alt, height or figure.layout.height or 450)
    run_script("chart", key, chart | options, on_click)


def show_drawing(drawing: Drawing, key: str, alt: str, note: str = "", *, wide: bool = False) -> None:
    """`show_figure`, and below it a caption and the offer of a PDF."""
    show_figure(plotly_figure(drawing), key, alt, wide=wide)
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if note:
            st.caption(note)
        offer_pdf(lambda: drawing, key)


def offer_pdf(drawing: Callable[[], Drawing], name: str) -> None:
    """It is drawn only on a click."""

    def pdf(inches: float) -> bytes:
        return pdf_of(drawing(), inches)

    with st.popover("Figure as PDF", icon=":material/download:", key=f"pdf-{name}"):
        st.caption("For a paper: the whole figure, with symbols that tell runs apart in grey.", width=260)
        for width, inches in WIDTHS.items():
            label = f"{width.capitalize()} width, {inches} in"
            offer_file(label, f"{name}.pdf", partial(pdf, inches), key=f"pdf-{name}-{width}")


def chart_data(figure: str, name: str, alt: str, height: int) -> dict[str, Any]:
    """What `chart.js` needs to draw a figure that is given as JSON."""
    config = chart_config("svg" if choices.chosen(choices.IMAGE_FORMAT) == "svg" else "png", name)
    chart = {"figure": figure, "config": config, "alt": alt, "height": height}
    return chart | {"imageFont": PORTABLE_FONT, "plotly": plotly_url()}


def show_threshold_chart(figure: go.Figure, key: str, alt: str, **options: Any) -> None:
    """A click on a point takes the threshold that it carries."""

    def clicked(point: Click) -> None:
        if threshold := point.get("customdata", [""])[0]:
            choose_threshold(float(threshold))

    show_figure(figure, key, alt, on_click=clicked, **options)


def chart_columns(key: str, widths: list[int]) -> Sequence[DeltaGenerator]:
    """Side by side where each has room for a chart and its legend. Streamlit stacks them only on a phone."""
    return st.container(key=f"columns-{key}").columns(widths)


def choose_image_format() -> None:
    controls.select(
        "Save figures as",
        choices.IMAGE_FORMAT,
        {"png": "PNG", "svg": "SVG"},
        help="What the camera button at the top of every chart saves.",
        width=130,
    )
