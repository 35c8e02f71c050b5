"""A real server on a free loopback port, and Chromium. Any request to another address fails the test."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from hierviz.project.locations import app_folder

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium: put it on PATH, or set CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def running_server(folder, *arguments, package=None, **variables):
    """Runs in `folder`, which also holds the user's data. Its log must stay free of trouble."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HIERVIZ")}
    environment |= {"HIERVIZ_DATA_DIR": str(folder), "PYTHONPATH": str(package or app_folder()), **variables}
    command = [
        sys.executable,
        "-m",
        "hierviz",
        "serve",
        "--no-browser",
        "--port",
        str(port),
        *map(str, arguments),
    ]
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not is_listening(port):
            assert server.poll() is None, log.read_text("utf-8")
            assert time.monotonic() < deadline
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()
    text = log.read_text("utf-8")
    assert not any(word in text for word in ("Traceback", "Warning", "WARNING", "deprecated")), text


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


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
    page, outside = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.set_default_timeout(60_000)

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    page.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), refuse)
    yield page
    page.close()
    assert outside == []


@pytest.fixture
def settle(page):
    """Waits until the script has run, and the chart has stopped moving."""

    def wait():
        page.wait_for_timeout(500)
        page.wait_for_selector("[data-test-script-state=notRunning]")
        page.wait_for_timeout(500)

    return wait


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
