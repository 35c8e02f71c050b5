import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import hierviz
from hierviz import inspection, plots
from hierviz.plots.style import NEUTRAL

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
LEAVES = ["owl", "jay", "cat", "dog"]


def evaluated(tree, seed=0, examples=200, **options):
    random = np.random.default_rng(seed)
    labels = np.random.default_rng(0).integers(len(tree.leaves), size=examples)
    scores = random.normal(size=(examples, len(tree.leaves)))
    scores[np.arange(examples), labels] += 1.5
    table = pd.DataFrame({"site": [f"<i>{n % 14}" for n in range(examples)]})
    options = {"classes": [tree.ids[leaf] for leaf in tree.leaves], "examples": table} | options
    return hierviz.evaluate(tree, scores, labels, parametrisation="flat_softmax", **options)


def from_probabilities(tree, rows, labels):
    return hierviz.evaluate(tree, rows, labels, classes=LEAVES, parametrisation="leaf_probabilities")


@pytest.fixture(scope="module")
def run(animals):
    return evaluated(animals)


def every_figure(run):
    return [
        plots.plot_front(run, 0, 0.5),
        plots.plot_example_tree(run, 0, 0.5),
        plots.plot_ladders({"<b>mine": run}, 0, 0.5),
        plots.plot_hierarchy(run, 0.5),
        plots.plot_confusion(run, 0.5),
        plots.plot_depths(run, 0.5),
        plots.plot_subtree_curve(run, "bird", threshold=0.5),
        plots.plot_groups(run, "site", threshold=0.5),
        plots.plot_groups(run),
    ]


def test_the_staircase_is_the_front_with_a_shape_for_each_outcome(animals):
    one = from_probabilities(animals, [[0.5, 0.25, 0.125, 0.125]], ["jay"])
    figure = plots.plot_front(one, 0, 0.6)
    assert {t.name: (list(t.x), list(t.y), t.marker.symbol) for t in figure.data} == {
        None: ([0, 1, 2, 2], [1, 0.75, 0.5, 0], None),
        "Dominated": ([2, 2], [0.25, 0.125], None),
        "No answer": ([0], [1], "square"),
        "Correct but coarser": ([1], [0.75], "circle"),
        "Wrong": ([2], [0.5], "x"),
        "Answer": ([1], [0.75], "circle-open"),
    }
    assert figure.layout.shapes[0].y0 == 0.6
    assert {note.text for note in figure.layout.annotations} == {"animal", "<b>bird</b>", "owl"}
    for trace in figure.data[2:5]:
        ((threshold, name),) = trace.customdata
        assert one.predict(float(threshold))[0] == name

    words = {text.strip() for trace in plots.plot_example_tree(one, 0, 0.6).data for text in trace.text or ()}
    assert {"<b>bird</b>: 0.75 <i>(answer)</i>", "<b>jay</b>: 0.25 <i>(label)</i>", "owl: 0.50"} < words


def test_each_runs_bar_is_its_ladder(run, animals):
    runs = {"a": run, "b": evaluated(animals, 1)}
    bars = [
        (row, low, text[2:])
        for trace in plots.plot_ladders(runs, 3).data
        for row, low, text in zip(trace.y, trace.base, trace.text, strict=True)
    ]
    ladders = [inspection.ladder(evaluation, 3) for evaluation in runs.values()]
    assert sorted(bars) == sorted((row, r.low, r.name) for row in (0, 1) for r in ladders[row].itertuples())


def tile_names(figure):
    return [name for name, *_ in figure.data[0].customdata]


@pytest.mark.parametrize("by", ["label", "answer"])
def test_the_treemap_has_the_tables_values(run, animals, by):
    for minus in (None, evaluated(animals, 1)):
        figure = plots.plot_hierarchy(run, 0.4, "f1", minus=minus, by=by)
        (treemap,) = figure.data
        table = inspection.node_table(run, 0.4, "f1", minus=minus, by=by).iloc[list(map(int, treemap.ids))]
        assert len(table) == len(animals)
        drawn = [tile_names(figure), list(treemap.values), list(treemap.marker.colors)]
        assert drawn == [table[column].tolist() for column in ("name", "examples", "f1")]
    assert set(tile_names(plots.plot_hierarchy(run, 0.4, node="bird", by=by))) == {"bird", "owl", "jay"}


def test_a_large_node_that_does_as_its_parent_does_gives_way_to_its_children(animals):
    def shown(answers):
        run = from_probabilities(animals, np.eye(4)[answers], LEAVES)
        return set(tile_names(plots.plot_hierarchy(run, 0.5, levels=1)))

    assert shown([0, 1, 3, 2]) == {"animal", "bird", "cat", "dog"}
    assert shown([0, 0, 2, 2]) == {"animal", "owl", "jay", "cat", "dog"}


