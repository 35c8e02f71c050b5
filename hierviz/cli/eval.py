"""`hierviz eval`: the figures of some scores, or of a project's runs."""

import json
import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from hierviz.cli.flags import (
    given_file,
    hierarchy_without_a_project,
    model_settings,
    refuse_flags_for_files,
)
from hierviz.cli.terminal import print_summaries, progress_bar
from hierviz.cli.torchrun import joining_the_others
from hierviz.errors import InputError, warn_of
from hierviz.evaluation.conditions import condition_columns
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import evaluate
from hierviz.evaluation.processes import Processes
from hierviz.evaluation.rules import rule_named
from hierviz.io.hierarchies import load_hierarchy
from hierviz.project.comparing import SplitResults, evaluate_split
from hierviz.project.folder import Folder

_WITH_A_PROJECT = ("project", "split", "rule", "min_threshold", "device", "json")


def run(options: Namespace) -> None:
    if options.rule is not None:
        # A wrong name is reported before the scores are read.
        rule_named(options.rule)
    with joining_the_others() as processes:
        (_files if options.project is None else _project)(options, processes)


def _files(options: Namespace, processes: Processes) -> None:
    hierarchy, scores = hierarchy_without_a_project(options), given_file(options, "scores")
    if options.split is not None:
        raise InputError("--split chooses among a project's splits. Give the project, or leave it out.")
    with processes.failing_together():
        tree = load_hierarchy(**hierarchy)
        settings = model_settings(options, tree, scores)
    with progress_bar("Evaluating") as progress:
        evaluation = evaluate(
            tree,
            scores,
            min_threshold=options.min_threshold,
            device=options.device,
            progress=None if processes.rank else progress,
            distributed=True,
            **settings,
        )
    if options.rule is not None:
        evaluation = _by_rule(evaluation, options.rule)
    if options.json:
        readings = {kind: reading.as_dict() for kind, reading in evaluation.readings.items()}
        print(json.dumps({**_record(evaluation), "readings": readings}, indent=2))
    else:
        print_summaries({Path(options.scores).name: evaluation})


def _project(options: Namespace, processes: Processes) -> None:
    refuse_flags_for_files(options, _WITH_A_PROJECT)
    with processes.failing_together(), progress_bar("Evaluating") as progress:
        folder = Folder.at(options.project)
        manifest = folder.manifest()
        shown = None if processes.rank else progress
        own = evaluate_split(
            folder, manifest, options.split, options.min_threshold, options.device, shown, processes
        )
    if options.rule is not None:
        own = _all_by_rule(own, options.rule)
    if processes.count > 1:
        # No table of examples is printed, so none need be read and sent.
        own = replace(own, evaluations={name: _without_table(run) for name, run in own.evaluations.items()})
    results = SplitResults(own.split, {}, {})
    for share in processes.gathered(own):
        results.evaluations.update(share.evaluations)
        results.errors.update(share.errors)

    titles = manifest.run_titles()
    by_title = {titles[name]: evaluation for name, evaluation in results.evaluations.items()}
    warn_of(results.warnings(manifest))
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


def _by_rule(evaluation: Evaluation, rule: str) -> Evaluation:
    with progress_bar("Applying the rule") as progress:
        return evaluation.with_rule(rule, progress=progress)


def _all_by_rule(usual: SplitResults, rule: str) -> SplitResults:
    results = SplitResults(usual.split, {}, dict(usual.errors))
    for name, evaluation in usual.evaluations.items():
        try:
            results.evaluations[name] = _by_rule(evaluation, rule)
        except InputError as error:
            results.errors[name] = str(error)
    return results


def _without_table(shared: Evaluation) -> Evaluation:
    predictions, truth = replace(shared.predictions, _examples=None), replace(shared._truth, examples=None)
    return Evaluation(predictions, truth, shared._overview())


def _record(evaluation: Evaluation) -> dict[str, object]:
    return {
        "examples": len(evaluation),
        **{name: None if math.isnan(value) else value for name, value in evaluation.summary().items()},
        **condition_columns(evaluation),
        "warnings": evaluation.warnings,
    }
