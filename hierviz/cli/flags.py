"""What the flags that several commands share stand for."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from hierviz.cli.arguments import parser
from hierviz.core.columns import siblings_together
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError

_HIERARCHY_SETTINGS = ("names", "format", "columns", "separator", "several_parents")


def hierarchy_settings(options: Namespace) -> dict[str, Any] | None:
    """The arguments of `load_hierarchy`, or None without a hierarchy."""
    settings = {key: value for key in _HIERARCHY_SETTINGS if (value := getattr(options, key)) is not None}
    if options.hierarchy is None:
        if settings:
            raise InputError(
                f"{flag(next(iter(settings)))} is about a hierarchy's file. Give --hierarchy too."
            )
        return None
    if "columns" in settings:
        settings["columns"] = [column.strip() for column in settings["columns"].split(",")]
    return {"path": options.hierarchy, **settings}


def model_settings(options: Namespace, tree: Hierarchy) -> dict[str, Any]:
    """The arguments that `evaluate` and `Project.add_runs` share."""
    keys = ("labels", "labels_as", "unseen", "examples", "temperature", "parametrisation")
    classes = siblings_together(tree) if options.siblings_together else options.classes
    return {"classes": classes, **{key: getattr(options, key) for key in keys}}


def refuse_flags(options: Namespace, bare: list[str], names: Iterable[str], why: str) -> None:
    """Those of these flags that differ from the `bare` command's would be passed over, and so are errors."""
    defaults = parser().parse_args(bare)
    for name in names:
        if getattr(options, name) != getattr(defaults, name):
            raise InputError(f"{flag(name)} {why}")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
