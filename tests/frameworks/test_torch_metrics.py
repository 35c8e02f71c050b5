import copy
import pickle
import warnings

import pytest
import torch
from matplotlib.figure import Figure
from torchmetrics import MetricCollection
from torchmetrics.classification import MulticlassAccuracy
from torchmetrics.wrappers import MetricTracker

import hierviz
from hierviz import InputError, InputWarning, Metric, OperatingPoint
from hierviz.frameworks import HierarchicalMetric
from tests.frameworks.cases import CLASSES, NEAR, OPTIONS, TREE, outputs, reference
from tests.heads import BEST_LEAF, SummedSoftmax, summed

SCORES, LABELS = outputs()


def fed(figures=None, rows=slice(None), **more):
    metric = HierarchicalMetric(TREE, figures, **OPTIONS | more)
    for scores, labels in zip(SCORES[rows].split(4), LABELS[rows].split(4), strict=True):
        metric.update(scores, labels)
    return metric


def numbers(tensors):
    return pytest.approx({name: float(value) for name, value in tensors.items()}, rel=1e-6)


def test_it_updates_computes_and_resets():
    metric, expected = fed(), reference(SCORES, LABELS).summary()
    assert numbers(metric.compute()) == expected
    assert metric.evaluation().summary() == expected
    metric.reset()
    with pytest.raises(InputError, match="no examples"):
        metric.evaluation()
    metric.update(SCORES[:9], LABELS[:9])
    assert numbers(metric.compute()) == reference(SCORES[:9], LABELS[:9]).summary()


def test_a_call_gives_the_batchs_figures_and_keeps_the_batch():
    metric = fed(rows=slice(30), ignore_index=-100)
    metric.compute()
    assert (
        numbers(metric(SCORES[30:].requires_grad_(), LABELS[30:]))
        == reference(SCORES[30:], LABELS[30:]).summary()
    )
    assert metric(SCORES * torch.nan, torch.full_like(LABELS, -100))["AC"].isnan()
    with pytest.raises(InputError, match="NaN"):
        metric(SCORES * torch.nan, LABELS)
    assert numbers(metric.compute()) == reference(SCORES, LABELS).summary()


def test_with_every_label_ignored_the_figures_are_nan():
    metric = HierarchicalMetric(TREE, "AC", ignore_index=-1, **OPTIONS)
    metric.update(SCORES, torch.full_like(LABELS, -1))
    with pytest.warns(InputWarning, match="every label was ignored"):
        assert metric.compute().isnan()


@pytest.mark.parametrize("point", [0.8, OperatingPoint("correct", 0.95)])
def test_metrics_are_taken_at_a_threshold(point):
    ev = reference(SCORES, LABELS)
    at = ev.at(ev.threshold_at(point), metrics=[NEAR])
    found = fed(["micro_f1", "AC", NEAR], threshold=point).compute()
    assert list(found) == ["micro_f1", "AC", "near"]
    assert numbers(found) == {"micro_f1": at["micro_f1"], "AC": ev.summary()["AC"], "near": at["near"]}
    assert float(fed(NEAR, threshold=point).compute()) == pytest.approx(at["near"])


def test_it_says_whether_higher_is_better():
    cases = ["AC", "hAURC", "mistake_severity", "distance", NEAR, ["AC", "f1"], None]
    found = [HierarchicalMetric(TREE, figures, **OPTIONS).higher_is_better for figures in cases]
    assert found == [True, False, False, False, True, True, None]
    tracker = MetricTracker(HierarchicalMetric(TREE, "hAURC", **OPTIONS), maximize=None)
    for scores in (SCORES.flip(0), SCORES, SCORES.flip(1)):
        tracker.increment()
        tracker.update(scores[:19], LABELS[:19])
    assert tracker.best_metric(return_step=True)[1] == 1


