"""Families of runs that differ in one hyper-parameter, whoever trained them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from math import isfinite

import pandas as pd
import torch

from hierviz.core.figures import SUMMARY_FIGURES
from hierviz.core.progress import Progress
from hierviz.errors import InputError, warn_of
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.losses import LOSSES
from hierviz.notes import Note, merged_notes
from hierviz.project.folder import Folder
from hierviz.project.loading import lacks_labels, run_on_split
from hierviz.project.manifest import Manifest, Run, at_step
from hierviz.project.project import Project, checked_project
from hierviz.project.unlabelled import split_needs_labels
from hierviz.training.recipes import Recipe, settings_of
from hierviz.training.runs import starting_recipe

_PAPER: dict[str, dict[str, tuple[float, ...]]] = {
    "flat_softmax": {"label_smoothing": (0, 0.1, 0.2, 0.3, 0.5)},
    "hxe": {"alpha": (0, 0.1, 0.2, 0.5, 0.9)},
    "soft_max_margin": {"alpha": (0, 2.5, 5, 7.5, 10)},
}
_NUMBER = re.compile(r"\d+(\.\d+)?(e-?\d+)?")


@dataclass(frozen=True)
class SweepRun:
    title: str
    value: float
    evaluation: Evaluation


@dataclass(frozen=True)
class Sweep:
    """Runs on one split that differ in one hyper-parameter. `find_sweeps` returns them.

    Attributes:
        title: The model and what varies, such as "HXE by α".
        hyperparameter: Its title, such as "α".
        runs: From the lowest value up, each with a `title`, a `value` and an `evaluation`.
    """

    title: str
    hyperparameter: str
    runs: tuple[SweepRun, ...]

    def table(self) -> pd.DataFrame:
        """The figures at each value.

        Returns:
            A row for each `run`, with its `value` and the figures of `Evaluation.summary`.

        >>> import numpy as np
        >>> for scale in (1, 2):
        ...     np.save(f"mine_scale={scale}.npy", scale * np.load("logits.npy"))
        >>> project = hierviz.Project("mine")
        >>> _ = project.add_runs("mine_*.npy", "labels.csv", hierarchy=tree, **options)
        >>> hierviz.training.find_sweeps(project)[0].table()[["run", "value", "AC"]].round(3)
                    run  value     AC
        0  mine_scale=1    1.0  0.814
        1  mine_scale=2    2.0  0.811
        """
        rows = [
            {"run": marked(run.title, run.evaluation), "value": run.value, **run.evaluation.summary()}
            for run in self.runs
        ]
        return pd.DataFrame(rows, columns=["run", "value", *SUMMARY_FIGURES])

    def in_words(self) -> str:
        """The values at which AC is highest and lowest.

        Returns:
            A sentence. Runs with the same value count as their mean.

        >>> import numpy as np
        >>> for scale in (1, 2):
        ...     np.save(f"mine_scale={scale}.npy", scale * np.load("logits.npy"))
        >>> project = hierviz.Project("mine")
        >>> _ = project.add_runs("mine_*.npy", "labels.csv", hierarchy=tree, **options)
        >>> hierviz.training.find_sweeps(project)[0].in_words()
        'AC is highest with 81.4% at scale = 1, and lowest with 81.1% at scale = 2.'
        """
        means = self.table().groupby("value")["AC"].mean().to_dict()
        best, worst = (
            f"{means[value]:.1%} at {self.hyperparameter} = {value:g}"
            for value in (max(means, key=means.__getitem__), min(means, key=means.__getitem__))
        )
        seeds = ", as the mean of the runs with each value" if len(means) < len(self.runs) else ""
        words = f"AC is highest with {best}, and lowest with {worst}{seeds}"
        return marked(words, *(run.evaluation for run in self.runs)) + "."


@dataclass(frozen=True)
class Family:
    """A sweep before it is evaluated."""

    title: str
    hyperparameter: str
    values: dict[str, float]
    """By the run's name."""


