"""`hierviz threshold`: a threshold with a guarantee, its evidence, and its policy."""

import json
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hierviz.cli.arguments import parser
from hierviz.cli.flags import as_stated, flag, given_file, hierarchy_settings, model_settings
from hierviz.cli.terminal import no_parametrisation, progress_bar
from hierviz.core.class_set import ClassSet
from hierviz.core.engine import Hardware
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.ranks import allowed_answers
from hierviz.core.readout import Settings
from hierviz.deployment import Deployment, deploy, partition, target_costs
from hierviz.deployment.deploying import records_of, rounded_up
from hierviz.errors import InputError, counted, warn_of
from hierviz.evaluation.conditions import condition_columns, marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import predictions_of
from hierviz.evaluation.guarantee import as_percent
from hierviz.evaluation.wording import threshold_text
from hierviz.io.hierarchies import load_hierarchy
from hierviz.io.output import check_not_an_input
from hierviz.io.scores.loading import load_scores
from hierviz.matching.columns import match_columns
from hierviz.matching.labels import match_labels
from hierviz.matching.rows import Rows
from hierviz.project.folder import Folder
from hierviz.project.loading import run_on_split

_FOR_A_PROJECT = ("run", "split", "report_on")
_DIVIDING = ("share", "seed", "group_by", "one_per_group", "within", "without", "fit_temperature")
_FOR_EITHER = (
    *_DIVIDING,
    *("project", "min_threshold", "device", "policy", "costs", "present", "json"),
    *("correct", "confidence_level", "only_rank", "only_node"),
)
_FILES = ("hierarchy", "names", "scores", "labels", "examples", "classes")
_REPORT_FILES = ("report_scores", "report_labels", "report_examples")


@dataclass(frozen=True)
class _Evaluated:
    source: dict[str, str]
    """Where the examples came from, for the policy's evidence."""
    calibration: Evaluation
    held_out: Evaluation | None = None


def run(options: Namespace) -> None:
    if options.policy is not None and Path(options.policy).suffix.lower() != ".json":
        raise InputError(f"The policy is to be {options.policy}. Give a name that ends in .json.")
    found = _files(options) if options.project is None else _project(options)
    warn_of(dict.fromkeys([*found.calibration.warnings, *(found.held_out or found.calibration).warnings]))
    with progress_bar("Fitting the temperature") as progress:
        settings = {name: getattr(options, name) for name in _DIVIDING}
        parts = partition(found.calibration, found.held_out, progress=progress, **settings)
    deployment = deploy(parts, options.correct, options.confidence_level)
    costs = target_costs(parts, options.confidence_level) if options.costs else None
    present = None
    if options.present is not None:
        means = parts.held_out_before.at(options.present)
        present = {"threshold": options.present, "correct": means["correct"], "recall": means["recall"]}
        present["unanswered"] = means["root_rate"]

    if options.policy is not None:
        check_not_an_input(options.policy, (getattr(options, name) for name in _FILES + _REPORT_FILES))
        deployment.save_policy(options.policy, **found.source)
        print(f"Wrote the policy to {options.policy}.", file=sys.stderr)
    if options.json:
        record = {
            "threshold": deployment.threshold,
            **condition_columns(deployment),
            **deployment.evidence(),
            **({} if costs is None else {"costs": records_of(costs)}),
            **({} if present is None else {"present": present}),
        }
        print(json.dumps(record, indent=2))
    else:
        _print_report(found.source["run"], deployment, present)
        if costs is not None:
            _print_table(costs.assign(threshold=costs["threshold"].map(rounded_up, na_action="ignore")))


