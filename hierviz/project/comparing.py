"""All of a project's runs on one split. A broken run doesn't stop the others."""

from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass

import torch

from hierviz.core.devices import resolve_device
from hierviz.core.fronts import checked_threshold
from hierviz.core.progress import Progress, part_of
from hierviz.errors import InputError
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.processes import ALONE, Processes
from hierviz.notes import Note, merged_notes
from hierviz.project.folder import Folder
from hierviz.project.loading import first_labelled, lacks_labels, run_on_split
from hierviz.project.manifest import Manifest, at_step, distinct_titles
from hierviz.project.run_names import step_in, step_words
from hierviz.project.sources import load_class_set
from hierviz.project.unlabelled import split_needs_labels


@dataclass(frozen=True)
class SplitResults:
    split: str
    evaluations: dict[str, Evaluation]
    errors: dict[str, str]

    def left_out(self) -> list[Note]:
        return [Note("broken_run", f"{name} is left out: {reason}") for name, reason in self.errors.items()]

    def warnings(self, manifest: Manifest) -> list[Note]:
        """Of the runs that have a result."""
        titles = manifest.run_titles()
        return merged_notes({titles[name]: run.warnings for name, run in self.evaluations.items()})


def evaluate_split(
    folder: Folder,
    manifest: Manifest,
    split: str | None,
    min_threshold: float = 0.0,
    device: str | torch.device = "auto",
    progress: Progress | None = None,
    processes: Processes = ALONE,
    among: Container[str] | None = None,
) -> SplitResults:
    """Of this process's share of the runs, or of those `among` some names."""
    split = split or first_labelled(folder, manifest, [*manifest.splits, *manifest.broken_splits] or ["test"])
    names = [name for name in manifest.runs_on(split) if among is None or name in among]
    names = [names[place] for place in processes.share_of(len(names))]
    # A fault that all the runs share is raised once.
    resolve_device(device)
    checked_threshold(min_threshold, "minimum threshold")
    load_class_set(folder, manifest.hierarchy)
    if lacks_labels(folder, manifest, split):
        raise split_needs_labels(manifest.splits[split])

    results = SplitResults(split, {}, dict(manifest.broken_runs))
    for number, name in enumerate(names):
        advance = part_of(progress, number, len(names))
        try:
            source = run_on_split(folder, manifest, name, split)
            results.evaluations[name] = source.evaluation(min_threshold, device, advance)
        except InputError as error:
            results.errors[name] = str(error)
        advance(1, 1)
    return results


def seed_groups(manifest: Manifest, titles: Mapping[str, str]) -> dict[str, list[str]]:
    """From {name: title} to the names under each title, where a group's runs at one step go together."""
    members: dict[tuple[bool, str, int | None, Hashable], list[str]] = {}
    for name in titles:
        run = manifest.runs[name]
        members.setdefault((bool(run.group), run.group or name, run.step, run.way_of_combining()), []).append(
            name
        )
    by_first = {names[0]: names for names in members.values()}
    headings = {
        names[0]: at_step(group, step) if len(names) > 1 else titles[names[0]]
        for (_, group, step, _), names in members.items()
    }
    return {title: by_first[first] for first, title in distinct_titles(headings).items()}


def model_numbers(manifest: Manifest) -> dict[str, int]:
    """Each run's place among the project's models, which sets its colour. The seeds of a group share one."""
    groups = seed_groups(manifest, manifest.run_titles()).values()
    return {name: number for number, names in enumerate(groups) for name in names}


def unlike_seeds(manifest: Manifest, groups: Mapping[str, Sequence[str]]) -> list[Note]:
    """A warning for each of `seed_groups` whose runs differ in more than their seed."""
    warnings = []
    for title, names in groups.items():
        runs = [manifest.runs[name] for name in names]
        settings = [run.hyperparameters | {"parametrisation": run.parametrisation} for run in runs]
        keys = dict.fromkeys(key for each in settings for key in each if key != "seed")
        if unlike := [key for key in keys if len({each.get(key) for each in settings}) > 1]:
            text = (
                f"The runs of {title} are averaged as seeds of one model, but differ in {', '.join(unlike)}. "
                "If they are different models, give them different groups."
            )
            warnings.append(Note("unlike_seeds", text))
        titles = [run.title for run in runs]
        if runs[0].step is None and any(
            len({step_in(one, word) for one in titles}) > 1 for word in step_words(titles)
        ):
            text = (
                f"The runs of {title} are averaged as seeds of one model, but are titled like checkpoints. "
                "If they are, give each its step."
            )
            warnings.append(Note("unlike_seeds", text))
    return warnings
