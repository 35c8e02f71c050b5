"""The kinds of promise that the page offers, and the numbers that each asks for."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from hierviz.core.costs import OTHERS, Costs
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.ranks import nodes_by_rank
from hierviz.core.readout import BY_VALUE, USUAL_RULE
from hierviz.deployment import Target
from hierviz.errors import InputError, quoted
from hierviz.ui import choices, controls
from hierviz.ui.headings import bold

ANSWERED, ALL, RANKS, REVIEW, COSTS = "answered", "all", "ranks", "review", "costs"
_KIND, _TARGET = "deploy.promise", "deploy.target"
_KINDS = {
    ANSWERED: ("The answers given", "a share of the answers given is correct. The rest go to review."),
    ALL: ("All examples", "a share of all examples gets no wrong answer. Giving none is not wrong."),
    RANKS: ("Each rank", "each rank has its own share of correct answers, and its own threshold."),
    REVIEW: ("A review budget", "no more than a share of the examples goes unanswered."),
    COSTS: ("Value and costs", "nothing is promised. The answers are those worth the most to you."),
}
_MOST_AMOUNT = 1e9


@dataclass(frozen=True)
class Wish:
    kind: str
    share: float = 0.95
    """To be correct or, for a budget, to be reviewed."""
    targets: dict[str, Target] = field(default_factory=dict)
    today: dict[str, float] = field(default_factory=dict)
    """The thresholds that the user has now, by rank."""
    costs: Costs | None = None
    way: str | None = None
    """The rule to ship for the costs, if not the best."""


def choose_wish() -> Wish:
    """With its one share, where it has one."""
    # A link with a target and no kind is from when a target could only be of all examples.
    if choices.came_in_link(_TARGET) and choices.chosen(_KIND) is None:
        choices.choose(_KIND, ALL)
    explained = "\n".join(f"- **{title}**: {words}" for title, words in _KINDS.values())
    titles = {kind: title for kind, (title, _) in _KINDS.items()}
    kind = controls.select("Promise about", _KIND, titles, help=explained, width=170)
    if kind == REVIEW:
        return Wish(kind, controls.percent("We can review, %", "deploy.review", 30.0, 0.01, 99.0, width=130))
    if kind in (ANSWERED, ALL):
        return Wish(kind, controls.percent("Correct, %", _TARGET, 95.0, 1.0, 99.99, width=130))
    return Wish(kind)


def completed(wish: Wish, tree: Hierarchy) -> Wish:
    """Asks for what needs rows of its own. All are drawn before any is judged, so that it can be mended."""
    if wish.kind == RANKS:
        return _choose_targets(tree)
    return _choose_costs(tree) if wish.kind == COSTS else wish


def _choose_ranks(label: str, name: str, tree: Hierarchy, default: list[str]) -> list[str]:
    """Finest first."""
    offered = {rank: rank for rank in ["leaves", *reversed(nodes_by_rank(tree))]}
    return controls.select_several(label, name, offered, default, width=360)


def _finest_ranks(tree: Hierarchy) -> list[str]:
    """The leaves, by the name of their rank if they are just that, and the rank of most of their parents."""
    by_rank = nodes_by_rank(tree)
    own = [rank for rank, nodes in by_rank.items() if any(tree.ranks) and np.array_equal(nodes, tree.leaves)]
    parents = tree.parents[tree.leaves]
    counts = {rank: int(np.isin(parents, nodes).sum()) for rank, nodes in by_rank.items()}
    above = max(counts, key=counts.__getitem__)
    return [*(own or ["leaves"]), *([above] if counts[above] else [])]


def _row(title: str) -> st.delta_generator.DeltaGenerator:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    row.markdown(bold(title), width=130)
    return row


def _choose_targets(tree: Hierarchy) -> Wish:
    typed = {}
    with st.container(border=True):
        for rank in _choose_ranks("Ranks that may answer", "deploy.ranks", tree, _finest_ranks(tree)):
            with _row(rank):
                share = controls.percent("Correct, %", f"tier.target.{rank}", 90.0, 1.0, 99.99, width=130)
                today = controls.text(
                    "Your threshold today", f"tier.today.{rank}", placeholder="Such as 0.8", width=160
                )
                subtrees = controls.text(
                    "Subtrees with their own target",
                    f"tier.subtrees.{rank}",
                    placeholder="Such as bird = 99; cat = 80",
                    width=280,
                )
                each_class = controls.switch(
                    "Each class", f"tier.each.{rank}", help="A promise for each class. Rare ones are pooled."
                )
            typed[rank] = share, today, subtrees, each_class
    if not typed:
        raise InputError("Choose one or more ranks that may answer.")
    targets, thresholds = {}, {}
    for rank, (share, today, subtrees, each_class) in typed.items():
        shares = {node: controls.as_share(one) for node, (one,) in _entries(subtrees, "bird = 99").items()}
        targets[rank] = Target(share, shares, each_class)
        if today.strip():
            thresholds[rank] = _number(today)
    return Wish(RANKS, targets=targets, today=thresholds)


def _choose_costs(tree: Hierarchy) -> Wish:
    def amount(label: str, name: str, default: float) -> float:
        return controls.number(label, name, default, 0.0, _MOST_AMOUNT, step=1.0, format="%g", width=170)

    values, costs = {}, {}
    with st.container(border=True):
        with st.container(horizontal=True):
            ways = {"": "The best way", USUAL_RULE: "A threshold", BY_VALUE: "Expected value"}
            way = controls.select("Ship", "price.way", ways, width=150)
            ranks = _choose_ranks("Ranks with their own price", "price.ranks", tree, _finest_ranks(tree))
            review = amount("A review costs", "price.review", 1.0)
            nodes = controls.text(
                "Nodes with their own value and cost",
                "price.nodes",
                placeholder="Such as owl = 10 50; cat = 2 5",
                width=250,
            )
        for place, rank in enumerate([*ranks, OTHERS]):
            with _row("Any other answer" if rank == OTHERS else rank):
                usual = 1.0 if rank == OTHERS else 10 / 2**place
                values[rank] = amount("Worth, if correct", f"price.value.{rank}", usual)
                costs[rank] = amount("Costs, if wrong", f"price.cost.{rank}", 20.0)
    for node, (value, cost) in _entries(nodes, "owl = 10 50").items():
        values[node], costs[node] = value, cost
    return Wish(COSTS, costs=Costs(values, costs, review), way=way or None)


def _entries(text: str, example: str) -> dict[str, list[float]]:
    """Names, each with as many numbers as the example has.

    >>> _entries("bird = 99%; a=b = 80.5;", "bird = 99")
    {'bird': [99.0], 'a=b': [80.5]}
    """
    entries = {}
    for entry in filter(str.strip, text.split(";")):
        name, _, numbers = entry.rpartition("=")
        words = numbers.replace("%", " ").split()
        if not name.strip() or len(words) != len(example.split()) - 2:
            raise InputError(f"{quoted(entry.strip())} is not in the form {quoted(example)}.")
        if name.strip() in entries:
            raise InputError(f"{quoted(name.strip())} is there twice. Keep one.")
        entries[name.strip()] = list(map(_number, words))
    return entries


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(text)
    raise InputError(f"{quoted(text.strip())} is not a number. Write one such as 0.8, with a point.")
