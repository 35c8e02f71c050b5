"""The flags of the command that applies a policy."""

from argparse import ArgumentParser

from hierviz.cli.arguments.shared import (
    add_policy_flags,
    add_reading_flags,
)


def for_predict(command: ArgumentParser) -> None:
    add_policy_flags(command)
    command.add_argument("scores", metavar="SCORES", help="a file, or a folder or quoted glob of shards")
    command.add_argument(
        "others", nargs="*", default=(), metavar="MORE", help="for an ensemble, each further member's scores"
    )
    command.add_argument(
        "-o", "--output", metavar="F", help="a .csv or .parquet file (default: CSV on stdout)"
    )

    columns = command.add_argument_group("further columns")
    columns.add_argument(
        "--ranks", action="store_true", help="the answer's name and confidence at each rank down to its own"
    )
    columns.add_argument("--review", action="store_true", help="`decision`: auto, or review with no answer")
    columns.add_argument(
        "--examples",
        metavar="F",
        help="a table whose columns are added, by id or by row; it has the sites, and what to pool by",
    )
    columns.add_argument(
        "--keep", action="append", metavar="COLUMN", help="only this column of --examples; may be repeated"
    )
    add_reading_flags(command, "scores", "classes", "examples")
