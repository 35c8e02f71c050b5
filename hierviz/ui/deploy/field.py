"""The policy on another split, which needs no labels: whether its answers look as they did."""

from dataclasses import replace
from functools import partial
from math import ceil

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.deployment import Monitoring, Policy
from hierviz.deployment.monitoring.checking import DEFAULT_MIN_SHIFT, MOST_VALUES, monitoring_of
from hierviz.deployment.monitoring.counting import Answered, month_of
from hierviz.deployment.monitoring.new_answers import new_answers
from hierviz.deployment.monitoring.result import MOVED, QUIET, TOO_FEW
from hierviz.evaluation.predictions import Predictions
from hierviz.plots import plot_monitoring
from hierviz.project.folder import Folder
from hierviz.project.loading import first_labelled, lacks_labels
from hierviz.ui import choices, controls
from hierviz.ui.charts import show_figure
from hierviz.ui.deploy.audit import offer_sheet, take_sheet
from hierviz.ui.deploy.goal import Goal, other_splits
from hierviz.ui.devices import chosen_device
from hierviz.ui.headings import bold
from hierviz.ui.messages import plain, progress_bar, show_warnings, showing_errors
from hierviz.ui.tables import MOST_ROWS, Cell, Column, count_column, how_many, show_rows

_SPLIT, _BY, _VALUE = "split.monitor", "example.monitor", "example.monitor.value"
_VERDICTS = {MOVED: "Moved", QUIET: "Quiet", TOO_FEW: "Too few to tell"}


def lead_from_unlabelled(folder: Folder) -> str | None:
    """Where the sidebar's split has no labels: the page's answer, and a way on."""
    manifest, split = folder.manifest(), choices.chosen(choices.SPLIT)
    if split is None or split not in manifest.splits or not lacks_labels(folder, manifest, split):
        return None
    title, runs = manifest.splits[split].title, set(manifest.runs_on(split))
    answer = f"Calibrating needs labels, and {bold(title)} has none."
    others = [name for name in manifest.splits if not runs.isdisjoint(manifest.runs_on(name))]
    others.sort(key=lambda name: any(manifest.is_training_data(run, name) for run in runs))
    if not others or lacks_labels(folder, manifest, labelled := first_labelled(folder, manifest, others)):
        return answer

    def go() -> None:
        choices.choose(choices.SPLIT, labelled)
        choices.choose(_SPLIT, split)

    label = plain(f"Calibrate on {manifest.splits[labelled].title}, and monitor {title}")
    st.button(label, on_click=go, type="primary", icon=":material/monitoring:")
    return f"{answer} You can calibrate on a split that has, and check that policy on this one."


def show_field(goal: Goal, policy: Policy) -> str | None:
    """Returns what it found in a sentence, once a split is chosen. Until then it reads nothing."""
    st.subheader("In the field", anchor="field")
    finding, splits = None, other_splits(goal.selection, goal.run)
    if splits:
        row = st.container(horizontal=True, vertical_alignment="bottom")
        with row:
            titles = {"": "Choose a split", **splits}
            about = "Whether its answers there look as they did at calibration. It needs no labels."
            split = controls.select(
                "Check the policy on", _SPLIT, titles, resets=(_BY, _VALUE), width=200, help=about
            )
        if split:
            with showing_errors(splits[split]):
                finding = _show_split(goal, policy, split, row)
    else:
        st.caption(
            "To see whether new answers look as they did at calibration, add this run's scores for another "
            "split on the Data page. They need no labels. Or run `hierviz monitor policy.json SCORES`."
        )
    take_sheet(policy, goal.run.evaluation.predictions.readout.class_set.taxonomy)
    return finding


