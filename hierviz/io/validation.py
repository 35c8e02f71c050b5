"""Checking a stored document against its schema with msgspec, and saying in plain words what is wrong."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec
from msgspec import inspect

from hierviz.errors import InputError, quoted

_T = TypeVar("_T")

Whole = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
"""JSON's whole numbers have no bound, and those of arrays do."""
_IN_WORDS = {
    inspect.StrType: "text in quotes",
    inspect.IntType: "a whole number",
    inspect.FloatType: "a number",
    inspect.BoolType: "true or false",
    inspect.DictType: "a table",
    inspect.ListType: "a list",
    inspect.VarTupleType: "a list",
    inspect.StructType: "a table",
    inspect.DataclassType: "a table",
}


def validated(kind: type[_T], document: Mapping[str, Any], where: str = "It", noun: str = "field") -> _T:
    """`kind` is a dataclass or a msgspec Struct. `where` begins a sentence about the document."""
    hints = get_type_hints(kind, include_extras=True)
    # A misspelt name that was passed over would give a believable but wrong curve.
    if unknown := [key for key in document if key not in hints]:
        near = get_close_matches(str(unknown[0]), hints, n=1)
        cure = f"Did you mean `{near[0]}`?" if near else f"The {noun}s are: {', '.join(hints)}."
        raise InputError(f"{where} has the unknown {noun} {quoted(unknown[0])}. {cure}")
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        schema: Any = inspect.type_info(kind)
        for field in schema.fields:
            if field.name in document:
                _explain(
                    f"{where} has a wrong {noun}: `{field.name}`", document[field.name], hints[field.name]
                )
            elif field.required:
                raise InputError(f"{where} lacks `{field.name}`.") from None
        raise InputError(f"{where} is wrong: {error}.") from None


def _explain(subject: str, value: object, hint: object) -> None:
    try:
        msgspec.convert(value, hint)
    except msgspec.ValidationError as error:
        # Within a list or a table, only msgspec knows the place.
        is_nested = isinstance(value, list | dict)
        cure = f"{error}." if is_nested else f"It must be {_in_words(inspect.type_info(hint))}."
        raise InputError(f"{subject} can't be {quoted(value)}. {cure}") from None


def _in_words(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.UnionType):
        return " or ".join(_in_words(one) for one in kind.types if not isinstance(one, inspect.NoneType))
    if isinstance(kind, inspect.LiteralType):
        return " or ".join(map(repr, kind.values))
    return _IN_WORDS[type(kind)]


def check_format(version: object, newest: int, what: str) -> None:
    if type(version) is int and version > newest:
        raise InputError(
            f"{what} has format {version}, and this version of hierviz reads up to format {newest}. "
            "Upgrade hierviz."
        )
