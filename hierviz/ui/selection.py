"""The split, runs and threshold that the sidebar holds for the pages that show results."""

from dataclasses import dataclass

import streamlit as st

from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.evaluation.evaluation import Evaluation
from hierviz.notes import merged_notes
from hierviz.plots.style import colour_at
from hierviz.project.comparing import model_numbers
from hierviz.project.folder import Folder
from hierviz.project.loading import run_on_split
from hierviz.project.manifest import Manifest
from hierviz.project.runs import RunOnSplit
from hierviz.project.sources import load_class_set
from hierviz.ui import choices
from hierviz.ui.devices import choose_device, chosen_device
from hierviz.ui.limits import Limit, choose_limit
from hierviz.ui.messages import plain, progress_bar, show_error, show_warnings, showing_errors
from hierviz.ui.shell import page_named

_RUNS_AT_FIRST = 12


@dataclass(frozen=True)
class ShownRun:
    name: str
    title: str
    colour: str
    stored: RunOnSplit
    """As the project has it, with the user's limit on answers."""
    source: RunOnSplit
    """With the parametrisation that the user chose to see."""
    evaluation: Evaluation


@dataclass(frozen=True)
class Selection:
    manifest: Manifest
    split: str
    runs: list[ShownRun]
    threshold: float

    def on_split(self, run: ShownRun, split: str) -> Evaluation:
        """The run on another split, read as it is on this one."""
        source = run_on_split(run.source.folder, self.manifest, run.name, split)
        return evaluated(source.viewed(run.source.run.parametrisation, run.source.candidates), run.title)

    def show_warnings(self) -> None:
        show_warnings(merged_notes({run.title: run.evaluation.warnings for run in self.runs}))


def reading_choice(run: str) -> str:
    """The name of the choice that holds a run's parametrisation."""
    return f"run.{run}"


def select_runs(folder: Folder) -> Selection:
    """Evaluates the chosen runs. With none to show, it says what to do next and ends the page."""
    manifest = folder.manifest()
    titles = manifest.run_titles()
    splits = {name: split.title for name, split in manifest.splits.items() if manifest.runs_on(name)}
    with st.container():
        for problem in (*manifest.broken_splits.values(), *manifest.broken_runs.values()):
            show_error(problem)
        if not splits:
            st.info("This project has no runs yet.")
            st.page_link(page_named("Data"), label="Add your model's scores")
            st.stop()

        with st.sidebar:
            split = choices.select("Split", "split", splits)
            threshold = choices.threshold_slider()
        names = _choose_runs({name: titles[name] for name in manifest.runs_on(split)})
        with st.spinner("Reading the hierarchy"):
            tree = load_class_set(folder, manifest.hierarchy).tree
        with st.sidebar:
            limit = choose_limit(tree)
            choose_device()
            if manifest.description:
                st.caption(plain(manifest.description))
        if limit is not None:
            st.info(
                plain(f"Answers are limited to {limit.words}, or else the root."),
                icon=":material/filter_alt:",
            )
        runs = []
        for name in names:
            with showing_errors(titles[name]):
                runs.append(_shown(folder, manifest, split, name, limit))
        if len(runs) < len(names):
            st.page_link(page_named("Data"), label="Correct that on the Data page", icon=":material/build:")
        if not names:
            st.info("Choose one or more runs in the sidebar.")
        if not runs:
            st.stop()
    return Selection(manifest, split, runs, threshold)


def _choose_runs(offered: dict[str, str]) -> list[str]:
    with st.sidebar:
        names = choices.select_several("Runs", "runs", offered, list(offered)[:_RUNS_AT_FIRST])
    if len(names) < len(offered):
        # Where the user didn't leave them out, the page itself has to say so.
        is_own_choice = choices.chosen("runs") in ("", *offered)
        place = st.sidebar.container if is_own_choice else st.container
        with place(horizontal=True, vertical_alignment="center", gap="xsmall"):
            count = f"{len(names)} of {len(offered)} runs"
            st.caption(
                f"{count}." if is_own_choice else f"Only the first {count} are shown.", width="content"
            )
            st.button("Show all", type="tertiary", on_click=choices.choose, args=["runs", *offered])
    return names


def _shown(folder: Folder, manifest: Manifest, split: str, name: str, limit: Limit | None) -> ShownRun:
    title, stored = manifest.run_titles()[name], run_on_split(folder, manifest, name, split)
    stored = stored.viewed(candidates=limit.ids if limit else None)
    colour = colour_at(model_numbers(manifest)[name])
    wanted = choices.chosen(reading_choice(name))
    if wanted and wanted != stored.run.parametrisation:
        with showing_errors(f"{title} is shown as usual, as it can't be read as {wanted}"):
            source = stored.viewed(wanted, stored.candidates)
            evaluation = evaluated(source, title)
            other = f"{title}, read as {PARAMETRISATIONS[wanted].title}"
            return ShownRun(name, other, colour, stored, source, evaluation)
        choices.choose(reading_choice(name), stored.run.parametrisation)
    return ShownRun(name, title, colour, stored, stored, evaluated(stored, title))


def evaluated(source: RunOnSplit, title: str) -> Evaluation:
    if (evaluation := source.evaluation_at_hand(chosen_device())) is not None:
        return evaluation
    with progress_bar(f"Evaluating {title}") as progress, st.spinner(plain(f"Reading {title}")):
        return source.evaluation(device=chosen_device(), progress=progress)
