"""A reading in the making."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

from hierviz.core.reading import GUESS, ROLES, Reading
from hierviz.notes import Note

_T = TypeVar("_T")


class Choices:
    """What is stated of a file, and what its reader has settled, guessed and left out so far."""

    def __init__(self, stated: Reading | None = None) -> None:
        self.stated = stated or Reading()
        self.settled: dict[str, Any] = {}
        self.left_out: list[str] = []
        self.notes: list[str] = []
        """What the user should know, although it is in no doubt."""
        self._guesses: list[tuple[str, tuple[str, ...]]] = []

    def copy(self) -> "Choices":
        """For trying one way of reading among several."""
        return deepcopy(self)

    def is_stated(self, *settings: str) -> bool:
        return all(getattr(self.stated, name) is not None for name in settings)

    def state(self, **settings: Any) -> None:
        """Goes on as if the user had stated these."""
        self.stated = replace(self.stated, **settings)

    def settle(self, setting: str, find: Callable[[], _T]) -> _T:
        """The stated value, or else the one that `find` gives."""
        value: _T = getattr(self.stated, setting) if self.is_stated(setting) else find()
        self.settled[setting] = value
        return value

    def guess(self, doubt: str, *settings: str) -> None:
        """`doubt` says what was taken, and what else is possible. Stating the `settings` removes it."""
        if not self.is_stated(*settings):
            self._guesses.append((doubt, settings))

    def reading(self) -> Reading:
        found = replace(self.stated, **self.settled)
        written = found.settings()
        guesses = [
            f"{doubt} To confirm it, state {', '.join(f'{name}={written[name]!r}' for name in settings)}."
            for doubt, settings in self._guesses
        ]
        roles_in_use = [role for role in ROLES if self.settled.get(role)]
        return replace(
            found,
            guesses=tuple(dict.fromkeys([*self.stated.guesses, *guesses])),
            left_out=tuple(self.left_out),
            is_stated=bool(self.stated.settings()) and self.is_stated(*roles_in_use),
        )

    def warnings(self) -> tuple[str, ...]:
        return (*(Note(GUESS, guess) for guess in self.reading().guesses), *self.notes)
