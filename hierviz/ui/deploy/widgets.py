"""Numbers and switches that are kept in the URL, as `ui.choices` keeps lists and text."""

from typing import Any, TypeVar

import streamlit as st

from hierviz.ui import choices

_Number = TypeVar("_Number", int, float)


def number(
    label: str, name: str, default: _Number, lowest: _Number, highest: _Number, **options: Any
) -> _Number:
    key = f"choice {name}"
    try:
        value = type(default)(choices.chosen(name) or default)
    except ValueError:
        value = default
    st.session_state[key] = value = value if lowest <= value <= highest else default
    st.number_input(
        label,
        lowest,
        highest,
        key=key,
        on_change=lambda: choices.choose(name, f"{st.session_state[key]:.10g}"),
        **options,
    )
    return value


def percent(label: str, name: str, default: float, lowest: float, highest: float, **options: Any) -> float:
    """Typed as a percentage, and returned as the share that a script would give: 0.951, not 95.1 / 100."""
    return round(number(label, name, default, lowest, highest, step=1.0, format="%g", **options) / 100, 12)


def switch(label: str, name: str, **options: Any) -> bool:
    key = f"choice {name}"
    st.session_state[key] = value = choices.chosen(name) == "yes"
    st.toggle(
        label,
        key=key,
        on_change=lambda: choices.choose(name, "yes" if st.session_state[key] else "no"),
        **options,
    )
    return value