@pytest.mark.parametrize(
    "copied", [HierarchicalMetric.clone, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_goes_its_own_way(copied):
    metric = fed(["AC", "micro_f1"], slice(20), rules=["reject", "top_down"])
    other = copied(metric)
    other.update(SCORES[20:], LABELS[20:])
    assert (len(metric.evaluation()), other.compute()) == (20, fed(["AC", "micro_f1"]).compute())


def test_it_follows_its_model_and_loses_no_precision():
    model = torch.nn.ModuleList([fed(rows=slice(20))]).to(torch.bfloat16)
    low = SCORES[20:].bfloat16()
    with torch.inference_mode():
        model[0].update(low, LABELS[20:])
    expected = reference(torch.cat([SCORES[:20], low.float()]), LABELS)
    assert model[0].evaluation().curve().thresholds.tolist() == expected.curve().thresholds.tolist()
    assert model.to("meta")[0].compute()["AC"].is_meta


def test_what_needs_declared_states_is_refused_and_not_passed_over():
    metric = fed()
    metric.persistent(False)
    assert metric.state_dict() == {}
    with pytest.raises(InputError, match=r"evaluation\(\).save"):
        metric.persistent(True)
    with pytest.raises(InputError, match="no state to merge"):
        metric.merge_state(fed())


@pytest.mark.filterwarnings("ignore:The scores lie between 0 and 1")
def test_a_collection_keeps_apart_those_whose_first_batch_looks_alike():
    collection = MetricCollection(
        {
            "usual": HierarchicalMetric(TREE, "AC", **OPTIONS),
            "warm": HierarchicalMetric(TREE, "AC", temperature=2, **OPTIONS),
            "no_owls": HierarchicalMetric(TREE, "AC", ignore_index=0, **OPTIONS),
            "ours": HierarchicalMetric(TREE, "leaf_accuracy", **OPTIONS),
            "theirs": MulticlassAccuracy(5, average="micro"),
        }
    ).clone(prefix="val_")
    scores, labels = torch.cat([torch.zeros(1, 5), SCORES]), torch.cat([torch.tensor([1]), LABELS])
    for rows in torch.arange(46).split([1, 25, 20]):
        collection.update(preds=scores[rows], target=labels[rows], ids=rows)
    accuracy = float((scores.argmax(1) == labels).float().mean())
    assert numbers(collection.compute()) == {
        "val_usual": reference(scores, labels).summary()["AC"],
        "val_warm": reference(scores, labels, temperature=2).summary()["AC"],
        "val_no_owls": reference(scores[labels > 0], labels[labels > 0]).summary()["AC"],
        "val_ours": accuracy,
        "val_theirs": accuracy,
    }


def test_each_kind_of_warning_comes_once():
    metric = HierarchicalMetric(TREE, "AC", **OPTIONS)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for epoch in range(1, 4):
            metric.reset()
            metric(SCORES[: 30 + epoch], (LABELS[: 30 + epoch] + 1) % 5)
            metric.compute()
        notes = metric.evaluation().warnings
    assert [note.code for note in notes] == ["near_chance"]
    assert [str(one.message)[:28] for one in caught] == ["Leaf accuracy is near chance"]


def test_it_reads_what_a_loss_does():
    loss = hierviz.losses.SoftMaxMargin(TREE, classes=CLASSES)
    theta = torch.randn(3, 4, loss.num_outputs, generator=torch.Generator().manual_seed(0)) * 3
    targets = torch.tensor([[0, 1, 2, -100]] * 3)
    expected = reference(theta, targets, parametrisation=loss.parametrisation, classes=loss.columns)
    assert numbers(HierarchicalMetric(TREE, loss=loss)(theta, targets)) == expected.summary()


def test_it_plots():
    metric, axes = fed("AC"), Figure().subplots()
    metric.plot(ax=axes)
    assert float(axes.lines[0].get_ydata()[0]) == float(metric.compute())


@pytest.mark.parametrize(
    ("figures", "options", "words"),
    [
        ("ac", OPTIONS, "micro_f1.*whole curve: AP, AC"),
        ([], OPTIONS, "No figure"),
        (Metric("AC", "AC", "", NEAR.formula), OPTIONS, "another name"),
        ([NEAR, Metric("near", "", "", NEAR.formula)], OPTIONS, "another name"),
        (Metric("recall", "", "", NEAR.formula), OPTIONS, "another name"),
        ("f1", OPTIONS | {"threshold": 50}, "from 0 to 1"),
        ("AC", {}, "give a `parametrisation`"),
        ("AC", {"loss": hierviz.losses.HXE(TREE), "classes": CLASSES}, "Leave out `classes`"),
        ("AC", {"loss": torch.nn.CrossEntropyLoss()}, "from hierviz.losses"),
    ],
)
def test_misuse_is_explained_before_any_training(figures, options, words):
    with pytest.raises(InputError, match=words):
        HierarchicalMetric(TREE, figures, **options)


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_a_copy_follows_the_head_that_is_trained_with_it():
    def next_epoch(metric):
        metric.reset()
        metric.update(SCORES, LABELS)
        return metric.evaluation().with_rule(BEST_LEAF).at(0)["correct"]

    model = torch.nn.Module()
    model.head = SummedSoftmax(fed().evaluation().tree)
    model.metric = fed(parametrisation=summed(model.head), rules=[BEST_LEAF])
    clone, other_model, before = model.metric.clone(), copy.deepcopy(model), next_epoch(model.metric)
    model.head.scale.data.fill_(-1)
    assert next_epoch(clone) == next_epoch(model.metric) < before
    assert next_epoch(other_model.metric) == before
