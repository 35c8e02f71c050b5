"""What the user has chosen, and the link that reopens it.

Choices are kept as text, by name and not by title, apart from the widgets: Streamlit forgets a widget that a
page leaves out, and would put titles in the URL. A few follow the user from page to page. Any other belongs
to the page that it was made on.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from hierviz.errors import quoted, some_of
from hierviz.ui.messages import plain

PROJECT, SPLIT, RUNS, DEVICE, IMAGE_FORMAT = "project", "split", "runs", "device", "image"
RUN = "run"
"""The one run that is being looked into."""
ALSO_RULE = "also"
"""A rule of inference under which each run is shown once more."""
ROWS = "rows"
"""Of a split with some labels: the labelled rows, or all."""
POINT_KIND = "at"
POINT_VALUES = {"threshold": "threshold", "correct": "at.correct", "recall": "at.recall"}
"""The name of the choice that holds each kind of operating point."""

# Here and in `forget`, a name that ends in a dot stands for all that begin with it.
_POINT = (POINT_KIND, *POINT_VALUES.values())
_OF_ANY_PROJECT = (PROJECT, DEVICE, IMAGE_FORMAT, *_POINT)
_SHARED = (*_OF_ANY_PROJECT, SPLIT, ROWS, RUNS, RUN, ALSO_RULE, "run.", "only.")
_ALWAYS_CHECKED = (PROJECT, SPLIT, RUNS, POINT_KIND)
_KEY = "choices"

Values = dict[str, list[str]]


@dataclass
class _State:
    page: str = ""
    shared: Values = field(default_factory=dict)
    own: defaultdict[str, Values] = field(default_factory=lambda: defaultdict(dict))
    linked: set[str] = field(default_factory=set)
    """The choices that came in a link, and have not been found on offer yet."""
    shown: Values = field(default_factory=dict)
    """What the page as it is being drawn depends on, defaults included."""
    gone: dict[str, str] = field(default_factory=dict)
    ruled_out: dict[str, dict[str, str]] = field(default_factory=dict)
    """For some choices, the values that exist but are not on offer here, and why."""

    def holding(self, name: str, page: str | None = None) -> Values:
        return self.shared if _is_among(name, _SHARED) else self.own[page or self.page]


def _state() -> _State:
    state: _State = st.session_state.setdefault(_KEY, _State())
    return state


def _is_among(name: str, names: Iterable[str]) -> bool:
    return any(name.startswith(one) if one.endswith(".") else name == one for one in names)


def begin(page: str) -> None:
    """The URL decides on a first visit, and after Back or Forward. Otherwise it only follows."""
    state, context = _state(), get_script_run_ctx()
    is_link = not state.page or (context is not None and context.is_history_navigation)
    state.page, state.shown, state.gone, state.ruled_out = page, {}, {}, {}
    if is_link:
        state.shared, state.own[page], state.linked = {}, {}, set(st.query_params)
        for name in st.query_params:
            state.holding(name)[name] = st.query_params.get_all(name)
    elif not st.query_params:
        # A change of page empties it, and a reload must not lose the choices while the page is drawn.
        st.query_params.from_dict(state.shared | state.own[page])


def finish(is_whole: bool) -> None:
    """Writes the link, and says what the page could not show.

    A page that was cut short has not come to all its choices, so the link keeps those that it had.
    """
    state = _state()
    unread = {} if is_whole else state.own[state.page]
    link = {name: values for name, values in (state.shared | unread | state.shown).items() if values}
    if link != {name: st.query_params.get_all(name) for name in st.query_params}:
        st.query_params.from_dict(link)
    if state.gone:
        with st.container(horizontal=True, vertical_alignment="center", key="gone"):
            st.warning(plain(" ".join(state.gone.values())), icon=":material/link_off:")
            st.button("Keep this view", on_click=_settle_for, args=[{n: link.get(n) for n in state.gone}])


def _settle_for(shown: Mapping[str, list[str] | None]) -> None:
    for name, values in shown.items():
        forget(name)
        if values:
            choose(name, *values)


def chosen(name: str) -> str | None:
    return next(iter(all_chosen(name)), None)


def all_chosen(name: str) -> list[str]:
    state = _state()
    values = state.holding(name).get(name, [])
    state.shown.setdefault(name, values if any(values) else [])
    return values


def came_in_link(name: str) -> bool:
    """Until the page has found it on offer."""
    return name in _state().linked


def choose(name: str, *values: str, page: str | None = None) -> None:
    _state().holding(name, page)[name] = list(values) or [""]
    _state().linked.discard(name)


def forget(*names: str, page: str | None = None) -> None:
    """Back to their defaults."""
    state = _state()
    for values in (state.shared, state.own[page or state.page]):
        for name in [name for name in values if _is_among(name, names)]:
            del values[name]
            state.shown.pop(name, None)


def withdraw(value: str, *names: str) -> None:
    """Takes out of these shared choices what the user has just removed, so that nothing reports it gone."""
    for name in names:
        if value in (values := _state().shared.get(name, [])):
            values.remove(value)


def open_project(name: str | None) -> None:
    """Forgets whatever meant something only in the last one. None is the served project."""
    state = _state()
    state.shared = {key: values for key, values in state.shared.items() if key in _OF_ANY_PROJECT}
    state.own.clear()
    forget(PROJECT)
    if name is not None:
        choose(PROJECT, name)


def rule_out(name: str, values: Iterable[str], reason: str = "needs labels") -> None:
    """Before a choice is read: a link that asks for one of these in vain is told this reason."""
    _state().ruled_out[name] = dict.fromkeys(values, reason)


def one_of(label: str, name: str, titles: Mapping[str, str], default: str | None = None) -> str:
    """The chosen one of `titles`' keys, or else the default, or else the first."""
    wanted = chosen(name)
    value = next(value for value in (wanted, default, *titles) if value is not None and value in titles)
    missing = [] if wanted in (None, value) else [str(wanted)]
    record(label, name, [value] if value or next(iter(titles)) else [], missing, quoted(titles[value]))
    return value


def several_of(label: str, name: str, offered: Collection[str], default: list[str]) -> list[str]:
    wanted = all_chosen(name)
    kept = [value for value in offered if value in wanted]
    # A link may name only runs that are gone. Choosing none is another matter.
    values = kept if kept or wanted == [""] else default
    missing = [value for value in wanted if value and value not in offered]
    record(label, name, values or ([""] if default else []), missing, "the rest" if kept else "its default")
    return values


def record(label: str, name: str, values: list[str], missing: list[str], instead: str) -> None:
    """Puts what the page shows in its link, and owns up to what was asked for and is `missing`.

    Not where the user's own change of another control took it off the list.
    """
    state = _state()
    state.shown[name] = values
    if not missing:
        state.linked.discard(name)
    elif name in state.linked or name in _ALWAYS_CHECKED:
        reason = state.ruled_out.get(name, {}).get(missing[0])
        cause = f"{some_of(missing)} {reason}" if reason else f"there is no {some_of(missing)} here"
        state.gone[name] = f"{label}: {cause}, so the page shows {instead}."


def view() -> str:
    """Changes with all that the page has depended on so far, but for the operating point."""
    state = _state()
    return repr([state.page, *((n, v) for n, v in sorted(state.shown.items()) if v and n not in _POINT)])


class PageEndedError(Exception):
    pass


def end_page() -> NoReturn:
    """As `st.stop`, after which the link could not be written."""
    raise PageEndedError
