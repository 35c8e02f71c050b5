"""A drawing's parts as matplotlib's artists.

Grey loses the colours, and dashes already mean τ < 0.5. So each series has a symbol: hollow along its lines,
and filled where a point is a result in itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_hex, to_rgb
from matplotlib.lines import Line2D

from hierviz.errors import InputError, quoted
from hierviz.evaluation.wording import threshold_text
from hierviz.plots.drawing import MEANINGS, Band, Dots, Drawing, Line, Marks, Meaning, Panel, Series
from hierviz.plots.on_paper.lettering import as_label, written
from hierviz.plots.style import GOLDEN_TURN, NEUTRAL, colours_other_than

# A star is kept for the best.
_SYMBOLS = ("o", "s", "^", "D", "v", "x", "<", "P", ">", "d", "p", "1", "h", "2")
# These have no inside to fill, so a result takes the same shape in a heavier stroke.
_STROKES = {"x", "1", "2"}
_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
# As shares of the diagonal of the axes. Each series starts elsewhere, so that symbols don't pile up.
_SYMBOL_GAP = 0.22
# As shares of the user's line width and marker size, which are meant for a few lines in a large figure.
_LINE, _SMALL, _LARGE = 0.65, 0.62, 0.85
# The outline of a symbol is darker than its line, as the palest colours fade in grey.
_OUTLINE_SHADE = 0.65
_INK, _FAINT = "#222222", "#999999"


class LegendEntry(NamedTuple):
    handle: Artist
    text: str
    is_label: bool = False
    """It is an artist's own label, in which matplotlib reads maths."""


def in_unused_colours(drawing: Drawing, every: Sequence[Axes]) -> Drawing:
    """For axes that have lines already, as from an earlier call."""
    taken = {to_hex(line.get_color()).upper() for axes in every for line in axes.lines}
    own = dict.fromkeys(part.series for part in drawing.parts())
    unused = colours_other_than(taken | {series.colour for series in own})
    clashing = (series for series in own if series.has_default_colour and series.colour in taken)
    changed = {series: replace(series, colour=next(unused)) for series in clashing}

    def recoloured(panel: Panel) -> Panel:
        parts = (replace(part, series=changed.get(part.series, part.series)) for part in panel.parts)
        return replace(panel, parts=tuple(parts))

    return replace(drawing, panels=tuple(map(recoloured, drawing.panels)))


