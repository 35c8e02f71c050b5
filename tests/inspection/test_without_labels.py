"""What needs no labels, held against loops over each row's answer."""

from collections import Counter

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import hierviz
from hierviz import InputError, OperatingPoint, inspection, plots
from hierviz.evaluation.properties import check_properties
from hierviz.evaluation.ruled import under_rule
from hierviz.evaluation.rules import RULES, obstacle_to
from hierviz.plots.inspection.looks import LOOKS

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
THRESHOLDS = [0, 0.3, 0.62, 0.9, 1]


@pytest.fixture(scope="module")
def answers(run):
    return run.predictions


@pytest.fixture(scope="module")
def with_a_failure(animals):
    rows = [
        {"id": name, "predictions": [{"label": label, "score": score} for label, score in listed.items()]}
        for name, listed in (("a", {"owl": 0.6, "jay": 0.3}), ("b", {}), ("c", {"cat": 0.9}))
    ]
    with pytest.warns(hierviz.InputWarning, match="no scores"):
        return hierviz.infer(animals, rows, parametrisation="leaf_probabilities")


def nodes_at(answers, threshold):
    return [answers.tree.index(node) for node in answers.predict(threshold)]


def rates_of(tree, nodes):
    return {
        "specificity": np.mean([tree.information[node] / np.log2(len(tree.leaves)) for node in nodes]),
        "leaf_rate": np.mean([node not in tree.parents for node in nodes]),
        "root_rate": np.mean([node == 0 for node in nodes]),
        "answer_rate": np.mean([node != 0 for node in nodes]),
    }


def reach_of(tree, node):
    return "root" if node == 0 else "broader" if node in tree.parents else "leaf"


def test_the_rates_are_those_of_each_rows_answer(answers, run):
    table = inspection.answer_rates(answers, THRESHOLDS[::-1])
    assert table.index.tolist() == THRESHOLDS
    for threshold, row in table.iterrows():
        assert row.to_dict() == pytest.approx(rates_of(answers.tree, nodes_at(answers, threshold)))
        assert row.to_dict() == pytest.approx({name: run.at(threshold)[name] for name in table})
    pd.testing.assert_frame_equal(table, inspection.answer_rates(run, THRESHOLDS))


def test_by_default_the_rates_have_every_point_of_the_curve(answers):
    table = inspection.answer_rates(answers)
    steps = {p for row in range(len(answers)) for p in answers.front(row)["confidence"][1:]}
    assert set(table.index) == {0, 1} | steps - {max(steps)}
    for threshold, row in table.iloc[::37].iterrows():
        assert row.to_dict() == pytest.approx(rates_of(answers.tree, nodes_at(answers, threshold)))


def test_nothing_is_said_below_the_minimum_threshold(make_run):
    partial = make_run(min_threshold=0.5).predictions
    assert inspection.answer_rates(partial).index.min() == 0.5
    for question in (inspection.answer_rates, inspection.answer_counts, inspection.find_examples):
        with pytest.raises(InputError, match="below the minimum threshold"):
            question(partial, 0.2)


@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_the_answers_are_counted_where_they_fall(answers, threshold):
    tree, nodes = answers.tree, nodes_at(answers, threshold)
    table = inspection.answer_counts(answers, threshold)
    below = Counter(step for node in nodes for step in tree.lineage(node))
    assert table["node"].tolist() == list(tree.ids)
    assert table["answers"].tolist() == [below[node] for node in range(len(tree))]
    assert table["exactly"].tolist() == [nodes.count(node) for node in range(len(tree))]
    assert table["share"].tolist() == [below[node] / 240 for node in range(len(tree))]

    depths = Counter(tree.depths[nodes].tolist())
    shares = inspection.depth_shares(answers, [threshold]).iloc[0]
    assert shares.tolist() == [depths[depth] / 240 for depth in range(tree.depth + 1)]


def test_the_table_of_examples_has_nothing_of_labels(answers, run):
    tree, table = answers.tree, inspection.example_table(answers, 0.62)
    assert list(table) == ["id", "text", "prediction", "confidence", "outcome", "site", "prediction_id"]
    assert table["outcome"].tolist() == [reach_of(tree, node) for node in nodes_at(answers, 0.62)]
    shared = table.drop(columns="outcome")
    pd.testing.assert_frame_equal(shared, inspection.example_table(run, 0.62)[list(shared)])


def test_examples_are_found_and_ordered_by_their_answers(answers, make_run):
    tree, nodes, other = answers.tree, nodes_at(answers, 0.62), make_run(seed=1).predictions
    theirs, sites = nodes_at(other, 0.62), answers.examples["site"]
    branch = int(np.flatnonzero(tree.depths == 2)[0])

    def found(**conditions):
        numbers = inspection.find_examples(answers, 0.62, **conditions).tolist()
        assert numbers
        return numbers

    rows = range(240)
    assert found(outcome=["leaf", "root"]) == [n for n in rows if reach_of(tree, nodes[n]) != "broader"]
    assert found(prediction=tree.ids[branch], groups={"site": "north"}) == [
        n for n in rows if branch in tree.lineage(nodes[n]) and sites[n] == "north"
    ]
    assert found(search="N1") == [n for n in rows if "n1" in tree.names[nodes[n]]]
    assert found(differs_from=other) == [n for n in rows if nodes[n] != theirs[n]]

    p = inspection.example_table(answers, 0.62)["confidence"]
    assert found(order="specific") == sorted(rows, key=lambda n: (-tree.information[nodes[n]], -p[n]))
    assert found(order="doubtful") == sorted(rows, key=lambda n: answers.front(n)["confidence"].iloc[-1])
    assert sorted(found(order="instructive")) == list(rows)


