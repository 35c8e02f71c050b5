"""Flags that several commands take."""

from argparse import ArgumentParser, _ActionsContainer
from typing import Any

EVALUATED_FILES = ("hierarchy", "names", "scores", "labels", "classes", "examples", "allowed")


def add_repeated_flag(
    group: _ActionsContainer, name: str, metavar: str | tuple[str, ...], meaning: str, **options: Any
) -> None:
    about = f"{meaning}; may be repeated"
    group.add_argument(name, action="append", default=[], metavar=metavar, help=about, **options)


def add_device_flag(command: ArgumentParser) -> None:
    command.add_argument("--device", default="auto", metavar="D", help="auto, cpu, cuda, cuda:N or mps")


def add_labels_as_flag(group: _ActionsContainer, numbers: str = "integers") -> None:
    group.add_argument("--labels-as", choices=("ids", "positions"), help=f"where {numbers} could be either")


def add_json_flag(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print JSON")


def add_reading_flags(command: ArgumentParser, *kinds: str) -> None:
    about = (
        "Each may be repeated, as in --read-labels label=verified --read-labels first=1. Lists have commas."
    )
    group = command.add_argument_group("stating how a file is read", about)
    for kind in kinds:
        group.add_argument(f"--read-{kind}", action="append", metavar="KEY=VALUE")


def add_project_or_scores(command: ArgumentParser) -> None:
    command.add_argument("project", nargs="?", metavar="PROJECT", help="a project, in place of the files")
    command.add_argument("--scores", metavar="F", help="a file, or a folder or glob of shards")


def add_policy_flags(command: ArgumentParser) -> None:
    """The policy, and how it takes new scores."""
    command.add_argument("policy", metavar="POLICY", help="from `hierviz threshold` or the Deploy page")
    command.add_argument(
        "--classes", metavar="F", help="the node of each column, if not in the policy's order"
    )
    add_labels_as_flag(command, "numbers in top-k lists")
    add_device_flag(command)


def add_model_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "--parametrisation",
        metavar="NAME",
        help="how scores become confidences: flat_softmax for ordinary logits, leaf_probabilities after a "
        "softmax, independent_probabilities after a sigmoid for each class, or a plug-in's; leave it "
        "out to be told which fit",
    )
    command.add_argument("--labels", metavar="F", help="unless the scores' table has a label column")
    add_labels_as_flag(command)
    command.add_argument("--unseen", action="store_true", help="the labels' true classes are not in the tree")
    order = command.add_mutually_exclusive_group()
    order.add_argument("--classes", metavar="F", help="the node of each column of the scores")
    order.add_argument(
        "--siblings-together",
        action="store_true",
        help="columns go parent by parent, as the paper's code has them for conditional softmax",
    )
    command.add_argument("--examples", metavar="F", help="a table of ids, text, image paths and groups")
    command.add_argument("--temperature", type=float, default=1.0, metavar="T", help="divides the logits")
    command.add_argument(
        "--allowed",
        metavar="F",
        help="the classes that can occur: a list or, with --allowed-by, a file with one for each value",
    )
    command.add_argument(
        "--allowed-by",
        metavar="COLUMN",
        help="the column of --examples, such as a site, that chooses the list",
    )
    command.add_argument(
        "--pool-by",
        metavar="COLUMN",
        help="rows with one value in this column of --examples become one example",
    )


def add_hierarchy_flags(command: ArgumentParser, *, as_flag: bool) -> None:
    group = command.add_argument_group("the hierarchy")
    if as_flag:
        group.add_argument("--hierarchy", metavar="F")
    group.add_argument("--names", metavar="F", help="display names")
    group.add_argument("--format", help="such as edges, paths or ranks (default: by its content)")
    group.add_argument("--columns", metavar="A,B", help="a table's columns, by name or by number from 1")
    group.add_argument("--separator", metavar="S", help="between cells, or between the steps of a path")
    group.add_argument(
        "--several-parents",
        choices=("first", "deepest", "error"),
        help="which parent such a node keeps (default: first)",
    )
