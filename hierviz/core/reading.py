"""How a file is read: what its user states, and what a reader found."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

ColumnNames = tuple[str | int, ...]
"""Each by its name, or by its number from 1."""

Grade = Literal["stated", "evident", "guessed"]

GUESS = "guess"
"""The code of a note that says what was guessed, and what else is possible."""


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns that play each part. None leaves a role to the reader, and () gives it to no column."""

    id: ColumnNames | None = None
    parent: ColumnNames | None = None
    child: ColumnNames | None = None
    children: ColumnNames | None = None
    path: ColumnNames | None = None
    code: ColumnNames | None = None
    depth: ColumnNames | None = None
    ranks: ColumnNames | None = None
    rank: ColumnNames | None = None
    name: ColumnNames | None = None
    aliases: ColumnNames | None = None
    position: ColumnNames | None = None
    label: ColumnNames | None = None
    prediction: ColumnNames | None = None
    score: ColumnNames | None = None
    text: ColumnNames | None = None
    image: ColumnNames | None = None
    ignore: ColumnNames | None = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    """All that can be said of a file besides its columns' roles. None leaves a setting to the reader."""

    format: str | None = None
    encoding: str | None = None
    key: str | None = None
    separator: str | None = None
    comments: bool | None = None
    skip: int | None = None
    header: bool | None = None
    step_mark: str | None = None
    values: Literal["children", "parents", "lineages", "names"] | None = None
    fill_down: bool | None = None
    prefix: str | None = None
    suffix: str | None = None
    numbered: bool | None = None
    first: Literal[0, 1] | None = None
    missing: tuple[str, ...] | None = None
    rank_names: tuple[str, ...] | None = None
    unknown: Literal["error", "ancestor"] | None = None


ROLES = tuple(field.name for field in fields(Roles))
SETTINGS = (*(field.name for field in fields(Layout)), *ROLES)
LIST_SETTINGS = frozenset({*ROLES, "missing", "rank_names", "guesses"})


@dataclass(frozen=True, kw_only=True, repr=False)
class Reading(Roles, Layout):
    """How one file was read. `settings()` are arguments for `read_as` that state it, and so confirm it.

    `grade` is "stated" where the user gave every role that a column has, "evident" where the file's syntax
    or header allows one reading, and "guessed" where only the values suggest it or another fits too.
    """

    guesses: tuple[str, ...] = ()
    """What was guessed, each with its alternative."""
    left_out: tuple[str, ...] = ()
    """The columns and lines that were not used."""
    is_stated: bool = False

    @property
    def grade(self) -> Grade:
        if self.guesses:
            return "guessed"
        return "stated" if self.is_stated else "evident"

    def settings(self) -> dict[str, Any]:
        """As plain values. One column stands alone, and "" means none."""
        given = {name: getattr(self, name) for name in SETTINGS if getattr(self, name) is not None}
        return {name: _as_written(name, value) for name, value in given.items()}

    def as_dict(self) -> dict[str, Any]:
        findings = {"guesses": list(self.guesses), "left_out": list(self.left_out)}
        return {"grade": self.grade, **self.settings(), **findings}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings().items())
        return f"<Reading, {self.grade}: {settings}>"


def _as_written(name: str, value: object) -> object:
    if not isinstance(value, tuple):
        return value
    if name in ROLES and len(value) < 2:
        return value[0] if value else ""
    return list(value)


def common_reading(readings: Sequence[Reading]) -> Reading:
    """Of several shards: the settings that they share, and all their findings."""
    settings = {name: {getattr(reading, name) for reading in readings} for name in SETTINGS}
    return Reading(
        **{name: values.pop() for name, values in settings.items() if len(values) == 1},
        guesses=tuple(dict.fromkeys(guess for reading in readings for guess in reading.guesses)),
        left_out=tuple(dict.fromkeys(part for reading in readings for part in reading.left_out)),
        is_stated=all(reading.is_stated for reading in readings),
    )
