import json

import numpy as np
import plotly.graph_objects as go
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from hierviz import InputError
from hierviz.comparison import Checkpoints
from hierviz.plots import plot_checkpoints
from hierviz.plots.checkpoints import checkpoints_drawing
from hierviz.plots.drawing import Dots, Line

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def models(checkpointed):
    return checkpointed.checkpoints()


def stars(figure):
    marked = (trace for trace in figure.data if "star" in (trace.marker.symbol or ()))
    return [(trace.x[0], trace.y[0]) for trace in marked]


@pytest.mark.parametrize("name", ["AC", "R@90C", "hAURC", "mistake_severity"])
def test_both_libraries_draw_the_means_and_star_the_best(models, name):
    model = models["HXE"]
    means = model.table()[name]
    best = means.idxmax() if name in ("AC", "R@90C") else means.idxmin()
    figure = plot_checkpoints(model.runs, name)
    go.Figure(json.loads(figure.to_json()))
    assert stars(figure) == [(best, pytest.approx(means[best]))]
    assert ("lower is better" in figure.layout.yaxis2.title.text) == (name in ("hAURC", "mistake_severity"))

    _, along = plot_checkpoints(model.runs, name, ax=Figure((3.3, 3)))
    assert along.lines[0].get_xydata() == pytest.approx(means.reset_index().to_numpy())
    (star,) = (line.get_xydata() for line in along.lines if line.get_marker() == "*")
    assert star.tolist() == [[best, pytest.approx(means[best])]]


def test_each_seed_has_its_own_curve_and_dot_and_the_best_are_bold(models):
    model = models["HXE"]
    curves, along = checkpoints_drawing({"HXE": model}, "AC").panels
    expected = sorted((step, run.summary()["AC"]) for step, seeds in model.runs.items() for run in seeds)
    dots = sorted(tuple(part.points[0]) for part in along.parts if isinstance(part, Dots))
    assert np.array(dots) == pytest.approx(np.array(expected))
    assert [part.is_bold for part in curves.parts] == [False] * 6 + [True] * 2
    for line, run in zip(curves.parts[-2:], model.runs[2000], strict=True):
        assert line.points[-1] == pytest.approx([run.curve().x[-1], run.curve().y[-1]])


def test_many_epochs_get_lighter_in_grey_on_a_plain_axis_and_the_best_is_listed(models):
    weak, strong = (models["HXE"].runs[step][0] for step in (0, 2000))
    series = Checkpoints({epoch: strong if epoch == 37 else weak for epoch in range(1, 61)})
    drawing = checkpoints_drawing({"": series}, "AC")
    greys = [np.dot(to_rgb(line.series.colour), [0.3, 0.59, 0.11]) for line in drawing.panels[0].parts[:-1]]
    assert (np.diff(greys) > 0).all()
    assert drawing.panels[1].x.log_ticks == ()
    names = ["".join(line.series.name) for line in drawing.legend(0)]
    assert (len(names), names[0], names[-1], "37 (best)" in names) == (9, "1", "60", True)
    curves, _ = plot_checkpoints(series, ax=Figure((3.3, 3)))
    (legend,) = curves.figure.findobj(Legend)
    assert len({handle.get_marker() for handle in legend.legend_handles}) == len(names) + 1


def test_a_figure_with_no_value_leaves_a_gap_and_no_star(checkpointed):
    whole, cut = checkpointed.evaluate("logits"), checkpointed.evaluate("logits", min_threshold=0.7)
    drawing = checkpoints_drawing({"": Checkpoints({1: whole, 2: [whole, cut], 3: whole})}, "majority_F1")
    (line,) = (part for part in drawing.panels[1].parts if isinstance(part, Line))
    assert np.isnan(line.points[:, 1]).tolist() == [False, True, False]
    assert drawing.panels[0].heading.marks == " (partial)"
    for curves in (True, False):
        assert stars(plot_checkpoints({1: cut}, "majority_F1", curves=curves)) == []
        plot_checkpoints({1: cut}, "majority_F1", curves=curves, ax=Figure((3.3, 3)))


def test_without_curves_the_models_share_one_panel(models):
    figure = plot_checkpoints(models, curves=False)
    assert [step for step, _ in stars(figure)] == [2000, 2000]
    assert [trace.name for trace in figure.data if trace.showlegend] == ["HXE", "&lt;b&gt;Flat"]
    axes = plot_checkpoints(models, curves=False, ax=Figure().subplots())
    (band,) = axes.collections
    highest = (models["HXE"].table() + models["HXE"].spread())["AC"].max()
    assert band.get_paths()[0].vertices[:, 1].max() == pytest.approx(highest)


@pytest.mark.parametrize("title", ["", "Mine"])
def test_without_curves_every_step_has_a_symbol(models, title):
    model = {title: dict.fromkeys([*range(20), 500], models["HXE"].runs[0][0])}
    line = plot_checkpoints(model, curves=False, ax=Figure((3.3, 3))).lines[0]
    assert (line.get_marker(), line.get_markevery(), line.get_linestyle()) == ("o", None, "-")
    assert plot_checkpoints(model, curves=False).data[0].mode == "lines+markers"


def test_what_is_not_by_step_is_refused(models):
    run = models["HXE"].runs[0][0]
    for given, figure, message in [
        ({"Epoch 1": run}, "AC", "A step can't be 'Epoch 1'"),
        ([run], "AC", "Give evaluations by step"),
        ({"Mine": {1: run}, "Theirs": run}, "AC", "Give evaluations by step"),
        ({1: run}, "accuracy", "There is no figure 'accuracy'"),
    ]:
        with pytest.raises(InputError, match=message):
            plot_checkpoints(given, figure)
