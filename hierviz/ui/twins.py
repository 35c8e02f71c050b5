"""Showing each run once more, as a twin that answers by another rule of inference."""

from typing import TypeVar, cast

import streamlit as st

from hierviz.core.readout import USUAL_RULE
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.ruled import under_rule
from hierviz.evaluation.rules import offered_rules, rule_named
from hierviz.ui import choices, controls
from hierviz.ui.messages import progress_bar

_Run = TypeVar("_Run", bound=AnyRun)
# The names that hierviz gives to runs have no spaces.
_SUFFIX = " ruled"
_HELP = (
    "Shows each run a second time, answered by this rule from the same scores. The threshold is then the "
    "rule's own dial, so compare the two at a share correct or at a recall."
)


def choose_rule() -> str | None:
    titles = {"": "None"} | {name: rule.title for name, rule in offered_rules().items() if name != USUAL_RULE}
    with st.sidebar:
        return controls.select("Also by a rule", choices.ALSO_RULE, titles, help=_HELP) or None


def ruled(run: _Run, rule: str) -> _Run:
    definition = rule_named(rule)

    def apply() -> AnyRun:
        with progress_bar(f"Applying the rule {definition.title}") as progress:
            if isinstance(run, Evaluation):
                return run.with_rule(definition, progress=progress)
            return under_rule(predictions_in(run), definition, None, progress)

    return cast(_Run, run._memo.get(ruled, definition, apply))


def twin_name(name: str) -> str:
    return name + _SUFFIX


def stored_name(name: str) -> str:
    return name.removesuffix(_SUFFIX)


def twin_title(title: str) -> str:
    """The rule itself is named by the mark that follows every title."""
    return f"{title} + rule"
