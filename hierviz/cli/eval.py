"""`hierviz eval`: the figures of some scores, or of a project's runs."""

import json
import math
from argparse import Namespace
from pathlib import Path

from hierviz.analysis.evaluating import evaluate
from hierviz.analysis.evaluation import Evaluation
from hierviz.cli.arguments import parser
from hierviz.cli.flags import flag, hierarchy_settings, model_settings
from hierviz.cli.terminal import no_parametrisation, print_summaries, progress_bar
from hierviz.errors import InputError, merged_warnings, warn_of
from hierviz.io.hierarchies import load_hierarchy
from hierviz.project.comparing import evaluate_split
from hierviz.project.folder import Folder
from hierviz.project.manifest import read_manifest

_WITH_A_PROJECT = ("project", "split", "min_threshold", "device", "json")


def run(options: Namespace) -> None:
    (_files if options.project is None else _project)(options)


def _files(options: Namespace) -> None:
    if options.scores is None or (hierarchy := hierarchy_settings(options)) is None:
        raise InputError("Give a project's folder, or --hierarchy, --scores, --labels and --parametrisation.")
    if options.split is not None:
        raise InputError("--split chooses among a project's splits. Give the project, or leave it out.")
    tree = load_hierarchy(**hierarchy)
    settings = model_settings(options, tree)
    if options.parametrisation is None:
        raise no_parametrisation(tree, options.scores, settings)
    with progress_bar("Evaluating", "examples") as progress:
        evaluation = evaluate(
            tree,
            options.scores,
            min_threshold=options.min_threshold,
            device=options.device,
            progress=progress,
            **settings,
        )
    if options.json:
        print(json.dumps(_record(evaluation), indent=2))
    else:
        print_summaries({Path(options.scores).name: evaluation})


def _project(options: Namespace) -> None:
    for name, default in vars(parser().parse_args(["eval"])).items():
        if name not in _WITH_A_PROJECT and getattr(options, name) != default:
            raise InputError(f"{flag(name)} is for files. A project says that in its hierviz.toml.")
    folder = Folder.at(options.project)
    manifest = read_manifest(folder.path)
    with progress_bar("Evaluating", "runs") as progress:
        results = evaluate_split(
            folder, manifest, options.split, options.min_threshold, options.device, progress
        )

    titles = manifest.run_titles()
    by_title = {titles[name]: evaluation for name, evaluation in results.evaluations.items()}
    warn_of(merged_warnings({title: evaluation.warnings for title, evaluation in by_title.items()}))
    if options.json:
        runs = {
            name: {"title": titles[name], **_record(found)} for name, found in results.evaluations.items()
        }
        print(json.dumps({"split": results.split, "runs": runs, "errors": results.errors}, indent=2))
    elif by_title:
        print_summaries(by_title)
    if results.errors:
        raise InputError("\n".join(f"{name}: {reason}" for name, reason in results.errors.items()))
    if not by_title:
        raise InputError(f"No run has scores for the split {results.split!r}. Add some with `hierviz add`.")


def _record(evaluation: Evaluation) -> dict[str, object]:
    return {
        "examples": len(evaluation),
        **{name: None if math.isnan(value) else value for name, value in evaluation.summary().items()},
        "order_assumed": evaluation.order_assumed,
        "partial": evaluation.min_threshold > 0,
        "warnings": evaluation.warnings,
    }