def paper_recipes(project: Project) -> list[Recipe]:
    """The recipes of the paper's figure: five values each of label smoothing, HXE's α and the margin's α.

    Args:
        project: Its first head with each loss gives the other settings. With none, they are the defaults.

    Returns:
        Fifteen recipes, for `train`.

    >>> [recipe.title for recipe in hierviz.training.paper_recipes(hierviz.Project("demo"))[5:7]]
    ['HXE, α = 0', 'HXE, α = 0.1']
    """
    manifest = checked_project(project)._folder.manifest_if_any()
    runs = manifest.runs if manifest else {}
    return [each for loss, values in _PAPER.items() for each in starting_recipe(runs, loss).sweep(**values)]


def find_sweeps(
    project: Project,
    split: str | None = None,
    *,
    device: str | torch.device = "auto",
    progress: Progress | None = None,
) -> list[Sweep]:
    """Finds and evaluates a project's runs that differ in one hyper-parameter, whoever trained them.

    A sweep has one loss, parametrisation and step, and two or more values of one numeric hyper-parameter.

    Args:
        project: The project to look in.
        split: By default, the first with labels that no head was trained on.
        device: As in `evaluate`.
        progress: Called with the runs evaluated and their total.

    Returns:
        Every sweep. A broken run is left out, with a warning.

    >>> import numpy as np
    >>> for scale in (1, 2):
    ...     np.save(f"mine_scale={scale}.npy", scale * np.load("logits.npy"))
    >>> project = hierviz.Project("mine")
    >>> _ = project.add_runs("mine_*.npy", "labels.csv", hierarchy=tree, **options)
    >>> [sweep.title for sweep in hierviz.training.find_sweeps(project)]
    ['mine by scale']
    """
    folder = checked_project(project)._folder
    manifest = folder.manifest()
    split = split or next(iter(judging_splits(folder, manifest)), "test")
    if lacks_labels(folder, manifest, split):
        raise split_needs_labels(manifest.splits[split], "A sweep")
    sweeps, warnings = evaluate_families(folder, manifest, split, families(manifest, split), device, progress)
    warn_of(warnings)
    return sweeps


def judging_splits(folder: Folder, manifest: Manifest) -> dict[str, str]:
    """The names and titles of the splits with runs and labels, with those that heads were trained on last."""
    runs = {
        split: manifest.runs_on(split)
        for split in manifest.splits
        if not lacks_labels(folder, manifest, split)
    }
    is_trained_on = {
        split: any(manifest.is_training_data(run, split) for run in runs[split]) for split in runs
    }
    names = sorted(filter(runs.__getitem__, runs), key=is_trained_on.__getitem__)
    return {name: manifest.splits[name].title for name in names}


def evaluate_families(
    folder: Folder,
    manifest: Manifest,
    split: str,
    chosen: Iterable[Family],
    device: str | torch.device = "auto",
    progress: Progress | None = None,
) -> tuple[list[Sweep], list[Note]]:
    """The sweeps, and warnings about them. A broken run is left out."""
    chosen, titles, results, warnings = list(chosen), manifest.run_titles(), {}, []
    names = list(dict.fromkeys(name for family in chosen for name in family.values))
    for done, name in enumerate(names, 1):
        try:
            results[name] = run_on_split(folder, manifest, name, split).evaluation(device=device)
        except InputError as error:
            warnings.append(Note("broken_run", f"{titles[name]} is left out: {error}"))
        if progress:
            progress(done, len(names))
    warnings += merged_notes({titles[name]: found.warnings for name, found in results.items()})
    sweeps = [
        Sweep(family.title, family.hyperparameter, runs)
        for family in chosen
        if (
            runs := tuple(
                SweepRun(titles[k], v, results[k]) for k, v in family.values.items() if k in results
            )
        )
    ]
    return sweeps, warnings


