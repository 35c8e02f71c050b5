"""Makes the manual's pictures again, from the code on its pages: `python -m docs.pictures.draw`."""

import doctest
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from docs.pictures.ideas import curve_diagram, front_diagram, tree_diagram

PICTURES = Path(__file__).parent
# Opaque, for dark pages. With a fixed salt and no date, the same picture is the same file.
_STYLE: dict[Any, Any] = {
    "savefig.facecolor": "white",
    "svg.hashsalt": "hierviz",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def save(figure: Figure, name: str) -> None:
    figure.savefig(PICTURES / f"{name}.svg", metadata={"Date": None}, bbox_inches="tight", pad_inches=0.15)


def ideas() -> None:
    names: dict[str, Any] = {}
    exec(doctest.script_from_examples((PICTURES.parent / "ideas.md").read_text("utf-8")), names)
    save(tree_diagram(names["ev"]), "tree")
    save(front_diagram(names["ev"]), "front")
    save(curve_diagram(names["ev"], names["labels"]), "curve")


if __name__ == "__main__":
    with matplotlib.rc_context(_STYLE):
        ideas()
