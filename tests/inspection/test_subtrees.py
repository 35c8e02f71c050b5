from collections import Counter

import numpy as np
import pytest

import hierviz
from hierviz import InputError, inspection
from hierviz.core.metrics import METRICS
from hierviz.inspection.confusion import confusion_of
from hierviz.inspection.groups import group_columns

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def members(make_run, tree, node):
    return [n for n, label in enumerate(make_run.labels) if node in tree.lineage(label)]


def certain(tree, pairs):
    """A model that is sure of each answer, from (label, answer) pairs of leaves."""
    leaves = [tree.ids[leaf] for leaf in tree.leaves]
    scores = np.eye(len(leaves))[[leaves.index(answer) for _, answer in pairs]]
    labels = [label for label, _ in pairs]
    return hierviz.evaluate(tree, scores, labels, classes=leaves, parametrisation="leaf_probabilities")


@pytest.mark.parametrize("metric", ["correct", "recall", "distance", "answered_correct"])
def test_a_nodes_mean_is_that_of_its_examples(run, make_run, metric):
    other = make_run(1)
    table, gaps = (inspection.node_table(run, 0.6, metric, minus=minus) for minus in (None, other))
    for node, row in table.iterrows():
        own = members(make_run, run.tree, node)
        assert row["examples"] == len(own) == len(inspection.subtree(run, row["node"]))
        assert row[metric] == pytest.approx(run.subset(own).at(0.6)[metric], nan_ok=True)
        theirs = other.subset(own).at(0.6)[metric]
        assert gaps[metric][node] == pytest.approx(row[metric] - theirs, nan_ok=True)


def test_by_answer_a_node_has_the_examples_that_are_answered_there(run, slowly):
    for node, row in inspection.node_table(run, 0.4, by="answer").iterrows():
        own = [how != "wrong" for _, answer, how in slowly(0.4) if node in run.tree.lineage(answer)]
        assert row["examples"] == len(own)
        assert row["correct"] == pytest.approx(np.mean(own) if own else np.nan, nan_ok=True)


def test_each_class_has_its_ordinary_precision_and_recall(animals):
    pairs = [("owl", "owl")] * 30 + [("owl", "jay")] * 70 + [("cat", "owl")] * 10
    table = inspection.class_table(certain(animals, pairs), 0.5).set_index("node")
    figures = ["answers", "examples", "right", "precision", "recall"]
    assert table.loc["owl", figures].tolist() == [40, 100, 30, 0.75, 0.3]
    assert table.loc["bird", figures].tolist() == [110, 100, 100, 100 / 110, 1]
    assert table.loc["owl", ["recall_low", "recall_high"]].tolist() == pytest.approx(
        [0.2189, 0.3958], abs=1e-4
    )
    assert np.isnan([table.loc["cat", "precision"], table.loc["jay", "recall"]]).all()


def test_the_class_table_agrees_with_a_walk_up_the_tree(run, slowly):
    # An exact answer below a coarse label counts as that label.
    rows = [(label, label if how == "exact" else answer) for label, answer, how in slowly(0.6)]
    for row in inspection.class_table(run, 0.6).itertuples():
        inside = np.array([[run.tree.index(row.node) in run.tree.lineage(n) for n in pair] for pair in rows])
        assert [row.examples, row.answers, row.right] == [*inside.sum(0), inside.all(1).sum()]
        unanswered = [answer == 0 for (_, answer), is_own in zip(rows, inside[:, 0], strict=True) if is_own]
        assert row.unanswered == pytest.approx(np.mean(unanswered))


