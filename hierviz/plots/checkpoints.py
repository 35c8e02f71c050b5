"""A model's checkpoints: a figure against the step, and the curves shaded along it."""

from collections.abc import Mapping
from typing import Any

from hierviz.comparison.checkpoints import ByStep, Checkpoints
from hierviz.core.figures import Figure
from hierviz.evaluation.conditions import marked
from hierviz.plots.curves import series_of
from hierviz.plots.drawing import Axis, Band, Drawing, Line, Mark, Marks, Name, Panel, Part, Series
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.shades import ShadedRun, axis_along, shaded_panels
from hierviz.plots.style import Colours

STEPS_NOTE = "A star marks each model's best step. A band is one standard deviation over seeds."
_STEP = "Step"
# More would hide their line.
_MOST_DOTS = 40


def plot_checkpoints(
    checkpoints: Checkpoints | ByStep | Mapping[str, Checkpoints | ByStep],
    figure: str = "AC",
    *,
    curves: bool = True,
    colours: Colours = None,
    ax: Where = None,
) -> Plotted:
    """Draws a model's curves shaded along the step, beside a summary figure against the step.

    Each seed is a curve and a dot, and the line joins their means. The best step has a star and bold curves.
    It is chosen on these examples, so its figure is optimistic.

    Args:
        checkpoints: `Checkpoints`, or {step: evaluation}, where a list of evaluations is seeds at one step.
            Several models, as {title: one of those}, get a row each.
        figure: The summary figure, such as "R@90C".
        curves: False gives one panel with every model's line, in a band of one standard deviation over seeds.
        colours: {title: colour}, for that one panel.
        ax: As for `plot_curves`, with two axes for each model, or without `curves` one for all.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> figure = hierviz.plots.plot_checkpoints({1000: runs["Plain"], 2000: runs["Sharp"]}, "R@90C")
    >>> figure.layout.xaxis2.title.text, figure.layout.yaxis2.title.text
    ('Step', 'R@90C')
    """
    by_title = _by_title(checkpoints)
    drawing = checkpoints_drawing(by_title, figure) if curves else steps_drawing(by_title, figure, colours)
    return plotted(drawing, ax)


def checkpoints_drawing(models: Mapping[str, Checkpoints], figure: str) -> Drawing:
    panels: list[Panel] = []
    for title, model in models.items():
        up, values = _axis_of(model, figure), model._of_each_seed(figure)
        runs = [
            ShadedRun(step, Name(_run_title(title, step, len(seeds), number), marked("", run)), run, value)
            for step, seeds in model.runs.items()
            for number, (run, value) in enumerate(zip(seeds, values[step], strict=True), 1)
        ]
        across = axis_along(_STEP, model.runs, is_whole=True)
        panels += shaded_panels(runs, Name(title, model._marks), across, up, model.best(figure))
    return Drawing(tuple(panels), "pairs")


def steps_drawing(models: Mapping[str, Checkpoints], figure: str, colours: Colours = None) -> Drawing:
    every = series_of({title: model._marks for title, model in models.items()}, colours)
    # Every model must have the figure, and all give the same axis.
    up, *_ = (_axis_of(model, figure) for model in models.values())
    parts = (part for title, model in models.items() for part in _along_steps(every[title], model, figure))
    across = axis_along(_STEP, (step for model in models.values() for step in model.runs), is_whole=True)
    return Drawing(
        (Panel(across, up, tuple(parts)),),
        has_legend=any(title + one._marks for title, one in models.items()),
    )


def checkpoints_note(figure: Figure) -> str:
    """How to read `checkpoints_drawing`."""
    return (
        f"{figure.title}: {figure.help} The best step has a star and bold curves. With several seeds, "
        "each is a curve and a dot, and the line joins their means."
    )


def _along_steps(series: Series, model: Checkpoints, figure: str) -> list[Part]:
    means, spread = model.table()[figure], model.spread()[figure]
    points = means.reset_index().to_numpy(float)
    parts: list[Part] = []
    if spread.count() > 1:
        low, high = (means - spread).dropna(), (means + spread).dropna()
        parts.append(Band(series, low.index.to_numpy(float), low.to_numpy(), high.to_numpy()))
    parts.append(Line(series, points, has_dots=len(points) <= _MOST_DOTS))
    if (best := model.best(figure)) is not None:
        parts.append(Marks(series, (Mark("best", (best, means[best])),)))
    return parts


def _axis_of(model: Checkpoints, name: str) -> Axis:
    figure = model._figure(name)
    title = figure.title if figure.higher_is_better else f"{figure.title} (lower is better)"
    return Axis(title, is_fraction=figure.is_fraction, hover_format=".1%" if figure.is_fraction else ".2f")


def _run_title(model: str, step: int, seeds: int, number: int) -> str:
    title = model or f"{_STEP} {step:,}"
    return title if seeds == 1 else f"{title} #{number}"


def _by_title(given: Any) -> dict[str, Checkpoints]:
    is_several = isinstance(given, Mapping) and any(
        isinstance(one, Checkpoints | Mapping) for one in given.values()
    )
    return {
        str(title): one if isinstance(one, Checkpoints) else Checkpoints(one)
        for title, one in (given if is_several else {"": given}).items()
    }
