"""The split, runs and operating point that the sidebar holds for the pages that show results."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from math import inf

import numpy as np
import streamlit as st

from hierviz.core.operating_points import OperatingPoint, falls_short
from hierviz.core.progress import part_of
from hierviz.errors import InputError, quoted
from hierviz.evaluation.any_run import AnyRun, predictions_in, threshold_of
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.pairing import are_pooled_alike
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.wording import percentage, point_text, threshold_text
from hierviz.inspection.rates import means_at
from hierviz.notes import merged_notes
from hierviz.plots.style import colour_at
from hierviz.project.comparing import model_numbers, seed_groups
from hierviz.project.folder import Folder
from hierviz.project.loading import first_labelled, lacks_labels, run_on_split
from hierviz.project.manifest import Manifest
from hierviz.project.runs import RunOnSplit
from hierviz.project.sources import load_class_set
from hierviz.ui import choices, controls
from hierviz.ui.devices import choose_device, chosen_device
from hierviz.ui.headings import Say, show_heading
from hierviz.ui.labels import choose_all_rows, show_coverage, show_need
from hierviz.ui.limits import choose_limit
from hierviz.ui.links import PLACE_IN_LIST, open_data
from hierviz.ui.messages import plain, progress_bar, show_error, show_warnings, showing_errors
from hierviz.ui.operating_point import choose_point_kind, chosen_point, show_slider
from hierviz.ui.run_choice import choose_runs
from hierviz.ui.shell import page_named
from hierviz.ui.twins import choose_rule, ruled, stored_name, twin_name, twin_title

_HAD_LABELS = "had labels"
_NOT_LIMITED = "Only the marks and figures of the most confident leaf take no account of that."


@dataclass(frozen=True)
class ShownRun:
    name: str
    title: str
    colour: str
    stored: RunOnSplit
    """As the project has it, with the user's limit on answers."""
    source: RunOnSplit
    """With the parametrisation that the user chose to see."""
    result: AnyRun
    """`Predictions` of every row, where the page shows no labels."""
    point: OperatingPoint
    rule: str | None = None
    """Set for the twin of a run, which answers by this rule of inference."""

    @property
    def evaluation(self) -> Evaluation:
        return checked(self.result)

    @property
    def predictions(self) -> Predictions:
        return predictions_in(self.result)

    @property
    def has_labels(self) -> bool:
        return isinstance(self.result, Evaluation)

    @property
    def stored_name(self) -> str:
        """The project's name for it, which a twin shares."""
        return self.name if self.rule is None else stored_name(self.name)

    @property
    def marked_title(self) -> str:
        return marked(self.title, self.result)

    @property
    def threshold(self) -> float:
        return threshold_of(self.result, self.point)

    @property
    def min_threshold(self) -> float:
        return self.predictions._fronts.min_threshold

    @property
    def has_answers(self) -> bool:
        return self.threshold >= self.min_threshold

    @property
    def means(self) -> dict[str, float]:
        return means_at(self.result, self.point)

    @property
    def point_words(self) -> str:
        """Such as "τ = 0.80", or "τ = 0.773 (its own, for 95% correct)"."""
        words = f"τ = {threshold_text(self.threshold)}"
        if self.point.kind == "threshold":
            return words
        target = point_text(self.point)
        if self.point.kind == "recall":
            recall = self.means["recall"]
            if falls_short(self.point.value, np.array(recall)):
                return f"{words} (its curve ends at {percentage(recall, 1)}, short of {target})"
        return f"{words} (its own, for {target})"

    def pairs_with(self, other: "ShownRun") -> bool:
        return are_pooled_alike(self.result, other.result)

    def check_has_answers(self) -> None:
        if not self.has_answers:
            raise InputError(
                f"{self.title} has no answers at {self.point_words}, as it was saved only down to "
                f"{threshold_text(self.min_threshold)}. Raise the threshold, or choose another run."
            )


