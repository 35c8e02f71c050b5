"""Showing what was understood."""

from collections.abc import Iterable
from itertools import islice

import pandas as pd
import streamlit as st

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.outline_text import outline_text
from hierviz.errors import counted
from hierviz.io.formats.naming import node_named
from hierviz.io.hierarchies import FORMATS
from hierviz.io.records import ClassList, Labels, Scores
from hierviz.matching.report import MatchReport
from hierviz.project.readings import Content
from hierviz.ui.messages import show_warnings

_NAMES_SHOWN = 200


def show_tree(tree: Hierarchy, height: int = 240) -> None:
    st.markdown(f"**{FORMATS[str(tree.format)].title}**: {tree.describe()}")
    outline = outline_text(tree)
    st.code(outline, language=None, height=height if outline.count("\n") > height // 24 else "content")
    show_warnings(tree.warnings)


def show_content(content: Content, taxonomy: Hierarchy) -> None:
    """What a file was read as: its tree, or the node that each of its first names stands for."""
    if isinstance(content, Hierarchy):
        show_tree(content)
        return
    if isinstance(content, Scores):
        st.markdown(f"{counted(len(content), 'row')} and {counted(content.shape[1], 'column')}")
        show_nodes("Class", content.classes or (), taxonomy)
    elif isinstance(content, ClassList):
        show_nodes("Class", content.names, taxonomy)
    elif (labels := content if isinstance(content, Labels) else content.labels) is not None:
        st.markdown(f"{counted(len(labels), 'label')}, {'with' if labels.ids else 'without'} ids")
        present = labels.values if labels.missing is None else labels.values[~labels.missing]
        # What a whole number stands for depends on the scores' classes, and shows once they are matched.
        show_nodes("Label", pd.unique(present) if present.dtype == object else (), taxonomy)
    show_warnings(content.warnings)


def show_nodes(title: str, texts: Iterable[str], tree: Hierarchy) -> None:
    if texts := list(islice(texts, _NAMES_SHOWN)):
        nodes = (node_named(tree, text) for text in texts)
        paths = [
            "(none)" if node is None else " > ".join(tree.names[n] for n in tree.lineage(node)[-2:])
            for node in nodes
        ]
        st.dataframe(
            pd.DataFrame({title: texts, "Node": paths}),
            hide_index=True,
            height="content" if len(texts) < 5 else 180,
        )


def show_match(report: MatchReport) -> None:
    columns, labels = st.columns(2)
    columns.caption("Which column is which node" + (" (assumed)" if report.order_assumed else ""))
    columns.dataframe(report.columns, hide_index=True, height=250)
    if report.labels is None:
        return
    labels.caption("Which label is which node, for the first examples")
    labels.dataframe(report.labels, hide_index=True, height=250)
