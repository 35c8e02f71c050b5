"""Times the way from typing `hierviz` to the demo's first curve in Chromium, against a bare Streamlit app.

python -m benchmarks.startup [--repeats 5]

The bare app has one Plotly chart. A first start has an empty data folder, so it copies the demo and evaluates
every run. A restart finds both done. The three take turns, each in a new tab that has none of its files.
"""

import argparse
import compileall
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median
from time import perf_counter

from playwright.sync_api import BrowserContext

import hierviz
from benchmarks.serving import SCREEN, chromium, listening, running_server

BARE_APP = """\
import plotly.graph_objects as go
import streamlit as st

st.plotly_chart(go.Figure(go.Scatter(x=[0, 1, 2], y=[0, 1, 4], mode="lines")))
"""
# With no address, Streamlit would ask the internet for this machine's.
_BARE_FLAGS = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]


def bare_server(folder: Path) -> AbstractContextManager[str]:
    (folder / "bare.py").write_text(BARE_APP, "utf-8")
    return listening(["streamlit", "run", "bare.py", *_BARE_FLAGS, "--server.port"], folder, {})


def seconds_to_a_curve(window: BrowserContext, server: AbstractContextManager[str]) -> float:
    with window.new_page() as page:
        start = perf_counter()
        with server as url:
            page.goto(url, wait_until="commit")
            # A selector would be tried only twice a second.
            page.wait_for_function("document.querySelector('.js-line')", polling=20, timeout=120_000)
            return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    # As pip does when it installs a package, and has done for Streamlit.
    compileall.compile_dir(Path(hierviz.__file__).parent, quiet=1)
    starts = {"bare app": bare_server, "first start": running_server, "restart": running_server}
    times: dict[str, list[float]] = {title: [] for title in starts}
    with chromium() as browser:
        # A new window keeps the browser busy for seconds. So one stays open, and has an untimed visit.
        window = browser.new_context(viewport=SCREEN)
        window.new_page()
        with tempfile.TemporaryDirectory() as scratch:
            seconds_to_a_curve(window, bare_server(Path(scratch)))
        for _ in range(repeats):
            with tempfile.TemporaryDirectory() as scratch:
                for title, start in starts.items():
                    times[title].append(seconds_to_a_curve(window, start(Path(scratch))))
    print("| to the first curve | median, s | range, s | times the bare app |\n|---|---|---|---|")
    for title, taken in times.items():
        ratio = median(taken) / median(times["bare app"])
        print(f"| {title} | {median(taken):.2f} | {min(taken):.2f} to {max(taken):.2f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
