"""Streamlit's widgets, each showing and changing one of the `choices`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import streamlit as st
from streamlit.elements.lib.mutable_tab_container import TabContainer

from hierviz.ui import choices

_BOX_PIXELS, _LETTER_PIXELS, _MOST_TO_FIT = 50, 6.5, 100
_Number = TypeVar("_Number", int, float)


def bound(
    name: str, value: object, as_texts: Callable[[Any], list[str]], resets: tuple[str, ...] = ()
) -> dict[str, Any]:
    """The options that make a widget show this value. A change is chosen, and forgets those in `resets`."""
    key = f"choice {name}"
    st.session_state[key] = value

    def changed() -> None:
        choices.forget(*resets)
        choices.choose(name, *as_texts(st.session_state[key]))

    return {"key": key, "on_change": changed}


def select(
    label: str,
    name: str,
    titles: Mapping[str, str],
    default: str | None = None,
    *,
    resets: tuple[str, ...] = (),
    on_change: Callable[[str, str], None] | None = None,
    **options: Any,
) -> str:
    """One of `titles`' keys: by default the first. `on_change` gets the old one and the new one.

    A `width` in pixels grows to fit the titles.
    """
    value = choices.one_of(label, name, titles, default)
    if "width" in options:
        # The list is no wider than its box. A long list is searched by typing, so only the choice must fit.
        longest = max(map(len, titles.values() if len(titles) <= _MOST_TO_FIT else [titles[value]]))
        options["width"] = max(options["width"], round(_BOX_PIXELS + _LETTER_PIXELS * longest))

    def picked(new: str) -> list[str]:
        if on_change:
            on_change(value, new)
        return [new]

    options |= bound(name, value, picked, resets)
    st.selectbox(label, list(titles), format_func=titles.__getitem__, **options)
    return value


def buttons(
    label: str, name: str, titles: Mapping[str, str], default: str | None = None, **options: Any
) -> str:
    """As `select`, for a few options that are all on show."""
    value = choices.one_of(label, name, titles, default)
    options = {"label_visibility": "collapsed"} | options | bound(name, value, lambda new: [new])
    st.segmented_control(label, list(titles), format_func=titles.__getitem__, required=True, **options)
    return value


def tabs(label: str, name: str, titles: Mapping[str, str]) -> Sequence[TabContainer]:
    names = {title: value for value, title in titles.items()}
    shown = titles[choices.one_of(label, name, titles)]
    return st.tabs(list(names), **bound(name, shown, lambda title: [names[title]]))


def select_several(
    label: str,
    name: str,
    titles: Mapping[str, str],
    default: list[str],
    *,
    resets: tuple[str, ...] = (),
    **options: Any,
) -> list[str]:
    values = choices.several_of(label, name, titles, default)
    options |= bound(name, values, list, resets)
    st.multiselect(label, list(titles), format_func=titles.__getitem__, wrap=True, **options)
    return values


def text(label: str, name: str, *, resets: tuple[str, ...] = (), **options: Any) -> str:
    value = choices.chosen(name) or ""
    st.text_input(label, **options, **bound(name, value, lambda new: [new], resets))
    return value


def node_names(label: str, name: str, **options: Any) -> tuple[str, ...]:
    value = choices.chosen(name) or ""
    options |= bound(name, value, lambda new: [new])
    st.text_area(label, placeholder="A name or id on each line", **options)
    return tuple(line.strip() for line in value.splitlines() if line.strip())


def chosen_number(label: str, name: str, default: _Number, lowest: _Number, highest: _Number) -> _Number:
    wanted, value = choices.chosen(name), None
    with suppress(ValueError):
        value = default if wanted is None else type(default)(wanted)
    if value is None or not lowest <= value <= highest:
        instead = f"{default:g}. It takes a number from {lowest:,.10g} to {highest:,.10g}"
        choices.record(label, name, [f"{default:g}"], [str(wanted)], instead)
        return default
    choices.record(label, name, [wanted or f"{default:g}"], [], "")
    return value


def number(
    label: str, name: str, default: _Number, lowest: _Number, highest: _Number, **options: Any
) -> _Number:
    value = chosen_number(label, name, default, lowest, highest)
    st.number_input(label, lowest, highest, **options, **bound(name, value, lambda new: [f"{new:.10g}"]))
    return value


def percent(label: str, name: str, default: float, lowest: float, highest: float, **options: Any) -> float:
    """Typed as a percentage, and returned as a share."""
    return as_share(number(label, name, default, lowest, highest, step=1.0, format="%g", **options))


def as_share(percentage: float) -> float:
    """The number that a script would give: 0.951, and not 95.1 / 100."""
    return round(percentage / 100, 12)


def switch(label: str, name: str, **options: Any) -> bool:
    value = choices.one_of(label, name, {"no": "off", "yes": "on"}) == "yes"
    st.toggle(label, **options, **bound(name, value, lambda new: ["yes" if new else "no"]))
    return value
