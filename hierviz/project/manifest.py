"""What a hierviz.toml says. Paths are kept as written, relative to the project's folder."""

import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from hierviz.core.graph import SeveralParents
from hierviz.errors import InputError, quoted
from hierviz.io.matching.integers import LabelsAs
from hierviz.io.text import read_text
from hierviz.project.locations import MANIFEST

FORMAT = 1

_Entry = TypeVar("_Entry", "HierarchyEntry", "Split", "Run", "_Top")
_types_of: Callable[[type], dict[str, Any]] = cache(get_type_hints)


@dataclass(frozen=True, kw_only=True)
class HierarchyEntry:
    path: str
    names: str | None = None
    format: str | None = None
    columns: list[str] | None = None
    separator: str | None = None
    several_parents: SeveralParents = "first"
    class_set: str | None = None
    """A class list that the hierarchy is cut down to, for every run."""


@dataclass(frozen=True, kw_only=True)
class Split:
    """A set of labelled examples."""

    title: str
    labels: str | None = None
    labels_as: LabelsAs | None = None
    classes: str | None = None
    """The class list that integer labels are positions in; without one, each run's own classes."""
    unseen: bool = False
    examples: str | None = None
    images: str | None = None
    """The folder that the image paths in the table of examples lie within."""
    features: str | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    """One model: for each split a file of scores or a saved run, or else a linear head on its features."""

    title: str
    parametrisation: str
    scores: dict[str, str] = field(default_factory=dict)
    fronts: dict[str, str] = field(default_factory=dict)
    head: str | None = None
    classes: str | None = None
    order: Literal["assumed", "confirmed"] | None = None
    temperature: float = 1.0
    loss: str | None = None
    """The name of the loss that it was trained with."""
    trained_on: str | None = None
    """The split that its head was fitted to."""
    group: str | None = None
    seed: int | None = None
    hyperparameters: dict[str, float | str | bool] = field(default_factory=dict)
    uploads: list[str] = field(default_factory=list)
    """Files that hierviz saved for this run, and may delete with it."""


@dataclass(frozen=True, kw_only=True)
class _Top:
    format: int
    title: str
    description: str = ""
    hierarchy: dict[str, Any]
    splits: dict[str, Any] = field(default_factory=dict)
    runs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    title: str
    description: str = ""
    hierarchy: HierarchyEntry
    splits: dict[str, Split] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    broken_splits: dict[str, str] = field(default_factory=dict)
    broken_runs: dict[str, str] = field(default_factory=dict)
    """Why each of these could not be read. They don't stop the others."""

    def run_titles(self) -> dict[str, str]:
        return distinct_titles({name: run.title for name, run in self.runs.items()})


def distinct_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Each name's title, with the name added where another has the same."""
    counts = Counter(titles.values())
    return {name: title + f" ({name})" * (counts[title] > 1) for name, title in titles.items()}


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"There is no {MANIFEST} in {folder}. Start a project there with `hierviz add`.")
    return _manifest_in(read_text(path), path)


# Every page reads the file anew, and with many runs most of that time would go on checking it.
@lru_cache(32)
def _manifest_in(text: str, path: Path) -> Manifest:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    _check_format(document.get("format"), path)

    top = parsed(_Top, {"title": path.parent.name} | document, MANIFEST)
    splits, broken_splits = _each_parsed(Split, top.splits, "splits")
    runs, broken_runs = _each_parsed(Run, top.runs, "runs")
    for name, run in list(runs.items()):
        if problem := _problem_with_source(run, top.splits):
            broken_runs[name] = f"[runs.{name}] in {MANIFEST} {problem}"
            del runs[name]
    return Manifest(
        title=top.title,
        description=top.description,
        hierarchy=parsed(HierarchyEntry, top.hierarchy, f"[hierarchy] in {MANIFEST}"),
        splits=splits,
        runs=runs,
        broken_splits=broken_splits,
        broken_runs=broken_runs,
    )


def as_settings(entry: HierarchyEntry | Split | Run) -> dict[str, Any]:
    """The entry's values, without those that are at their defaults."""
    table = {}
    for item in fields(entry):
        default = item.default if item.default_factory is MISSING else item.default_factory()
        if (value := getattr(entry, item.name)) != default:
            table[item.name] = value
    return table


def checked(entry: _Entry, where: str) -> _Entry:
    """Refuses, before it is written, an entry that could not be read back."""
    return parsed(type(entry), {k: v for k, v in vars(entry).items() if v is not None}, where)


def _check_format(version: object, path: Path) -> None:
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this version of hierviz reads only format {FORMAT}. "
            "Upgrade hierviz to open this newer project."
        )
    if version != FORMAT:
        raise InputError(f"{path} needs `format = {FORMAT}` as its first line.")


def _problem_with_source(run: Run, splits: Mapping[str, object]) -> str | None:
    if not run.scores and not run.fronts and run.head is None:
        return 'has no scores. Add a line such as `scores = { test = "logits.npy" }`.'
    if unknown := [split for split in (*run.scores, *run.fronts) if split not in splits]:
        return (
            f"has scores for the split {quoted(unknown[0])}, which has no entry. Add [splits.{unknown[0]}]."
        )
    return None


def _each_parsed(
    kind: type[_Entry], tables: Mapping[str, object], section: str
) -> tuple[dict[str, _Entry], dict[str, str]]:
    entries, problems = {}, {}
    for name, table in tables.items():
        where = f"[{section}.{name}] in {MANIFEST}"
        try:
            if not isinstance(table, dict):
                raise InputError(f"{where} must be a table of settings.")
            entries[name] = parsed(kind, {"title": name} | table, where)
        except InputError as error:
            problems[name] = str(error)
    return entries, problems


def parsed(kind: type[_Entry], table: Mapping[str, Any], where: str) -> _Entry:
    types = _types_of(kind)
    for key, value in table.items():
        # A misspelt setting that was passed over would give a believable but wrong curve.
        if key not in types:
            near = get_close_matches(key, types, n=1)
            cure = f"Did you mean `{near[0]}`?" if near else f"The settings are: {', '.join(types)}."
            raise InputError(f"{where} has the unknown setting {quoted(key)}. {cure}")
        if not _is_a(value, types[key]):
            raise InputError(f"In {where}, `{key}` is {quoted(value)}. It must be {_in_words(types[key])}.")
    for item in fields(kind):
        if item.default is MISSING and item.default_factory is MISSING and item.name not in table:
            raise InputError(f"{where} lacks `{item.name}`. Add it.")
    return kind(**table)


def _is_a(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_is_a(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in (list, dict):
        return isinstance(value, origin) and all(
            _is_a(item, parts[-1]) for item in (value.values() if origin is dict else value)
        )
    return hint is Any or type(value) is hint or (hint is float and type(value) is int)


def _in_words(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(_in_words(part) for part in parts if part is not type(None))
    if origin is Literal:
        return " or ".join(f'"{part}"' for part in parts)
    if origin in (list, dict):
        holding = "" if parts[-1] is Any else f" whose values are {_in_words(parts[-1])}"
        return ("a table" if origin is dict else "a list") + holding
    return {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}[hint]
