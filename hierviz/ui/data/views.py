"""Showing what was understood."""

import streamlit as st

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.outline_text import outline_text
from hierviz.io.hierarchies import FORMATS
from hierviz.matching.report import MatchReport
from hierviz.ui.messages import show_warnings


def show_tree(tree: Hierarchy, height: int = 240) -> None:
    st.markdown(f"**{FORMATS[str(tree.format)].title}**: {tree.describe()}")
    outline = outline_text(tree)
    st.code(outline, language=None, height=height if outline.count("\n") > height // 24 else "content")
    show_warnings(tree.warnings)


def show_match(report: MatchReport) -> None:
    columns, labels = st.columns(2)
    columns.caption("Which column is which node" + (" (assumed)" if report.order_assumed else ""))
    columns.dataframe(report.columns, hide_index=True, height=250)
    labels.caption("Which label is which node, for the first examples")
    labels.dataframe(report.labels, hide_index=True, height=250)
