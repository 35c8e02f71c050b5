"""The demo's task, from WordNet 3.0's nouns: given a definition, say what kind of thing it defines."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

FEWEST_DESCENDANTS = 30
MOST_EXAMPLES_PER_LEAF = 45
UNSEEN_EXAMPLES = 2000

# The synsets for disparagement, ethnic slur and obscenity, which mark others as their usage domain.
_OFFENSIVE_USAGES = {"06717170", "06718862", "07124340"}
# Some synsets carry the mark only in their gloss.
_OFFENSIVE_GLOSS = re.compile(
    r"\b(slur|disparaging|derogatory|offensive|obscene|vulgar|pejorative|insulting)\b\W+(\w+\W+){0,2}"
    r"(terms?|names?|words?|slang|epithet|reference)\b"
    r"|\((ethnic slur|offensive|derogatory|obscene|pejorative)"
)


@dataclass(frozen=True)
class Synset:
    word: str
    definition: str
    parent: str | None
    is_offensive: bool


@dataclass(frozen=True)
class Task:
    edges: pd.DataFrame
    names: pd.DataFrame
    splits: dict[str, pd.DataFrame]


def read_nouns(path: Path) -> dict[str, Synset]:
    synsets = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):
            continue
        record, _, gloss = line.partition(" | ")
        fields = record.split()
        first_pointer = 5 + 2 * int(fields[3], 16)
        pointers = list(zip(fields[first_pointer::4], fields[first_pointer + 1 :: 4], strict=True))
        synsets["n" + fields[0]] = Synset(
            word=fields[4].replace("_", " "),
            # Usage examples follow in quotes, and often give the word away.
            definition=re.split(r'[;:,]\s*"', gloss)[0].strip(),
            # Named people and places are instances ("@i"), not kinds, and so stay outside the tree.
            parent=next(("n" + target for kind, target in pointers if kind == "@"), None),
            is_offensive=any(kind == ";u" and target in _OFFENSIVE_USAGES for kind, target in pointers)
            or bool(_OFFENSIVE_GLOSS.search(gloss)),
        )
    return synsets


def licence(path: Path) -> str:
    """The notice that opens the database file, without its line numbers."""
    lines = (line for line in path.read_text(encoding="utf-8").splitlines() if line.startswith(" "))
    return "".join(re.sub(r"^\s*\d+ ?", "", line).rstrip() + "\n" for line in lines)


def without_offensive(synsets: dict[str, Synset]) -> dict[str, Synset]:
    """The children of a synset that is left out move up to its parent."""

    def remaining(node: str | None) -> str | None:
        return remaining(synsets[node].parent) if node and synsets[node].is_offensive else node

    return {
        node: replace(synset, parent=remaining(synset.parent))
        for node, synset in synsets.items()
        if not synset.is_offensive
    }


def make_task(synsets: dict[str, Synset], seed: int) -> Task:
    synsets = without_offensive(synsets)

    def ancestors(node: str) -> list[str]:
        parent = synsets[node].parent
        return [] if parent is None else [parent, *ancestors(parent)]

    descendants = defaultdict(list)
    for node in synsets:
        for ancestor in ancestors(node):
            descendants[ancestor].append(node)
    kept = {node for node, below in descendants.items() if len(below) >= FEWEST_DESCENDANTS}
    leaves = kept - {synsets[node].parent for node in kept}

    generator = random.Random(seed)
    rows: dict[str, list[tuple[str, str]]] = {"train": [], "test": [], "unseen": []}
    used_definitions: set[str] = set()

    def draw(nodes: list[str], most: int) -> list[str]:
        """Many synsets share a definition, such as 'type genus of the…', which must not cross splits."""
        drawn: list[str] = []
        for node in generator.sample(nodes, len(nodes)):
            if len(drawn) < most and synsets[node].definition not in used_definitions:
                used_definitions.add(synsets[node].definition)
                drawn.append(node)
        return drawn

    for leaf in sorted(leaves):
        examples = [(node, leaf) for node in draw(descendants[leaf], MOST_EXAMPLES_PER_LEAF)]
        rows["test"] += examples[: len(examples) // 3]
        rows["train"] += examples[len(examples) // 3 :]

    (root,) = (node for node in kept if synsets[node].parent is None)
    nearest = {
        node: next(ancestor for ancestor in ancestors(node) if ancestor in kept)
        for node in descendants[root]
        if node not in kept
    }
    outside = [node for node, ancestor in nearest.items() if ancestor not in leaves]
    rows["unseen"] = [(node, nearest[node]) for node in draw(outside, UNSEEN_EXAMPLES)]

    from_the_top = sorted(kept, key=lambda node: [*reversed(ancestors(node)), node])
    return Task(
        edges=pd.DataFrame(
            [(synsets[node].parent, node) for node in from_the_top[1:]], columns=["parent", "child"]
        ),
        names=pd.DataFrame([(node, synsets[node].word) for node in from_the_top], columns=["id", "name"]),
        splits={
            split: pd.DataFrame(
                [
                    (node, label, synsets[node].word, synsets[node].definition)
                    for node, label in generator.sample(pairs, len(pairs))
                ],
                columns=["id", "label", "word", "text"],
            )
            for split, pairs in rows.items()
        },
    )
