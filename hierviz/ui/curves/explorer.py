"""The chart, table and examples that follow the pointer. `explorer.js` is the other half."""

from base64 import b64encode
from functools import lru_cache, partial
from typing import Any

import numpy as np

from hierviz.core.arrays import Floats
from hierviz.core.curves import THRESHOLD
from hierviz.core.metrics import metric_named
from hierviz.core.operating_points import FALLS_SHORT, falls_short
from hierviz.evaluation.wording import threshold_text
from hierviz.inspection import example_table, ladder
from hierviz.inspection.naming import example_noun, example_title
from hierviz.inspection.orders import telling_examples
from hierviz.plots.curves import curves_drawing
from hierviz.plots.on_screen import plotly_figure
from hierviz.plots.sketches import is_one_point
from hierviz.ui.browser import run_script
from hierviz.ui.charts import chart_data, offer_pdf
from hierviz.ui.curves.stops import means_at_stops, rungs_at, stops_for
from hierviz.ui.images import image_of
from hierviz.ui.operating_point import stops_of
from hierviz.ui.selection import Selection, ShownRun
from hierviz.ui.tables import answer_cell, value_text

_HEIGHT, _LONGEST_TEXT = 340, 300


def show_explorer(selection: Selection, looked_into: ShownRun, x: str, y: str) -> None:
    point, runs = selection.point, selection.runs
    stops = stops_for([run.result for run in runs], point)
    usual = (
        ["root_rate", "answered_correct"]
        if selection.has_labels
        else ["answer_rate", "leaf_rate", "specificity"]
    )
    metrics = [name for name in dict.fromkeys([y, x, *usual]) if name != THRESHOLD]
    needed = [*metrics, "recall"] if point.kind == "recall" else metrics
    means = {run.name: means_at_stops(run.result, point, stops, needed) for run in runs}
    columns = [{"name": one.name, "title": one.title, "help": one.help} for one in map(metric_named, metrics)]
    if point.kind != THRESHOLD:
        columns.insert(0, {"name": THRESHOLD, "title": "Threshold", "help": "Each run's own."})

    def described(run: ShownRun) -> dict[str, Any]:
        own = means[run.name]
        short = int(falls_short(stops, own["recall"]).sum()) if point.kind == "recall" else 0
        return {
            "name": run.name,
            "title": run.marked_title,
            "colour": run.colour,
            "x": _packed(own[x]),
            "y": _packed(own[y]),
            "columns": [_texts(column["name"], own[column["name"]].tobytes()) for column in columns],
            "isFixed": is_one_point(run.result) and THRESHOLD not in (x, y),
            "firstShort": len(stops) - short,
        }

    colours = {run.title: run.colour for run in runs}
    figure = plotly_figure(
        curves_drawing({run.title: run.result for run in runs}, x, y, colours, is_light=True)
    )
    alt = "A curve for each run. The table beside it has their figures."
    noun = example_noun(looked_into.result)
    data = {
        "view": repr([str(looked_into.source.folder.path), selection.split, selection.has_labels, x, y]),
        "stops": stops_of(point.kind, stops.tolist()),
        "columns": columns,
        "runs": list(map(described, runs)),
        "shortNote": f"In italics: {FALLS_SHORT}, so this is its nearest point.",
        "run": looked_into.name,
        "examplesTitle": f"What {looked_into.marked_title} answers there, for some real {noun}s:",
        "examples": _examples(looked_into, means[looked_into.name][THRESHOLD]),
    }
    run_script(
        "explorer", "curves", chart_data(figure.to_json(validate=False), "curves", alt, _HEIGHT) | data
    )


def offer_curves_as_pdf(selection: Selection, x: str, y: str) -> None:
    runs = {run.title: run.result for run in selection.runs}
    colours = {run.title: run.colour for run in selection.runs}
    offer_pdf(partial(curves_drawing, runs, x, y, colours, selection.point), "curves")


def _packed(values: Floats) -> str:
    return b64encode(values.astype("<f4").tobytes()).decode("ascii")


@lru_cache(maxsize=512)
def _texts(name: str, packed: bytes) -> str:
    """Written here, to round as on every other page. A new choice leaves most columns as they were."""
    values = np.frombuffer(packed).tolist()
    if name == THRESHOLD:
        return " ".join(map(threshold_text, values))
    is_fraction = metric_named(name).is_fraction
    return " ".join([value_text(value, is_fraction) for value in values])


def _examples(run: ShownRun, thresholds: Floats) -> list[dict[str, Any]]:
    result, cards = run.result, []
    numbers = telling_examples(result)
    for number, row in zip(numbers, example_table(result, 1, numbers).to_dict("records"), strict=True):
        rungs, title = ladder(result, number), example_title(result, number)
        if pool_by := run.predictions.readout.pool_by:
            title = f"{pool_by} {title}"
        cards.append(
            {
                "text": str(row.get("text") or title)[:_LONGEST_TEXT],
                "image": image_of(run, row.get("image"), 160),
                "label": row.get("label"),
                "answers": list(map(answer_cell, rungs["name"], rungs["outcome"])),
                "answerAt": rungs_at(rungs, thresholds).tolist(),
            }
        )
    return cards
