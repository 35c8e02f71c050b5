import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics import MetricCollection

import hierviz
from hierviz.frameworks import HierarchicalMetric
from tests.frameworks.cases import CLASSES, NEAR, TREE, lightning_trainer, outputs, reference

pytestmark = pytest.mark.filterwarnings("ignore:::lightning", "ignore::hierviz.InputWarning")


class Model(lightning.LightningModule):
    """It learns nothing. Its validation logits are best in the second epoch."""

    def __init__(self):
        super().__init__()
        self.layer, self.loss = torch.nn.Linear(5, 5), hierviz.losses.HXE(TREE, classes=CLASSES)
        self.train_f1, self.ac, self.summary = (
            HierarchicalMetric(TREE, figures, loss=self.loss) for figures in ("leaf_F1", "AC", None)
        )
        self.several = MetricCollection(
            {
                name: HierarchicalMetric(TREE, figure, loss=self.loss)
                for name, figure in {"hAURC": "hAURC", "micro_f1": "micro_f1", "near": NEAR}.items()
            }
        ).clone(prefix="val_")
        self.seen, self.evaluations, self.steps = [], [], []

    def training_step(self, batch):
        self.train_f1(*batch)
        self.log("train_f1", self.train_f1, on_step=True, on_epoch=True)
        return self.loss(self.layer(batch[0]), batch[1])

    def on_train_batch_end(self, _, batch, __):
        self.steps.append((float(self.trainer.callback_metrics["train_f1_step"]), batch))

    def on_validation_epoch_start(self):
        self.seen.append([])

    def validation_step(self, batch):
        scores, labels = batch
        scores = scores.bfloat16() if self.current_epoch == 1 else scores.flip(0).bfloat16()
        self.seen[-1].append((scores, labels))
        for metric in (self.ac, self.several, self.summary):
            metric.update(scores, labels)
        self.log("val_AC", self.ac)
        self.log_dict(self.several)

    def on_validation_epoch_end(self):
        self.evaluations.append(self.ac.evaluation())
        self.log_dict(self.summary.compute())
        self.summary.reset()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "bf16-true"])
def test_a_real_trainer_logs_it_and_keeps_the_best_checkpoint(tmp_path, precision):
    scores, labels = outputs()
    labels[::6] = -100
    scores = scores.bfloat16().float()
    model, loader = Model(), DataLoader(TensorDataset(scores, labels), batch_size=16)
    best = ModelCheckpoint(monitor="val_AC", mode="max")
    trainer = lightning_trainer(tmp_path, max_epochs=3, callbacks=[best], precision=precision)
    trainer.fit(model, loader, loader)

    # The first is the sanity check's, of two batches, which must not be counted again.
    expected = [reference(*map(torch.cat, zip(*batches, strict=True))) for batches in model.seen]
    assert [len(ev) for ev in model.evaluations] == [26, 37, 37, 37]
    assert [ev.summary() for ev in model.evaluations] == [ev.summary() for ev in expected]
    last = expected[-1].summary()
    wanted = last | {"val_AC": last["AC"], "val_hAURC": last["hAURC"]}
    at = expected[-1].at(0.5, metrics=[NEAR])
    wanted |= {"val_micro_f1": at["micro_f1"], "val_near": at["near"]}
    wanted["train_f1_epoch"] = reference(scores, labels).summary()["leaf_F1"]
    assert {name: float(trainer.callback_metrics[name]) for name in wanted} == pytest.approx(wanted)
    assert len(model.steps) == 9
    for logged, batch in model.steps:
        assert logged == pytest.approx(reference(*batch).summary()["leaf_F1"])

    assert "epoch=1" in best.best_model_path
    assert float(best.best_model_score) == pytest.approx(expected[2].summary()["AC"])
    restored = Model.load_from_checkpoint(best.best_model_path, weights_only=True)
    assert list(restored.state_dict()) == ["layer.weight", "layer.bias"]
