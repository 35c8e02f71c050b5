"""Choosing where on their curves the runs are looked at."""

from typing import Any

import streamlit as st

from hierviz.core.curves import THRESHOLD
from hierviz.core.operating_points import STEPS, OperatingPoint
from hierviz.evaluation.wording import point_text
from hierviz.ui import choices, controls
from hierviz.ui.browser import run_script

_LABEL, _TURN = "Operating point", "slider turn"
_KINDS = {
    THRESHOLD: "All runs at one threshold",
    "correct": "Each run at a share correct",
    "recall": "Each run at a recall",
}
_DEFAULTS = {THRESHOLD: 0.8, "correct": 0.95, "recall": 0.5}
_SLIDERS = {
    THRESHOLD: ("Threshold", "more specific", "more cautious"),
    "correct": ("Target", "more specific", "more cautious"),
    "recall": ("Target", "more cautious", "more specific"),
}
POINT_HELP = (
    "The answer is the most specific node with a confidence above the threshold τ. One τ is unfair to runs "
    "whose confidences differ in scale, so each can take its own, where it meets a target on these examples. "
    "For a threshold that holds on new examples, see Deploy."
)


def chosen_point(*, has_labels: bool = True) -> OperatingPoint:
    if not has_labels:
        choices.rule_out(choices.POINT_KIND, _KINDS)
    kind = choices.one_of(
        _LABEL, choices.POINT_KIND, _KINDS if has_labels else {THRESHOLD: _KINDS[THRESHOLD]}
    )
    value = controls.chosen_number(_SLIDERS[kind][0], choices.POINT_VALUES[kind], _DEFAULTS[kind], 0.0, 1.0)
    return OperatingPoint(kind, value)


def choose_threshold(threshold: float) -> None:
    choices.choose(choices.POINT_KIND, THRESHOLD)
    choices.choose(choices.POINT_VALUES[THRESHOLD], repr(threshold))


def choose_point_kind(**options: Any) -> None:
    controls.select(_LABEL, choices.POINT_KIND, _KINDS, help=POINT_HELP, **options)


def stops_of(kind: str, values: list[float]) -> list[dict[str, Any]]:
    """As `point.js` takes them."""
    return [{"kind": kind, "value": v, "text": point_text(OperatingPoint(kind, v))} for v in values]


def show_slider(point: OperatingPoint) -> None:
    """The charts that follow it also report through it, and may name the run that was dragged."""

    def released(event: dict[str, Any]) -> None:
        st.session_state[_TURN] = event["turn"]
        choices.choose(choices.POINT_VALUES[event["kind"]], f"{event['value']:.15g}")
        if event.get("run"):
            choices.choose(choices.RUN, event["run"])

    label, *ends = _SLIDERS[point.kind]
    data = {
        "label": label,
        "ends": ends,
        "steps": stops_of(point.kind, STEPS[point.kind].tolist()),
        "stop": stops_of(point.kind, [point.value])[0],
        "turn": st.session_state.get(_TURN),
    }
    run_script("slider", "slider", data, released)
