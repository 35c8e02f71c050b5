"""The commands and their flags. Each command is run by the module of the same name."""

from argparse import ArgumentParser

from hierviz import __version__
from hierviz.cli.arguments import basics, deploying, monitoring, predicting, training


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
        ("serve", "open the dashboard", basics.for_serve),
        ("eval", "print the figures of some scores, or of a project's runs", basics.for_eval),
        ("add", "add runs to a project, and start it if need be", basics.for_add),
        ("train", "fit linear heads on features, and add them as runs", training.for_train),
        ("report", "write a project's comparison as one HTML file", basics.for_report),
        ("threshold", "find a threshold with a guarantee, and export its policy", deploying.for_threshold),
        ("predict", "apply a policy to scores", predicting.for_predict),
        (
            "monitor",
            "check that a policy's new answers look as they did at calibration",
            monitoring.for_monitor,
        ),
        ("audit", "draw new answers to label, and then test the promise on them", monitoring.for_audit),
        ("tree", "show how a hierarchy file is read", basics.for_tree),
        ("demo", "write a copy of the demo project to imitate", basics.for_demo),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        add_arguments(commands.add_parser(name, help=summary, description=description, allow_abbrev=False))
    return top
