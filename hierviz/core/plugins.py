"""The metrics, parametrisations or rules that can be asked for by name: ours, and those of plug-ins.

A file only ever gives a name. Code comes from an installed package, or from the user's own program.
"""

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from hierviz.errors import InputError, quoted


class Named(Protocol):
    @property
    def name(self) -> str: ...


_T = TypeVar("_T", bound=Named)


class Catalogue(Generic[_T]):
    """A package offers its own in the entry point group `hierviz.<what>s`, each under its name.

    A plug-in is imported only when it is asked for, or when all are listed. None can replace one of ours.
    """

    def __init__(
        self, what: str, ours: Mapping[str, _T], is_one: Callable[[object], bool], kind: str
    ) -> None:
        """`kind` names in words what `is_one` accepts."""
        self.what, self.group = what, f"hierviz.{what}s"
        self._ours, self.is_one, self._kind = ours, is_one, kind
        self._registered: dict[str, _T] = {}

    def get(self, wanted: str | _T, package: str | None = None) -> _T:
        """By its name, or itself. `package` is the one that a stored file says it came from."""
        if not isinstance(wanted, str):
            return self._checked(wanted)
        for known in (self._ours, self._registered):
            if wanted in known:
                return known[wanted]
        if wanted in self._entry_points:
            return self._loaded(wanted)
        names = ", ".join(dict.fromkeys([*self._ours, *self._registered, *self._entry_points]))
        cure = f"Choose from: {names}. If it is someone's own, install the plug-in that offers it"
        if package:
            cure = f"It is a plug-in, so install the package {quoted(package)}"
        raise InputError(
            f"There is no {self.what} {quoted(wanted)}. {cure}, or first give it to `hierviz.register`."
        )

    def register(self, own: _T) -> None:
        """It replaces an earlier one of that name, as when a notebook's cell is run again."""
        self._registered[self._checked(own).name] = own

    def offered(self) -> dict[str, _T]:
        """Ours first. A plug-in that can't be loaded is left out, and is among the `problems`."""
        plug_ins = {name: one for name, one in self._attempts().items() if not isinstance(one, InputError)}
        return {**self._ours, **plug_ins, **self._registered}

    def problems(self) -> list[str]:
        return [str(one) for one in self._attempts().values() if isinstance(one, InputError)]

    def package_of(self, name: str) -> metadata.Distribution | None:
        """The installed package that offers this name, if one does."""
        is_plug_in = name in self._entry_points and name not in self._ours
        return self._entry_points[name][0].dist if is_plug_in else None

    @cached_property
    def _entry_points(self) -> dict[str, list[metadata.EntryPoint]]:
        # The working folder may be a project from someone else, and what lies there is not installed.
        folders = [folder for folder in sys.path if Path(folder).resolve() != Path.cwd().resolve()]
        found: dict[str, dict[str, metadata.EntryPoint]] = {}
        for package in metadata.distributions(path=folders):
            for entry in package.entry_points.select(group=self.group):
                found.setdefault(entry.name, {}).setdefault(entry.value, entry)
        return {name: list(entries.values()) for name, entries in sorted(found.items())}

    def _attempts(self) -> dict[str, _T | InputError]:
        attempts: dict[str, _T | InputError] = {}
        for name in self._entry_points:
            try:
                attempts[name] = self._loaded(name)
            except InputError as error:
                attempts[name] = error
        return attempts

    def _loaded(self, name: str) -> _T:
        entries = self._entry_points[name]
        packages = " and ".join(quoted(entry.dist.name) for entry in entries if entry.dist)
        subject = f"The {self.what} {quoted(name)}, from {packages},"
        if len(entries) > 1:
            raise InputError(f"{subject} is offered more than once. Uninstall all but one of those packages.")
        try:
            own = self._checked(entries[0].load())
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(f"{subject} can't be loaded. Mend or uninstall that package. {cause}") from error
        if own.name != name:
            raise InputError(f"{subject} calls itself {quoted(own.name)}. Give its entry point that name.")
        return own

    def _checked(self, one: Any) -> _T:
        if not self.is_one(one):
            raise InputError(f"There is no {self.what} {quoted(one)}. Give a name, or {self._kind}.")
        if self._ours.get(one.name, one) is not one:
            raise InputError(f"hierviz has its own {self.what} {quoted(one.name)}. Give yours another name.")
        checked: _T = one
        return checked
