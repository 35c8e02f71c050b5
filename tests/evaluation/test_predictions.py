import gc
import inspect
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz import InputError, InputWarning
from hierviz.evaluation.any_run import AnyRun

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
CLASSES = ["owl", "jay", "cat", "dog"]


def everything(evaluation):
    notes = [(note.code, note) for note in evaluation.warnings]
    answers = evaluation.predict(0.6).tolist()
    return (
        evaluation.summary(),
        answers,
        evaluation.ids,
        evaluation.rows.tolist(),
        notes,
        evaluation.conditions,
    )


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        ("logits.npy", {"parametrisation": "flat_softmax", "classes": "classes.txt", "temperature": 2}),
        ("logits.npy", {"parametrisation": "flat_softmax", "min_threshold": 0.2}),
        ("probabilities.csv", {"parametrisation": "leaf_probabilities", "candidates": "bird"}),
        ("top3.jsonl", {"parametrisation": "leaf_probabilities"}),
    ],
)
def test_predictions_and_labels_give_what_evaluate_gives(files, monkeypatch, scores, options):
    monkeypatch.chdir(files)
    labels = pd.read_csv("labels.csv")
    labels.loc[5, "label"] = None
    answers = hierviz.infer("hierarchy.txt", scores, **options)
    expected = hierviz.evaluate("hierarchy.txt", scores, labels, **options)
    assert len(answers) == 300
    assert np.delete(answers.predict(0.6), 5).tolist() == expected.predict(0.6).tolist()
    assert answers.front(6).equals(expected.front(5)[["node", "name", "confidence", "information"]])

    answers.save("answers.hierviz")
    for source in (answers, hierviz.load_predictions("answers.hierviz"), pickle.loads(pickle.dumps(answers))):
        assert everything(source.evaluate(labels)) == everything(expected)


def test_saved_predictions_still_place_positions_and_labels_outside_their_classes(animals, tmp_path):
    hierviz.infer(animals, np.eye(3), parametrisation="flat_softmax", classes=["cat", "owl", "dog"]).save(
        tmp_path / "p"
    )
    answers = hierviz.load_predictions(tmp_path / "p")
    assert answers.evaluate([0, 1, 2]).summary()["leaf_accuracy"] == 1
    with pytest.warns(InputWarning, match="outside the model's classes: 'jay'"):
        assert answers.evaluate(["cat", "jay", "dog"]).summary()["leaf_accuracy"] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="predictions, with no labels"):
        hierviz.load_evaluation(tmp_path / "p")


def test_a_row_that_the_model_failed_on_stays_at_the_root(animals, tmp_path):
    rows = [
        {"id": name, "classes": listed, "scores": [0.9] * len(listed)}
        for name, listed in (("a", ["owl"]), ("b", []), ("c", ["cat"]))
    ]
    with pytest.warns(InputWarning, match="Left 1 row with no scores at the root: 'b'"):
        hierviz.infer(animals, rows, parametrisation="leaf_probabilities").save(tmp_path / "p")
    answers = hierviz.load_predictions(tmp_path / "p")
    assert (answers.ids, answers.predict(0).tolist()) == (("a", "b", "c"), ["owl", "animal", "cat"])
    evaluation = answers.evaluate({"c": "cat", "b": "dog", "a": "owl"})
    assert (evaluation.ids, [note.code for note in evaluation.warnings]) == (("a", "c"), ["failed_rows"])


def test_what_needs_labels_says_so(animals):
    answers = hierviz.infer(animals, np.eye(4), parametrisation="flat_softmax")
    assert repr(answers) == "<Predictions: 4 rows, flat_softmax (order assumed)>"
    with pytest.raises(InputError, match="no labels"):
        answers.evaluate()
    for module in (hierviz.comparison, hierviz.deployment, hierviz.inspection, hierviz.plots):
        for function in (getattr(module, name) for name in module.__all__):
            first, *others = inspect.signature(function).parameters.values()
            if first.name == "evaluation" and first.annotation != AnyRun:
                given = [
                    {"rule": "leaf", "node": "bird"}.get(one.name, 0)
                    for one in others
                    if one.default is one.empty
                ]
                with pytest.raises(
                    InputError, match=r"That is a Predictions.*needs labels.*`evaluate\(labels\)`"
                ):
                    function(answers, *given)


@pytest.mark.parametrize("keep_scores", [True, False])
@pytest.mark.parametrize("labels", [(), (CLASSES,)], ids=["infer", "evaluate"])
def test_the_scores_are_kept_alive_only_if_that_is_wanted(animals, labels, keep_scores):
    scores = np.eye(4, dtype="float32")
    alive, function = weakref.ref(scores), hierviz.evaluate if labels else hierviz.infer
    result = function(animals, scores, *labels, parametrisation="flat_softmax", keep_scores=keep_scores)
    del scores
    gc.collect()
    assert (alive() is not None) == getattr(result, "predictions", result).has_scores == keep_scores


def test_a_class_at_an_inner_node_is_no_candidate_if_it_has_no_information():
    tree = hierviz.Hierarchy.from_paths(["life/bird/owl", "life/bird/falcon/kestrel"])
    classes = ["bird", "falcon", "kestrel", "owl"]
    answers = hierviz.infer(
        tree, [[0.3, 0.3, 0.25, 0.15]], parametrisation="leaf_probabilities", classes=classes
    )
    assert answers.front(0)["name"].tolist() == ["life", "falcon", "kestrel"]


def test_a_class_list_may_be_a_file_wherever_it_is_taken(animals, tmp_path):
    (tmp_path / "classes.txt").write_text("\n".join(CLASSES), "utf-8")
    expected = hierviz.Confidences(animals, "flat_softmax", classes=CLASSES)(torch.eye(4))
    evaluation = hierviz.evaluate(
        animals, 9 * np.eye(4), CLASSES[::-1], parametrisation="flat_softmax", classes=CLASSES[::-1]
    )
    hierviz.deployment.deploy(hierviz.deployment.partition(evaluation), 0.5, 0.5).save_policy(
        tmp_path / "p.json"
    )
    for path in (tmp_path / "classes.txt", str(tmp_path / "classes.txt")):
        assert hierviz.Confidences(animals, "flat_softmax", classes=path)(torch.eye(4)).equal(expected)
        assert hierviz.load_policy(tmp_path / "p.json", classes=path).columns == tuple(CLASSES)
