"""Showing a figure, with what every chart offers."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from hierviz.plots.style import CHART_CONFIG


def show_figure(figure: go.Figure, key: str, alt: str, **options: Any) -> None:
    """`alt` describes it to a screen reader. The other options are those of `st.plotly_chart`."""
    st.plotly_chart(figure, key=key, alt=alt, config=CHART_CONFIG, **options)
