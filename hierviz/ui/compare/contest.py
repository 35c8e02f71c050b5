"""What is compared: the chosen runs in their groups, the baseline, and the levels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import streamlit as st

from hierviz.comparison import Comparison
from hierviz.core.figures import LEVELS
from hierviz.errors import InputError, quoted
from hierviz.evaluation.evaluation import Evaluation
from hierviz.notes import Note
from hierviz.project.comparing import unlike_seeds
from hierviz.ui import choices, controls
from hierviz.ui.messages import showing_errors
from hierviz.ui.selection import Selection, ShownRun

BASELINE, FIGURE = "run-baseline", "compare.figure"


@dataclass(frozen=True)
class Contest:
    groups: dict[str, list[ShownRun]]
    comparison: Comparison
    warnings: list[Note]

    @property
    def colours(self) -> dict[str, str]:
        return {title: runs[0].colour for title, runs in self.groups.items()}


def choose_contest(selection: Selection, metrics: list[str], *, has_baseline: bool) -> Contest:
    alone = {run.title: [run] for run in selection.runs}
    groups = selection.models()
    baseline_place = st.container(width="content") if has_baseline else None
    if len(groups) < len(alone):
        ways = {"mean": "Mean and spread", "each": "Each by itself"}
        groups = groups if controls.select("Seeds of a group", "seeds", ways, width=170) == "mean" else alone
    baseline = None
    if baseline_place:
        with baseline_place:
            baseline = _choose_baseline(groups)
    comparison = Comparison(_evaluations(groups), baseline=baseline, levels=choose_levels(), metrics=metrics)
    names = {title: [run.stored_name for run in runs] for title, runs in groups.items()}
    return Contest(groups, comparison, unlike_seeds(selection.manifest, names))


def choose_levels() -> list[float]:
    levels = list(LEVELS)
    with st.container(width=170), showing_errors():
        typed = controls.text(
            "Also recall at, % correct",
            "levels",
            placeholder="Such as 80, 99",
            help="Further columns like R@95C.",
        )
        levels += map(_level, typed.replace(",", " ").replace("%", " ").split())
    return levels


def _choose_baseline(groups: dict[str, list[ShownRun]]) -> str:
    """Any of a group's runs chooses it."""
    wanted = choices.chosen(BASELINE)
    titles = {
        next((run.name for run in runs if run.name == wanted), runs[0].name): title
        for title, runs in groups.items()
    }
    return titles[controls.select("Baseline", BASELINE, titles, width=200)]


def _evaluations(groups: dict[str, list[ShownRun]]) -> dict[str, Sequence[Evaluation]]:
    return {title: [run.evaluation for run in runs] for title, runs in groups.items()}


def _level(text: str) -> float:
    with suppress(ValueError):
        if 1 <= (percent := float(text)) <= 100:
            return controls.as_share(percent)
    raise InputError(f"{quoted(text)} is not a percentage from 1 to 100.")
