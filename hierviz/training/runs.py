"""Training heads into a project. Each becomes a run as soon as it is finished."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import torch

from hierviz.core.devices import resolve_device
from hierviz.core.kinds import known_name
from hierviz.core.progress import Progress
from hierviz.errors import InputError, warn_of
from hierviz.notes import Note
from hierviz.project.editing import editing
from hierviz.project.folder import Folder
from hierviz.project.heads import History, head_file, read_history
from hierviz.project.locations import new_key
from hierviz.project.manifest import Manifest, Run
from hierviz.project.project import Project, checked_project
from hierviz.training.examples import TrainingSet, held_out_splits, training_set, training_split
from hierviz.training.fitting import Head, Step, fit_head
from hierviz.training.recipes import OPTIMISER, Recipe

_SPELT = str.maketrans({"α": "alpha", "γ": "gamma", "ε": "epsilon", "ρ": "rho"})


@dataclass(frozen=True)
class TrainedRun:
    """A head that is a run of a project. `train` returns one for each recipe.

    Attributes:
        name: As `Project.evaluate` takes it.
        title: Its name in tables and figures.
        losses: The mean training loss of each epoch.
        is_new: False if the project had this run already.
    """

    name: str
    title: str
    losses: tuple[float, ...]
    is_new: bool = False


def train(
    project: Project,
    recipes: Recipe | Iterable[Recipe],
    split: str | None = None,
    *,
    device: str | torch.device = "auto",
    progress: Progress | None = None,
) -> list[TrainedRun]:
    """Fits a linear head for each recipe on a split's features, and adds it to the project as a run.

    A head has scores for every split with features. The same recipe on the same examples gives the same head,
    and is not trained twice: if this is interrupted, the finished heads stay and another call goes on.

    Args:
        project: One with features, as from `add_features`.
        recipes: One `Recipe`, or several.
        split: The one to train on. By default it is the one called train, or the only one with features.
        device: As in `evaluate`.
        progress: Called after every step, with the heads done and their total.

    Returns:
        A run for each recipe, in their order.

    >>> (run,) = hierviz.training.train(hierviz.Project("demo"), hierviz.training.Recipe(epochs=1))
    >>> len(run.losses), run.is_new
    (1, True)
    """
    training = Training(checked_project(project)._folder, recipes, split, device)
    warn_of(training.warnings)

    def on_step(number: int, step: Step) -> None:
        if progress:
            progress(number + (step.done == step.total), len(training.recipes))

    return list(training.runs(on_step))


class Training:
    """Reads and checks everything at once, so that a mistake doesn't wait for the first head."""

    def __init__(
        self,
        folder: Folder,
        recipes: Recipe | Iterable[Recipe],
        split: str | None = None,
        device: str | torch.device = "auto",
    ) -> None:
        self.recipes = list(recipes) if isinstance(recipes, Iterable) else [recipes]
        if not self.recipes or not all(isinstance(recipe, Recipe) for recipe in self.recipes):
            raise InputError('Give one or more recipes, such as Recipe("hxe", alpha=0.1).')
        self._folder, self.device = folder, resolve_device(device)
        # An edit that changes nothing still finds out whether the project can be written.
        with editing(folder) as draft:
            manifest = draft.manifest
        self.split = training_split(folder, manifest, split)
        self.examples = training_set(folder, manifest, self.split)
        self.warnings = list(self.examples.warnings)
        if not held_out_splits(folder, manifest, self.split):
            text = (
                "No other split has features and labels, so these heads can be judged only on the examples "
                "that they were trained on, which flatters them. Add the features of a test split."
            )
            self.warnings.append(Note("no_test_split", text))

    def runs(self, on_step: Callable[[int, Step], None]) -> Iterator[TrainedRun]:
        """`on_step` gets the recipe's position too. To stop, raise an exception in it."""
        for number, recipe in enumerate(self.recipes):
            yield self._present(self._folder.manifest(), recipe) or self._added(
                recipe, fit_head(self.examples, recipe, self.device, partial(on_step, number))
            )

    def _seeds_of(self, manifest: Manifest, recipe: Recipe) -> dict[str, History]:
        """The runs that differ from this recipe's in the seed at most."""
        setting = recipe.loss, recipe.hyperparameters, recipe.kind.parametrisation, 1
        judged_on = set(held_out_splits(self._folder, manifest, self.split))
        # As in a written demo, a head may have been replaced with its scores.
        known = histories(self._folder, manifest) | {
            name: History(self.examples.digest, ())
            for name, run in manifest.runs.items()
            if run.head is None
            and run.trained_on == self.split
            and judged_on
            and judged_on <= set(run.scores)
        }
        return {
            name: known[name]
            for name, run in manifest.runs.items()
            if name in known
            and not run.masks_or_pools
            and known[name].examples_digest == self.examples.digest
            and (run.loss, run.hyperparameters, run.parametrisation, run.temperature) == setting
        }

    def _present(self, manifest: Manifest, recipe: Recipe) -> TrainedRun | None:
        for name, history in self._seeds_of(manifest, recipe).items():
            if manifest.runs[name].seed == recipe.seed:
                return TrainedRun(name, manifest.run_titles()[name], history.losses)
        return None

    def _added(self, recipe: Recipe, head: Head) -> TrainedRun:
        with editing(self._folder) as draft:
            manifest, staging = draft.manifest, draft.staging
            # Another program may have trained it meanwhile.
            if present := self._present(manifest, recipe):
                return present
            groups = (manifest.runs[name].group for name in self._seeds_of(manifest, recipe))
            group = next(filter(None, groups), None) or _new_group(manifest, recipe, self.recipes)
            has_seeds = any(other.seed for other in self.recipes)
            title = f"{group}, seed {recipe.seed}" if has_seeds else group
            name = new_key(title.translate(_SPELT), {*manifest.runs, *manifest.broken_runs})

            content = head_file(head.weight, head.bias, History(self.examples.digest, head.losses))
            files = staging.file(f"{name}.safetensors", content), staging.classes(head.columns)
            run = run_entry(recipe, self.examples, self.split, *files)
            draft.manifest = manifest.with_run(name, replace(run, title=title, group=group))
        return TrainedRun(name, title, head.losses, is_new=True)


