"""The diagrams of docs/ideas.md, from the evaluation that the page makes."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hierviz import Evaluation, inspection

_BLUE, _GREY, _RED = "#0072B2", "#666666", "#D55E00"
_FILLS: dict[Hashable, str] = {
    "exact": "#8FC4E8",
    "coarser": "#D3E8F6",
    "root": "#E4E4E4",
    "wrong": "#F4B993",
}


def tree_diagram(ev: Evaluation) -> Figure:
    tree, figure = ev.tree, Figure((6, 2.5), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-1.3, 3.5), ylim=(2.4, -0.4))
    axes.set_axis_off()
    places = [
        np.mean([place for place, leaf in enumerate(tree.leaves) if node in tree.lineage(leaf)])
        for node in range(len(tree))
    ]
    nodes = inspection.example_nodes(ev, 0).set_index("name")
    for node, name in enumerate(tree.names):
        edge = tree.lineage(node)[-2:]
        axes.plot(np.take(places, edge), tree.depths[edge], color=_GREY)
        box = {"boxstyle": "round,pad=0.4", "facecolor": _FILLS["coarser"], "edgecolor": "none"}
        words = f"{name}\n{nodes['confidence'][name]:.2g}"
        axes.text(float(places[node]), tree.depths[node], words, ha="center", va="center", bbox=box)
    for depth, bits in set(zip(tree.depths, tree.information, strict=True)):
        axes.text(-1.2, depth, f"{bits:g} bit" if bits == 1 else f"{bits:g} bits", va="center", color=_GREY)
    return figure


def front_diagram(ev: Evaluation, threshold: float = 0.75) -> Figure:
    figure = Figure((6, 3), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-0.1, 2.4), ylim=(-0.05, 1.12), xticks=[0, 1, 2])
    axes.set(xlabel="Information (bits)", ylabel="Confidence")
    front = ev.front(0)
    axes.step(front["information"], front["confidence"], where="pre", color=_BLUE)
    for node in inspection.example_nodes(ev, 0).to_dict("records"):
        place, colour = (node["information"], node["confidence"]), _BLUE if node["on_front"] else _GREY
        axes.plot(*place, "o", color=colour, markersize=8 if node["on_front"] else 4)
        rise = 4 if node["confidence"] > 0.05 else -4
        axes.annotate(node["name"], place, (7, rise), textcoords="offset points", color=colour)
    answer = ev.tree.names[ev.tree.index(ev.predict(threshold)[0])]
    axes.axhline(threshold, color=_RED, linestyle="--", linewidth=1)
    axes.text(2.38, threshold + 0.02, f"At τ = {threshold}, the answer is “{answer}”", ha="right", color=_RED)
    return figure


def curve_diagram(ev: Evaluation, labels: list[str]) -> Figure:
    figure = Figure((8.4, 3.1), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    _draw_answers(left, ev, labels)
    _draw_curve(right, ev)
    return figure


def _draw_answers(axes: Axes, ev: Evaluation, labels: list[str]) -> None:
    lowest = 0.5
    for example in range(len(ev)):
        for rung in inspection.ladder(ev, example).to_dict("records"):
            low, high = max(rung["low"], lowest), rung["high"]
            axes.barh(example, high - low, 0.6, low, color=_FILLS[rung["outcome"]], zorder=2)
            outcome, name = rung["outcome"], rung["name"]
            words = {"root": "no\nanswer", "wrong": f"{name}, wrong"}.get(outcome, name)
            size = 7 if outcome == "root" else None
            axes.text((low + high) / 2, example, words, ha="center", va="center", fontsize=size)
    for step, threshold in enumerate(ev.curve().ceilings[1:], 1):
        axes.axvline(threshold, color=_GREY, linestyle=":", linewidth=1, zorder=1)
        axes.text(threshold, -0.65, str(step), ha="center", color=_BLUE, weight="bold")
    axes.set(xlim=(1, lowest), ylim=(len(ev) - 0.5, -0.6), xlabel="Threshold, falling")
    axes.set_yticks(range(len(ev)), [f"The {label}" for label in labels])
    axes.tick_params(axis="y", length=0)


def _draw_curve(axes: Axes, ev: Evaluation) -> None:
    curve, summary = ev.curve(), ev.summary()
    axes.fill_between(curve.x, curve.y, step="pre", color=_FILLS["coarser"])
    axes.plot(curve.x, curve.y, "o-", color=_BLUE, markersize=5, clip_on=False)
    for step in range(1, len(curve.x)):
        place = curve.x[step], curve.y[step]
        axes.annotate(str(step), place, (3, 5), textcoords="offset points", color=_BLUE, weight="bold")
    axes.text(0.33, 0.6, f"AC = {summary['AC']:.2f}", ha="center")
    arrow = {"arrowstyle": "->", "color": _RED}
    recall = summary["R@95C"]
    axes.annotate(
        f"R@95C = {recall:.2f}", (recall, 0), (recall, 0.2), ha="right", color=_RED, arrowprops=arrow
    )
    axes.set(xlim=(0, 1), ylim=(0, 1.12), xlabel="Recall", ylabel="Correct")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
