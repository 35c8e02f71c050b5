"""A real server on a free loopback port, and Chromium. Any request to another address fails the test."""

import os
import re
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks import serving
from hierviz.ui.tables import value_text

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    if serving.chromium_path() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium: put it on PATH, or set CHROMIUM")
    with serving.chromium() as launched:
        yield launched


@contextmanager
def running_server(folder, *arguments, **options):
    """Its log must stay free of trouble."""
    with serving.running_server(folder, *arguments, **options) as url:
        yield url
    text = (folder / serving.LOG).read_text("utf-8")
    trouble = ("Traceback", "Warning", "WARNING", "deprecated", "Session State")
    assert not any(word in text for word in trouble), text


@pytest.fixture(scope="package")
def demo_url(browser, tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("demo-server")) as url:
        yield url


@pytest.fixture
def serve(browser, tmp_path):
    """Starts a server of the test's own, after stopping its last."""
    with ExitStack() as servers:

        def start(*arguments, **options):
            servers.close()
            return servers.enter_context(running_server(tmp_path, *arguments, **options))

        yield start


@pytest.fixture
def page(browser):
    page, outside, errors = browser.new_page(viewport={"width": 1366, "height": 768}), [], []
    page.set_default_timeout(60_000)

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    page.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), refuse)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert (outside, errors) == ([], [])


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
