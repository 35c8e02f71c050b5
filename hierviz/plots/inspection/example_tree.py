"""The part of the tree that matters to one example."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from hierviz.evaluation.any_run import AnyRun
from hierviz.inspection.ladders import ladder, rung_at
from hierviz.inspection.one_row import example_tree
from hierviz.plots.inspection.looks import ANSWER_RING, LOOKS, finished, outcome_marker
from hierviz.plots.style import NEUTRAL, Trace, as_text

_ROW_PIXELS = 23


def plot_example_tree(
    evaluation: AnyRun, example: int, threshold: float | None = None, *, rivals: int = 3
) -> go.Figure:
    """Draws `example_tree`, with each node's confidence and the label's path thick.

    Nodes on the front are filled, and a dotted edge has folded nodes.

    Args:
        evaluation, example, rivals: As for `inspection.example_tree`.
        threshold: A ring marks its answer.

    Returns:
        A Plotly figure.

    >>> figure = hierviz.plots.plot_example_tree(ev, 0, 0.8)
    >>> [text.strip() for trace in figure.data for text in trace.text or () if "answer" in text]
    ['<b>cat</b>: 0.82 <i>(answer)</i>']
    """
    rows = example_tree(evaluation, example, rivals)
    answer = None
    if threshold is not None:
        answer = ladder(evaluation, example)["node"][rung_at(evaluation, example, threshold)]
    traces = _edges(rows)
    for (outcome, on_front), part in rows.groupby(["outcome", "on_front"]):
        traces.append(
            {
                "x": part["level"].tolist(),
                "y": part.index.tolist(),
                "text": [_words(row, answer) for row in part.itertuples()],
                "mode": "markers+text",
                "textposition": "middle right",
                "textfont": {"size": 13},
                "marker": outcome_marker(str(outcome), filled=bool(on_front)),
                "cliponaxis": False,
            }
        )
    ringed = rows[rows["node"] == answer]
    traces.append(
        {"x": ringed["level"].tolist(), "y": ringed.index.tolist(), "mode": "markers", "marker": ANSWER_RING}
    )
    hidden = {"visible": False, "fixedrange": True}
    layout = {
        # The room on the right is for the names.
        "xaxis": hidden | {"range": [-0.7, max(2.2 * rows["level"].max(), 20)]},
        "yaxis": hidden | {"range": [len(rows) - 0.4, -0.6]},
        "height": 40 + _ROW_PIXELS * len(rows),
        "showlegend": False,
    }
    return finished([trace | {"hoverinfo": "skip"} for trace in traces], layout, evaluation)


def _words(row: Any, answer: str | None) -> str:
    name, is_answer = as_text(row.name, 32), row.node == answer
    applies = {"label": row.is_label, "answer": is_answer, f"{row.folded} folded": row.folded}
    notes = ", ".join(note for note in applies if applies[note])
    confidence = "" if pd.isna(row.confidence) else f": {_confidence_text(row.confidence)}"
    words = f"<b>{name}</b>" if row.is_label or is_answer else name
    return f"   {words}{confidence}" + (f" <i>({notes})</i>" if notes else "")


def _confidence_text(confidence: float) -> str:
    """
    >>> [_confidence_text(p) for p in (1, 0.9999, 0.62, 0.001, 0)]
    ['1.00', '&gt;0.99', '0.62', '&lt;0.01', '0.00']
    """
    if 0.995 <= confidence < 1:
        return "&gt;0.99"
    if 0 < confidence < 0.005:
        return "&lt;0.01"
    return f"{confidence:.2f}"


def _edges(rows: pd.DataFrame) -> list[Trace]:
    row_of = {node: row for row, node in enumerate(rows["node"])}
    above, levels = [row_of.get(parent, 0) for parent in rows["parent"]], rows["level"].tolist()
    path = [int(rows["is_label"].argmax())]
    while path[-1]:
        path.append(above[path[-1]])
    lines: dict[tuple[bool, bool], list[tuple[int | None, int | None]]] = {}
    for row, folded in list(enumerate(rows["folded"]))[1:]:
        elbow = [(levels[row] - 1, above[row]), (levels[row] - 1, row), (levels[row], row), (None, None)]
        lines.setdefault((row in path, bool(folded)), []).extend(elbow)
    return [
        {
            "x": [x for x, _ in points],
            "y": [y for _, y in points],
            "mode": "lines",
            "line": {
                "color": LOOKS["exact"].colour if on_path else NEUTRAL,
                "width": 3 if on_path else 1,
                "dash": "2px,2px" if is_folded else "solid",
            },
        }
        for (on_path, is_folded), points in sorted(lines.items())
    ]
