"""Finding the node that a piece of text names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from hierviz.errors import InputError, quoted, some_of

if TYPE_CHECKING:
    from hierviz.core.hierarchy import Hierarchy

# The last two find a species by its genus and epithet.
_PATH_SEPARATORS = (">", ";", "|", "\t", "::", "/", "\\", ".", ",", " ", "_")
_GAPS = re.compile(r"[\s_]+")
# Comparing spellings is slow, and a hint is not worth a long wait.
_MOST_COMPARED = 100_000


def loosely(text: str) -> str:
    """The text without what people vary freely: letter case, Unicode form, spaces and underscores."""
    return _GAPS.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip()


class Lookup:
    """Tries a text as an id, an alias, a name and a path: first as it is, then loosely."""

    def __init__(self, tree: Hierarchy) -> None:
        self._tree = tree

    def find(self, text: str) -> int | None:
        """The node's position, or None. Raises InputError if the text fits several nodes."""
        if (node := self._by_id.get(text)) is not None:
            return node
        nodes = self._exact.matches(text) or self._loose.matches(text)
        if not nodes:
            return None
        tree = self._tree
        deepest = max(nodes, key=tree.depths.__getitem__)
        # In 'person > person' with no other child, both stand for the same classes.
        if all(tree.sizes[node] == tree.sizes[deepest] and node in tree.lineage(deepest) for node in nodes):
            return deepest
        choices = (f"{tree.path(node)} (id {tree.ids[node]})" for node in nodes[:5])
        raise InputError(
            f"{quoted(text)} fits {len(nodes)} nodes: {'; '.join(choices)}. Use the id or the full path."
        )

    def identify(self, text: str) -> int | None:
        """The position of the node with exactly this id or alias, or None."""
        return self._by_id.get(text, self._tree.aliases.get(text))

    def hint(self, text: str) -> str:
        """A sentence that offers near matches, or else shows what the ids look like."""
        tree = self._tree
        known = islice(chain(tree.names, tree.ids, tree.aliases), _MOST_COMPARED)
        spelling = {loosely(name): name for name in known}
        if near := get_close_matches(loosely(text[:200]), spelling, n=3, cutoff=0.7):
            return f"Did you mean {some_of(spelling[name] for name in near)}?"
        return f"Its leaves have ids such as {some_of((tree.ids[leaf] for leaf in tree.leaves), 3)}."

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {node_id: node for node, node_id in enumerate(self._tree.ids)}

    @cached_property
    def _exact(self) -> _Index:
        return _Index(self._tree, str.strip)

    @cached_property
    def _loose(self) -> _Index:
        return _Index(self._tree, loosely)


class _Index:
    """The tree's texts under one way of spelling them."""

    def __init__(self, tree: Hierarchy, spell: Callable[[str], str]) -> None:
        self._tree = tree
        self._spell = spell
        self._identifiers = self._grouped(
            chain(enumerate(tree.ids), ((node, alias) for alias, node in tree.aliases.items()))
        )
        self._names = self._grouped(chain(enumerate(tree.names), enumerate(tree.own_names)))

    def _grouped(self, texts: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
        nodes: dict[str, list[int]] = {}
        for node, text in texts:
            nodes.setdefault(self._spell(text), []).append(node)
        return nodes

    def matches(self, text: str) -> list[int]:
        key = self._spell(text)
        nodes = self._identifiers.get(key) or self._names.get(key) or next(self._as_path(text), [])
        return sorted(set(nodes))

    def _as_path(self, text: str) -> Iterator[list[int]]:
        for separator in _PATH_SEPARATORS:
            parts = [part for part in map(self._spell, text.split(separator)) if part]
            if separator not in text or not parts:
                continue
            ends = [node for node in self._names.get(parts[-1], ()) if self._ends_with(node, parts)]
            # A whole path, with or without the root, beats the same words at the end of a longer one.
            if found := [node for node in ends if self._tree.depths[node] <= len(parts)] or ends:
                yield found

    def _ends_with(self, node: int, parts: list[str]) -> bool:
        tree = self._tree
        lineage = tree.lineage(node)[-len(parts) :]
        return len(lineage) == len(parts) and all(
            part in map(self._spell, (tree.names[step], tree.own_names[step], tree.ids[step]))
            for step, part in zip(lineage, parts, strict=True)
        )
