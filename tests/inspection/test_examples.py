import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError, inspection
from hierviz.inspection.ladders import threshold_within
from hierviz.inspection.naming import example_title, example_titled, find_nodes

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def worked(animals, scores=((0.5, 0.25, 0.125, 0.125),), labels=("jay",), **options):
    classes = ["owl", "jay", "cat", "dog"]
    return hierviz.evaluate(
        animals,
        np.array(scores),
        list(labels),
        classes=classes,
        parametrisation="leaf_probabilities",
        **options,
    )


@pytest.mark.parametrize("threshold", [0, 0.45, 0.8, 1])
def test_the_table_agrees_with_a_walk_up_the_tree(run, slowly, threshold):
    table, tree = inspection.example_table(run, threshold), run.tree
    for row, (label, answer, outcome) in zip(table.itertuples(), slowly(threshold), strict=True):
        common = [node for node in tree.lineage(label) if node in tree.lineage(answer)][-1]
        assert (row.label_id, row.prediction_id, row.outcome) == (tree.ids[label], tree.ids[answer], outcome)
        assert row.severity == (tree.heights[common] if outcome == "wrong" else 0)
    assert (table["outcome"] != "wrong").mean() == pytest.approx(run.at(threshold)["correct"])
    assert (table["outcome"] == "exact").mean() == pytest.approx(run.at(threshold)["exact"])
    pd.testing.assert_frame_equal(inspection.example_table(run, threshold, [7, -1]), table.iloc[[7, -1]])


def test_filters_combine(run, slowly):
    sites, answers = run.examples["site"], slowly(0.5)
    for node in range(len(run.tree)):
        found = inspection.find_examples(
            run, 0.5, outcome=["wrong", "coarser"], label=run.tree.ids[node], groups={"site": "north"}
        )
        assert found.tolist() == [
            n
            for n, (label, _, outcome) in enumerate(answers)
            if outcome in ("wrong", "coarser") and node in run.tree.lineage(label) and sites[n] == "north"
        ]


def test_search_is_literal_and_covers_ids_text_and_names(run, slowly):
    assert inspection.find_examples(run, 0.5, search=" SPECIMEN 3 (A+B").tolist() == list(range(3, 240, 7))
    assert inspection.find_examples(run, 0.5, search="e239").tolist() == [239]
    for threshold in (0, 0.9):
        named = [n for n, (label, answer, _) in enumerate(slowly(threshold)) if 44 in (label, answer)]
        assert inspection.find_examples(run, threshold, search="n44").tolist() == named != []
    assert inspection.example_table(run, 0.5, inspection.find_examples(run, 0.5, search=".*")).empty


@pytest.mark.parametrize(
    ("order", "keys"), [("confident", ["confidence"]), ("severe", ["severity", "confidence"])]
)
def test_mistakes_come_first_in_order(run, order, keys):
    table, found = inspection.example_table(run, 0.3), inspection.find_examples(run, 0.3, order=order)
    wrong = table[table["outcome"] == "wrong"].sort_values(keys, ascending=False)
    assert found[: len(wrong)].tolist() == wrong.index.tolist()
    assert sorted(found) == list(range(240))


def test_the_most_instructive_example_changes_its_answer_and_ends_wrong(run):
    rungs = inspection.ladder(run, inspection.find_examples(run, 0.8, order="instructive")[0])
    assert rungs["high"].between(0.1, 0.95).sum() >= 3
    assert rungs["outcome"].iloc[-1] == "wrong"


def test_runs_are_matched_by_id_whatever_their_rows(run, make_run):
    rows = np.arange(239, 39, -1)
    whole, part = make_run(1), make_run(1, rows)
    differing = np.flatnonzero(run.predict(0.5) != whole.predict(0.5))
    assert (
        inspection.find_examples(run, 0.5, differs_from=part).tolist() == differing[differing >= 40].tolist()
    )
    beside = inspection.example_table(run, 0.5, beside=part)["other_prediction"]
    assert beside[:40].isna().all()
    assert beside[40:].tolist() == whole.predict(0.5)[40:].tolist()

    runs = {"a": run, "b": part, "c": whole}
    lacking = inspection.example_across_runs(runs, 3, 0.5)
    assert lacking["prediction"].isna().tolist() == [False, True, False]
    assert lacking["prediction"][2] == whole.predict(0.5)[3]
    columns = ["prediction", "confidence", "outcome"]
    shown = inspection.example_across_runs(runs, 50, 0.5)[columns].to_numpy().tolist()
    assert shown == [inspection.example_table(r, 0.5).loc[50, columns].tolist() for r in (run, whole, whole)]


def test_runs_on_other_examples_are_refused(make_run):
    first, second = (make_run(0, rows, examples=None) for rows in (slice(100), slice(100, 200)))
    with pytest.raises(InputError, match="different labels for 'row"):
        inspection.find_examples(first, 0.5, differs_from=second)
    with pytest.raises(InputError, match="no example in common"):
        inspection.node_table(make_run(0, slice(100)), 0.5, minus=make_run(0, slice(100, 200)))


def test_what_is_remembered_goes_with_the_evaluations(make_run):
    first, second = make_run(0), make_run(1)
    for one, other in ((first, second), (second, first)):
        inspection.find_examples(one, 0.5, differs_from=other, search="e1", order="instructive")
        inspection.group_curves(inspection.subtree(one, "n1"), "site")
        inspection.group_curves(one)
        inspection.example_tree(one, 0)
    watched = weakref.ref(first)
    del first, second, one, other
    gc.collect()
    assert watched() is None


