"""Ids, aliases and display names from the columns that stand beside a path or its ranks."""

from collections.abc import Collection, Sequence

from hierviz.errors import some_of
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import (
    TableColumns,
    are_file_names,
    are_numbers,
    are_prose,
    as_ids,
    distinct,
)
from hierviz.io.hierarchies.links import unambiguous
from hierviz.io.hierarchies.outline import NodeTexts


class RowLabeller:
    """Collects `labels` for the node of each row. Earlier calls win over later ones."""

    def __init__(self, nodes: Sequence[int], warnings: list[str]) -> None:
        self.labels = NodeTexts()
        self._nodes = nodes
        self._node_count = len(set(nodes))
        self._warnings = warnings

    def add_ids(self, cells: list[str]) -> None:
        """They are the ids if every path has its own, and otherwise aliases."""
        [cells] = as_ids(cells)
        node_of = unambiguous(cells, self._nodes)
        if len(node_of) < len(cells) and len(node_of) < len(distinct(cells)):
            shared = dict.fromkeys(cell for cell in cells if cell and cell not in node_of)
            self._warnings.append(f"These ids stand for several paths, and were left out: {some_of(shared)}.")
        id_of = {node: cell for cell, node in node_of.items()}
        if len(id_of) == len(node_of) and not self.labels.ids:
            self.labels.ids = id_of
        else:
            self.labels.aliases = node_of | self.labels.aliases

    def add_aliases(self, cells: Sequence[str], *, but: Collection[str] = ()) -> None:
        node_of = unambiguous(cells, self._nodes)
        for text in node_of.keys() & but:
            del node_of[text]
        node_of.update(self.labels.aliases)
        self.labels.aliases = node_of

    def add_names(self, cells: Sequence[str]) -> None:
        self.add_aliases(cells)
        first = {node: cell for node, cell in zip(self._nodes[::-1], cells[::-1], strict=True) if cell}
        self.labels.shown = first | self.labels.shown

    def add_columns(self, columns: TableColumns, used: Collection[int], names: Collection[str]) -> None:
        """Whichever of a table's other columns identify the rows' nodes, going by header and values."""
        spare = [p for p in range(columns.width) if p not in used and self._identifies(columns[p])]
        keys = columns.keys
        most = 1.1 * self._node_count
        per_node = [p for p in spare if len(columns) <= most or len(distinct(columns[p])) <= most]
        ids = [
            p for p in spare if vocabulary.ID.fullmatch(keys[p]) and not vocabulary.EXAMPLE.fullmatch(keys[p])
        ]
        # Ids of images, in a table with a row for each, would be mistaken for ids of classes.
        of_examples = columns.matching(vocabulary.EXAMPLE) or any(are_file_names(columns[p]) for p in spare)
        ids = [p for p in ids if p in per_node] or ([] if of_examples else ids)
        for position in sorted(ids, key=lambda p: keys[p] != "id"):
            if not (self.labels.ids and are_numbers(columns[position])):
                self.add_ids(columns[position])
        for position in per_node:
            if vocabulary.NAME.fullmatch(keys[position]):
                (self.add_ids if are_numbers(columns[position]) else self.add_names)(columns[position])
        for position in per_node:
            cells = columns[position]
            if vocabulary.OTHER_NAME.fullmatch(keys[position]) and not are_prose(cells):
                self.add_names(cells)
            elif not (are_numbers(cells) or are_prose(cells) or are_file_names(cells)):
                self.add_aliases(cells, but=names)

    def _identifies(self, cells: Sequence[str]) -> bool:
        """Whether most values stand for one node, and most nodes have one."""
        node_of = unambiguous(cells, self._nodes)
        return (
            len(node_of) >= 0.7 * len(distinct(cells)) and 2 * len(set(node_of.values())) >= self._node_count
        )