def _files(options: Namespace) -> _Evaluated:
    if options.scores is None or (hierarchy := hierarchy_settings(options)) is None:
        raise InputError("Give a project's folder, or --hierarchy, --scores, --labels and --parametrisation.")
    for name in _FOR_A_PROJECT:
        if getattr(options, name) is not None:
            raise InputError(f"{flag(name)} chooses within a project. Give the project, or leave it out.")
    if options.report_scores is None and (options.report_labels or options.report_examples):
        raise InputError("--report-labels and --report-examples go with --report-scores. Give that too.")
    tree = load_hierarchy(**hierarchy)
    settings = model_settings(options, tree)
    if options.parametrisation is None:
        raise no_parametrisation(tree, given_file(options, "scores"), settings)

    reading = Settings(
        parametrisation=options.parametrisation,
        temperature=options.temperature,
        min_threshold=options.min_threshold,
    )

    def evaluated(
        path: str, labels: str | None, examples: str | None, class_set: ClassSet | None
    ) -> Evaluation:
        scores = load_scores(
            as_stated(options, "scores", path), tree, has_class_list=settings["classes"] is not None
        )
        readout, notes = match_columns(
            tree, scores, reading, settings["classes"], class_set, options.labels_as
        )
        readout = readout.limited_to(_candidates(options, readout.tree))
        given = as_stated(options, "labels", labels)
        how = {
            "examples": as_stated(options, "examples", examples),
            "labels_as": options.labels_as,
            "unseen": options.unseen,
        }
        matched = match_labels(Rows.of(scores), readout.class_set, readout.label_order, given, **how)
        with progress_bar("Evaluating") as progress:
            return predictions_of(scores, readout, notes, Hardware(options.device), progress)._with(matched)

    source = {"run": Path(options.scores).name}
    calibration = evaluated(options.scores, options.labels, options.examples, None)
    if options.report_scores is None:
        return _Evaluated(source, calibration)
    if Path(options.report_scores).resolve() == Path(options.scores).resolve():
        raise InputError("--report-scores are the scores that calibrate. Give others, or use --share.")
    class_set = calibration.predictions.readout.class_set
    held_out = evaluated(options.report_scores, options.report_labels, options.report_examples, class_set)
    return _Evaluated(source | {"held_out": Path(options.report_scores).name}, calibration, held_out)


def _project(options: Namespace) -> _Evaluated:
    for name, default in vars(parser().parse_args(["threshold"])).items():
        if name not in _FOR_A_PROJECT + _FOR_EITHER and getattr(options, name) != default:
            raise InputError(f"{flag(name)} is for files. A project says that in its hierviz.toml.")
    folder = Folder.at(options.project)
    manifest = folder.manifest()
    names = [*manifest.runs, *manifest.broken_runs]
    if not names:
        raise InputError("The project has no runs. Add some with `hierviz add`.")
    if options.run is None and len(names) > 1:
        raise InputError(f"Say which run to deploy, with --run. Choose from: {', '.join(names)}.")
    name = options.run or names[0]

    def evaluated(split: str) -> Evaluation:
        source = run_on_split(folder, manifest, name, split)
        source = source.viewed(candidates=_candidates(options, source.readout().tree))
        with progress_bar("Evaluating") as progress:
            return source.evaluation(options.min_threshold, options.device, progress)

    split = run_on_split(folder, manifest, name, options.split).split_name
    source = {"run": manifest.run_titles()[name], "split": split}
    if options.report_on is None:
        return _Evaluated(source, evaluated(split))
    if options.report_on == split:
        raise InputError(f"The split {split!r} calibrates. Report on another, or use --share.")
    return _Evaluated(
        source | {"held_out": options.report_on}, evaluated(split), evaluated(options.report_on)
    )


def _candidates(options: Namespace, tree: Hierarchy) -> tuple[str, ...] | None:
    if not (options.only_rank or options.only_node):
        return None
    return tuple(allowed_answers(tree, options.only_rank, options.only_node))


def _print_report(title: str, deployment: Deployment, present: dict[str, float] | None) -> None:
    parts, (low, high) = deployment.parts, deployment.interval
    print(marked(title, deployment), deployment.promise, "", sep="\n")
    print(f"threshold    {deployment.threshold!r}")
    if parts.fitting is not None:
        print(f"temperature  {parts.temperature:g}, fitted on {counted(len(parts.fitting), 'other example')}")
    print(f"\nOn {counted(len(parts.held_out), 'held-out example')}:")
    level = as_percent(deployment.guarantee.confidence_level)
    print(f"correct      {deployment.held_out['correct']:.4f} ({level} interval {low:.4f} to {high:.4f})")
    print(f"recall       {deployment.held_out['recall']:.4f}")
    if present is not None:
        print(
            f"Your threshold, {threshold_text(present['threshold'])}, gives correct {present['correct']:.4f} "
            f"and recall {present['recall']:.4f}, and leaves {present['unanswered']:.4f} unanswered, "
            "with no guarantee."
        )
    _print_table(deployment.answers)


def _print_table(table: pd.DataFrame) -> None:
    print("", table.to_string(index=False, float_format="{:.4f}".format, na_rep="-"), sep="\n")
