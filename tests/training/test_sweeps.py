import numpy as np
import pytest

from hierviz import InputWarning
from hierviz.plots import plot_sweeps
from hierviz.training import Recipe, find_sweeps, paper_recipes, train


def shape_of(sweeps):
    return [(sweep.title, [run.value for run in sweep.runs]) for sweep in sweeps]


@pytest.fixture
def load(project, files):
    def add(title, scale, **settings):
        scores = {title: np.load(files / "logits.npy") * scale}
        project.add_runs(
            scores, parametrisation="flat_softmax", hyperparameters=settings, classes=files / "classes.txt"
        )

    return add


def test_the_papers_figure_starts_from_the_projects_own_heads(trainable):
    train(trainable, [Recipe(loss, epochs=1) for loss in ("flat_softmax", "hxe", "soft_max_margin")])
    assert find_sweeps(trainable) == []
    assert sum(run.is_new for run in train(trainable, paper_recipes(trainable))) == 12
    assert shape_of(find_sweeps(trainable)) == [
        ("Flat softmax by ε", [0, 0.1, 0.2, 0.3, 0.5]),
        ("HXE by α", [0, 0.1, 0.2, 0.5, 0.9]),
        ("Soft-max-margin by α", [0, 2.5, 5, 7.5, 10]),
    ]
    with pytest.warns(InputWarning, match="the model's training data"):
        find_sweeps(trainable, "train")


def test_only_runs_that_differ_in_one_setting_are_a_family(trainable):
    train(trainable, Recipe("hxe").sweep(alpha=[1, 0], epochs=[1, 2]))
    train(trainable, Recipe("hxe", alpha=3, epochs=3))
    assert shape_of(find_sweeps(trainable)) == [
        ("HXE by α (epochs = 1)", [0, 1]),
        ("HXE by α (epochs = 2)", [0, 1]),
        ("HXE by epochs (α = 1)", [1, 2]),
        ("HXE by epochs (α = 0)", [1, 2]),
    ]


def test_loaded_runs_are_told_apart_by_their_files_names(project, files):
    for name in (
        "hxe_alpha=0.1_seed1",
        "hxe_alpha=0.1_seed2",
        "hxe_alpha=0.5_seed1",
        "soft_alpha=4",
        "soft_alpha=30",
    ):
        np.save(files / f"{name}.npy", np.load(files / "logits.npy"))
    project.add_runs(
        str(files / "*alpha*.npy"), parametrisation="flat_softmax", classes=files / "classes.txt"
    )
    assert shape_of(find_sweeps(project)) == [("hxe by alpha", [0.1, 0.1, 0.5]), ("soft by alpha", [4, 30])]
    (files / "soft_alpha=4.npy").unlink()
    with pytest.warns(InputWarning, match="soft_alpha=4 is left out"):
        assert len(find_sweeps(project)[1].runs) == 1


def test_a_loose_family_says_so(project, load):
    load("Low", 1, alpha=1, backbone="small")
    load("High", 2, alpha=2, backbone="large")
    assert shape_of(find_sweeps(project)) == [("Runs by alpha (other settings vary too)", [1, 2])]


def test_the_figure_shows_each_curve_and_its_area(project, load):
    for title, scale, value in (("<b>x", 0.1, 1), ("b", 0.2, 1), ("c", 1, 100)):
        load(title, scale, **{"<i>rate": value})
    (sweep,) = find_sweeps(project)
    evaluations = [project.evaluate(name) for name in list(project.runs)[1:]]
    areas = [evaluation.summary()["AC"] for evaluation in evaluations]
    figure = plot_sweeps([sweep])
    curves, means, dots = figure.data[:3], figure.data[3], figure.data[4:]
    assert list(means.y) == pytest.approx([np.mean(areas[:2]), areas[2]])
    assert [(dot.x[0], dot.y[0]) for dot in dots] == list(zip([1, 1, 100], areas, strict=True))
    for trace, evaluation in zip(curves, evaluations, strict=True):
        assert np.isin(trace.y, evaluation.curve().y.astype("float32")).all()
        assert trace.x[-1] == pytest.approx(evaluation.curve().x[-1])
    assert curves[0].line.color == curves[1].line.color != curves[2].line.color == dots[2].marker.color
    assert figure.layout.xaxis2.type == "log"
    assert "&lt;b&gt;x" in curves[0].hovertemplate
    assert "<i>" not in str(figure.to_dict())
    assert f"highest with {areas[2]:.1%} at <i>rate = 100" in sweep.in_words()
