"""Rebuilds data/demo from WordNet 3.0. It is seeded, and the only code that needs a model or the network.

pip install transformers
python -m data.build_demo [--wordnet /usr/share/wordnet]
"""

import argparse
from pathlib import Path

import numpy as np
import tomlkit
import torch
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm

from data import wordnet
from hierviz import Confidences, Hierarchy
from hierviz.core.parametrisations import PARAMETRISATIONS

SEED = 0
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 128
HEADS = ("flat_softmax", "ps_softmax", "conditional_softmax")
WEIGHT_DECAYS = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3)
EPOCHS = 20
SPLIT_TITLES = {"test": "Test", "unseen": "Unseen classes", "train": "Training"}


@torch.no_grad()
def embed(texts: list[str]) -> Tensor:
    """The encoder's sentence vectors: the mean over tokens, scaled to length 1."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
    vectors = torch.empty(len(texts), model.config.hidden_size)
    by_length = torch.tensor([len(text) for text in texts]).argsort(stable=True)
    for rows in tqdm(torch.split(by_length, 128), desc="Embedding"):
        tokens = tokenizer([texts[row] for row in rows], padding=True, truncation=True, return_tensors="pt")
        vectors[rows] = (model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(vectors)


def reduced(vectors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The training split's principal components, scaled to a mean variance of 1, in float16."""
    mean = vectors["train"].mean(0)
    axes = torch.linalg.svd((vectors["train"] - mean).double(), full_matrices=False).Vh[:DIMENSIONS].float()
    # An axis's sign is arbitrary, and differs between linear algebra libraries.
    axes *= axes.gather(1, axes.abs().argmax(1, keepdim=True)).sign()
    scale = ((vectors["train"] - mean) @ axes.T).std()
    return {split: ((values - mean) @ axes.T / scale).half() for split, values in vectors.items()}


def log_loss(head: torch.nn.Linear, confidences: Confidences, features: Tensor, labels: Tensor) -> Tensor:
    p: Tensor = confidences(head(features)).gather(1, labels[:, None])
    return -p.clamp(min=1e-30).log().mean()


def fit(
    confidences: Confidences, width: int, features: Tensor, labels: Tensor, decay: float
) -> torch.nn.Linear:
    head = torch.nn.Linear(DIMENSIONS, width)
    for parameter in head.parameters():
        torch.nn.init.zeros_(parameter)
    groups: list[dict[str, object]] = [{"params": head.weight, "weight_decay": decay}, {"params": head.bias}]
    optimiser = torch.optim.Adam(groups, lr=0.01)
    generator = torch.Generator().manual_seed(SEED)
    epochs = (torch.randperm(len(labels), generator=generator) for _ in range(EPOCHS))
    batches = [rows for epoch in epochs for rows in torch.split(epoch, 256)]
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches))
    for rows in batches:
        optimiser.zero_grad()
        torch.autograd.backward(log_loss(head, confidences, features[rows], labels[rows]))
        optimiser.step()
        schedule.step()
    return head.requires_grad_(False)


def tuned_decay(confidences: Confidences, width: int, features: Tensor, labels: Tensor) -> float:
    """The weight decay with the lowest log loss on a fifth held out of the (shuffled) training split."""
    held = len(labels) // 5

    def held_out_loss(decay: float) -> float:
        head = fit(confidences, width, features[held:], labels[held:], decay)
        return float(log_loss(head, confidences, features[:held], labels[:held]))

    return min(tqdm(WEIGHT_DECAYS, desc="Tuning"), key=held_out_loss)


def write_head(
    folder: Path, tree: Hierarchy, name: str, features: Tensor, labels: Tensor
) -> dict[str, object]:
    """Trains one head, and returns its entry for hierviz.toml."""
    kind = PARAMETRISATIONS[name]
    classes = [tree.ids[node] for node in (tree.leaves if kind.is_flat() else range(1, len(tree)))]
    class_list = "leaves.txt" if kind.is_flat() else "nodes.txt"
    write_text(folder / class_list, "\n".join(classes) + "\n")

    confidences = Confidences(tree, name, classes=classes)
    decay = tuned_decay(confidences, len(classes), features, labels)
    head = fit(confidences, len(classes), features, labels, decay)
    path = f"heads/{name}.safetensors"
    save_file({key: value.half() for key, value in head.state_dict().items()}, folder / path)
    return {
        "title": kind.title,
        "parametrisation": name,
        "head": path,
        "classes": class_list,
        "seed": SEED,
        "hyperparameters": {"weight_decay": decay},
    }


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="holds data.noun")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "demo")
    options = parser.parse_args()
    folder, nouns = options.output, options.wordnet / "data.noun"

    task = wordnet.make_task(wordnet.read_nouns(nouns), SEED)
    features = reduced({split: embed(table["text"].tolist()) for split, table in task.splits.items()})
    for subfolder in ("heads", *task.splits):
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
    write_text(folder / "WORDNET-LICENSE.txt", wordnet.licence(nouns))
    tables = {"hierarchy": task.edges, "names": task.names}
    for stem, table in (tables | {f"{split}/examples": rows for split, rows in task.splits.items()}).items():
        write_text(folder / f"{stem}.csv", table.to_csv(index=False, lineterminator="\n"))
    for split, values in features.items():
        np.save(folder / split / "features.npy", values.numpy())

    tree = Hierarchy.from_edges(task.edges.itertuples(index=False))
    labels = torch.tensor([tree.index(label) for label in task.splits["train"]["label"]])
    project = {
        "format": 1,
        "title": "WordNet definitions (demo)",
        "description": "Given a dictionary definition, say what kind of thing it defines.",
        "hierarchy": {"path": "hierarchy.csv", "names": "names.csv"},
        "splits": {
            split: {"title": title, "examples": f"{split}/examples.csv", "features": f"{split}/features.npy"}
            | ({"unseen": True} if split == "unseen" else {})
            for split, title in SPLIT_TITLES.items()
        },
        "runs": {
            name.replace("_", "-"): write_head(folder, tree, name, features["train"].float(), labels)
            for name in HEADS
        },
    }
    write_text(folder / "hierviz.toml", tomlkit.dumps(project))


if __name__ == "__main__":
    main()