def families(manifest: Manifest, split: str) -> list[Family]:
    models: dict[Hashable, dict[str, Run]] = defaultdict(dict)
    for name in manifest.own_runs_on(split):
        run = manifest.runs[name]
        alike = run.loss, run.parametrisation, run.temperature, run.trained_on, run.step
        models[*alike, run.way_of_combining()][name] = run
    found = [
        family
        for runs in models.values()
        for key in dict.fromkeys(key for run in runs.values() for key in run.hyperparameters if key != "seed")
        for model in _told_apart(
            {name: run for name, run in runs.items() if _value(run, key) is not None}, key
        )
        for family in _families(model, key)
    ]
    titles = [family.title for family in found]
    return [
        replace(family, title=f"{family.title} ({titles[:at].count(family.title) + 1})")
        if titles.count(family.title) > 1
        else family
        for at, family in enumerate(found)
    ]


def _value(run: Run, key: str) -> float | None:
    value = run.hyperparameters.get(key)
    return float(value) if not isinstance(value, str | bool | None) and isfinite(value) else None


def _varies(runs: Iterable[Run], key: str) -> bool:
    return len({_value(run, key) for run in runs}) > 1


def _stem(run: Run) -> str:
    """'hxe' for 'hxe_alpha=0.1'."""
    text = run.group or run.title
    for word in (*run.hyperparameters, "seed"):
        text = re.sub(rf"{re.escape(word)}(?=[ =_-]*\d)", "", text, flags=re.IGNORECASE)
    return re.sub(r"[\s=_,/-]+", " ", _NUMBER.sub("", text)).strip()


def _told_apart(runs: dict[str, Run], key: str) -> list[dict[str, Run]]:
    """Where no loss is stated, two models may both have an alpha. Only their titles tell."""
    stems: dict[str, dict[str, Run]] = defaultdict(dict)
    for name, run in runs.items():
        stems["" if run.loss else _stem(run)][name] = run
    return [model for model in stems.values() if _varies(model.values(), key)] or [runs]


def _families(runs: dict[str, Run], key: str) -> Iterator[Family]:
    alike: dict[Hashable, dict[str, Run]] = defaultdict(dict)
    for name, run in runs.items():
        alike[frozenset((k, v) for k, v in run.hyperparameters.items() if k not in (key, "seed"))][name] = run
    strict = [members for members in alike.values() if _varies(members.values(), key)]
    for members in strict:
        settings = next(iter(members.values())).hyperparameters
        # Several families of one model are told apart by the settings that differ between them.
        telling = [
            k
            for k in settings
            if k != key and len({next(iter(m.values())).hyperparameters.get(k) for m in strict}) > 1
        ]
        yield _family(
            members, key, [f"{_words(members, k)} = {settings[k]}".removesuffix(".0") for k in telling]
        )
    # People tune a learning rate for each value, and still mean it as a sweep.
    if not strict and _varies((r for r in runs.values() if not r.trained_on), key):
        yield _family(runs, key, ["other settings vary too"])


def _words(runs: dict[str, Run], key: str) -> str:
    loss = next(iter(runs.values())).loss or ""
    return settings_of(loss)[key].words if loss in LOSSES and key in settings_of(loss) else key


def _family(runs: dict[str, Run], key: str, notes: list[str]) -> Family:
    loss, stems = next(iter(runs.values())).loss or "", set(map(_stem, runs.values()))
    model = LOSSES[loss].title if loss in LOSSES else loss or (stems.pop() if len(stems) == 1 else "")
    words = _words(runs, key)
    title = at_step(f"{model or 'Runs'} by {words}", next(iter(runs.values())).step)
    if notes:
        title += f" ({', '.join(notes)})"
    values = {name: value for name, run in runs.items() if (value := _value(run, key)) is not None}
    return Family(title, words, dict(sorted(values.items(), key=lambda item: item[1])))
