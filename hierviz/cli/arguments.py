"""The commands and their flags. Each command is run by the module of the same name."""

from argparse import ArgumentParser

from hierviz import __version__


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="hierviz",
        description="Exact trade-off curves for classifiers over a class hierarchy. With no command, it "
        "serves the project in this folder if there is one, and else the demo.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"hierviz {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary, add_arguments in (
        ("serve", "open the dashboard", _serve),
        ("eval", "print the figures of some scores, or of a project's runs", _eval),
        ("add", "add runs to a project, and start it if need be", _add),
        ("tree", "show how a hierarchy file is read", _tree),
        ("demo", "write a copy of the demo project to imitate", _demo),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        add_arguments(commands.add_parser(name, help=summary, description=description, allow_abbrev=False))
    return top


def _serve(command: ArgumentParser) -> None:
    command.add_argument("project", nargs="?", metavar="PROJECT", help="a folder with a hierviz.toml")
    command.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    command.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="the address to listen on; any but loopback needs HIERVIZ_PASSWORD (default: %(default)s)",
    )
    command.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder besides the project's that a password-protected server may read; may be repeated",
    )
    command.add_argument("--no-browser", action="store_true", help="don't open a browser")


def _eval(command: ArgumentParser) -> None:
    command.add_argument("project", nargs="?", metavar="PROJECT", help="a project, in place of the files")
    command.add_argument("--split", metavar="NAME", help="the project's split (default: its first)")
    command.add_argument("--scores", metavar="F", help="a file, or a folder or glob of shards")
    _model(command)
    command.add_argument("--min-threshold", type=float, default=0.0, metavar="T", help="cuts the curve short")
    command.add_argument("--device", default="auto", metavar="D", help="auto, cpu, cuda, cuda:N or mps")
    _json(command)
    _hierarchy(command, as_flag=True)


def _add(command: ArgumentParser) -> None:
    command.add_argument("project", metavar="PROJECT", help="the project's folder")
    command.add_argument(
        "scores", nargs="+", metavar="GLOB", help="each file that matches, or folder of shards, is a run"
    )
    command.add_argument("--shards", action="store_true", help="the files of a glob are one run together")
    command.add_argument("--split", metavar="NAME", help="default: the project's first, or test")
    command.add_argument("--title", help="for a single run (default: from its path)")
    command.add_argument("--group", help="default: from the path, where that has a seed")
    command.add_argument("--seed", type=int, help="default: from the path")
    _model(command)
    _hierarchy(command, as_flag=True)


def _tree(command: ArgumentParser) -> None:
    command.add_argument("hierarchy", metavar="FILE")
    _json(command)
    _hierarchy(command, as_flag=False)


def _demo(command: ArgumentParser) -> None:
    command.add_argument("folder", metavar="DIR", help="a new or empty folder")


def _json(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print JSON")


def _model(command: ArgumentParser) -> None:
    command.add_argument(
        "--parametrisation",
        metavar="NAME",
        help="how scores become confidences: flat_softmax for ordinary logits, leaf_probabilities after a "
        "softmax; leave it out to be told which fit",
    )
    command.add_argument("--labels", metavar="F", help="unless the scores' table has a label column")
    command.add_argument("--labels-as", choices=("ids", "positions"), help="where integers could be either")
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


def _hierarchy(command: ArgumentParser, *, as_flag: bool) -> None:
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