def test_the_worst_subtrees_against_another_run_are_those_that_lose_most(animals):
    def right_in(owls, cats):
        pairs = [("owl", "owl" if n < owls else "dog") for n in range(80)]
        return certain(animals, pairs + [("cat", "cat" if n < cats else "dog") for n in range(80)])

    run = right_in(48, 20)
    assert inspection.worst_subtrees(run, 0.5)["node"].tolist() == ["cat", "owl"]
    worst = inspection.worst_subtrees(run, 0.5, minus=right_in(64, 10))
    assert worst["node"].tolist() == ["owl", "cat"]
    # From Wilson's intervals for 48 of 80, 0.4905 to 0.7004, and for 64 of 80, 0.6995 to 0.8730.
    expected = [-0.2, -0.2 - np.hypot(0.1095, 0.0730), -0.2 + np.hypot(0.1004, 0.1005)]
    assert worst.loc[0, ["correct", "low", "high"]].tolist() == pytest.approx(expected, abs=2e-4)


def test_a_node_without_examples_has_no_mean(animals):
    evaluation = certain(animals, [("owl", "owl")])
    assert np.isnan(inspection.node_table(evaluation, 0.5).set_index("node")["correct"]["cat"])
    assert inspection.destinations(evaluation, 0.5, "cat").empty
    with pytest.raises(InputError, match="No example has a label at or below 'cat'"):
        inspection.subtree(evaluation, "cat")


def test_a_class_of_three_does_not_top_the_worst(animals):
    pairs = [("cat", "dog")] * 3 + [("owl", "jay")] * 70 + [("owl", "owl")] * 30 + [("dog", "dog")] * 20
    evaluation = certain(animals, pairs)
    worst = inspection.worst_subtrees(evaluation, 0.5)
    assert worst["node"].tolist() == ["owl", "dog"]
    # Wilson's interval for 30 of 100.
    assert worst.loc[0, ["examples", "correct", "low", "high"]].tolist() == pytest.approx(
        [100, 0.3, 0.2189, 0.3958], abs=1e-4
    )
    for metric in ("correct", "distance"):
        ranked = inspection.worst_subtrees(evaluation, 0.5, metric, min_examples=1)
        assert ranked["node"].tolist() == ["owl", "cat", "dog"]
    assert inspection.worst_subtrees(evaluation, 0.5, within="bird")["node"].tolist() == ["owl"]


def test_destinations_count_each_example_once(run, slowly):
    expected = Counter(
        (f"n{answer}", how) for label, answer, how in slowly(0.4) if 1 in run.tree.lineage(label)
    )
    found = inspection.destinations(run, 0.4, "n1")
    assert {(row.node, row.outcome): row.examples for row in found.itertuples()} == expected
    assert found["examples"].is_monotonic_decreasing
    assert found["share"].sum() == pytest.approx(1)


def test_the_confusion_matrix_agrees_with_a_walk_up_the_tree(run, slowly):
    tree, answers = run.tree, slowly(0.4)
    for top in np.flatnonzero(tree.child_counts):

        def child(node, top=top):
            return next((tree.ids[step] for step in tree.lineage(node) if tree.parents[step] == top), None)

        expected = Counter(
            (
                child(label) or "labelled here",
                child(answer) or ("stopped here or above" if answer in tree.lineage(top) else "elsewhere"),
            )
            for label, answer, _ in answers
            if top in tree.lineage(label)
        )
        cells = inspection.confusion_matrix(run, 0.4, tree.ids[top]).stack()
        assert cells[cells > 0].to_dict() == expected


def test_every_cell_finds_its_examples(run):
    wide = hierviz.Hierarchy.from_edges([("all", f"c{n}") for n in range(23)])
    pairs = [(f"c{a}", f"c{b}") for a, b in np.random.default_rng(0).integers(23, size=(200, 2))]
    for evaluation, node in ((run, "n0"), (run, "n1"), (certain(wide, pairs), "all")):
        found = confusion_of(evaluation, 0.4, node)
        for (i, j), count in np.ndenumerate(found.counts):
            row, column = found.rows[i], found.columns[j]
            places = {"label_place": row.place, "prediction_place": column.place}
            assert count == len(
                inspection.find_examples(evaluation, 0.4, label=row.node, prediction=column.node, **places)
            )
    assert found.rows[-1].title == found.columns[-3].title == "other children"


