"""The flags of the commands that check a policy on new examples."""

from argparse import ArgumentParser

from hierviz.cli.arguments.shared import (
    add_hierarchy_flags,
    add_json_flag,
    add_policy_flags,
    add_reading_flags,
)

_SCORES = "a file, or a folder or glob of shards; for an ensemble, one for each member"


def for_monitor(command: ArgumentParser) -> None:
    command.epilog = "It exits with 1 if the answers have moved, 0 if not, and 2 if it could not check."
    _add_inputs(command, "+")
    command.add_argument("--by", metavar="COLUMN", help="also check each value of this column, or each month")
    command.add_argument(
        "--min-shift",
        type=float,
        default=0.05,
        metavar="S",
        help="the least change in a share that raises an alarm (default: 0.05, which is 5 points)",
    )
    add_reading_flags(command, "scores", "classes", "examples")


def for_audit(command: ArgumentParser) -> None:
    command.epilog = (
        "It exits with 1 if a sheet shows the promise broken, 0 if not, and 2 if it could not check."
    )
    _add_inputs(command, "*")
    command.add_argument(
        "--confidence-level", type=float, default=0.95, metavar="C", help="of the verdicts (default: 0.95)"
    )
    drawing = command.add_argument_group("drawing a sheet from SCORES")
    drawing.add_argument("-o", "--output", metavar="F", help="a new .csv file (default: stdout)")
    drawing.add_argument(
        "--size", type=int, metavar="N", help="for each tier or branch (default: enough to test the promise)"
    )
    drawing.add_argument("--seed", type=int, default=0, metavar="N", help="chooses the sample (default: 0)")
    reading = command.add_argument_group(
        "reading it back", "With --hierarchy, labels may be any of its classes."
    )
    reading.add_argument(
        "--sheet", action="append", metavar="F", help="with `true_class` filled in; may be repeated"
    )
    add_hierarchy_flags(command, as_flag=True)
    add_reading_flags(command, "scores", "classes", "examples", "sheet", "hierarchy", "names")


def _add_inputs(command: ArgumentParser, scores: str) -> None:
    command.set_defaults(has_verdict=True)
    add_policy_flags(command)
    command.add_argument("scores", nargs=scores, metavar="SCORES", help=_SCORES)
    command.add_argument("--examples", metavar="F", help="a table of the examples, joined by id or by row")
    add_json_flag(command)
