"""Each run's lead over the baseline, in one summary figure."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from hierviz.comparison.comparisons import Comparison, group_title
from hierviz.comparison.differences import Differences
from hierviz.evaluation.wording import figure_text
from hierviz.plots.style import (
    NEUTRAL,
    Colours,
    as_distinct_texts,
    as_text,
    colour_of,
    figure_of,
    followed_by,
    text_height,
)

_TICK_LETTERS = 60


def plot_gaps(
    comparison: Comparison, differences: Differences | None, name: str, colours: Colours
) -> go.Figure:
    """Each run minus the baseline in one summary figure, best first, with its interval where it has one."""
    kind, names = comparison._figures[name], _names(comparison)
    values, ticks = comparison.table()[name], _names(comparison, _TICK_LETTERS)
    gaps = pd.DataFrame({"difference": values - values[comparison.baseline], "low": np.nan, "high": np.nan})
    if differences is not None and differences.titles:
        gaps.update(differences.table().xs(name, level="figure"))
    gaps = gaps.sort_values("difference", ascending=not kind.higher_is_better)
    scale, traces, notes = 100 if kind.is_fraction else 1, [], []
    for row, (title, (gap, low, high)) in enumerate(zip(gaps.index, gaps.to_numpy().tolist(), strict=True)):
        colour = colour_of(title, list(names).index(title), colours)
        words = "baseline" if title == comparison.baseline else figure_text(kind, gap, "+")
        if not np.isnan(low):
            words += f" ({figure_text(kind, low, '+')} to {figure_text(kind, high, '+')})"
        traces.append(
            {
                "x": [scale * low, scale * gap, scale * high],
                "y": [row] * 3,
                "mode": "lines+markers",
                "line": {"color": colour, "width": 2.5},
                "marker": {"color": colour, "symbol": ["line-ns-open", "circle", "line-ns-open"], "size": 9},
                "hovertemplate": f"<b>{names[title]}</b><br>{words}<extra></extra>",
            }
        )
        notes.append(
            {"text": words, "x": 1, "xref": "paper", "xanchor": "left", "y": row, "showarrow": False}
        )
    unit = ", in points" if kind.is_fraction else ""
    layout = {
        "xaxis": {
            "title": {"text": f"{as_text(kind.title)} minus the baseline's{unit}"},
            "zeroline": True,
            "zerolinecolor": NEUTRAL,
            "automargin": True,
        },
        "yaxis": {
            "tickvals": list(range(len(gaps))),
            "ticktext": [ticks[title] for title in gaps.index],
            "range": [len(gaps) - 0.5, -0.5],
            "automargin": True,
            "zeroline": False,
        },
        "annotations": notes,
        "showlegend": False,
        "hovermode": "closest",
        "margin": {"l": 10, "r": 140, "t": 25, "b": 10},
        "height": 90 + max(28, text_height(ticks.values()) + 6) * len(gaps),
    }
    return figure_of(traces, layout)


def _names(comparison: Comparison, letters: int | None = None) -> dict[str, str]:
    """With `letters`, in lines of about that length."""
    short = as_distinct_texts(comparison.runs, letters) if letters else as_distinct_texts(comparison.runs)
    return {
        title: followed_by(short[title], group_title("", seeds), letters)
        for title, seeds in comparison.runs.items()
    }
