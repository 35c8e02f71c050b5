import copy
import pickle

import pytest
import torch
from torchmetrics import MetricCollection

from hierviz.frameworks import ComputeMetrics, HierarchicalMetric
from tests.frameworks.cases import CLASSES, OPTIONS, TREE, outputs, reference
from tests.heads import BEST_LEAF, LIKE_DARTS, SummedSoftmax, summed

SCORES, LABELS = outputs()


def model_with_a_head():
    head = SummedSoftmax(TREE)
    metric = HierarchicalMetric(TREE, "AC", parametrisation=summed(head), classes=CLASSES)
    return torch.nn.ModuleDict({"head": head, "metric": metric})


def at_scale(scale):
    return pytest.approx(reference(SCORES, LABELS, temperature=1 / scale).summary()["AC"])


def test_each_evaluation_reads_with_the_head_as_trained_by_then():
    model = model_with_a_head()
    cloned = MetricCollection({"AC": model.metric}).clone(prefix="val_")
    compute_metrics = ComputeMetrics(TREE, "AC", parametrisation=summed(model.head), classes=CLASSES)
    assert at_scale(0.5) != at_scale(4).expected
    for scale in (0.5, 4):
        model.head.scale.data.fill_(scale)
        with torch.inference_mode():
            assert float(model.metric(SCORES, LABELS)) == at_scale(scale)
            assert float(cloned(SCORES, LABELS)["val_AC"]) == at_scale(scale)
        assert compute_metrics((SCORES, LABELS))["AC"] == at_scale(scale)
        model.metric.reset()
        cloned.reset()


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_of_the_whole_model_reads_with_its_own_head(copied):
    model = model_with_a_head()
    other = copied(model)
    other.head.scale.data.fill_(4)
    assert float(other.metric(SCORES, LABELS)) == at_scale(4)
    assert float(model.metric(SCORES, LABELS)) == at_scale(1)


@pytest.mark.parametrize("rule", [BEST_LEAF, LIKE_DARTS, "expected_f1"])
def test_the_evaluation_answers_by_a_rule_that_was_asked_for(rule):
    metric = HierarchicalMetric(TREE, rules=[rule], **OPTIONS).clone()
    compute_metrics = ComputeMetrics(TREE, rules=[rule], **OPTIONS)
    for batch in zip(SCORES.split(20), LABELS.split(20), strict=True):
        metric.update(*batch)
    compute_metrics((SCORES, LABELS))
    expected = reference(SCORES, LABELS).with_rule(rule).predict(0.3).tolist()
    for adapter in (metric, compute_metrics):
        assert adapter.evaluation().with_rule(rule).predict(0.3).tolist() == expected
