"""Limiting the answers to some ranks or nodes, for every run and page."""

from dataclasses import dataclass

import streamlit as st

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.ranks import allowed_answers, nodes_by_rank
from hierviz.errors import InputError, counted
from hierviz.ui import choices, controls
from hierviz.ui.messages import show_error

RANKS, NODES = "only.ranks", "only.nodes"


@dataclass(frozen=True)
class Limit:
    ids: tuple[str, ...]
    words: str


def choose_limit(tree: Hierarchy) -> Limit | None:
    """A mistake ends the page: figures for another limit than the one that was meant would look right."""
    is_set = bool(choices.chosen(RANKS) or choices.chosen(NODES))
    with st.sidebar.expander("Limit the answers", expanded=is_set):
        offered = {rank: rank for rank in nodes_by_rank(tree)}
        ranks = controls.select_several("To these ranks", RANKS, offered, [], placeholder="Any")
        nodes = controls.node_names("And these nodes", NODES)
        if not (ranks or nodes):
            return None
        try:
            ids = tuple(allowed_answers(tree, ranks, nodes))
        except InputError as error:
            show_error(error)
            raise InputError(f"{error} Correct that under “Limit the answers”, in the sidebar.") from None
    return Limit(ids, ", ".join([*ranks, counted(len(nodes), "named node")] if nodes else ranks))
