"""Ids, aliases and display names from the columns that stand beside a path or its ranks."""

from collections.abc import Collection, Sequence
from fractions import Fraction

from hierviz.errors import some_of
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.table import Table
from hierviz.io.formats.text_tables import TextTable
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.links import unambiguous
from hierviz.io.hierarchies.outline import TOP, NodeTexts
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import (
    are_file_names,
    are_measurements,
    are_numbers,
    are_prose,
    as_ids,
    distinct,
    seldom_repeat,
    splits,
)

# A few nodes with two values have synonyms or slips. With more, the values are those of examples.
_MOST_VALUES_FOR_A_NODE = Fraction(11, 10)


class NodeColumns:
    """Collects `texts` for the node of each row, which is TOP for a row with none. Earlier calls win."""

    def __init__(self, table: Table, nodes: Sequence[int]) -> None:
        self.texts = NodeTexts()
        self._table, self._nodes = table, nodes
        self._node_count = len(set(nodes) - {TOP})

    def _node_of(self, cells: Sequence[str]) -> dict[str, int]:
        node_of = unambiguous(cells, self._nodes)
        return (
            {text: node for text, node in node_of.items() if node != TOP} if TOP in self._nodes else node_of
        )

    def add_aliases(self, cells: Sequence[str], *, but: Collection[str] = ()) -> None:
        node_of = self._node_of(cells)
        for text in node_of.keys() & but:
            del node_of[text]
        node_of.update(self.texts.aliases)
        self.texts.aliases = node_of

    def add_names(self, cells: Sequence[str]) -> None:
        self.add_aliases(cells)
        pairs = zip(self._nodes[::-1], cells[::-1], strict=True)
        self.texts.shown = {node: cell for node, cell in pairs if cell and node != TOP} | self.texts.shown

    def _add_ids(self, cells: list[str]) -> None:
        """They are the ids if every path has its own, and otherwise aliases."""
        cells = as_ids(cells)
        node_of = self._node_of(cells)
        rows = zip(cells, self._nodes, strict=True)
        if shared := dict.fromkeys(c for c, node in rows if c not in node_of and c and node != TOP):
            finding = f"These ids stand for several paths, and were left out: {some_of(shared)}."
            if self._table.roles.get("ranks") and not self._table.choices.is_stated("ranks"):
                self._table.choices.guess(f"{finding} They may be a rank.", "ranks")
            else:
                self._table.choices.notes.append(finding)
        id_of = {node: cell for cell, node in node_of.items()}
        if len(id_of) == len(node_of) and not self.texts.ids:
            self.texts.ids = id_of
        else:
            self.texts.aliases = node_of | self.texts.aliases

    def add_columns(self, names: Collection[str], source: Source) -> None:
        """Gives the table's other columns their roles, and reads them. `names` are those of the nodes."""
        table = self._table
        found = self._by_header() if table.has_header else self._by_values()
        if self.texts.shown:
            found["name"], found["aliases"] = [], found["name"] + found["aliases"]
        for column in table.assign("id", table.roles.get("id") or found["id"]):
            self._add_ids(table.texts(column))
        for column in table.assign("name", table.roles.get("name") or found["name"]):
            self.add_names(table.texts(column))
        for column in table.assign("aliases", found["aliases"]):
            self.add_aliases(table.texts(column), but=names)
        # A model's class list is often this very file.
        is_bare = source.has_lines and not table.has_header and len(table.columns) > 1
        if is_bare and isinstance(table, TextTable):
            lines = dict(source.lines())
            self.add_aliases([lines[line].strip() for line in table.lines])

    def _by_values(self) -> dict[str, list[int]]:
        table = self._table
        spare = [
            n for n in table.free if seldom_repeat(table.texts(n)) and not are_measurements(table.texts(n))
        ]
        ids = [n for n in spare if n == 0 or are_numbers(table.texts(n))]
        return {"id": ids, "name": [n for n in spare if n not in ids], "aliases": []}

    def _by_header(self) -> dict[str, list[int]]:
        table, texts, words = self._table, self._table.texts, self._table.words
        spare = [n for n in table.free if self._identifies(texts(n))]
        per_node = [n for n in spare if self._is_constant(texts(n))]
        ids = [
            n
            for n in spare
            if vocabulary.ID.fullmatch(words[n]) and not vocabulary.EXAMPLE.fullmatch(words[n])
        ]
        # Ids of images, in a table with a row for each, would be mistaken for ids of classes.
        of_examples = vocabulary.matching(table, vocabulary.EXAMPLE) or any(
            are_file_names(texts(n)) for n in spare
        )
        if of_examples or any(n in per_node for n in ids):
            ids = [n for n in ids if n in per_node]
        ids.sort(key=lambda n: words[n] != "id")
        ids = [n for n in ids if n == ids[0] or not are_numbers(texts(n))]
        named = [n for n in per_node if vocabulary.NAME.fullmatch(words[n]) and n not in ids]
        numbered = [n for n in named if are_numbers(texts(n))]
        worded = [
            n
            for n in per_node
            if n not in ids + named and not (are_numbers(texts(n)) or are_file_names(texts(n)))
        ]
        titles = [n for n in worded if vocabulary.OTHER_NAME.fullmatch(words[n]) and not are_prose(texts(n))]
        # In MeSH most terms stand in several places. Those that stand in one can still be named.
        nodes = list(map(str, self._nodes))
        shared = [n for n in table.free if n not in spare and table.words[n].endswith((" id", " name"))]
        shared = [n for n in shared if not are_numbers(texts(n)) and not splits(nodes, texts(n))]
        return {
            "id": ids + numbered,
            "name": [n for n in named if n not in numbered] + titles,
            "aliases": [n for n in worded if n not in titles and not are_prose(texts(n))] + shared,
        }

    def _identifies(self, cells: Sequence[str]) -> bool:
        """Whether most values stand for one node, and most nodes have one."""
        node_of = self._node_of(cells)
        filled = {node for node, cell in zip(self._nodes, cells, strict=True) if cell}
        return mostly(text in node_of for text in distinct(cells)) and 2 * len(filled) >= self._node_count

    def _is_constant(self, cells: Sequence[str]) -> bool:
        """Whether a node has one value, and not one for each of its examples."""
        count = self._node_count
        return len(cells) == count or len(distinct(cells)) <= _MOST_VALUES_FOR_A_NODE * count
