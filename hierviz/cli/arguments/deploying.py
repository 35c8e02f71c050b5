"""The flags of the command that finds a threshold."""

from argparse import ArgumentParser

from hierviz.cli.arguments.shared import (
    EVALUATED_FILES,
    add_device_flag,
    add_hierarchy_flags,
    add_json_flag,
    add_model_flags,
    add_project_or_scores,
    add_reading_flags,
    add_repeated_flag,
)
from hierviz.core.defaults import DEFAULT_TARGET


def for_threshold(command: ArgumentParser) -> None:
    add_project_or_scores(command)
    command.add_argument("--run", metavar="NAME", help="the project's run, where it has several")
    command.add_argument(
        "--split", metavar="NAME", help="the split to calibrate on (default: the run's first)"
    )
    add_model_flags(command)
    command.add_argument(
        "--min-threshold", type=float, default=0.0, metavar="T", help="go no lower than this"
    )
    add_device_flag(command)
    command.add_argument("--policy", metavar="F", help="write the policy to this JSON file")
    command.add_argument("--onnx", metavar="F", help="write the policy as an ONNX model to this file")
    command.add_argument("--costs", action="store_true", help="also show the targets from 80%% to 99%%")
    command.add_argument(
        "--present", type=float, metavar="T", help="also report on the threshold in use today"
    )
    add_repeated_flag(command, "--present-at", "RANK=T", "also report on this rank's threshold in use today")
    add_json_flag(command)

    promise = command.add_argument_group("the promise")
    promise.add_argument(
        "--correct",
        type=float,
        default=DEFAULT_TARGET,
        metavar="C",
        help="the target share (default: %(default)s)",
    )
    promise.add_argument(
        "--confidence-level",
        type=float,
        default=0.95,
        metavar="G",
        help="the share of calibration sets for which the target is met (default: %(default)s)",
    )
    promise.add_argument(
        "--among",
        choices=("all", "answered"),
        default="all",
        help="whether --correct is a share of all examples, with no answer counted as correct, or of the "
        "answers given (default: %(default)s)",
    )
    promise.add_argument(
        "--review", type=float, metavar="S", help="in place of a target: leave at most this share unanswered"
    )
    promise.add_argument("--rule", choices=("expected_recall",), help="answer by this rule of inference")
    add_repeated_flag(
        promise,
        "--subtree-target",
        ("RANK", "NODE", "SHARE"),
        "within a --target, give this subtree its own",
        nargs=3,
    )
    for name, metavar, meaning in (
        ("--target", "RANK=SHARE", "a target for the answers given at a rank, 'depth 2' or leaves"),
        ("--each-class", "RANK", "promise this rank's --target for each class, with rare ones pooled"),
        ("--within", "NODE", "use only examples whose label is at or below this node"),
        ("--without", "NODE", "leave out examples whose label is at or below this node"),
        ("--only-rank", "RANK", "answer only at this rank, such as genus or 'depth 2', or at the root"),
        ("--only-node", "NODE", "answer only with this node, beside any ranks, or the root"),
    ):
        add_repeated_flag(promise, name, metavar, meaning)

    costs = command.add_argument_group("costs, in place of a promise")
    for name, meaning in (("--value", "a correct answer is worth"), ("--wrong-cost", "a wrong answer costs")):
        add_repeated_flag(
            costs, name, "[KEY=]N", f"what {meaning}: at a rank or node, or with no key at all others"
        )
    costs.add_argument("--review-cost", type=float, metavar="N", help="what no answer costs (default: 0)")

    parts = command.add_argument_group("dividing the examples")
    rest = parts.add_mutually_exclusive_group()
    rest.add_argument("--share", type=float, metavar="S", help="calibrate on this share (default: 0.5)")
    rest.add_argument("--report-on", metavar="SPLIT", help="calibrate on all, and report on this other split")
    rest.add_argument("--report-scores", metavar="F", help="calibrate on all, and report on these scores")
    parts.add_argument("--report-labels", metavar="F", help="as --labels, for --report-scores")
    parts.add_argument("--report-examples", metavar="F", help="as --examples, for --report-scores")
    parts.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    parts.add_argument("--group-by", metavar="COLUMN", help="keep examples with one value of this together")
    parts.add_argument("--one-per-group", action="store_true", help="use one example of each group")
    parts.add_argument(
        "--fit-temperature", action="store_true", help="on a third of the calibration examples"
    )
    add_hierarchy_flags(command, as_flag=True)
    add_reading_flags(command, *EVALUATED_FILES)
