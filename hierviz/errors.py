"""What hierviz raises, and the wording that its messages share."""

import warnings
from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Integral
from types import UnionType
from typing import Any, TypeVar

_T = TypeVar("_T")


class InputError(ValueError):
    """Something in a file or an argument that you can put right. It is a `ValueError`.

    Args:
        message: What is wrong and how to mend it. It begins with the file's name, if a file is at fault.

    >>> try:
    ...     hierviz.load_hierarchy("trees.csv")
    ... except hierviz.InputError as error:
    ...     print(error)
    trees.csv: There is no such file. Check the path: trees.csv
    """


class InputWarning(UserWarning):
    """The input was used, but the result may not be what you take it for. It is a `UserWarning`.

    A result keeps the same sentences in its `warnings`. To stop at the first one, call
    `warnings.simplefilter("error", hierviz.InputWarning)`.

    Args:
        message: What is in doubt, and how to settle it.

    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always", category=hierviz.InputWarning) as caught:
    ...     unsure = hierviz.evaluate(tree, "logits.npy", "labels.csv", parametrisation="flat_softmax")
    >>> print(caught[0].message)
    Column order assumed: no class list names the columns...
    """


def warn_of(messages: Iterable[str]) -> None:
    """For a public function, so that the warning points at its caller."""
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=3)


def expect(value: object, kind: type[_T], cure: str) -> _T:
    """The value, if it is of this kind."""
    if not isinstance(value, kind):
        raise InputError(f"That is a {type(value).__name__}. Give {cure}.")
    return value


def check_whole(number: object, least: int, subject: str) -> None:
    """`subject` begins a sentence, as "The seed" does."""
    if not isinstance(number, Integral) or int(number) < least:
        raise InputError(f"{subject} is {quoted(number)}. Use a whole number, {least} or more.")


def check_titled(given: object, kind: type | UnionType, what: str, example: str) -> None:
    """That it is a dict from titles to things of this kind, such as `example`."""
    if not isinstance(given, Mapping) or not all(isinstance(one, kind) for one in given.values()):
        raise InputError(f'Give the {what} by title, as in {{"My model": {example}}}.')


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 leaf', '1,200 leaves'."""
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def quoted(value: object) -> str:
    """A user's value in a message, cut short if it would drown the rest."""
    text = str(value)
    return repr(text if len(text) <= 120 else text[:119] + "…")


def some_of(values: Iterable[object], most: int = 5) -> str:
    """The first few values, quoted, with an ellipsis if there are more."""
    shown = [quoted(value) for value in islice(values, most + 1)]
    return ", ".join([*shown[:most], "…"] if len(shown) > most else shown)


def listed(items: list[str]) -> str:
    """'a', 'a and b', 'a, b and c'."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def choose(options: Mapping[str, _T], name: str, what: str) -> _T:
    """The option with this name, or an error that lists the others."""
    if not isinstance(name, str) or name not in options:
        raise InputError(f"There is no {what} {quoted(name)}. Choose from: {', '.join(options) or 'none'}.")
    return options[name]


def one_or_several(given: Any) -> list[Any]:
    """An argument that may be a list. A text is one, and not its letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
