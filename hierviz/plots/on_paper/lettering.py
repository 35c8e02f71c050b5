"""Users' text for matplotlib: kept as text, wrapped by measure, and in fonts that have its letters."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from hierviz.io.latex_text import NOT_IN_A_NUMBER, escaped, settable, tidied
from hierviz.plots.drawing import Name
from hierviz.plots.style import shortened

POINTS_TO_AN_INCH = 72
# Hinting widens text on a screen.
_SLACK = 1.04
_LONGEST = 100
# From the best place to end a line to the worst.
_BREAKS = (rf"(?<=[\s_/,-])(?![\s_/,]|= )(?<! = ){NOT_IN_A_NUMBER}", NOT_IN_A_NUMBER, "")


class Lettering:
    """For some texts that are set alike."""

    def __init__(self, size: float | str, *texts: str, weight: str = "normal") -> None:
        self.font = FontProperties(family=_families_for("".join(texts)), size=size, weight=weight)
        self.size = self.font.get_size_in_points()

    def width(self, text: str) -> float:
        """In points."""
        widths = (
            text_to_path.get_text_width_height_descent(line, self.font, False)[0] for line in text.split("\n")
        )
        return _SLACK * max(widths)

    def wrapped(self, text: str, width: float) -> str:
        """Lines end after a space or a separator, but not within "α = 5" or "1,000", or else anywhere."""
        lines = [""]
        for piece in self._pieces(" ".join(text.split()), width, _BREAKS):
            if lines[-1] and self.width((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
        return "\n".join(line.strip() for line in lines)

    def _pieces(self, text: str, width: float, breaks: Sequence[str]) -> list[str]:
        if not breaks or self.width(text.rstrip()) <= width:
            return [text]
        parts = filter(None, re.split(breaks[0], text))
        return [piece for part in parts for piece in self._pieces(part, width, breaks[1:])]

    def properties(self, text: str) -> dict[str, Any]:
        """For a `Text` that shows just these letters: set by LaTeX, if that is asked for and has them."""
        if rcParams["text.usetex"] and settable(text) == tidied(text):
            return {"text": "\n".join(map(escaped, text.split("\n"))), "fontproperties": self.font}
        return {"text": text, "fontproperties": self.font, "parse_math": False, "usetex": False}


def written(names: Sequence[Name]) -> list[str]:
    """With their marks. Lines wrap on paper, so only a very long name loses its middle."""
    short = shortened((name.text for name in names), _LONGEST)
    return [short[name.text] + name.marks for name in names]


def as_label(text: str) -> str:
    """For a legend that the user makes, which would read maths and leave out what starts with "_"."""
    if rcParams["text.usetex"]:
        return escaped(settable(text))
    label = text.replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{label}" if label.startswith("_") else label


def _families_for(text: str) -> list[str]:
    own = list(rcParams["font.family"])
    fonts = [get_font(findfont(FontProperties(family=[family]))) for family in own]
    letters = (letter for letter in dict.fromkeys(text) if not letter.isspace())
    lacking = [letter for letter in letters if not any(font.get_char_index(ord(letter)) for font in fonts)]
    return list(dict.fromkeys([*own, *filter(None, map(_family_with, lacking))]))


@cache
def _family_with(letter: str) -> str | None:
    """matplotlib's own font if that will do. TrueType comes next, which embeds best."""
    regular = [
        font for font in fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name
    ]
    regular.sort(key=lambda font: (font.name != "DejaVu Sans", font.fname.endswith(".otf"), font.name))
    return next((font.name for font in regular if get_font(font.fname).get_char_index(ord(letter))), None)