def test_a_node_that_answers_stop_at_keeps_its_tile(animals):
    run = from_probabilities(animals, [[0.5, 0.5, 0, 0], [1, 0, 0, 0]], ["jay", "owl"])
    assert tile_names(plots.plot_hierarchy(run, 0.8, levels=1, by="answer")) == ["animal", "bird"]


def test_answers_are_not_held_against_giving_none(animals):
    run = from_probabilities(animals, [[0.25] * 4, *np.eye(4)[[0, 2]]], ["owl", "owl", "dog"])
    marker = plots.plot_hierarchy(run, 0.8, by="answer").data[0].marker
    assert [stop for stop, _ in marker.colorscale] == [0, 0.25, 0.5, 0.75, 1]
    assert marker.colors[0] == NEUTRAL


def test_no_answer_does_not_have_the_colour_of_a_correct_one(animals):
    run = from_probabilities(animals, [[0.25] * 4, [0, 0, 1, 0], [0, 0, 1, 0]], ["owl", "cat", "dog"])
    (treemap,) = plots.plot_hierarchy(run, 0.8).data
    colours = dict(zip(treemap.labels, treemap.marker.colors, strict=True))
    assert (colours["owl 100% no answer"], colours["cat 100.0%"]) == (NEUTRAL, 1)


def test_the_neutral_colour_is_at_the_top_nodes_mean_or_at_no_difference(run, animals):
    cases = [(None, run.at(0.4)["f1"]), (evaluated(animals, 1), 0), (run, 0)]
    for minus, middle in cases:
        marker = plots.plot_hierarchy(run, 0.4, "f1", minus=minus).data[0].marker
        (place,) = (place for place, colour in marker.colorscale if colour == "rgb(242, 239, 230)")
        assert marker.cmin + place * (marker.cmax - marker.cmin) == pytest.approx(middle)


def test_every_figure_passes_plotlys_own_checks(run):
    for figure in every_figure(run):
        assert len(go.Figure(figure.to_dict()).data) == len(figure.data)


def test_small_children_are_pooled_and_still_add_up():
    wide = evaluated(hierviz.Hierarchy.from_edges([("all", f"c{n}") for n in range(1500)]), examples=1500)
    (treemap,) = plots.plot_hierarchy(wide, 0.01, "exact").data
    assert len(treemap.ids) == 32
    assert treemap.customdata[-1][0].endswith("others")
    assert sum(treemap.values[1:]) == treemap.values[0] == 1500
    pooled = np.average(treemap.marker.colors[1:], weights=treemap.values[1:])
    assert pooled == pytest.approx(wide.at(0.01)["exact"])
    assert pooled > 0


def test_the_confusion_and_the_depths_are_the_tables(run):
    matrix, cells = inspection.confusion_matrix(run, 0.4), plots.plot_confusion(run, 0.4).data[1]
    drawn = {
        (row, column): int(text) for (row, column, _), text in zip(cells.customdata, cells.text, strict=True)
    }
    assert drawn == {cell: count for cell, count in matrix.stack().items() if count}
    shares = inspection.depth_shares(run)
    for band in plots.plot_depths(run).data:
        np.testing.assert_allclose(band.y, shares[band.name], rtol=1e-6)


def test_curves_of_parts_are_marked_at_their_own_points(run):
    def chosen(figure):
        return {t.name: t.y[-1] for t in figure.data if t.text and "Chosen threshold" in t.text[-1]}

    birds = inspection.node_table(run, 0.4).set_index("node")["correct"]["bird"]
    assert chosen(plots.plot_subtree_curve(run, "bird", threshold=0.4)) == pytest.approx(
        {"All examples": run.at(0.4)["correct"], "bird": birds}
    )
    groups = inspection.group_table(run, 0.4, "site", average="class")
    drawn = chosen(plots.plot_groups(run, "site", average="class", threshold=0.4))
    assert list(drawn.values()) == pytest.approx(groups["correct"][:12].tolist())
    by_class = inspection.group_table(run, 0.4, average="class")["correct"][0]
    assert chosen(plots.plot_groups(run, threshold=0.4))["By class"] == pytest.approx(by_class)


def test_an_assumed_order_is_marked_on_every_figure(run, animals):
    assert all(
        "order assumed" in figure.to_json() for figure in every_figure(evaluated(animals, classes=None))
    )
    assert not any("order assumed" in figure.to_json() for figure in every_figure(run))


def test_names_stay_text(animals):
    tree = animals.with_names({node: f"<a>{node}" for node in animals.ids})
    for figure in every_figure(evaluated(tree)):
        drawn = json.dumps(json.loads(figure.to_json()))
        assert not any(markup in drawn for markup in ("<a>", "<b>mine", "<i>1"))
