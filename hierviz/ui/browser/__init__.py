"""The parts of the dashboard that run in the browser. Each is a plain module in `scripts`."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import plotly
import streamlit as st
from streamlit.components import v1, v2

_SCRIPTS = Path(__file__).parent / "scripts"
_PLOTLY = Path(plotly.__file__).parent / "package_data"
_LOADER = """export default async (part) => {
    part.parentElement.ariaBusy = true;
    const script = await import(new URL(part.data.script, document.baseURI));
    await script.default(part.parentElement, part.data, (value) => part.setTriggerValue("event", value));
    part.parentElement.ariaBusy = false;
}"""
_mount = v2.component("hierviz", js=_LOADER, isolate_styles=False)


def run_script(
    name: str, key: str, data: Mapping[str, Any], on_event: Callable[[Any], None] | None = None
) -> None:
    """Calls the module's default export with its place on the page, `data`, and a way to `on_event`.

    It is called again whenever `data` or the theme changes.
    """

    def received() -> None:
        # An event can come from a page that has just been left.
        if on_event and (event := st.session_state.get(key, {}).get("event")) is not None:
            on_event(event)

    script = _served(_SCRIPTS, f"{name}.js")
    _mount(key=key, data={**data, "script": script, "key": key}, on_event_change=received)


def plotly_url() -> str:
    return _served(_PLOTLY, "plotly.min.js")


@cache
def style() -> str:
    return (_SCRIPTS / "style.css").read_text("utf-8")


def _served(folder: Path, name: str) -> str:
    """Streamlit serves a component's folder as files, which a browser fetches once and keeps."""
    return f"component/{v1.declare_component(_version_of(folder), path=folder).name}/{name}"


@cache
def _version_of(folder: Path) -> str:
    """Part of the address, so that no browser keeps a script past an upgrade."""
    content = b"".join(path.read_bytes() for path in sorted(folder.glob("*.js")))
    return hashlib.sha256(content).hexdigest()[:12]
