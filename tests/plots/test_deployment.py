import numpy as np
import pytest

import hierviz
from hierviz.deployment import deploy, partition, reliability_at, reliability_by_depth, target_costs
from hierviz.plots import plot_answer_ranks, plot_reliability, plot_target_costs, plot_value
from hierviz.plots.inspection.looks import LOOKS

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def test_costs_are_drawn_beside_the_present_threshold(project):
    parts = partition(project.evaluate("logits"), fit_temperature=True)
    line, star, _ = plot_target_costs({"<b>vit": parts}, 0.9, target=0.95, threshold=0.65).data
    costs, means = target_costs(parts, 0.9).dropna(), parts.held_out_before.at(0.65)
    assert (list(line.x), list(line.y)) == (costs["target"].tolist(), costs["recall"].tolist())
    assert (star.x, star.y) == ((means["correct"],), (means["recall"],))
    assert line.name == f"&lt;b&gt;vit (T = {parts.temperature})"
    assert "T =" not in star.hovertemplate


def test_the_bars_add_up_to_the_held_out_figures(project):
    deployment = deploy(partition(project.evaluate("logits")), 0.95)
    right, wrong, none = plot_answer_ranks(deployment).data
    assert sum(none.x) == pytest.approx(deployment.held_out["root_rate"]) != 0
    assert sum(right.x) == pytest.approx(deployment.held_out["correct"] - sum(none.x))
    assert np.sum([right.x, wrong.x, none.x], 0) == pytest.approx(deployment.answers["share"].to_numpy())
    assert none.marker.color == LOOKS["root"].colour


def test_a_star_far_from_the_targets_does_not_squeeze_them(project):
    figure = plot_target_costs({"vit": partition(project.evaluate("logits"))}, threshold=0)
    assert figure.layout.xaxis.range[0] == figure.data[1].x[0] == pytest.approx(0.79)
    assert figure.data[1].marker.symbol == "triangle-left"


def test_reliability_diagrams_give_their_errors(project):
    evaluation = project.evaluate("logits")
    by_depth = reliability_by_depth(evaluation)
    for line, (depth, diagram) in zip(plot_reliability(by_depth).data, by_depth.items(), strict=True):
        assert line.name == f"Depth {depth}: {diagram.error:.1%}"
        assert np.array_equal([line.x, line.y], diagram.bins[["confidence", "correct"]].T)
    assert plot_reliability({"At 1": reliability_at(evaluation, 1)}).data[0].name == "At 1: no answers"


def test_an_assumed_order_stays_marked(files):
    paths = (files / name for name in ("hierarchy.txt", "logits.npy", "labels.csv"))
    parts = partition(hierviz.evaluate(*paths, parametrisation="flat_softmax"))
    assert plot_target_costs({"vit": parts}).data[0].name == "vit (order assumed)"
    assert "(order assumed)" in plot_answer_ranks(deploy(parts)).layout.xaxis.title.text
    for diagrams in (reliability_by_depth(parts.held_out), {"vit": reliability_at(parts.held_out, 0)}):
        assert "(order assumed)" in plot_reliability(diagrams).layout.xaxis.title.text


@pytest.mark.parametrize("given", [[1], {"Mine": 1}])
@pytest.mark.parametrize("plot", [plot_answer_ranks, plot_reliability, plot_target_costs, plot_value])
def test_anything_else_is_refused(plot, given):
    with pytest.raises(hierviz.InputError, match="Give "):
        plot(given)
