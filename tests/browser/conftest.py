"""Real servers on free loopback ports, and Chromium. Any request to another address fails the test.

A server takes seconds to start, and a new tab seconds to compile Streamlit and Plotly. So the tests share one
tab, and one server unless they need other settings. They wait for conditions, and never for the clock.
"""

import os
import re
import shutil
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks import serving
from hierviz import Project
from hierviz.project.locations import shipped_demo
from hierviz.ui.tables import value_text

expect.set_options(timeout=1000 * serving.PATIENCE_SECONDS)
# Drawing a spinner takes the cores from the server that it waits for.
STOP_ANIMATIONS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { animation-duration: 0s !important; transition: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""


@pytest.fixture(scope="package")
def tab():
    if serving.chromium_path() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium: put it on PATH, or set CHROMIUM")
    # No page lives long enough to repay optimising its scripts.
    with serving.chromium("--js-flags=--no-opt --no-maglev") as browser:
        tab = serving.new_page(browser)
        tab.add_init_script(STOP_ANIMATIONS)
        yield tab


@pytest.fixture
def page(tab):
    """The tab, with nothing left of the last test but the browser's caches."""
    outside, errors = [], []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")):
            outside.append(request.url)

    def note_error(error):
        errors.append(error)

    tab.on("request", check_request)
    tab.on("pageerror", note_error)
    yield tab
    tab.remove_listener("request", check_request)
    tab.remove_listener("pageerror", note_error)
    if tab.url.startswith("http:"):
        tab.evaluate("localStorage.clear(), sessionStorage.clear()")
    tab.goto("about:blank")
    tab.mouse.up()
    tab.mouse.move(0, 0)
    tab.context.clear_cookies()
    tab.set_viewport_size(serving.SCREEN)
    tab.emulate_media(color_scheme="light")
    assert (outside, errors) == ([], [])


@pytest.fixture(scope="package")
def running_server(tab):
    """As in `serving`. Its log must stay free of trouble."""

    @contextmanager
    def running(folder, *arguments, **options):
        # Torch's threads wait for each other badly on a busy machine.
        with serving.running_server(folder, *arguments, OMP_NUM_THREADS="1", **options) as url:
            yield url
        check_log(folder)

    return running


def check_log(folder, start=0):
    text = (folder / serving.LOG).read_bytes()[start:].decode("utf-8")
    trouble = ("Traceback", "Warning", "WARNING", "deprecated", "Session State")
    assert not any(word in text for word in trouble), text


class SharedServer(ExitStack):
    """It serves the demo, and offers any project in its user's folder."""

    def __init__(self, running_server, folder):
        super().__init__()
        self.folder, self.projects = folder, folder / "projects"
        self._running_server = running_server
        self.projects.mkdir()
        self.restart()

    def restart(self):
        """At a new URL."""
        self.close()
        self.url = self.enter_context(self._running_server(self.folder))

    def remove_all_but_the_demo(self):
        for project in self.projects.iterdir():
            if project.is_symlink():
                project.unlink()
            elif not project.name.startswith("demo-"):
                shutil.rmtree(project)


@pytest.fixture(scope="package")
def shared_server(running_server, tmp_path_factory):
    with SharedServer(running_server, tmp_path_factory.mktemp("shared-server")) as server:
        yield server


@pytest.fixture
def server(shared_server):
    """Trouble in its log fails the test that caused it. A test must leave its demo as it is."""
    logged = (shared_server.folder / serving.LOG).stat().st_size
    yield shared_server
    shared_server.remove_all_but_the_demo()
    check_log(shared_server.folder, logged)


@pytest.fixture
def visit(server, page):
    """Opens a path with any query, of the demo or of the test's own project."""

    def open_link(path="", project=None):
        if project is not None:
            if not (link := server.projects / "own").exists():
                link.symlink_to(project.folder)
            path += f"{'&' if '?' in path else '?'}project={link.name}"
        page.goto(f"{server.url}/{path}")

    return open_link


@pytest.fixture
def reopen_after_a_restart(server, page, settle, visit):
    def reopen():
        settle()
        path = page.url.removeprefix(f"{server.url}/")
        page.goto("about:blank")
        server.restart()
        visit(path)

    return reopen


@pytest.fixture(scope="package")
def demo():
    """For the figures that the pages should show. It shares no cache with the server."""
    return Project(shipped_demo())


@pytest.fixture
def settle(page):
    return partial(serving.settle, page)


@pytest.fixture
def in_url(page):
    return lambda name: parse_qs(urlsplit(page.url).query).get(name, [None])[0]


@pytest.fixture
def expect_figures(page):
    """That the Curves page's table has these figures in a run's row."""

    def check(title, means):
        row = page.locator(".hv-figures tr").filter(has=page.get_by_text(title, exact=True))
        names = ("correct", "recall", "root_rate", "answered_correct")
        expect(row.locator("td:nth-last-child(-n+4)")).to_have_text([value_text(means[n]) for n in names])

    return check


@pytest.fixture
def camera_saves(page, downloaded):
    def click(on=page, chart=0):
        plot = on.locator(".js-plotly-plot").nth(chart)
        plot.hover(position={"x": 5, "y": 5})
        # A report has Plotly's own button.
        return downloaded(plot.locator('[data-title="Save as an image"], [data-title^="Download plot"]'))

    return click


@pytest.fixture
def pixel_of(page):
    """Where a point of a chart is on the screen, once the chart is in view."""
    script = """(plot, [x, y]) => {
        plot.scrollIntoView({block: 'nearest'});
        const box = plot.getBoundingClientRect(), {xaxis, yaxis} = plot._fullLayout;
        return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
    }"""

    def locate(point, chart=0):
        return page.locator(".js-plotly-plot").nth(chart).evaluate(script, list(map(float, point)))

    return locate


@pytest.fixture
def choose(page, settle):
    def option(label, title):
        settle()
        page.get_by_role("combobox", name=re.compile(rf"\b{label}$")).click()
        page.get_by_role("option", name=title, exact=True).click()
        settle()

    return option


@pytest.fixture
def upload(page, settle, files):
    """Gives one of `files` to the uploader with this label. Uploaders can appear in any order."""

    def give(label, name):
        # Until the script has run, the label may belong to the page that is being left.
        settle()
        uploader = page.locator(f"section[aria-label='{label}']:visible")
        uploader.locator("input").set_input_files(files / name)
        expect(uploader.get_by_role("button", name=f"Remove {name}")).to_be_visible()

    return give


@pytest.fixture
def downloaded():
    """The name and bytes of the file that a button saves."""

    def click(button):
        with button.page.expect_download() as download:
            button.click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    return click
