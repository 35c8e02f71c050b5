"""Choices that follow the user from page to page and into the URL.

They are kept as text, by name and not by title, apart from the widgets: Streamlit forgets a widget that a
page leaves out, and would put titles in the URL.
"""

from collections.abc import Mapping
from typing import Any

import streamlit as st

_KEY = "choices"
_BOX_PIXELS, _LETTER_PIXELS, _MOST_TO_FIT = 45, 7, 100
DEFAULT_THRESHOLD = 0.8
RUN = "run"
"""The choice of the one run that is being looked into."""


def _choices() -> dict[str, list[str]]:
    if _KEY not in st.session_state:
        st.session_state[_KEY] = {name: st.query_params.get_all(name) for name in st.query_params}
    choices: dict[str, list[str]] = st.session_state[_KEY]
    return choices


def chosen(name: str) -> str | None:
    return next(iter(_choices().get(name, [])), None)


def choose(name: str, *values: str) -> None:
    _choices()[name] = list(values) or [""]


def forget(*prefixes: str) -> None:
    """Back to their defaults, for the choices whose names begin like this."""
    for name in [name for name in _choices() if name.startswith(prefixes)]:
        del _choices()[name]


def write_to_url() -> None:
    if _choices() != {name: st.query_params.get_all(name) for name in st.query_params}:
        st.query_params.from_dict(_choices())


def select(
    label: str,
    name: str,
    titles: Mapping[str, str],
    default: str | None = None,
    *,
    resets: tuple[str, ...] = (),
    **options: Any,
) -> str:
    """One of `titles`' keys: by default the first. A change forgets the choices in `resets`.

    A `width` in pixels grows to fit the titles.
    """
    key = f"choice {name}"

    def changed() -> None:
        forget(*resets)
        choose(name, st.session_state[key])

    value = st.session_state[key] = next(v for v in (chosen(name), default, *titles) if v in titles)
    if "width" in options:
        # The list is no wider than its box. A long list is searched by typing, so only the choice must fit.
        longest = max(map(len, titles.values() if len(titles) <= _MOST_TO_FIT else [titles[str(value)]]))
        options["width"] = max(options["width"], _BOX_PIXELS + _LETTER_PIXELS * longest)
    st.selectbox(label, list(titles), format_func=titles.__getitem__, key=key, on_change=changed, **options)
    return str(value)


def buttons(label: str, name: str, titles: Mapping[str, str]) -> str:
    """As `select`, for a few options that are all on show."""
    key = f"choice {name}"
    value = st.session_state[key] = next(v for v in (chosen(name), *titles) if v in titles)
    st.segmented_control(
        label,
        list(titles),
        format_func=titles.__getitem__,
        key=key,
        required=True,
        on_change=lambda: choose(name, st.session_state[key]),
        label_visibility="collapsed",
    )
    return str(value)


def select_several(
    label: str, name: str, titles: Mapping[str, str], default: list[str], **options: Any
) -> list[str]:
    key, wanted = f"choice {name}", _choices().get(name, [])
    values = [value for value in titles if value in wanted]
    # A link may name only runs that are gone. Choosing none is another matter.
    st.session_state[key] = values = values if values or wanted == [""] else default
    st.multiselect(
        label,
        list(titles),
        format_func=titles.__getitem__,
        key=key,
        on_change=lambda: choose(name, *st.session_state[key]),
        wrap=True,
        **options,
    )
    return values


def text(label: str, name: str, *, lines: bool = False, **options: Any) -> str:
    key = f"choice {name}"
    st.session_state[key] = value = chosen(name) or ""
    widget = st.text_area if lines else st.text_input
    widget(label, key=key, on_change=lambda: choose(name, st.session_state[key]), **options)
    return value


def threshold_slider() -> float:
    key = "choice threshold"
    try:
        value = float(chosen("threshold") or DEFAULT_THRESHOLD)
    except ValueError:
        value = DEFAULT_THRESHOLD
    st.session_state[key] = value = value if 0 <= value <= 1 else DEFAULT_THRESHOLD
    st.slider(
        "Threshold τ",
        0.0,
        1.0,
        step=0.01,
        format="%.2f" if round(value, 2) == value else "%g",
        key=key,
        on_change=lambda: choose("threshold", repr(round(st.session_state[key], 10))),
        help="The answer is the most informative node with a confidence above τ. Or click on a curve.",
    )
    return value
