"""A policy's answers as a table for other programs, with ranks and the examples' own columns."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hierviz.core.arrays import Floats, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.ranks import nodes_by_rank
from hierviz.deployment.held_out import rank_titles
from hierviz.errors import InputError, counted, quoted
from hierviz.io.kept_columns import KeptColumns
from hierviz.io.records import Examples
from hierviz.matching.combining import Combination
from hierviz.matching.rows import Rows, with_table
from hierviz.notes import Note


@dataclass(frozen=True, eq=False)
class BatchAnswers:
    nodes: Indices
    confidences: Floats
    lineages: Indices
    """A row for each of the table's ranks: the answer's ancestor there, or 0 where it has none."""
    lineage_confidences: Floats


class AnswerTable:
    """The columns are settled once, so that every batch has the same names and types."""

    def __init__(
        self,
        tree: Hierarchy,
        rows: Rows,
        kept: KeptColumns | None,
        combination: Combination | None,
        *,
        ranks: bool,
        review: bool,
    ) -> None:
        """`rows` are those of the scores. A group of them has its own id, and its first row's columns."""
        self.warnings: list[str] = []
        self._tree, self._review = tree, review
        self._names, self._rank_titles = np.array(tree.names, dtype=object), rank_titles(tree)
        self._node_ids = np.array(tree.ids, dtype=object)
        self._kept = pd.DataFrame(index=pd.RangeIndex(len(rows)))
        if kept is not None:
            rows, places, notes = _joined(rows, kept)
            self._kept = kept.table.take(places)
            self.warnings += [*kept.warnings, *notes]
        self._ids = rows.ids
        if combination is not None and combination.groups is not None:
            self._ids, self._kept = combination.names, self._kept.take(combination.firsts())

        by_rank = nodes_by_rank(tree) if ranks else {}
        self.ranks = [rank for rank in by_rank if rank != "no rank"]
        self._rank_of = np.full(len(tree), -1)
        for place, rank in enumerate(self.ranks):
            self._rank_of[by_rank[rank]] = place
        self._headers = self._free_headers()

    def _free_headers(self) -> list[str]:
        """The examples' columns keep their names, so ours give way."""
        usual = ["row" if self._ids is None else "id", "node", "name", "rank", "confidence"]
        if self._review:
            usual.append("decision")
        wanted = [[name] for name in usual]
        wanted += [[name, f"{name}_confidence"] for name in map(_name_for_r, self.ranks)]
        headers: list[str] = []
        for names in wanted:
            free = names
            while not {*headers, *self._kept.columns}.isdisjoint(free):
                free = [f"predicted_{name}" if headers else f"scores_{name}" for name in free]
            if free != names:
                text = f"The answers' column {quoted(names[0])} is {quoted(free[0])}, as its name is taken."
                self.warnings.append(Note("renamed_column", text))
            headers += free
        return headers

    def lineages(self, nodes: Indices) -> Indices:
        """As in `BatchAnswers`. Where a rank comes twice in a lineage, the finer node stands for it."""
        lineages = np.zeros((len(self.ranks), len(nodes)), dtype=np.int64)
        examples = np.arange(len(nodes))
        while self.ranks and nodes.any():
            places = self._rank_of[nodes]
            is_first = (places >= 0) & (lineages[places, examples] == 0)
            lineages[places[is_first], examples[is_first]] = nodes[is_first]
            nodes = self._tree.parents[nodes].clip(min=0)
        return lineages

    def batch(self, start: int, answers: BatchAnswers) -> pd.DataFrame:
        nodes, stop = answers.nodes, start + len(answers.nodes)
        columns: list[Any] = [range(start, stop) if self._ids is None else self._ids[start:stop]]
        columns += [self._node_ids[nodes], self._names[nodes], self._rank_titles[nodes], answers.confidences]
        if self._review:
            columns.append(np.where(nodes == 0, "review", "auto"))
        for lineage, p in zip(answers.lineages, answers.lineage_confidences, strict=True):
            names = pd.Series(self._names[lineage], dtype="string")
            columns += [names.where(lineage != 0), np.where(lineage != 0, p, np.nan)]
        table = pd.DataFrame(dict(zip(self._headers, columns, strict=True)))
        return table.join(self._kept.iloc[start:stop].reset_index(drop=True))


def _name_for_r(rank: str) -> str:
    name = re.sub(r"\W+", "_", rank).strip("_")
    return name if name[:1].isalpha() else f"rank_{name}"


def _joined(rows: Rows, kept: KeptColumns) -> tuple[Rows, Indices, list[Note]]:
    """The rows with any ids that they gain, each one's place in the table of examples, and notes."""
    table = pd.DataFrame({"place": np.arange(len(kept.table)).astype(object)})
    table = table if kept.ids is None else table.assign(id=list(kept.ids))
    rows, table, notes = with_table(rows, Examples(table, possible_ids=kept.possible_ids))
    places = table["place"].to_numpy()
    if (is_lacking := places == "").any():
        raise InputError(
            f"The table of examples lacks {counted(int(is_lacking.sum()), 'id')} of the scores: "
            f"{rows.some_of(is_lacking)}. Give it a row for each, with the id written in the same way."
        )
    return rows, places.astype(np.int64), notes
