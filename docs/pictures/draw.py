"""Makes the manual's pictures again, from the code on its pages.

Run `python -m docs.pictures.draw`, or name some pages after that. The screenshots need Chromium.
"""

import doctest
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import Page

from benchmarks.serving import chromium, new_page, running_server, settle
from docs.pictures.ideas import curve_diagram, front_diagram, tree_diagram
from docs.tutorials.follow import Tutorial

PICTURES = Path(__file__).parent
# Opaque, for dark pages. With a fixed salt and no date, the same picture is the same file.
_STYLE: dict[Any, Any] = {"savefig.facecolor": "white", "svg.hashsalt": "hierviz"}


def save(figure: Figure, name: str) -> None:
    figure.savefig(PICTURES / f"{name}.svg", metadata={"Date": None}, bbox_inches="tight", pad_inches=0.15)


@matplotlib.rc_context({"axes.spines.top": False, "axes.spines.right": False})
def ideas() -> None:
    names: dict[str, Any] = {}
    exec(doctest.script_from_examples((PICTURES.parent / "ideas.md").read_text("utf-8")), names)
    save(tree_diagram(names["ev"]), "tree")
    save(front_diagram(names["ev"]), "front")
    save(curve_diagram(names["ev"], names["labels"]), "curve")


@contextmanager
def dashboard_of(tutorial: Tutorial, link: str) -> Iterator[Page]:
    """Follows the tutorial and opens one page of its dashboard. Afterwards it saves what that shows."""
    with TemporaryDirectory() as folder, chdir(folder):
        tutorial.follow()
        with running_server(Path(folder), *tutorial.served) as url, chromium() as browser:
            page = new_page(browser)
            page.set_default_timeout(120_000)
            page.goto(url)
            page.get_by_role("link", name=link).first.click()
            settle(page)
            yield page
            page.mouse.move(0, 0)
            settle(page)
            screenshot = Image.open(BytesIO(page.screenshot())).convert("RGB")
    screenshot.quantize(256, Image.Quantize.FASTOCTREE).save(PICTURES / f"{tutorial.name}.png", optimize=True)


def text_classifier() -> None:
    with dashboard_of(Tutorial("text-classifier"), "Examples") as page:
        page.locator(".st-key-examples tbody tr").nth(2).click()


def wildlife() -> None:
    with dashboard_of(Tutorial("wildlife"), "Deploy") as page:
        page.get_by_role("combobox", name="Promise about").click()
        page.get_by_role("option", name="Each rank").click()
        page.get_by_text("Ranks that may answer").wait_for()
        settle(page)
        target = page.get_by_label("Correct, %").first
        target.fill("95")
        target.press("Enter")


def new_loss() -> None:
    tutorial = Tutorial("new-loss")
    with dashboard_of(tutorial, "Compare") as page:
        page.get_by_text("significant").first.wait_for()
    save(tutorial.names["figure"], "new-loss")


PAGES = {"ideas": ideas, "text-classifier": text_classifier, "wildlife": wildlife, "new-loss": new_loss}

if __name__ == "__main__":
    with matplotlib.rc_context(_STYLE):
        for name in sys.argv[1:] or PAGES:
            PAGES[name]()
