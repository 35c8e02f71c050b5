"""The axes to draw on: the user's own, or new ones in their empty figure."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from math import ceil
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.transforms import Bbox

from hierviz.errors import InputError, counted, quoted, warn_of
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
        if self._may_move_axes() and self._is_crowded():
            figure.tight_layout(pad=0.4)

    def check_room(self) -> None:
        lowest = min(in_points(axes, axes.bbox.height) for axes in self.axes)
        if lowest < _TOO_LOW * rcParams["font.size"] or self._is_crowded():
            cure = "Make it larger or its fonts smaller, or give an empty figure as `ax`, to have it sized."
            if not (self._has_engine() or self._may_move_axes()):
                cure = 'Make it with layout="constrained", as in `plt.subplots(1, 2, layout="constrained")`.'
            warn_of([f"The figure has too little room for its panels, titles and legend. {cure}"])

    def _has_engine(self) -> bool:
        return not isinstance(self.figure.get_layout_engine(), PlaceHolderLayoutEngine | None)

    def _may_move_axes(self) -> bool:
        """Only where nothing else lays the figure out, and nothing else is in it."""
        is_alone = set(self.figure.axes) == set(self.axes)
        return not self._has_engine() and is_alone and all(axes.get_subplotspec() for axes in self.axes)

    def _is_crowded(self) -> bool:
        """A panel's text is cut off by the page, or runs into another panel."""
        page = self.figure.bbox.padded(1)
        if not all(is_within(box, page) for box in filter(None, (one.get_tightbbox() for one in self.axes))):
            return True
        # Each frame with its numbers and titles.
        taken = {
            axes: box.padded(-1)
            for axes in self.figure.axes
            if axes.axison and (box := axes.get_tightbbox(bbox_extra_artists=[], for_layout_only=True))
        }
        return any(
            text.overlaps(taken[other])
            for one in taken
            for text in _titles_and_legend(one)
            for other in taken
            # A twin or an inset is meant to overlap.
            if (one in self.axes or other in self.axes) and not one.bbox.fully_overlaps(other.bbox)
        )


def _titles_and_legend(axes: Axes) -> list[Bbox]:
    titles = [ruler.label for ruler in (axes.xaxis, axes.yaxis) if ruler.get_label_text()]
    return [text.get_window_extent() for text in (*titles, axes.get_legend()) if text]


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
    _check_units(drawing, given)
    return Sheet(figure, given)


def _check_units(drawing: Drawing, every: list[Axes]) -> None:
    """Shared axes have one set of numbers, so a distance of 2 would read as 200%."""
    for (panel, axes), (other, beside) in combinations(zip(drawing.panels, every, strict=True), 2):
        for option, shared, one, two in (
            ("sharex", axes.get_shared_x_axes(), panel.x, other.x),
            ("sharey", axes.get_shared_y_axes(), panel.y, other.y),
        ):
            if shared.joined(axes, beside) and one.is_fraction != two.is_fraction:
                raise InputError(
                    f"{quoted(one.title)} and {quoted(two.title)} can't share an axis, as only one is in "
                    f"percent. Make the axes without `{option}`."
                )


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
