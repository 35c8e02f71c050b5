from xml.etree import ElementTree

import pandas as pd
import pytest
from streamlit import config
from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest, local_script_runner

from hierviz.project.locations import app_folder


@pytest.fixture(autouse=True)
def quick_visits(monkeypatch):
    """AppTest would look for components in every installed package, and wake each millisecond of a run."""
    poll = local_script_runner.require_widgets_deltas

    def wait(runner, timeout):
        runner._script_thread.join(timeout)
        poll(runner)

    monkeypatch.setattr(local_script_runner, "require_widgets_deltas", wait)
    monkeypatch.setattr(manifest_scanner, "scan_component_manifests", list)


@pytest.fixture
def listen_on():
    """Sets the address that the pages believe the server has. No server runs."""
    before = config.get_option("server.address")
    yield lambda address: config.set_option("server.address", address)
    config.set_option("server.address", before)


@pytest.fixture
def open_page(project, listen_on, monkeypatch):
    """Opens a page of the example project, as a new visitor with this URL query."""
    monkeypatch.setenv("HIERVIZ_PROJECT", str(project.folder))
    listen_on("127.0.0.1")

    def visit(page="curves", **query):
        app = AppTest.from_file(app_folder() / "app.py", default_timeout=120)
        app.query_params.update(query)
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception
        return app

    return visit


@pytest.fixture
def labelled():
    return lambda widgets, label: next(widget for widget in widgets if widget.label == label)


@pytest.fixture
def summary():
    """The page's last table of figures, as text."""

    def read(app):
        *_, body = (part.proto.body for part in app.get("html") if "<table>" in part.proto.body)
        table = ElementTree.fromstring(body.partition("</style>")[2])
        head, *rows = (["".join(cell.itertext()) for cell in row] for row in table.iter("tr"))
        return pd.DataFrame(rows, columns=head)

    return read


@pytest.fixture
def messages():
    """The text of errors or warnings, as the reader sees it."""
    return lambda alerts: " ".join(alert.value for alert in alerts).replace("\\", "").replace("\u2060", "")
