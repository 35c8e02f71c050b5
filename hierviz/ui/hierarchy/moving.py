"""Moving about in the tree, with labels or without."""

import streamlit as st

from hierviz.core.hierarchy import Hierarchy
from hierviz.plots.inspection.subtrees import REST
from hierviz.ui import choices
from hierviz.ui.charts import Click
from hierviz.ui.headings import bold
from hierviz.ui.links import NODE
from hierviz.ui.messages import plain

_MOST_STEPS = 12


def fork_at(tree: Hierarchy, position: int) -> int:
    """The node, or for a leaf its parent: a leaf is seen among its siblings."""
    return position if tree.child_counts[position] else int(tree.parents[position])


def show_way_up(tree: Hierarchy, position: int) -> None:
    """Begins a row of buttons."""
    *above, _ = tree.lineage(position)
    for step in dict.fromkeys([*above[:1], *above[-_MOST_STEPS:]]):
        label = f"{plain(tree.names[step])} ›"
        st.button(label, f"up {step}", type="tertiary", on_click=choices.choose, args=[NODE, tree.ids[step]])
    st.markdown(bold(tree.names[position]), width="content")
    st.space("stretch")


def open_tile(tree: Hierarchy, position: int, tile: Click) -> None:
    """The open node's own tile leads back up."""
    is_top = tile["id"] == str(position) and fork_at(tree, position) == position
    node = max(tree.parents[position], 0) if is_top else int(tile["id"].removesuffix(REST))
    choices.choose(NODE, tree.ids[node])
