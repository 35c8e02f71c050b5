"""Which column and which label is which node."""

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import Hierarchy, InputError

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

SURE = np.eye(4)


def evaluate(tree, scores, labels=None, parametrisation="leaf_probabilities", **options):
    return hierviz.evaluate(tree, scores, labels, parametrisation=parametrisation, **options)


def warning_about(evaluation, words):
    return next((warning for warning in evaluation.warnings if words in warning), "")


def test_unnamed_columns_follow_the_file_and_are_marked(animals):
    evaluation = evaluate(animals, SURE, [0, 1, 2, 3])
    assert evaluation.predict(0).tolist() == ["cat", "dog", "owl", "jay"]
    assert evaluation.order_assumed


def test_leaves_numbered_from_zero_need_no_class_list():
    tree = Hierarchy.from_edges([(9, 8), (8, 3), (8, 0), (9, 2), (9, 1)])
    evaluation = evaluate(tree, SURE, [0, 1, 2, 3])
    assert evaluation.predict(0).tolist() == ["0", "1", "2", "3"]
    assert not evaluation.order_assumed


def test_integer_labels_are_positions_in_the_class_list(animals):
    evaluation = evaluate(animals, SURE, [1, 0, 2, 3], classes=["jay", "Owl", "animal/dog", "cat"])
    assert evaluation.at(0)["distance"] == (2 + 2) / 4


def test_integer_labels_of_a_model_of_all_nodes_count_only_its_leaves(animals):
    classes = ["bird", "jay", "owl", "dog", "cat"]
    evaluation = evaluate(animals, [[1, 0, 1, 0, 0]], [1], "node_probabilities", classes=classes)
    assert evaluation.at(0)["exact"] == 1


def test_integers_that_could_be_ids_or_positions_need_saying():
    tree = Hierarchy.from_edges([(0, 1), (0, 2), (0, 3), (0, 4)])
    options = {"scores": SURE[:3], "labels": [1, 2, 3], "classes": ["1", "2", "3", "4"]}
    with pytest.raises(InputError, match="labels_as"):
        evaluate(tree, **options)
    assert evaluate(tree, **options, labels_as="ids").at(0)["exact"] == 1
    assert evaluate(tree, **options, labels_as="positions").at(0)["exact"] == 0


@pytest.mark.parametrize(
    ("labels", "message"),
    [([1, 2, 3, 4], "1-based"), ([0, 1, 7, 3], "row 2 is 7"), ([0, -1, 2, 3], "row 1 is -1")],
)
def test_positions_out_of_range(animals, labels, message):
    with pytest.raises(InputError, match=message):
        evaluate(animals, SURE, labels)


def test_a_larger_taxonomy_is_cut_down_and_labels_outside_become_unseen(animals):
    evaluation = evaluate(animals, np.eye(2), ["jay", "cat"], classes=["owl", "cat"])
    assert evaluation.tree.ids == ("animal", "bird", "cat", "owl")
    assert evaluation.at(0)["correct"] == 0.5
    assert "from 6 nodes to 4" in warning_about(evaluation, "cut down")
    assert "1 label lies outside" in warning_about(evaluation, "unseen")


def test_a_class_at_an_inner_node_can_be_predicted_beside_its_only_child(animals):
    front = evaluate(animals, [[0.5, 0.25, 0.25]], ["owl"], classes=["bird", "owl", "cat"]).front(0)
    assert front["node"].tolist() == ["animal", "bird", "cat"]
    assert front["confidence"].tolist() == [1, 0.75, 0.25]
    assert front["information"].tolist() == pytest.approx(np.log2([1, 1.5, 3]))


def test_top_k_is_neither_renormalised_nor_a_reason_to_cut(animals):
    rows = pd.DataFrame(
        {"example": ["a", "a", "b"], "class": ["owl", "jay", "owl"], "probability": [0.5, 0.25, 0.5]}
    )
    evaluation = evaluate(animals, rows, ["owl", "cat"])
    assert len(evaluation.tree) == len(animals)
    assert evaluation.front(0)["confidence"].tolist() == [1, 0.75, 0.5]
    with pytest.raises(InputError, match="Top-k"):
        evaluate(animals, rows, ["owl", "cat"], "flat_softmax")


def wide(**columns):
    return pd.DataFrame(columns).join(pd.DataFrame(SURE, columns=["owl", "jay", "cat", "dog"]))


def test_rows_are_joined_by_id_and_the_rest_are_counted(animals):
    labels = pd.DataFrame({"id": ["d", "b", "a", "z"], "label": ["dog", "jay", "owl", "cat"]})
    evaluation = evaluate(animals, wide(id=list("abcd")), labels)
    assert (evaluation.ids, evaluation.rows.tolist()) == (("a", "b", "d"), [0, 1, 3])
    assert evaluation.at(0)["exact"] == 1
    assert "'c'" in warning_about(evaluation, "Left out 1 row")
    assert warning_about(evaluation, "1 label has no row")


@pytest.mark.parametrize(("ids", "message"), [("wxyz", "no id in common"), ("aabc", "repeat the id 'a'")])
def test_ids_that_cannot_be_joined(animals, ids, message):
    with pytest.raises(InputError, match=message):
        evaluate(animals, wide(id=list("abcd")), pd.DataFrame({"id": list(ids), "label": ["owl"] * 4}))


def test_labels_that_contradict_the_scores_own_get_a_warning(animals):
    scores = wide(label=["owl", "jay", "cat", "dog"])
    assert evaluate(animals, scores, ["owl", "jay", "cat", "dog"]).warnings == []
    assert "2 rows, first in row 2" in warning_about(
        evaluate(animals, scores, ["owl", "jay", "dog", "cat"]), "own"
    )


def test_the_example_files_agree_in_every_format(files):
    tree = hierviz.load_hierarchy(files / "hierarchy.txt")
    logits = evaluate(
        tree, files / "logits.npy", files / "labels.csv", "flat_softmax", classes=files / "classes.txt"
    )
    table = evaluate(tree, files / "probabilities.csv")
    top = evaluate(tree, files / "top3.jsonl", files / "labels.csv")
    assert table.summary() == pytest.approx(logits.summary(), abs=1e-4)
    assert top.at_leaf() == logits.at_leaf()
    assert logits.warnings == table.warnings == top.warnings == []


def test_a_wrong_order_near_chance_names_the_order_that_fits(files):
    evaluation = evaluate(files / "hierarchy.txt", files / "logits.npy", files / "labels.csv", "flat_softmax")
    assert "sorted as text by name, accuracy is about 67" in warning_about(evaluation, "Another order")


def test_a_wrong_order_hidden_by_integer_labels_shows_in_the_mistakes(files):
    classes = (files / "classes.txt").read_text("utf-8").splitlines()
    positions = [classes.index(label) for label in pd.read_csv(files / "labels.csv")["label"]]
    evaluation = evaluate(files / "hierarchy.txt", files / "logits.npy", positions, "flat_softmax")
    assert evaluation.summary()["leaf_accuracy"] == 0.67
    assert warning_about(evaluation, "no closer in the tree")
    assert "sorted as text by name" in warning_about(evaluation, "Another order")


def test_one_based_labels_that_stay_in_range_are_noticed():
    tree = Hierarchy.from_paths(f"all/{n // 4}/{n}" for n in range(20))
    truth = np.arange(190) % 19
    evaluation = evaluate(tree, np.eye(20)[truth], truth + 1)
    assert warning_about(evaluation, "near chance")
    assert "1-based" in warning_about(evaluation, "Another order")
