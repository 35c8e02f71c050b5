"""From the text of a hierviz.toml to a `Manifest`, and from its entries back to settings."""

import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from hierviz.errors import InputError
from hierviz.io.stating import reading_from
from hierviz.io.validation import check_format, validated
from hierviz.project.locations import MANIFEST
from hierviz.project.manifest import FORMAT, FileKind, HierarchyEntry, Manifest, Run, Split
from hierviz.project.run_problems import problem_with

_Entry = TypeVar("_Entry", HierarchyEntry, Split, Run, "_Top")


@dataclass(frozen=True, kw_only=True)
class _Top:
    format: int
    title: str
    description: str = ""
    hierarchy: dict[str, Any]
    splits: dict[str, Any] = field(default_factory=dict)
    runs: dict[str, Any] = field(default_factory=dict)
    readings: dict[FileKind, dict[str, dict[str, Any]]] = field(default_factory=dict)
    started_in_format: int | None = None


def manifest_in(text: str, path: Path) -> Manifest:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    check_format(document.get("format"), FORMAT, str(path))
    if document.get("format") not in range(1, FORMAT + 1):
        raise InputError(f"{path} needs `format = {FORMAT}` as its first line.")

    top = parsed(_Top, {"title": path.parent.name} | document, MANIFEST)
    splits, broken_splits = _each_parsed(Split, top.splits, "splits")
    runs, broken_runs = _each_parsed(Run, top.runs, "runs")
    # A run breaks with its member, so this goes on until no more do.
    while problems := {name: why for name in runs if (why := problem_with(name, runs, top.splits, top.runs))}:
        broken_runs |= {name: f"[runs.{name}] in {MANIFEST} {why}" for name, why in problems.items()}
        runs = {name: run for name, run in runs.items() if name not in problems}
    return Manifest(
        title=top.title,
        description=top.description,
        hierarchy=parsed(HierarchyEntry, top.hierarchy, f"[hierarchy] in {MANIFEST}"),
        splits=splits,
        runs=runs,
        broken_splits=broken_splits,
        broken_runs=broken_runs,
        readings={
            (kind, entry): reading_from(settings, f"[readings.{kind}.{entry!r}] in {MANIFEST}")
            for kind, files in top.readings.items()
            for entry, settings in files.items()
        },
        started_in_format=top.started_in_format or top.format,
    )


def as_settings(entry: HierarchyEntry | Split | Run) -> dict[str, Any]:
    """The entry's values, without those that are at their defaults."""
    table = {}
    for item in fields(entry):
        default = item.default if item.default_factory is MISSING else item.default_factory()
        if (value := getattr(entry, item.name)) != default:
            table[item.name] = value
    return table


def checked_entry(entry: _Entry, where: str) -> _Entry:
    """Refuses, before it is written, an entry that could not be read back."""
    return parsed(type(entry), {k: v for k, v in vars(entry).items() if v is not None}, where)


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
    return validated(kind, table, where, "setting")
