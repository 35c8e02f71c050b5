"""A real server on a free loopback port, and Chromium, for benchmarks and tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

from hierviz.project.locations import app_folder

LOG = "server.log"
PATIENCE_SECONDS = 180
"""For any one condition. It only ends a wait that has failed, so a busy machine can have plenty."""
SCREEN: ViewportSize = {"width": 1366, "height": 768}
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # With no display, a GPU would be emulated, on the cores that the server needs.
    "--disable-gpu",
]
_IS_STILL_SETTLED = """async () => {
    await new Promise(requestAnimationFrame);
    await new Promise(requestIdleCallback);
    return isSettled();
}"""


def chromium_path() -> str | None:
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=[*_FLAGS, *flags])


def new_page(browser: Browser) -> Page:
    """In a window of its own, and ready for `settle`."""
    window = browser.new_context(viewport=SCREEN)
    window.set_default_timeout(1000 * PATIENCE_SECONDS)
    window.add_init_script(path=Path(__file__).with_name("settled.js"))
    return window.new_page()


def running_server(
    folder: Path, *arguments: object, package: Path | None = None, **variables: str
) -> AbstractContextManager[str]:
    """`hierviz serve`, as for `listening`. The folder also holds the user's data."""
    command = ["hierviz", "serve", "--no-browser", *map(str, arguments), "--port"]
    variables = {"HIERVIZ_DATA_DIR": str(folder), "PYTHONPATH": str(package or app_folder()), **variables}
    return listening(command, folder, variables)


@contextmanager
def listening(command: list[str], folder: Path, variables: dict[str, str]) -> Iterator[str]:
    """Runs `python -m COMMAND PORT` in the folder, which gets its `LOG`. Gives its URL once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HIERVIZ")}
    with (folder / LOG).open("wb") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", *command, str(port)],
            cwd=folder,
            env=inherited | variables,
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _is_listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start: {(folder / LOG).read_text('utf-8')}")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def settle(page: Page) -> None:
    """Waits until the server has answered all that a `new_page` has asked, and the answer is drawn."""
    while True:
        page.wait_for_function("isSettled()", polling=50)
        # The user's last act may not have reached the server yet, nor its last message the screen.
        if page.evaluate(_IS_STILL_SETTLED):
            return
