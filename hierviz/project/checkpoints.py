"""A project's runs that have a step, as a series for each model."""

from collections.abc import Container, Hashable, Iterable, Mapping

import torch

from hierviz.comparison.checkpoints import Checkpoints
from hierviz.core.metrics import MetricLike
from hierviz.core.progress import Progress
from hierviz.errors import InputError, listed
from hierviz.evaluation.evaluation import Evaluation
from hierviz.notes import Note, merged_notes
from hierviz.project.comparing import evaluate_split, seed_groups, unlike_seeds
from hierviz.project.folder import Folder
from hierviz.project.loading import first_labelled
from hierviz.project.manifest import Manifest, distinct_titles

NO_GROUP = "Runs with no group"

Steps = dict[int, list[str]]
"""The names of a model's runs at each step. Several are seeds."""


def with_steps(manifest: Manifest, split: str) -> list[str]:
    return [name for name in manifest.runs_on(split) if manifest.runs[name].step is not None]


def splits_with_steps(manifest: Manifest) -> dict[str, str]:
    """Their names and titles."""
    return {name: split.title for name, split in manifest.splits.items() if with_steps(manifest, name)}


def default_split(folder: Folder, manifest: Manifest) -> str:
    if not (splits := splits_with_steps(manifest)):
        raise InputError(
            "No run has a step. Add checkpoints with `step` or `step_after`, or set it on each run."
        )
    return first_labelled(folder, manifest, list(splits))


def series_among(manifest: Manifest, names: Iterable[str]) -> dict[str, Steps]:
    """By the model's title, which is its group."""
    models: dict[Hashable, dict[str, int]] = {}
    for name in names:
        if (run := manifest.runs[name]).step is not None:
            models.setdefault((run.group or None, run.way_of_combining()), {})[name] = run.step
    by_first = {next(iter(steps)): steps for steps in models.values()}
    titles = distinct_titles({first: manifest.runs[first].group or NO_GROUP for first in by_first})
    series: dict[str, Steps] = {title: {} for title in titles.values()}
    for first, steps in by_first.items():
        for name, step in steps.items():
            series[titles[first]].setdefault(step, []).append(name)
    return series


def warnings_of_runs(series: Mapping[str, Checkpoints]) -> list[Note]:
    return merged_notes({title: model._comparison._warnings() for title, model in series.items()})


def runs_in(steps: Steps) -> list[str]:
    return [name for seeds in steps.values() for name in seeds]


def outdone(
    manifest: Manifest, names: Iterable[str], series: Mapping[str, Checkpoints], figure: str
) -> set[str]:
    """Of these runs, the checkpoints that are not the best of their `series` by this figure."""
    found = set()
    for title, steps in series_among(manifest, names).items():
        if title in series:
            best = series[title].best(figure)
            found |= set(runs_in(steps)) - set(steps[max(steps) if best is None else best])
    return found


def evaluate_series(
    folder: Folder,
    manifest: Manifest,
    split: str,
    names: Container[str],
    levels: Iterable[float],
    metrics: Iterable[MetricLike],
    device: str | torch.device,
    progress: Progress | None = None,
) -> tuple[dict[str, Checkpoints], list[Note]]:
    """`checkpoints_of` these runs. A broken one is left out, with a warning."""
    results = evaluate_split(folder, manifest, split, device=device, progress=progress, among=names)
    series, warnings = checkpoints_of(manifest, results.evaluations, levels, metrics)
    groups = seed_groups(manifest, {name: name for name in results.evaluations})
    return series, [
        *results.left_out(),
        *warnings,
        *unlike_seeds(manifest, groups),
    ]


def checkpoints_of(
    manifest: Manifest,
    evaluations: Mapping[str, Evaluation],
    levels: Iterable[float],
    metrics: Iterable[MetricLike],
) -> tuple[dict[str, Checkpoints], list[Note]]:
    """Each series among these runs, which are by name; and warnings about the series."""
    found, warnings, titles = {}, [], manifest.run_titles()
    levels, metrics = list(levels), list(metrics)
    for title, steps in series_among(manifest, evaluations).items():
        # Only a group says that runs are seeds.
        step, names = max(steps.items(), key=lambda item: len(item[1]))
        if len(names) > 1 and not manifest.runs[names[0]].group:
            text = (
                f"The checkpoints with no group are no series, as {listed([titles[name] for name in names])} "
                f"are all at step {step:,}. Give each model's runs a group."
            )
            warnings.append(Note("ungrouped_checkpoints", text))
            continue
        by_step = {step: [evaluations[name] for name in names] for step, names in steps.items()}
        found[title] = Checkpoints(by_step, levels=levels, metrics=metrics)
        warnings += [note.about(title) for note in found[title].warnings]
    steps_of_each = [tuple(series.runs) for series in found.values()]
    if len(set(steps_of_each)) > 1 and all(len(own) == 1 for own in steps_of_each):
        text = (
            "Each group has only one checkpoint, as when a file's name also has its loss. If they are of one "
            "model, give them the same group."
        )
        warnings.append(Note("lone_checkpoints", text))
    return found, warnings