class Artists:
    """Draws the parts, and keeps what a legend needs."""

    def __init__(self, drawing: Drawing, every: Sequence[Axes]) -> None:
        for colour in {part.series.colour for part in drawing.parts()}:
            if not is_color_like(colour):
                raise InputError(f"matplotlib has no colour {quoted(colour)}. Give one such as '#0072B2'.")
        self._drawing, self._handles = drawing, dict[Line | Dots, Line2D]()
        earlier = zip(*every[0].get_legend_handles_labels(), strict=True)
        self._earlier = [LegendEntry(handle, label, is_label=True) for handle, label in earlier]
        for panel, axes in zip(drawing.panels, every, strict=True):
            for part in panel.parts:
                match part:
                    case Line():
                        self._handles[part] = self._line(axes, part)
                    case Dots():
                        self._handles[part] = self._dots(axes, part)
                    case Marks():
                        self._marks(axes, part)
                    case Band():
                        look: dict[str, Any] = {"color": part.series.colour, "alpha": 0.18, "linewidth": 0}
                        axes.fill_between(part.x, part.low, part.high, **look)

    def entries(self, panel: int) -> list[LegendEntry]:
        """What the user drew there before, then each series, and then a key to dashes and marks."""
        parts = self._drawing.legend(panel)
        texts = written([part.series.name for part in parts])
        own = [LegendEntry(self._handles[part], text) for part, text in zip(parts, texts, strict=True)]
        for handle, text, _ in own:
            handle.set_label(as_label(text))
        return own if panel else [*self._earlier, *own, *self._key()]

    def _key(self) -> list[LegendEntry]:
        key = []
        if any(
            isinstance(part, Line) and part.is_below_majority and len(part.points) > 1
            for part in self._drawing.parts()
        ):
            key.append(
                LegendEntry(Line2D([], [], color=NEUTRAL, linestyle="--", linewidth=_width()), "τ < 0.5")
            )
        faint = (part for part in self._drawing.parts() if isinstance(part, Line | Dots) and part.is_faint)
        baseline = next(faint, None)
        if baseline and not self._drawing.has_legend:
            key.append(LegendEntry(self._handles[baseline], written([baseline.series.name])[0]))
        for meaning in self._drawing.meanings():
            key.append(LegendEntry(Line2D([], [], **_mark(meaning, "o", NEUTRAL)), self._words_for(meaning)))
        return key

    def _words_for(self, meaning: Meaning) -> str:
        """Paper has no pointer to tell the chosen threshold, so the key does, if the runs share one."""
        marks = (mark for part in self._drawing.parts() if isinstance(part, Marks) for mark in part.marks)
        thresholds = {mark.threshold or 0 for mark in marks if mark.meaning == meaning}
        if meaning == "chosen" and len(thresholds) == 1:
            return f"τ = {threshold_text(*thresholds)}"
        return "Filled: most confident leaf" if meaning == "leaf" else MEANINGS[meaning]

    def _symbol(self, series: Series) -> str:
        return _SYMBOLS[(series.number + len(self._earlier)) % len(_SYMBOLS)]

    def _line(self, axes: Axes, line: Line) -> Line2D:
        series = line.series
        look: dict[str, Any] = {"color": series.colour, "linewidth": _width(), "marker": "none"}
        if line.is_faint:
            look |= {"color": _FAINT, "linewidth": _width() / 2}
        elif line.is_bold:
            look |= {"linewidth": 2.2 * _width(), "zorder": 2.5}
        elif line.has_dots:
            look |= _filled(self._symbol(series), series.colour) | {"markersize": _size(_SMALL)}
        elif not self._drawing.has_legend:
            look["linewidth"] *= 1.4
        elif series.is_listed:
            look |= _hollow(self._symbol(series), series.colour)
            look["markevery"] = ((series.number * GOLDEN_TURN + 0.3) % 1 * _SYMBOL_GAP, _SYMBOL_GAP)
        look["linestyle"] = "--" if line.is_below_majority else _DASHES[line.dash]
        return axes.plot(line.points[:, 0], line.points[:, 1], **look)[0]

    def _dots(self, axes: Axes, dots: Dots) -> Line2D:
        colour = _FAINT if dots.is_faint else dots.series.colour
        if dots.interval:
            ends: dict[str, Any] = {"marker": "_", "markersize": _size(_LARGE), "markeredgewidth": _width()}
            axes.plot(dots.points[[0, 0], 0], dots.interval, "-", color=colour, linewidth=_width(), **ends)
        symbol = self._symbol(dots.series) if dots.series.is_listed else "."
        return axes.plot(dots.points[:, 0], dots.points[:, 1], **_filled(symbol, colour))[0]

    def _marks(self, axes: Axes, part: Marks) -> None:
        for meaning, (x, y), _ in part.marks:
            axes.plot([x], [y], **_mark(meaning, self._symbol(part.series), part.series.colour))


def _width() -> float:
    return float(_LINE * rcParams["lines.linewidth"])


def _size(share: float) -> float:
    return float(share * rcParams["lines.markersize"])


def _hollow(symbol: str, colour: str) -> dict[str, Any]:
    return {
        "marker": symbol,
        "markersize": _size(_SMALL) * (1.4 if symbol in "12" else 1),
        "markerfacecolor": "white",
        "markeredgecolor": tuple(_OUTLINE_SHADE * channel for channel in to_rgb(colour)),
        "markeredgewidth": 0.7 * _width(),
    }


def _filled(symbol: str, colour: str) -> dict[str, Any]:
    look = {"marker": symbol, "markersize": _size(_LARGE) * (1.3 if symbol in "12" else 1), "color": colour}
    if symbol in _STROKES:
        return look | {"linestyle": "none", "markeredgewidth": 1.7 * _width(), "zorder": 3}
    return look | {
        "linestyle": "none",
        "markeredgecolor": _INK,
        "markeredgewidth": 0.3 * _width(),
        "zorder": 3,
    }


def _mark(meaning: Meaning, symbol: str, colour: str) -> dict[str, Any]:
    outline = {"linestyle": "none", "markerfacecolor": "none", "markeredgewidth": 0.8 * _width(), "zorder": 4}
    match meaning:
        case "leaf":
            return _filled(symbol, colour)
        case "majority":
            return outline | {
                "marker": "|",
                "markersize": _size(1.1),
                "color": colour,
                "markeredgewidth": _width(),
            }
        case "chosen":
            return outline | {"marker": "o", "markersize": _size(1.3), "color": colour}
        case "best":
            return outline | {"marker": "*", "markersize": _size(2.2), "color": _INK, "clip_on": False}
