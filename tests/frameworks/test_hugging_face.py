import warnings

import numpy as np
import pytest
from transformers import BertForSequenceClassification, BertForTokenClassification, EvalPrediction

from hierviz import Hierarchy, InputError
from hierviz.frameworks import ComputeMetrics
from tests.frameworks.cases import (
    NEAR,
    OPTIONS,
    TREE,
    bert,
    hugging_face_trainer,
    one_at_a_time,
    outputs,
    reference,
    texts,
)

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
SCORES, LABELS = (tensor.numpy() for tensor in outputs())


@pytest.mark.parametrize("kind", [BertForSequenceClassification, BertForTokenClassification])
@pytest.mark.parametrize("more_outputs", [False, True])
@pytest.mark.parametrize("way", [{}, {"batch_eval_metrics": True}, {"eval_do_concat_batches": False}])
def test_it_takes_what_a_real_trainer_gives(tmp_path, kind, more_outputs, way):
    model, rows = bert(kind), texts(11, kind is BertForTokenClassification)
    expected = one_at_a_time(model, rows)
    model.config.output_hidden_states = more_outputs
    compute_metrics = ComputeMetrics(TREE, parametrisation="flat_softmax", classes=model.config.id2label)
    trainer = hugging_face_trainer(tmp_path, model, rows, compute_metrics, **way)
    trainer.evaluate(rows[:5])
    found = trainer.evaluate()
    assert {name: found[f"eval_{name}"] for name in expected.summary()} == pytest.approx(expected.summary())
    assert compute_metrics.evaluation().predict(0.5).tolist() == expected.predict(0.5).tolist()


def test_it_chooses_the_best_model(tmp_path):
    model, rows = bert(BertForSequenceClassification), texts(16, tagged=False)
    compute_metrics = ComputeMetrics(TREE, ["AC", "micro_f1"], **OPTIONS)
    each_epoch = {"eval_strategy": "epoch", "save_strategy": "epoch", "num_train_epochs": 3}
    best = {"metric_for_best_model": "AC", "load_best_model_at_end": True, "learning_rate": 0.1}
    trainer = hugging_face_trainer(tmp_path, model, rows, compute_metrics, **each_epoch, **best)
    trainer.train()
    history = [entry["eval_AC"] for entry in trainer.state.log_history if "eval_AC" in entry]
    assert len(set(history)) == 3
    assert trainer.state.best_metric == max(history)
    assert one_at_a_time(model, rows).summary()["AC"] == pytest.approx(max(history))
    assert compute_metrics(trainer.predict(rows))["AC"] == max(history)


def test_the_trainers_padding_is_ignored_beside_ones_own_label():
    labels = np.where(np.arange(45) % 4, LABELS, -100)
    found = ComputeMetrics(TREE, ignore_index=0, **OPTIONS)(EvalPrediction(SCORES, labels))
    assert found == reference(SCORES[labels > 0], labels[labels > 0]).summary()


def test_labels_are_positions_even_where_ids_are_numbers():
    tree = Hierarchy.from_edges([("root", "0"), ("root", "1")])
    compute_metrics = ComputeMetrics(
        tree, "leaf_accuracy", parametrisation="flat_softmax", classes=["1", "0"]
    )
    assert compute_metrics((5 * np.eye(2), np.arange(2))) == {"leaf_accuracy": 1}


def test_an_evaluation_that_failed_leaves_nothing_behind():
    compute_metrics = ComputeMetrics(TREE, **OPTIONS)
    assert compute_metrics((SCORES, LABELS), compute_result=False) == {}
    with pytest.raises(InputError, match="several kinds of label"):
        compute_metrics((SCORES, (LABELS, LABELS)), compute_result=False)
    with pytest.raises(InputError, match="no examples"):
        compute_metrics.evaluation()
    assert compute_metrics((SCORES[:9], LABELS[:9])) == reference(SCORES[:9], LABELS[:9]).summary()


@pytest.mark.parametrize("shape", [(45,), (9, 5)])
def test_an_argmax_in_place_of_scores_is_explained(shape):
    with pytest.raises(InputError, match="preprocess_logits_for_metrics"):
        ComputeMetrics(TREE, **OPTIONS)((SCORES.argmax(1).reshape(shape), LABELS.reshape(shape)))


def test_an_own_metric_is_logged(tmp_path):
    model, rows = bert(BertForTokenClassification), texts(11, tagged=True)
    compute_metrics = ComputeMetrics(TREE, NEAR, threshold=0.3, **OPTIONS)
    found = hugging_face_trainer(tmp_path, model, rows, compute_metrics).evaluate()["eval_near"]
    assert 0 < found < 1
    assert found == pytest.approx(one_at_a_time(model, rows).at(0.3, metrics=[NEAR])["near"])


def test_each_kind_of_warning_comes_once():
    compute_metrics = ComputeMetrics(TREE, **OPTIONS)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for rows in (31, 32, 33):
            compute_metrics((SCORES[:rows], (LABELS[:rows] + 1) % 5))
    assert [str(one.message)[:28] for one in caught] == ["Leaf accuracy is near chance"]
