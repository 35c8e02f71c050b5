"""Stating how a file is read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hierviz.core.reading import LIST_SETTINGS, ROLES, Reading
from hierviz.errors import InputError
from hierviz.io.validation import validated


@dataclass(frozen=True)
class Stated:
    """A file, or data in memory, and what is stated of it."""

    source: Any
    reading: Reading


def read_as(source: Any, **settings: Any) -> Stated:
    """States how a file, or data in memory, is read. Whatever you leave out is worked out from its content.

    Args:
        source: A path, an array, a table or anything else that the function which reads it takes.
        **settings: Roles, such as `id`, `label`, `prediction` and `score`, and other settings, such as
            `header`, `separator`, `first` and `missing`. A role takes a column's name, its number from 1, a
            list of those, or "" for none. "How a file is read", in the manual, lists them all.

    Returns:
        The source with its settings. Give it wherever you would give the source. Nothing is read until then.

    >>> labels = hierviz.read_as("labels.csv", id="id", label=2)
    >>> hierviz.evaluate(tree, "logits.npy", labels, **options).readings["labels"].grade
    'stated'
    """
    source, earlier = unwrapped(source)
    return Stated(source, reading_from(earlier.settings() | settings))


def unwrapped(source: Any) -> tuple[Any, Reading]:
    return (source.source, source.reading) if isinstance(source, Stated) else (source, Reading())


def reading_from(settings: Mapping[str, Any], where: str = "The reading") -> Reading:
    given = {name: _as_held(name, value) for name, value in settings.items() if value is not None}
    reading = validated(Reading, given, where, "setting")
    if (reading.skip or 0) < 0:
        raise InputError(f"{where} has skip={reading.skip}. Give the number of lines to skip at the top.")
    return reading


def _as_held(name: str, value: Any) -> Any:
    if name not in LIST_SETTINGS:
        return value
    if not isinstance(value, list | tuple):
        value = [] if value == "" else [value]
    return value if name in ROLES else list(map(str, value))


def stored_settings(reading: Reading) -> dict[str, Any]:
    """What states the reading in full, with its guesses until they are confirmed."""
    return reading.settings() | ({"guesses": list(reading.guesses)} if reading.guesses else {})


def stored_reading(reading: Reading) -> Reading:
    return reading_from(stored_settings(reading))
