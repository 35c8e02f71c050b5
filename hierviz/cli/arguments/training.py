"""The flags of `hierviz train`."""

from argparse import ArgumentParser

from hierviz.cli.arguments.shared import (
    add_device_flag,
    add_hierarchy_flags,
    add_json_flag,
    add_labels_as_flag,
    add_reading_flags,
)


def for_train(command: ArgumentParser) -> None:
    command.add_argument("project", nargs="?", metavar="PROJECT", help="the project's folder")
    what = command.add_mutually_exclusive_group()
    what.add_argument(
        "--loss", metavar="A,B", help="names such as soft_max_margin, or all (default: flat_softmax)"
    )
    what.add_argument(
        "--paper", action="store_true", help="the paper's sweeps of label smoothing, HXE and the margin"
    )
    what.add_argument("--list", action="store_true", help="show the losses and their hyper-parameters")
    command.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="one or more values of a hyper-parameter, such as alpha=0,2,5 or epochs=20; may be repeated "
        "(default: as in the project's first head with that loss)",
    )
    command.add_argument("--seeds", default="0", metavar="A,B", help="a head for each (default: %(default)s)")
    command.add_argument("--split", metavar="NAME", help="to train on (default: the one called train)")
    add_device_flag(command)
    add_json_flag(command)

    files = command.add_argument_group("your own features, which the project then keeps")
    files.add_argument("--features", metavar="F", help="a row of numbers for each training example")
    files.add_argument("--labels", metavar="F", help="unless they stand beside the features")
    files.add_argument("--test-features", metavar="F", help="of the examples to judge the heads on")
    files.add_argument("--test-labels", metavar="F", help="unless the split has them already")
    files.add_argument("--test-split", default="test", metavar="NAME", help="default: %(default)s")
    files.add_argument("--classes", metavar="F", help="the list that integer labels are positions in")
    add_labels_as_flag(files)
    add_hierarchy_flags(command, as_flag=True)
    add_reading_flags(command, "hierarchy", "names", "features", "labels", "classes")