@dataclass(frozen=True)
class Selection:
    manifest: Manifest
    split: str
    runs: list[ShownRun]
    point: OperatingPoint

    @property
    def has_labels(self) -> bool:
        return self.runs[0].has_labels

    def models(self) -> dict[str, list[ShownRun]]:
        """The runs by group. One that is read in another way for the moment is no seed of its group."""
        usual, groups = [run for run in self.runs if run.source is run.stored], {}
        for rule in dict.fromkeys(run.rule for run in usual):
            runs = {run.stored_name: run for run in usual if run.rule == rule}
            titles = {name: run.title for name, run in runs.items()}
            for title, names in seed_groups(self.manifest, titles).items():
                groups[twin_title(title) if rule and len(names) > 1 else title] = [
                    runs[name] for name in names
                ]
        return groups | {run.title: [run] for run in self.runs if run.source is not run.stored}

    def source_on(self, run: ShownRun, split: str) -> RunOnSplit:
        """The run on another split, read as it is on this one."""
        source = run_on_split(run.source.folder, self.manifest, run.stored_name, split)
        return source.viewed(run.source.run.parametrisation, run.source.candidates)

    def evaluation_on(self, run: ShownRun, split: str) -> Evaluation:
        evaluation = evaluated(self.source_on(run, split), run.title)
        return evaluation if run.rule is None else ruled(evaluation, run.rule)


def show_warnings_of(*runs: ShownRun | None) -> None:
    show_warnings(merged_notes({run.title: run.result.warnings for run in runs if run}))


def parametrisation_choice(run: str) -> str:
    """The name of the choice that holds a run's parametrisation."""
    return f"run.{run}"


def select_runs(
    folder: Folder, *, offers_point: bool = True, offers_rule: bool = True, needs_labels: bool = True
) -> Selection:
    """Evaluates the chosen runs. With none to show, it says what to do next and ends the page.

    So it does on a split with no labels. A page that doesn't need them gets runs of `Predictions` there.
    """
    manifest = folder.manifest()
    titles = manifest.run_titles()
    splits = {name: split.title for name, split in manifest.splits.items() if manifest.runs_on(name)}
    with st.container(key="progress"):
        for problem in (*manifest.broken_splits.values(), *manifest.broken_runs.values()):
            show_error(problem)
        if not splits:
            st.info("This project has no runs yet.")
            st.page_link(page_named("Data"), label="Add your model's scores")
            choices.end_page()

        with st.sidebar:
            split = choose_split(folder, manifest, splits)
            point_place = st.container() if offers_point else None
        is_unlabelled = lacks_labels(folder, manifest, split)
        if is_unlabelled and needs_labels:
            show_need(manifest, split, "This page")
            choices.end_page()
        names = choose_runs(
            manifest, split, None if is_unlabelled else partial(_merits, folder, manifest, split)
        )
        with st.spinner("Reading the hierarchy"):
            tree = load_class_set(folder, manifest.hierarchy).tree
        rule = choose_rule() if offers_rule else None
        limit = choose_limit(tree)
        with st.sidebar:
            choose_device()
        if limit is not None:
            st.info(
                plain(f"Answers are limited to {limit.words}, or else the root. {_NOT_LIMITED}"),
                icon=":material/filter_alt:",
            )

        @cache
        def source_of(name: str) -> RunOnSplit:
            return run_on_split(folder, manifest, name, split).viewed(candidates=limit.ids if limit else None)

        has_labels = not is_unlabelled and _keeps_to_labels(names, titles, source_of, needs_labels)
        point = chosen_point(has_labels=has_labels)
        if point_place:
            with point_place:
                if has_labels:
                    choose_point_kind()
                show_slider(point)
        runs, numbers, find = [], model_numbers(manifest), evaluated if has_labels else _predicted
        for name in names:
            with showing_errors(titles[name]):
                runs.append(
                    _shown(name, titles[name], colour_at(numbers[name]), source_of(name), find, point)
                )
        if failed := [name for name in names if name not in {run.name for run in runs}]:
            st.button(
                "Correct that on the Data page", icon=":material/build:", on_click=open_data, args=failed[:1]
            )
        if not names:
            st.info("Choose one or more runs in the sidebar.")
        if not runs:
            choices.end_page()
        if rule is not None:
            runs = _with_twins(runs, rule, numbers)
    return Selection(manifest, split, runs, point)


