"""Writes reference.md from the code and its docstrings. Run it as `python -m docs.build_reference`."""

import inspect
import os
import re
import textwrap
from argparse import ArgumentParser, _SubParsersAction
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import hierviz
from hierviz.cli.arguments import parser
from hierviz.errors import listed

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "reference.md"
MARK = "<!-- `python -m docs.build_reference` writes all that follows. Edit the docstrings instead. -->"
_TORCH_HOOKS = {"extra_repr"}
_LONGEST_DEFAULT, _USAGE_WIDTH = 24, 100


def public_modules() -> list[ModuleType]:
    every = (getattr(hierviz, name) for name in hierviz.__all__)
    return [hierviz, *filter(inspect.ismodule, every)]


def public_names(module: ModuleType) -> dict[str, Any]:
    """Its functions and classes. One that `hierviz` itself has counts only there."""
    names = [name for name in module.__all__ if module is hierviz or name not in hierviz.__all__]
    return {name: getattr(module, name) for name in names if callable(getattr(module, name))}


def public_members(kind: type) -> dict[str, Any]:
    """The methods and properties that hierviz gives a class, less those of a public base class."""
    public = [one for module in public_modules() for one in public_names(module).values()]
    members: dict[str, Any] = {}
    for base in kind.__mro__:
        if not base.__module__.startswith("hierviz.") or (base is not kind and base in public):
            break
        for name, member in vars(base).items():
            if not name.startswith("_") and name not in _TORCH_HOOKS:
                members.setdefault(name, getattr(kind, name) if inspect.isroutine(member) else member)
    return {name: one for name, one in sorted(members.items()) if inspect.isroutine(one) or is_property(one)}


def is_property(member: Any) -> bool:
    return isinstance(member, property | cached_property)


def section(thing: Any, heading: str) -> str:
    """What its docstring has under a heading such as "Args"."""
    found = re.search(rf"^{heading}:\n((?:    .*\n?|\n)+)", inspect.getdoc(thing) or "", re.MULTILINE)
    return found[1] if found else ""


def names_under(thing: Any, heading: str) -> list[str]:
    """An entry may be for several, as in "x, y: The axes."."""
    entries = re.findall(r"^    ([\w*][\w*, ]*):", section(thing, heading), re.MULTILINE)
    return [name.strip(" *") for entry in entries for name in entry.split(",")]


def parameters(thing: Any) -> list[inspect.Parameter]:
    """What a user calls it with. Users only receive an exception, or a class with only "Attributes"."""
    if inspect.isclass(thing):
        is_result = section(thing, "Attributes") and not section(thing, "Args")
        if is_result or issubclass(thing, Exception):
            return []
    every = inspect.signature(thing).parameters.values()
    return [one for one in every if one.name != "self" and not one.name.startswith("_")]


def result_type(function: Any) -> str:
    """With no modules or quotes, and with one name for every kind of array."""
    text = inspect.formatannotation(inspect.signature(function).return_annotation)
    text = re.sub(r"(\w+\.)+(?=\w)|'", "", text)
    return re.sub(r"ndarray\[.*?\]\]|NDArray\[.*?\]|\b(Indices|Floats|Flags)\b", "ndarray", text)


def page() -> str:
    head = PAGE.read_text("utf-8").partition(MARK)[0]
    prelude = re.findall(r'PRELUDE = """\\\n(.*?)"""', (ROOT / "conftest.py").read_text("utf-8"), re.DOTALL)
    blocks = [MARK, f"```python\n{prelude[0]}```"]
    for module in public_modules():
        blocks += _module_blocks(module)
    return head + "\n\n".join([*blocks, "## Commands", *_command_blocks()]) + "\n"


def _module_blocks(module: ModuleType) -> Iterator[str]:
    """One list of all that has no members, functions first, and then a section for each other class."""
    things = sorted(public_names(module).items(), key=lambda pair: (inspect.isclass(pair[1]), pair[0]))
    members = {name: public_members(thing) for name, thing in things if inspect.isclass(thing)}
    yield f"## {module.__name__}"
    yield _summary(module)
    if plain := [f"- {_entry(name, thing)}" for name, thing in things if not members.get(name)]:
        yield "\n".join(plain)
    first_seen_on: dict[Any, str] = {}
    for name, thing in things:
        if members.get(name):
            yield f"### {name}"
            yield _entry(name, thing)
            yield "\n".join(_member_lines(name, members[name], first_seen_on))


def _member_lines(owner: str, members: dict[str, Any], first_seen_on: dict[Any, str]) -> Iterator[str]:
    """A member that several classes share is described once."""
    shared: dict[str, list[str]] = {}
    for name, member in members.items():
        if first_seen_on.setdefault(member, owner) == owner:
            yield f"- {_entry(name, member)}"
        else:
            shared.setdefault(first_seen_on[member], []).append(name)
    for other, names in shared.items():
        yield f"- As on [{other}](#{other.lower()}): {_as_code(names)}."


def _entry(name: str, thing: Any) -> str:
    if is_property(thing):
        return f"**{name}**: {_summary(thing)}"
    source = Path(inspect.getfile(inspect.unwrap(thing))).relative_to(ROOT).as_posix()
    signature = _signature(thing)
    entry = f"**[{name}](../{source})**{f'`{signature}`' if signature else ''}<br>{_summary(thing)}"
    attributes = names_under(thing, "Attributes")
    return f"{entry} It has {_as_code(attributes)}." if attributes else entry


def _signature(thing: Any) -> str:
    """Arguments and defaults, and the result's type. The arguments' types would drown them."""
    shown = [one.replace(annotation=one.empty, default=_default(one.default)) for one in parameters(thing)]
    if inspect.isclass(thing):
        return str(inspect.Signature(shown)) if shown else ""
    result = result_type(thing)
    says_nothing = result in ("None", "Any") or result.startswith("~")
    return str(inspect.Signature(shown)) + ("" if says_nothing else f" → {result}")


class _Elided:
    def __repr__(self) -> str:
        return "…"


def _default(value: object) -> object:
    is_plain = len(repr(value)) <= _LONGEST_DEFAULT and "<" not in repr(value)
    return value if is_plain or value is inspect.Parameter.empty else _Elided()


def _summary(thing: Any) -> str:
    """The first paragraph of its docstring."""
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def _as_code(names: list[str]) -> str:
    return listed([f"`{name}`" for name in names])


def _command_blocks() -> Iterator[str]:
    top = parser()
    yield str(top.description)
    (commands,) = (action for action in top._actions if isinstance(action, _SubParsersAction))
    for command in commands.choices.values():
        yield f"### {command.prog}"
        yield " ".join(filter(None, [command.description, command.epilog]))
        yield f"```text\n{_usage(command)}\n```"


def _usage(command: ArgumentParser) -> str:
    """argparse's own lines depend on the terminal. These break only between one flag and the next."""
    usage = " ".join(command.format_usage().split()).removeprefix("usage: ").replace(" [-h]", "")
    unbreakable = re.sub(r" (?!\[)", "\N{NO-BREAK SPACE}", usage)
    lines = textwrap.fill(unbreakable, _USAGE_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    return lines.replace("\N{NO-BREAK SPACE}", " ")


if __name__ == "__main__":
    os.environ["NO_COLOR"] = "1"
    PAGE.write_text(page(), "utf-8", newline="\n")
