"""What the flags that several commands share stand for."""

from argparse import Namespace
from ast import literal_eval
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Any

from hierviz.cli.arguments import parser
from hierviz.cli.terminal import no_parametrisation
from hierviz.core.columns import siblings_together
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import LIST_SETTINGS
from hierviz.errors import InputError, counted, quoted
from hierviz.io.stating import read_as

HIERARCHY_SETTINGS = ("names", "format", "columns", "separator", "several_parents")
_NUMBERS_AND_FLAGS = ("skip", "first", "header", "comments", "fill_down", "numbered")


def given_file(options: Namespace, kind: str) -> Any:
    """The flag's file, with whatever its --read- flags state."""
    if getattr(options, kind) is None and getattr(options, f"read_{kind}"):
        raise InputError(f"--read-{kind} is about a file. Give --{kind} too.")
    return as_stated(options, kind, getattr(options, kind))


def as_stated(options: Namespace, kind: str, source: Any) -> Any:
    settings = dict(_setting(text, kind) for text in getattr(options, f"read_{kind}") or ())
    return read_as(source, **settings) if settings and source is not None else source


def new_scores(options: Namespace, members: int, files: list[str]) -> dict[str, Any]:
    """The arguments that say which scores a policy is to answer. An ensemble has a file for each member."""
    if len(files) != (members or 1):
        cure = "Give one for each member, in their order." if members else "For shards, give their folder."
        given = counted(len(files), "file")
        raise InputError(
            f"The policy is for {counted(members or 1, 'model')}, but got {given} of scores. {cure}"
        )
    scores, classes = [as_stated(options, "scores", one) for one in files], given_file(options, "classes")
    return {
        "scores": scores if members else scores[0],
        "classes": [classes] * members if members else classes,
        "examples": given_file(options, "examples"),
        **{name: getattr(options, name) for name in ("labels_as", "device")},
    }


def _setting(text: str, kind: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--read-{kind} is {quoted(text)}. Give a setting and its value, as in header=true.")
    name = name.strip().replace("-", "_")
    # Messages write a value as Python does, which can be pasted.
    if value.startswith(("[", "'")) or name in _NUMBERS_AND_FLAGS:
        with suppress(ValueError, SyntaxError):
            return name, literal_eval(value.capitalize() if value.isalpha() else value)
    return name, [item.strip() for item in value.split(",")] if name in LIST_SETTINGS and value else value


def hierarchy_settings(options: Namespace) -> dict[str, Any] | None:
    """The arguments of `load_hierarchy`, or None without a hierarchy."""
    settings = {key: value for key in HIERARCHY_SETTINGS if (value := getattr(options, key)) is not None}
    path, names = given_file(options, "hierarchy"), given_file(options, "names")
    if path is None:
        if settings:
            raise InputError(
                f"{flag(next(iter(settings)))} is about a hierarchy's file. Give --hierarchy too."
            )
        return None
    if "columns" in settings:
        settings["columns"] = [column.strip() for column in settings["columns"].split(",")]
    return {"path": path, **settings, **({"names": names} if names else {})}


def hierarchy_without_a_project(options: Namespace) -> dict[str, Any]:
    """As `hierarchy_settings`, for a command that takes either a project or files."""
    if options.scores is None or (hierarchy := hierarchy_settings(options)) is None:
        raise InputError("Give a project's folder, or --hierarchy, --scores, --labels and --parametrisation.")
    return hierarchy


def model_settings(options: Namespace, tree: Hierarchy, scores: object) -> dict[str, Any]:
    """The arguments that `evaluate` and `Project.add_runs` share. `scores` may suggest a parametrisation."""
    keys = ("labels_as", "unseen", "temperature", "parametrisation", "allowed_by", "pool_by")
    files = {kind: given_file(options, kind) for kind in ("labels", "examples", "classes", "allowed")}
    order = {"classes": siblings_together(tree)} if options.siblings_together else {}
    settings = files | order | {key: getattr(options, key) for key in keys}
    if options.parametrisation is None:
        raise no_parametrisation(tree, scores, settings)
    return settings


def refuse_flags(options: Namespace, bare: list[str], names: Iterable[str], why: str) -> None:
    """Those of these flags that differ from the `bare` command's would be passed over, and so are errors."""
    defaults = parser().parse_args(bare)
    for name in names:
        if getattr(options, name) != getattr(defaults, name):
            raise InputError(f"{flag(name)} {why}")


def refuse_flags_for_files(options: Namespace, with_a_project: Container[str]) -> None:
    for_files = [name for name in vars(options) if name not in with_a_project]
    why = "is for files. A project says that in its hierviz.toml."
    refuse_flags(options, [options.command], for_files, why)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