def run_entry(recipe: Recipe, examples: TrainingSet, split: str, head: str, classes: str) -> Run:
    return Run(
        title=recipe.title,
        parametrisation=known_name(recipe.kind.parametrisation),
        head=head,
        classes=classes,
        order="assumed" if examples.order_assumed else None,
        loss=recipe.loss,
        trained_on=split,
        group=recipe.title,
        seed=recipe.seed,
        hyperparameters=dict(recipe.hyperparameters),
    )


def histories(folder: Folder, manifest: Manifest) -> dict[str, History]:
    """For each run whose head hierviz trained."""
    found = {}
    for name, run in manifest.runs.items():
        with suppress(InputError):
            if run.head and (history := read_history(folder.locate(run.head))):
                found[name] = history
    return found


def _new_group(manifest: Manifest, recipe: Recipe, batch: Sequence[Recipe]) -> str:
    """Names what sets this setting apart: from those trained with it, and from the project's like it."""
    taken = {text: run for run in manifest.runs.values() for text in (run.title, run.group)}
    rivals = [other.hyperparameters for other in batch if other.title == recipe.title]
    if (namesake := taken.get(recipe.title)) is not None:
        rivals.append({k: v for k, v in namesake.hyperparameters.items() if not isinstance(v, str)})
    # The loss's own settings are in a title, and must not pass for the only difference from its first head.
    if (first := _first_recipe(manifest.runs, recipe.loss)) is not None:
        rivals.append({setting.name: first.hyperparameters[setting.name] for setting in OPTIMISER})
    settings = recipe.hyperparameters
    title = recipe.title_with(
        k for k in settings if any(r.get(k, settings[k]) != settings[k] for r in rivals)
    )
    return next(text for n in count(1) if (text := title if n == 1 else f"{title} ({n})") not in taken)


def recipe_of(run: Run) -> Recipe | None:
    """The recipe of a run that hierviz trained, unless it was edited into one that can't be."""
    settings = {name: value for name, value in run.hyperparameters.items() if not isinstance(value, str)}
    try:
        return (
            Recipe(run.loss, **settings | {"seed": run.seed or 0})
            if run.loss and run.trained_on is not None
            else None
        )
    except (InputError, TypeError):
        return None


def starting_recipe(runs: Mapping[str, Run], loss: str) -> Recipe:
    """That of the project's first head with this loss, so that a sweep stays comparable with it."""
    return (_first_recipe(runs, loss) or Recipe(loss)).changed(seed=0)


def _first_recipe(runs: Mapping[str, Run], loss: str) -> Recipe | None:
    return next(filter(None, (recipe_of(run) for run in runs.values() if run.loss == loss)), None)
