"""The axes to draw on: the user's own, or new ones in their empty figure."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine

from hierviz.errors import InputError, counted, warn_of
from hierviz.plots.drawing import Drawing
from hierviz.plots.on_paper.lettering import POINTS_TO_AN_INCH
from hierviz.plots.on_paper.space import in_points, is_within

# In units of the font's size.
_NARROWEST, _NARROWEST_MULTIPLE, _LOWEST, _HIGHEST, _TOO_LOW = 20, 13, 9, 24, 5
_ASPECT = 0.72
_PAIR_WIDTHS = 3, 2


@dataclass(frozen=True)
class Sheet:
    figure: Figure
    axes: list[Axes]
    rows: int | None = None
    """Of panels that we added. The figure's height is then ours to choose."""

    def lay_out(self) -> None:
        figure, engine = self.figure, self.figure.get_layout_engine()
        if engine is not None and self.rows:
            # From a height with room to spare, as a layout that has too little gives up.
            figure.set_figheight(figure.get_figheight() + _spare_inches(self.axes))
            for _ in range(2):
                engine.execute(figure)
                box, letter = self.axes[0].bbox, rcParams["font.size"] / POINTS_TO_AN_INCH
                wanted = np.clip(_ASPECT * box.width / figure.dpi, _LOWEST * letter, _HIGHEST * letter)
                figure.set_figheight(figure.get_figheight() + self.rows * (wanted - box.height / figure.dpi))
        if engine is not None:
            engine.execute(figure)
        if self._may_move_axes() and self._is_cut_off():
            figure.tight_layout(pad=0.4)

    def check_room(self) -> None:
        lowest = min(in_points(axes, axes.bbox.height) for axes in self.axes)
        if lowest < _TOO_LOW * rcParams["font.size"] or (self._is_alone() and self._is_cut_off()):
            cure = "Make it taller or its fonts smaller, or give the empty figure as `ax`, to have it sized."
            warn_of([f"The figure has too little room for its panels and legend. {cure}"])

    def _is_alone(self) -> bool:
        return set(self.figure.axes) == set(self.axes)

    def _may_move_axes(self) -> bool:
        """Only where nothing else lays the figure out, and nothing else is in it."""
        engine = self.figure.get_layout_engine()
        is_laid_out = engine is not None and not isinstance(engine, PlaceHolderLayoutEngine)
        return not is_laid_out and self._is_alone() and all(axes.get_subplotspec() for axes in self.axes)

    def _is_cut_off(self) -> bool:
        page = self.figure.bbox.padded(1)
        boxes = filter(None, (axes.get_tightbbox() for axes in self.axes))
        return not all(is_within(box, page) for box in boxes)


def sheet_for(drawing: Drawing, ax: object) -> Sheet:
    if isinstance(ax, Figure):
        return _new_sheet(drawing, ax)
    given: list[Any] = list(np.ravel(np.array(list(ax), dtype=object))) if isinstance(ax, Iterable) else [ax]
    if not all(isinstance(axes, Axes) for axes in given):
        raise InputError(
            "`ax` takes matplotlib's axes, as from `plt.subplots()`, or an empty `plt.figure()`."
        )
    needed = len(drawing.panels)
    if len(given) != needed:
        has_several_metrics = drawing.arrangement == "grid" and not drawing.has_one_scale
        raise InputError(
            f"This figure has {counted(needed, 'panel')}, and `ax` has axes for {len(given)}. "
            f"Give axes for each panel, as from `plt.subplots(1, {needed})`, or an empty `plt.figure()`."
            + (' For one panel, give a `y`, such as "correct".' if has_several_metrics else "")
        )
    figure, *others = {axes.get_figure(root=True) for axes in given}
    if others or len(set(given)) < needed:
        raise InputError("Give each panel axes of its own, all in one figure.")
    return Sheet(figure, given)


def _new_sheet(drawing: Drawing, figure: Figure) -> Sheet:
    if figure.axes:
        raise InputError("That figure has axes already. Give those to draw on as `ax`, or an empty figure.")
    figure.set_layout_engine("constrained")
    count = len(drawing.panels)
    if drawing.arrangement == "pairs":
        grid = figure.subplots(drawing.rows, 2, squeeze=False, width_ratios=_PAIR_WIDTHS)
        return Sheet(figure, list(grid.flat), drawing.rows)

    letters = figure.get_figwidth() * POINTS_TO_AN_INCH / rcParams["font.size"]
    rows = ceil(count / max(letters // (_NARROWEST if drawing.has_legend else _NARROWEST_MULTIPLE), 1))
    columns = ceil(count / rows)
    every = list(
        figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=drawing.has_one_scale).flat
    )
    for unused in every[count:]:
        unused.remove()
    for lowest in every[count - columns : count]:
        lowest.tick_params(labelbottom=True)
    return Sheet(figure, every[:count], rows)


def _spare_inches(every: list[Axes]) -> float:
    """As much as all the panels take now, with their titles and legends."""
    boxes = [(axes.get_tightbbox(), axes.figure.dpi) for axes in every]
    return sum(box.height / dpi for box, dpi in boxes if box) + len(every)
