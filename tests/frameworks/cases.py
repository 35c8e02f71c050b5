"""Scores, and small models that pass them on, for the tests here and for those in several processes."""

import lightning
import torch
import transformers

import hierviz

CLASSES = ["owl", "cat", "jay", "dog", "emu"]
TREE = hierviz.Hierarchy.from_edges(
    edge.split() for edge in ["all bird", "all pet", "bird owl", "bird jay", "bird emu", "pet cat", "pet dog"]
)
OPTIONS = {"parametrisation": "flat_softmax", "classes": CLASSES}
NEAR = hierviz.Metric("near", "Near", "Within one edge.", lambda o: o.distance() <= 1)


def outputs(rows=45, seed=0):
    """Logits and labels, with mistakes mostly among siblings."""
    generator = torch.Generator().manual_seed(seed)
    labels, columns = torch.randint(5, (rows, 1), generator=generator), torch.arange(5)
    signal = 1.5 * (labels == columns) + 2 * (labels % 2 == columns % 2)
    return signal + torch.randn(rows, 5, generator=generator), labels[:, 0]


def reference(scores, labels, **more):
    """What `evaluate` gives for the rows that are not ignored."""
    scores, labels = torch.as_tensor(scores), torch.as_tensor(labels)
    return hierviz.evaluate(TREE, scores[labels != -100], labels[labels != -100], **OPTIONS | more)


def lightning_trainer(folder, **more):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(accelerator="cpu", default_root_dir=folder, **quiet | more)


def bert(kind):
    transformers.set_seed(0)
    size = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    return kind(
        transformers.BertConfig(
            vocab_size=30, id2label=dict(enumerate(CLASSES)), initializer_range=1.0, **size
        )
    )


def texts(count, tagged):
    """Of unequal lengths. Where they are `tagged`, each token has a label, which some have as -100."""
    generator = torch.Generator().manual_seed(0)
    tokens = [torch.randint(1, 30, (2 + row % 5,), generator=generator) for row in range(count)]
    return [
        {"input_ids": row, "labels": (row % 5).where(row > 6, -100) if tagged else row[0] % 5}
        for row in tokens
    ]


def padded(rows):
    pad, labels = torch.nn.utils.rnn.pad_sequence, [row["labels"] for row in rows]
    tokens = pad([row["input_ids"] for row in rows], batch_first=True)
    labels = pad(labels, batch_first=True, padding_value=-100) if labels[0].ndim else torch.stack(labels)
    return {"input_ids": tokens, "attention_mask": tokens > 0, "labels": labels}


def hugging_face_trainer(folder, model, rows, compute_metrics, **more):
    arguments = transformers.TrainingArguments(
        folder, use_cpu=True, disable_tqdm=True, report_to="none", per_device_eval_batch_size=4, **more
    )
    return transformers.Trainer(
        model, arguments, padded, train_dataset=rows, eval_dataset=rows, compute_metrics=compute_metrics
    )


def one_at_a_time(model, rows):
    """The evaluation of a model, with no Trainer and no padding."""
    with torch.no_grad():
        scores = [model.eval()(row["input_ids"][None]).logits.reshape(-1, 5) for row in rows]
    return reference(torch.cat(scores), torch.cat([row["labels"].reshape(-1) for row in rows]))