def _show_split(goal: Goal, policy: Policy, split: str, row: DeltaGenerator) -> str | None:
    predictions, memo = _predictions(goal, policy, split), goal.run.evaluation._memo
    finding, title = None, goal.selection.manifest.splits[split].title
    with progress_bar("Reading the scores again") as progress:
        answers = memo.get(
            new_answers, (policy, predictions), lambda: list(new_answers(policy, predictions, None, progress))
        )
    with row:
        by, least = _choose_check(memo.get(_shared_columns, answers[0], lambda: _shared_columns(answers[0])))
    known = goal.run.evaluation.warnings
    show_warnings(note.about(title) for note in predictions.warnings if note not in known)
    with showing_errors():
        found = memo.get(
            Monitoring, (answers[0], by, least), lambda: monitoring_of(policy, answers, by, least)
        )
        _show_monitoring(found, goal.run.colour)
        finding = f"On {bold(title)}: {plain(found._headline())} [See below](#field)."
    offer_sheet(policy, answers, split, memo)
    return finding


def _predictions(goal: Goal, policy: Policy, split: str) -> Predictions:
    """Read as the run is on the sidebar's split, and at any temperature that was fitted there."""
    source = goal.selection.source_on(goal.run, split)
    if goal.division.fit_temperature:
        source = replace(source, run=replace(source.run, temperature=policy.temperature))
    with progress_bar(f"Running {goal.run.title}") as progress:
        return source.predictions(chosen_device(), progress)


def _shared_columns(answers: Answered) -> list[str]:
    """Those whose values, or months, several examples share."""

    def count(column: str) -> int:
        return len({month_of(text) or text for text in set(answers.texts(column))})

    return [name for name in answers.table.columns if count(name) <= min(len(answers.nodes) / 2, MOST_VALUES)]


def _choose_check(columns: list[str]) -> tuple[str | None, float]:
    by = ""
    if columns:
        titles = {"": "The whole only", **{name: name for name in columns}}
        about = "Also checks each value of this column, such as a site, or each month of a column of dates."
        by = controls.select("By", _BY, titles, resets=(_VALUE,), width=170, help=about)
    about = "The least change in a share that raises an alarm, in percentage points."
    least = controls.percent(
        "Least shift", "monitor.shift", 100 * DEFAULT_MIN_SHIFT, 0.0, 99.0, width=130, help=about
    )
    return by or None, least


def _show_monitoring(found: Monitoring, colour: str) -> None:
    whole, *values = found._findings
    # Those that moved come first, and open by themselves if the whole did not move.
    values.sort(key=lambda one: one.verdict != MOVED)
    by_value = {one.value or "": one for one in (whole, *values)}
    default = next((value for value, one in by_value.items() if one.verdict == MOVED), "")
    shown = by_value[choices.one_of("Value", _VALUE, {value: value for value in by_value}, default)]

    box = st.warning if found.alarm else st.success if whole.verdict == QUIET else st.info
    lines = [bold(found._headline())]
    if shown.value is not None:
        lines.append(f"\nFor {bold(shown.value)}: {_VERDICTS[shown.verdict].lower()}.")
    box("\n".join([*lines, *(f"- {plain(sentence)}" for sentence in shown.sentences)]))
    show_warnings(found.warnings)
    if values:
        rows = list(by_value.values())[:MOST_ROWS]
        verdicts: list[Cell] = [
            {"text": _VERDICTS[one.verdict], "note": "".join(one.sentences[:1])} for one in rows
        ]
        columns = [
            Column(str(found.by), ["All" if one.value is None else one.value for one in rows]),
            Column("Verdict", verdicts),
            count_column("Examples", (one.examples for one in rows)),
            count_column("At calibration", (one.reference_examples for one in rows), "Its own, or else all."),
            count_column(
                "Could miss, points",
                (ceil(100 * one.detectable) for one in rows),
                "A smaller shift than this could go unseen.",
            ),
        ]
        current = rows.index(shown) if shown in rows else None
        keys = list(by_value)[:MOST_ROWS]
        show_rows(
            columns,
            "monitored",
            "Each value",
            values=keys,
            on_click=partial(choices.choose, _VALUE),
            current=current,
            height=260,
        )
        st.caption(f"{how_many(found.verdicts)}Click a row to draw it.")
    if shown.examples and shown.reference_examples:
        figure = plot_monitoring(found, shown.value, colour=colour)
        show_figure(figure, "monitoring", "Shares of answers at calibration and now.", wide=True)
    st.caption(plain(" ".join(found._remarks())))
