"""Times the dashboard in Chromium, from the user's input to the frame that shows its result.

python -m benchmarks.dashboard [--folder DIR]

It runs on the demo and then, given the folder that `benchmarks.many_runs` filled, with its 40 runs on show.
Each repeat asks for something new, so that no answer is one that was remembered.
"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page

from benchmarks.serving import chromium, new_page, running_server, settle
from hierviz import Project
from hierviz.project.locations import shipped_demo

REPEATS = 5
_DISCS, _FIGURES, _LINES = ".hv-discs", ".hv-figures tbody", ".scatterlayer"
# Only words, lines and positions count as a change, and not a hover or the dimming of stale parts.
# The clock starts at the event's own time. A message posted during a frame arrives once it is painted.
_WATCH = """([type, selectors]) => {
    const shape = (part) => part.getAttribute("d") ?? part.style.translate;
    const shown = (node) => node && node.textContent + [...node.querySelectorAll("path, i")].map(shape);
    const read = () => selectors.map((selector) => shown(document.querySelector(selector)));
    const before = read();
    window.painted = new Promise((resolve, reject) => addEventListener(type, (event) => {
        setTimeout(() => reject(new Error(`No change in ${selectors}`)), 60000);
        const check = () => {
            const hasChanged = read().every((now, place) => now && now !== before[place]);
            if (!hasChanged) return requestAnimationFrame(check);
            const channel = new MessageChannel();
            channel.port1.onmessage = () => resolve(performance.now() - event.timeStamp);
            channel.port2.postMessage(0);
        };
        requestAnimationFrame(check);
    }, {once: true, capture: true}));
}"""

Timing = tuple[str, list[float]]


def milliseconds(page: Page, event: str, act: Callable[[], None], *changing: str) -> float:
    """Until all that `changing` selects has changed."""
    page.evaluate(_WATCH, [event, changing])
    act()
    return float(page.evaluate("window.painted"))


def clicking(page: Page, target: Locator, *changing: str) -> float:
    target.hover()
    page.mouse.down()
    taken = milliseconds(page, "pointerup", page.mouse.up, *changing)
    settle(page)
    return taken


def choosing(page: Page, label: str, option: int, *changing: str) -> float:
    page.get_by_role("combobox", name=re.compile(rf"\b{label}$")).click()
    return clicking(page, page.get_by_role("option", selected=False).nth(option), *changing)


def dragging(page: Page, handle: Locator, start: float, step: float) -> list[float]:
    box = handle.bounding_box()
    assert box is not None
    x, y = box["x"] + start * box["width"], box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    moves = (partial(page.mouse.move, x + step * count, y) for count in range(1, 2 * REPEATS + 1))
    taken = [milliseconds(page, "pointermove", move, _DISCS, _FIGURES) for move in moves]
    page.mouse.up()
    settle(page)
    return taken


def removing_a_run(page: Page) -> float:
    # Pressing the mouse may scroll the sidebar, which moves the button from under it.
    button = page.locator("[data-testid=stSidebar] [data-tag] button").last
    taken = milliseconds(page, "click", partial(button.dispatch_event, "click"), _LINES, _FIGURES)
    settle(page)
    return taken


def on_curves(page: Page) -> Iterator[Timing]:
    slider = page.get_by_role("slider")
    yield "threshold, along a curve", dragging(page, page.locator(".hv-discs .hv-current"), 0.5, -8)
    yield "threshold, on the slider", dragging(page, slider, 0.8, -12)
    slider.focus()
    press = partial(page.keyboard.press, "ArrowLeft")
    yield (
        "threshold, by a key",
        [milliseconds(page, "keydown", press, _DISCS, _FIGURES) for _ in range(REPEATS)],
    )
    settle(page)
    yield "metric", [choosing(page, "Vertical axis", n, _LINES, _FIGURES) for n in range(REPEATS)]
    yield "run to look into", [choosing(page, "Look into", n, ".hv-cards") for n in range(REPEATS)]
    yield "set of runs", [removing_a_run(page) for _ in range(3)]


def on_examples(page: Page) -> Iterator[Timing]:
    rows, changing = page.locator(".st-key-examples tbody tr"), (".st-key-ladder tbody", _LINES)
    yield "example", [clicking(page, rows.nth(1 + n), *changing) for n in range(REPEATS)]
    yield "run, on Examples", [choosing(page, "Run", n, *changing) for n in range(REPEATS)]


def on_hierarchy(page: Page) -> Iterator[Timing]:
    changing = ".treemaplayer", ".st-key-heading"
    yield "metric, on Hierarchy", [choosing(page, "Colour by", n, *changing) for n in range(REPEATS)]
    yield "run, on Hierarchy", [choosing(page, "Run", n, *changing) for n in range(REPEATS)]

    def opening(row: int) -> float:
        taken = clicking(page, page.locator(".st-key-worst tbody tr").nth(row), *changing)
        page.go_back()
        settle(page)
        return taken

    yield "subtree", [opening(row) for row in range(REPEATS)]


def measure(project: Path | None) -> None:
    runs = list(Project(project or shipped_demo()).runs)
    print(f"\n{len(runs)} runs\n\n| a new | median, ms | slowest, ms | times the first |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_server(Path(scratch), *filter(None, [project])) as url,
        chromium() as browser,
    ):
        page, first = new_page(browser), None
        page.set_default_timeout(600_000)
        for path, timings in (("", on_curves), ("examples", on_examples), ("hierarchy", on_hierarchy)):
            page.goto(f"{url}/{path}?{urlencode({'runs': runs}, doseq=True)}")
            page.wait_for_selector(".js-plotly-plot")
            settle(page)
            for title, times in timings(page):
                first = first or median(times)
                print(
                    f"| {title} | {median(times):.0f} | {max(times):.0f} | {median(times) / first:.1f} |",
                    flush=True,
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="the project of benchmarks.many_runs")
    folder = parser.parse_args().folder
    measure(None)
    if folder is not None:
        measure(folder.resolve())


if __name__ == "__main__":
    main()
