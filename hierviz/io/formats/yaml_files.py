"""YAML as maps, lists and text, with every plain value as it was typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from hierviz.core.graph import MAX_DEPTH, MAX_NODES
from hierviz.errors import InputError, quoted

MAX_REPEATED_VALUES = MAX_NODES
"""What YAML aliases may add to a document."""

# The share of lines with a key or a dash. Text that runs over several lines has neither, but that is rare.
_FEWEST_MARKED_LINES = 0.8

_YAML_KEY = re.compile(r"\s*(- +)*(\"[^\"]*\"|'[^']*'|[^\s>][^:>\t]*):( |$)")
_YAML_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


def repeated_key(key: str) -> str:
    return f"The key {quoted(key)} comes twice in one map, so one branch would be lost. Merge the two."


def looks_like_yaml(start: Sequence[str], named_yaml: bool) -> bool:
    """From a file's first lines, without blank lines and comments."""
    lines = [line.rstrip() for line in start[:200] if not line.lstrip().startswith(("---", "%"))]
    keyed = [bool(_YAML_KEY.match(line)) for line in lines]
    listed = [line.lstrip().startswith("- ") for line in lines]
    if named_yaml and (any(keyed) or (all(listed) and len({line.index("-") for line in lines}) == 1)):
        return True
    marked = list(map(max, keyed, listed))
    if not any(keyed) or not marked[0] or sum(marked) < _FEWEST_MARKED_LINES * len(lines):
        return False
    if all(re.match(r"\S+: .*>", line) for line in lines[1:] if ">" in line) and ">" in lines[-1]:
        return False
    # In an outline, unlike in YAML, a line with no colon can have deeper lines below it.
    indents = [len(line) - len(line.lstrip()) for line in lines]
    return all(
        has_key for has_key, (this, below) in zip(keyed, pairwise(indents), strict=False) if below > this
    )


@dataclass
class _Open:
    """A map or a list that is being read."""

    content: Any
    anchor: str | None = None
    size: int = 1
    key: str | None = None


def parse_yaml(text: str) -> Any:
    import yaml

    try:
        documents = _build(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except yaml.MarkedYAMLError as error:
        where = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"The YAML is broken{where}: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"The YAML is broken: {quoted(error)}.") from None
    documents = [document for document in documents if document is not None]
    if not documents:
        raise InputError("The file is empty.")
    return documents[0] if len(documents) == 1 else documents


def _build(events: Any) -> list[Any]:
    """Built from events, since PyYAML's loaders bound neither depth nor aliases, and read "no" as False."""
    import yaml

    stack = [_Open([])]
    anchored: dict[str, _Open] = {}
    repeated = 0
    for event in events:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            is_null = event.value in _YAML_NULLS and not event.style and not _awaits_key(stack[-1])
            done = _Open(None if is_null else event.value, event.anchor)
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor))
            if len(stack) > 2 * MAX_DEPTH:
                raise InputError("The YAML is nested more deeply than the limit allows.")
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise InputError(f"Line {line} refers to *{event.anchor}, which isn't defined above it.")
            done = anchored[event.anchor]
            repeated += done.size
            if repeated > MAX_REPEATED_VALUES:
                raise InputError(
                    f"YAML aliases repeat more than {MAX_REPEATED_VALUES:,} values, which is the limit."
                )
        else:
            continue
        if done.anchor:
            anchored[done.anchor] = done
        _put(done, stack[-1], line)
    documents: list[Any] = stack[0].content
    return documents


def _awaits_key(holder: _Open) -> bool:
    return isinstance(holder.content, dict) and holder.key is None


def _put(done: _Open, holder: _Open, line: int) -> None:
    holder.size += done.size
    if isinstance(holder.content, list):
        holder.content.append(done.content)
    elif holder.key is None:
        if not isinstance(done.content, str):
            raise InputError(f"Line {line} has a list or a map where a name should be.")
        if done.content in holder.content:
            raise InputError(f"Line {line}: {repeated_key(done.content)}")
        holder.key = done.content
    elif holder.key == "<<" and isinstance(done.content, dict):
        holder.content, holder.key = done.content | holder.content, None
    else:
        holder.content[holder.key], holder.key = done.content, None
