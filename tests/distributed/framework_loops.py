"""What each process runs and checks: TorchMetrics alone, Lightning, and Hugging Face's Trainer."""

import sys
import warnings

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import distributed
from torch.utils.data import DataLoader, IterableDataset, TensorDataset
from transformers import BertForSequenceClassification, BertForTokenClassification

from hierviz import InputWarning
from hierviz.frameworks import ComputeMetrics, HierarchicalMetric
from tests.frameworks import cases
from tests.frameworks.cases import CLASSES, NEAR, OPTIONS, TREE, reference
from tests.heads import BEST_LEAF, SummedSoftmax, summed

# An odd number, so that a sampler pads.
SCORES, LABELS = cases.outputs(45)
LABELS[1::6] = -100


def metric(**more):
    return HierarchicalMetric(TREE, "AC", ignore_index=-100, **OPTIONS, **more)


def expected(rows=slice(None)):
    return pytest.approx(reference(SCORES[rows], LABELS[rows]).summary()["AC"])


def torchmetrics_alone(rank):
    rows, is_ignored = torch.arange(45), LABELS == -100
    shares = {
        "uneven": rows.split([10, 35])[rank],
        "no batch": rows[: 45 * rank],
        "all ignored": rows[is_ignored if rank == 0 else ~is_ignored],
    }
    for name, share in shares.items():
        own = metric()
        for batch in share.split(8) if len(share) else []:
            own.update(SCORES[batch], LABELS[batch])
        assert float(own.compute()) == expected(), name

    share, group_of_one = shares["uneven"], [distributed.new_group([one]) for one in (0, 1)][rank]
    for own in (metric(sync_on_compute=False), metric(process_group=group_of_one)):
        own.update(SCORES[share], LABELS[share])
        assert float(own.compute()) == expected(share)
    assert float(metric()(SCORES[share], LABELS[share])) == expected(share)
    assert float(metric(dist_sync_on_step=True)(SCORES[share], LABELS[share])) == expected()

    # A lambda can't be sent to the other process, and need not be.
    head = summed(lambda tree: SummedSoftmax(tree))
    own = HierarchicalMetric(
        TREE, NEAR, parametrisation=head, classes=CLASSES, rules=[BEST_LEAF], ignore_index=-100
    )
    own.update(SCORES[share], LABELS[share])
    whole = reference(SCORES, LABELS)
    assert float(own.compute()) == pytest.approx(whole.at(0.5, metrics=[NEAR])["near"])
    assert own.evaluation().with_rule(BEST_LEAF).at(0) == pytest.approx(whole.at_leaf())


class Model(lightning.LightningModule):
    """Its scores are its inputs, so it learns nothing."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        self.ac, self.train_ac = metric(), metric()

    def training_step(self, batch):
        self.train_ac(*batch)
        self.log("train_AC", self.train_ac, on_step=True, on_epoch=True)
        return self.weight**2

    def validation_step(self, batch):
        self.ac.update(*batch)

    def on_validation_epoch_end(self):
        self.log("AC", self.ac)
        self.evaluation = self.ac.evaluation()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


class ForTheSecondProcess(IterableDataset):
    def __iter__(self):
        return zip(SCORES, LABELS, range(45 * distributed.get_rank()), strict=False)


def in_lightning(folder, rank):
    def trainer(**more):
        return cases.lightning_trainer(folder, devices=2, strategy="ddp", **more)

    ids = tuple(str(row) for row in range(45) if row % 6 != 1)
    loader = DataLoader(TensorDataset(SCORES, LABELS, torch.arange(45)), batch_size=8)
    model, best = Model(), ModelCheckpoint(monitor="AC", mode="max")
    fitting = trainer(max_epochs=2, callbacks=[best])
    fitting.fit(model, loader, loader)
    assert float(best.best_model_score) == expected()
    assert float(fitting.callback_metrics["train_AC_epoch"]) == expected()
    assert (model.evaluation.ids, model.evaluation.warnings) == (ids, [])

    [logged] = trainer().validate(model, DataLoader(ForTheSecondProcess(), batch_size=8), verbose=False)
    assert (logged["AC"], model.evaluation.ids) == (expected(), ids)

    # With no ids, the repeat can only be warned of. The processes differ in how many rows they ignore.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        for _ in range(2):
            trainer().validate(model, DataLoader(TensorDataset(SCORES, LABELS), batch_size=8), verbose=False)
    assert len(model.evaluation) == len(ids) + 1
    assert sum("a sampler may have repeated" in str(one.message) for one in caught) == (rank == 0)


class Stream(IterableDataset):
    def __init__(self, rows):
        self.rows = rows

    def __iter__(self):
        return iter(self.rows)


def in_hugging_face(folder):
    for kind in (BertForSequenceClassification, BertForTokenClassification):
        tagged = kind is BertForTokenClassification
        model, rows = cases.bert(kind), cases.texts(11, tagged)
        for in_batches in (False, True):
            compute_metrics = ComputeMetrics(TREE, **OPTIONS)
            trainer = cases.hugging_face_trainer(
                folder, model, rows, compute_metrics, batch_eval_metrics=in_batches
            )
            assert trainer.accelerator.num_processes == 2
            # Three leave the second process with no batch of its own. A stream's texts must be of one length.
            for some in (rows, rows[:3], Stream(cases.texts(55, tagged)[4::5])):
                found, alone = trainer.evaluate(some), cases.one_at_a_time(model, some)
                assert found["eval_AC"] == pytest.approx(alone.summary()["AC"])
                assert len(compute_metrics.evaluation()) == len(alone)

    # In the middle of an epoch, the training data's loader is at work too.
    model, compute_metrics = cases.bert(kind), ComputeMetrics(TREE, **OPTIONS)
    steps = {"eval_strategy": "steps", "eval_steps": 1, "max_steps": 2, "per_device_train_batch_size": 2}
    trainer = cases.hugging_face_trainer(folder, model, rows, compute_metrics, save_strategy="no", **steps)
    trainer.train()
    alone = cases.one_at_a_time(model, rows)
    assert compute_metrics.evaluation().summary() == pytest.approx(alone.summary())
    assert len(compute_metrics.evaluation()) == len(alone)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    distributed.init_process_group("gloo")
    torchmetrics_alone(distributed.get_rank())
    in_lightning(sys.argv[1], distributed.get_rank())
    in_hugging_face(sys.argv[1])
    print("finished")
    distributed.destroy_process_group()
