"""Finding the node that a piece of text names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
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
RANK_PREFIX = re.compile(r"(?:[a-z]{1,2}|D_\d+)__|[a-z]:(?=\S)")
"""As in Greengenes' "g__Bacillus", SILVA's "D_5__Bacillus" and SINTAX's "g:Bacillus"."""
FASTTEXT_LABEL = "__label__"
_NO_TAXON = re.compile(r"(unassigned|unknown|(.*_)?unclassified|([a-z]{1,2}|D_\d+)?__);?", re.IGNORECASE)
_R_NAME = re.compile(r"[\w.]*\.[\w.]*|X\d+[^\W\d]\w*")
# Comparing spellings is slow, and a hint is not worth a long wait.
_MOST_COMPARED = 100_000


def loosely(text: str) -> str:
    """The text without what people vary freely: letter case, Unicode form, spaces and underscores."""
    return _GAPS.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip()


def is_no_taxon(text: str) -> bool:
    """Whether this is how classifiers of sequences say that they can't name a rank."""
    return _NO_TAXON.fullmatch(text) is not None


def _as_in_r(text: str) -> str:
    """What R's make.names turns a name into."""
    name = re.sub(r"[^\w.]", ".", text)
    return name if re.match(r"[^\W\d_]|\.", text) else "X" + name


class Lookup:
    """Tries a text as an id, an alias, a name and a path: first as it is, then loosely."""

    def __init__(self, tree: Hierarchy) -> None:
        self._tree = tree

    def find(self, text: str) -> int | None:
        """The node's position, or None. Raises InputError if the text fits several nodes."""
        if (node := self._by_id.get(text)) is not None:
            return node
        if not (nodes := self.all(text)):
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

    def all(self, text: str) -> list[int]:
        """Every node that the text fits."""
        if nodes := self._exact.matches(text) or self._loose.matches(text):
            return nodes
        if text.startswith(FASTTEXT_LABEL):
            return self.all(text.removeprefix(FASTTEXT_LABEL))
        return self._in_r.get(text, []) if _R_NAME.fullmatch(text) else []

    def called(self, text: str) -> list[int]:
        """As `all`, but a node's id doesn't hide the nodes that have it as their name."""
        return sorted({*self.all(text), *self._exact.names.get(text, ())})

    def walk(self, steps: Sequence[str]) -> list[int | None]:
        """The node of each step of a lineage, below those of the steps before; None where there isn't one."""
        tree, above = self._tree, None
        found: list[int | None] = []
        for step in steps:
            prefix = RANK_PREFIX.match(step)
            nodes = self.called(step) or (self.called(step[prefix.end() :]) if prefix else [])
            nodes = [node for node in nodes if above is None or above in tree.lineage(node)[:-1]]
            nearest = [node for node in nodes if tree.depths[node] == tree.depths[nodes].min()]
            found.append(nearest[0] if len(nearest) == 1 else None)
            above = above if found[-1] is None else found[-1]
        return found

    def nearest(self, text: str) -> int:
        """The deepest node that an unknown path passes through, or the genus of an unknown species."""
        mark = next((mark for mark in _PATH_SEPARATORS[:6] if mark in text), None)
        *steps, last = [step.strip() for step in text.split(mark) if step.strip()] if mark else [text]
        known = self.walk([*steps, _GAPS.split(RANK_PREFIX.sub("", last, 1))[0]])
        return next((node for node in reversed(known) if node is not None), 0)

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
    def _in_r(self) -> dict[str, list[int]]:
        nodes: dict[str, list[int]] = {}
        for node, texts in enumerate(
            zip(self._tree.ids, self._tree.names, self._tree.own_names, strict=True)
        ):
            for name in set(map(_as_in_r, texts)):
                nodes.setdefault(name, []).append(node)
        return nodes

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
        self.names = self._grouped(chain(enumerate(tree.names), enumerate(tree.own_names)))

    def _grouped(self, texts: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
        nodes: dict[str, list[int]] = {}
        for node, text in texts:
            nodes.setdefault(self._spell(text), []).append(node)
        return nodes

    def matches(self, text: str) -> list[int]:
        key = self._spell(text)
        nodes = self._identifiers.get(key) or self.names.get(key) or next(self._as_path(text), [])
        return sorted(set(nodes))

    def _as_path(self, text: str) -> Iterator[list[int]]:
        for separator in (mark for mark in _PATH_SEPARATORS if mark in text):
            # A bare "g__" is a rank with no name.
            steps = (step for step in text.split(separator) if not step.endswith("__"))
            parts = [part for part in map(self._spell, steps) if part]
            if not parts:
                continue
            ends = [node for node in self.names.get(parts[-1], ()) if self._ends_with(node, parts)]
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