def test_groups_have_the_rates_of_their_own_rows(answers):
    nodes, sites = np.array(nodes_at(answers, 0.62)), answers.examples["site"].replace("", "(blank)")
    table = inspection.group_table(answers, 0.62, "site").set_index("group")
    assert table.pop("examples").to_dict() == Counter(sites)
    for site, row in table.iterrows():
        assert row.to_dict() == pytest.approx(rates_of(answers.tree, nodes[sites == site]))


def test_one_example_is_as_with_its_label_but_for_the_outcome(answers, run):
    tree = answers.tree
    for question in (inspection.ladder, inspection.example_nodes):
        table = question(answers, 5)
        assert table["outcome"].tolist() == [reach_of(tree, tree.index(node)) for node in table["node"]]
        shared = table.drop(columns=["outcome", "words"], errors="ignore")
        pd.testing.assert_frame_equal(shared, question(run, 5)[list(shared)])
    part = inspection.example_tree(answers, 5, rivals=0)
    assert not part["is_label"].any()
    assert set(part["node"][part["on_front"]]) == set(answers.front(5)["node"])

    both = inspection.example_across_runs({"labelled": run, "not": answers}, 5, 0.3)
    assert both["outcome"].tolist() == [reach_of(tree, nodes_at(answers, 0.3)[5])] * 2


def test_a_row_that_failed_stays_at_the_root_and_is_not_read(with_a_failure):
    assert inspection.answer_rates(with_a_failure, [0]).loc[0, "root_rate"] == pytest.approx(1 / 3)
    assert inspection.example_nodes(with_a_failure, 1)["name"].tolist() == ["animal"]
    assert inspection.example_tree(with_a_failure, 1)["name"].tolist() == ["animal"]
    assert inspection.example_nodes(with_a_failure, 2)["confidence"][1] == pytest.approx(0.9)
    assert {check.rows_checked for check in check_properties(with_a_failure)} == {2}
    for figure in (plots.plot_front, plots.plot_example_tree):
        go.Figure(figure(with_a_failure, 1, 0.5).to_dict())
    marks = plots.plot_curves({"Mine": with_a_failure}, "specificity", "answer_rate").data[-1]
    assert (marks.text[-1], marks.y[-1]) == ("Most confident leaf", pytest.approx(2 / 3))


@pytest.mark.parametrize("rule", RULES)
def test_no_rule_answers_a_row_that_failed(with_a_failure, rule):
    if obstacle_to(with_a_failure, RULES[rule]):
        pytest.skip("top-k output can't serve this rule")
    scored = with_a_failure.evaluate({"a": "owl", "c": "cat"}).with_rule(rule)
    for threshold in (0, 0.7):
        first, last = scored.predict(threshold)
        assert under_rule(with_a_failure, rule, None, None).predict(threshold).tolist() == [
            first,
            "animal",
            last,
        ]


@pytest.mark.parametrize(
    "question",
    [
        lambda run: inspection.find_examples(run, 0.5, outcome="wrong"),
        lambda run: inspection.find_examples(run, 0.5, label="n1"),
        lambda run: inspection.find_examples(run, 0.5, order="severe"),
        lambda run: inspection.example_table(run, OperatingPoint("correct", 0.9)),
        lambda run: inspection.group_table(run, 0.5, "site", average="class"),
        lambda run: plots.plot_curves({"Mine": run}),
        lambda run: plots.plot_rules({"Mine": run}),
        lambda run: plots.plot_ladders({"Mine": run}, 0, OperatingPoint("recall", 0.5)),
    ],
)
def test_an_option_that_needs_labels_says_so(answers, question):
    with pytest.raises(InputError, match=r"needs labels.*`evaluate\(labels\)`"):
        question(answers)


def test_the_curve_is_drawn_through_exact_points(answers):
    figure = go.Figure(
        plots.plot_curves({"Mine": answers}, "threshold", "leaf_rate", threshold=0.62).to_dict()
    )
    drawn = plots.plot_curves({"Mine": answers}, "threshold", "leaf_rate").data[2]
    thresholds = [float(text) for (text,) in drawn.customdata]
    expected = [rates_of(answers.tree, nodes_at(answers, at))["leaf_rate"] for at in thresholds[::20]]
    assert list(drawn.y[::20]) == pytest.approx(expected)
    assert figure.data[-1].y[-1] == rates_of(answers.tree, nodes_at(answers, 0.62))["leaf_rate"]


def test_the_treemap_is_sized_by_answers_and_grey_where_there_is_none(answers):
    (treemap,) = plots.plot_answer_counts(answers, 0.9).data
    go.Figure(treemap.to_plotly_json())
    counts = inspection.answer_counts(answers, 0.9)
    sizes = {
        int(tile): size for tile, size in zip(treemap.ids, treemap.values, strict=True) if "+" not in tile
    }
    assert len(sizes) > 3
    assert sizes == counts["answers"][list(sizes)].to_dict()
    assert treemap.labels[0] == f"n0 {counts['exactly'][0] / 240:.0%} no answer"
    assert treemap.marker.colors[0] == LOOKS["root"].colour


def test_no_figure_looks_like_correctness(answers):
    figures = [
        plots.plot_front(answers, 5, 0.5),
        plots.plot_example_tree(answers, 5, 0.5),
        plots.plot_ladders({"Mine": answers}, 5, 0.5),
        plots.plot_answer_counts(answers, 0.5),
    ]
    for text in (figure.to_json().lower() for figure in figures):
        colours = [LOOKS[outcome].colour.lower() for outcome in ("exact", "coarser", "wrong")]
        assert [word for word in ("correct", "wrong", "exact", "(label", *colours) if word in text] == []