def test_depth_shares_are_exact_even_at_a_step(run, slowly):
    step = float(run.front(0)["confidence"].iloc[-1])
    shares = inspection.depth_shares(run, [1, 0, 0.5, step])
    for threshold, row in shares.iterrows():
        depths = [run.tree.depths[answer] for _, answer, _ in slowly(threshold)]
        assert row.tolist() == pytest.approx(np.bincount(depths, minlength=len(row)) / 240)
    assert len(inspection.depth_shares(run)) == 201


def test_depth_shares_use_named_ranks(tmp_path):
    path = tmp_path / "ranks.csv"
    path.write_text("family,genus,species\nF,G,a\nF,G,b\nH,I,c\n", "utf-8")
    tree = hierviz.load_hierarchy(path)
    evaluation = hierviz.evaluate(
        tree, [[0.5, 0.25, 0.25]], ["a"], classes=["a", "b", "c"], parametrisation="leaf_probabilities"
    )
    shares = inspection.depth_shares(evaluation, [0.4, 0.6, 0.8])
    assert shares.idxmax(axis=1).tolist() == ["species", "genus", "root"]
    assert "depth 3" in inspection.depth_shares(evaluation, ranks=False)


@pytest.mark.parametrize("average", ["example", "class"])
def test_groups_agree_with_subsets(run, make_run, average):
    table = inspection.group_table(run, 0.6, "site", average=average).set_index("group")
    curves = inspection.group_curves(run, "site", average=average)
    assert table.index.tolist() == ["north", "south", "(blank)"]
    for title, row in table.iterrows():
        inside = (run.examples["site"] == title.replace("(blank)", "")).to_numpy()
        classes = [inside & (make_run.labels == label) for label in set(make_run.labels[inside])]
        means = [run.subset(part).at(0.6) for part in (classes if average == "class" else [inside])]
        expected = {name: np.mean([mean[name] for mean in means]) for name in METRICS}
        expected["answered_correct"] = 1 - (1 - expected["correct"]) / expected["answer_rate"]
        labels, answers = (
            run.tree.depths[[run.tree.index(node) for node in nodes]]
            for nodes in (inspection.example_table(run, 0.6)["label_id"], run.predict(0.6))
        )
        parts = classes if average == "class" else [inside]
        true, said = (np.mean([depths[part].mean() for part in parts]) for depths in (labels, answers))
        shared = np.mean(
            [mean["micro_recall"] * labels[part].mean() for mean, part in zip(means, parts, strict=True)]
        )
        expected |= {"micro_recall": shared / true, "micro_precision": shared / said}
        expected["micro_f1"] = 2 * shared / (true + said)
        assert row.to_dict() == pytest.approx({"examples": inside.sum(), "classes": len(classes)} | expected)
        point = curves[(curves["group"] == title) & (curves["threshold"] <= 0.6)].iloc[0]
        assert [point["recall"], point["correct"]] == pytest.approx([row["recall"], row["correct"]])


def test_columns_that_name_each_example_are_no_groups(run):
    assert group_columns(run) == ["site"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: inspection.node_table(run, 0.5, "joy"), "no metric 'joy'"),
        (lambda run: inspection.worst_subtrees(run, 0.5, confidence_level=95), "above 0 and below 1"),
        (lambda run: inspection.node_table(run, 0.5, by="guess"), "Choose from: label, answer"),
        (lambda run: inspection.confusion_matrix(run, 0.5, "n44"), "has no children"),
        (lambda run: inspection.confusion_matrix(run, 0.5, most_children=0), "whole number"),
        (lambda run: inspection.depth_shares(run, [1.5]), "from 0 to 1"),
        (lambda run: inspection.group_table(run, 0.5, average="macro"), "Choose from: example, class"),
    ],
)
def test_bad_input_is_explained(run, call, message):
    with pytest.raises(InputError, match=message):
        call(run)


def test_a_count_may_be_one_of_numpys(run):
    as_numpy = inspection.confusion_matrix(run, 0.5, most_children=np.int64(1))
    assert as_numpy.equals(inspection.confusion_matrix(run, 0.5, most_children=1))