def ask_of_runs(
    folder: Folder, with_labels: str, without: str, *, offers_point: bool = True
) -> tuple[Selection, Say]:
    """`show_question` and `select_runs`, for a page that asks another question where it has no labels."""
    # Which is known only once the runs are read. Starting from the last keeps the title from flickering.
    ask, answer = show_heading(with_labels if st.session_state.get(_HAD_LABELS, True) else without)
    selection = select_runs(folder, offers_point=offers_point, needs_labels=False)
    st.session_state[_HAD_LABELS] = selection.has_labels
    ask(with_labels if selection.has_labels else without)
    return selection, answer


def choose_split(folder: Folder, manifest: Manifest, titles: dict[str, str]) -> str:
    default = (
        None if choices.chosen(choices.SPLIT) in titles else first_labelled(folder, manifest, list(titles))
    )
    return controls.select("Split", choices.SPLIT, titles, default, resets=(choices.ROWS, *PLACE_IN_LIST))


def _keeps_to_labels(
    names: list[str], titles: dict[str, str], source_of: Callable[[str], RunOnSplit], needs_labels: bool
) -> bool:
    """Says so where only some rows have labels, and offers all of the rows if the page can do without."""
    evaluations, some_lack_labels = [], False
    for name in names:
        # The error comes again, and is shown, with the run itself.
        with suppress(InputError):
            if (source := source_of(name)).has_labels():
                evaluations.append(evaluated(source, titles[name]))
            else:
                some_lack_labels = True
    if needs_labels:
        show_coverage(evaluations)
        return True
    return not choose_all_rows(evaluations, some_lack_labels=some_lack_labels)


def _with_twins(runs: list[ShownRun], rule: str, numbers: dict[str, int]) -> list[ShownRun]:
    shown, titles = [], {run.title for run in runs}
    for run in runs:
        shown.append(run)
        with showing_errors(run.title):
            title, colour = twin_title(run.title), colour_at(len(set(numbers.values())) + numbers[run.name])
            if title in titles:
                raise InputError(f"Under the rule it would be titled {quoted(title)}. Rename that other run.")
            twin = replace(run, name=twin_name(run.name), title=title, colour=colour, rule=rule)
            shown.append(replace(twin, result=ruled(run.result, rule)))
    return shown


def _merits(folder: Folder, manifest: Manifest, split: str) -> dict[str, float]:
    """Each run's AC. Training data would flatter one, so it then comes last. A broken one must be seen."""
    names = manifest.runs_on(split)
    merits = dict.fromkeys(names, inf)
    with progress_bar("Evaluating every run, to find the best") as progress:
        for number, name in enumerate(names):
            with suppress(InputError):
                source = run_on_split(folder, manifest, name, split)
                area = source.area(chosen_device(), part_of(progress, number, len(names)))
                merits[name] = area - 1 if source.is_training_data else area
    return merits


def _shown(
    name: str,
    title: str,
    colour: str,
    stored: RunOnSplit,
    find: Callable[[RunOnSplit, str], AnyRun],
    point: OperatingPoint,
) -> ShownRun:
    run = ShownRun(name, title, colour, stored, stored, find(stored, title), point)
    wanted = choices.chosen(parametrisation_choice(name))
    if wanted and wanted != stored.run.parametrisation:
        with showing_errors(f"{title} is shown as usual, as it can't be read as {wanted}"):
            source = stored.viewed(wanted, stored.candidates)
            result = find(source, title)
            other = f"{title}, read as {predictions_in(result).readout.kind.title}"
            return replace(run, title=other, source=source, result=result)
        choices.forget(parametrisation_choice(name))
    return run


def _predicted(source: RunOnSplit, title: str) -> Predictions:
    if (predictions := source.predictions_at_hand(chosen_device())) is not None:
        return predictions
    with progress_bar(f"Running {title}") as progress, st.spinner(plain(f"Reading {title}")):
        return source.predictions(device=chosen_device(), progress=progress)


def evaluated(source: RunOnSplit, title: str) -> Evaluation:
    if (evaluation := source.evaluation_at_hand(chosen_device())) is not None:
        return evaluation
    with progress_bar(f"Evaluating {title}") as progress, st.spinner(plain(f"Reading {title}")):
        return source.evaluation(device=chosen_device(), progress=progress)
