"""The flags of the commands that load and show results."""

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


def for_serve(command: ArgumentParser) -> None:
    command.add_argument("project", nargs="?", metavar="PROJECT", help="a folder with a hierviz.toml")
    command.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    command.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="the address to listen on; any but loopback needs HIERVIZ_PASSWORD (default: %(default)s)",
    )
    add_repeated_flag(
        command, "--allow", "DIR", "a folder besides the project's that a password-protected server may read"
    )
    command.add_argument("--no-browser", action="store_true", help="don't open a browser")


def for_eval(command: ArgumentParser) -> None:
    add_project_or_scores(command)
    command.add_argument(
        "--split", metavar="NAME", help="the project's split (default: its first with labels)"
    )
    add_model_flags(command)
    command.add_argument(
        "--rule", metavar="NAME", help="answer by this rule of inference, such as expected_f1 or a plug-in's"
    )
    command.add_argument("--min-threshold", type=float, default=0.0, metavar="T", help="cuts the curve short")
    add_device_flag(command)
    add_json_flag(command)
    add_hierarchy_flags(command, as_flag=True)
    add_reading_flags(command, *EVALUATED_FILES)


def for_add(command: ArgumentParser) -> None:
    command.add_argument("project", metavar="PROJECT", help="the project's folder")
    command.add_argument(
        "scores",
        nargs="+",
        metavar="GLOB",
        help="each file of scores, folder of shards or saved run that matches is a run",
    )
    command.add_argument("--shards", action="store_true", help="the files of a glob are one run together")
    command.add_argument("--split", metavar="NAME", help="default: the project's first, or test")
    command.add_argument("--title", help="for a single run (default: from its path)")
    command.add_argument("--group", help="default: from the path, where that has a seed")
    command.add_argument("--seed", type=int, help="default: from the path")
    step = command.add_mutually_exclusive_group()
    step.add_argument("--step", type=int, metavar="N", help="makes the run a checkpoint of its group")
    step.add_argument(
        "--step-after", metavar="WORD", help="each run's step is the number after this word in its path"
    )
    add_model_flags(command)
    add_hierarchy_flags(command, as_flag=True)
    add_reading_flags(command, *EVALUATED_FILES)


def for_tree(command: ArgumentParser) -> None:
    command.add_argument("hierarchy", metavar="FILE")
    add_json_flag(command)
    add_hierarchy_flags(command, as_flag=False)
    add_reading_flags(command, "hierarchy", "names")


def for_demo(command: ArgumentParser) -> None:
    command.add_argument("folder", metavar="DIR", help="a new or empty folder")


def for_report(command: ArgumentParser) -> None:
    command.add_argument("project", metavar="PROJECT", help="a folder with a hierviz.toml")
    command.add_argument("--output", "-o", default="report.html", metavar="F", help="default: %(default)s")
    command.add_argument("--pdf", metavar="DIR", help="also write each figure there as PDF")
    command.add_argument(
        "--pdf-width",
        choices=["column", "article", "page"],
        default="page",
        help="one of two columns, a plain article's line, or both columns (default: %(default)s)",
    )
    command.add_argument("--split", metavar="NAME", help="default: the project's first with labels")
    command.add_argument(
        "--baseline", metavar="RUN", help="a run's name or title, or a group (default: the first)"
    )
    add_repeated_flag(command, "--level", "C", "a further R@C, such as 0.99", type=float)
    command.add_argument(
        "--best-by", default="AC", metavar="FIGURE", help="chooses the best checkpoint (default: %(default)s)"
    )
    command.add_argument("--resamples", type=int, default=1000, metavar="N", help="default: %(default)s")
    command.add_argument("--seed", type=int, default=0, help="of the resampling (default: %(default)s)")
    add_device_flag(command)
