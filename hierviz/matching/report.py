"""What became of each column and label, for the user to check."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from hierviz.core.readout import Readout
from hierviz.matching.labels import LabelMatch

_LABELS_SHOWN = 200


@dataclass(frozen=True, eq=False)
class MatchReport:
    columns: pd.DataFrame
    labels: pd.DataFrame | None
    """Of the first examples, where there are any."""
    order_assumed: bool


def match_report(readout: Readout, names: Sequence[str] | None, labels: LabelMatch | None) -> MatchReport:
    """`names` are what the columns were called."""
    tree = readout.tree

    def described(nodes: list[int]) -> dict[str, list[str]]:
        return {
            "Node": [tree.names[node] for node in nodes],
            "Under": [tree.names[tree.parents[node]] if node else "" for node in nodes],
            "Id": [tree.ids[node] for node in nodes],
        }

    nodes, first = readout.columns_for(readout.scored_ids()).nodes.tolist(), slice(_LABELS_SHOWN)
    positions = {} if readout.top_k else {"Column": range(len(nodes))}
    columns = pd.DataFrame({**positions, **({"Named": names} if names else {}), **described(nodes)})
    if labels is None:
        return MatchReport(columns, None, readout.order_assumed)
    examples = labels.rows.numbers if labels.rows.ids is None else labels.rows.ids
    given = list(map(str, labels.given[first]))
    return MatchReport(
        columns,
        pd.DataFrame({"Example": examples[first], "Label": given, **described(labels.nodes[first].tolist())}),
        readout.order_assumed or labels.order_assumed,
    )