def test_a_ladder_worked_on_paper(animals):
    assert inspection.ladder(worked(animals), 0)["words"].tolist() == [
        "0.75 to 1.00: animal, root",
        "0.50 to 0.75: bird, correct but coarser",
        "0.00 to 0.50: owl, wrong",
    ]
    assert inspection.ladder(worked(animals, min_threshold=0.6), 0)["low"].tolist() == [0.75, 0.6]


def test_each_rung_holds_over_its_range(run):
    for example in range(0, 240, 12):
        for rung in inspection.ladder(run, example).itertuples():
            inside = [rung.low, threshold_within(rung.low, rung.high)]
            inside += [np.nextafter(rung.high, 0)] * (rung.low < rung.high)
            assert {run.predict(threshold)[example] for threshold in inside} == {rung.node}


def test_nodes_off_the_front_are_dominated(run):
    nodes = inspection.example_nodes(run, 5)
    front, rest = nodes[nodes["on_front"]], nodes[~nodes["on_front"]]
    assert sorted(front["node"]) == sorted(run.front(5)["node"])
    assert len(rest) > 10
    for node in rest.itertuples():
        assert ((front["confidence"] >= node.confidence) & (front["information"] >= node.information)).any()


def test_only_the_examples_row_is_read_and_only_once(make_run, monkeypatch):
    run, reads = make_run(2), []
    (scores,) = run.predictions._open_scores()
    read = scores.read
    monkeypatch.setitem(vars(scores), "read", lambda *span: reads.append(span) or read(*span))
    inspection.example_nodes(run, 17)
    inspection.example_tree(run, 17)
    inspection.ladder(run, 17)
    assert reads == [(17, 18)]


def test_a_run_without_its_scores_still_has_its_front(run):
    copied = pickle.loads(pickle.dumps(run))
    known, whole = (inspection.example_nodes(evaluation, 5) for evaluation in (copied, run))
    assert known.to_dict("records") == whole[whole["on_front"]].to_dict("records")
    rows = inspection.example_tree(copied, 5)
    assert rows["is_label"].sum() == 1
    assert rows["confidence"].notna().tolist() == rows["on_front"].tolist()


def test_the_tree_folds_long_chains_only():
    tree = hierviz.Hierarchy.from_paths(["top/a/b/c/d/owl", "top/a/b/c/d/jay", "top/e/cat", "top/dog"])
    rows = inspection.example_tree(worked(tree, [[0.5, 0.25, 0.25, 0]]), 0)
    assert rows[["name", "level", "folded", "on_front", "is_label", "is_rival"]].to_numpy().tolist() == [
        ["top", 0, 0, True, False, False],
        ["d", 1, 3, True, False, False],
        ["owl", 2, 0, True, False, False],
        ["jay", 2, 0, False, True, False],
        ["e", 1, 0, False, False, True],
        ["cat", 2, 0, False, False, True],
    ]
    assert rows["confidence"].tolist() == [1, 0.75, 0.5, 0.25, 0.25, 0.25]


def test_every_row_of_the_tree_hangs_from_its_ancestor(run, make_run):
    for example in range(0, 240, 12):
        rows = inspection.example_tree(run, example)
        assert {*run.front(example)["node"], run.tree.ids[make_run.labels[example]]} <= {*rows["node"]}
        for row in rows[1:].itertuples():
            assert run.tree.ids[run.tree.lineage(run.tree.index(row.node))[-2 - row.folded]] == row.parent


def test_an_example_is_found_again_by_its_title(run, make_run):
    for evaluation in (run, make_run(examples=None).subset([9, 4, 200])):
        assert example_titled(evaluation, example_title(evaluation, 2)) == 2
        assert [example_titled(evaluation, title) for title in ("", "row 5", "row " + "9" * 30)] == [None] * 3
    twins = run.subset([0, 1])
    twins.ids = ("same", "same")
    assert [example_titled(twins, "same", row) for row in (None, "1", "7")] == [0, 1, 0]


def test_a_search_for_nodes_puts_whole_names_first():
    tree = hierviz.Hierarchy.from_edges(
        [("all", "owls"), ("owls", "barn owl"), ("owls", "Owl"), ("all", "cat")]
    )
    assert [tree.ids[node] for node in find_nodes(tree, "owl")] == ["Owl", "owls", "barn owl"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: inspection.find_examples(run, 2), "from 0 to 1"),
        (lambda run: inspection.find_examples(run, 0.5, outcome="bad"), "Choose from: exact"),
        (lambda run: inspection.find_examples(run, 0.5, order="bad"), "Choose from: file"),
        (lambda run: inspection.find_examples(run, 0.5, label="n99"), "no node 'n99'"),
        (lambda run: inspection.find_examples(run, 0.5, groups={"town": "x"}), "no column 'town'"),
        (lambda run: inspection.find_examples({"a": run}, 0.5), "what `evaluate` returns"),
        (lambda run: inspection.example_table(run, 0.5, [240]), "from 0 to 239"),
        (lambda run: inspection.ladder(run, [1, 2]), "one example"),
        (lambda run: inspection.ladder(run, "e1"), "from 0 to 239"),
        (lambda run: inspection.example_tree(run, 0, -1), "whole number"),
        (lambda run: inspection.example_across_runs([run], 0, 0.5), "by title"),
    ],
)
def test_bad_input_is_explained(run, call, message):
    with pytest.raises(InputError, match=message):
        call(run)
