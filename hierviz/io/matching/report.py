"""What became of each column and label, for the user to check."""

from dataclasses import dataclass

import pandas as pd

from hierviz.io.matching.inputs import Inputs

_LABELS_SHOWN = 200


@dataclass(frozen=True, eq=False)
class MatchReport:
    columns: pd.DataFrame
    labels: pd.DataFrame
    """Of the first examples."""
    order_assumed: bool


def match_report(inputs: Inputs) -> MatchReport:
    tree, names = inputs.tree, inputs.column_names

    def described(nodes: list[int]) -> dict[str, list[str]]:
        return {
            "Node": [tree.names[node] for node in nodes],
            "Under": [tree.names[tree.parents[node]] if node else "" for node in nodes],
            "Id": [tree.ids[node] for node in nodes],
        }

    nodes = inputs.columns.nodes.tolist()
    positions = {} if inputs.columns.top_k else {"Column": range(len(nodes))}
    first = slice(_LABELS_SHOWN)
    examples = inputs.rows.score_rows if inputs.rows.ids is None else inputs.rows.ids
    given = [str(label) for label in inputs.given_labels.values[inputs.rows.label_rows[first]]]
    return MatchReport(
        pd.DataFrame({**positions, **({"Named": names} if names else {}), **described(nodes)}),
        pd.DataFrame(
            {"Example": examples[first], "Label": given, **described(inputs.labels.nodes[first].tolist())}
        ),
        inputs.order_assumed,
    )
