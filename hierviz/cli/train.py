"""`hierviz train`: linear heads on features, into a project."""

import json
import sys
from argparse import Namespace

from tqdm import tqdm

from hierviz.cli.flags import as_stated, flag, given_file, hierarchy_settings
from hierviz.cli.terminal import print_summaries
from hierviz.core.devices import resolve_device
from hierviz.errors import InputError, counted, quoted, warn_of
from hierviz.evaluation.conditions import condition_columns
from hierviz.losses import LOSSES
from hierviz.losses.hyperparameters import Hyperparameter
from hierviz.notes import merged_notes
from hierviz.project.loading import run_on_split
from hierviz.project.project import Project
from hierviz.training import Recipe, TrainedRun, add_features, paper_recipes
from hierviz.training.examples import held_out_splits
from hierviz.training.fitting import Step
from hierviz.training.recipes import OPTIMISER, numbers_in
from hierviz.training.runs import Training, starting_recipe


def run(options: Namespace) -> None:
    if options.list:
        _print_losses()
        return
    if options.project is None:
        raise InputError("Give the project's folder. For a copy of the demo, run `hierviz demo DIR` first.")
    project = Project(options.project)
    # Before any features are added, so that a slip changes nothing.
    recipes, device = _recipes(project, options), resolve_device(options.device)
    split = _add_features(project, options) or options.split
    training = Training(project._folder, recipes, split, device)
    warn_of(training.warnings)
    _print_results(project, training, _trained(training), options.json)


def _recipes(project: Project, options: Namespace) -> list[Recipe]:
    values: dict[str, list[float]] = {}
    for text in options.set:
        name, equals, listed = text.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name in (*values, "seed", "seeds"):
            raise InputError(f"--set is {quoted(text)}. Give each name once, as in alpha=0,2,5, and --seeds.")
        values[name] = numbers_in(listed, name)

    if options.paper:
        starts = paper_recipes(project)
        if own := [name for name in values if name not in (setting.name for setting in OPTIMISER)]:
            raise InputError(f"--paper has its own values. To choose those of {own[0]}, give --loss instead.")
    else:
        manifest = project._folder.manifest_if_any()
        runs = manifest.runs if manifest else {}
        names = [name.strip().replace("-", "_") for name in (options.loss or "flat_softmax").split(",")]
        starts = [
            starting_recipe(runs, name) for name in (LOSSES if names == ["all"] else dict.fromkeys(names))
        ]
    seeds = numbers_in(options.seeds, "--seeds")
    return [recipe for start in starts for recipe in start.sweep(seeds=seeds, **values)]


def _add_features(project: Project, options: Namespace) -> str | None:
    """Returns the name of the split to train on, if its features are among them."""
    hierarchy, split = hierarchy_settings(options), options.split or "train"
    given = {split: ("features", "labels"), options.test_split: ("test_features", "test_labels")}
    if len(given) == 1:
        if options.test_features is not None:
            raise InputError("--split and --test-split are the same. Give each its own name.")
        given = {split: ("features", "labels")}
    features, labels = (
        {
            name: as_stated(options, kind, path)
            for name, keys in given.items()
            if (path := getattr(options, keys[part]))
        }
        for part, kind in enumerate(("features", "labels"))
    )
    for name in labels.keys() - features.keys():
        raise InputError(f"{flag(given[name][1])} goes with {flag(given[name][0])}. Give that too.")
    if not features:
        if stray := [key for key in ("hierarchy", "classes", "labels_as") if getattr(options, key)]:
            raise InputError(f"{flag(stray[0])} goes with --features. Give that too, or leave it out.")
        return None
    names = add_features(
        project,
        features,
        labels,
        hierarchy=hierarchy,
        classes=given_file(options, "classes"),
        labels_as=options.labels_as,
    )
    return names[0] if split in features else None


def _trained(training: Training) -> list[TrainedRun]:
    runs: list[TrainedRun] = []
    with tqdm(unit=" steps", disable=None, leave=False) as bar:

        def on_step(number: int, step: Step) -> None:
            if step.done == 1:
                bar.set_description(f"Head {number + 1} of {len(training.recipes)}", refresh=False)
                bar.reset(step.total)
            bar.set_postfix_str(f"loss {step.losses[-1]:.4g}" if step.losses else "", refresh=False)
            bar.update(step.done - bar.n)

        try:
            for trained in training.runs(on_step):
                runs.append(trained)
                what = "Added" if trained.is_new else "The project already has"
                line = f"{what} {trained.title}."
                if trained.losses:
                    line += " Loss by epoch: " + " ".join(f"{loss:.4g}" for loss in trained.losses)
                bar.write(line, file=sys.stderr)
        except KeyboardInterrupt:
            kept = counted(len(runs), "finished head")
            bar.write(f"Stopped, with {kept} in the project. Run this again to go on.", file=sys.stderr)
            raise
    return runs


def _print_results(project: Project, training: Training, runs: list[TrainedRun], as_json: bool) -> None:
    manifest = project._folder.manifest()
    split = next(iter(held_out_splits(project._folder, manifest, training.split)), training.split)
    results = [
        run_on_split(project._folder, manifest, run.name, split).evaluation(device=training.device)
        for run in runs
    ]
    titled = {run.title: result for run, result in zip(runs, results, strict=True)}
    warnings = merged_notes({title: result.warnings for title, result in titled.items()})
    warn_of(warnings)
    if not as_json:
        print(f"On the split {quoted(manifest.splits[split].title)}:")
        print_summaries(titled)
        return
    records = [
        {**vars(run), **vars(recipe), **condition_columns(result), **result.summary()}
        for run, recipe, result in zip(runs, training.recipes, results, strict=True)
    ]
    document = {"trained_on": training.split, "split": split, "warnings": training.warnings + warnings}
    print(json.dumps(document | {"runs": records}, indent=2))


def _print_losses() -> None:
    def line(setting: Hyperparameter) -> str:
        return f"    {setting.name}={setting.default:g}: {setting.help}"

    for name, kind in LOSSES.items():
        print(f"{name}: {kind.help}", *map(line, kind.hyperparameters), sep="\n")
    print("With every loss:", *map(line, OPTIMISER), sep="\n")
