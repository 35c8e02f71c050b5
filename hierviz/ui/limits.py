"""Limiting the answers to some ranks or nodes, for every run and page."""

from dataclasses import dataclass

import streamlit as st

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.ranks import allowed_answers, nodes_by_rank
from hierviz.errors import counted
from hierviz.ui import choices
from hierviz.ui.messages import showing_errors

RANKS, NODES = "only.ranks", "only.nodes"


@dataclass(frozen=True)
class Limit:
    ids: tuple[str, ...]
    words: str


def choose_limit(tree: Hierarchy) -> Limit | None:
    with st.expander("Limit the answers", expanded=bool(choices.chosen(RANKS) or choices.chosen(NODES))):
        offered = {rank: rank for rank in nodes_by_rank(tree)}
        ranks = choices.select_several("To these ranks", RANKS, offered, [], placeholder="Any")
        typed = choices.text("And these nodes", NODES, lines=True, placeholder="A name or id on each line")
        nodes = [line.strip() for line in typed.splitlines() if line.strip()]
    with showing_errors("The answers are not limited"):
        if ranks or nodes:
            words = ", ".join([*ranks, counted(len(nodes), "named node")] if nodes else ranks)
            return Limit(tuple(allowed_answers(tree, ranks, nodes)), words)
    return None
