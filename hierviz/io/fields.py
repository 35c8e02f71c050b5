"""Checks on the JSON that hierviz itself wrote, for when it has been damaged or edited."""

from collections.abc import Mapping
from typing import Any

from hierviz.errors import InputError, quoted

FieldTypes = Mapping[str, tuple[type, ...]]


def check_fields(fields: Mapping[str, Any], types: FieldTypes, prefix: str = "") -> None:
    for key, allowed in types.items():
        if key not in fields:
            raise InputError(f"It lacks `{prefix}{key}`.")
        if not _is_of(fields[key], allowed):
            raise InputError(f"`{prefix}{key}` can't be {quoted(fields[key])}.")
    # A field that was passed over might have been meant to change the answers.
    if unknown := [key for key in fields if key not in types]:
        raise InputError(f"It has the unknown field {quoted(prefix + unknown[0])}.")


def check_items(items: list[Any], kind: type, key: str) -> None:
    if odd := [item for item in items if not _is_of(item, (kind,))]:
        raise InputError(f"`{key}` can't hold {quoted(odd[0])}.")


def _is_of(value: Any, types: tuple[type, ...]) -> bool:
    # JSON's whole numbers have no bound, and those of arrays do.
    return type(value) in types and (type(value) is not int or abs(value) < 2**63)
