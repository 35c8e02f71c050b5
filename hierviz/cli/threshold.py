"""`hierviz threshold`: a threshold with a guarantee, its evidence, and its policy."""

import json
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from hierviz.cli.arguments.shared import EVALUATED_FILES
from hierviz.cli.flags import (
    as_stated,
    given_file,
    hierarchy_without_a_project,
    model_settings,
    refuse_flags,
    refuse_flags_for_files,
)
from hierviz.cli.promises import print_deployment, print_present, print_present_tiers, print_target_costs
from hierviz.cli.terminal import progress_bar
from hierviz.cli.wishes import deploying_as_asked, numbers_by_key
from hierviz.core.class_set import ClassSet
from hierviz.core.engine import Hardware
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.ranks import allowed_answers
from hierviz.core.readout import Settings
from hierviz.deployment import Partition, TieredDeployment, partition, target_costs
from hierviz.deployment.base import records_of
from hierviz.deployment.onnx_export import check_is_ours, check_onnx_is_installed
from hierviz.deployment.tier_table import table_for_thresholds
from hierviz.errors import InputError, warn_of
from hierviz.evaluation.conditions import condition_columns
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import predictions_of
from hierviz.io.hierarchies import load_hierarchy
from hierviz.io.output import check_not_an_input
from hierviz.io.scores.loading import load_scores
from hierviz.matching.columns import match_columns
from hierviz.matching.combining import combination_for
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
    *("among", "target", "subtree_target", "each_class", "review", "rule", "present_at", "onnx"),
    *("value", "wrong_cost", "review_cost"),
)
_REPORT_FILES = ("report_scores", "report_labels", "report_examples")


@dataclass(frozen=True)
class _Evaluated:
    source: dict[str, str]
    """Where the examples came from, for the policy's evidence."""
    calibration: Evaluation
    held_out: Evaluation | None = None


def run(options: Namespace) -> None:
    _check_outputs(options)
    deploying = deploying_as_asked(options)
    thresholds = numbers_by_key(options.present_at, "present_at", "species=0.8")
    found = _files(options) if options.project is None else _project(options)
    if options.onnx is not None:
        check_is_ours(found.calibration.predictions.readout)
    warn_of(dict.fromkeys([*found.calibration.warnings, *(found.held_out or found.calibration).warnings]))
    parts = _partitioned(options, found)
    with progress_bar("Reading the scores again") as progress:
        deployment = deploying(parts, progress=progress)
        tiers = (
            table_for_thresholds(parts, thresholds, options.confidence_level, progress)
            if thresholds
            else None
        )
    costs = target_costs(parts, options.confidence_level, among=options.among) if options.costs else None
    present = None if options.present is None else _present(options, parts)

    if options.policy is not None:
        deployment.save_policy(options.policy, **found.source)
        print(f"Wrote the policy to {options.policy}.", file=sys.stderr)
    if options.onnx is not None:
        deployment.save_onnx(options.onnx, **found.source)
        print(f"Wrote the ONNX model to {options.onnx}.", file=sys.stderr)
    if options.json:
        record = {
            "threshold": None if isinstance(deployment, TieredDeployment) else deployment.threshold,
            **condition_columns(deployment),
            **deployment.evidence(),
            **({} if costs is None else {"costs": records_of(costs)}),
            **({} if present is None else {"present": present}),
            **({} if tiers is None else {"present_at": records_of(tiers)}),
        }
        print(json.dumps(record, indent=2))
        return
    print_deployment(found.source["run"], deployment)
    if present is not None:
        print_present(present)
    if tiers is not None:
        print_present_tiers(tiers)
    if costs is not None:
        print_target_costs(costs, options.among)


def _check_outputs(options: Namespace) -> None:
    for path, what, suffix in ((options.policy, "policy", ".json"), (options.onnx, "ONNX model", ".onnx")):
        if path is None:
            continue
        if Path(path).suffix.lower() != suffix:
            raise InputError(f"The {what} is to be {path}. Give a name that ends in {suffix}.")
        check_not_an_input(path, (getattr(options, name) for name in EVALUATED_FILES + _REPORT_FILES))
    if options.onnx is not None:
        check_onnx_is_installed()


def _partitioned(options: Namespace, found: _Evaluated) -> Partition:
    with progress_bar("Fitting the temperature") as progress:
        settings = {name: getattr(options, name) for name in _DIVIDING}
        parts = partition(found.calibration, found.held_out, progress=progress, **settings)
    if options.rule is None:
        return parts
    with progress_bar("Applying the rule") as progress:
        return parts.with_rule(options.rule, progress=progress)


def _present(options: Namespace, parts: Partition) -> dict[str, float]:
    means = parts.held_out_before.at(options.present)
    figures = {"correct": means["correct"], "recall": means["recall"], "unanswered": means["root_rate"]}
    return {"threshold": options.present, **figures}


def _files(options: Namespace) -> _Evaluated:
    hierarchy = hierarchy_without_a_project(options)
    why = "chooses within a project. Give the project, or leave it out."
    refuse_flags(options, ["threshold"], _FOR_A_PROJECT, why)
    if options.report_scores is None and (options.report_labels or options.report_examples):
        raise InputError("--report-labels and --report-examples go with --report-scores. Give that too.")
    tree = load_hierarchy(**hierarchy)
    settings = model_settings(options, tree, given_file(options, "scores"))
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
        readout, combination, combining = combination_for(
            readout,
            matched.given_rows,
            how["examples"],
            settings["allowed"],
            options.allowed_by,
            options.pool_by,
        )
        with progress_bar("Evaluating") as progress:
            predictions = predictions_of(
                scores,
                readout,
                [*notes, *combining],
                Hardware(options.device),
                progress,
                combination=combination,
            )
        return predictions._with(matched)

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
    refuse_flags_for_files(options, _FOR_A_PROJECT + _FOR_EITHER)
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
